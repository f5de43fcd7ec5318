"""Meet each error, run the command that its hint names, and see that it helps.

A new error with a command in its hint needs a scenario here. The source is read as text, wherever it lies.
"""

import ast
import json
import re
import shlex
import shutil
import subprocess
from collections import defaultdict
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import pytest
from support.commands import all_commands
from support.repositories import bare_repository, commit_file, git, plain_clone
from support.users import User, second_machine, settle

import gitbrain
from gitbrain.base.durable import remove_tree

COMMAND = re.compile(r"`((?:gitbrain|git) [^`]+)`")
PLACEHOLDERS = {"NAME": "another", "TEXT": "some words", "...": "some words"}

SCENARIOS = defaultdict(list)
"""The tests for each error code, or for each check of doctor's. A * stands for a part of a code that varies."""
NO_SCENARIO = {"changed-meanwhile": "Only the loser of a race between two commands meets it."}


def scenario(code):
    def register(test):
        SCENARIOS[code].append(test)
        return pytest.mark.parametrize("code", [code])(test)

    return register


class Hint(NamedTuple):
    """What a user was told, and the command that they had run."""

    text: str
    user: User
    arguments: tuple = ()

    def words(self, part, **values):
        """The first command that holds `part`, with its placeholders filled."""
        commands = [command for command in COMMAND.findall(self.text) if part in command]
        assert commands, self.text
        return [str((PLACEHOLDERS | values).get(word, word)) for word in shlex.split(commands[0])]

    def run(self, part="", *more, by=None, **values):
        """For a gitbrain command that may fail."""
        return (by or self.user).run(*self.words(part, **values)[1:], *more)

    def follow(self, part="", *more, by=None, typing=None, **values):
        """Run the command, which must succeed, and return what it printed."""
        user = by or self.user
        program, *words = [*self.words(part, **values), *more]
        if program == "git":
            return git(user.directory, *words)
        if typing is None:
            return user.text(*words)
        assert "at a terminal" in self.text
        result = user.at_terminal(*words, typing=typing)
        assert result.status == 0, result
        return result.out

    def retry(self):
        """Run the first command again, which must now succeed."""
        return self.user.text(*self.arguments)


def fails(code, user, *arguments, typing=None):
    result = user.run("--json", *arguments) if typing is None else user.at_terminal("--json", *arguments, typing=typing)
    assert result.status != 0, result
    error = json.loads(result.out)["error"]
    assert fnmatch(error["code"], code), error
    return Hint(error["hint"], user, arguments)


def doctor_says(check, user):
    hints = doctors_hints(check, user)
    assert hints, user.run("doctor")
    return Hint(hints[0], user, ("doctor",))


def doctors_hints(check, user):
    results = json.loads(user.run("--json", "doctor").out)["results"]
    return [found["hint"] for found in results if found["check"] == check and COMMAND.search(found["hint"])]


def elsewhere(tmp_path):
    """A user on a second machine, which has no brain yet."""
    return User(tmp_path / "other/work", tmp_path / "other/home")


def plain_git(directory, *arguments):
    """Git, where it may fail."""
    identity = ["-c", "user.name=tester", "-c", "user.email=tester@example.com"]
    return subprocess.run(["git", *identity, *arguments], cwd=directory, capture_output=True, text=True)


# Hints that point at a listing or at help.

LISTINGS = [
    # The code, what there is, the command that fails, and what the hint's command must show.
    ("not-found", "whoami --observe editor=vim --evidence seen", "whoami --forget edtor", "editor"),
    ("not-found", "measure add latency 3", "measure series latncy", "latency"),
    ("not-found", "measure add latency 3", "measure limit latency --off", "latency"),
    ("not-found", "scratch set plan x", "scratch get pln", "plan"),
    ("not-found", "secret set TOKEN", "secret remove TOKN", "TOKEN"),
    ("not-found", "remote add ../brain.git", "remote remove upstream", "brain.git"),
    ("not-found", "remember pool", "show zzzzzzzz", "pool"),
    ("not-found", "remember pool", "undo 0000000", "pool"),
    ("not-found", "task add deploy", "task done zzzzzzzz", "deploy"),
    ("not-found", "goal add launch", "goal done zzzzzzzz", "launch"),
    ("not-found", "lead add Acme", "lead show zzzzzzzz", "Acme"),
    ("not-found", "standard add tabs --category style --yes", "standard waive zzzzzzzz --why x", "tabs"),
    ("bad-commit", "remember pool", "undo yesterday", "pool"),
    ("bad-value", "", "remember x --supersedes a/b", "--supersedes"),
    ("bad-value", "", "config set recall-limit many", "recall-limit"),
    ("usage", "", "", "recall"),
    ("usage", "", "task", "snooze"),
    ("usage", "", "recall --nonsense", "--limit"),
    ("usage", "", "undo abcd --session s1", "--session"),
    ("usage", "", "measure limit latency", "--high"),
]
for _code, *_ in LISTINGS:
    SCENARIOS[_code].append("a listing")


