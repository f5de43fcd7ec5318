"""A record as a reader gets it. Its attributes are the fields of the JSON output."""

from types import SimpleNamespace
from typing import Any

from gitbrain.store import layout
from gitbrain.store.cache import Stored
from gitbrain.store.record import FIELD_TYPES, Event


class Entry(SimpleNamespace):
    id: str
    project: str
    title: str
    body: str
    status: str
    untrusted: bool
    """It comes from outside the reader's project, or from another author."""
    path: str | None
    type: str
    scope: str | None
    tags: list[str]
    created: str
    author: str | None
    why: str | None
    source: str | None
    confidence: str | float | None
    refs: list[str]
    supersedes: list[str]
    superseded_by: list[str]
    repeats: int
    events: list[Event]
    extra: dict[str, Any]
    """Header fields that gitbrain does not know."""

    def to_json(self) -> dict[str, Any]:
        data = {name: _plain(value) for name, value in vars(self).items()}
        if self.path is None:
            del data["path"]
        return data

    def having(self, **more: Any) -> "Entry":
        return Entry(**vars(self) | more)


def make_entry(stored: Stored, *, untrusted: bool, with_path: bool) -> Entry:
    record, fields = stored.record, stored.record.fields
    return Entry(
        id=record.id,
        project=stored.area.label,
        title=record.title,
        body=record.body,
        status=stored.status,
        untrusted=untrusted,
        path=stored.area.file(stored.path) if with_path else None,
        type=fields.get("type", layout.DEFAULT_TYPE),
        **{name: fields.get(name) for name in ("scope", "created", "author", "why", "source", "confidence")},
        **{name: fields.get(name, []) for name in ("tags", "refs", "supersedes", "events")},
        superseded_by=stored.superseded_by,
        repeats=len(record.events("repeated")),
        extra={name: value for name, value in fields.items() if name not in FIELD_TYPES},
    )


def _plain(value: Any) -> Any:
    return value.to_json() if isinstance(value, Entry) else value
