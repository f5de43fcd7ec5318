"""Merging two versions of a record, field by field."""

from contextlib import suppress
from typing import Any

from gitbrain.base.errors import Unreadable
from gitbrain.base.text import encode_like
from gitbrain.merge.values import merge_lines, merge_sets
from gitbrain.records import header, recordfile
from gitbrain.records.conflicts import BODY, with_conflicts
from gitbrain.records.kind import Kind
from gitbrain.records.record import MAX_FILE_BYTES, Record, clean_body

NOTHING = Record({}, "")

_SETS = ("tags", "refs", "supersedes", "events")
# These may differ when two machines store the same record, so a merge picks one value, with no conflict.
_INCIDENTAL = ("created", "author", "agent", "session")


def merge_files(base: bytes | None, first: bytes, second: bytes, kind: Kind) -> bytes | None:
    """Merge two versions of a file. None if one cannot be parsed or the result is too large: then keep both."""
    try:
        # A value that does not fit its field, such as an ambiguous date, is merged as it was typed.
        flawed = {flaw.partition(":")[0] for side in (first, second) for flaw in recordfile.parse(side, kind).flaws}
        kind = kind.without(flawed)
        one, other = (recordfile.parse(content, kind) for content in (first, second))
        was, canvas = NOTHING, first
        with suppress(Unreadable):
            if base is not None:
                was = recordfile.parse(base, kind).record
                # Merged as text where that parses, so that both sides' comments survive.
                lines = _with_comments(*merge_lines(*map(recordfile.decode, (base, first, second))))
                recordfile.parse(lines.encode(), kind)
                canvas = encode_like(first, lines)
        merged = recordfile.revise(canvas, with_conflicts(*merge(was, one.record, other.record, kind)), kind)
        recordfile.parse(merged, kind)
    except Unreadable:
        return None
    return merged if len(merged) <= MAX_FILE_BYTES else None


def _with_comments(text: str, other: str) -> str:
    """The text, with the header comments that only the other has."""
    mine, theirs = header.split(text), header.split(other)
    if mine is None or theirs is None:
        return text
    present = text.split("\n")
    missing = [line + "\n" for line in theirs.header.split("\n") if line.startswith("#") and line not in present]
    return "".join([mine.opening, *missing, *mine[1:]])


def merge(base: Record, first: Record, second: Record, kind: Kind) -> tuple[Record, dict[str, Any]]:
    """The merged record, and the second side's values where both changed the same thing."""
    fields, overruled = {}, {}
    for name in first.fields | second.fields:
        was, one, other = (record.fields.get(name) for record in (base, first, second))
        value: Any
        if name in (*_SETS, *kind.sets) and all(isinstance(side, list | None) for side in (was, one, other)):
            value = merge_sets(was or [], one or [], other or []) or None
        elif one == other or other == was or (other is None and one != was):
            value = one
        elif one in (was, None):
            value = other
        elif (
            name in (*_INCIDENTAL, *kind.incidental) and was is None and isinstance(one, str) and isinstance(other, str)
        ):
            value = min(one, other)
        else:
            value, overruled[name] = one, other
        if value is not None:
            fields[name] = value
    body, other_body = map(clean_body, merge_lines(base.body, first.body, second.body))
    if other_body != body:
        overruled[BODY] = other_body
    return Record(fields, body), overruled
