"""Where a chart's points and lines go, in percent of its box."""

from datetime import date, datetime
from typing import Any, NamedTuple

from gitbrain.records.kinds.measure import Reading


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


def measure(readings: list[Reading], limit: dict[str, Any] | None) -> Chart:
    high, low = (limit[name] if limit else None for name in ("high", "low"))
    values = [reading.value for reading in readings]
    bounds = [bound for bound in (high, low) if bound is not None]
    least, most = min(values + bounds), max(values + bounds)
    times = [reading.clock.local(datetime.fromisoformat(reading.date)).timestamp() for reading in readings]
    # Readings taken at one moment are spread in their order.
    places = times if times[-1] - times[0] >= 60 else list(range(len(times)))
    dots = [
        Point(
            _share(place, places[0], places[-1]),
            100 - _share(reading.value, least, most),
            " ".join(
                filter(
                    None, [str(reading.value), reading.unit, "on", reading.clock.day_of(reading.date), reading.label]
                )
            ),
            (high is not None and reading.value > high) or (low is not None and reading.value < low),
        )
        for place, reading in zip(places, readings, strict=True)
    ]
    limits = [Point(0, 100 - _share(bound, least, most), _spelled(bound), True) for bound in bounds]
    ends = [Point(0, 100 - _share(level, least, most), _spelled(level)) for level in sorted({least, most})]
    levels = limits + [end for end in ends if all(abs(end.y - other.y) > 12 for other in limits)]
    first, last = (readings[end].clock.day_of(readings[end].date) for end in (0, -1))
    return Chart(" ".join(f"{dot.x},{dot.y}" for dot in dots), dots, levels, first, last)


def _spelled(number: Any) -> str:
    return f"{number:.7g}" if number == 0 or 0.001 <= abs(number) < 1e7 else f"{number:.3g}"


def _share(value: Any, low: Any, high: Any) -> float:
    # Halved first, so that the span of two huge numbers is still finite.
    return float(round(100 * ((value / 2 - low / 2) / (high / 2 - low / 2)), 2)) if high > low else 50