@pytest.mark.parametrize(("code", "before", "command", "shown"), LISTINGS, ids=[row[2] for row in LISTINGS])
def test_a_listing_shows_what_was_needed(api, monkeypatch, code, before, command, shown):
    monkeypatch.setenv("GITBRAIN_SESSION", "s1")
    api.text(*before.split() or ["stats"], stdin=b"a-long-enough-value")
    assert shown in fails(code, api, *command.split()).follow(WORDS="pool")


@scenario("usage")
def test_nothing_to_change(api, code):
    id = api.json("task", "add", "deploy")["id"]
    assert "--due" in fails(code, api, "task", "set", id).follow()


@scenario("wrong-kind")
def test_a_task_given_to_a_command_for_memories(api, code):
    id = api.json("task", "add", "deploy")["id"]
    assert "drop" in fails(code, api, "restore", id).follow()


@scenario("not-found")
def test_no_such_reading(api, code):
    id = api.json("measure", "add", "latency", "3")["id"]
    assert id in fails(code, api, "measure", "withdraw", "zzzz", "--why", "typo").follow(NAME="latency")


@scenario("not-found")
def test_no_such_objection(api, code):
    id = api.remember("pool")
    api.text("object", id, "--why", "it is stale")
    assert "it is stale" in fails(code, api, "object", id, "--withdraw", "--which", "zzzz").follow()


@scenario("not-found")
def test_no_such_suggestion(api, code):
    api.text("object", api.remember("pool"), "--why", "it is stale")
    (suggestion,) = api.json("review")["results"]
    assert suggestion["id"] in fails(code, api, "review", "--dismiss", "zzzz").follow()


@scenario("not-found")
def test_no_such_recap(api, code):
    api.prompt("Why is the pool so small?")
    assert "pool" in fails(code, api, "recap", "zzzz").follow()


@scenario("not-found")
def test_restoring_a_mistyped_id(api, code):
    id = api.remember("pool")
    api.text("retract", id, "--why", "stale")
    assert id in fails(code, api, "restore", "zzzzzzzz").follow("list")


@scenario("not-found")
def test_restoring_a_deleted_file(api, code):
    id, _ = api.remember("pool"), api.remember("cache")
    api.file(id).unlink()
    fails(code, api, "restore", id).follow("undo")
    assert api.recall("pool") == [id]


# Which project this is.


@scenario("no-project")
@pytest.mark.parametrize("command", ["remember pool", "share --apply", "relabel shop", "archive"])
def test_a_folder_that_is_no_project(machine, code, command):
    hint = fails(code, machine.at("folder"), *command.split())
    hint.follow("init")
    hint.retry()


@scenario("already-a-project")
@pytest.mark.parametrize("option", ["--name=shop", "--shared"])
def test_starting_a_project_twice(api, code, option):
    hint = fails(code, api, "init", option)
    hint.follow()
    hint.retry()


@scenario("not-found")
@pytest.mark.parametrize("choice", ["relabel", "init"])
def test_claiming_an_unknown_name(api, machine, code, choice):
    user = machine.checkout("moved")
    hint = fails(code, user, "relabel", "apy", "--claim", typing="")
    user.at_terminal(*hint.words(choice, NAME="api")[1:], typing="api")
    assert user.json("stats")["project"] == ("api" if choice == "relabel" else "moved")


def a_second_checkout(api):
    return api.at("..").checkout("copy", "git@example.com:team/api.git")


def a_namesake(api):
    return api.at("..").checkout("elsewhere/api")


@pytest.mark.parametrize("place", [a_second_checkout, a_namesake])
@scenario("name-claimed")
def test_a_taken_name_and_a_separate_project(api, code, place):
    api.remember("pool")
    hint = fails(code, place(api), "list")
    hint.follow("init")
    assert "pool" not in hint.retry()


@pytest.mark.parametrize("place", [a_second_checkout, a_namesake])
@scenario("name-claimed")
def test_a_taken_name_and_the_same_project(api, code, place):
    api.remember("pool")
    hint = fails(code, place(api), "list")
    hint.follow("--claim", typing="api")
    assert "pool" in hint.retry()


@scenario("name-claimed")
def test_a_second_checkout_that_joins(api, code):
    api.remember("pool")
    hint = fails(code, a_second_checkout(api), "list")
    hint.follow("--join")
    assert "pool" in hint.retry()


@scenario("ambiguous-project")
def test_joining_where_two_projects_have_the_remote(api, code):
    a_second_checkout(api).text("init", "--name", "another")
    user = api.at("..").checkout("third", "git@example.com:team/api.git")
    assert "[another]" in fails(code, user, "init", "--join").follow()


@scenario("task-claimed")
def test_a_task_that_another_has_claimed(api, code):
    id = api.json("task", "add", "Taken")["id"]
    api.text("task", "add", "Free")
    api.text("task", "claim", id)
    assert "Free" in fails(code, api, "task", "claim", id).follow()


