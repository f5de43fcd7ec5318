"""The one record type: a header of fields and a Markdown body."""

import json
import os
import re
import sys
from _blake2 import blake2b  # hashlib's own, without the 4 ms that hashlib spends loading OpenSSL
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gitbrain import dates
from gitbrain.errors import Refused, Unreadable

MAX_BYTES = 1_000_000
TITLE_WIDTH = 120
_ALPHABET = "abcdefghijklmnopqrstuvwxyz234567"
_ALIASES = {"tag": "tags", "ref": "refs"}

Fields = dict[str, Any]
Event = dict[str, str]


class Record(NamedTuple):
    fields: Fields
    """Known fields in their proper types, unknown ones as they came, empty ones left out."""
    body: str

    @property
    def id(self) -> str:
        return str(self.fields["id"])

    @property
    def title(self) -> str:
        """The stored title, or else the body's first line."""
        if "title" in self.fields:
            return str(self.fields["title"])
        first = re.search(r"[^\s#-].*", self.body)
        return shorten(first[0], TITLE_WIDTH) if first else ""

    @property
    def fingerprint(self) -> str:
        """Equal for two records that say the same thing in the same scope."""
        text = " ".join(self.fields.get("title", "").split()), self.body, self.fields.get("scope", "")
        return digest("\0".join(text))

    @property
    def undone(self) -> set[str]:
        """The ids of the events, and of the superseding records, that later events cancelled."""
        return {event["undoes"] for event in self.fields.get("events", ()) if "undoes" in event}

    def events(self, kind: str) -> list[Event]:
        """The events of one kind that still stand."""
        found = [event for event in self.fields.get("events", ()) if event.get("kind") == kind]
        undone = self.undone if found else ()
        return [event for event in found if event.get("id") not in undone]

    @property
    def retracted(self) -> bool:
        # People who edit by hand write a status; gitbrain writes an event.
        return str(self.fields.get("status")).lower() == "retracted" or bool(self.events("retracted"))

    def updated(self, **changes: Any) -> "Record":
        """A copy with other field values. An empty value removes the field."""
        fields = self.fields | {name: clean_field(name, value) for name, value in changes.items()}
        gone = {name for name in changes if fields[name] in EMPTY}
        return Record({name: value for name, value in fields.items() if name not in gone}, self.body)

    def with_event(self, event: Event) -> "Record":
        return self.updated(events=[*self.fields.get("events", ()), event])


def new_record(fields: Mapping[str, Any], body: str) -> Record:
    """Build a record from loose values, with the known fields first and in their usual order."""
    ordered = {name: fields[name] for name in FIELD_TYPES if name in fields} | dict(fields)
    cleaned = {name: clean_field(name, value) for name, value in ordered.items()}
    return Record({name: value for name, value in cleaned.items() if value not in EMPTY}, clean_body(body))


def new_id() -> str:
    return _spell_id(os.urandom(8))


def derived_id(*parts: str) -> str:
    """An id that every machine works out alike."""
    return _spell_id(bytes.fromhex(digest("\0".join(parts))))


def is_generated_id(text: str) -> bool:
    return re.fullmatch("[a-z][a-z0-9]{7}", text) is not None


def digest(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def shorten(text: str, width: int) -> str:
    """The text on one line, cut at a word if it is too wide."""
    line = " ".join(text[: width * 8].split())
    if len(line) <= width and len(text) <= width * 8:
        return line
    cut = line[: width - 1]
    return (cut.rpartition(" ")[0] if " " in cut[width // 2 :] else cut) + "…"


def too_large(what: str) -> Refused:
    return Refused(
        "too-large",
        f"{what} is over the limit of 1 MB for a record.",
        "Store a summary, and point to the whole with --ref.",
    )


def clean_body(text: str) -> str:
    """Line ends become LF, and blank lines at either end go. The first line keeps its indent."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def clean_field(name: str, value: Any) -> Any:
    """Give a value its field's type, accepting the forms that people type."""
    convert = FIELD_TYPES.get(name)
    if convert is None or value in EMPTY:
        return value
    try:
        return convert(value)
    except Unreadable as error:
        raise Unreadable(f"{name}: {error}") from None


def field_name(key: str) -> str:
    name = key.lower()
    name = _ALIASES.get(name, name)
    return name if name in FIELD_TYPES or name == "status" else key


def read_fields(data: dict[str, Any]) -> tuple[Fields, list[str]]:
    """Type a header's values. Also returns what was wrong with those that had to be left out."""
    fields: Fields = {}
    flaws = []
    seen = set()
    for key, value in data.items():
        name = field_name(key)
        if name in seen:
            raise Unreadable(f"its header gives {name} twice")
        seen.add(name)
        try:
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


def _spell_id(entropy: bytes) -> str:
    # A leading letter keeps YAML from reading the id as a number.
    return _ALPHABET[entropy[0] % 26] + "".join(_ALPHABET[byte % 32] for byte in entropy[1:8])


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise Unreadable("expected text, found a list or mapping (put the text in quotes)")
    return value.strip() if isinstance(value, str) else json.dumps(value)


def _id(value: Any) -> str:
    text = _text(value).lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,63}", text):
        raise Unreadable(f"{shorten(text, 40)!r} is not an id (up to 64 letters, digits and hyphens)")
    return text


def _word(value: Any) -> str:
    return "-".join(_text(value).lower().split())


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


EMPTY: tuple[Any, ...] = (None, "", [], {})
FIELD_TYPES: dict[str, Callable[[Any], Any]] = {
    "id": _id,
    "title": _text,
    "type": _word,
    "scope": _scope,
    "tags": _list_of(lambda tag: tag.strip().lstrip("#"), r"[,;]|\s(?=#)"),
    "created": _moment,
    "author": lambda value: ", ".join(_list_of(_text)(value)),
    "agent": _text,
    "session": _text,
    "why": _text,
    "source": _text,
    "confidence": _confidence,
    "refs": _list_of(_text),
    "supersedes": _list_of(_id, r"[,;\s]"),
    "events": _events,
}
TIME_FIELDS = frozenset(name for name, convert in FIELD_TYPES.items() if convert is _moment)
