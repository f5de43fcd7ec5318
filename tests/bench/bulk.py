"""What grows with a project's size or history: import, undo, doctor, review, purge, and log among many projects.

python tests/bench/bulk.py [--text memories.jsonl] [--earlier PATH/TO/gitbrain] [SCENARIO ...]
"""

import argparse
import compileall
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from corpus import Corpus
from speed import FLOOR, GITBRAIN, METER, Bench

import gitbrain


def notes(bench, options):
    """10,000 notes, as JSON Lines and as a folder of Markdown"""
    file, folder = bench.corpus.write(bench.root / "in.jsonl", 10_000), bench.root / "notes"
    folder.mkdir()
    for number, note in enumerate(map(json.loads, file.read_text(encoding="utf-8").splitlines())):
        (folder / f"{number}.md").write_text(f"# {note['title']}\n\n{note['body']}\n{number}\n", encoding="utf-8")
    for source in (file, folder):
        for number, program in enumerate(filter(None, [options.earlier, GITBRAIN])):
            project = bench.root / f"{source.stem}-{number}"
            subprocess.run(["git", "init", "-q", project], check=True)
            label = f"import {source.name}" + " (earlier)" * (program != GITBRAIN)
            once(bench, label, [program, "-C", str(project), "import", str(source)])
            once(bench, "  and a first recall", [program, "-C", str(project), "recall", "error"])
        bench.time("undo of it", project, lambda: ["undo", "--apply"], runs=1)


def checks(bench, options):
    """100,000 memories in one project"""
    project = bench.project("api", 100_000)
    for command in ("doctor", "review"):
        bench.time(command, project, lambda command=command: [command], runs=1)


def purge(bench, options):
    """Purging the oldest record of 1,000 commits, and of 5,000"""
    for count in (1000, 5000):
        project = bench.project(f"api{count}", 0)
        id = bench.call(project, "remember", "The first of many")["id"]
        bench.write_singly(project, count)
        keyboard, terminal = os.openpty()
        os.write(keyboard, f"{id}\n".encode())
        command = [sys.executable, "-S", "-c", METER, GITBRAIN, "-C", project, "purge", id, "--apply"]
        done = subprocess.run(command, env=bench.environment, stdin=terminal, capture_output=True, check=True)
        seconds, megabytes = map(float, done.stdout.split())
        bench.report(f"purge over {count}", [seconds], [bench.measure(FLOOR)[0]], megabytes, None)


def log(bench, options):
    """The log of a project with 20 commits, beside 5 other projects and beside 50"""
    project = bench.project("first", 0, "--shared")
    bench.write_singly(project, 20)
    for numbers in (range(5), range(5, 50)):
        for number in numbers:
            bench.write_singly(bench.project(f"other{number}", 0, "--shared"), 20)
        bench.time(f"log beside {numbers.stop}", project, lambda: ["log", "-n", "50"], runs=5)


def once(bench, label, command):
    seconds, megabytes = bench.measure(command)
    bench.report(label, [seconds], [bench.measure(FLOOR)[0] for _ in range(7)], megabytes, None)


SCENARIOS = {scenario.__name__: scenario for scenario in (notes, checks, purge, log)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--text", type=Path, help="JSON Lines to take titles and bodies from")
    parser.add_argument("--earlier", help="another release's command, to import beside this one")
    options = parser.parse_args()
    compileall.compile_dir(gitbrain.__path__[0], quiet=1)
    for name in options.scenarios or SCENARIOS:
        print(SCENARIOS[name].__doc__, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            SCENARIOS[name](Bench(Path(folder), Corpus(options.text), 1), options)


if __name__ == "__main__":
    main()
