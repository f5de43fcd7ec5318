"""What redaction replaces in real text, and how fast it runs.

python tests/bench/redaction.py FOLDER... [--sample N]

Each UTF-8 file under the folders is redacted whole. A hit is a line that changed, shown with the replaced part
between « and ». A line that repeats counts once.
"""

import argparse
import random
import re
import time
from pathlib import Path

from gitbrain.records.redact.redactor import redacted

MARK = re.compile(r"\[REDACTED:[a-z-]+\]")
CONTEXT = 60


def texts(folders):
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            try:
                yield path, path.read_text(encoding="utf-8")
            except (OSError, UnicodeError):
                continue


def replaced_spans(text, clean):
    """Where the marks of `clean` stand in `text`, found by aligning what was kept between them."""
    first, *kept = MARK.split(clean)
    start = len(first)
    for number, piece in enumerate(kept, 1):
        end = len(text) - len(piece) if number == len(kept) else text.find(piece, start + 1)
        if not MARK.fullmatch(text, start, end):
            yield start, end
        start = end + len(piece)


def excerpt(text, start, end):
    before = text[max(0, start - CONTEXT) : start].rpartition("\n")[2].lstrip()
    after = text[end : end + CONTEXT // 3].partition("\n")[0]
    return f"{before}«{text[start:end][:CONTEXT]}»{after}".replace("\n", " ")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, help="list only this many hits, drawn at random")
    arguments = parser.parse_args()
    hits = {}
    size = seconds = replacements = unstable = 0
    for path, text in texts(arguments.folders):
        started = time.process_time()
        clean = redacted(text)
        seconds += time.process_time() - started
        size += len(text.encode())
        if clean != text:
            unstable += redacted(clean) != clean
            for start, end in replaced_spans(text, clean):
                replacements += 1
                hits.setdefault(excerpt(text, start, end), path)
    listed = list(hits)
    if arguments.sample is not None:
        listed = random.Random(0).sample(listed, min(arguments.sample, len(listed)))
    for hit in listed:
        print(f"{hit}\t{hits[hit]}")
    print(f"{size / 1e6:.1f} MB at {size / 1e6 / seconds:.1f} MB/s: {replacements} replacements, {len(hits)} distinct")
    print(f"{unstable} files changed again when redacted twice")


if __name__ == "__main__":
    main()
