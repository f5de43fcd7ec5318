import pytest
from support.users import settle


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
    assert "1 conflict" in here.text("sync")
    assert "other correction" in here.text("brief")

    here.text("resolve", entry["id"], *["--other"] * take_other)
    settle(*pair)
    (title,) = there.titles()
    assert (title == entry["title"]) != take_other
    assert there.json("conflicts")["results"] == []


def test_one_session_may_split_a_memory(api, monkeypatch):
    old = api.remember("The pool is 20 and the queue 5")
    monkeypatch.setenv("GITBRAIN_SESSION", "s")
    for title in ("The pool is 20", "The queue is 5"):
        api.remember(title, "--supersedes", old)
    assert api.json("conflicts")["results"] == []


def test_corrections_that_two_machines_settle_differently_are_in_conflict_again(pair):
    old = pair[0].remember("The pool is 20")
    settle(*pair)
    ids = [user.remember(f"The pool is {size}", "--supersedes", old) for user, size in zip(pair, (30, 40), strict=True)]
    for _ in range(3):
        settle(*pair)
        for user in pair:
            assert len(user.titles()) == 2
            assert user.json("conflicts")["results"]
        for user, id in zip(pair, ids, strict=True):
            user.text("resolve", id)
            assert [entry["id"] for entry in user.json("list")["results"]] == [id]

    settle(*pair)
    pair[0].text("resolve", ids[1])
    settle(*pair)
    assert pair[1].titles() == ["The pool is 40"]

    pair[1].text("restore", ids[0])
    assert len(pair[1].titles()) == 2
    assert pair[1].json("conflicts")["results"] == []


@pytest.mark.parametrize("by_field", [False, True])
def test_one_of_three_corrections_ends_the_others(api, by_field):
    old = api.remember("The pool is 20")
    for size in (30, 40, 50):
        api.remember(f"The pool is {size}", "--supersedes", old)
    entry = api.json("conflicts")["results"][1]
    rival = entry["conflicts"][0]["id"]
    api.text("resolve", *([entry["id"], "--other", "--field", rival] if by_field else [rival]))
    assert [entry["id"] for entry in api.json("list")["results"]] == [rival]
