"""Every parser of our own gives an answer or its own kind of error, whatever it is fed.

For a long run: HYPOTHESIS_PROFILE=long.
"""

import hashlib
import io
import json
import sqlite3
import struct
from contextlib import closing, suppress
from datetime import date

import pytest
from dulwich.index import read_index_dict
from hypothesis import given
from hypothesis import strategies as st

from gitbrain.base import dates, periods
from gitbrain.base.errors import BadInput, GitbrainError, Unreadable
from gitbrain.cache import terms
from gitbrain.git.index import Unusual, encode, patch
from gitbrain.home import config, index
from gitbrain.importers import bundle, markdown, stores, tagged
from gitbrain.importers.source import Source
from gitbrain.moments.gate import subject_of
from gitbrain.projects import paths
from gitbrain.records import kinds, recordfile
from gitbrain.records.fields import FIELD_TYPES


def made_of(*pieces, most=14):
    return st.lists(st.sampled_from(pieces) | st.text(max_size=2), max_size=most).map("".join)


TIMES = made_of(
    *(f"{word} " for word in "in on since last this the past every next ago day weeks month year monday".split()),
    *(
        "feb ",
        "december ",
        "29 ",
        "31 ",
        "0 ",
        "9999 ",
        "99999 ",
        "2027-02-30",
        "0000-01-01",
        "9999-12-31",
        "25:00",
        "9am ",
    ),
    most=6,
)
HEADERS = made_of(
    *(
        "---\n",
        "\n",
        "\r\n",
        ": ",
        "- ",
        "  ",
        "[",
        "]",
        "{",
        "}",
        "#",
        "'",
        '"',
        "&a ",
        "*a",
        "|\n",
        "\ufeff",
        "\t",
        "null",
        "5",
    ),
    *(
        f"\n{key}: "
        for key in "id title tags events refs anchors rule created due repeat supersedes exact sealed".split()
    ),
    *(
        "[{kind: confirmed, evidence: x, turn: ²}]",
        "[{kind: helped, at: x}]",
        "[{kind: objected}]",
        "every day",
        "a.py:0-0",
    ),
)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "a", "entity", "relation", "2027-13-01", "\0"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                "results memory id created_at categories type name observations from to title refs rule".split()
            ),
            inner,
            max_size=5,
        )
    ),
    max_leaves=8,
)


@given(TIMES)
def test_dates(text):
    found = periods.find(text, date(2027, 1, 2))
    assert found is None or found.first <= found.last <= date(2027, 1, 2)
    for read in (dates.read_bound, dates.read_when):
        with suppress(BadInput):
            assert read(text, "dmy")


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


@given(HEADERS, HEADERS, st.sampled_from(list(kinds.BY_FOLDER.values())))
def test_records(header, body, kind):
    content = f"---\ncreated: 2027-01-01{header}\n---\n{body}".encode(errors="replace")
    try:
        record = recordfile.parse(content, kind).record
    except Unreadable:
        return
    if "created" in record.fields:
        assert kind.status(record) and ladder.rung_of(record) in ladder.RUNGS and isinstance(kind.derived(record), dict)
    with suppress(Unreadable):
        tagged_too = recordfile.parse(recordfile.revise(content, record.updated(scope="x"), kind), kind).record
        assert tagged_too == record.updated(scope="x")


@given(HEADERS)
def test_settings_and_the_index(text):
    for parse, start in ((config.parse, "ignored: "), (config.parse, ""), (index.parse, "format: 1\nprojects: ")):
        with suppress(Unreadable):
            assert isinstance(parse((start + text).encode(errors="replace")), dict)


@given(
    st.one_of(
        HEADERS, made_of("# ", "## a b", "\n", "```", "§", "[api] ", "- ", "===", "---\n", "date: 2027-02-31", "x")
    )
)
def test_imported_text(text):
    source = Source("a.md", text.encode(errors="replace").decode(), 0)
    for read in (markdown.note, markdown.instructions, markdown.cursor_rule, tagged.entries):
        assert all(item.record.fields["imported"] for item in read(source, print))
    assert "/home/" not in paths.without_outside("/project", f"{text} /home/someone/x").rpartition(" ")[2]


@given(st.lists(JSON, min_size=1, max_size=2))
def test_imported_data(values):
    text = "\n".join(map(json.dumps, values))
    for read, start in ((stores.mem0, ""), (stores.server_memory, ""), (bundle.read, '{"gitbrain_bundle": 1}\n')):
        with suppress(Unreadable, GitbrainError):
            assert all(item.record.title for item in read(Source("a", start + text, 0), print))


# A name may hold what looks like the start of an entry.
NAMES = st.lists(st.sampled_from([b"a", b"b/", b"\x81\xa4", b"\xff" * 9, b"x" * 300]), min_size=1, max_size=5).map(
    b"".join
)


@given(
    st.sets(NAMES, max_size=60),
    st.dictionaries(NAMES, st.booleans(), max_size=4),
    st.integers(0, 9999),
    st.binary(max_size=3),
)
def test_the_git_index_patch(names, changes, place, damage):
    sha = "000081a4" * 5
    whole = struct.pack(">4sLL", b"DIRC", 2, len(names)) + b"".join(encode(n, sha, None) for n in sorted(names))
    whole += hashlib.sha1(whole).digest()
    data = whole[:place] + damage + whole[place + len(damage) :]
    try:
        patched = b"".join(patch(data, {n: encode(n, sha, None) * keep for n, keep in changes.items()}))
    except Unusual:
        return  # dulwich then rewrites it.
    assert data == whole and hashlib.sha1(patched[:-20]).digest() == patched[-20:]
    expected = {name for name in names | changes.keys() if changes.get(name, True)}
    assert list(read_index_dict(io.BytesIO(patched))) == sorted(expected)


@pytest.mark.parametrize("value", ["some text", "[a, {b: c}]", "{a: b}", "5", "true"])
def test_a_field_of_another_kind_of_record_is_only_an_extra(api, value):
    api.text("share", "--apply")
    project = api.json("init")
    folders = {"projects": "projects/api", "global": "global", "notes": f"notes/{project['id']}"}
    ids = []
    for area, kind in ((area, kind) for area, held in kinds.BY_AREA.items() for kind in held):
        foreign = sorted(FIELD_TYPES.keys() - kind.fields)
        ids.append(id := f"{area}-{kind.noun}")
        file = api.brain / folders[area] / kind.folder / "typed.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"---\nid: {id}\ntitle: pool\n" + "".join(f"{name}: {value}\n" for name in foreign) + "---\n")
    for id in ids:
        assert api.json("show", id)["extra"], id
    reads = "list,recall pool,brief,review,export,diff,task list,goal list,lead list,measure list,utterances,whoami"
    writes = "goal done projects-goal,publish projects-memory --why all,note --ack notes-note,"
    writes += "task done projects-task,lead log projects-lead called,confirm projects-memory --evidence seen"
    for command in f"{reads},note --inbox,axiom list,standard list,secret list,conflicts,{writes},log,undo".split(","):
        api.text(*command.split())
