import pytest
from support.faults import at_each_step
from support.repositories import assert_clean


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
    assert len(api.recall("during")) == 8
    assert api.brain.name == "shared"


@pytest.mark.parametrize("move", [["relabel", "renamed"], ["share", "--off", "--apply"]])
def test_a_record_that_turns_up_in_the_old_folder_follows(machine, move):
    api = machine.project("api", "--shared")
    folder = api.memories
    api.text(*move)
    folder.mkdir(parents=True)
    (folder / "late.md").write_text("---\nid: abcdefgh\n---\nlate")
    assert api.run("doctor").status == 1

    api.text("doctor", "--fix")
    assert api.recall("late") == ["abcdefgh"]
    assert not folder.exists()
