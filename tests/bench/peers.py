"""gitbrain beside its peers, each command a whole process, in one run.

python tests/bench/peers.py --neuralmind VENV --basic-memory VENV --deja-vu PROGRAM [--notes N] [--text FILE]

Each VENV has that package installed. Their telemetry, update checks and embeddings are turned off.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

from corpus import Corpus
from speed import FLOOR, GITBRAIN, Bench

FILL_NEURALMIND = """import json, sys
from neuralmind.memory.store import DecisionStore
store = DecisionStore(sys.argv[1])
for line in sys.stdin:
    memory = json.loads(line)
    store.record(title=memory["title"], rationale=memory["body"], commit_sha="0" * 40)"""
QUIET = {"ANONYMIZED_TELEMETRY": "False", "DO_NOT_TRACK": "1", "HF_HUB_OFFLINE": "1", "BASIC_MEMORY_NO_PROMOS": "1"}
QUIET |= {"DEJA_OFFLINE": "1", "DEJA_NO_UPDATE_NOTICE": "1"}
QUIET |= {f"BASIC_MEMORY_{name}": "false" for name in ("AUTO_UPDATE", "LOGFIRE_ENABLED", "SEMANTIC_SEARCH_ENABLED")}


def with_gitbrain(bench, memories, _):
    project = bench.project("api", 0)
    bench.spawn([GITBRAIN, "-C", project, "import", "-"], memories)
    start = [GITBRAIN, "-C", str(project)]
    return (lambda title, body: [*start, "remember", "--body", body, "--", title]), lambda text: [
        *start,
        "recall",
        "--",
        text,
    ]


def with_neuralmind(bench, memories, venv):
    project = str(bench.root / "neuralmind")
    subprocess.run(["git", "init", "-q", project], check=True)
    bench.spawn([venv / "bin/python", "-c", FILL_NEURALMIND, project], memories)
    start = [str(venv / "bin/neuralmind"), "decisions"]
    return (
        lambda title, body: [
            *start,
            "record",
            f"--title={title}",
            f"--rationale={body}",
            "--commit",
            "0" * 40,
            project,
        ],
        lambda text: [*start, "query", "--mode", "keyword", "--", text, project],
    )


def with_basic_memory(bench, memories, venv):
    folder = bench.root / "user/basic-memory/notes"
    folder.mkdir(parents=True)
    for number, memory in enumerate(map(json.loads, memories.splitlines())):
        (folder / f"{number}.md").write_text(f"---\ntitle: {json.dumps(memory['title'])}\n---\n{memory['body']}\n")
    program = str(venv / "bin/basic-memory")
    bench.spawn([program, "reindex", "--search"])
    return (
        lambda title, body: [program, "tool", "write-note", f"--title={title}", "--folder=notes", f"--content={body}"],
        lambda text: [program, "tool", "search-notes", "--", text],
    )


def with_deja_vu(bench, memories, program):
    notes = bench.root / "user/.local/share/deja/notes.jsonl"
    notes.parent.mkdir(parents=True)
    texts = (f"{memory['title']}\n{memory['body']}" for memory in map(json.loads, memories.splitlines()))
    notes.write_text(
        "".join(json.dumps({"ts": "2026-01-01T00:00:00Z", "project": "api", "text": t}) + "\n" for t in texts)
    )
    print(f"deja-vu indexes them in {bench.measure([str(program), 'index'])[0]:.1f} s")
    return (
        lambda title, body: [str(program), "remember", "--project", "api", f"Note: {title}\n{body}"],
        lambda text: [str(program), "search", "--", text],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--neuralmind", type=Path)
    parser.add_argument("--basic-memory", type=Path)
    parser.add_argument("--deja-vu", type=Path)
    parser.add_argument("--notes", type=int, default=1000)
    parser.add_argument("--text", type=Path)
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    tools = {"gitbrain": (with_gitbrain, True), "neuralmind": (with_neuralmind, options.neuralmind)}
    tools["basic-memory"] = with_basic_memory, options.basic_memory
    tools["deja-vu"] = with_deja_vu, options.deja_vu
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), corpus := Corpus(options.text), options.runs)
        bench.environment |= QUIET | {"HOME": str(bench.root / "user")}
        bench.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        memories = corpus.write(bench.root / "notes.jsonl", options.notes).read_bytes()
        commands = {name: fill(bench, memories, venv) for name, (fill, venv) in tools.items() if venv}
        known = json.loads(memories.splitlines()[7])["title"]
        for name, (_, search) in commands.items():
            assert known.split()[-1].encode() in bench.spawn(search(known)), f"{name} does not find its notes"
        times = {}
        for number in range(options.runs):
            title, body, query = f"{corpus.title()} {number}", corpus.phrase(40), corpus.title()
            times.setdefault("floor", []).append(bench.measure(FLOOR))
            for name, (write, search) in commands.items():
                times.setdefault(f"{name} write", []).append(bench.measure(write(title, body)))
                times.setdefault(f"{name} search", []).append(bench.measure(search(query)))
    floor = statistics.median(seconds for seconds, _ in times["floor"])
    for label, runs in times.items():
        median = statistics.median(seconds for seconds, _ in runs)
        print(f"{label:22}{median / floor:6.1f} F {median * 1000:6.0f} ms {max(peak for _, peak in runs):5.0f} MB")


if __name__ == "__main__":
    main()