@scenario("task-not-ready")
def test_a_task_that_comes_after_another(api, code):
    id = api.json("task", "add", "Second", "--after", api.json("task", "add", "First")["id"])["id"]
    assert "First" in fails(code, api, "task", "claim", id).follow()


@scenario("remote-changed")
@pytest.mark.parametrize("choice", ["init", "--claim"])
def test_a_changed_remote(api, code, choice):
    api.remember("pool")
    git(api.directory, "remote", "set-url", "origin", "git@example.com:others/thing.git")
    hint = fails(code, api, "list")
    hint.follow(choice, typing="api" if choice == "--claim" else None)
    assert ("pool" in hint.retry()) == (choice == "--claim")


@scenario("name-claimed")
@pytest.mark.parametrize(("choice", "project"), [("init", "api"), ("--claim", "shop")])
def test_a_file_that_asks_for_another_project(api, machine, code, choice, project):
    machine.project("shop")
    (api.directory / "brain.json").write_text('{"project": "shop"}')
    fails(code, api, "list").follow(choice, typing="shop" if choice == "--claim" else None)
    assert api.json("stats")["project"] == project


@scenario("name-claimed")
def test_renaming_to_a_taken_name(api, machine, code):
    machine.project("shop")
    fails(code, api, "relabel", "shop").follow(typing="shop")
    assert api.json("stats")["project"] == "shop"


@scenario("broken-checkout")
@pytest.mark.parametrize("choice", ["repair", "init"])
def test_a_work_tree_whose_repository_moved(machine, code, choice):
    api = machine.checkout("api")
    commit_file(api.directory, "a.txt")
    git(api.directory, "worktree", "add", "-q", "../tree")
    api.directory.rename(machine.directory / "moved")
    hint = fails(code, machine.at("tree"), "list")
    hint.follow(choice, by=machine.at("moved" if choice == "repair" else "tree"))
    hint.retry()


@scenario("bad-git-config")
def test_a_git_config_that_does_not_parse(api, code):
    with (api.directory / ".git/config").open("a") as config:
        config.write("[remote\n")
    _, *words = fails(code, api, "list").words("git")
    assert "bad config line" in plain_git(api.directory, *words).stderr


@scenario("ignored")
def test_an_ignored_directory(api, code):
    api.text("ignore")
    hint = fails(code, api.at("src"), "list")
    assert str(api.directory) in hint.follow("config get")
    hint.follow("ignore --off", by=api)
    hint.retry()


@scenario("ignored")
def test_importing_from_an_ignored_directory(api, machine, code):
    notes = machine.at("notes")
    (notes.directory / "a.md").write_text("# Pool\nIt is capped.")
    notes.text("ignore")
    hint = fails(code, api, "import", notes.directory)
    hint.follow(by=notes)
    hint.retry()


@scenario("past-off")
def test_searching_a_past_that_is_turned_off(api, code):
    api.text("config", "set", "past", "false")
    hint = fails(code, api, "recall", "--past", "cart")
    hint.follow()
    hint.retry()


@scenario("inside-home")
def test_importing_another_projects_brain(api, machine, code):
    old = machine.project("old")
    old.remember("pool")
    hint = fails(code, api, "import", old.brain)
    assert "--apply" in hint.follow("absorb", old.brain)


@scenario("pinned")
def test_a_session_outside_the_pinned_project(api, machine, code):
    shop = machine.project("shop")
    api.text("install", "claude", "--pin", ".")
    with shop.mcp("--pin", api.directory) as agent:
        hint = Hint(agent.error("brief"), shop)
    hint.follow(HOST="claude")
    assert "--pin" not in (Path.home() / ".claude.json").read_text()


@scenario("private-session")
def test_a_private_session_that_strays(api, machine, monkeypatch, code):
    client = machine.project("client", "--private")
    client.hook("SessionStart", source="startup")
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    fails(code, api, "remember", "pool").follow("-C", "pool", **{"...": "remember"})
    assert client.titles() == ["pool"]


# Records.


@scenario("empty")
def test_editing_a_memory_to_nothing(api, code):
    id = api.remember("pool")
    fails(code, api, "edit", id, "--title", "", "--body", "").follow(ID=id)
    assert api.titles() == []


@scenario("cycle")
def test_superseding_in_a_circle(api, code):
    old = api.remember("pool of 10")
    new = api.remember("pool of 20", "--supersedes", old)
    fails(code, api, "edit", old, "--supersedes", new).follow()
    assert old in api.recall("pool")


@scenario("duplicate-id")
def test_a_copied_file(api, code):
    id = api.remember("pool")
    shutil.copy(api.file(id), api.memories / "copy.md")
    api.text("list")
    hint = fails(code, api, "edit", id, "--body", "capped")
    hint.follow()
    hint.retry()


@scenario("file-exists")
def test_a_file_in_the_way(api, code):
    api.text("measure", "limit", "latency", "--high", "3")
    (file,) = api.brain.glob("projects/api/limits/**/*.md")
    file.write_text("---\nhigh: a: b\n---\n")
    assert file.name in fails(code, api, "measure", "limit", "latency", "--high", "4").run().out


