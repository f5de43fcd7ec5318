"""A record as a reader gets it. Its attributes are the fields of the JSON output."""

from types import SimpleNamespace
from typing import Any

from gitbrain.cache.rows import Stored
from gitbrain.records import kinds
from gitbrain.records.fields import Event


class Entry(SimpleNamespace):
    id: str
    project: str
    title: str
    body: str
    status: str
    untrusted: bool
    """It comes from outside the reader's project, or from another author."""
    path: str | None
    kind: str
    type: str
    scope: str | None
    tags: list[str]
    created: str
    author: str | None
    origin: str | None
    """The name of the project that published or sent it."""
    why: str | None
    source: str | None
    confidence: str | float | None
    refs: list[str]
    supersedes: list[str]
    superseded_by: list[str]
    repeats: int
    rung: str
    """This and the next three are a memory's alone."""
    collective: bool
    drift: list[dict[str, str]]
    """Each ref whose file has changed or gone."""
    other_branch: dict[str, Any] | None
    """Where it was written on another branch: its `name`, and what it `superseded`."""
    events: list[Event]
    extra: dict[str, Any]
    """Header fields that gitbrain does not know."""

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "path" or value}

    def in_short(self, **more: Any) -> dict[str, Any]:
        """For where one record speaks of another."""
        return {name: getattr(self, name) for name in ("id", "project", "title", "status", "untrusted")} | more

    def having(self, **more: Any) -> "Entry":
        return Entry(**vars(self) | more)


def make_entry(stored: Stored, *, untrusted: bool, with_path: bool, origin: str | None) -> Entry:
    record, fields, kind = stored.record, stored.record.fields, stored.kind
    entry = Entry(
        id=record.id,
        project=stored.area.label,
        title=record.title,
        body=record.body,
        status=stored.status,
        untrusted=untrusted,
        path=stored.area.file(stored.path) if with_path else None,
        kind=kind.noun,
        type=fields.get("type", kinds.DEFAULT_TYPE if kind is kinds.MEMORY else kind.noun),
        origin=origin,
        **{name: fields.get(name) for name in ("scope", "created", "author", "why", "source", "confidence")},
        **{name: fields.get(name) for name in kind.own_fields if not name.startswith("origin")},
        **{name: fields.get(name, []) for name in ("tags", "refs", "supersedes", "events")},
        superseded_by=stored.superseded_by,
        repeats=len(record.events("repeated")),
        extra={name: value for name, value in fields.items() if name not in kind.fields},
    )
    vars(entry).update(kind.derived(record))
    return entry
