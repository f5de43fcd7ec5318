"""Read measures: their readings in order of date, and how the latest stands against a limit."""

from itertools import pairwise
from typing import Any

from gitbrain.base import dates
from gitbrain.base.dates import Bound
from gitbrain.base.errors import GitbrainError
from gitbrain.cache.filters import Filter
from gitbrain.cache.rows import Cache, Stored
from gitbrain.projects.view import EVERYTHING, View
from gitbrain.records import kinds, numbers
from gitbrain.records.entry import Entry
from gitbrain.records.fields import clean_field

_SPARK_LENGTH = 16
_DETAILS = ("label", "why", "source", "confidence", "ref", "scope")


def clean_name(name: str) -> str:
    return str(clean_field("measure", name.encode(errors="replace").decode()))


def readings(view: View, name: str, limit: int, start: str | None = None, end: str | None = None) -> list[Entry]:
    """The last readings of a period, oldest first."""
    name = clean_name(name)
    first, last = dates.read_period(start, end, view.home.date_order)
    found = view.ask(
        lambda caches: [r for cache in caches for r in _latest(view, cache, name, limit, first, last)],
        view.own,
        kinds.MEASURE,
    )
    if not found and name not in _names(view):
        raise GitbrainError("not-found", "This project has no such measure.", "See `gitbrain measure list`.")
    return found[::-1]


def overview(view: View, *, only_limited: bool = False) -> list[Entry]:
    """Each measure's latest reading, with `values` before it, a `direction`, its `limit` and any `breach`."""
    limits = {entry.measure: entry for entry in view.select(Filter(kinds.LIMIT), EVERYTHING, view.own).entries}
    names = sorted(filter(None, limits)) if only_limited else _names(view)

    def question(caches: list[Cache]) -> list[Entry]:
        histories = (
            _latest(view, cache, name, 2 if only_limited else _SPARK_LENGTH) for cache in caches for name in names
        )
        return [_judged(history, limits.get(history[0].measure)) for history in histories if history]

    return view.ask(question, view.own, kinds.MEASURE) if names else []


def as_entry(view: View, stored: Stored, id: str) -> Entry:
    return _entries(view, stored)[id]


def _names(view: View) -> list[str]:
    sql = "SELECT DISTINCT parent FROM records WHERE kind = ? AND parent != '' ORDER BY parent"
    return view.ask(
        lambda caches: [name for c in caches for (name,) in c.db.execute(sql, [kinds.MEASURE.folder])],
        view.own,
        kinds.MEASURE,
    )


def _latest(
    view: View, cache: Cache, name: str, limit: int, first: Bound | None = None, last: Bound | None = None
) -> list[Entry]:
    found: list[tuple[Any, ...]] = []
    # A date with no time starts at the reader's midnight, which no index can know. So the two sorts are merged here.
    for is_day in (False, True):
        where, parameters = "name = ? AND is_day = ?", [name, is_day]
        for operator, bound in ((">=", first), ("<=", last)):
            if bound:
                where += f" AND date {operator} ?"
                parameters.append((bound.day or dates.local_day(bound.moment)) if is_day else bound.moment)
        sql = f"SELECT date, turn, id, n FROM readings WHERE {where} ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT {limit}"
        found += ((dates.start_of(date), *rest) for date, *rest in cache.db.execute(sql, parameters))
    rows = [(n, id) for *_, id, n in sorted(found, reverse=True)[:limit]]
    files = {n: _entries(view, next(cache.select("n = ?", [n]))) for n in {n for n, _ in rows}}
    return [files[n][id] for n, id in rows]


def _entries(view: View, stored: Stored) -> dict[str, Entry]:
    file = view.entry(stored)
    common = {"project": file.project, "title": file.measure, "status": "live", "path": file.path, "kind": "reading"}
    return {
        id: Entry(
            id=id,
            **common,
            body=event.get("note", ""),
            untrusted=event["by"].casefold() not in view.home.own_names if "by" in event else file.untrusted,
            origin=None,
            measure=file.measure,
            value=numbers.plain(value),
            unit=file.unit,
            date=date,
            author=event.get("by"),
            **{name: event.get(name) for name in _DETAILS},
        )
        for id, date, value, event in numbers.readings(stored.record)
    }


def _judged(history: list[Entry], limit: Entry | None) -> Entry:
    """With no limit, a number is never judged."""
    latest, values = history[0], [reading.value for reading in reversed(history)]
    direction = next(("up" if b > a else "down" if b < a else "flat" for a, b in pairwise(values[-2:])), None)
    judged: dict[str, Any] = {"values": values, "direction": direction, "limit": None, "breach": None, "trend": None}
    if limit:
        judged["limit"] = {name: getattr(limit, name) for name in ("high", "low", "better", "why")}
        if limit.high is not None and latest.value > limit.high:
            judged["breach"] = f"above {limit.high}"
        elif limit.low is not None and latest.value < limit.low:
            judged["breach"] = f"below {limit.low}"
        if limit.better and direction in ("up", "down"):
            judged["trend"] = "better" if direction == limit.better else "worse"
    return latest.having(**judged, untrusted=latest.untrusted or bool(limit and limit.untrusted))
