"""One machine moves a project between brains while another goes on changing it."""

import pytest
from support.marks import shared
from support.repositories import all_bytes, bare_repository, git, tree_of
from support.users import settle

from gitbrain.base.durable import remove_tree

TITLES = ["edited here", "edited there", "edited by both", "deleted here", "deleted there", "contested"]


def diverge(here, there):
    ids = {title: here.remember(title) for title in TITLES}
    settle(here, there)
    for user, side in ((here, "here"), (there, "there")):
        user.text("edit", ids[f"edited {side}"], "--title", f"new from {side}")
        user.text("edit", ids["edited by both"], f"--{'why' if side == 'here' else 'source'}", side)
        user.text("edit", ids["contested"], "--title", f"contested {side}")
        user.file(ids[f"deleted {side}"]).unlink()
        user.text("doctor", "--fix")
        user.remember(f"added {side}")
    return ids


def assert_merged(user, ids):
    titles = sorted(title for title in user.titles() if not title.startswith("contested"))
    assert titles == ["added here", "added there", "edited by both", "new from here", "new from there"]
    both = user.json("show", ids["edited by both"])
    assert (both["why"], both["source"]) == ("here", "there")
    assert [entry["id"] for entry in user.json("conflicts")["results"]] == [ids["contested"]]
    assert user.json("doctor")["results"] == []


@shared
@pytest.mark.parametrize("mover_first", [True, False])
def test_brains_that_one_move_made_on_two_machines_merge_as_if_related(pair, tmp_path, mover_first):
    here, there = pair
    ids = diverge(here, there)
    here.text("share", "--off", "--apply")
    for user in [here, there, here] if mover_first else [there, here, there]:
        user.text("sync")
    assert [entry["id"] for entry in here.json("conflicts")["results"]] == [ids["contested"]]

    (followed,) = (entry["id"] for entry in here.json("list")["results"] if entry["title"] == "added there")
    here.text("edit", followed, "--body", "changed after it followed")
    own = bare_repository(tmp_path / "own.git")
    for user in pair:
        user.text("remote", "add", own)
    settle(*pair)
    for user in pair:
        assert_merged(user, ids)
        assert user.json("show", followed)["body"] == "changed after it followed"


def test_a_project_shared_on_both_machines_merges_as_if_related(pair, tmp_path):
    here, there = pair
    ids = diverge(here, there)
    common = bare_repository(tmp_path / "shared.git")
    for user in pair:
        user.text("remote", "add", common, "--shared")
        user.at("..").text("sync")
        user.text("share", "--apply")
        user.text("sync")
    settle(*pair)
    for user in pair:
        assert_merged(user, ids)


@pytest.fixture
def big(pair):
    return pair[0].at("..").project("big")


def absorb(big):
    assert big.at_terminal("absorb", "api", "--apply", typing="api").status == 0


def test_changes_follow_an_own_brain_that_another_machine_absorbed(pair, big):
    here, there = pair
    ids = diverge(here, there)
    absorb(big)
    for user in (there, big, big):
        user.text("sync")
    assert_merged(big, ids)

    late = there.remember("late")
    for title in ("late, edited", "late, edited again"):
        there.text("edit", late, "--title", title)
        there.text("sync")
        big.text("sync")
        assert big.json("show", late)["title"] == title

    big.remember("the absorber's own")
    big.text("sync")
    there.text("sync")
    assert there.json("stats")["project"] == "api"
    assert "the absorber's own" not in there.titles()
    assert len(big.json("conflicts")["results"]) == 1


@pytest.mark.parametrize("by_absorber", [True, False])
def test_a_purge_reaches_both_an_absorbed_brain_and_its_absorber(pair, big, by_absorber):
    here, there = pair
    id = here.remember("purgecanary")
    here.remember("stays")
    settle(*pair)
    absorb(big)
    first, second = (big, there) if by_absorber else (there, big)
    assert first.at_terminal("purge", id, "--apply", typing=id).status == 0

    first.text("sync")
    assert second.at_terminal("sync", typing="purge").status == 0
    for user in (big, there):
        user.text("sync")
        assert user.titles() == ["stays"]
        assert b"purgecanary" not in all_bytes(user.home)


def test_an_absorbed_brain_whose_remote_is_gone_stops_nothing(pair, big, origin):
    absorb(big)
    remove_tree(origin)
    done = big.run("sync")
    assert done.status == 0
    assert "delete that folder" in done.err


def test_what_is_added_in_private_does_not_follow_into_the_open(pair, big):
    absorb(big)
    pair[1].remember("open")
    pair[1].text("sync")
    assert "big 1 added" in big.text("sync")

    pair[1].text("private")
    pair[1].remember("privatecanary")
    pair[1].text("sync")
    assert "made it private" in big.run("sync").err
    assert big.titles() == ["open"]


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
        assert sorted(user.titles()) == ["added", "old"]
        assert user.json("show", old)["body"] == "edited"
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
    assert sorted(there.titles()) == ["before", "only there"]
    assert "only there" not in git(common, "log", "-p")

    there.text("share", "--apply")
    settle(there, here)
    assert sorted(here.titles()) == ["before", "only there"]
    assert here.json("doctor")["results"] == []
