import random
import time

import pytest

from gitbrain.base.durable import remove_tree
from gitbrain.cache import ranking


def test_titles_weigh_more_and_partial_matches_are_loose(api):
    in_body = api.remember("Some note", "--body", "pool timeout")
    in_title = api.remember("Pool timeout", "--body", "some note")
    partial = api.remember("Timeout of the linter")
    results = api.json("recall", "what is the pool timeout?")["results"]
    assert [(r["id"], r["loose"]) for r in results] == [(in_title, False), (in_body, False), (partial, True)]
    assert api.recall("pool timeout", "--strict") == [in_title, in_body]
    assert api.recall("pool zebra", "--strict") == []
    assert f"{partial} (loose)" in api.text("recall", "pool timeout", "--compact")


def test_pruning_and_the_cache_never_change_the_answer(api, monkeypatch):
    rng = random.Random(7)
    words = [f"w{number}x" for number in range(60)]

    def phrase(length):
        return " ".join(rng.choices(words, [1 / rank for rank in range(1, 61)], k=length))

    api.load(
        {"title": phrase(3), "body": phrase(rng.randint(0, 20)), "scope": rng.choice(["", "a"])} for _ in range(600)
    )
    api.load(({"title": phrase(3)} for _ in range(30)), "--global")
    for id in api.recall("w0x w1x"):
        api.text("retract", id, "--why", "test")
    questions = [[phrase(rng.randint(1, 6)), *rng.choice([[], ["--strict"], ["--scope", "a:b"]])] for _ in range(60)]
    monkeypatch.setattr(ranking, "_WORTH_PRUNING", 0)
    pruned = [api.json("recall", *question) for question in questions]
    monkeypatch.setattr(ranking, "_WORTH_PRUNING", 10**9)
    remove_tree(api.home / "state")
    assert pruned == [api.json("recall", *question) for question in questions]


def test_global_and_own_results_rank_on_one_scale(api):
    api.load({"title": f"build note {number}", "body": "the cache"} for number in range(50))
    best = api.remember("Rounding of the cache", "--global")
    assert api.recall("cache rounding")[0] == best


@pytest.mark.parametrize("damage", ["deleted", "garbage", "truncated", "one value", "unwritable"])
def test_the_answers_survive_the_cache(api, damage):
    api.load({"title": f"pool note {number}", "type": "decision"} for number in range(300))
    id = api.remember("pool marker", "--supersedes", api.recall("pool")[0])
    time.sleep(0.03)
    questions = [["recall", "pool marker"], ["brief"], ["stats"], ["show", id], ["list"]]
    before = [api.text(*question) for question in questions]
    folder = api.home / "state" / "cache"
    for file in folder.iterdir():
        content = file.read_bytes()
        replacement = {"garbage": b"x" * len(content), "truncated": content[: len(content) // 2]}
        file.write_bytes(replacement.get(damage, content.replace(b'"pool marker"', b'"fool marker"')))
    if damage in ("deleted", "unwritable"):
        remove_tree(folder)
    if damage == "unwritable":
        folder.write_text("not a folder")
    assert [api.text(*question) for question in questions] == before
    assert api.remember("pool marker") == id
