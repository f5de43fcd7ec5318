import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.fuzz import made_of

from gitbrain.cache import terms
from gitbrain.past.subject import subject_of


@given(
    made_of(
        '"', "*", "(", "NEAR", "AND ", "-", ":", "^", "C++", "用户", "é", "ǅ", "İ", "_", "\0", "3.11", "a/b", " ", "'"
    )
)
def test_queries(text):
    text = text.encode(errors="replace").decode()
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f'CREATE VIRTUAL TABLE words USING fts5(body, tokenize="{terms.TOKENIZER}")')
        db.execute("INSERT INTO words VALUES (?)", [terms.index_text(text)])
        for phrase in terms.parse_query(text).terms:
            assert db.execute("SELECT count(*) FROM words WHERE words MATCH ?", [f'"{phrase}"']).fetchone()
    assert set(subject_of(text).split()) <= set(text.split()) or text.lstrip().startswith("/")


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
