"""Find credentials in text and replace them, before they can reach a file, a commit or a cache."""

import re
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from gitbrain.records.fields import COMMON
from gitbrain.records.record import Record
from gitbrain.records.redact import ALLOW_MARK, Span, Text, assignments, commands, shapes, statements, tables

_MARK = "[REDACTED:{}]"
_KNOWN = "vault"
_NEVER_SECRET = ("id", "created", "at", "sealed")
"""A value from the vault that happened to be part of one of these must not break the record."""
_GENERATED = r"[a-z2-7]{8}|[0-9:TZ-]+|[0-9a-f]{200,}"
# How far after a value on its line the mark that allows it may stand.
_ALLOW_REACH = 200
# Real text settles in two passes. The limit keeps the time linear for text that was built never to settle.
_MOST_PASSES = 8


class Redactor:
    """Replaces each secret with a mark, and keeps the kinds that it has `found`."""

    def __init__(self, known: Sequence[str] = ()) -> None:
        """`known` are values that are secret whatever they look like."""
        self.found: set[str] = set()
        self._known = known

    def text(self, text: str) -> str:
        for value in self._known:
            if value in text:
                self.found.add(_KNOWN)
                text = text.replace(value, _MARK.format(_KNOWN))
        # A mark changes what stands beside the next value. Stored text is checked again when it is read, and must pass.
        for _ in range(_MOST_PASSES):
            if not (spans := _find(Text(text))):
                break
            pieces, copied = [], 0
            for start, end, kind in spans:
                if start >= copied:
                    self.found.add(kind)
                    pieces += [text[copied:start], _MARK.format(kind)]
                copied = max(copied, end)
            text = "".join([*pieces, text[copied:]])
        return text

    def record(self, record: Record) -> Record:
        if isinstance(record, _Clean):
            return record
        return _Clean(self.value(record.fields), self.text(record.body))

    def value(self, value: Any, name: str = "") -> Any:
        """Redact all the text in nested data. A value's key counts as the name that it is assigned to."""
        if isinstance(value, dict):
            return {
                key if key.isalpha() and key.islower() else self.text(key): self.value(item, key)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.value(item, name) for item in value]
        if name not in COMMON and value is not None and (kind := assignments.judge_field(name, str(value))):
            self.found.add(kind)
            return _MARK.format(kind)
        if not isinstance(value, str) or (name in _NEVER_SECRET and re.fullmatch(_GENERATED, value)):
            return value
        # No pattern finds a secret that is this short, or a time, and most header values are one or the other.
        is_harmless = len(value) <= 8 or not value.strip("0123456789-:TZ")
        return value if is_harmless and value not in self._known else self.text(value)


def redacted(text: str) -> str:
    """For a message, which is only shown."""
    return Redactor().text(text)


def _find(text: Text) -> list[Span]:
    """In order of position. Of those that start together, the first names the kind best."""
    spans = shapes.find(text)
    for span in statements.find(text) + commands.find(text) + assignments.find(text) + tables.find(text):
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
