import os
import shutil
import subprocess
import time

import pytest
from conftest import User, assert_clean, bare_repository, git, plain_clone, second_machine, settle, tree_of
from faults import at_each_step

from gitbrain.home import wishes
from gitbrain.home.home import Home

shared = pytest.mark.parametrize("pair", [["--shared"]], indirect=True)
either = pytest.mark.parametrize("pair", [[], ["--shared"]], indirect=True)


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@either
def test_two_offline_clones_add_100_each(pair):
    for number, user in enumerate(pair):
        user.load({"title": f"note {number} {n}"} for n in range(100))
    here, there = pair
    here.text("sync")
    before = tree_of(there.brain)
    expected = {"came": {"api": {"added": 100}}, "went": {"api": {"added": 100}}}
    assert there.json("sync", "--dry-run")["results"][0].items() >= expected.items() and tree_of(there.brain) == before
    assert there.json("sync")["results"][0].items() >= expected.items()
    settle(*pair)
    assert [len(user.titles()) for user in pair] == [200, 200] and "in step" in here.text("sync")


def test_fields_events_and_lines_merge_and_a_clash_keeps_both(pair):
    here, there = pair
    x = here.remember("X", "--body", "one\ntwo\nthree", "--tag", "old")
    y = here.remember("Y")
    settle(*pair)
    here.text("edit", x, "--title", "X here", "--body", "ONE\ntwo\nthree", "--tag", "a", "--untag", "old")
    replace(here.file(x), "type:", "# a comment\ntype:")
    there.text("edit", x, "--title", "X there", "--body", "one\ntwo\nTHREE", "--tag", "b", "--why", "w")
    there.text("edit", y, "--body", "edited")
    here.text("retract", y, "--why", "gone")
    settle(*pair)
    entry = here.json("show", x)
    assert (entry["body"], sorted(entry["tags"]), entry["why"]) == ("ONE\ntwo\nTHREE", ["a", "b"], "w")
    assert "# a comment" in there.file(x).read_text() and "<<<" not in there.file(x).read_text()
    assert here.json("show", y).items() >= {"body": "edited", "status": "retracted"}.items()
    ((conflict,),) = (found["conflicts"] for found in there.json("conflicts")["results"])
    assert {conflict["current"], conflict["other"]} == {"X here", "X there"}
    assert conflict["other"] in here.text("brief") and conflict["other"] in here.text("conflicts")
    assert there.json("resolve", x, "--other")["title"] == conflict["other"]
    settle(*pair)
    assert here.text("conflicts") == "No conflicts.\n" and here.error("resolve", x, status=1)


def test_an_edit_beats_a_deletion_and_follows_a_rename(pair):
    here, there = pair
    ids = [here.remember(title) for title in ("deleted", "renamed", "gone")]
    settle(*pair)
    here.file(ids[0]).unlink()
    here.file(ids[1]).rename(here.memories / "new name.md")
    here.file(ids[2]).unlink()
    for id in ids[:2]:
        there.text("edit", id, "--body", "edited")
    settle(*pair)
    assert sorted(here.recall("edited")) == sorted(ids[:2]) and len(here.titles()) == 2
    assert there.file(ids[1]).name == "new name.md"


def test_a_file_that_cannot_be_parsed_keeps_both_versions(pair):
    here, there = pair
    id = here.remember("title")
    settle(*pair)
    replace(here.file(id), "title: title", "source: a: broken")
    there.text("edit", id, "--body", "fine")
    for number, user in enumerate(pair):
        (user.memories / "notes.md").write_text(f"notes {number}")
    settle(*pair)
    texts = "".join(file.read_text() for file in here.memories.rglob("*.md"))
    assert all(text in texts for text in ("a: broken", "fine", "notes 0", "notes 1"))
    assert len(here.json("conflicts")["files"]) == 2


@shared
def test_private_beats_not_private(pair):
    here, there = pair
    here.text("private")
    settle(*pair)
    here.text("private", "--off", "--yes")
    there.remember("written in private")
    assert there.at_terminal("sync", typing="api").status == 0
    settle(*pair)
    assert here.json("init")["private"]
    here.text("private", "--off", "--yes")
    settle(*pair)
    assert not there.json("init")["private"]


