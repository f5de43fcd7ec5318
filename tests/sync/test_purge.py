import pytest
from support.marks import shared
from support.repositories import all_bytes, assert_clean, git, tree_of
from support.users import User, second_machine, settle


def purge(user, word, *arguments):
    result = user.at_terminal("purge", *arguments or [word], "--apply", typing=word)
    assert result.status == 0, result


@pytest.mark.parametrize("without_git", [False, True])
def test_purge_leaves_no_trace_on_this_machine(api, monkeypatch, without_git):
    old = api.remember("the old fact")
    id = api.remember("leakedword", "--body", "leakedword", "--supersedes", old)
    api.text("edit", id, "--tag", "leakedword")
    api.text("publish", id, "--why", "leakedword")
    for move in (["share", "--apply"], ["relabel", "gateway"], ["share", "--off", "--apply"]):
        api.text(*move)
    api.remember("kept")
    assert len(api.json("purge", id)["results"]) == 2
    assert "backups" in api.text("purge", id)
    assert api.error("purge", id, "--apply", status=3)["code"] == "needs-terminal"

    exported = api.text("export").encode()
    with monkeypatch.context() as patch:
        if without_git:
            patch.setenv("PATH", "")
        purge(api, id)
    assert b"leakedword" not in all_bytes(api.home)
    assert api.titles() == ["kept"]
    assert api.json("import", "-", stdin=exported)["imported"] == 0
    assert api.json("doctor")["ok"]
    for brain in (api.brain, api.home / "shared", *api.home.glob("set-aside/*")):
        assert_clean(brain)


def test_purging_a_file_that_was_never_committed(api):
    (api.memories / "a.md").write_text("leakedword DB_PASSWORD=hunter22")
    purge(api, api.recall("leakedword")[0])
    assert b"leakedword" not in all_bytes(api.home)


@pytest.mark.parametrize("pair", [[], ["--shared"]], indirect=True)
def test_a_purge_reaches_other_clones_and_cannot_come_back(pair, origin, tmp_path):
    here, there = pair
    id = here.remember("leakedword")
    here.remember("before")
    settle(*pair)
    there.text("edit", id, "--body", "leakedword again")
    there.remember("offline")
    purge(here, id)
    with pytest.raises(AssertionError, match="gitbrain sync"):
        git(there.brain, "pull", "--no-edit")
    assert there.error("sync", status=3)["code"] == "purge-waiting"
    assert there.recall("leakedword") == []
    assert "leakedword" not in there.text("log") + there.text("export")
    assert "waits for a person" in there.text("brief")
    assert list(there.memories.rglob(f"*{id}.md"))
    assert there.at_terminal("sync", typing="no").status == 3
    assert there.at_terminal("sync", typing="purge").status == 0

    settle(*pair)
    assert sorted(here.titles()) == ["before", "offline"]
    assert here.subjects().count("remember [purged]") == 1
    assert b"leakedword" not in all_bytes(here.home) + all_bytes(there.home)
    assert "leakedword" not in git(origin, "log", "--all", "-p")
    assert len(second_machine(tmp_path / "third", origin).titles()) == 2


def test_two_machines_purge_at_once(pair, origin):
    ids = [pair[0].remember(f"leakedword {number}") for number in range(2)]
    pair[0].remember("kept")
    settle(*pair)
    purge(pair[0], ids[0])
    assert pair[1].at_terminal("purge", ids[1], "--apply", typing=f"{ids[1]}\npurge").status == 0
    assert pair[0].at_terminal("sync", typing="purge").status == 0

    settle(*pair)
    assert pair[0].subjects().count("remember [purged]") == 2
    assert b"leakedword" not in all_bytes(pair[0].home)
    assert "leakedword" not in git(origin, "log", "--all", "-p")


@shared
def test_purging_a_project(pair, origin):
    here, there = pair
    client = here.at("..").project("clientco", "--shared")
    client.text("describe", "--does", "leakedword")
    client.text("publish", client.remember("leakedword"), "--why", "x")
    client.text("note", "api", "leakedword")
    here.text("note", "clientco", "leakedword")
    here.remember("kept")
    settle(*pair)
    purge(client, "clientco", "--project")
    there.error("sync", status=3)
    assert "leakedword" not in there.text("brief") + there.text("recall", "leakedword", "--all-projects")
    assert there.at_terminal("sync", typing="purge").status == 0
    for found in (all_bytes(here.home), all_bytes(there.home), git(origin, "log", "--all", "-p").encode()):
        assert b"leakedword" not in found
        assert b"clientco" not in found
    assert there.titles() == ["kept"]
    assert tree_of(here.brain) == tree_of(there.brain)

    client.text("init", "--shared")
    client.remember("a new contract")
    settle(here, there)
    assert client.titles() == ["a new contract"]


def test_purging_a_project_with_its_own_brain(pair, origin, tmp_path):
    here, there = pair
    here.remember("leakedword")
    settle(*pair)
    purge(here, "api", "--project")
    assert there.at_terminal("sync", typing="purge").status == 0
    assert b"leakedword" not in all_bytes(here.home) + all_bytes(there.home)

    alone = User(tmp_path / "c", tmp_path / "c-home").project("alone")
    purge(alone, "alone", "--project")
    assert not list((alone.home / "own").iterdir())


@shared
def test_a_purge_reaches_the_own_brain_that_a_move_made_elsewhere(pair):
    here, there = pair
    id = here.remember("leakedword")
    here.text("standard", "add", "--from", id)
    settle(*pair)
    here.text("share", "--off", "--apply")
    for user in pair:
        user.text("sync")
    purge(here, id)
    there.error("sync", status=3)
    assert there.at_terminal("sync", typing="purge").status == 0
    assert b"leakedword" not in all_bytes(here.home) + all_bytes(there.home)


@shared
def test_a_purge_reaches_a_copy_that_another_machine_published(pair, origin):
    here, there = pair
    id = here.remember("leakedword")
    settle(*pair)
    there.text("publish", id, "--why", "x")
    there.text("sync")
    git(origin, "branch", "backup", "main")
    assert "backup" in here.at_terminal("purge", id, "--apply", typing=id).err

    here.text("sync")
    assert b"leakedword" not in all_bytes(here.home)
    assert "leakedword" not in git(origin, "log", "-p", "main")


def test_purging_a_record_that_is_only_in_history(api):
    id = api.remember("leakedword")
    api.text("undo", "--apply")
    purge(api, id)
    assert b"leakedword" not in all_bytes(api.home)


def test_a_purged_file_that_is_put_back_by_hand_is_never_sent(pair, origin):
    here, _ = pair
    id = here.remember("leakedword")
    content = here.file(id).read_bytes()
    purge(here, id)
    (here.memories / "back.md").write_bytes(content)
    settle(*pair)
    assert here.titles() == []
    assert "leakedword" not in git(origin, "log", "-p")
