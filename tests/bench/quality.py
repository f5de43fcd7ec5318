"""Recall@5 through the real import and recall.

python tests/bench/quality.py FOLDER [--semantic]

FOLDER, or each folder in it, holds memories.jsonl (source, group, title, body) and queries.jsonl
(group, query, and relevant: a list of sources; with a body, it is also asked whole). Each group becomes a project.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import gitbrain


def read_lines(path):
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def measure(data, root, semantic):
    os.environ["GITBRAIN_HOME"] = str(root / "home")
    groups = defaultdict(list)
    for memory in read_lines(data / "memories.jsonl"):
        groups[memory["group"]].append(json.dumps(memory))
    projects = {group: root / f"group-{number}" for number, group in enumerate(groups)}
    for group, directory in projects.items():
        directory.mkdir()
        command = [sys.executable, "-m", "gitbrain", "-C", directory]
        subprocess.run([*command, "init"], check=True, capture_output=True)
        subprocess.run(
            [*command, "import", "-"], input="\n".join(groups[group]).encode(), check=True, capture_output=True
        )
    if semantic:
        subprocess.run([sys.executable, "-m", "gitbrain", "config", "set", "semantic", "true"], check=True)
    shares = defaultdict(list)
    for query in read_lines(data / "queries.jsonl"):
        texts = {"queries": query["query"]}
        if "body" in query:
            texts["whole reports"] = f"{query['query']}\n{query['body']}"
        for name, text in texts.items():
            found = {
                entry.source for entry in gitbrain.open(projects[query["group"]]).recall(text, n=5, semantic=semantic)
            }
            shares[name].append(len(found & set(query["relevant"])) / len(set(query["relevant"])))
    for name, found in shares.items():
        print(f"{data.name}: Recall@5 {statistics.mean(found):.3f} over {len(found)} {name}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for queries in sorted(Path(sys.argv[1]).rglob("queries.jsonl")):
        with tempfile.TemporaryDirectory() as folder:
            measure(queries.parent, Path(folder), "--semantic" in sys.argv)
