import re

import pytest
import yaml
from ruamel.yaml import YAML
from support.repositories import assert_clean, git


def test_a_memory_is_a_file_and_a_commit(api, monkeypatch):
    monkeypatch.setenv("GITBRAIN_AGENT", "codex")
    monkeypatch.setenv("GITBRAIN_SESSION", "s-1")
    entry = api.json(
        "remember", "The pool is capped at 20", "--body", "-", "--type", "Decision", "--scope", "DB: postgres",
        "--tag", "a,b", "--why", "five services", "--source", "standup", "--confidence", "80%",
        stdin=b"\xef\xbb\xbfLine one\r\n\r\n  Line two\r\n",
    )  # fmt: skip
    assert re.fullmatch("[a-z][a-z2-7]{7}", entry["id"])

    expected = {"project": "api", "status": "live", "untrusted": False, "type": "decision", "scope": "db:postgres"}
    expected |= {"tags": ["a", "b"], "confidence": 0.8, "body": "Line one\n\n  Line two"}
    assert entry.items() >= expected.items()

    file = api.file(entry["id"])
    assert file.name == f"the-pool-is-capped-at-20-{entry['id']}.md"
    assert file.read_text().endswith("---\nLine one\n\n  Line two\n")

    message = git(api.brain, "log", "-1", "--format=%s|%(trailers:separator=|)")
    assert message == f"remember [api] {entry['id']} The pool is capped at 20|Agent: codex|Session: s-1\n"
    assert_clean(api.brain)
    assert [path.name for path in api.directory.iterdir()] == [".git"]


def test_same_title_with_another_body_is_another_record(api):
    first, second = (api.remember("Deploys", "--body", body) for body in ("on Monday", "from main only"))
    assert first != second
    assert {api.json("show", id)["body"] for id in (first, second)} == {"on Monday", "from main only"}


def test_the_same_text_fifty_times_is_one_record(api):
    assert len({api.remember("The pool  is 20 ") for _ in range(50)}) == 1
    assert [entry["repeats"] for entry in api.json("list")["results"]] == [49]
    assert api.remember("The pool is 20", "--scope", "db") != api.remember("The pool is 20")


def test_a_repetition_keeps_what_it_adds(api):
    id = api.remember("No deploys on Friday", "--why", "nobody is on call", "--tag", "ops")
    api.remember("No deploys on Friday", "--type", "constraint", "--why", "it broke in May", "--tag", "deploy")
    entry = api.json("show", id)
    assert (entry["type"], entry["tags"], entry["why"]) == ("constraint", ["ops", "deploy"], "nobody is on call")
    assert "it broke in May" in api.text("show", id)


def test_only_live_records_count_as_repeats(api):
    first = api.remember("pool is 20")
    second = api.remember("pool is 50", "--supersedes", first[:5])
    assert api.remember("pool is 50", "--supersedes", first) == second
    third = api.remember("pool is 20")
    assert set(api.recall("pool")) == {second, third}
    assert third != first
    assert api.json("show", first).items() >= {"status": "superseded", "superseded_by": [second]}.items()


def test_a_repeat_of_text_that_was_edited_by_hand_is_new(api):
    id = api.remember("pool is 20")
    file = api.file(id)
    file.write_text(file.read_text().replace("pool is 20", "pool is 99"))
    assert api.remember("pool is 20") != id
    assert sorted(api.titles()) == ["pool is 20", "pool is 99"]


def test_a_near_duplicate_is_stored_and_named(api):
    old = api.remember("The connection pool is capped at 20")
    api.remember("The connection string lives in the environment")
    entry = api.json("remember", "Connection pool capped at 50")
    assert entry["similar"] == [old]
    assert old in api.text("remember", "The connection pool is capped at 30")


@pytest.mark.parametrize(
    "title",
    [
        "2026-05-26",
        "no",
        "1.10",
        "null",
        "a: b",
        "#x",
        "17:00",
        "1e3",
        "0o7",
        "y",
        "~",
        "---",
        "- a",
        "'",
        "\\U",
        "a\x85b",
    ],
)
def test_titles_come_back_as_the_same_strings_to_every_reader(api, title):
    id = api.remember(title, "--why", title)
    header = api.file(id).read_text().removeprefix("---\n").removesuffix("---\n")
    assert yaml.safe_load(header)["title"] == YAML(typ="safe", pure=True).load(header)["title"] == title
    api.file(id).touch()
    assert api.json("show", id).items() >= {"title": title, "why": title}.items()


def test_file_names_are_distinct_and_portable(api):
    files = [api.file(api.remember(title)) for title in ("Alpha", "alpha", "CON", "../x", "🚀", "x" * 500)]
    assert len({file.name.lower() for file in files}) == 6
    for file in files:
        assert file.parent.parent == api.memories
        assert re.fullmatch(r"[a-z0-9-]{1,48}-[a-z2-7]{8}\.md", file.name)
    assert "title: 🚀" in files[4].read_text(encoding="utf-8")


def test_a_title_of_several_lines_continues_in_the_body(api):
    assert api.json("remember", "First\nsecond", "--body", "third").items() >= {"body": "second\n\nthird"}.items()


def test_refs_are_relative_to_the_project(api):
    source = api.at("src")
    entry = source.json(
        "remember", "x", "--ref", "a.py:10-20", "--ref", "https://example.com/a", "--ref", api.directory / "b"
    )
    assert entry["refs"] == ["src/a.py:10-20", "https://example.com/a", "b"]
    assert source.error("remember", "y", "--ref", "../../api2/c", status=3)["code"] == "ref-outside"


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ([" "], 2),
        (["x", "--confidence", "7"], 2),
        (["x", "--type", "a/b"], 2),
        (["x", "--supersedes", "zzzzzzzz"], 1),
        (["\udcff"], 2),
        (["x", "--body", "é" * 600_000], 3),
    ],
)
def test_bad_input_creates_nothing(machine, arguments, status):
    machine.checkout("new").error("remember", *arguments, status=status)
    assert not machine.home.exists()


def test_a_global_memory_reaches_every_project_as_untrusted(api, machine):
    id = api.remember("Pin every major version", "--global")
    for user in (api, machine.checkout("web"), machine):
        (entry,) = user.json("recall", "pin")["results"]
        assert (entry["id"], entry["project"], entry["untrusted"]) == (id, "global", True)
    assert api.error("remember", "x", "--supersedes", id, status=3)["code"] == "other-area"
    assert "api" not in git(machine.home / "shared", "log", "-p")


def test_a_correction_takes_the_type_scope_and_tags_of_what_it_replaces(api):
    old = api.remember("pool is 20", "--type", "constraint", "--scope", "db", "--tag", "pg")
    entry = api.json("remember", "-", "--supersedes", old, "--scope", "", stdin=b"pool is 50\n")
    assert (entry["title"], entry["type"], entry["scope"], entry["tags"]) == ("pool is 50", "constraint", None, ["pg"])
    assert api.json("edit", entry["id"], "--supersedes", "", "--tag", "")["tags"] == []
    assert len(api.titles()) == 2
