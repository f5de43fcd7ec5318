"""What docs/architecture.md promises of the source, where import-linter cannot see it."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import gitbrain

ROOT = Path(gitbrain.__file__).parent
TREES = {path.relative_to(ROOT): ast.parse(path.read_bytes()) for path in ROOT.rglob("*.py")}


def module_of(path):
    return ".".join(("gitbrain", *path.with_suffix("").parts)).removesuffix(".__init__")


def own_imports(tree):
    return {n for n in ast.walk(tree) if isinstance(n, ast.ImportFrom) and (n.module or "").startswith("gitbrain")}


def test_sql_lies_only_in_the_cache_and_the_past():
    def has_sql(tree):
        texts = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
        has_statement = any(re.search(r"\bSELECT |INSERT INTO|\w = \?", t) for t in texts if isinstance(t, str))
        return has_statement or any(isinstance(n, ast.Attribute) and n.attr in ("db", "sql") for n in ast.walk(tree))

    assert {path.parts[0] for path, tree in TREES.items() if has_sql(tree)} == {"cache", "past"}


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count, and so do those for type checking."""
    modules = set(map(module_of, TREES))
    graph = {
        module_of(path): {
            name if (name := f"{node.module}.{alias.name}") in modules else node.module
            for node in own_imports(tree)
            for alias in node.names
        }
        - {"gitbrain", module_of(path)}
        for path, tree in TREES.items()
    }
    assert set(TopologicalSorter(graph).static_order()) == modules


def test_few_imports_wait_inside_functions():
    functions = (n for tree in TREES.values() for n in ast.walk(tree) if isinstance(n, ast.FunctionDef))
    assert len(set().union(*map(own_imports, functions))) <= 60


def test_no_folder_but_the_command_lines_is_crowded():
    sizes = Counter(str(path.parent) for path in TREES)
    assert {folder for folder, size in sizes.items() if size > 16} <= {"cli"}


def test_no_attribute_is_guessed_at():
    calls = ((path, n) for path, tree in TREES.items() for n in ast.walk(tree) if isinstance(n, ast.Call))
    assert [path for path, call in calls if ast.unparse(call.func) == "getattr" and len(call.args) == 3] == []
