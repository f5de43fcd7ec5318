"""A kind of record is one module. This one exists only here."""

import json
import os
import sys

import pytest
from support.repositories import assert_clean, tree_of

RECIPE = """
from gitbrain.records.fields import list_of, read_count, read_text, with_common
from gitbrain.records.kind import Kind

RECIPE = Kind(
    "recipe",
    "recipes",
    fields=with_common(first={"serves": read_count, "needs": list_of(read_text)}),
    sets=("needs",),
    shown=("serves",),
)
"""
# The gitbrain command with that module among its kinds, and three more commands that use it.
PROGRAM = """
import json, os, sys
from gitbrain.records import kinds
kinds.__path__.append(os.path.join(os.path.dirname(__file__), "kinds"))

from gitbrain.cache.filters import Filter
from gitbrain.cli.main import main
from gitbrain.home.caller import Caller
from gitbrain.output import data
from gitbrain.projects.writer import write
from gitbrain.records.kinds.recipe import RECIPE
from gitbrain.records.record import new_record
from gitbrain.session import open_session

command, *words = sys.argv[1:]
if command not in ("add", "change", "recipes"):
    sys.exit(main(sys.argv[1:]))
with open_session(os.environ["GITBRAIN_HOME"], ".", Caller()) as view:
    if command == "recipes":
        result = view.select(Filter(RECIPE), 10)
    elif command == "add":
        with write(view) as writer:
            result = writer.store(RECIPE, new_record(json.loads(words[0]), ""))
    else:
        stored = view.locate(words[0], RECIPE)
        with write(view) as writer:
            result = writer.finish("edit", writer.revise(stored, lambda old: old.updated(**json.loads(words[1]))))
    print(json.dumps(data.of(result)))
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "kinds").mkdir()
    (tmp_path / "kinds/recipe.py").write_text(RECIPE)
    (tmp_path / "program.py").write_text(PROGRAM)

    def with_recipes(user, *arguments):
        done = user.process(*arguments, command=[sys.executable, str(tmp_path / "program.py")])
        assert done.status == 0, done
        return done.out

    return with_recipes


def test_a_new_kind_is_stored_listed_merged_and_synced(pair, run):
    here, there = pair
    id = json.loads(run(here, "add", '{"title": "Soup", "serves": 2, "needs": ["leek"]}'))["id"]
    assert "serves: 2" in run(here, "show", id)
    run(here, "sync")
    run(there, "sync")

    run(here, "change", id, '{"needs": ["leek", "salt"]}')
    run(there, "change", id, '{"needs": ["leek", "potato"], "serves": 4}')
    for user in (here, there, here):
        run(user, "sync")

    (soup,) = json.loads(run(here, "recipes"))["results"]
    assert soup["kind"] == "recipe"
    assert soup["serves"] == 4
    assert sorted(soup["needs"]) == ["leek", "potato", "salt"]
    assert run(here, "conflicts") == "No conflicts." + os.linesep
    assert tree_of(here.brain) == tree_of(there.brain)
    assert_clean(here.brain)