@shared
def test_both_names_and_descriptions_are_kept(pair):
    for user, word in zip(pair, ("one", "two"), strict=True):
        user.remember(word)
        user.text("describe", "--does", word)
        user.text("relabel", word)
    settle(*pair)
    here, there = pair
    assert sorted(there.titles()) == ["one", "two"]
    others = {conflict["field"]: conflict["other"] for conflict in here.json("conflicts")["project"]}
    here.text("resolve", "--project", "--other")
    settle(*pair)
    assert there.json("describe").items() >= {"project": others["name"], "does": others["does"]}.items()


@pytest.mark.parametrize("options", [[], ["--shared"]])
def test_brains_created_apart_become_one(machine, origin, tmp_path, options):
    users = [machine.project("api", *options), User(tmp_path / "b", tmp_path / "b-home").project("api", *options)]
    for number, user in enumerate(users):
        user.load([{"title": "in both", "source": "x"}, {"title": f"only {number}"}])
        user.text("remote", "add", origin, *options)
    settle(*users)
    assert sorted(users[0].titles()) == ["in both", "only 0", "only 1"]
    assert users[1].json("doctor")["results"] == [] == users[1].json("conflicts")["results"]


@shared
def test_clone_into_a_home_that_has_a_shared_brain(pair, origin, tmp_path):
    pair[0].remember("remote")
    pair[0].text("sync")
    web = User(tmp_path / "c", tmp_path / "c-home").project("web", "--shared")
    web.remember("mine")
    web.text("clone", origin)
    assert len(web.recall("mine remote", "--all-projects")) == 2 and "web" not in git(origin, "log", "-p")


@shared
def test_two_projects_with_one_name_are_never_fused(pair):
    one, other = (user.checkout("../tool") for user in pair)
    for user in (one, other):
        user.text("init", "--shared")
        user.remember(str(user.home))
    one.text("sync")
    before = tree_of(other.brain)
    assert "gitbrain relabel tool-2" in other.error("sync", status=3)["hint"] and tree_of(other.brain) == before
    assert "last sync" in other.text("brief")
    other.text("relabel", "tool-2")
    settle(other, one)
    assert [user.titles() for user in (one, other)] == [[str(one.home)], [str(other.home)]]


@shared
@pytest.mark.parametrize("mover_first", [True, False])
@pytest.mark.parametrize("move", ["relabel", "absorb", "leave"])
def test_additions_follow_a_project_that_moved_on_another_machine(pair, move, mover_first):
    here, there = pair
    old = there.remember("old")
    big = here.at("..").project("big", "--shared")
    settle(there, here)
    if move == "absorb":
        assert big.at_terminal("absorb", "api", "--apply", typing="api").status == 0
    else:
        here.text(*(["relabel", "gateway"] if move == "relabel" else ["share", "--off", "--apply"]))
    there.remember("added")
    there.text("edit", old, "--body", "edited")
    for user in [here, there, here, there] if mover_first else [there, here, there]:
        user.text("sync")
    for user in pair:
        assert sorted(user.titles()) == ["added", "old"] and user.json("show", old)["body"] == "edited"
        assert user.json("stats")["project"] == {"relabel": "gateway", "absorb": "big", "leave": "api"}[move]
        assert user.json("doctor")["results"] == []
    assert tree_of(here.home / "shared") == tree_of(there.home / "shared")


def test_a_project_that_another_machine_shared_stays_put_until_shared_here(pair, tmp_path):
    here, there = pair
    common = bare_repository(tmp_path / "shared.git")
    here.remember("before")
    settle(*pair)
    there.remember("only there")
    here.text("share", "--apply")
    for user in pair:
        user.text("remote", "add", common, "--shared")
        user.text("sync")
    assert sorted(there.titles()) == ["before", "only there"] and "only there" not in git(common, "log", "-p")
    there.text("share", "--apply")
    settle(there, here)
    assert sorted(here.titles()) == ["before", "only there"] and here.json("doctor")["results"] == []


def test_an_own_brain_never_reaches_the_shared_remote(api, origin, tmp_path):
    api.remember("owncanary")
    api.remember("for all", "--global")
    hush = api.at("..").project("hush", "--shared", "--private")
    api.text("remote", "add", origin, "--shared")
    held = api.run("sync", "--all")
    result = api.at_terminal("sync", "--all", typing="hush")
    assert "[api] has no remote" in result.out and "1 global record" in result.err and "private" in result.err
    assert "hush" not in held.out + held.err and "first push" not in hush.run("sync").err
    assert api.error("remote", "add", f"file://{origin}", status=3)["code"] == "remote-in-use"
    elsewhere = User(tmp_path / "b", tmp_path / "b-home").project("api")
    elsewhere.remember("owncanary")
    elsewhere.text("remote", "add", origin)
    assert elsewhere.error("sync", status=3)["code"] == "wrong-remote"
    assert "owncanary" not in git(origin, "log", "--all", "-p")


