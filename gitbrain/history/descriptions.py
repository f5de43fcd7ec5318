"""Turn a change into the data that `log`, `diff` and the dashboard show."""

from typing import Any

from gitbrain.cache.rows import Stored
from gitbrain.projects.changes import MOST_RECORDS, MOVES, Change, RecordChange
from gitbrain.projects.view import View
from gitbrain.records.record import Record

_NOTHING = Record({}, "")
_BOOKKEEPING = ("id", "created", "author", "agent", "session", "origin", "origin_name", "events")


def describe(view: View, change: Change, *, in_full: bool) -> dict[str, Any]:
    heading = change.heading
    by_me = all(item.area.brain.counts_as_own(heading.author) for item in change.records[:1])
    records = [_record(view, item, heading.at, by_me, in_full) for item in change.records[:MOST_RECORDS]]
    data = {name: value for name, value in heading._asdict().items() if name != "only"}
    untrusted = not by_me or any(record["untrusted"] for record in records)
    omitted = len(change.records) - len(records) + change.unread
    return (
        data
        | {"untrusted": untrusted, "records": records, "omitted": omitted}
        | {"undoable": heading.verb not in MOVES, "alone": change.is_alone}
    )


def _record(view: View, item: RecordChange, at: str, by_me: bool, in_full: bool) -> dict[str, Any]:
    record = Record({"created": at} | item.record.fields, item.record.body)
    kind = item.area.kind_of(item.path) or item.area.kinds[0]
    entry = view.entry(Stored(item.area, item.path, record, kind.status(record), [], ""))
    before, after = item.before or _NOTHING, item.after or _NOTHING
    old, new = (side.fields | {"body": side.body or None} for side in (before, after))
    fields = {
        name: [old.get(name), new.get(name)]
        for name in sorted(old | new, key="body".__eq__)
        if old.get(name) != new.get(name)
    }
    old_events, new_events = (side.fields.get("events", []) for side in (before, after))
    events = [event for event in new_events if event not in old_events and event.get("field") != "sealed"]
    fields |= {"sealed": [value and "(a secret)" for value in fields["sealed"]]} if "sealed" in fields else {}
    fields = {name: values for name, values in fields.items() if name not in _BOOKKEEPING}
    data: dict[str, Any] = entry.in_short() | {"kind": entry.kind}
    data |= {"body": entry.body if in_full else "", "untrusted": entry.untrusted or not by_me, "action": item.action}
    data["unreadable"] = "unreadable" in record.fields
    data["changed"] = [*fields, *(event.get("kind", "event") for event in events)] if item.action == "changed" else []
    if item.action == "changed" and any(event not in new_events for event in old_events):
        data["changed"].append("events taken back")
    return data | ({"fields": fields, "events": events} if in_full else {})
