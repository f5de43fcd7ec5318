"""A record as a Markdown file: reading what people save, and changing only the lines that must change."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gitbrain.base.errors import Unreadable
from gitbrain.base.textfile import encode_like
from gitbrain.records import yamltext
from gitbrain.records.fields import TIME_FIELDS, field_name, read_fields
from gitbrain.records.kinds import MEMORY, Kind
from gitbrain.records.record import MAX_BYTES, MAX_FILE_BYTES, Record, clean_body
from gitbrain.records.redact.redactor import Redactor

_COMMENT = r"(?m)(?<!\S)#.*"


class Parsed(NamedTuple):
    record: Record
    """With its secrets redacted."""
    secrets: set[str]
    flaws: list[str]
    """Fields that could not be read, and were left out."""


class _Parts(NamedTuple):
    opening: str
    header: str
    closing: str
    body: str
    data: dict[str, Any]


def decode(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise Unreadable("it is over the limit of 1 MB")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable("it is not UTF-8 text (save it again as UTF-8)") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse(content: bytes, kind: Kind = MEMORY, redactor: Redactor | None = None) -> Parsed:
    parts = _split(decode(content))
    redactor = redactor or Redactor()
    for comment in re.findall(_COMMENT, parts.header):
        redactor.text(comment)
    fields, flaws = read_fields(redactor.value(parts.data), kind.fields)
    record = Record(fields, redactor.text(clean_body(parts.body)))
    return Parsed(record, redactor.found, [*flaws, *kind.flaws(record)])


def written_id(content: bytes, key: str = "id") -> str | None:
    """An id in the header, found without parsing, so that a broken header still gives it."""
    header = re.match(rb"(?s)(?:\xef\xbb\xbf)?\s*---+[ \t]*[\r\n](.*?)(?:[\r\n]---|\Z)", content)
    found = header and re.search(
        rb"""(?im)(?:^|\r)%s:(?:[ \t]|\xc2\xa0)+["']?([a-z0-9][\w.-]*)""" % key.encode(), header[1]
    )
    return found[1].decode().lower() if found else None


def render(record: Record) -> bytes:
    header = yamltext.dump({name: _for_yaml(name, value) for name, value in record.fields.items()})
    if any(isinstance(value, list | dict) for value in record.fields.values()):
        yamltext.check_bounds(header, yamltext.MAX_VALUES)
    return f"---\n{header}---\n{record.body}{chr(10) if record.body else ''}".encode()


def revise(content: bytes, new: Record, kind: Kind = MEMORY) -> bytes:
    """Make the file say `new`. Comments, key order, spelling and all that is unchanged stay as they are."""
    parts = _split(decode(content))
    old, _ = read_fields(parts.data, kind.fields)
    keys = {field_name(key, kind.fields): key for key in parts.data}
    data = dict(parts.data)
    for name in old.keys() - new.fields.keys():
        del data[keys[name]]
    for name, value in new.fields.items():
        if value != old.get(name):
            data[keys.get(name, name)] = _for_yaml(name, value)
    body = parts.body if clean_body(parts.body) == new.body else new.body + "\n" * bool(new.body)
    return encode_like(content, _join(parts, data, body))


def is_full(content: bytes) -> bool:
    """True if the file uses some of the room that is kept for a change of state."""
    if len(content) > MAX_BYTES:
        return True
    try:
        # A value takes at least one byte, so a small header needs no counting.
        if len(content) > yamltext.MAX_VALUES:
            yamltext.check_bounds(yamltext.mended(_split(decode(content)).header), yamltext.MAX_VALUES)
    except Unreadable:
        return True
    return False


def scrub(content: bytes, redactor: Redactor) -> bytes:
    """The file with its secrets redacted, whether or not its header parses."""
    text = decode(content)
    try:
        parts = _split(text)
    except Unreadable:
        clean = redactor.text(text)
    else:
        data = redactor.value(parts.data)
        clean = _join(parts, data, redactor.text(parts.body), redactor.text)
    return content if clean == text else encode_like(content, clean)


def _join(parts: _Parts, data: dict[str, Any], body: str, on_comment: Callable[[str], str] = str) -> str:
    header = parts.header
    if data != parts.data:
        from gitbrain.records.splice import splice

        header = splice(yamltext.mended(header), data)
    header = re.sub(_COMMENT, lambda comment: on_comment(comment[0]), header)
    if not parts.opening:
        return f"---\n{header}---\n{body}" if header else body
    closing = parts.closing if parts.closing.endswith("\n") or not body else parts.closing + "\n"
    return parts.opening + header + closing + body


def _split(text: str) -> _Parts:
    plain = _Parts("", "", "", text, {})
    opening = re.match(r"\s*-{3,}[ \t]*\n", text)
    if not opening:
        return plain
    start = opening.end()
    # A page may open with a rule. It is a header gone wrong only if its first line tries to be a field.
    first_line = re.search(r"(?m)^[ \t]*[^\s#].*", text[start:])
    meant_as_header = first_line and re.match(r"""[ \t]*(?:["']?[\w-]+["']?[ \t]*:|\{)""", first_line[0])
    closing = yamltext.HANDLER.FM_BOUNDARY.search(text, start)
    try:
        if not closing:
            raise Unreadable("its header has no closing --- line")
        header = text[start : closing.start()]
        # Leading blank lines make the parser's line numbers those of the file.
        data = yamltext.load_mapping("\n" * opening[0].count("\n") + yamltext.mended(header))
    except Unreadable:
        if meant_as_header:
            raise
        return plain
    if not data and header.strip():
        return plain
    body_start = closing.end() + 1
    return _Parts(opening[0], header, text[closing.start() : body_start], text[body_start:], data)


def _for_yaml(name: str, value: Any) -> Any:
    is_moment = name in TIME_FIELDS and re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", str(value))
    return yamltext.Moment(value) if is_moment else value
