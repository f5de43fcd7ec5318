import shutil

import pytest
from conftest import User, all_bytes, assert_clean, git
from faults import at_each_step


def fill(user):
    wrong = user.remember("Pool size", "--body", f"20 in {user.directory.name}")
    user.remember("Pool size", "--body", "50", "--supersedes", wrong)
    user.text("retract", user.remember("A mistake"), "--why", "wrong")
    (user.memories / "by hand.md").write_text(f"Dropped into {user.directory.name}")
    return user.exported()


def test_a_dry_run_lists_what_would_move_and_changes_nothing(api):
    records = fill(api)
    (api.memories / "diagram.png").write_bytes(b"\x89PNG")
    report = api.json("share")
    assert {entry["id"] for entry in report["results"]} == set(records)
    assert report["other_files"] == ["memories/diagram.png"] and not report["applied"]
    assert all(id in api.text("share") for id in records)
    assert not (api.home / "shared").exists()


def test_sharing_and_leaving_keep_every_id_status_and_link(api):
    records = fill(api)
    (api.memories / "broken.md").write_text("---\na: b: c\n---\n")
    history = api.subjects()
    report = api.json("share", "--apply")
    assert report["counts"] == {"live": 2, "superseded": 1, "retracted": 1}
    assert api.brain == api.home / "shared" and not list((api.home / "own").iterdir())
    assert git(report["set_aside"], "log", "--format=%s").splitlines() == history
    # The classic failure: the correction has the title of the fact that it replaced.
    assert [entry["body"] for entry in api.json("recall", "pool size")["results"]] == ["50"]
    shutil.rmtree(api.home / "state" / "cache")
    assert api.exported() == records and "already" in api.text("share", "--apply")
    assert "stays in the shared brain's history" in api.text("share", "--off")
    api.text("share", "--off", "--apply")
    assert api.brain == api.home / "own" / "api" and api.exported() == records
    assert (api.memories / "broken.md").exists() and not (api.home / "shared" / "projects").exists()
    api.text("share", "--apply")
    assert api.exported() == records
    assert_clean(api.brain)


def test_attachments_come_along_and_a_secret_stops_the_move(api):
    api.remember("x")
    (api.memories / "tracked.png").write_bytes(bytes(1_500_000))
    git(api.brain, "add", "-A")
    git(api.brain, "commit", "-m", "picture")
    (api.memories / "loose.txt").write_text("mine")
    (api.memories / "leak.md").write_text("DB_PASSWORD=hunter22")
    assert api.error("share", "--apply", status=3)["code"] == "uncommittable"
    (api.memories / "leak.md").unlink()
    for move in (["share", "--apply"], ["relabel", "renamed"], ["share", "--off", "--apply"]):
        api.text(*move)
        assert git(api.brain, "status", "--porcelain").endswith("/memories/loose.txt\n")
        assert "memories/tracked.png" in git(api.brain, "ls-files")
    assert_clean(api.home / "shared")


@pytest.mark.parametrize("options", [[], ["--shared"]])
def test_relabel_keeps_records_notes_lessons_and_claims(machine, options):
    api, web = machine.project("api", *options), machine.project("web", "--shared")
    records = fill(api)
    note, lesson = web.json("note", "api", "hello")["id"], api.json("publish", api.recall("50")[0], "--why", "x")["id"]
    assert api.error("relabel", "web", status=3)["code"] == "name-claimed"
    api.text("relabel", "gateway")
    assert api.json("stats")["project"] == "gateway" and api.exported() == records
    assert api.brain.name == ("shared" if options else "gateway")
    assert api.json("note", "--inbox")["results"][0]["id"] == note
    assert web.json("show", lesson)["origin"] == "gateway"
    machine.checkout("elsewhere/api").text("init", *options)
    assert machine.at("elsewhere/api").recall("dropped") == []
    assert api.json("doctor")["results"] == []
    assert_clean(api.brain)