@scenario("too-large")
def test_too_much_for_scratch(api, monkeypatch, code):
    monkeypatch.setenv("GITBRAIN_SESSION", "s1")
    text = "The plan\n" + "step " * 5000
    fails(code, api, "scratch", "set", "plan", text).follow("remember", text)
    assert api.titles() == ["The plan"]


@scenario("too-large")
def test_a_record_that_is_full(api, code):
    id = api.remember("pool")
    file = api.file(id)
    file.write_bytes(file.read_bytes().ljust(1_000_000 - 10, b"."))
    fails(code, api, "confirm", id, "--evidence", "seen in the settings").follow()
    assert api.titles() == [PLACEHOLDERS["TEXT"]]


@scenario("bad-date")
def test_a_date_that_reads_two_ways(api, monkeypatch, code):
    monkeypatch.setenv("LC_ALL", "C")
    hint = fails(code, api, "task", "add", "deploy", "--due", "01/06/2090")
    hint.follow()
    hint.retry()


@scenario("damaged-secret")
def test_a_damaged_secret(api, code):
    api.text("secret", "set", "TOKEN", stdin=b"a-long-enough-value")
    (file,) = api.brain.glob("projects/api/*/**/*.md")
    file.write_text(re.sub("[0-9a-f]{100}", "00", file.read_text(), count=1))
    fails(code, api, "secret", "get", "TOKEN", typing="TOKEN").follow()
    assert "a-long-enough-value" in api.at_terminal("secret", "get", "TOKEN", typing="TOKEN").out


@scenario("no-model")
def test_recall_by_meaning_while_it_is_off(api, model_folder, code):
    api.text("config", "set", "semantic-model", model_folder)
    api.remember("pool")
    Hint(api.run("recall", "pool", "--semantic").err, api).follow()
    assert api.run("recall", "pool", "--semantic").err == ""


# History.


@scenario("ambiguous-change")
def test_undoing_a_global_change(api, code):
    api.remember("everywhere", "--global", "--yes")
    fails(code, api, "undo", "--apply").follow()
    assert api.titles("list", "--global") == []


@scenario("ambiguous-change")
def test_undoing_an_unreadable_hand_edit(api, code):
    api.remember("pool")
    commit = git(api.brain, "rev-parse", "HEAD")[:7]
    (api.memories / "broken.md").write_text("---\na: b: c\n---\n")
    assert commit in fails(code, api, "undo").follow("log")


@scenario("not-undoable")
@pytest.mark.parametrize(("start", "move"), [("", "share --apply"), ("--shared", "share --off --apply")])
def test_undoing_a_move(machine, code, start, move):
    user = machine.project("api", *start.split())
    user.remember("pool")
    before = user.json("stats")
    user.text(*move.split())
    fails(code, user, "undo", git(user.brain, "rev-parse", "HEAD")[:10], "--apply").follow()
    assert user.json("stats") == before


# Other projects.


@pytest.fixture
def neighbours(machine):
    return machine.project("api", "--shared"), machine.project("shop", "--shared")


@scenario("other-project")
def test_changing_a_neighbours_memory(neighbours, code):
    api, shop = neighbours
    fails(code, api, "edit", shop.remember("pool"), "--body", "capped").follow()
    assert PLACEHOLDERS["..."] in shop.text("note", "--inbox")


@scenario("unknown-project")
def test_a_note_to_a_checkout_that_is_no_project_yet(api, machine, code):
    shop = machine.checkout("shop")
    hint = fails(code, api, "note", "shop", "hello")
    hint.follow(by=shop)
    hint.retry()


@scenario("ambiguous-project")
def test_a_note_to_a_name_that_changed_hands(api, machine, code):
    sender = machine.project("shop", "--private")
    sender.text("note", "api", "hello", "--yes")
    sender.text("relabel", "store")
    machine.project("other").text("relabel", "shop")
    fails(code, api, "note", "shop", "hello").follow()
    assert PLACEHOLDERS["..."] in sender.text("note", "--inbox")


def published(user):
    """The ids of a memory and of its published copy."""
    id = user.remember("pool")
    return id, user.json("publish", id, "--why", "all need it", "--yes")["id"]


@scenario("not-published")
def test_withdrawing_what_was_never_published(api, code):
    id = api.remember("pool")
    fails(code, api, "publish", id, "--off").follow(ID=id)
    assert api.titles() == []


@scenario("is-a-copy")
def test_restoring_a_published_copy(api, code):
    id, copy = published(api)
    api.text("publish", id, "--off")
    fails(code, api, "restore", copy).follow()
    assert api.titles("list", "--global") == ["pool"]


@scenario("uncommittable")
def test_moving_a_project_with_a_secret_in_a_file(api, code):
    (api.memories / "leak.md").write_text("DB_PASSWORD=hunter22")
    assert "leak.md" in fails(code, api, "share", "--apply").run().out


