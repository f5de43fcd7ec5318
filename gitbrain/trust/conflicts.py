"""Where two machines changed the same thing: list both values, and settle on one."""

from contextlib import suppress
from typing import Any

from gitbrain.base.errors import BadInput, GitbrainError, Unreadable
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.projects.view import View, printable_path
from gitbrain.projects.writer import write_beside
from gitbrain.records.conflicts import BODY, overruled_value
from gitbrain.records.record import Record
from gitbrain.records.results import Conflicted, Written
from gitbrain.trust import corrections


def in_records(view: View) -> list[Conflicted]:
    stored = view.gather(Cache.in_conflict, view.in_sight)
    found = [Conflicted(view.entry(one), _values(one.record)) for one in stored]
    for latest, other in (map(view.entry, pair) for pair in corrections.pairs(view)):
        both = {
            "field": corrections.FIELD,
            "current": latest.title,
            "other": f"{other.id} {other.title}",
            "id": other.id,
        }
        latest.untrusted |= other.untrusted
        found.append(Conflicted(latest, [both]))
    return found


def in_files(view: View) -> list[str]:
    """Second versions of files that could not be merged."""

    def question(caches: list[Cache]) -> list[str]:
        return [printable_path(cache.area, path) for cache in caches for path in cache.second_versions()]

    return view.ask(question, view.in_sight)


def in_project(view: View) -> list[dict[str, Any]]:
    return view.member.project.in_conflict if view.member else []


def resolve(view: View, id: str, field: str | None, *, take_other: bool) -> Written:
    """`field` narrows it to one field, or to one rival correction by its id."""
    stored = view.locate(id, None)
    others = corrections.of(view, stored.record.id) if field or not stored.record.events("conflict") else []
    if chosen := [other for other in others if field in (None, corrections.FIELD, other.record.id)]:
        if take_other and len(chosen) > 1:
            raise BadInput("ambiguous-value", "There are several other corrections.", "Resolve the one to keep, by id.")
        kept = chosen[0] if take_other else stored
        return corrections.settle(view, kept, [one for one in (stored, *others) if one is not kept])
    with write_beside(view, stored) as writer:

        def settle(record: Record) -> Record:
            events = [event for event in record.events("conflict") if field in (None, event.get("field"))]
            if not events:
                raise GitbrainError("no-conflict", f"{record.id} has no such conflict.", "See `gitbrain conflicts`.")
            if take_other and len({event.get("field") for event in events}) < len(events):
                hint = "Set the right one with `gitbrain edit`, then resolve without --other."
                raise BadInput("ambiguous-value", "There are several other values.", hint)
            for event in events:
                name, value = event.get("field", ""), overruled_value(event)
                if take_other and name != "id":
                    record = (
                        record._replace(body=str(value)) if name == BODY else _with_value(stored, record, name, value)
                    )
                record = record.with_event(writer.event("resolved", undoes=event.get("id")))
            return record

        return writer.finish("resolve", writer.revise(stored, settle))


def _with_value(stored: Stored, record: Record, name: str, value: Any) -> Record:
    """The value as it was typed, where the field is not this kind's or the value does not fit it."""
    if name in stored.kind.fields:
        with suppress(Unreadable):
            return record.updated(**{name: value})
    return record._replace(fields=record.fields | {name: value})


def _values(record: Record) -> list[dict[str, Any]]:
    if "sealed" in record.fields:
        return [{"field": "sealed", "current": "(a secret)", "other": "(a secret)"}]
    current = record.fields | {BODY: record.body}
    return [
        {"field": event.get("field"), "current": current.get(event.get("field", "")), "other": overruled_value(event)}
        for event in record.events("conflict")
    ]
