"""The fields of a header, and the forms that people may type for each."""

import json
import re
import sys
from collections.abc import Callable, Container, Mapping
from datetime import datetime
from typing import Any

from gitbrain.base import dates, numbers
from gitbrain.base.errors import Unreadable

Fields = dict[str, Any]
Event = dict[str, str]

Reader = Callable[[Any], Any]
"""Gives a value its field's type, from any of the forms that people type. Raises Unreadable."""

EMPTY: tuple[Any, ...] = (None, "", [], {})
_ALIASES = {"tag": "tags", "ref": "refs", "when": "due"}


def clean_field(name: str, value: Any, types: Mapping[str, Reader] | None = None) -> Any:
    """Give a value its field's type. By default only the fields that every kind has are known."""
    read = (types or COMMON).get(name)
    if read is None or value in EMPTY:
        return value
    try:
        return read(value)
    except Unreadable as error:
        raise Unreadable(f"{name}: {error}") from None


def split_ref(ref: str) -> tuple[str, int, int]:
    """The path, and the first and last line, which are 0 for a whole file. A URL has no path."""
    if "://" in ref:
        return "", 0, 0
    lines = re.search(r"(?::|#L)(\d{1,9})(?:-L?(\d{1,9}))?$", ref)
    first, last = sorted((int(lines[1]), int(lines[2] or lines[1]))) if lines else (0, 0)
    return (ref[: lines.start()] if lines else ref).removeprefix("./").rstrip("/"), max(first, bool(lines)), last


def field_name(key: str, known: Container[str]) -> str:
    name = key.lower()
    name = _ALIASES.get(name, name)
    return name if name in known or name == "status" else key


def read_fields(data: dict[str, Any], known: Mapping[str, Reader]) -> tuple[Fields, list[str]]:
    """Type a header's values. Also returns what was wrong with those that had to be left out."""
    fields: Fields = {}
    flaws = []
    seen = set()
    for key, value in data.items():
        name = field_name(key, known)
        if name in seen:
            raise Unreadable(f"its header gives {name} twice")
        seen.add(name)
        try:
            if name in known:
                value = clean_field(name, "null" if value is None and name == "title" else value, known)
        except Unreadable as error:
            # Without its events a retracted record would look live, and the next event would replace them.
            if name in ("id", "events", "supersedes"):
                raise
            flaws.append(str(error))
            continue
        if value not in EMPTY:
            fields[sys.intern(name)] = value
    return fields, flaws


def read_text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise Unreadable("expected text, found a list or mapping (put the text in quotes)")
    return value.strip() if isinstance(value, str) else json.dumps(value)


def read_id(value: Any) -> str:
    text = read_text(value).lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,63}", text):
        raise Unreadable(f"{text[:40]!r} is not an id (up to 64 letters, digits and hyphens)")
    return text


def read_word(value: Any) -> str:
    return "-".join(read_text(value).lower().split())


def one_of(*words: str) -> Reader:
    def read(value: Any) -> str:
        if (word := read_word(value)) not in words:
            raise Unreadable(f"expected one of {', '.join(words)}")
        return word

    return read


def _scope(value: Any) -> str:
    return ":".join(filter(None, (read_word(part) for part in read_text(value).split(":"))))


def _confidence(value: Any) -> str | float:
    word = read_word(value)
    return float(word) if re.fullmatch(r"[01]?\.[0-9]{1,9}|[01]", word) else word


def list_of(convert: Callable[[Any], str], separators: str = "") -> Callable[[Any], list[str]]:
    def read(value: Any) -> list[str]:
        items = [read_text(item) for item in (value if isinstance(value, list) else [value]) if item is not None]
        if separators:
            items = [part for item in items for part in re.split(separators, item)]
        return list(dict.fromkeys(filter(None, (convert(item) for item in items if item.strip()))))

    return read


def _events(value: Any) -> list[Event]:
    if not isinstance(value, list) or not all(isinstance(event, dict) for event in value):
        raise Unreadable("expected a list of mappings")
    return [{key: read_text(item) for key, item in event.items() if item not in EMPTY} for event in value]


def read_moment(value: Any) -> str:
    return dates.read_stored(read_text(value))


def read_due(value: Any) -> str:
    """Read a due time without converting it to UTC, so that one with no offset stays on the reader's clock."""
    return dates.read_written(read_text(value)).isoformat(timespec="seconds")


def has_no_offset(due: str | None) -> bool:
    return due is not None and datetime.fromisoformat(due).tzinfo is None


def read_number(value: Any) -> float:
    return numbers.plain(numbers.read_number(read_text(value)))


def read_count(value: Any) -> int:
    if not re.fullmatch("[0-9]{1,9}", read_text(value)):
        raise Unreadable("expected a whole number")
    return int(value)


def read_switch(value: Any) -> bool | None:
    """True, or else None, so that a switch that is off is left out of the header."""
    word = read_word(value)
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise Unreadable("expected true or false")
    return word in ("true", "yes", "on") or None


def with_common(
    first: Mapping[str, Reader] | None = None, last: Mapping[str, Reader] | None = None
) -> dict[str, Reader]:
    """A kind's fields in header order: the common ones, with `first` after the tags and `last` after the refs."""
    return {
        "id": read_id,
        "title": read_text,
        "type": read_word,
        "scope": _scope,
        "tags": list_of(lambda tag: tag.strip().lstrip("#"), r"[,;]|\s(?=#)"),
        **(first or {}),
        "created": read_moment,
        "author": lambda value: ", ".join(list_of(read_text)(value)),
        "agent": read_text,
        "session": read_text,
        "why": read_text,
        "source": read_text,
        "confidence": _confidence,
        "refs": list_of(read_text),
        **(last or {}),
        "supersedes": list_of(read_id, r"[,;\s]"),
        "events": _events,
    }


COMMON = with_common()
ORIGIN: dict[str, Reader] = {"origin": read_text, "origin_name": read_text}
"""The id and name of the project behind a record that lies outside it."""