def lose_files(user):
    """Delete enough records by hand that it looks like an accident."""
    ids = [user.remember(title) for title in ("pool", "cache", "queue")]
    for file in [user.file(id) for id in ids]:
        file.unlink()


@scenario("files-missing")
def test_moving_a_project_whose_files_are_missing(api, code):
    lose_files(api)
    hint = fails(code, api, "share", "--apply")
    hint.follow()
    hint.retry()


# The brain as a repository.


@scenario("index-unreadable")
def test_a_broken_index(api, code):
    (api.brain / "index.yaml").write_text("format: [")
    hint = fails(code, api, "remember", "pool")
    hint.follow()
    hint.retry()


@scenario("index-incomplete")
def test_an_index_that_lost_a_project(api, code):
    api.remember("pool")
    index = api.brain / "index.yaml"
    index.write_text(index.read_text().partition("projects:")[0] + "projects: {}\n")
    hint = fails(code, api, "list")
    hint.follow()
    assert "pool" in hint.retry()


@scenario("git-damaged")
def test_a_damaged_repository(api, code):
    (api.brain / ".git/refs/heads/main").write_bytes(b"")
    hint = fails(code, api, "remember", "pool")
    hint.follow()
    hint.retry()


@scenario("git-busy")
@pytest.mark.parametrize(
    "operation", ["merge --no-commit", "rebase --exec false", "revert --no-commit", "checkout --detach"]
)
def test_an_unfinished_git_operation(api, code, operation):
    brain = api.brain
    git(brain, "switch", "-qc", "side")
    commit_file(brain, "a.txt")
    git(brain, "switch", "-q", "main")
    commit_file(brain, "b.txt")
    plain_git(brain, *operation.split(), "side")
    hint = fails(code, api, "remember", "pool")
    hint.follow("git -C")
    hint.retry()


@scenario("side-branch")
@pytest.mark.parametrize("change", ["switch -c side", "branch -m master"])
def test_a_brain_on_another_branch(api, origin, code, change):
    api.text("remote", "add", origin)
    git(api.brain, *change.split())
    hint = fails(code, api, "sync")
    hint.follow()
    hint.retry()


@scenario("reftable")
def test_a_brain_with_a_reftable(api, code):
    if plain_git(api.brain, "refs", "migrate", "--ref-format=reftable").returncode:
        pytest.skip("needs git 2.46")
    hint = fails(code, api, "remember", "pool")
    hint.follow()
    hint.retry()


# Remotes.


@scenario("shared-brain")
def test_a_remote_for_the_shared_brain(machine, origin, code):
    api = machine.project("api", "--shared")
    fails(code, api, "remote", "add", origin).follow("--shared", URL=origin)
    assert str(origin) in api.text("remote", "list")


@scenario("shared-brain")
def test_a_remote_for_one_shared_project(machine, origin, code):
    hint = fails(code, machine.project("api", "--shared"), "remote", "add", origin)
    hint.follow("share --off")
    hint.retry()


@scenario("has-remote")
@pytest.mark.parametrize("choice", ["remove", "--also"])
@pytest.mark.parametrize("options", [[], ["--shared"]], ids=["own", "shared"])
def test_a_second_remote(machine, tmp_path, code, options, choice):
    api = machine.project("api", *options)
    api.text("remote", "add", tmp_path / "first.git", *options)
    hint = fails(code, api, "remote", "add", tmp_path / "second.git", *options)
    hint.follow(choice, URL=tmp_path / "second.git")
    hint.retry()


@scenario("*-failed")
@pytest.mark.parametrize("name", ["brain.git", "my brain.git"])
def test_a_remote_that_is_not_there(api, tmp_path, code, name):
    api.text("remote", "add", tmp_path / name)
    hint = fails(code, api, "sync")
    bare_repository(tmp_path / name)
    hint.follow()
    hint.retry()


@scenario("*-failed")
def test_a_purge_while_the_remote_is_away(api, origin, tmp_path, code):
    id = api.remember("leakedword")
    api.text("remote", "add", origin)
    api.text("sync")
    origin.rename(tmp_path / "away")
    hint = fails(code, api, "purge", id, "--apply", typing=id)
    (tmp_path / "away").rename(origin)
    hint.follow("sync --all")
    assert "leakedword" not in git(origin, "log", "-p")


@scenario("timeout")
def test_a_slow_remote(api, origin, code):
    api.text("remote", "add", origin)
    api.text("config", "set", "sync-timeout", "1")
    git(api.brain, "config", "remote.origin.receivepack", "sleep 1.1; git-receive-pack")
    hint = fails(code, api, "sync")
    hint.follow(SECONDS=60)
    hint.retry()


@scenario("not-a-brain")
def test_cloning_before_the_first_sync(api, origin, tmp_path, code):
    hint = fails(code, elsewhere(tmp_path), "clone", origin)
    hint.follow("remote add", by=api, URL=origin)
    hint.follow("sync", by=api)
    hint.retry()


