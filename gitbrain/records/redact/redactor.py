"""Find credentials in text and replace them, before they can reach a file, a commit or a cache."""

import re
from collections.abc import Container, Sequence
from operator import itemgetter
from typing import Any

from gitbrain.records.fields import COMMON
from gitbrain.records.record import Record
from gitbrain.records.redact import ALLOW_MARK, Span, Text, assignments, commands, shapes, statements, tables, vaulted

_MARK = "[REDACTED:{}]"
_MARK_START = "[REDACTED:"
_STRUCTURAL_FIELDS = frozenset("author by agent origin_name scope branch ref refs anchors".split())
"""Trust and lookups compare these, so a vault value that could be part of a name or a path is left in them."""
_GENERATED_FIELDS = frozenset(
    "id supersedes holds_with undoes goal standard prompted_by copy_of created at sealed".split()
)
"""gitbrain fills these with ids, times and ciphertext, which may match a vault value by chance."""
_GENERATED = r"[a-z2-7]{8}|[0-9:TZ-]+|[0-9a-f]{200,}"
# How far after a value on its line the mark that allows it may stand.
_ALLOW_REACH = 200
# Real text needs two or three passes. The limit keeps the time linear for text that was crafted to need more.
_MOST_PASSES = 8


class Redactor:
    """Replaces each secret with a mark, and keeps the kinds that it has `found`."""

    def __init__(self, known: Sequence[str] = (), credentials: Container[str] = ()) -> None:
        """`known` are the vault's values, and `credentials` those of them that are secret however they look."""
        self.found: set[str] = set()
        self._known, self._credentials = known, credentials

    def text(self, text: str, *, is_structural: bool = False) -> str:
        # One replacement can expose another secret. Repeat until none is left, or reading the text back would find it.
        for _ in range(_MOST_PASSES):
            if not (spans := self._find_known(text, is_structural) or _find(Text(text))):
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
        if not isinstance(value, str) or (name in _GENERATED_FIELDS and re.fullmatch(_GENERATED, value)):
            return value
        # No pattern finds a secret that is this short, or a time, and most header values are one or the other.
        is_harmless = len(value) <= 8 or not value.strip("0123456789-:TZ")
        if is_harmless and not any(map(value.__contains__, self._known)):
            return value
        # A ref may be a URL, which can carry a password.
        return self.text(value, is_structural=name.lower() in _STRUCTURAL_FIELDS and "://" not in value)

    def _find_known(self, text: str, is_structural: bool) -> list[Span]:
        return sorted(
            (start, end, kind)
            for start, end, kind in vaulted.find(text, self._known, self._credentials, is_structural=is_structural)
            if not (_is_allowed(text, end) or _starts_in_a_mark(text, start))
        )


def redacted(text: str) -> str:
    """Redact by pattern alone, without the vault's values. For messages that are shown and not stored."""
    return Redactor().text(text)


def _find(text: Text) -> list[Span]:
    """In order of position. Where several start together, the most specific finder comes first and names the kind."""
    spans = shapes.find(text)
    for span in statements.find(text) + commands.find(text) + assignments.find(text) + tables.find(text):
        if not _is_settled(text.written, span):
            spans.append(span)
    return sorted(spans, key=itemgetter(0)) if spans else spans


def _is_settled(text: str, span: Span) -> bool:
    """Whether the value is allowed by its line, or is part of a mark."""
    start, end, _ = span
    return _is_allowed(text, end) or "REDACTED" in text[max(0, start - len("REDACTED:")) : end]


def _is_allowed(text: str, end: int) -> bool:
    return ALLOW_MARK in text[end : end + _ALLOW_REACH].partition("\n")[0]


def _starts_in_a_mark(text: str, start: int) -> bool:
    return _MARK_START in text[max(0, start - len(_MARK_START)) : start + len(_MARK_START) - 1]


class _Clean(Record):
    """Has been redacted, and need not be again. A copy made by `updated` is a plain record."""

    __slots__ = ()
