"""How often the prompt hook brings a known answer, and how often it speaks when there is none.

python tests/bench/gate.py FOLDER [SIZE ...]

FOLDER holds bug reports from two trackers in memories.jsonl (source as TRACKER-NUMBER, title, body), and later
duplicates in queries.jsonl (query, body, and relevant: a list of sources). A short prompt is a report's title, and a
long one its title and body. Each SIZE is a number of memories, or "all".
"""

import json
import random
import re
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from hooked import Host, ids_in
from quality import read_lines

LEFT_OUT = 300


def tracker_of(source):
    return re.match(r"[A-Za-z]+", source)[0]


def rounds(memories, queries, size, chance):
    """Each is what to store, and then the queries that have an answer, that have none, and that are off the topic."""
    answers = {source for query in queries for source in query["relevant"]}
    held = chance.sample([memory for memory in memories if memory["source"] not in answers], LEFT_OUT)
    rest = [memory for memory in memories if memory not in held]
    if size is None:
        yield rest, queries, held, []
    for tracker in sorted({tracker_of(memory["source"]) for memory in memories}):
        ours = [memory for memory in rest if tracker_of(memory["source"]) == tracker]
        same = [memory for memory in held if tracker_of(memory["source"]) == tracker]
        other = [memory for memory in held if memory not in same]
        if size is None:
            yield ours, [], [], other
            continue
        asked = [query for query in queries if tracker_of(query["relevant"][0]) == tracker]
        step = max(4, size // 2)
        parts = [asked[start : start + step] for start in range(0, len(asked), step)]
        for number, part in enumerate(parts):
            needed = [memory for memory in ours if any(memory["source"] in query["relevant"][:1] for query in part)]
            filler = chance.sample([memory for memory in ours if memory["source"] not in answers], size - len(needed))
            yield needed + filler, part, same[number :: len(parts)], other[number :: len(parts)]


def measure(memories, queries, size):
    results = defaultdict(list)
    for stored, *groups in rounds(memories, queries, size, random.Random(1)):
        with tempfile.TemporaryDirectory() as folder:
            host = Host(Path(folder))
            host.run("import", "-", given="\n".join(map(json.dumps, stored)).encode())
            sources = {entry["id"]: entry["source"] for entry in host.run("list", "-n", "1000000")["results"]}
            with host.serving():
                for name, reports in zip(("answer brought", "same field", "other field"), groups, strict=True):
                    for number, report in enumerate(reports):
                        title = report.get("query") or report.get("title", "")
                        for length, prompt in (("short", title), ("long", f"{title}\n{report.get('body', '')}")):
                            text = host.hook("UserPromptSubmit", f"{name} {number} {length}", prompt=prompt)
                            brought = {sources[id] for id in ids_in(text)}
                            results[length, name].append(bool(brought & set(report.get("relevant", brought))))
    for length in ("short", "long"):
        figures = (f"{name} {statistics.mean(results[at, name]):.2f}" for at, name in results if at == length)
        print(f"{size or 'all':>5} {length:6}", "  ".join(figures), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    data = [read_lines(Path(sys.argv[1], f"{name}.jsonl")) for name in ("memories", "queries")]
    for size in sys.argv[2:] or ["all", "500", "50", "5"]:
        measure(*data, None if size == "all" else int(size))
