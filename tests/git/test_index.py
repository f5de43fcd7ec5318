"""The patched index, judged by real git."""

import hashlib
import io
import struct

import pytest
from dulwich.index import read_index_dict
from hypothesis import given
from hypothesis import strategies as st
from support.repositories import assert_clean, git

from gitbrain.git.index import Unusual, encode, patch

BLOB, OTHER = "1" * 40, "000081a4" * 5
names = st.lists(st.text("ab-é", min_size=1, max_size=9), min_size=1, max_size=3).map(
    lambda parts: "/".join(parts) + ".md"
)


def test_a_patch_matches_what_git_would_do(tmp_path, machine):
    git(tmp_path, "init")
    index = tmp_path / ".git" / "index"
    padding = [f"{'ab'[number % 2]}/{'x' * (number % 9)}{number}" for number in range(150)]
    for name in padding:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x")
    git(tmp_path, "add", "a", "b")
    git(tmp_path, "write-tree")
    start = index.read_bytes()
    assert b"TREE" in start

    def listed():
        return [(line[50:], line[7:47]) for line in git(tmp_path, "ls-files", "--stage", "-z").split("\0") if line]

    before = dict(listed())

    @given(
        st.lists(st.dictionaries(names | st.sampled_from(padding), st.sampled_from([BLOB, OTHER, None])), max_size=3)
    )
    def check(rounds):
        data, expected = start, dict(before)
        for changes in rounds:
            encoded = {n.encode(): encode(n.encode(), sha, None) if sha else b"" for n, sha in changes.items()}
            data = b"".join(patch(data, encoded))
            expected |= changes
        index.write_bytes(data)
        assert listed() == sorted(((n, sha) for n, sha in expected.items() if sha), key=lambda pair: pair[0].encode())

    check()


@pytest.mark.parametrize(
    "state", ["version 4", "split", "intent to add", "untracked cache", "missing", "garbage", "cut"]
)
def test_an_unusual_index_still_ends_right(api, state):
    api.load({"title": f"note {number}"} for number in range(40))
    index = api.brain / ".git" / "index"
    options = {"version 4": "--index-version=4", "split": "--split-index", "untracked cache": "--force-untracked-cache"}
    if state in options:
        git(api.brain, "update-index", options[state])
    elif state == "intent to add":
        (api.brain / "mine.txt").write_text("x")
        git(api.brain, "add", "-N", "mine.txt")
    elif state == "missing":
        index.unlink()
    else:
        index.write_bytes(b"garbage" if state == "garbage" else index.read_bytes()[:-100])
    api.remember("new")
    if state == "intent to add":
        assert git(api.brain, "status", "--porcelain") == " A mine.txt\n"
    else:
        assert_clean(api.brain)


def test_git_trusts_the_patched_times(api):
    api.remember("x")
    assert git(api.brain, "diff-files", "--name-only", "--", "projects") == ""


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
    assert data == whole
    assert hashlib.sha1(patched[:-20]).digest() == patched[-20:]

    expected = {name for name in names | changes.keys() if changes.get(name, True)}
    assert list(read_index_dict(io.BytesIO(patched))) == sorted(expected)
