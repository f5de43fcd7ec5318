import base64
import os
import shutil
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.marks import unix_only
from support.repositories import all_bytes, git
from support.users import settle

from gitbrain.vault.masks import Forms, Mask

VALUE = "valuecanary é $x"


def put(user, name="API_KEY", value=VALUE, *options):
    return user.text("secret", "set", name, *options, stdin=f"{value}\n".encode())


def length_of(user, name="API_KEY"):
    done = user.process(
        "secret", "run", name, "--", sys.executable, "-c", f"import os; print(len(os.environ['{name}']))"
    )
    return int(done.out) if done.status == 0 else done.err


@unix_only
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
    assert b"valuecanary" not in all_bytes(api.home)
    assert b"AGE-SECRET" not in all_bytes(api.brain)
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
    assert there.error("secret", "set", "NEW", stdin=b"x", status=1)["code"] == "no-key"
    assert not key.exists()

    stranger = there.at(tmp_path / "stranger")
    stranger.home = tmp_path / "stranger-home"
    put(stranger, "X", "x", "--global")
    for content, code in ((b"garbage", "bad-key"), ((stranger.home / "vault.key").read_bytes(), "wrong-key")):
        key.write_bytes(content)
        for name in ("API_KEY", "NEW"):
            assert there.error("secret", "set", name, stdin=b"x", status=1)["code"] == code
        assert "key" in length_of(there)
        assert key.read_bytes() == content
        assert there.subjects() == commits

    key.write_bytes(content + (here.home / "vault.key").read_bytes().replace(b"\n", b"\r\n"))
    assert length_of(there) == len(VALUE)


def test_two_machines_that_set_one_secret_keep_both_until_one_sets_it_again(pair):
    here, there = pair
    put(here)
    shutil.copy(here.home / "vault.key", there.home)
    put(there, "API_KEY", "abc")
    settle(*pair)
    assert length_of(here) == length_of(there)
    assert "(a secret)" in here.text("conflicts")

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
    mask, whole = Mask(Forms(named)), Mask(Forms(named))
    masked = b"".join(mask.feed(piece.encode()) for piece in [*pieces, ""])
    assert masked == whole.feed("".join(pieces).encode()) + whole.feed(b"")
    assert not any(value in masked for value in named.values())


AWKWARD = {
    "punctuation": "Tq7v\"Lm2/x9\\Rk z'<&>+=~*!$`(,;:@#%?é😀Zw4p",
    "one kind of quote": "Tq7v'' é/Zw4p",
    "control characters": "Tq7v\t'\"\\\x1b é\nZw4p",
}
PYTHON_PRINTS = r"""
import html, json, os, shlex, urllib.parse as url, re, xml.sax.saxutils as xml
key = os.environ["API_KEY"]
for form in (
    json.dumps(key), json.dumps(key, ensure_ascii=False), json.dumps(key).replace("/", "\\/"),
    re.sub("[<>&]", lambda c: f"\\u{ord(c[0]):04x}", json.dumps(key, ensure_ascii=False)),
    json.dumps(json.dumps({"key": key})), json.dumps(repr(key)), repr(json.dumps(key).encode()),
    url.quote(key), url.quote(key, safe=""), url.quote_plus(key), url.quote(key, safe="$&+=:@"),
    re.sub("%..", lambda escape: escape[0].lower(), url.quote_plus(key)),
    repr(key), repr(key + '"'), ascii(key), repr(key.encode()), shlex.quote(key),
    html.escape(key), xml.escape(key), key.replace("'", "''"),
):
    print(form)
"""
NODE_PRINTS = """
const key = process.env.API_KEY;
for (const form of [JSON.stringify, encodeURI, encodeURIComponent, key => new URLSearchParams({key}).toString()])
    console.log(form(key));
"""
SHELL_PRINTS = 'export -p | grep -A1 API_KEY=; set -x; : "$API_KEY" "Bearer $API_KEY"'
BASH_PRINTS = f'printf "%q\\n" "$API_KEY"; {SHELL_PRINTS}'
PRINTERS = {
    "python": [sys.executable, "-X", "utf8", "-c", PYTHON_PRINTS],
    "node": ["node", "-e", NODE_PRINTS],
    "dash": ["dash", "-c", SHELL_PRINTS],
    "bash": ["bash", "-c", f"LC_ALL=C.UTF-8; {BASH_PRINTS}"],
    "bash in the C locale": ["bash", "-c", f"LC_ALL=C; {BASH_PRINTS}"],
}


