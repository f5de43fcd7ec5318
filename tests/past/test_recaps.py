from support.canaries import TOKEN
from support.hooks import edit
from support.repositories import all_bytes, git


def test_the_next_brief_in_that_work_tree_says_where_work_stopped(api, tmp_path):
    git(api.directory, "commit", "-q", "--allow-empty", "-m", "first")
    git(api.directory, "worktree", "add", "-q", tmp_path / "tree")
    api.checkout("nested")
    (api.directory / "link").symlink_to(tmp_path)
    api.prompt(
        f"migrate billing with {TOKEN}, as in /home/someone/outsidecanary.txt and {api.directory}/a.py via /api/v1/x"
    )
    api.prompt("then backfill the invoices")
    api.prompt("ok, go on")
    for path in (api.directory / "src/db.py", "../outsidecanary", "nested/outsidecanary", "link/outsidecanary"):
        edit(api, path)
    patch = "*** Begin Patch\n*** Update File: b.py\n@@\n*** Add File: /tmp/outsidecanary\n*** End Patch"
    api.hook("PostToolUse", "codex", tool_name="apply_patch", tool_input={"command": patch})
    brief = api.hook("SessionStart", session="s2")
    assert "then backfill the invoices | Edited: b.py, src/db.py" in brief
    assert "ok, go on" not in brief
    assert "backfill" not in api.at(tmp_path / "tree").hook("SessionStart", session="s3")

    (recap,) = api.json("recap")["results"]
    assert recap["asked"][0].endswith("as in [outside path] and a.py via /api/v1/x")
    stored = all_bytes(api.home)
    assert TOKEN.encode() not in stored
    assert b"outsidecanary" not in stored
    assert b"backfill" not in all_bytes(api.brain)
    assert api.json("recap", "--save")["type"] == "episode"
    assert api.recall("backfill")


def test_recaps_expire_can_be_turned_off_and_go_with_a_purged_project(api):
    other = api.at("..").project("other")
    for user in (api, other):
        user.prompt("promptcanary one")
    for log in (api.home / "state/sessions").rglob("*.jsonl"):
        log.rename(log.with_name("2020-01-01" + log.name[10:]))
    assert "promptcanary" not in api.text("brief") + api.hook("SessionStart")
    assert b"promptcanary" not in all_bytes(api.home)

    other.prompt("promptcanary two")
    assert other.at_terminal("purge", "--project", "--apply", typing="other").status == 0
    api.text("config", "set", "recap-days", "0")
    api.prompt("promptcanary three")
    assert b"promptcanary" not in all_bytes(api.home)
