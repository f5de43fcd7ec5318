"""Measures as lines, charts and CSV."""

import csv
import io
from collections.abc import Iterator, Sequence
from datetime import datetime

from gitbrain.output import data, entries, safe
from gitbrain.records.kinds.measure import Reading
from gitbrain.records.results import Written

_BARS = "▁▂▃▄▅▆▇█"
_ARROWS = {"up": "↑", "down": "↓", "flat": "→", None: ""}
_CHART_ROWS, _CHART_COLUMNS = 6, 60
_COLUMNS = ("date", "value", "unit", "label", "note", "why", "source", "confidence", "ref", "scope", "id", "untrusted")


def sparkline(values: Sequence[float]) -> str:
    return "".join(_BARS[level - 1] for level in _levels(values, len(_BARS)))


def latest(entry: Reading) -> str:
    """A measure's line in a list."""
    trend = " ".join(filter(None, [_ARROWS[entry.direction], entry.trend, sparkline(entry.values)]))
    return " | ".join([entries.headline(entry), safe.line(standing(entry)), trend])


def standing(entry: Reading) -> str:
    text = f"{_amount(entry)} on {_day(entry)}"
    if entry.breach and entry.limit:
        text += f", {entry.breach}, its limit" + (f": {entry.limit['why'][:120]}" if entry.limit["why"] else "")
    return text


def series(readings: list[Reading], compact: bool) -> Iterator[str]:
    values = [reading.value for reading in readings][-_CHART_COLUMNS:]
    if len(values) > 1 and not compact:
        levels, labels = _levels(values, _CHART_ROWS * 8), {_CHART_ROWS - 1: f"{max(values):g}", 0: f"{min(values):g}"}
        width, stretch = max(map(len, labels.values())), min(3, _CHART_COLUMNS // len(values))
        for row in reversed(range(_CHART_ROWS)):
            cells = (f" {_BARS}"[min(8, max(0, level - row * 8))] * stretch for level in levels)
            yield f"{labels.get(row, ''):>{width}} |{''.join(cells)}".rstrip()
    yield from map(reading_line, readings)
    if not readings:
        yield "No readings in that period."


def reading_line(entry: Reading) -> str:
    details = filter(None, [f"{_amount(entry)} on {_day(entry)}", entry.label, entry.body])
    return " | ".join([entries.headline(entry), *(safe.line(text)[:200] for text in details)])


def outcome(written: Written, compact: bool) -> list[str]:
    verb = "Recorded" if written.action == "measure" else "Withdrew"
    return [f"{verb} {reading_line(written.entry.of(Reading))}", *entries.redaction_note(written.redacted)]


def as_csv(readings: list[Reading]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for reading in readings:
        cells = data.of(reading) | {"note": reading.body, "untrusted": "(untrusted)" if reading.untrusted else ""}
        writer.writerow([cells[name] if name in ("date", "value") else _inert(cells[name] or "") for name in _COLUMNS])
    return output.getvalue().removesuffix("\n")


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, and converts one that starts like a number."""
    text = safe.line(text)
    return f"'{text}" if text and (text[0] in "=+-@＝＋－＠" or text[0].isdigit()) else text


def _day(entry: Reading) -> str:
    return str(entry.date if len(entry.date) == 10 else entry.clock.local(datetime.fromisoformat(entry.date)).date())


def _amount(entry: Reading) -> str:
    return f"{entry.value} {entry.unit or ''}".rstrip()


def _levels(values: Sequence[float], steps: int) -> list[int]:
    # Halved first, so that the span of two huge numbers is still finite.
    low, span = min(values) / 2, max(values) / 2 - min(values) / 2
    return [1 + round((value / 2 - low) / span * (steps - 1)) if span else steps // 2 for value in values]
