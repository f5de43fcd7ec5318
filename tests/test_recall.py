import random
import shutil
import time
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitbrain.cache import ranking


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        ('the foo"bar flag', 'foo"bar'),
        ("don’t retry", "don't"),
        ("see ADR-016", "ADR-016"),
        ("lives in src/a.py", "src/a.py"),
        ("written in C++", "C++"),
        ("written in C#", "c#"),
        ("NOT is reserved", "NOT"),
        ("never select *", "*"),
        ("ship it 🚀", "🚀"),
        ("验证用户身份", "用户"),
        ("验证用户身份", "户"),
        ("データベースの接続を確認する", "接続"),
        ("データベースの接続を確認する", "ﾃﾞｰﾀﾍﾞｰｽ"),
        ("사용자를 인증합니다", "사용자"),
        ("डेटाबेस कनेक्शन", "कनेक्शन"),
        ("the café wifi", "cafe"),
        ("the cafe wifi", "CAFÉ"),
        ("Straße in Łódź", "strasse lodz"),
        ("retries are running", "retry run"),
        ("call getUserName first", "user name"),
        ("call get_user_name first", "getUserName"),
        ("the HTTPServer class", "http server"),
        ("we use PostgreSQL", "postgresql"),
        ("we use postgresql", "PostgreSQL"),
        ("use OAuth2 for login", "oauth"),
        ("re-index nightly", "reindex"),
        ("at most 10,000 rows", "10000"),
        ("needs Python 3.11", "3.11"),
        ("the team's rota", "team"),
        ("pass --force to it", "--force to"),
    ],
)
def test_finds_the_record_that_holds_the_term(api, stored, query):
    api.load({"title": other} for other in ("written in C", "see ADR-017", "an unrelated user", "身份证", "11 3"))
    id = api.remember(stored)
    best = api.json("recall", query)["results"][0]
    assert (best["id"], best["loose"]) == (id, False)


def test_any_text_is_a_valid_query(api):
    api.remember("one two")

    @given(st.text(st.characters(codec="utf-8") | st.sampled_from('"*():^-+{}\0 ')))
    def check(query):
        assert len(api.recall(query)) <= 1

    check()


def test_titles_weigh_more_and_partial_matches_are_loose(api):
    in_body = api.remember("Some note", "--body", "pool timeout")
    in_title = api.remember("Pool timeout", "--body", "some note")
    partial = api.remember("Timeout of the linter")
    results = api.json("recall", "what is the pool timeout?")["results"]
    assert [(r["id"], r["loose"]) for r in results] == [(in_title, False), (in_body, False), (partial, True)]
    assert api.recall("pool timeout", "--strict") == [in_title, in_body]
    assert api.recall("pool zebra", "--strict") == []
    assert f"{partial} (loose)" in api.text("recall", "pool timeout", "--compact")


def test_the_snippet_shows_the_match(api):
    api.remember("Long", "--body", "filler words " * 100 + "the needle is here " + "more filler " * 100)
    snippet = api.json("recall", "needles")["results"][0]["snippet"]
    assert "the needle is here" in snippet and len(snippet) <= 200


def test_scopes_nest(api):
    ids = {scope: api.remember("timeout", "--scope", scope) for scope in ("a:b", "a", "", "a:c", "a:b:c", "ab")}
    assert api.recall("timeout", "--scope", "a:b") == [ids["a:b"], ids["a"], ids[""]]
    assert len(api.recall("timeout")) == 6


def test_filters(api):
    recent = (date.today() - timedelta(days=3)).isoformat()
    api.load(
        [
            {"title": "x old", "created": "2020-03-01T12:00:00Z", "type": "gotcha", "tags": ["Db", "ops"]},
            {"title": "x recent", "created": recent, "tags": ["db"]},
        ]
    )
    assert (
        api.titles("recall", "x", "--type", "gotcha") == api.titles("list", "--tag", "db", "--tag", "ops") == ["x old"]
    )
    assert api.titles("recall", "x", "--until", "1 March 2020") == ["x old"]
    assert api.titles("recall", "x", "--since", "1w") == api.titles("list", "--since", "5 days ago") == ["x recent"]
    for nonsense in ("2020-02-30", "soon", "3m", "2020-01-01T25:00", "999999y"):
        assert api.error("recall", "x", "--since", nonsense, status=2)["code"] == "bad-date"


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Pacific/Auckland"])
def test_a_date_with_no_time_is_that_date_everywhere(api, zone):
    api.load([{"title": "dated", "created": "2026-05-26"}])
    found = api.process("recall", "dated", "--since", "2026-05-26", "--until", "2026-05-26", env={"TZ": zone})
    assert "2026-05-26" in found.out


def test_a_common_word_gives_bounded_output(api):
    api.load({"title": f"common thing {number}"} for number in range(10_000))
    found = api.json("recall", "common")
    assert (len(found["results"]), found["omitted"]) == (10, 9990)
    assert "9990 more" in api.process("recall", "common").out
    assert max(len(list(folder.iterdir())) for folder in api.memories.iterdir()) <= 250
    # A real process scans a project of this size in two halves.
    for folder in sorted(api.memories.iterdir())[:2]:
        file = next(folder.iterdir())
        file.write_text(file.read_text().replace("common", "zebra!"))
    assert api.process("recall", "zebra", "--compact").out.count("zebra!") == 2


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
    shutil.rmtree(api.home / "state")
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
        shutil.rmtree(folder)
    if damage == "unwritable":
        folder.write_text("not a folder")
    assert [api.text(*question) for question in questions] == before
    assert api.remember("pool marker") == id
