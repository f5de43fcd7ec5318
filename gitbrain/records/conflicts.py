"""The events in which a record keeps a value that a merge overruled."""

import json
from contextlib import suppress
from typing import Any

from gitbrain.records.fields import Event
from gitbrain.records.record import Record, derived_id

BODY = "body"


def with_conflicts(record: Record, overruled: dict[str, Any]) -> Record:
    """Keep each overruled value in an event, which stands until someone resolves it."""
    for name, value in overruled.items():
        is_plain = isinstance(value, str) and value == value.strip() and value
        spelled = {"value": value} if is_plain else {"json": json.dumps(value, ensure_ascii=False)}
        event = {"kind": "conflict", "field": name, **spelled}
        if not any(event.items() <= standing.items() for standing in record.events("conflict")):
            id = derived_id(json.dumps([event, sorted(record.undone)]))
            record = record.with_event({"id": id, **event})
    return record


def overruled_value(event: Event) -> Any:
    with suppress(KeyError, ValueError):
        return json.loads(event["json"])
    return event.get("value", "")
