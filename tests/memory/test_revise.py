import re
import shlex
import sys
from pathlib import Path

from support.repositories import assert_clean, git


def test_edit_changes_adds_and_clears(api):
    id = api.remember("Old", "--scope", "db", "--tag", "a", "--tag", "b", "--body", "kept")
    entry = api.json("edit", id, "--title", "New", "--scope", "", "--tag", "c", "--untag", "A")
    assert (entry["title"], entry["scope"], entry["tags"], entry["body"]) == ("New", None, ["b", "c"], "kept")
    assert api.recall("new") == [id]
    assert api.recall("old") == []

    commits = api.subjects()
    assert api.json("edit", id, "--title", "New")["action"] == "none"
    assert api.subjects() == commits
    assert api.error("edit", id, "--title", "", "--body", "", status=2)["code"] == "empty"
    assert_clean(api.brain)


def test_retract_and_restore(api):
    id = api.remember("The pool is 20")
    assert api.json("retract", id, "--why", "wrong host")["status"] == "retracted"
    assert api.recall("pool") == []
    assert api.recall("pool", "--include-retracted") == [id]
    assert "wrong host" in api.text("show", id)
    assert api.json("restore", id)["status"] == "live"
    assert api.json("retract", id, "--why", "again")["status"] == "retracted"
    api.error("retract", id, status=2)


def test_restore_cancels_one_supersession_only(api):
    old = api.remember("pool is 20")
    new = api.remember("pool is 50", "--supersedes", old)
    api.text("retract", new, "--why", "typo")
    assert api.recall("pool") == []
    api.text("restore", old)
    assert api.recall("pool") == [old]
    newest = api.remember("pool is 30", "--supersedes", old)
    assert api.recall("pool") == [newest]


def test_a_status_written_by_hand_retracts(api):
    (api.memories / "a.md").write_text("---\nid: abcdefgh\nStatus: Retracted\n---\nThe pool is 20\n")
    assert api.recall("pool") == []
    assert api.json("restore", "abc")["status"] == "live"


def test_supersession_cannot_form_a_cycle(api):
    first = api.remember("one")
    second = api.remember("two", "--supersedes", first)
    assert api.error("edit", first, "--supersedes", second, status=2)["code"] == "cycle"


def test_an_ambiguous_prefix_is_an_error(api):
    api.load([{"id": "abcdefg2", "title": "one"}, {"id": "abcdefg3", "title": "two"}])
    assert api.error("retract", "abc", "--why", "x", status=2)["code"] == "ambiguous-id"
    assert api.json("show", "ABCDEFG3")["title"] == "two"


def editor(tmp_path, code):
    script = tmp_path / "editor.py"
    script.write_text(f"import pathlib, subprocess, sys\nfile = pathlib.Path(sys.argv[1])\n{code}\n")
    return {"EDITOR": shlex.join([sys.executable, str(script)])}


def test_edit_in_an_editor(api, tmp_path):
    id = api.remember("Old")
    environment = editor(
        tmp_path, "file.write_text(file.read_text().replace('Old', 'New # why') + 'pwd;password=abc123')"
    )
    result = api.process("edit", id, env=environment)
    assert result.status == 0
    assert "redacted" in result.out
    assert "title: New # why" in api.file(id).read_text()
    assert "abc123" not in git(api.brain, "log", "-p")
    assert_clean(api.brain)
    assert api.error("edit", id, status=2)["code"] == "usage"


def test_a_broken_edit_is_kept_as_a_draft(api, tmp_path):
    id = api.remember("Old")
    result = api.process("edit", id, env=editor(tmp_path, "file.write_text('---\\nsource: a: b\\n---\\nmy work')"))
    assert result.status == 1
    assert "line 2" in result.err
    assert "my work" in Path(re.search(r"kept in (\S+)\.", result.err)[1]).read_text()
    assert api.titles() == ["Old"]


def test_an_editor_does_not_overwrite_a_change_made_meanwhile(api, tmp_path):
    id = api.remember("Old")
    meanwhile = f"subprocess.run([sys.executable, '-m', 'gitbrain', 'edit', '{id}', '--tag', 'theirs'])"
    result = api.process("edit", id, env=editor(tmp_path, f"{meanwhile}\nfile.write_text(file.read_text() + 'mine')"))
    assert result.status == 1
    assert "kept in" in result.err
    assert api.json("show", id)["tags"] == ["theirs"]
