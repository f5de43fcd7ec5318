"""Read measures: their readings in order of date, and how the latest stands against a limit."""

from itertools import pairwise

from gitbrain.base.dates import Bound
from gitbrain.base.errors import GitbrainError
from gitbrain.cache.filters import EVERYTHING, Filter
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.projects.view import View
from gitbrain.records.entry import Standing
from gitbrain.records.kind import Value
from gitbrain.records.kinds.limit import LIMIT, Limit
from gitbrain.records.kinds.measure import MEASURE, Reading

_SPARK_LENGTH = 16


def clean_name(name: str) -> str:
    return str(MEASURE.clean("measure", name.encode(errors="replace").decode()))


def readings(view: View, name: str, limit: int, start: str | None = None, end: str | None = None) -> list[Reading]:
    """The last readings of a period, oldest first."""
    name = clean_name(name)
    first, last = view.clock.read_period(start, end)
    found = view.gather(lambda cache: _latest(view, cache, name, limit, first, last), view.own, MEASURE)
    if not found and name not in _names(view):
        raise GitbrainError("not-found", "This project has no such measure.", "See `gitbrain measure list`.")
    return found[::-1]


def values_since(view: View, name: str, day: str | None) -> list[tuple[str, float]]:
    """Only each reading's date and value, which is quick for a long series."""
    start = view.clock.start_of(day) if day else ""
    found = view.gather(lambda cache: cache.values_since(name, start[:10]), view.own, MEASURE)
    return [(date, value) for date, value in found if date >= (day or "" if len(date) == 10 else start)]


def overview(view: View, *, only_limited: bool = False) -> list[Reading]:
    """Each measure's latest reading, with `values` before it, a `direction`, its `limit` and any `breach`."""
    limits = {entry.measure: entry for entry in view.select(Filter(LIMIT), EVERYTHING, view.own).of(Limit).entries}
    names = sorted(filter(None, limits)) if only_limited else _names(view)

    def question(caches: list[Cache]) -> list[Reading]:
        histories = (
            _latest(view, cache, name, 2 if only_limited else _SPARK_LENGTH) for cache in caches for name in names
        )
        return [_judged(history, limits.get(history[0].measure)) for history in histories if history]

    return view.ask(question, view.own, MEASURE) if names else []


def in_file(view: View, stored: Stored) -> dict[str, Reading]:
    """By their ids."""
    file = view.entry(stored)

    def reading(value: Value) -> Reading:
        by = value[3].get("by")
        is_untrusted = not stored.area.brain.counts_as_own(by) if by else file.untrusted
        return Reading(value, file, Standing(file.project, "live", view.clock, is_untrusted, path=file.path))

    return {value[0]: reading(value) for value in MEASURE.readings(stored.record)}


def _names(view: View) -> list[str]:
    return view.gather(lambda cache: cache.parents(MEASURE), view.own, MEASURE)


def _latest(
    view: View, cache: Cache, name: str, limit: int, first: Bound | None = None, last: Bound | None = None
) -> list[Reading]:
    found = cache.latest_readings(name, limit, view.clock, first, last)
    files = {row: in_file(view, cache.at(row)) for row in {row for row, _ in found}}
    return [files[row][id] for row, id in found]


def _judged(history: list[Reading], limit: Limit | None) -> Reading:
    """The latest, with how the series stands. With no limit, a number is never judged."""
    latest = history[0]
    latest.values = [reading.value for reading in reversed(history)]
    steps = pairwise(latest.values[-2:])
    latest.direction = next(("up" if b > a else "down" if b < a else "flat" for a, b in steps), None)
    latest.limit = latest.breach = latest.trend = None
    if limit:
        latest.limit = {"high": limit.high, "low": limit.low, "better": limit.better, "why": limit.why}
        latest.untrusted |= limit.untrusted
        if limit.high is not None and latest.value > limit.high:
            latest.breach = f"above {limit.high}"
        elif limit.low is not None and latest.value < limit.low:
            latest.breach = f"below {limit.low}"
        if limit.better and latest.direction in ("up", "down"):
            latest.trend = "better" if latest.direction == limit.better else "worse"
    return latest