@pytest.mark.parametrize("mine", [[], ["--shared"]])
@pytest.mark.parametrize("theirs", [[], ["--shared"]])
def test_absorb(machine, mine, theirs):
    new, old, web = machine.project("new", *mine), machine.project("old", *theirs), machine.project("web")
    records = fill(new) | fill(old)
    note, lesson = web.json("note", "old", "hello")["id"], old.json("publish", old.recall("50")[0], "--why", "x")["id"]
    assert new.json("absorb", "old")["records"] == 4 and "Pool" not in new.text("absorb", "old")
    assert new.error("absorb", "old", "--apply", status=3)["code"] == "needs-terminal"
    assert new.at_terminal("absorb", "old", "--apply", typing="old").status == 0
    assert new.exported() == old.exported() == records and len(records) == 8
    assert old.json("remember", "from the old directory")["project"] == "new"
    assert new.json("note", "--ack", note)["status"] == "acknowledged"
    assert new.json("publish", lesson, "--retract")["status"] == "retracted"
    assert new.json("doctor")["ok"] and "old" not in [card["project"] for card in web.json("projects")["results"]]
    assert_clean(new.brain)
    assert_clean(machine.home / "shared")


def test_absorb_a_brain_directory_with_clashing_ids(api, tmp_path):
    elsewhere = User(tmp_path / "laptop", tmp_path / "laptop-home").project("other")
    api.load([{"id": "aaaaaaaa", "title": "mine"}, {"id": "bbbbbbbb", "title": "in both"}])
    elsewhere.load([{"id": "aaaaaaaa", "title": "theirs"}, {"id": "bbbbbbbb", "title": "in both"}])
    elsewhere.remember("corrected", "--supersedes", "aaaaaaaa")
    elsewhere.text("retract", "bbbbbbbb", "--why", "wrong")
    before = all_bytes(elsewhere.brain)
    for _ in range(2):
        result = api.at_terminal("absorb", elsewhere.brain, "--apply", typing="other")
        assert result.status == 0, result
        assert sorted(api.titles()) == ["corrected", "mine"] and len(api.exported()) == 4
    assert all_bytes(elsewhere.brain) == before


@pytest.mark.parametrize(
    ("options", "move", "fault"),
    [
        ([], ["share", "--apply"], "kill"),
        ([], ["share", "--apply"], "full"),
        (["--shared"], ["share", "--off", "--apply"], "kill"),
        (["--shared"], ["relabel", "renamed"], "kill"),
    ],
    ids=str,
)
def test_an_interrupted_move_finishes_or_rolls_back(machine, options, move, fault):
    machine.project("web", "--shared")
    api = machine.project("api", *options)
    api.remember("Pool size", "--body", "50", "--supersedes", api.remember("Pool size", "--body", "20"))
    records = api.exported()
    ends = set()
    for _ in at_each_step(api, fault, *move, every=2):
        assert api.exported() == records
        ends.add(api.json("remember", "afterwards")["path"].partition("/memories/")[0])
        assert (
            len(list(api.home.glob("*/**/projects/[ar]*/memories"))) - len(list(api.home.glob("s[et]*/**/memories")))
            == 1
        )
        assert api.json("doctor")["results"] == []
        assert_clean(api.home / "shared")
    assert len(ends) >= 2


def test_writers_during_a_move_lose_nothing(api):
    api.load({"title": f"note {number}"} for number in range(300))
    commands = [["remember", f"during {number}"] for number in range(8)]
    processes = [api.spawn(*command) for command in [*commands[:3], ["share", "--apply"], *commands[3:]]]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 9, errors
    assert len(api.recall("during")) == 8 and api.brain.name == "shared"


@pytest.mark.parametrize("move", [["relabel", "renamed"], ["share", "--off", "--apply"]])
def test_a_record_that_turns_up_in_the_old_folder_follows(machine, move):
    api = machine.project("api", "--shared")
    folder = api.memories
    api.text(*move)
    folder.mkdir(parents=True)
    (folder / "late.md").write_text("---\nid: abcdefgh\n---\nlate")
    assert api.run("doctor").status == 1
    api.text("doctor", "--fix")
    assert api.recall("late") == ["abcdefgh"] and not folder.exists()
