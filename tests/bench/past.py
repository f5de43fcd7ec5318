"""How well, and how fast, the past is searched, on recorded Claude Code sessions.

python tests/bench/past.py TRANSCRIPTS QUESTIONS

QUESTIONS is JSON Lines, each with a `query` and `relevant`, a list of session ids: a commit's message, say, and the
sessions that made it. The questions are split by their first session, so that one half can be tuned on.
"""

import json
import os
import re
import statistics
import sys
import tempfile
import time
import zlib
from contextlib import suppress
from pathlib import Path

from hooked import GITBRAIN, Host
from hooks import FLOOR, seconds
from quality import read_lines

import gitbrain


def placed(transcripts, host):
    """Copy them to where Claude keeps its own, as if they had run in the host's directory."""
    folder = Path(host.environment["CLAUDE_CONFIG_DIR"], "projects", "project")
    folder.mkdir(parents=True)
    for path in transcripts.glob("*.jsonl"):
        text = path.read_bytes()
        if recorded := re.search(rb'"cwd":"([^"]+)"', text):
            text = re.sub(rb'"sessionId":"[^"]+"', b'"sessionId":"%s"' % path.stem.encode(), text)
            (folder / path.name).write_bytes(text.replace(recorded[1], bytes(host.directory)))
    return list(folder.iterdir())


def seconds_to_parse(paths):
    began = time.perf_counter()
    for path in paths:
        with path.open("rb") as file:
            for line in file:
                with suppress(ValueError):
                    json.loads(line)
    return time.perf_counter() - began


def main(transcripts, questions):
    with tempfile.TemporaryDirectory() as folder:
        host = Host(Path(folder))
        paths = placed(transcripts, host)
        parse, index = seconds_to_parse(paths), seconds([GITBRAIN, "recall", "--past", "x"], host)
        print(f"{len(paths)} sessions indexed in {index:.1f} s, {index / parse:.1f} times a parse of their JSON")
        os.environ.update(host.environment)
        memory, hits, times = gitbrain.open(host.directory), {0: [], 1: []}, []
        for question in questions:
            began = time.perf_counter()
            found = {result.source for result in memory.recall(question["query"], 5, past=True)}
            times.append(time.perf_counter() - began)
            hits[zlib.crc32(question["relevant"][0].encode()) % 2].append(bool(found & set(question["relevant"])))
        for half, found in hits.items():
            print(f"half {half}: among the first five for {statistics.mean(found):.3f} of {len(found)} questions")
        runs = [
            [seconds(command, host) for command in (FLOOR, [GITBRAIN, "recall", "--past", "--", question["query"]])]
            for question in questions[:21]
        ]
        floor, cold = map(statistics.median, zip(*runs, strict=True))
        print(f"a search takes {cold / floor:.2f} F, and {statistics.median(times) / floor:.2f} F once loaded")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), read_lines(Path(sys.argv[2])))
