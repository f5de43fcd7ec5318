import pytest
from support.hooks import edit, failed, ran

from gitbrain.past.corrections import is_correction

ERROR = "psycopg.OperationalError: connection refused"


def mend(user, command="pytest -x tests/a", error=ERROR, file="db.py", meanwhile=lambda: None):
    assert "gitbrain: if" not in failed(user, command, error)
    if file:
        edit(user, file)
    meanwhile()
    return ran(user, command.removesuffix(" -x tests/a"))


def test_a_mended_command_suggests_a_memory_at_most_twice_in_a_session(api):
    assert mend(api) == "gitbrain: if what made `pytest` fail could recur, remember the cause (refs: db.py)."
    assert ran(api, "pytest") == ""
    assert "remember it as a rule" in api.prompt("No, we use pnpm here and not npm")
    api.hook("SessionStart", source="compact")
    assert mend(api) == ""
    assert api.json("stats")["offered"]["moments"]["nudge"]["offers"] == 2


@pytest.mark.parametrize(
    "case",
    [
        {"file": None},
        {"command": "ruff check"},
        {"error": "SyntaxError: invalid syntax"},
        {"error": "FAILED test_a - assert 1 == 2", "file": "tests/test_a.py"},
    ],
)
def test_ordinary_work_suggests_nothing(api, case):
    assert mend(api, **case) == ""


def test_nothing_is_suggested_that_was_just_remembered_or_with_the_setting_off(api):
    assert mend(api, meanwhile=lambda: api.remember("Start the database first")) == ""
    api.text("capture", "Never mock the database in tests")
    assert api.prompt("never mock the database, I told you") == ""
    api.text("config", "set", "nudges", "false")
    assert mend(api) == ""
    assert api.prompt("No, we use pnpm here and not npm") == ""


def test_what_counts_as_a_correction():
    corrections = [
        "No, migrations go in db/versions",
        "don't use print, use the logger",
        "Always run fmt before a commit",
    ]
    others = [
        "no",
        "No thanks, that is all",
        "never mind, go on",
        "Should we always retry?",
        "add a never-expiring token",
    ]
    assert list(filter(is_correction, corrections + others)) == corrections