@scenario("name-clash")
def test_cloning_a_namesake(api, origin, tmp_path, code):
    api.text("remote", "add", origin)
    api.text("sync")
    namesake = elsewhere(tmp_path).checkout("api")
    namesake.text("init")
    hint = fails(code, namesake, "clone", origin)
    hint.follow()
    hint.retry()


def a_namesake_with_the_same_remote(machine, origin, tmp_path, *options):
    users = machine.project("api", *options), elsewhere(tmp_path).checkout("api")
    users[1].text("init", *options)
    for user in users:
        user.text("remote", "add", origin, *options)
    users[0].remember("pool")
    users[0].text("sync")
    return users[1]


@scenario("name-clash")
def test_syncing_with_a_namesake(machine, origin, tmp_path, code):
    hint = fails(code, a_namesake_with_the_same_remote(machine, origin, tmp_path, "--shared"), "sync")
    hint.follow()
    hint.retry()


@scenario("wrong-remote")
def test_the_remote_of_a_namesake(machine, origin, tmp_path, code):
    user = a_namesake_with_the_same_remote(machine, origin, tmp_path)
    hint = fails(code, user, "sync")
    hint.follow("remote remove")
    hint.follow("relabel")
    hint.follow("clone", URL=origin)
    assert "--apply" in hint.follow("absorb", "api")


@scenario("wrong-remote")
@pytest.mark.parametrize("options", [[], ["--shared"]], ids=["own", "shared"])
def test_a_remote_that_holds_code(machine, origin, tmp_path, code, options):
    plain = plain_clone(origin, tmp_path)
    commit_file(plain, "main.py")
    git(plain, "push", "-q", "origin", "HEAD:main")
    api = machine.project("api")
    machine.project("shop", "--shared")
    api.text("remote", "add", origin, *options)
    fails(code, api, "sync").follow()
    assert str(origin) not in api.text("remote", "list")


@scenario("unsafe-remote")
def test_a_link_in_the_remote(pair, origin, tmp_path, code):
    plain = plain_clone(origin, tmp_path)
    (plain / "shortcut").symlink_to("README.md")
    git(plain, "add", "shortcut")
    git(plain, "commit", "-qm", "link")
    git(plain, "push", "-q")
    assert "shortcut" in fails(code, pair[0], "sync").follow(by=User(origin, pair[0].home))


@scenario("unsafe-remote")
def test_a_malformed_commit_in_the_remote(api, origin, tmp_path, code):
    api.text("remote", "add", origin)
    api.text("sync")
    (tmp_path / "commit").write_bytes(git(origin, "cat-file", "commit", "main").replace("> ", ">", 1).encode())
    commit = git(origin, "hash-object", "-w", "--literally", "-t", "commit", tmp_path / "commit").strip()
    git(origin, "update-ref", "refs/heads/main", commit)
    _, *words = fails(code, api, "sync").words("fsck")
    assert commit in plain_git(origin, *words).stderr


@scenario("index-unreadable")
def test_a_broken_index_in_the_remote(pair, code):
    here, there = pair
    brain = there.brain
    commit_file(brain, "index.yaml", "format: [")
    git(brain, "push", "-q", "origin", "main")
    hint = fails(code, here, "sync")
    hint.follow(by=there)
    there.text("sync")
    hint.retry()


@scenario("incomplete-clone")
def test_purging_in_a_shallow_clone(pair, origin, code):
    here, there = pair
    id = here.remember("pool")
    here.text("sync")
    brain = there.brain
    remove_tree(brain)
    git(brain.parent, "clone", "-q", "--depth=1", f"file://{origin}", brain)
    fails(code, there, "purge", id, "--apply", typing=id).follow()
    assert there.at_terminal("purge", id, "--apply", typing=id).status == 0


# Sync.


@scenario("uncommitted")
@pytest.mark.parametrize("choice", ["doctor", "status"])
def test_a_hand_edit_in_the_way_of_a_merge(pair, code, choice):
    here, there = pair
    id = here.remember("pool")
    settle(*pair)
    there.text("edit", id, "--body", "theirs")
    there.text("sync")
    file = here.file(id)
    file.write_text(file.read_text() + "DB_PASSWORD=hunter22")
    hint = fails(code, here, "sync")
    assert file.name in (hint.run(choice).out if choice == "doctor" else hint.follow(choice))


@scenario("deletion-waiting")
@pytest.mark.parametrize(("choice", "left"), [("--fix", 3), ("sync", 0)])
def test_syncing_after_many_files_went(api, origin, code, choice, left):
    api.text("remote", "add", origin)
    lose_files(api)
    hint = fails(code, api, "sync")
    hint.follow(choice, typing="delete" if choice == "sync" else None)
    hint.retry()
    assert len(api.titles()) == left


@scenario("private-waiting")
def test_syncing_a_private_project(machine, origin, code):
    client = machine.project("client", "--shared", "--private")
    client.text("remote", "add", origin, "--shared")
    hint = fails(code, client, "sync")
    hint.follow(typing="client")
    hint.retry()


