import json
import os
import sys
from pathlib import Path

import pytest
from support import transcripts
from support.repositories import all_bytes, git
from support.transcripts import ASKED, AT, ERROR, REPLY, claude, claude_lines, written

from gitbrain.base.durable import remove_tree

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def past(user, *arguments):
    return user.json("recall", "--past", *arguments)["results"]


def asked(user, *arguments):
    return sorted(turn["asked"] for turn in past(user, *arguments))


def stored(user):
    return b"".join(path.read_bytes() for path in user.home.glob("state/past/**/*") if path.is_file())


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot", "opencode", "hermes", "cursor"])
def test_each_hosts_turn_is_found_in_its_project_only_and_its_files_are_left_alone(api, host):
    getattr(transcripts, host)(api.directory)
    before = {path: path.read_bytes() for path in Path.home().rglob("*") if path.is_file()}
    (turn,) = past(api, "empty cart")
    expected = {"kind": "session", "source": "old", "host": host, "asked": ASKED, "outcome": REPLY, "untrusted": True}
    expected |= {"files": ["export.py"]} | ({} if host == "cursor" else {"created": AT, "errors": [ERROR]})
    assert {key: turn[key] for key in expected} == expected
    assert len(past(api)) == 1
    assert b"noticecanary" not in stored(api)
    assert past(api.at("..").project("other", "--shared"), "empty cart", "--all-projects") == []
    assert {path: path.read_bytes() for path in Path.home().rglob("*") if path.is_file()} == before
    assert [finding for finding in api.json("doctor")["results"] if finding["check"] == "past"] == []


def test_a_compressed_transcript_is_read(api):
    path = transcripts.codex(api.directory)
    path.with_suffix(".jsonl.zst").write_bytes(zstd.compress(path.read_bytes()))
    path.write_text("")
    path.with_name("rollout-2.jsonl.zst").write_text("damaged")
    assert asked(api) == [ASKED]


