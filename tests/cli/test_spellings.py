"""One idea has one name in the command, the tools and the library, and its other names go on working."""

from datetime import UTC, datetime

import pytest

import gitbrain


def test_help_leads_with_what_a_new_user_needs(machine):
    first = [line.split()[0] for line in machine.text("--help").split("\n\n")[1].splitlines()]
    assert first == ["setup", "remember", "recall", "brief", "ui", "tour"]


def test_a_file_is_asked_about_by_any_of_its_names(api):
    id = api.remember("It is generated", "--ref", "db.py")
    for name in ("path", "for", "about"):
        assert [one["id"] for one in api.json("recall", f"--{name}", "db.py")["results"]] == [id]
    for name in ("path", "about"):
        assert [one.id for one in gitbrain.open(api.directory).recall(**{name: "db.py"})] == [id]
    with api.mcp() as agent:
        assert all(id in agent.call("recall", **{name: "db.py"}) for name in ("path", "for", "about"))


@pytest.mark.parametrize("verb", ["edit", "set"])
def test_a_task_and_a_lead_are_changed_by_either_verb(api, verb):
    task, lead = (api.json(noun, "add", "Old")["id"] for noun in ("task", "lead"))
    assert api.json("task", verb, task, "--title", "New")["title"] == "New"
    assert api.json("lead", verb, lead, "--stage", "won")["stage"] == "won"


def test_notes_take_verbs(api):
    id = api.json("note", "api", "Hello")["id"]
    assert api.titles("note", "list") == ["Hello"]
    assert api.json("note", "show", id)["title"] == "Hello"
    api.text("note", "ack", id)
    assert api.titles("note", "list") == []


def test_a_project_named_like_a_verb_still_gets_its_notes(api):
    named = [api.at("..").project(name) for name in ("list", "show")]
    for user in named:
        api.text("note", user.directory.name, "Hello")
    assert [user.titles("note", "--inbox") for user in named] == [["Hello"]] * 2


@pytest.mark.parametrize(("when", "days"), [("3", 3), ("in 2 weeks", 14), ("2w", 14), ("tomorrow", 2), ("today", 1)])
def test_a_note_expires_by_days_or_by_any_date(api, when, days):
    expires = datetime.fromisoformat(api.json("note", "api", "Hello", "--expires", when)["expires"])
    assert days - 1.1 < (expires - datetime.now(UTC)).total_seconds() / 86400 < days + 0.1


@pytest.mark.parametrize("when", ["0", "-1", "yesterday", "every monday", "soon"])
def test_an_expiry_that_is_no_later_moment_is_refused(api, when):
    api.error("note", "api", "Hello", f"--expires={when}", status=2)