@pytest.fixture
def purged_elsewhere(pair):
    """A user with a record of their own, whose other machine has purged one."""
    here, there = pair
    id = here.remember("leak")
    settle(*pair)
    there.remember("pool")
    assert here.at_terminal("purge", id, "--apply", typing=id).status == 0
    return there


@scenario("purge-waiting")
def test_syncing_after_a_purge(purged_elsewhere, code):
    hint = fails(code, purged_elsewhere, "sync")
    hint.follow(typing="purge")
    hint.retry()


@scenario("needs-sync")
def test_pulling_after_a_purge(purged_elsewhere, code):
    user = purged_elsewhere
    hint = Hint(plain_git(user.brain, "pull", "--no-edit", "--no-rebase").stderr, user)
    assert user.at_terminal(*hint.words("gitbrain sync")[1:], typing="purge").status == 0
    assert user.titles() == ["pool"]


def edit_apart(id, *users):
    for number, user in enumerate(users):
        user.text("edit", id, "--title", f"pool of {number}")
    settle(*users)


@scenario("no-conflict")
def test_resolving_the_wrong_record(pair, code):
    here, _ = pair
    id, other = here.remember("pool"), here.remember("cache")
    settle(*pair)
    edit_apart(id, *pair)
    assert id in fails(code, here, "resolve", other).follow()


@scenario("ambiguous-value")
def test_a_conflict_with_three_sides(pair, origin, tmp_path, code):
    here, _ = pair
    id = here.remember("pool")
    settle(*pair)
    edit_apart(id, *pair, second_machine(tmp_path / "third", origin))
    fails(code, here, "resolve", id, "--other").follow("edit", id, "--title", "pool of 5")
    here.text("resolve", id)
    assert here.titles() == ["pool of 5"]


# Doctor's findings.


def copy_a_file(user):
    shutil.copy(user.file(user.remember("pool")), user.memories / "copy.md")


def break_the_index(user):
    (user.brain / "index.yaml").write_text("format: [")


def lose_gits_index(user):
    (user.brain / ".git/index").unlink()


def write_by_hand(user):
    (user.memories / "pool.md").write_text("The pool is capped.")


def supersede_in_a_circle(user):
    for id, older in (("aaaaaaaa", "bbbbbbbb"), ("bbbbbbbb", "cccccccc"), ("cccccccc", "aaaaaaaa")):
        (user.memories / f"{id}.md").write_text(f"---\nid: {id}\nsupersedes: {older}\n---\npool")


def change_a_published_memory(user):
    user.text("edit", published(user)[0], "--body", "changed")


def lose_a_published_memory(user):
    user.file(published(user)[0]).unlink()


def lose_a_hosts_hooks(user):
    user.text("install", "claude")
    (Path.home() / ".claude/settings.json").write_text("{}")


def lose_a_pinned_directory(user):
    shop = user.at("..").project("shop")
    user.text("install", "claude", "--pin", shop.directory)
    remove_tree(shop.directory)


def install_from_another_home(user):
    User(user.directory, user.home.with_name("other-home")).text("install", "claude")


DAMAGE = [
    ("ids", copy_a_file),
    ("index", break_the_index),
    ("git", lose_gits_index),
    ("git", write_by_hand),
    ("files", lose_files),
    ("links", supersede_in_a_circle),
    ("links", change_a_published_memory),
    ("links", lose_a_published_memory),
    ("hosts", lose_a_hosts_hooks),
    ("hosts", lose_a_pinned_directory),
    ("hosts", install_from_another_home),
]
for _code, *_ in DAMAGE:
    SCENARIOS[_code].append("a finding")


@pytest.mark.parametrize(("code", "damage"), DAMAGE)
def test_a_finding_goes_away(api, code, damage):
    damage(api)
    doctor_says(code, api).follow(ID="aaaaaaaa")
    assert doctors_hints(code, api) == []


@scenario("files")
def test_missing_files_that_were_meant_to_go(api, code):
    lose_files(api)
    doctor_says(code, api).follow("sync", typing="delete")
    assert doctors_hints(code, api) == []


@scenario("files")
def test_a_neighbours_broken_file(neighbours, code):
    api, shop = neighbours
    (shop.memories / "broken.md").write_text("---\na: b: c\n---\n")
    assert "broken.md" in doctor_says(code, api).run(by=shop).out


# The source, as text.


@pytest.fixture(scope="module")
def modules():
    files = sorted(Path(gitbrain.__file__).parent.rglob("*.py"))
    return [ast.parse(file.read_text(encoding="utf-8")) for file in files]


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def text_of(node):
    """A string as it is written, with * for what is filled in. Anything else has no text."""
    if isinstance(node, ast.JoinedStr):
        return "".join(text_of(part) or "*" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def within(node, *types):
    return [found for found in ast.walk(node) if isinstance(found, types)]


def assigned(statements):
    """Each name that is assigned, with a value of it."""
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign) and statement.value:
            for target in getattr(statement, "targets", None) or [statement.target]:
                if isinstance(target, ast.Name):
                    yield target.id, statement.value


