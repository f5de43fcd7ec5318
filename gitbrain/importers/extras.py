"""Keep whatever else a source says of a memory, without letting it steer gitbrain."""

import json
import os
import re
from collections.abc import Container, Mapping
from contextlib import suppress
from typing import Any

from gitbrain.base.errors import Unreadable
from gitbrain.importers.jsonl import Incoming
from gitbrain.records.fields import EMPTY, clean_field, field_name
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.record import MAX_BYTES, Record

ROOM = MAX_BYTES - 9999
"""What a source may fill of a record. The rest is for the fields that gitbrain adds."""
_RESERVED = {*MEMORY.fields, "status"}
_FORMS = {
    "why": r"(?s).+",
    "scope": r"[\w./-]+(:[\w./-]+)*",
    "confidence": r"(?i)low|medium|high|0?\.\d{1,9}|0|1(\.0+)?",
}
_DEEPEST, _LONGEST = 12, 10_000


def kept(item: Incoming, said: Mapping[str, Any]) -> Incoming:
    """Add the source's other fields. One that it may not set, or with a bad value, is kept as `original_NAME`."""
    fields = dict(item.record.fields)
    for key, value in said.items():
        if value in EMPTY:
            continue
        name = field_name(key.strip(), MEMORY.fields)
        if (taken := _taken(name, value, fields)) not in EMPTY:
            fields[name] = taken
        else:
            fields[free_name(f"original_{name}" if name in _RESERVED else name, fields)] = storable(value)
    if fields == item.record.fields:
        return item
    require_room(record := Record(fields, item.record.body))
    return item.read_further(record)


def require_room(record: Record) -> None:
    size = len(json.dumps(record.fields, ensure_ascii=False)) + len(record.body)
    if size > ROOM // 4 and len((json.dumps(record.fields) + record.body).encode(errors="replace")) > ROOM:
        raise Unreadable("it is over the limit of 1 MB for a record")


def free_name(name: str, used: Container[str]) -> str:
    while name in used:
        name = f"original_{name}"
    return name


def _taken(name: str, value: Any, fields: dict[str, Any]) -> Any:
    """The value for one of gitbrain's fields, if a source may set it so."""
    with suppress(Unreadable):
        if name in _FORMS and name not in fields and re.fullmatch(_FORMS[name], str(value)):
            return clean_field(name, value)
        if name == "tags" or (name == "refs" and all(map(_is_ref, clean_field(name, value)))):
            return clean_field(name, [*fields.get(name, ()), *clean_field(name, value)])
    return None


def _is_ref(ref: str) -> bool:
    """A URL, or a path that stays inside the project."""
    return bool(re.fullmatch(r"\w+://\S+|\w[\w./:#@+-]*|\.[\w/][\w./:#@+-]*", ref)) and (
        "://" in ref or not (os.path.isabs(ref) or ".." in ref)
    )


def storable(value: Any) -> Any:
    """A list or mapping that is too long or too deep for a header is kept as JSON text."""
    if not isinstance(value, list | dict):
        return value
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) > _LONGEST or _is_deeper(value, _DEEPEST) else value


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, list | dict):
        return False
    return levels == 0 or any(_is_deeper(v, levels - 1) for v in (value.values() if isinstance(value, dict) else value))
