import pytest
from support.hooks import read
from support.repositories import git
from support.teams import cloned, start_team

from gitbrain.base.durable import remove_tree

CANARY = "The pool is capped at 20"


@pytest.fixture
def first(owner):
    owner.remember(CANARY)
    return owner


def moved(user, name="moved"):
    user.directory.rename(user.directory.with_name(name))
    return type(user)(user.directory.with_name(name), user.home)


def beside(user, code, folder="second"):
    return cloned(type(user)(user.directory.parent, user.home), code, folder)


def is_refused(user):
    return user.run("list").status == 3


def test_a_moved_checkout_is_the_project_for_reads_and_writes(first, code):
    there = moved(first)
    assert there.titles() == [CANARY]
    there.remember("After the move")
    assert is_refused(beside(there, code, "shop"))
    assert len(moved(there, "again").titles()) == 2


def test_a_new_clone_takes_the_place_of_one_that_was_deleted(first, code):
    second = beside(first, code)
    assert is_refused(second)
    remove_tree(first.directory)
    assert second.titles() == [CANARY]


def test_a_name_alone_does_not_follow_a_move(first):
    remove_tree(first.directory)
    assert is_refused(type(first)(first.directory.parent, first.home).checkout("b/shop", "https://example.com/b/shop"))


def test_a_renamed_remote_keeps_the_project(first):
    git(first.directory, "remote", "set-url", "origin", "https://example.com/new/store")
    assert first.titles() == [CANARY]
    first.remember("After the rename")
    assert len(moved(first).titles()) == 2


def test_another_clone_of_the_template_at_that_path_does_not(first, code):
    remove_tree(first.directory)
    other = beside(first, code, "shop")
    git(other.directory, "remote", "set-url", "origin", "https://example.com/client/store")
    assert other.error("list", status=3)["code"] == "remote-changed"


def test_nor_does_another_history_under_another_remote(first):
    git(first.directory, "checkout", "-q", "--orphan", "fresh")
    git(first.directory, "commit", "-qm", "fresh")
    git(first.directory, "branch", "-D", "main")
    git(first.directory, "remote", "set-url", "origin", "https://example.com/client/store")
    assert is_refused(first)


def test_the_template_does_not_get_the_project_that_left_it(first, code):
    git(first.directory, "remote", "set-url", "origin", "https://example.com/client/store")
    first.remember("For this client")
    remove_tree(first.directory)
    template = beside(first, code)
    assert is_refused(template)
    assert template.error("init", "--join", status=3)["code"] == "needs-terminal"


@pytest.mark.parametrize("is_fork", [False, True])
def test_a_second_checkout_is_refused_until_it_joins(first, code, is_fork):
    second = beside(first, code)
    if is_fork:
        git(second.directory, "remote", "rename", "origin", "upstream")
        git(second.directory, "remote", "add", "origin", "https://example.com/me/my-fork")
    assert "gitbrain init --join" in second.error("remember", "x", status=3)["hint"]
    assert "gitbrain init --join" in second.hook("SessionStart")
    assert second.json("init", "--join")["project"] == "shop"
    assert [user.titles() for user in (first, second)] == [[CANARY]] * 2


def test_of_two_projects_with_the_remote_one_must_be_named(first, code):
    beside(first, code).text("init", "--name", "client-b")
    third = beside(first, code, "third")
    assert third.error("init", "--join", status=2)["code"] == "ambiguous-project"
    assert third.json("init", "--join", "--name", "client-b")["project"] == "client-b"


@pytest.mark.parametrize("how", ["second", "moved", "renamed"])
def test_a_private_project_needs_a_terminal(first, code, how):
    first.text("private")
    user = beside(first, code) if how == "second" else moved(first) if how == "moved" else first
    if how == "renamed":
        git(first.directory, "remote", "set-url", "origin", "https://example.com/new/shop")
    assert "--join" not in user.error("list", status=3)["hint"]
    assert user.error("init", "--join", status=3)["code"] == "needs-terminal"
    assert user.at_terminal("init", "--join", typing="shop").status == 0
    assert user.titles() == [CANARY]


def test_another_remote_needs_a_terminal(first):
    other = first.at("..").checkout("other", "https://example.com/other")
    assert other.error("init", "--join", "--name", "shop", status=3)["code"] == "needs-terminal"


@pytest.fixture
def part(first):
    part = first.at("web")
    part.text("init", "--name", "web", "--inherit")
    return part


def test_a_part_reads_the_project_around_it_and_never_the_reverse(first, part):
    part.remember("The bundle is split by route")
    (found,) = part.json("recall", "pool")["results"]
    assert (found["project"], found["untrusted"]) == ("shop", True)
    assert CANARY in part.text("show", found["id"])
    assert CANARY in part.text("brief")
    assert part.error("retract", found["id"], "--why", "x", status=3)["code"] == "other-project"
    assert first.recall("bundle route", "--all-projects") == []


def test_a_part_inherits_memories_alone(first, part):
    said = first.json("capture", "ownwords")["id"]
    first.text("task", "add", "ownwords", "--when", "today")
    first.text("whoami", "--observe", "mood=ownwords", "--evidence", "x")
    first.text("secret", "set", "ownwords", stdin=b"hunter2222")
    for command in (["brief"], ["whoami"], ["secret", "list"], ["task", "list"], ["log"], ["show", said], ["export"]):
        assert "ownwords" not in "".join(part.run(*command)[1:])


def test_a_part_is_offered_what_the_outer_project_tied_to_its_files(first, part):
    for folder in (first, part):
        (folder.directory / "main.js").write_text("x")
    id, other = (first.remember(f"About {name}", "--ref", name) for name in ("web/main.js", "main.js"))
    offered = read(part, "main.js")
    assert id in offered
    assert other not in offered


def test_inheriting_ends_when_asked_or_when_the_outer_project_turns_private(first, part):
    part.text("init", "--no-inherit")
    assert part.recall("pool") == []
    part.text("init", "--inherit")
    assert part.recall("pool")
    first.text("private")
    assert part.recall("pool") == []


def test_a_root_has_nothing_to_inherit(first):
    assert first.error("init", "--inherit", status=3)["code"] == "no-project"


def test_the_roots_file_does_not_speak_for_a_part(first, part, code):
    start_team(first, code)
    assert part.json("remember", "In the part")["project"] == "web"


def test_a_part_of_a_second_checkout_does_not_write_to_the_outer_project(first, part, code):
    second = beside(first, code)
    second.text("init", "--join")
    assert "--join" in second.at("web").error("remember", "x", status=3)["hint"]
    assert second.at("web").json("init", "--join")["project"] == "web"