def latest(name, function, line):
    """What a variable was last set to before a line, and what was added to it since."""
    values = []
    for statement in sorted(within(function, ast.Assign, ast.AugAssign, ast.AnnAssign), key=lambda node: node.lineno):
        if statement.lineno < line and name in dict(assigned([statement])):
            values = [*values, statement.value] if isinstance(statement, ast.AugAssign) else [statement.value]
    return values


class Source:
    """Enough of a reading of the package to tell which strings can reach a hint."""

    def __init__(self, modules):
        self.classes = [node for module in modules for node in module.body if isinstance(node, ast.ClassDef)]
        self.constants = defaultdict(list)
        for name, value in assigned(statement for module in modules for statement in module.body):
            if text_of(value):
                self.constants[name].append(value)
        # Each call, with the outermost function around it and the name by which that function is called.
        self.calls = [
            (call, function, owner.name if function.name == "__init__" else function.name)
            for owner in [*modules, *self.classes]
            for function in owner.body
            if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef)
            for call in within(function, ast.Call)
        ]

    def texts(self, node, function):
        """The strings in an expression, and in the variables and constants that it names."""
        found = [text_of(part) for part in within(node, ast.Constant, ast.JoinedStr)]
        names = {name_of(part) for part in within(node, ast.Name, ast.Attribute)}
        values = [value for name in names for value in self.constants[name]]
        values += [value for name in names for value in latest(name, function, node.lineno)]
        return found + [text for value in values for text in self.texts(value, ast.Pass())]

    def passed(self, node, function, called):
        """Where an expression uses its function's `hint` parameter: its default, and what the callers pass."""
        parameters = [parameter.arg for parameter in within(function.args, ast.arg)]
        if "hint" not in parameters or "hint" not in map(name_of, ast.walk(node)):
            return []
        found = [text_of(part) for part in within(function.args, ast.Constant)]
        for call, caller, _ in self.calls:
            if name_of(call.func) == called:
                found += self.texts(call, caller)
        return found

    def types_with_a_hint(self):
        """The classes that have a hint, and their subclasses, each with the strings of its default hint."""
        types = {}
        for node in self.classes:
            if "hint" in map(name_of, within(node, ast.Name)):
                defaults = [value for name, value in assigned(node.body) if name == "hint"]
                types[node.name] = [text for value in defaults for text in self.texts(value, ast.Pass())]
        while more := [c.name for c in self.classes if c.name not in types and types.keys() & map(name_of, c.bases)]:
            types |= dict.fromkeys(more, ())
        return types

    def codes_with_a_command(self):
        """An error or a finding is built from a code, a message and a hint, in that order."""
        types, codes = self.types_with_a_hint(), set()
        for call, function, called in self.calls:
            built = called if name_of(call.func) == "__init__" else name_of(call.func)
            given = dict(zip(("code", "message", "hint"), call.args, strict=False))
            given |= {keyword.arg: keyword.value for keyword in call.keywords}
            if built not in types or "code" not in given:
                continue
            hint = given.get("hint")
            texts = self.texts(hint, function) + self.passed(hint, function, called) if hint else types[built]
            if any(map(COMMAND.search, texts)):
                codes.update(map(text_of, self.constants[name_of(given["code"])] or [given["code"]]))
        return codes - {""}


@pytest.fixture(scope="module")
def codes(modules):
    return Source(modules).codes_with_a_command()


def test_every_hint_with_a_command_has_a_scenario(codes):
    assert sorted(codes - SCENARIOS.keys() - NO_SCENARIO.keys()) == []


def test_every_scenario_is_for_a_hint_in_the_source(codes):
    """This also shows that the reading of the source misses none of those that are known."""
    assert sorted((SCENARIOS.keys() | NO_SCENARIO.keys()) - codes) == []


def is_real(line, commands):
    """Whether the command and its options exist. What is filled in at run time cannot be checked."""
    words = re.sub(r'^gitbrain( -C "\*")?', "", line).replace("*", " * ").split()
    path = ()
    while words and (not path or hasattr(commands[path], "commands")) and not words[0].startswith("-"):
        if not re.fullmatch("[a-z-]+", words[0]):
            return True
        path = (*path, words.pop(0))
        if path not in commands:
            return False
    options = [name for option in commands[path].params for name in option.opts] if path else ["--version"]
    return all(word in (*options, "--help") for word in words if re.match("--?[a-zA-Z]", word))


def test_every_command_in_the_source_is_real(modules):
    commands = dict(all_commands())
    texts = [text_of(node) for module in modules for node in within(module, ast.Constant, ast.JoinedStr)]
    lines = {line for text in texts for line in COMMAND.findall(text) if line.startswith("gitbrain")}
    assert lines
    assert sorted(line for line in lines if not is_real(line, commands)) == []
