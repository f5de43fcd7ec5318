"""The forms in which ordinary programs print a value: escaped, quoted or encoded."""

import base64
import html
import json
import re
from collections.abc import Callable, Iterator
from urllib.parse import quote

# Anything shorter would turn up in output that has nothing to do with the secret.
_LEAST_LINE = 8
_LEAST_ENCODED = 6
_LEAST_BEFORE_WRAP = 4
# Servers refuse a longer URL, and nested escapes of a large value take seconds to build.
_MOST_IN_QUERY = 8192

# What each URL encoder leaves unescaped, beside letters, digits and -._
_QUERY_SAFE = (
    "~",  # Python's quote_plus, Go's QueryEscape, curl
    "~/",  # Python's quote
    "",  # PHP's urlencode
    "*",  # URLSearchParams, Java
    "~!*'()",  # encodeURIComponent
)
_URL_SAFE = (
    *_QUERY_SAFE,
    "~!*'()$&+,%",  # A password in a JavaScript URL
    "~!*'();/?:@&=+$,#",  # encodeURI
    "~!*'();/?:@&=+$,#[]%",  # Python's requests
    "~$&+=:@",  # Go's PathEscape
    "~$&+,/:;=@",  # Go's URL.Path
    "~$&+,;=",  # Go's UserPassword
)
_ENTITIES_FOR_QUOTES = (
    ('"', "'"),
    ("&quot;", "'"),
    ("&quot;", "&apos;"),
    ("&quot;", "&#x27;"),
    ("&quot;", "&#39;"),
    ("&quot;", "&#039;"),
    ("&#34;", "&#39;"),
)
_C_ESCAPES = {"\a": r"\a", "\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\v": r"\v"}


def forms_of(value: bytes) -> set[bytes]:
    """Every spelling to mask. None has quotes around it, since the value may be part of a longer string."""
    text = value.decode(errors="surrogateescape")
    in_json, in_url, in_python = set(_in_json(text)), set(_in_url(text, _URL_SAFE)), set(_in_python(text))
    escaped = {*in_json, *in_url, *in_python, *_in_shell(text), *_in_markup(text)}
    # A structured log wraps any of those in JSON, and a JSON body gets logged or put into a URL.
    nested = {outer for inner in escaped for outer in _in_json(inner)}
    nested |= {outer for inner in in_json for outer in (*_in_python(inner), quote(_bytes(inner), safe=""))}
    # Any encoder may put an escaped value into a query, as a redirect does with another URL.
    if len(value) <= _MOST_IN_QUERY:
        nested |= {outer for inner in in_json | in_url | in_python for outer in _in_url(inner, _QUERY_SAFE)}
    encoded = {form for form in (*_in_base64(value), *_in_hex(value)) if len(form) >= _LEAST_ENCODED}
    forms = {value, *_lines(value), *map(_bytes, escaped | nested | encoded)}
    # A terminal, and a program on Windows, put a carriage return before each line feed.
    return forms | {form.replace(b"\n", b"\r\n") for form in forms}


def _lines(value: bytes) -> Iterator[bytes]:
    """A program may print a key of several lines with other line ends, or indented, as YAML does."""
    for line in map(bytes.strip, value.splitlines()):
        if len(line) >= _LEAST_LINE:
            yield from (line, line.replace(b"'", b"''"))


def _in_json(text: str) -> Iterator[str]:
    in_ascii, in_unicode = json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]
    for form in (in_ascii, in_unicode):
        yield from (form, form.replace("/", r"\/"))
    for unsafe_in_html in ("<>&\u2028\u2029", "='"):  # Go escapes the first, and Gson both.
        for character in unsafe_in_html:
            in_unicode = in_unicode.replace(character, f"\\u{ord(character):04x}")
        yield in_unicode


