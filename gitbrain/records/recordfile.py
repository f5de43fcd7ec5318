"""A record as a Markdown file: reading what people save, and changing only the lines that must change."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gitbrain.base.errors import Unreadable
from gitbrain.base.text import encode_like
from gitbrain.records import yamltext
from gitbrain.records.fields import field_name, read_fields, read_moment
from gitbrain.records.header import Parts, split
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.record import MAX_BYTES, MAX_FILE_BYTES, MAX_VALUES, Moment, Record, clean_body
from gitbrain.records.redact.redactor import Redactor

_COMMENT = r"(?m)(?<!\S)#.*"


class Parsed(NamedTuple):
    record: Record
    """With its secrets redacted."""
    secrets: set[str]
    flaws: list[str]
    """Fields that could not be read, and were left out."""


def decode(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise Unreadable("it is over the limit of 1 MB")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable("it is not UTF-8 text (save it again as UTF-8)") from None
    return _with_plain_line_ends(text)


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def load_settings(content: bytes) -> dict[str, Any]:
    """A file that is all YAML, such as index.yaml."""
    return yamltext.load_mapping(decode(content))


def revise_settings(content: bytes, data: dict[str, Any]) -> bytes:
    return encode_like(content, _splice(decode(content), data))


def _splice(text: str, data: dict[str, Any]) -> str:
    from gitbrain.records.splice import splice

    return splice(text, data)


def parse(content: bytes, kind: Kind = MEMORY, redactor: Redactor | None = None) -> Parsed:
    parts, data = _load(decode(content))
    redactor = redactor or Redactor()
    for comment in re.findall(_COMMENT, parts.header):
        redactor.text(comment)
    fields, flaws = read_fields(redactor.value(data), kind.fields)
    record = Record(fields, redactor.text(clean_body(parts.body)))
    return Parsed(record, redactor.found, [*flaws, *kind.flaws(record)])


def written_id(content: bytes, key: str = "id") -> str | None:
    """An id in the header, found without parsing, so that a broken header still gives it."""
    parts = split(_with_plain_line_ends(content.decode("utf-8-sig", "replace")))
    found = parts and re.search(rf"""(?ima)^{key}:[ \t\xa0]+["']?([a-z0-9][\w.-]*)""", parts.header)
    return found[1].lower() if found else None


def render(record: Record, kind: Kind = MEMORY) -> bytes:
    header = yamltext.dump({name: _for_yaml(kind, name, value) for name, value in record.fields.items()})
    if any(isinstance(value, list | dict) for value in record.fields.values()):
        yamltext.check_bounds(header)
    return f"---\n{header}---\n{_as_lines(record.body)}".encode()


def _as_lines(body: str) -> str:
    return body + "\n" if body else ""


def revise(content: bytes, new: Record, kind: Kind = MEMORY) -> bytes:
    """Make the file say `new`. Comments, key order, spelling and all that is unchanged stay as they are."""
    parts, written = _load(decode(content))
    old, _ = read_fields(written, kind.fields)
    keys = {field_name(key, kind.fields): key for key in written}
    data = dict(written)
    for name in old.keys() - new.fields.keys():
        del data[keys[name]]
    for name, value in new.fields.items():
        if value != old.get(name):
            data[keys.get(name, name)] = _for_yaml(kind, name, value)
    body = parts.body if clean_body(parts.body) == new.body else _as_lines(new.body)
    return encode_like(content, _join(parts, written, data, body))


def is_full(content: bytes) -> bool:
    """True if the file is over MAX_BYTES or MAX_VALUES, and so uses the spare room kept for a change of state."""
    if len(content) > MAX_BYTES:
        return True
    try:
        # A value takes at least one byte, so a small header needs no counting.
        if len(content) > MAX_VALUES:
            yamltext.check_bounds(yamltext.mended(_load(decode(content))[0].header))
    except Unreadable:
        return True
    return False


def scrub(content: bytes, redactor: Redactor) -> bytes:
    """The file with its secrets redacted, whether or not its header parses."""
    text = decode(content)
    try:
        parts, written = _load(text)
    except Unreadable:
        clean = redactor.text(text)
    else:
        clean = _join(parts, written, redactor.value(written), redactor.text(parts.body), redactor.text)
    return content if clean == text else encode_like(content, clean)


def _join(
    parts: Parts, written: dict[str, Any], data: dict[str, Any], body: str, on_comment: Callable[[str], str] = str
) -> str:
    header = parts.header
    if data != written:
        header = _splice(yamltext.mended(header), data)
    header = re.sub(_COMMENT, lambda comment: on_comment(comment[0]), header)
    if not parts.opening:
        return f"---\n{header}---\n{body}" if header else body
    closing = parts.closing if parts.closing.endswith("\n") or not body else parts.closing + "\n"
    return parts.opening + header + closing + body


def _load(text: str) -> tuple[Parts, dict[str, Any]]:
    """The file's parts, and what its header says."""
    plain = Parts("", "", "", text)
    parts = split(text)
    if parts is None:
        return plain, {}
    try:
        if not parts.closing:
            raise Unreadable("its header has no closing --- line")
        # Leading blank lines make the parser's line numbers those of the file.
        data = yamltext.load_mapping("\n" * parts.opening.count("\n") + yamltext.mended(parts.header))
    except Unreadable:
        # In Markdown, --- is also a horizontal rule. Report a broken header only if its first line looks like a field.
        first_line = re.search(r"(?m)^[ \t]*[^\s#].*", parts.header)
        if first_line and re.match(r"""[ \t]*(?:["']?[\w-]+["']?[ \t]*:|\{)""", first_line[0]):
            raise
        return plain, {}
    return (plain, {}) if not data and parts.header.strip() else (parts, data)


def _for_yaml(kind: Kind, name: str, value: Any) -> Any:
    is_moment = kind.fields.get(name) is read_moment and re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", str(value))
    return Moment(value) if is_moment else value