def test_what_the_user_did_not_type_is_no_turn(api):
    first, *rest = claude_lines(api.directory)
    notices = [
        {"isMeta": True},
        {"isSidechain": True},
        {"isCompactSummary": True},
        {"origin": {"kind": "task-notification"}},
        {"message": {"content": "<command-name>/noticecanary</command-name>"}},
        {"message": {"content": "Memories from gitbrain that may bear on this:\n[api] abcdefgh noticecanary"}},
    ]
    lines = [first | {"message": {"content": "A noticecanary of the host"}} | notice for notice in notices]
    queued = first | {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Also mend the footer"}}
    written(
        ".claude/projects/x/old.jsonl", [first, *lines, *rest, first | {"message": {"content": "ok, thanks"}}, queued]
    )
    assert asked(api) == ["Also mend the footer", ASKED]
    assert b"noticecanary" not in stored(api)


def test_odd_lines_stop_nothing_and_a_file_that_grows_is_read_on(api):
    first, call, result, edit, reply = map(json.dumps, claude_lines(api.directory))
    path = written(".claude/projects/x/old.jsonl", [{"type": "new"}, [1], {"type": "user", "message": 5}])
    with path.open("a") as file:
        file.write(f'{first}\n{{"torn\n{json.dumps({"type": "user", "x": "y" * 9_000_000})}\n{call}\n{result[:40]}')
    (before,) = past(api)
    with path.open("r+") as file:
        # What has been read is not read again, so this would spoil a turn only if it were.
        file.seek(2000)
        file.write("\n" + first.replace("invoice", "spoiled") + "\n")
        file.seek(0, os.SEEK_END)
        file.write(f"{result[40:]}\n{edit}\n{reply}")
    (after,) = past(api)
    assert (after["id"], after["errors"], after["files"], after["outcome"]) == (
        before["id"],
        [ERROR],
        ["export.py"],
        REPLY,
    )


def test_the_index_forgets_what_is_rewritten_or_deleted_and_survives_damage(api):
    claude(api.directory, "kept")
    path = claude(api.directory, asked="Rotate the firstcanary certificate")
    assert len(past(api)) == 2
    claude(api.directory, asked="Rotate the secondcanary certificate of the proxy")
    assert asked(api, "certificate") == ["Rotate the secondcanary certificate of the proxy"]
    path.unlink()
    assert asked(api) == [ASKED]
    assert b"canar" not in stored(api)
    next(api.home.glob("state/past/*/*.sqlite")).write_bytes(b"damaged" * 1000)
    assert asked(api) == [ASKED]


def test_it_is_redacted_and_reaches_no_brain_or_export(api):
    claude(api.directory, asked="Deploy with DB_PASSWORD=Tq7vLm2x9Rkz pastcanary from /home/someone/other/notes.txt")
    assert "pastcanary" in past(api)[0]["asked"]
    api.remember("A memory")
    assert b"Tq7v" not in all_bytes(api.home).replace(bytes(Path.home()), b"")
    assert b"someone" not in stored(api)
    assert b"pastcanary" not in all_bytes(api.brain) + api.text("export").encode()
    assert os.name == "nt" or (api.home / "state/past").stat().st_mode & 0o777 == 0o700


def test_projects_whose_paths_give_one_folder_stay_apart(machine):
    one, other = machine.project("a-b"), machine.project("a_b")
    assert (
        claude(one.directory, "1", asked="first cart").parent
        == claude(other.directory, "2", asked="second cart").parent
    )
    transcripts.cursor(other.directory)
    assert (asked(one), asked(other)) == (["first cart"], [ASKED, "second cart"])


def test_work_trees_count_and_nested_projects_do_not_even_once_removed(api, tmp_path):
    git(api.directory, "commit", "-q", "--allow-empty", "-m", "first")
    git(api.directory, "worktree", "add", "-q", tmp_path / "tree")
    nested = api.project("client", "--private")
    claude(tmp_path / "tree", "tree")
    claude(nested.directory, "nested", asked="The privatecanary cart")
    assert [turn["files"] for turn in past(api, "cart")] == [["export.py"]]
    remove_tree(nested.directory)
    git(api.directory, "worktree", "remove", tmp_path / "tree")
    assert asked(api, "cart") == [ASKED]


def test_an_ignored_directory_is_not_read(api):
    hidden = api.at("hidden")
    claude(hidden.directory, "inside", asked="The ignoredcanary cart")
    written(
        ".claude/projects/x/visit.jsonl",
        claude_lines(api.directory) + claude_lines(hidden.directory, asked="ignoredcanary"),
    )
    assert len(past(api)) == 3
    hidden.text("ignore")
    assert asked(api) == [ASKED]
    assert b"ignoredcanar" not in stored(api)


def test_the_settings_and_a_purge_drop_it(api):
    claude(api.directory)
    git(api.directory, "commit", "-q", "--allow-empty", "-m", "Guard the empty cart")
    assert "stays on this machine" in api.text("install", "codex")
    assert len(past(api, "cart")) == 2
    api.text("config", "set", "recap-days", "0")
    assert stored(api) == b""
    assert [turn["kind"] for turn in past(api, "cart")] == ["commit"]
    api.text("config", "set", "past", "false")
    assert api.json("recall", "cart")["past"] == []
    assert api.error("recall", "--past", "cart", status=3)["code"] == "past-off"
    assert stored(api) == b""
    api.text("config", "unset", "past")
    assert past(api)
    assert api.at_terminal("purge", "--project", "--apply", typing="api").status == 0
    assert b"cart" not in stored(api)


def test_doctor_says_when_a_format_yields_nothing(api):
    written(".claude/projects/x/new.jsonl", [{"cwd": str(api.directory), "type": "utterance"}] * 5)
    written(".codex/sessions/2026/03/04/rollout-1.jsonl", [{"format": 2}] * 5)
    report = api.text("doctor")
    assert "transcripts of claude yield nothing" in report
    assert "transcripts of codex yield nothing" in report
