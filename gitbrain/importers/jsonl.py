"""Memories as JSON Lines, out and in."""

import io
import json
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple, NoReturn

from gitbrain.base.errors import GitbrainError, Unreadable
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.projects.view import View
from gitbrain.records.fields import read_fields
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.record import MAX_BYTES, Record, clean_body, is_generated_id, too_large

# JSON may spend six bytes on one character.
_MAX_LINE = 6 * MAX_BYTES
_MAX_REPORTED = 10
_COMPUTED = "project status untrusted path superseded_by repeats score loose snippet action redacted similar"


class Incoming(NamedTuple):
    where: str
    """For messages, such as "line 3"."""
    record: Record
    foreign_id: str | None
    """An id from some other system, which means nothing here."""
    gist: Record | None = None
    """The record before details such as extra header fields were added, or None if there are none.

    An import that only adds details to the same gist updates the memory in place.
    """

    def read_further(self, record: Record) -> "Incoming":
        return self if record == self.record else self._replace(record=record, gist=self.gist or self.record)


def export(view: View, *, from_global: bool = False) -> list[dict[str, Any]]:
    """Every memory as it is stored, retracted and superseded ones too."""

    def line(stored: Stored) -> dict[str, Any]:
        entry = view.entry(stored)
        known = MEMORY.known_in(MEMORY.typed(stored.record))
        computed = {"project": entry.project, "status": entry.status, "untrusted": entry.untrusted}
        return known | {"body": entry.body} | ({"extra": entry.extra} if entry.extra else {}) | computed

    def question(caches: list[Cache]) -> list[dict[str, Any]]:
        return [line(stored) for c in caches for stored in c.find(Filter(live_only=False))]

    return view.ask(question, view.common if from_global else view.own)


def read(stream: BinaryIO) -> list[Incoming]:
    """Read every line, or report the bad ones by number."""
    incoming, faults = [], []
    for number, line in enumerate(_lines(stream), 1):
        try:
            if found := _read_line(f"line {number}", line):
                incoming.append(found)
        except Unreadable as error:
            faults.append(f"line {number}: {error}")
            if len(faults) == _MAX_REPORTED:
                break
    if faults:
        raise nothing_imported(faults)
    return incoming


def nothing_imported(faults: list[str]) -> GitbrainError:
    from gitbrain.records.redact.redactor import redacted

    return GitbrainError(
        "bad-import",
        redacted(f"Nothing was imported: {'; '.join(faults)}."),
        'Each line must be one JSON object with a "title" or a "body". Correct the file, or give its --format.',
    )


def _lines(stream: BinaryIO) -> Iterator[str]:
    with io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape") as text:
        yield from iter(lambda: text.readline(_MAX_LINE + 1), "")


def _read_line(where: str, line: str) -> Incoming | None:
    if len(line) > _MAX_LINE:
        raise too_large(where.capitalize())
    try:
        text = line.encode().decode("utf-8-sig").strip()
        if not text:
            return None
        data = json.loads(text, parse_constant=_no_constant)
        if "\\ud" in text.lower():
            json.dumps(data, ensure_ascii=False).encode()
    except UnicodeError:
        raise Unreadable("it is not valid UTF-8") from None
    except json.JSONDecodeError as error:
        if text in ("[", "{"):
            raise Unreadable(
                "this is JSON spread over several lines (`jq -c '.[]'` makes JSON Lines of a list)"
            ) from None
        raise Unreadable(f"it is not JSON ({error.msg.removesuffix(' at')} at column {error.colno})") from None
    except (RecursionError, ValueError):
        raise Unreadable("it nests too deeply, or holds a number that cannot be stored") from None
    if not isinstance(data, dict):
        raise Unreadable("it is not a JSON object")
    incoming = from_mapping(where, data)
    if len(line) > MAX_BYTES // 4 and len(incoming.record.body.encode()) > MAX_BYTES:
        raise too_large(where.capitalize())
    return incoming


def from_mapping(where: str, data: dict[str, Any]) -> Incoming:
    _check_depth(data)
    is_ours = "untrusted" in data and "project" in data
    if is_ours:
        extra = data.pop("extra", None)
        data = {key: value for key, value in data.items() if key not in _COMPUTED.split()}
    body_key = next((key for key in data if key.strip().lower() == "body"), "body")
    body = data.pop(body_key, None)
    if isinstance(body, list | dict):
        raise Unreadable("body: expected text")
    id = data.get("id")
    foreign_id = None
    if id not in (None, "") and not (is_ours or is_generated_id(str(id))):
        foreign_id = data["original_id"] = str(data.pop("id"))
    # Rename another tool's `imported` field, or lines with the same value would pass for versions of one memory.
    if not is_ours and data.get("imported") is not None and "#" not in str(data["imported"]):
        data["original_imported"] = data.pop("imported")
    if is_ours and isinstance(extra, dict):
        data |= extra
    fields, flaws = read_fields({key.strip(): value for key, value in data.items() if value is not None}, MEMORY.fields)
    if flaws:
        raise Unreadable(flaws[0])
    record = Record(fields, clean_body("" if body is None else body if isinstance(body, str) else json.dumps(body)))
    if not record.body and "title" not in fields:
        raise Unreadable('it has neither "title" nor "body"')
    return Incoming(where, record, foreign_id)


def _no_constant(name: str) -> NoReturn:
    raise ValueError(name)


def _check_depth(value: Any, depth: int = 0) -> None:
    if depth > 18:
        raise Unreadable("it nests too deeply")
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, list | dict):
            _check_depth(item, depth + 1)
