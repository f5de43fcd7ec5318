"""The time of the hook that `install` wrote, as a multiple of the floor F, with a server and without.

python tests/bench/hooks.py [--text memories.jsonl] [--projects N] [SIZE ...]

With N projects, the memories are spread over them in the shared brain.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from corpus import Corpus
from hooked import Host

FLOOR = [sys.executable, "-c", "import click, sqlite3, json"]
RUNS = 21


def calls(corpus):
    """Functions, so that no two runs ask the same."""

    def tool(name, event="PostToolUse", **fields):
        return {"hook_event_name": event, "tool_name": name, **fields}

    def file():
        return {"file_path": f"src/file{corpus.random.randrange(200)}.py"}

    def log():
        return "\n".join([*(corpus.title() for _ in range(200)), f"Error: {corpus.title()}"])

    return {
        "prompt": lambda: {"hook_event_name": "UserPromptSubmit", "prompt": corpus.title()},
        "long prompt": lambda: {"hook_event_name": "UserPromptSubmit", "prompt": corpus.memory()["body"]},
        "read": lambda: tool("Read", tool_input=file()),
        "edit": lambda: tool("Edit", tool_input=file()),
        "ls": lambda: tool("Bash", tool_input={"command": "ls -la"}),
        "command": lambda: tool("Bash", tool_input={"command": "mvn install -DskipTests"}),
        "failure": lambda: tool("Bash", "PostToolUseFailure", tool_input={"command": "make test"}, error=log()),
        "reply": lambda: {"hook_event_name": "Stop", "last_assistant_message": corpus.memory()["body"]},
        "subagent": lambda: {"hook_event_name": "SubagentStart"},
        "session start": lambda: {"hook_event_name": "SessionStart"},
    }


def seconds(command, host, given=b""):
    began = time.perf_counter()
    subprocess.run(command, input=given, env=host.environment, cwd=host.directory, capture_output=True, check=True)
    return time.perf_counter() - began


def measure(host, make):
    floors, times = [], []
    for _ in range(RUNS):
        given = json.dumps(make() | {"session_id": os.urandom(4).hex(), "cwd": str(host.directory)}).encode()
        floors.append(seconds(FLOOR, host))
        times.append(seconds(["sh", "-c", host.command], host, given))
    return f"{statistics.median(times) / statistics.median(floors):.2f} F ({statistics.median(times) * 1000:3.0f} ms)"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 10_000, 100_000])
    parser.add_argument("--text", type=Path)
    parser.add_argument("--projects", type=int, default=1)
    options = parser.parse_args()
    for size in options.sizes:
        corpus = Corpus(options.text)
        with tempfile.TemporaryDirectory() as folder:
            for number in range(options.projects):
                host = Host(Path(folder), f"project-{number}", *(["--shared"] if options.projects > 1 else []))
                tied = ({"refs": [f"src/file{n}.py"]} if n < 100 else {} for n in range(size // options.projects))
                host.run("import", "-", given="\n".join(json.dumps(corpus.memory() | refs) for refs in tied).encode())
            cold = {name: measure(host, make) for name, make in calls(corpus).items()}
            print(f"{size:,} memories: with a server, and without")
            with host.serving():
                for name, make in calls(corpus).items():
                    print(f"  {name:14} {measure(host, make)}  {cold[name]}", flush=True)


if __name__ == "__main__":
    main()
