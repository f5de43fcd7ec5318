"""Work that nobody waits for."""

from support.repositories import assert_clean, git, tree_of
from support.users import wait_for_the_worker

from gitbrain.base.durable import remove_tree
from gitbrain.home import wishes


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

    remove_tree(origin)
    here.process("remember", "offline")
    wait_for_the_worker(here)
    here.text("config", "set", "auto-sync", "false")
    assert "The last sync of this project's brain failed: gitbrain sync" in here.text("brief")


def test_loose_objects_are_packed_in_the_background(api, monkeypatch):
    monkeypatch.setattr(wishes, "_LOOSE_IN_SAMPLE", -1)
    ids = {api.remember(f"note {number}") for number in range(20)}
    wait_for_the_worker(api)
    assert git(api.brain, "count-objects").startswith("0 objects")
    assert set(api.recall("note", "-n", "99")) == ids
    assert_clean(api.brain)
