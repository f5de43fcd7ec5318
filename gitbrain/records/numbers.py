"""Numbers as people type them, and the readings that a measure's record holds."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress

from gitbrain.base import dates
from gitbrain.base.errors import Unreadable
from gitbrain.records.fields import Event
from gitbrain.records.record import Record, derived_id


def read_number(text: str) -> float:
    text = re.sub(r"(?<=\d)[ _'\xa0\u202f](?=\d{3}(?!\d))", "", text.strip().replace("\u2212", "-"))
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise Unreadable(f"{text} could be {text.replace(',', '')} or {text.replace(',', '.')}")
    if re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+\.\d+|[-+]?\d{1,3}(,\d{3}){2,}", text):
        text = text.replace(",", "")
    elif re.fullmatch(r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d+),\d+|[-+]?[1-9]\d{0,2}(\.\d{3}){2,}", text):
        text = text.replace(".", "").replace(",", ".")
    if not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text) or not math.isfinite(float(text)):
        raise Unreadable(f"{text[:40]!r} is not a finite number")
    if text.lstrip("+-").isdigit() and int(text) != int(float(text)):
        raise Unreadable(f"{text[:40]} has more digits than can be kept exactly")
    return float(text)


def plain(number: float) -> float | int:
    """20, not 20.0."""
    return int(number) if number == int(number) and abs(number) <= 2**53 else number


def readings(record: Record) -> Iterator[tuple[str, str, float, Event]]:
    """The id, date and value of each reading that stands and can be read."""
    undone = record.undone
    for event in record.events("reading"):
        with suppress(Unreadable):
            if (reading := _read(event))[0] not in undone:
                yield reading


def flaws(record: Record) -> Iterator[str]:
    for event in record.events("reading"):
        try:
            _read(event)
        except Unreadable as error:
            yield f"a reading is left out: {error}"


def _read(event: Event) -> tuple[str, str, float, Event]:
    id = event.get("id") or derived_id(repr(sorted(event.items())))
    written = event.get("date") or event.get("at", "")
    # A date with no time stays one, and is that day in every time zone.
    date = dates.read_stored(written)[: 20 if ":" in written else 10]
    return id, date, read_number(event.get("value", "")), event
