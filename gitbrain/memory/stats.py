"""How much a project holds, and where."""

from collections import Counter
from typing import Any, Literal

from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.home.brain import Area, own_brain
from gitbrain.past import shown
from gitbrain.projects.view import View

_MOST_FACETS = 60


def stats(view: View) -> dict[str, Any]:
    rows = view.gather(Cache.counts_by_status_and_type, view.own)
    member = view.member
    site = view.resolution.site
    first_brain = own_brain(view.context, site.default_name) if site.in_checkout else view.shared
    by_status = {
        name: sum(n for status, _, n in rows if status == name) for name in ("live", "superseded", "retracted")
    }
    return {
        "project": view.name,
        "brain": member.brain.path if member else first_brain.path,
        "shared": member.brain.is_shared if member else None,
        "private": member is not None and member.project.private,
        "archived": member is not None and member.project.archived,
        "directory": view.resolution.place.directory if member else None,
        "memories": by_status.pop("live"),
        **by_status,
        "types": {type: n for status, type, n in rows if status == "live"},
        "global": view.count(Filter(), view.common),
        "offered": shown.lately(view),
    }


def live_counts(view: View, areas: list[Area]) -> list[tuple[Area, int]]:
    counts = view.gather(lambda cache: [(cache.area, cache.how_many(Filter()))], areas)
    return sorted(counts, key=lambda pair: (not pair[0].is_project, pair[0].label))


def growth(view: View, areas: list[Area]) -> list[tuple[str, int]]:
    """How many memories each day brought, in order."""
    days: Counter[str] = Counter()
    for moment, count in _tally(view, areas, "time").items():
        days[view.clock.day_of(moment)] += count
    return sorted(days.items())


def facets(view: View, areas: list[Area]) -> dict[str, list[str]]:
    """The commonest types and scopes."""
    tallies = {"types": _tally(view, areas, "type"), "scopes": _tally(view, areas, "scope")}
    return {
        name: sorted(value for value, _ in tally.most_common(_MOST_FACETS) if value) for name, tally in tallies.items()
    }


def _tally(view: View, areas: list[Area], by: Literal["type", "scope", "time"]) -> Counter[str]:
    return sum(view.gather(lambda cache: [cache.tally(by)], areas), Counter())