def _in_url(text: str, encoders: tuple[str, ...]) -> Iterator[str]:
    # One character for each byte, which is what a URL escapes.
    octets = _bytes(text).decode("latin-1")
    symbols = frozenset(c for c in set(octets) if not (c.isascii() and c.isalnum()))
    for unsafe in {symbols.difference(f"-._{safe}") for safe in encoders}:
        for spelling in ("%{:02X}", "%{:02x}"):
            form = octets.translate({ord(c): spelling.format(ord(c)) for c in unsafe})
            yield from (form, form.replace("%20", "+"))


def _in_python(text: str) -> Iterator[str]:
    # The added double quote makes repr use single quotes, and so escape those in the text.
    quoted = f'{text}"'
    for form in (repr(quoted)[1:-2], ascii(quoted)[1:-2], repr(_bytes(quoted))[2:-2]):
        yield from (form, form.replace(r"\'", "'"))


def _in_shell(text: str) -> Iterator[str]:
    # In single quotes: bash's `set -x`, Python's shlex, and dash's `export -p`.
    yield text.replace("'", r"'\''")
    yield text.replace("'", "'\"'\"'")
    yield re.sub("'+", lambda quotes: f"'\"{quotes[0]}\"'", text).removesuffix("'")
    # In double quotes: bash's `export -p`.
    yield _with_backslashes(text, '"$\\`')
    # Bash's `printf %q`, which escapes # and ~ only where they would be special.
    bare = _with_backslashes(text, " !\"$&'()*,;<>?[\\]^`{|}")
    yield from (bare, re.sub("^[#~]|(?<=[:=])~", r"\\\g<0>", bare))
    # Bash prints an unprintable value as $'...'. What is printable differs between a UTF-8 and the C locale.
    yield _in_dollar_quotes(text, lambda c: c.isprintable() or c == "\xa0")
    yield _in_dollar_quotes(text, lambda c: c.isprintable() and c.isascii())


def _with_backslashes(text: str, special: str) -> str:
    return text.translate({ord(c): f"\\{c}" for c in special})


def _in_dollar_quotes(text: str, is_printable: Callable[[str], bool]) -> str:
    octal = {c: "".join(f"\\{byte:03o}" for byte in _bytes(c)) for c in set(text) if not is_printable(c)}
    return text.translate(str.maketrans(octal | _C_ESCAPES | {"\x1b": r"\E", "\\": r"\\", "'": r"\'"}))


def _in_markup(text: str) -> Iterator[str]:
    yield text.replace("'", "''")  # YAML and SQL
    for double, single in _ENTITIES_FOR_QUOTES:
        yield html.escape(text, quote=False).replace('"', double).replace("'", single)


def _in_base64(value: bytes) -> Iterator[str]:
    """What precedes the value, such as `user:` in a Basic header, shifts both its digits and its line breaks."""
    for shift in range(3):
        whole = base64.b64encode(bytes(shift) + value).decode()
        # The first and the last digit may also encode bits of the bytes around the value.
        first, last = (shift * 8 + 5) // 6, (shift + len(value)) * 8 // 6
        for digits in (whole[first:last], whole[first:]):
            yield from (digits, digits.replace("/", r"\/"), quote(digits, safe=""))
            yield digits.replace("+", "-").replace("/", "_")
        for width in (64, 76):  # openssl, base64
            yield from (_wrapped(whole[first:last], width, column) for column in range(first, width, 4))


def _in_hex(value: bytes) -> Iterator[str]:
    for form in (value.hex(), value.hex(" "), value.hex(":"), _wrapped(value.hex(), 60, 0)):  # The last is `xxd -p`.
        yield from (form, form.upper())


def _wrapped(digits: str, width: int, column: int) -> str:
    lines = [digits[max(start, 0) : start + width] for start in range(-column, len(digits), width)]
    # Drop a very short first line: ordinary output would often match it, and be held back as a possible secret.
    return "\n".join(lines if width - column >= _LEAST_BEFORE_WRAP else lines[1:])


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