def test_a_remote_that_holds_code_or_another_project_is_refused(pair, origin, tmp_path):
    code = User(tmp_path / "code", tmp_path).checkout(".")
    (code.directory / "main.py").write_text("x")
    git(code.directory, "add", "-A")
    git(code.directory, "commit", "-m", "code")
    web = User(tmp_path / "b", tmp_path / "b-home").project("web")
    for url in (code.directory, origin):
        web.text("remote", "add", url)
        assert web.error("sync", status=3)["code"] == "wrong-remote"
        web.text("remote", "remove")
    assert web.json("remote", "list")["results"] == []


def test_the_template_gives_own_brains_their_remotes(api, tmp_path):
    api.remember("x")
    target = bare_repository(tmp_path / "api-brain.git")
    api.error("config", "set", "remote-template", "no-placeholder", status=2)
    api.text("config", "set", "remote-template", tmp_path / "{project}-brain.git")
    api.text("sync", "--all")
    assert tree_of(target) == tree_of(api.brain)


def test_a_teammates_records_are_untrusted(pair):
    here, there = pair
    there.text("config", "set", "author", "teammate")
    there.remember("signed")
    (there.memories / "unsigned.md").write_text("unsigned")
    settle(there, here)
    assert [entry["untrusted"] for entry in here.json("list")["results"]] == [True, True]


@pytest.mark.parametrize("how", ["branch deleted", "replaced", "reset", "all removed", "records removed"])
def test_a_remote_that_lost_its_history_deletes_nothing(pair, origin, tmp_path, how):
    here, _ = pair
    for title in "ab":
        here.remember(title)
    here.text("sync")
    plain = plain_clone(origin, tmp_path)
    if how == "branch deleted":
        git(origin, "update-ref", "-d", "refs/heads/main")
    elif how == "reset":
        git(origin, "update-ref", "refs/heads/main", "main~2")
    else:
        git(plain, "checkout", "-q", *(["--orphan", "new"] if how == "replaced" else []))
        git(plain, "rm", "-rqf", "." if how == "all removed" else "projects")
        git(plain, "commit", "-m", "gone")
        git(plain, "push", "-qf", "origin", "HEAD:main")
    settle(*pair)
    assert sorted(here.titles()) == ["a", "b"]


@pytest.mark.parametrize("what", ["format", "symlink", "submodule", "..", ".GIT", "a\\b"])
def test_what_is_unsafe_or_newer_is_refused_before_anything_changes(pair, origin, tmp_path, what):
    here, _ = pair

    def plumb(*arguments, text):
        return subprocess.run(
            ["git", "-C", origin, *arguments], input=text, capture_output=True, text=True
        ).stdout.strip()

    blob = plumb("hash-object", "-w", "--stdin", text="format: 2\n")
    inner = plumb("mktree", text=f"100644 blob {blob}\tescaped\n")
    entries = {"format": f"100644 blob {blob}\tindex.yaml", "symlink": f"120000 blob {blob}\tlink"}
    entries["submodule"] = f"160000 commit {'1' * 40}\tmodule"
    kept = [line for line in git(origin, "ls-tree", "main").splitlines() if what != "format" or "index" not in line]
    tree = plumb("mktree", text="\n".join([*kept, entries.get(what, f"040000 tree {inner}\t{what}"), ""]))
    git(origin, "update-ref", "refs/heads/main", git(origin, "commit-tree", tree, "-p", "main", "-m", "x").strip())
    before = tree_of(here.brain)
    code = "newer-format" if what == "format" else "unsafe-remote"
    fresh = User(tmp_path / "c", tmp_path / "c-home")
    assert here.error("sync", status=3)["code"] == fresh.error("clone", origin, status=3)["code"] == code
    assert tree_of(here.brain) == before and not list(tmp_path.rglob("escaped"))
    assert_clean(here.brain)


def test_a_file_with_a_secret_is_neither_sent_nor_overwritten(pair, origin):
    here, there = pair
    id = here.remember("x")
    settle(*pair)
    there.text("edit", id, "--body", "theirs")
    there.text("sync")
    here.file(id).write_text(here.file(id).read_text() + "DB_PASSWORD=hunter22")
    assert here.error("sync", status=3)["code"] == "uncommitted"
    assert "hunter22" in here.file(id).read_text() and "hunter22" not in git(origin, "log", "-p")


