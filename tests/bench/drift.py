"""How well drift follows a real history: remember functions and settings at one commit, and look at a later one.

python tests/bench/drift.py REPOSITORY COMMITS...

Each repository is followed by how many commits to go back. What has changed is told by real parsers, so this needs
tree-sitter and its grammars for Python, Go, TypeScript, Rust, Java and Ruby (tree-sitter-python, and so on).
"""

import importlib
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import tree_sitter
import yaml

import gitbrain

GRAMMARS = {".py": "python", ".go": "go", ".ts": "typescript", ".rs": "rust", ".java": "java", ".rb": "ruby"}
SETTINGS = {".json": json.loads, ".toml": tomllib.loads, ".yml": yaml.safe_load, ".yaml": yaml.safe_load}
FUNCTIONS = {"function_definition", "function_declaration", "method_declaration", "method_definition", "function_item"}
FUNCTIONS |= {"method", "singleton_method"}
OWNERS = {"class_definition", "class_declaration", "impl_item", "class", "module"}
EACH = 150


def git(directory, *words):
    return subprocess.run(["git", "-C", directory, *words], check=True, capture_output=True, text=True).stdout


def functions(node, owner=""):
    for child in node.children:
        name = child.child_by_field_name("name") or child.child_by_field_name("type")
        if child.type in FUNCTIONS and name:
            receiver = child.child_by_field_name("receiver")
            yield re.findall(r"\w+", receiver.text.decode())[-1] if receiver else owner, name.text.decode(), child
        else:
            named = re.search(r"\w+", name.text.decode()) if child.type in OWNERS and name else None
            yield from functions(child, named[0] if named else owner)


def description(node):
    """The first line of its docstring, or of the comment above it."""
    if inside := re.search(r'"""\s*(.*)', node.text.decode()):
        return inside[1].strip('"')
    lines = []
    while (node := node.prev_named_sibling) and "comment" in node.type:
        lines[:0] = filter(None, (line.strip("/*#! ") for line in node.text.decode().splitlines()))
    return "".join(lines[:1])


def settings(value, keys=()):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from settings(item, (*keys, str(key)))
    elif keys:
        yield keys, value


def subjects(path):
    """For each owner and name: its text without spaces, and something to say of it."""
    found = defaultdict(lambda: ["", ""])
    if path.is_file() and path.suffix in GRAMMARS:
        grammar = importlib.import_module(f"tree_sitter_{GRAMMARS[path.suffix]}")
        language = grammar.language_typescript() if path.suffix == ".ts" else grammar.language()
        tree = tree_sitter.Parser(tree_sitter.Language(language)).parse(path.read_bytes())
        for owner, name, node in functions(tree.root_node):
            found[owner, name] = found[owner, name][0] + "".join(node.text.decode().split()), description(node)
    elif path.is_file():
        with suppress(ValueError, yaml.YAMLError):
            for keys, value in settings(SETTINGS[path.suffix](path.read_text())):
                if re.fullmatch(r"[A-Za-z][\w-]+", keys[-1]):
                    found[" ".join(keys[:-1]), keys[-1]] = repr(value), f"It is {str(value)[:60]}."
    return dict(found)


def wording(owner, name, about, chance):
    """As agents write them: with backticks or none, and with the name in the title or only in the body."""
    whole = f"{owner.split()[-1]}.{name}" if owner else name
    where = f" in {owner}" if owner else ""
    return chance.choice(
        [
            (f"`{whole}` has a catch", about),
            (f"{name}{where} must be handled with care", about),
            (f"Mind the side effects of {name}(){where}", about),
            (about or "This is easy to get wrong", f"See `{name}`{where}."),
        ]
    )


def measure(repository, back, root):
    chance, directory = random.Random(1), root / "project"
    git(root, "clone", "-q", repository, directory)
    new = git(directory, "rev-parse", "HEAD").strip()
    rows = [line.split("\t") for line in git(directory, "diff", "-M", "--name-status", f"HEAD~{back}").splitlines()]
    files = {row[1]: row[-1] for row in rows if row[0][0] in "MR" and Path(row[1]).suffix in GRAMMARS | SETTINGS}
    after = {old: subjects(directory / now) for old, now in files.items()}
    git(directory, "checkout", "-q", "--detach", f"HEAD~{back}")
    groups = defaultdict(list)
    for file in files:
        for key, (text, about) in subjects(directory / file).items():
            sort = "settings" if Path(file).suffix in SETTINGS else "functions"
            groups[sort, after[file].get(key, [None])[0] != text].append((file, *key, about))
    memory, ids = gitbrain.open(directory), defaultdict(list)
    for group, found in sorted(groups.items()):
        for number, (file, *said) in enumerate(chance.sample(found, min(EACH, len(found)))):
            ids[group].append(memory.remember(*wording(*said, chance), refs=[file], scope=f"{group[1]}{number}").id)
    git(directory, "checkout", "-q", "--detach", new)
    command = [sys.executable, "-m", "gitbrain", "-C", directory, "list", "-n", "10000", "--json"]
    listed = {one["id"]: one for one in json.loads(subprocess.check_output(command))["results"]}
    for (sort, has_changed), some in ids.items():
        shown = [listed[id] for id in some]
        flagged = sum(bool(one["drift"]) for one in shown)
        print(f"  {sort} that {'changed' if has_changed else 'did not'}: {flagged} of {len(some)} flagged")
        for one in shown if os.environ.get("BENCH_MISSES") else ():
            if bool(one["drift"]) != has_changed:
                print("   ", [one[name] for name in ("title", "body")], one["anchors"][-1])


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for repository, back in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["GITBRAIN_HOME"] = f"{folder}/home"
            print(repository)
            measure(repository, back, Path(folder))
