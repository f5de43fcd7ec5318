"""The fields of a header, and the forms that people may type for each."""

import json
import re
import sys
from collections.abc import Callable, Container
from typing import Any

from gitbrain.base import dates
from gitbrain.base.errors import Unreadable

Fields = dict[str, Any]
Event = dict[str, str]

RULES = ("must", "never", "prefer", "avoid")
_ALIASES = {"tag": "tags", "ref": "refs", "when": "due"}


def clean_field(name: str, value: Any) -> Any:
    """Give a value its field's type, accepting the forms that people type."""
    convert = FIELD_TYPES.get(name)
    if convert is None or value in EMPTY:
        return value
    try:
        return convert(value)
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


def read_fields(data: dict[str, Any], known: Container[str]) -> tuple[Fields, list[str]]:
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
                value = clean_field(name, "null" if value is None and name == "title" else value)
        except Unreadable as error:
            # Without its events a retracted record would look live, and the next event would replace them.
            if name in ("id", "events", "supersedes"):
                raise
            flaws.append(str(error))
            continue
        if value not in EMPTY:
            fields[sys.intern(name)] = value
    return fields, flaws


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise Unreadable("expected text, found a list or mapping (put the text in quotes)")
    return value.strip() if isinstance(value, str) else json.dumps(value)


def _id(value: Any) -> str:
    text = _text(value).lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,63}", text):
        raise Unreadable(f"{text[:40]!r} is not an id (up to 64 letters, digits and hyphens)")
    return text


def _word(value: Any) -> str:
    return "-".join(_text(value).lower().split())


def _exact(value: Any) -> str:
    return value if isinstance(value, str) else _text(value)


def _rule(value: Any) -> str:
    if (word := _word(value)) not in RULES:
        raise Unreadable(f"expected one of {', '.join(RULES)}")
    return word


def _scope(value: Any) -> str:
    return ":".join(filter(None, (_word(part) for part in _text(value).split(":"))))


def _confidence(value: Any) -> str | float:
    word = _word(value)
    return float(word) if re.fullmatch(r"[01]?\.[0-9]{1,9}|[01]", word) else word


def _list_of(convert: Callable[[Any], str], separators: str = "") -> Callable[[Any], list[str]]:
    def read(value: Any) -> list[str]:
        items = [_text(item) for item in (value if isinstance(value, list) else [value]) if item is not None]
        if separators:
            items = [part for item in items for part in re.split(separators, item)]
        return list(dict.fromkeys(filter(None, (convert(item) for item in items if item.strip()))))

    return read


def _events(value: Any) -> list[Event]:
    if not isinstance(value, list) or not all(isinstance(event, dict) for event in value):
        raise Unreadable("expected a list of mappings")
    return [{key: _text(item) for key, item in event.items() if item not in EMPTY} for event in value]


def _moment(value: Any) -> str:
    return dates.read_stored(_text(value))


def _due(value: Any) -> str:
    """Kept as written: a time with no offset is on the local clock."""
    return dates.read_written(_text(value)).isoformat(timespec="seconds")


def _repeat(value: Any) -> str:
    from gitbrain.base import repeats

    if repeat := repeats.read(_text(value)):
        return str(repeat)
    raise Unreadable("expected a schedule such as: every monday 9am")


def _zone(value: Any) -> str:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(_text(value)).key
    except (LookupError, ValueError, OSError):
        raise Unreadable("expected a time zone such as Europe/Berlin") from None


def _number(value: Any) -> float:
    from gitbrain.records import numbers

    return numbers.plain(numbers.read_number(_text(value)))


def _step(value: Any) -> int:
    if not re.fullmatch("[0-9]{1,9}", _text(value)):
        raise Unreadable("expected a whole number")
    return int(value)


EMPTY: tuple[Any, ...] = (None, "", [], {})
FIELD_TYPES: dict[str, Callable[[Any], Any]] = {
    "id": _id,
    "title": _text,
    "type": _word,
    "rule": _rule,
    "sort": _word,
    "trait": _word,
    "category": _word,
    "scope": _scope,
    "tags": _list_of(lambda tag: tag.strip().lstrip("#"), r"[,;]|\s(?=#)"),
    "owner": _word,
    "due": _due,
    "repeat": _repeat,
    "zone": _zone,
    "goal": _id,
    "step": _step,
    "stage": _word,
    "tier": _text,
    "contact": _text,
    "next": _text,
    "measure": _word,
    "unit": _text,
    "high": _number,
    "low": _number,
    "better": _word,
    "created": _moment,
    "author": lambda value: ", ".join(_list_of(_text)(value)),
    "agent": _text,
    "session": _text,
    "origin": _text,
    "origin_name": _text,
    "copy_of": _text,
    "standard": _id,
    "expires": _moment,
    "why": _text,
    "source": _text,
    "imported": _text,
    "confidence": _confidence,
    "refs": _list_of(_text),
    "anchors": _list_of(_text),
    "branch": _text,
    "prompted_by": _id,
    "exact": _exact,
    "sealed": _text,
    "supersedes": _list_of(_id, r"[,;\s]"),
    "events": _events,
}
TIME_FIELDS = frozenset(name for name, convert in FIELD_TYPES.items() if convert is _moment)
