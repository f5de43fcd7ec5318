"""How often an old decision comes without its replacement, and how often an offer gains a companion.

python tests/bench/rivals.py FOLDER...

Each folder has memories.jsonl. With queries.jsonl, each `query` goes through the prompt hook; one that has `outdated`
and `relevant` sources is a trial. With pairs.jsonl, each `old` memory is asked for its later rival, by `label`.
Memories with no date are dated by their order.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

from hooked import Host, ids_in
from quality import read_lines

import gitbrain


def measure(folder, host):
    memories = read_lines(folder / "memories.jsonl")
    dated = ({"created": str(date(2000, 1, 1) + timedelta(days=n))} | one for n, one in enumerate(memories))
    host.run("import", "-", given="".join(json.dumps(one) + "\n" for one in dated).encode())
    ids = {one["source"]: one["id"] for one in host.run("list", "-n", "100000")["results"]}
    counts = Counter()
    if (folder / "pairs.jsonl").exists():
        os.environ.update(host.environment)
        memory = gitbrain.open(host.directory)
        for pair in read_lines(folder / "pairs.jsonl"):
            rival = vars(memory.show(ids[pair["old"]])).get("later_rival", {})
            counts[f"pairs: {pair['label']}"] += 1
            counts[f"pairs: {pair['label']}, shown as rivals"] += rival.get("id") == ids[pair["new"]]
        return counts
    with host.serving():
        for number, query in enumerate(read_lines(folder / "queries.jsonl")):
            text = host.hook("UserPromptSubmit", f"s{number}", prompt=query["query"])
            offered = ids_in(text)
            counts.update({"prompts": 1, "offers": bool(text), "offers with a companion": "; later than" in text})
            if "outdated" in query:
                old, new = (ids[query[name][0]] in offered for name in ("outdated", "relevant"))
                counts.update({"the old one alone": old and not new, "the new one": new})
    return counts


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for folder in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as root:
            print(folder.name, {name: int(count) for name, count in measure(folder, Host(Path(root))).items()})