@shared
def test_plain_git_pull_and_push(pair):
    here, there = pair
    id = here.remember("X")
    settle(*pair)
    here.text("edit", id, "--title", "here", "--tag", "a")
    here.text("relabel", "gateway")
    git(here.brain, "push", "-q")
    there.text("edit", id, "--title", "there")
    there.remember("added")
    git(there.brain, "pull", "-q", "--no-edit")
    git(there.brain, "push", "-q")
    assert there.json("show", id)["tags"] == ["a"] and len(there.json("conflicts")["results"]) == 1
    settle(*pair)
    assert len(here.titles()) == 2
    here.text("share", "--off", "--apply")
    git(here.home / "shared", "push", "-q")
    git(there.home / "shared", "pull", "-q")
    assert len(there.titles()) == 2 and there.brain.name == "gateway"


def test_an_unconfigured_clone_puts_no_markers_in_a_record(pair, origin, tmp_path):
    here, _ = pair
    id = here.remember("X")
    here.text("sync")
    plain = plain_clone(origin, tmp_path)
    (file,) = plain.rglob(f"*{id}.md")
    replace(file, "title: X", "title: plain")
    git(plain, "commit", "-qam", "x")
    here.text("edit", id, "--title", "here")
    here.text("sync")
    with pytest.raises(AssertionError):
        git(plain, "pull", "--no-rebase")
    assert "<<<" not in file.read_text()


def test_machines_that_sync_at_once_all_get_through(pair, origin, tmp_path):
    users = [*pair, *(second_machine(tmp_path / name, origin) for name in "cd")]
    for number, user in enumerate(users):
        user.remember(f"note {number}")
    processes = [user.spawn("sync") for user in users]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, errors
    settle(*users)
    assert len(users[0].titles()) == 4


def test_a_kill_at_each_step_of_a_sync(pair, origin):
    here, there = pair
    id = here.remember("X")
    settle(*pair)
    there.text("edit", id, "--tag", "theirs")
    there.remember("new")
    there.text("sync")
    here.text("edit", id, "--body", "mine")
    start = git(origin, "rev-parse", "main").strip()
    for _ in at_each_step(here, "kill", "sync"):
        assert here.json("show", id)["body"] == "mine"
        assert_clean(here.brain)
        here.text("sync")
        assert here.json("show", id)["tags"] == ["theirs"] and tree_of(origin) == tree_of(here.brain)
        git(origin, "update-ref", "refs/heads/main", start)


def wait_for_the_worker(user):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GITBRAIN_HOME", str(user.home))
        home = Home(print)
    for _ in range(1200):
        if (turn := wishes.take_turn(home)) is not None:
            os.close(turn)
            if not wishes.pending(home):
                return
        time.sleep(0.05)
    raise AssertionError("the worker did not finish")


def test_auto_sync(pair, origin):
    here, there = pair
    for user in pair:
        user.text("config", "set", "auto-sync", "true")
    for process in [here.spawn("remember", f"note {number}") for number in range(6)]:
        process.communicate()
    wait_for_the_worker(here)
    assert tree_of(origin) == tree_of(here.brain)
    there.process("brief")
    wait_for_the_worker(there)
    assert len(there.titles()) == 6
    shutil.rmtree(origin)
    here.process("remember", "offline")
    wait_for_the_worker(here)
    here.text("config", "set", "auto-sync", "false")
    assert "The last sync of this project's brain failed: gitbrain sync" in here.text("brief")


def test_the_brief_says_when_changes_have_waited(pair):
    here, _ = pair
    here.remember("x")
    assert "waited" not in here.text("brief")
    os.utime(here.brain / ".git/gitbrain/unsent", (time.time() - 3.5 * 86400,) * 2)
    assert "waited 3 days" in here.text("brief")
    here.text("sync")
    assert "waited" not in here.text("brief")


def test_loose_objects_are_packed_in_the_background(api, monkeypatch):
    monkeypatch.setattr(wishes, "_LOOSE_IN_SAMPLE", -1)
    ids = {api.remember(f"note {number}") for number in range(20)}
    wait_for_the_worker(api)
    assert git(api.brain, "count-objects").startswith("0 objects") and set(api.recall("note", "-n", "99")) == ids
    assert_clean(api.brain)


