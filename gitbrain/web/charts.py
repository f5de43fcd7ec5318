"""Where a chart's points and lines go, in percent of its box."""

import math
from datetime import date, datetime
from itertools import groupby
from typing import Any, NamedTuple

from gitbrain.base.dates import Clock
from gitbrain.records.kinds.measure import Reading

_COLUMNS = 500
_SIZES = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e4, "k"))


class Point(NamedTuple):
    x: float
    y: float
    label: str
    is_outside: bool = False


class Chart(NamedTuple):
    line: str
    """SVG points."""
    dots: list[Point]
    levels: list[Point]
    """The labelled horizontal lines. `is_outside` is set on those that are limits."""
    first_day: str
    last_day: str
    is_filled: bool = False


def growth(added: list[tuple[str, int]], today: date) -> Chart | None:
    """From each day's new memories, as steps up to today."""
    if not added:
        return None
    days = [date.fromisoformat(day).toordinal() for day, _ in added]
    start, end = days[0] - 1, max(days[-1], today.toordinal())
    total, count, steps = sum(number for _, number in added), 0, ["0,100"]
    for day, (_, number) in zip(days, added, strict=True):
        steps.append(f"{_share(day - 1, start, end)},{100 - _share(count, 0, total)}")
        count += number
        steps.append(f"{_share(day, start, end)},{100 - _share(count, 0, total)}")
    levels = [Point(0, 100 - _share(level, 0, total), f"{level:,}") for level in sorted({0, total // 2, total})]
    return Chart(" ".join([*steps, "100,0"]), [], levels, added[0][0], date.fromordinal(end).isoformat(), True)


def measure(values: list[tuple[str, float]], labels: list[str], limit: dict[str, Any] | None, clock: Clock) -> Chart:
    """From each reading's date and value. With `labels`, each has a dot."""
    high, low = (limit[name] if limit else None for name in ("high", "low"))
    bounds = [bound for bound in (high, low) if bound is not None]
    numbers = [value for _, value in values]
    ticks = _ticks(min(numbers + bounds), max(numbers + bounds))
    least, most = ticks[0], ticks[-1]
    times = [datetime.fromisoformat(clock.start_of(day) if len(day) == 10 else day).timestamp() for day, _ in values]
    # Readings taken at one moment are spread in their order.
    places = times if max(times) - min(times) >= 60 else list(range(len(times)))
    start, end = min(places), max(places)

    def point(place: int, label: str = "") -> Point:
        value = numbers[place]
        is_outside = (high is not None and value > high) or (low is not None and value < low)
        return Point(_share(places[place], start, end), 100 - _share(value, least, most), label, is_outside)

    # A long series is drawn by its lowest and highest value in each column, so that no spike is lost.
    columns = groupby(
        range(len(values)), key=lambda n: n if labels else int(_COLUMNS * (places[n] - start) / (end - start or 1))
    )
    extremes = (
        {min(found, key=numbers.__getitem__), max(found, key=numbers.__getitem__)}
        for found in (list(g) for _, g in columns)
    )
    line = " ".join(f"{dot.x},{dot.y}" for some in extremes for dot in map(point, sorted(some)))
    limits = [Point(0, 100 - _share(bound, least, most), _spelled(bound, 7), True) for bound in bounds]
    digits = next(digits for digits in range(3, 18) if len({_spelled(tick, digits) for tick in ticks}) == len(ticks))
    marks = [Point(0, 100 - _share(tick, least, most), _spelled(tick, digits)) for tick in ticks]
    levels = limits + [mark for mark in marks if all(abs(mark.y - other.y) > 12 for other in limits)]
    dots = [point(place, label) for place, label in enumerate(labels)]
    return Chart(line, dots, levels, clock.day_of(values[0][0]), clock.day_of(values[-1][0]))


def label_of(reading: Reading) -> str:
    return " ".join(
        filter(None, [str(reading.value), reading.unit, "on", reading.clock.day_of(reading.date), reading.label])
    )


def _ticks(least: float, most: float) -> list[float]:
    """A few round numbers that span the two."""
    if not 1e-300 < (rough := most / 3 - least / 3) < 1e300:
        return sorted({least, most})
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
    return sorted({step * count for count in range(math.floor(least / step), math.ceil(most / step) + 1)})


def _spelled(number: float, digits: int) -> str:
    """Short enough for an axis: 1,500, 12k, 3.5M."""
    size, letter = next(((size, letter) for size, letter in _SIZES if size <= abs(number) < 1e15), (1, ""))
    rounded = float(f"{number / (1000 if letter == 'k' else size):.{digits}g}")
    return f"{rounded:,.15g}{letter}"


def _share(value: Any, low: Any, high: Any) -> float:
    # Halved first, so that the span of two huge numbers is still finite.
    return float(round(100 * ((value / 2 - low / 2) / (high / 2 - low / 2)), 2)) if high > low else 50
