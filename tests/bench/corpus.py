"""Text for the speed benchmark: made up with the word statistics of prose, or taken from a JSON Lines file."""

import itertools
import json
import random

COMMON = "the a to of and in is for it with on that when not be this are from test error build file user".split()
TYPES = ["fact"] * 6 + ["decision", "decision", "constraint", "gotcha"]


class Corpus:
    def __init__(self, sample=None, seed=1):
        self.random = random.Random(seed)
        self.sample = [json.loads(line) for line in sample.read_text(encoding="utf-8").splitlines()] if sample else []
        syllables = [c + v for c in "bcdfglmnprstvz" for v in "aeiou"]
        invented = ["".join(self.random.choices(syllables, k=self.random.randint(2, 4))) for _ in range(30_000)]
        self.words = COMMON + invented
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self.words) + 1)))
        self.serial = itertools.count()

    def phrase(self, length):
        return " ".join(self.random.choices(self.words, cum_weights=self.weights, k=length))

    def title(self):
        if self.sample:
            picked = self.random.choice(self.sample)
            return picked.get("title") or picked["body"][:100]
        return self.phrase(self.random.randint(5, 12))

    def memory(self):
        number = next(self.serial)
        body = self.sample[number % len(self.sample)].get("body", "") if self.sample else self.phrase(60)
        return {"title": self.title(), "body": body, "type": self.random.choice(TYPES), "source": f"bench-{number}"}

    def write(self, path, count):
        path.write_text("".join(json.dumps(self.memory()) + "\n" for _ in range(count)), encoding="utf-8")
        return path