def test_a_second_remote_is_asked_for_and_fails_by_itself(pair, origin, tmp_path):
    here, there = pair
    second, missing = bare_repository(tmp_path / "second.git"), tmp_path / "missing.git"
    assert here.error("remote", "add", second, status=3)["code"] == "has-remote"
    assert "needs no name" in here.error("remote", "add", "origin", second, status=2)["message"]
    for url in (missing, second):
        here.text("remote", "add", url, "--also")
    here.remember("news")
    result = here.run("sync")
    assert result.status == 1 and f"did not sync with {missing}" in result.out and f"sent to {second}" in result.out
    assert tree_of(second) == tree_of(origin) == tree_of(here.brain) and "failed" in here.text("brief")
    there.error("clone", second, status=3)
    assert len(there.json("remote", "list")["results"]) == 1


def test_sync_tells_of_whatever_it_sends(api, origin):
    api.text("share", "--apply")
    hush, _ = api.at("..").project("hush", "--shared", "--private"), api.at("..").project("web", "--shared")
    api.text("remote", "add", origin, "--shared")
    api.at_terminal("sync", typing="hush")
    for user, command, said in (
        (api, ["note", "web", "hello"], "notes 1 added"),
        (hush, ["remember", "x"], "other projects 1 added"),
        (api, ["describe", "--does", "serves"], "project list 1 changed"),
    ):
        user.text(*command)
        assert said in api.text("sync", "--dry-run") and said in api.text("sync") and "in step" in api.text("sync")


@pytest.mark.parametrize("take_other", [False, True])
def test_two_machines_corrections_of_one_memory_are_a_conflict(pair, take_other):
    here, there = pair
    old = here.remember("The pool is 20")
    settle(*pair)
    for user, size in zip(pair, (30, 40), strict=True):
        user.remember(f"The pool is {size}", "--supersedes", old)
    settle(*pair)
    (entry,) = here.json("conflicts")["results"]
    assert there.json("conflicts")["results"][0]["conflicts"] == entry["conflicts"]
    assert "1 conflict" in here.text("sync") and "other correction" in here.text("brief")
    here.text("resolve", entry["id"], *["--other"] * take_other)
    settle(*pair)
    (title,) = there.titles()
    assert (title == entry["title"]) != take_other and there.json("conflicts")["results"] == []


def test_one_session_may_split_a_memory(api, monkeypatch):
    old = api.remember("The pool is 20 and the queue 5")
    monkeypatch.setenv("GITBRAIN_SESSION", "s")
    for title in ("The pool is 20", "The queue is 5"):
        api.remember(title, "--supersedes", old)
    assert api.json("conflicts")["results"] == []


def test_a_clone_after_a_first_write_says_how_to_join(api, origin, tmp_path):
    api.remember("pool")
    api.text("share", "--apply")
    api.text("remote", "add", origin, "--shared")
    api.text("sync")
    late = User(tmp_path / "b", tmp_path / "b-home").project("api")
    for command in (["clone", origin], ["recall", "pool"], ["brief"]):
        assert "gitbrain share --apply" in late.text(*command)
    late.text("share", "--apply")
    assert late.titles() == ["pool"] and "share --apply" not in late.text("brief")


def test_corrections_that_two_machines_settle_differently_are_in_conflict_again(pair):
    old = pair[0].remember("The pool is 20")
    settle(*pair)
    ids = [user.remember(f"The pool is {size}", "--supersedes", old) for user, size in zip(pair, (30, 40), strict=True)]
    for _ in range(3):
        settle(*pair)
        assert all(len(user.titles()) == 2 and user.json("conflicts")["results"] for user in pair)
        for user, id in zip(pair, ids, strict=True):
            user.text("resolve", id)
            assert [entry["id"] for entry in user.json("list")["results"]] == [id]
    settle(*pair)
    pair[0].text("resolve", ids[1])
    settle(*pair)
    assert pair[1].titles() == ["The pool is 40"]
    pair[1].text("restore", ids[0])
    assert len(pair[1].titles()) == 2 and pair[1].json("conflicts")["results"] == []


@pytest.mark.parametrize("by_field", [False, True])
def test_one_of_three_corrections_ends_the_others(api, by_field):
    old = api.remember("The pool is 20")
    for size in (30, 40, 50):
        api.remember(f"The pool is {size}", "--supersedes", old)
    entry = api.json("conflicts")["results"][1]
    rival = entry["conflicts"][0]["id"]
    api.text("resolve", *([entry["id"], "--other", "--field", rival] if by_field else [rival]))
    assert [entry["id"] for entry in api.json("list")["results"]] == [rival]
