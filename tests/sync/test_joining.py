import pytest
from support.marks import shared
from support.repositories import git, tree_of
from support.users import User, settle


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
    assert len(web.recall("mine remote", "--all-projects")) == 2
    assert "web" not in git(origin, "log", "-p")


@shared
def test_two_projects_with_one_name_are_never_fused(pair):
    one, other = (user.checkout("../tool") for user in pair)
    for user in (one, other):
        user.text("init", "--shared")
        user.remember(str(user.home))
    one.text("sync")
    before = tree_of(other.brain)
    assert "gitbrain relabel tool-2" in other.error("sync", status=3)["hint"]
    assert tree_of(other.brain) == before
    assert "last sync" in other.text("brief")

    other.text("relabel", "tool-2")
    settle(other, one)
    assert [user.titles() for user in (one, other)] == [[str(one.home)], [str(other.home)]]


def test_a_clone_after_a_first_write_says_how_to_join(api, origin, tmp_path):
    api.remember("pool")
    api.text("share", "--apply")
    api.text("remote", "add", origin, "--shared")
    api.text("sync")
    late = User(tmp_path / "b", tmp_path / "b-home").project("api")
    for command in (["clone", origin], ["recall", "pool"], ["brief"]):
        assert "gitbrain share --apply" in late.text(*command)

    late.text("share", "--apply")
    assert late.titles() == ["pool"]
    assert "share --apply" not in late.text("brief")