def masked(value, output, piece_size=65536):
    mask = Mask(Forms({"API_KEY": value}))
    pieces = [output[start : start + piece_size] for start in range(0, len(output), piece_size)]
    return b"".join(map(mask.feed, [*pieces, b""]))


@pytest.mark.parametrize("value", AWKWARD.values(), ids=AWKWARD)
@pytest.mark.parametrize("command", PRINTERS.values(), ids=PRINTERS)
def test_the_forms_that_programs_print_are_masked_wherever_output_is_cut(command, value):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    environment = os.environ | {"API_KEY": value}
    printed = subprocess.check_output(command, env=environment, stderr=subprocess.STDOUT)
    whole = masked(value.encode(), printed)
    assert whole.count(b"[secret:API_KEY]") == printed.count(b"Tq7v") > 0
    assert b"Zw4p" not in whole
    assert masked(value.encode(), printed, piece_size=1) == whole


@pytest.mark.parametrize("user", [b"", b"u:", b"me:", b"bot:"])
@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes, base64.b16encode])
def test_an_encoded_value_is_masked_at_any_alignment(encode, user):
    value = bytes(range(100, 250))
    before, after = masked(value, encode(user + value), piece_size=7).split(b"[secret:API_KEY]")
    assert len(before) <= 2 * len(user)
    assert len(after.strip(b"=\n")) <= 1


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (b"Tq7v\nZw4p", b"Tq7v\nZw4p"),
        (b"Tq7v\n<Zw4p", b"Tq7v\n&lt;Zw4p"),
        (bytes(range(100, 250)), base64.encodebytes(bytes(range(100, 250))).strip()),
    ],
    ids=["raw", "markup", "base64"],
)
def test_a_value_is_masked_with_a_terminals_line_ends(value, printed):
    assert masked(value, printed.replace(b"\n", b"\r\n"), piece_size=3) == b"[secret:API_KEY]"


def test_a_value_that_is_not_utf_8_is_masked_when_escaped():
    assert masked(b"ab\xff cd", b"b'ab\\xff cd' ab%FF+cd") == b"b'[secret:API_KEY]' [secret:API_KEY]"


def test_a_short_value_does_not_mask_what_only_resembles_its_encoding():
    assert masked(b"20", b"port 3230 in MjA") == b"port 3230 in MjA"


def test_a_finished_line_is_never_held_back():
    mask = Mask(Forms({"API_KEY": VALUE.encode()}))
    lines = [bytes([last]) + b"\n" for last in range(32, 127)]
    assert [mask.feed(line) for line in lines] == lines


@pytest.mark.parametrize(
    "value",
    [b"x" * 65536, base64.encodebytes(b"".join(b"%07d" % (n * 7919) for n in range(6900))).strip()],
    ids=["repetitive", "many lines"],
)
def test_much_output_and_the_largest_value_take_little_time(value):
    log = (b"GET /orders?page=2 200 " + b"x" * 40 + b"\n") * 40_000
    started = time.process_time()
    assert masked(value, log + value + log) == log + b"[secret:API_KEY]" + log
    assert time.process_time() - started < 5


def run_script(user, script):
    put(user)
    return user.process("secret", "run", "API_KEY", "--", "sh", "-c", script)


@pytest.fixture
def gate(api):
    """Shell code that waits until the test creates `go`, or is over."""
    yield "for _ in $(seq 400); do [ -e go ] && break; sleep 0.05; done"
    (api.directory / "go").touch()


