"""The one record type: a header of fields and a Markdown body."""

import os
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from gitbrain.base.errors import BadInput, Refused
from gitbrain.base.text import digest, shorten
from gitbrain.records.fields import EMPTY, Event, Fields, clean_field

MAX_VALUES = 50_000
"""In one YAML document, with its aliases expanded."""
MAX_BYTES = 1_000_000
MAX_FILE_BYTES = MAX_BYTES + 10_000
"""MAX_BYTES plus spare room for a change of state, so that a full record can still be retracted."""
TITLE_WIDTH = 120
_ALPHABET = "abcdefghijklmnopqrstuvwxyz234567"


class Moment(str):
    """A time to write without quotes, so that other tools see a date."""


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
        return digest("\0".join(text) + str(self.fields.get("rule", "")))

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
    def written_status(self) -> str:
        """The header's `status` field. Only hand edits set it; gitbrain records a change of state as an event."""
        return str(self.fields.get("status", "")).lower()

    @property
    def retracted(self) -> bool:
        return self.written_status in ("retracted", "superseded") or bool(self.events("retracted"))

    def updated(self, **changes: Any) -> "Record":
        """A copy with other field values. An empty value removes the field."""
        fields = self.fields | {name: clean_field(name, value) for name, value in changes.items()}
        gone = {name for name in changes if fields[name] in EMPTY}
        return Record({name: value for name, value in fields.items() if name not in gone}, self.body)

    def with_event(self, event: Event) -> "Record":
        return self.updated(events=[*self.fields.get("events", ()), event])


def new_record(fields: Mapping[str, Any], body: str) -> Record:
    """Build a record from loose values. Its kind's own fields get their types when it is stored."""
    cleaned = {name: clean_field(name, value) for name, value in fields.items()}
    return Record({name: value for name, value in cleaned.items() if value not in EMPTY}, clean_body(body))


def new_id() -> str:
    return _spell_id(os.urandom(8))


def derived_id(*parts: str) -> str:
    """An id that every machine works out alike."""
    return _spell_id(bytes.fromhex(digest("\0".join(parts))))


def is_generated_id(text: str) -> bool:
    return re.fullmatch("[a-z][a-z0-9]{7}", text) is not None


def too_large(what: str) -> Refused:
    return Refused(
        "too-large",
        f"{what} is over the limit of 1 MB for a record.",
        "Store a summary, and point to the whole with --ref.",
    )


def check_text(name: str, value: Any) -> None:
    for text in value if isinstance(value, list) else [value]:
        try:
            size = len(str(text).encode())
        except UnicodeEncodeError:
            raise BadInput("bad-text", f"The {name} is not valid UTF-8.", "Convert it and try again.") from None
        if size > MAX_BYTES:
            raise too_large(f"The {name}")


def check_reason(why: str, hint: str) -> str:
    check_text("reason", why)
    if not why.strip():
        raise BadInput("empty", "This needs a reason.", hint)
    return why.strip()


def clean_body(text: str) -> str:
    """Line ends become LF, and blank lines at either end go. The first line keeps its indent."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def _spell_id(entropy: bytes) -> str:
    # A leading letter keeps YAML from reading the id as a number.
    return _ALPHABET[entropy[0] % 26] + "".join(_ALPHABET[byte % 32] for byte in entropy[1:8])
