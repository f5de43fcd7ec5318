import shutil
import sys

import pytest
from conftest import all_bytes, settle
from hypothesis import given
from hypothesis import strategies as st

from gitbrain.vault.running import Mask

VALUE = "valuecanary é $x"


def put(user, name="API_KEY", value=VALUE, *options):
    return user.text("secret", "set", name, *options, stdin=f"{value}\n".encode())


def length_of(user, name="API_KEY"):
    done = user.process(
        "secret", "run", name, "--", sys.executable, "-c", f"import os; print(len(os.environ['{name}']))"
    )
    return int(done.out) if done.status == 0 else done.err


def test_a_value_is_stored_only_as_ciphertext_and_reaches_only_its_command(api):
    assert "Keep a copy" in put(api)
    put(api, "OTHER", "othercanary")
    assert (api.home / "vault.key").stat().st_mode & 0o777 == 0o600
    script = 'echo "a $API_KEY b ${OTHER-unset} $1"; printf %s "$API_KEY" >&2; exit 7'
    done = api.process("secret", "run", "API_KEY", "--", "sh", "-c", script, "sh", "--json")
    assert done == (7, "a [secret:API_KEY] b unset --json\n", "[secret:API_KEY]")
    id = api.json("secret", "list")["results"][0]["id"]
    sealed = api.file(id).read_text().partition("sealed: ")[2][:60]
    for arguments in (["recall", "API_KEY"], ["brief"], ["export"], ["show", id, "--json"], ["diff", id], ["list"]):
        assert sealed not in api.text(*arguments)
    assert b"valuecanary" not in all_bytes(api.home) and b"AGE-SECRET" not in all_bytes(api.brain)
    assert api.error("secret", "get", "API_KEY", status=3)["code"] == "needs-terminal"
    assert api.at_terminal("secret", "get", "API_KEY", typing="API_KEY").out == VALUE + "\n"


def test_a_projects_secret_wins_and_stays_its_own(api):
    other = api.at("..").project("other")
    put(api, "API_KEY", "abc", "--global")
    put(api, "API_KEY", "abcd")
    put(api, "API_KEY", "abcde")
    assert (length_of(api), length_of(other)) == (5, 3)
    other.error("secret", "remove", "API_KEY", status=1)
    api.text("secret", "remove", "API_KEY")
    assert length_of(api) == 3


def test_a_missing_or_wrong_key_overwrites_nothing(pair, tmp_path):
    here, there = pair
    put(here)
    settle(*pair)
    key, commits = there.home / "vault.key", there.subjects()
    assert there.error("secret", "set", "NEW", stdin=b"x", status=1)["code"] == "no-key" and not key.exists()
    stranger = there.at(tmp_path / "stranger")
    stranger.home = tmp_path / "stranger-home"
    put(stranger, "X", "x", "--global")
    for content, code in ((b"garbage", "bad-key"), ((stranger.home / "vault.key").read_bytes(), "wrong-key")):
        key.write_bytes(content)
        for name in ("API_KEY", "NEW"):
            assert there.error("secret", "set", name, stdin=b"x", status=1)["code"] == code
        assert "key" in length_of(there) and key.read_bytes() == content and there.subjects() == commits
    key.write_bytes(content + (here.home / "vault.key").read_bytes().replace(b"\n", b"\r\n"))
    assert length_of(there) == len(VALUE)


def test_two_machines_that_set_one_secret_keep_both_until_one_sets_it_again(pair):
    here, there = pair
    put(here)
    shutil.copy(here.home / "vault.key", there.home)
    put(there, "API_KEY", "abc")
    settle(*pair)
    assert length_of(here) == length_of(there) and "(a secret)" in here.text("conflicts")
    before = length_of(here)
    here.text("resolve", here.json("conflicts")["results"][0]["id"], "--other")
    assert {before, length_of(here)} == {3, len(VALUE)}


@pytest.mark.parametrize("arguments", [["A=valuecanary"], ["A", "valuecanary"], ["1A"], ["EMPTY"]])
def test_a_slip_is_refused_without_repeating_the_value(api, arguments):
    assert "valuecanary" not in str(api.error("secret", "set", *arguments, status=2))


@given(
    st.lists(st.text("ab\n", min_size=1, max_size=5), min_size=1, max_size=3), st.lists(st.text("abc\n", min_size=1))
)
def test_masking_does_not_depend_on_how_output_is_cut(values, pieces):
    named = {f"N{n}": value.encode() for n, value in enumerate(values)}
    mask, whole = Mask(named), Mask(named)
    masked = b"".join(mask.feed(piece.encode()) for piece in [*pieces, ""])
    assert masked == whole.feed("".join(pieces).encode()) + whole.feed(b"")
    assert not any(value in masked for value in named.values())