def appears(path):
    deadline = time.monotonic() + 20
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    return path.exists()


@unix_only
def test_run_returns_with_its_command_and_a_daemon_goes_on_writing(api, gate):
    daemon = f'{gate}; echo "$API_KEY" && seq 100000 && seq 100000 >&2 && touch survived'
    done = run_script(api, f"({daemon}) & seq 50000; printf val >&2; exit 3")
    assert done == (3, "".join(f"{n}\n" for n in range(1, 50001)), "val")
    (api.directory / "go").touch()
    assert appears(api.directory / "survived")


@unix_only
def test_a_daemon_that_never_pauses_neither_holds_run_up_nor_leaks(api, gate):
    done = run_script(api, f'(yes "$API_KEY" & {gate}; kill $!; touch ended) & sleep 0.1; echo last >&2')
    assert not (api.directory / "ended").exists()
    assert done.err == "last\n"
    assert "valu" not in done.out


@unix_only
def test_half_a_value_from_a_daemon_is_masked(api, gate):
    done = run_script(api, f'printf %.10s "$API_KEY"; ({gate}) &')
    assert done.out == "[secret:API_KEY]"


@unix_only
def test_a_slow_reader_gets_all_output_though_the_command_left_the_pipe_full_and_non_blocking(api):
    put(api)
    program = (
        "import os, time\nos.set_blocking(1, False)\nwritten = 0\nfor _ in range(100):\n"
        "    try: written += os.write(1, b'.' * 4096)\n    except BlockingIOError: time.sleep(0.002)\n"
        "os.write(2, b'%d\\n' % written)"
    )
    with api.spawn("secret", "run", "API_KEY", "--", sys.executable, "-c", program) as process:
        written = int(process.stderr.readline())
        time.sleep(0.5)
        assert process.stdout.read() == b"." * written


@unix_only
def test_a_reader_that_leaves_ends_the_command(api):
    put(api)
    with api.spawn("secret", "run", "API_KEY", "--", "yes") as process:
        process.stdout.close()
        assert process.wait(timeout=20) == 141


def test_a_command_that_cannot_start_is_an_error(api):
    put(api)
    assert "could not start" in api.process("secret", "run", "API_KEY", "--", "./missing").err


def test_a_value_from_the_vault_is_stored_nowhere_else(api, machine):
    value = "tangerine/walrus river"
    api.text("secret", "set", "PHRASE", stdin=value.encode())
    api.text("secret", "set", "DB_USER", stdin=b"postgres")
    other = machine.project("web")
    entry = other.json("remember", f"postgres opens with {value}", "--body", "as tangerine%2Fwalrus%20river")
    assert entry["title"] == "postgres opens with [REDACTED:vault]"
    assert entry["redacted"] == ["vault"]

    api.load([{"title": "imported", "note": value}])
    api.prompt(f"log in with {value}")
    for command in (
        ["capture", value],
        ["task", "add", value],
        ["scratch", "set", "k", value],
        ["describe", "--does", value],
    ):
        api.text(*command)
    assert b"walrus" not in all_bytes(api.home)

    (api.memories / "by-hand.md").write_text(f"typed {value}")
    assert "holds a secret (vault)" in api.run("doctor", "--fix").out
    assert "walrus" not in api.text("list") + git(api.brain, "log", "-p")


def test_a_memory_that_held_the_value_before_is_named_and_can_be_retracted(api):
    id = api.remember("It opens with tangerine/walrus")
    api.text("secret", "set", "PHRASE", stdin=b"tangerine/walrus")
    result = api.run("show", id, "--compact")
    assert "tangerine/walrus" not in result.out
    assert "holds a secret (vault)" in result.err
    assert api.json("retract", id, "--why", "it leaked")["status"] == "retracted"


def test_history_does_not_show_a_value_that_was_stored_before_it_was_vaulted(api):
    value = "plum" + "Tree47x"
    id = api.remember(f"log in with {value}")
    api.text("secret", "set", "LOGIN", stdin=value.encode())
    assert value not in api.text("diff", id)
