import pytest
from support.repositories import all_bytes, assert_clean, git
from support.users import User

from gitbrain.base.durable import remove_tree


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
    assert report["other_files"] == ["memories/diagram.png"]
    assert not report["applied"]
    assert all(id in api.text("share") for id in records)
    assert not (api.home / "shared").exists()


def test_sharing_and_leaving_keep_every_id_status_and_link(api):
    records = fill(api)
    (api.memories / "broken.md").write_text("---\na: b: c\n---\n")
    history = api.subjects()
    report = api.json("share", "--apply")
    assert report["counts"] == {"live": 2, "superseded": 1, "retracted": 1}
    assert api.brain == api.home / "shared"
    assert not list((api.home / "own").iterdir())
    assert git(report["set_aside"], "log", "--format=%s").splitlines() == history
    # The classic failure: the correction has the title of the fact that it replaced.
    assert [entry["body"] for entry in api.json("recall", "pool size")["results"]] == ["50"]

    remove_tree(api.home / "state" / "cache")
    assert api.exported() == records
    assert "already" in api.text("share", "--apply")
    assert "stays in the shared brain's history" in api.text("share", "--off")

    api.text("share", "--off", "--apply")
    assert api.brain == api.home / "own" / "api"
    assert api.exported() == records
    assert (api.memories / "broken.md").exists()
    assert not (api.home / "shared" / "projects").exists()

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
    assert api.json("stats")["project"] == "gateway"
    assert api.exported() == records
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
    assert new.json("absorb", "old")["records"] == 4
    assert "Pool" not in new.text("absorb", "old")
    assert new.error("absorb", "old", "--apply", status=3)["code"] == "needs-terminal"
    assert new.at_terminal("absorb", "old", "--apply", typing="old").status == 0
    assert new.exported() == old.exported() == records
    assert len(records) == 8
    assert old.json("remember", "from the old directory")["project"] == "new"
    assert new.json("note", "--ack", note)["status"] == "acknowledged"
    assert new.json("publish", lesson, "--retract")["status"] == "retracted"
    assert new.json("doctor")["ok"]
    assert "old" not in [card["project"] for card in web.json("projects")["results"]]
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
        assert sorted(api.titles()) == ["corrected", "mine"]
        assert len(api.exported()) == 4
    assert all_bytes(elsewhere.brain) == before


def test_a_task_follows_its_goal_to_a_new_id(api, tmp_path):
    elsewhere = User(tmp_path / "laptop", tmp_path / "laptop-home").project("other")
    for user, title in ((api, "my goal"), (elsewhere, "their goal")):
        (goals := user.memories.with_name("goals")).mkdir()
        (goals / "goal.md").write_text(f"---\nid: aaaaaaaa\ntitle: {title}\n---\n")
    elsewhere.text("task", "add", "their step", "--goal", "aaaaaaaa")
    assert api.at_terminal("absorb", elsewhere.brain, "--apply", typing="other").status == 0
    steps = {goal["title"]: goal["steps"] for goal in api.json("goal", "list")["results"]}
    assert steps == {"my goal": 0, "their goal": 1}
