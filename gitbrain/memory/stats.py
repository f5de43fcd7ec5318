"""How much a project holds, and where."""

from collections import Counter
from typing import Any

from gitbrain.cache.rows import Cache
from gitbrain.home.brain import Area
from gitbrain.projects.view import View
from gitbrain.records import kinds

_MOST_FACETS = 60
_LIVE = "kind = ? AND status = 'live'", [kinds.MEMORY.folder]


def stats(view: View) -> dict[str, Any]:
    def tally(caches: list[Cache]) -> list[tuple[str, str, int]]:
        sql = "SELECT status, type, count(*) FROM records WHERE kind = ? GROUP BY 1, 2 ORDER BY 3 DESC, 2"
        return [row for cache in caches for row in cache.db.execute(sql, [kinds.MEMORY.folder])]

    rows = view.ask(tally, view.own)
    member = view.member
    site = view.resolution.site
    first_brain = view.home.own_brain(site.default_name) if site.in_checkout else view.home.shared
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
        "global": view.ask(lambda caches: sum(cache.count(*_LIVE) for cache in caches), view.common),
    }


def live_counts(view: View, areas: list[Area]) -> list[tuple[Area, int]]:
    counts = view.ask(lambda caches: [(cache.area, cache.count(*_LIVE)) for cache in caches], areas)
    return sorted(counts, key=lambda pair: (not pair[0].is_project, pair[0].label))


def growth(view: View, areas: list[Area]) -> list[tuple[str, int]]:
    """How many memories each day brought, in order."""
    return sorted(_tally(view, areas, "substr(created, 1, 10)").items())


def facets(view: View, areas: list[Area]) -> dict[str, list[str]]:
    """The commonest types and scopes."""
    tallies = {f"{column}s": _tally(view, areas, column) for column in ("type", "scope")}
    return {
        name: sorted(value for value, _ in tally.most_common(_MOST_FACETS) if value) for name, tally in tallies.items()
    }


def _tally(view: View, areas: list[Area], by: str) -> Counter[str]:
    sql = f"SELECT {by}, count(*) FROM records WHERE kind = ? GROUP BY 1"
    each = view.ask(
        lambda caches: [Counter(dict(cache.remembered(sql, kinds.MEMORY.folder))) for cache in caches], areas
    )
    return sum(each, Counter())
