"""Find credentials in text and replace them, before they can reach a file, a commit or a cache."""

from operator import itemgetter
from typing import Any

from gitbrain.store.fields import FIELD_TYPES
from gitbrain.store.record import Record
from gitbrain.store.redact import ALLOW_MARK, Span, Text, assignments, commands, shapes, statements

_MARK = "[REDACTED:{}]"
# How far after a value on its line the mark that allows it may stand.
_ALLOW_REACH = 200
# Real text settles in two passes. The limit keeps the time linear for text that was built never to settle.
_MOST_PASSES = 8


def redact(text: str, found: set[str]) -> str:
    """Return `text` with each secret replaced by a mark, and add the kinds that it held to `found`."""
    # A mark changes what stands beside the next value. Stored text is checked again when it is read, and must pass.
    for _ in range(_MOST_PASSES):
        if not (spans := _find(Text(text))):
            break
        pieces, copied = [], 0
        for start, end, kind in spans:
            if start >= copied:
                found.add(kind)
                pieces += [text[copied:start], _MARK.format(kind)]
            copied = max(copied, end)
        text = "".join([*pieces, text[copied:]])
    return text


def _find(text: Text) -> list[Span]:
    """In order of position. Of those that start together, the first names the kind best."""
    spans = shapes.find(text)
    for span in statements.find(text) + commands.find(text) + assignments.find(text):
        if not _is_settled(text.written, span):
            spans.append(span)
    return sorted(spans, key=itemgetter(0)) if spans else spans


def _is_settled(text: str, span: Span) -> bool:
    """Whether the value is allowed by its line, or is part of a mark."""
    start, end, _ = span
    is_allowed = ALLOW_MARK in text[end : end + _ALLOW_REACH].partition("\n")[0]
    return is_allowed or "REDACTED" in text[max(0, start - len("REDACTED:")) : end]


class _Clean(Record):
    """Has been redacted, and need not be again. A copy made by `updated` is a plain record."""

    __slots__ = ()


def redact_record(record: Record, found: set[str]) -> Record:
    if isinstance(record, _Clean):
        return record
    return _Clean(redact_value(record.fields, found), redact(record.body, found))


def redact_value(value: Any, found: set[str], name: str = "") -> Any:
    """Redact all the text in nested data. A value's key counts as the name that it is assigned to."""
    if isinstance(value, dict):
        return {
            key if key.isalpha() and key.islower() else redact(key, found): redact_value(item, found, key)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [redact_value(item, found, name) for item in value]
    if name not in FIELD_TYPES and value is not None and (kind := assignments.judge_field(name, str(value))):
        found.add(kind)
        return _MARK.format(kind)
    # No secret is this short, or a time, and most header values are one or the other.
    is_harmless = not isinstance(value, str) or len(value) <= 8 or not value.strip("0123456789-:TZ")
    return value if is_harmless else redact(value, found)
