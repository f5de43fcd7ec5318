import os

import pytest
from support.repositories import assert_clean


def test_a_round_trip_loses_nothing(api, machine):
    old = api.remember("Same title", "--body", "  indented\n\n---\nrule\u2028", "--tag", "no", "--confidence", "0.5")
    api.remember("Same title", "--body", "corrected", "--supersedes", old, "--why", "a\nb")
    api.text("retract", api.remember("wrong"), "--why", "because")
    api.remember("twice"), api.remember("twice")
    header = "id: my-note\nbody: x\nproject: y\nstatus: draft\nn: 5\nv: 1.10\nnested: {a: [true, null]}\n"
    (api.memories / "hand.md").write_text(f"---\n{header}---\nby hand")
    (api.memories / "plain.md").write_text("no header")
    copy = machine.checkout("copy")
    assert copy.json("import", "-", stdin=api.text("export").encode())["imported"] == 6
    assert copy.exported() == api.exported()

    (copy.home / "state" / "cache").rename(copy.home / "state" / "gone")
    assert copy.exported() == api.exported()
    assert [subject.split()[0] for subject in copy.subjects()] == ["import", "init"]
    assert_clean(copy.brain)


def test_importing_twice_adds_nothing_even_after_changes(api):
    records = [{"body": f"note {number}", "source": f"s{number}", "group": "g"} for number in range(150)]
    records += [{"body": "note 0", "source": "elsewhere"}, {"title": "bare"}, {"title": "bare"}]
    assert api.load(records)["imported"] == 152
    assert len(list((api.brain / ".git/objects/pack").glob("*.pack"))) == 1

    first, second = api.recall("note", "-n", "2")
    api.text("retract", first, "--why", "x")
    api.text("edit", second, "--body", "reworded")
    commits = api.subjects()
    assert api.load(records).items() >= {"imported": 0, "skipped": 153, "differing": [second]}.items()
    assert api.json("import", "-", stdin=api.text("export").encode())["imported"] == 0
    assert api.subjects() == commits
    assert api.json("recall", "149")["results"][0]["source"] == "s149"
    assert_clean(api.brain)


def test_ids_from_other_systems_never_collide_and_keep_their_links(api):
    api.load(
        [{"id": 1, "title": "old"}, {"id": 2, "title": "new", "supersedes": [1]}, {"id": "note0001", "title": "a"}]
    )
    api.load([{"id": 1, "title": "unrelated"}, {"id": "note0001", "title": "b"}])
    assert sorted(api.titles()) == ["a", "b", "new", "unrelated"]


def test_a_file_as_windows_saves_it(api, tmp_path):
    (tmp_path / "in.jsonl").write_bytes('\ufeff{"Title": "café", "Tags": "a, b"}\r\n\r\n{"body": 5}'.encode())
    assert api.json("import", tmp_path / "in.jsonl")["imported"] == 2
    assert api.json("recall", "cafe")["results"][0]["tags"] == ["a", "b"]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        (b"{not json", 1),
        (b"[1]", 1),
        (b'{"source": "x"}', 1),
        (b'{"title": ["x"]}', 1),
        (b'{"title": "x", "created": "someday"}', 1),
        (b'{"title": "\\ud800"}', 1),
        (b'{"title": "caf\xe9"}', 1),
        (b'{"title": "x", "a": NaN}', 1),
        (b'{"title": "x", "a": ' + b"[" * 30 + b"]" * 30 + b"}", 1),
        (b"[" * 100_000, 1),
        (b'{"title": "x", "a": [' + b"1," * 60_000 + b"1]}", 1),
        (b'{"body": "' + b"x" * 1_100_000 + b'"}', 3),
        (b'{"title": "x", "why": "' + b"x" * 1_100_000 + b'"}', 3),
        (b"x" * 7_000_000, 3),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_is_named_and_nothing_is_imported(api, line, status):
    error = api.error("import", "-", stdin=b'{"title": "good"}\n\n' + line + b"\n", status=status)
    assert "line 3" in error["message"].lower()
    assert api.titles() == []
    assert_clean(api.brain)


def test_global_import_needs_no_project(machine, api):
    machine.load([{"title": "for everyone"}], "--global")
    assert api.titles() == ["for everyone"]
    assert api.text("export") == ""
    assert "for everyone" in api.text("export", "--global")


def test_another_author_is_untrusted(api):
    api.load([{"title": "theirs", "author": "teammate"}, {"title": "mine"}])
    api.text("config", "set", "author", "new name")
    assert {e["title"]: e["untrusted"] for e in api.json("list")["results"]} == {"theirs": True, "mine": False}


def test_progress_shows_on_a_terminal_only(api, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"title": "x"}\n')
    assert api.process("import", "--global", tmp_path / "in.jsonl").err == ""
    screen, terminal = os.openpty()
    assert api.process("import", tmp_path / "in.jsonl", stderr=terminal).status == 0
    os.close(terminal)
    assert b"Importing" in os.read(screen, 4096)
    os.close(screen)
