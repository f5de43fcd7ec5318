"""How much a project holds, and where."""

from typing import Any

from gitbrain.projects.view import View
from gitbrain.store import kinds
from gitbrain.store.cache import Cache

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
