"""What each page shows. Each function gives its template's values."""

from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from typing import Any

from gitbrain.base.errors import GitbrainError
from gitbrain.cache import model
from gitbrain.history import descriptions
from gitbrain.measures import series
from gitbrain.memory import recall, stats
from gitbrain.memory.search import Query, search
from gitbrain.moments.brief import compose
from gitbrain.output import briefs, data
from gitbrain.projects import changes
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry
from gitbrain.records.kinds.memory import RUNGS, Memory
from gitbrain.records.kinds.secret import SECRET
from gitbrain.records.kinds.trait import TRAIT
from gitbrain.records.record import is_generated_id
from gitbrain.records.results import Hit, Page
from gitbrain.sharing import notes
from gitbrain.sync import outcomes
from gitbrain.tasks import lists
from gitbrain.trust import conflicts, standing
from gitbrain.trust import review as reviewing
from gitbrain.web import charts
from gitbrain.web.place import PAGE_SIZE, Place

Values = dict[str, Any]
_UNLISTED = (SECRET.noun, TRAIT.noun)
_MOST_SEARCHED = 600
_MOST_READINGS = 120
_MEASURES_TO_A_PAGE = 8
_MOST_HISTORY = 20


def overview(place: Place) -> Values:
    view = place.view
    if place.is_all:
        values: Values = {"counts": stats.live_counts(view, place.areas)}
    else:
        brief = compose(view, None, lambda brief: len(briefs.for_agent(brief)), is_shown_to_agent=False)
        values = {"brief": brief, "stats": stats.stats(view), "changes": _changes(view, None, 8)}
        values |= {"open_tasks": lists.tasks(view, 0).total, "notes": notes.inbox(view, 0).total}
    growth = stats.growth(view, place.areas if place.is_all else view.own)
    return values | {
        "growth": charts.growth(growth, view.clock.today()),
        "sync": outcomes.states(view, every=place.is_all and place.sees_all),
    }


def memories(place: Place, only_type: str | None = None) -> Values:
    view, asked = place.view, place.query
    rung = asked.get("rung") if asked.get("rung") in RUNGS else None
    given: Values = {"type": only_type or asked.get("type") or None, "scope": asked.get("scope"), "rung": rung}
    wanted = recall.make_filter(view, include_retracted="ended" in asked, **given)
    areas = [area for area in place.areas if asked.get("project", "") in ("", area.label)]
    if text := asked.get("q", "").lstrip():
        limit = min(place.skipped + PAGE_SIZE, _MOST_SEARCHED)
        found = search(view, Query(text, wanted, limit, semantic=None, areas=areas, is_being_typed=True)).page
        named = _found(place, [text.strip()]) if not found.entries and is_generated_id(text.strip()) else []
        found = Page([_with_opening(entry) for entry in named if entry.kind == "memory"], 1) if named else found
        page, total = Page(found.entries[place.skipped :], min(found.total, _MOST_SEARCHED)), found.total
    else:
        newest = view.newest(wanted, place.skipped, PAGE_SIZE, areas)
        page, total = Page(list(map(_with_opening, newest.entries)), newest.total), newest.total
    return {
        "found": page,
        "total": total,
        "only_type": only_type,
        "facets": stats.facets(view, areas),
        "rungs": RUNGS,
    }


def record(place: Place, id: str) -> Values:
    view = place.view
    entry = standing.show(view, id, all_projects=place.is_all)
    if entry.kind in _UNLISTED:
        raise GitbrainError("not-found", "The dashboard does not show that.", "Use the command line.")
    in_sight = entry.kind != "memory" or entry.project in (view.name, "global")
    values: Values = {
        "entry": entry,
        "fields": data.of(entry),
        "in_sight": in_sight,
        "history": _changes(view, entry.id, _MOST_HISTORY) if in_sight else [],
    }
    if isinstance(entry, Memory):
        values["entry"] = standing.climb(view, entry)
        values |= {"supersedes": _found(place, entry.supersedes), "superseded_by": _found(place, entry.superseded_by)}
    values["is_in_conflict"] = any(other.entry.id == entry.id for other in conflicts.in_records(view))
    if entry.kind == "goal":
        values["plan"] = lists.tasks(view, 200, everything=True, goal=entry.id)
    return values | {"rungs": RUNGS[:-1]}


def tasks(place: Place) -> Values:
    counts = lists.counts_by_state(place.view)
    state = place.query.get("state") if place.query.get("state") in counts else "open"
    found = lists.in_state(place.view, str(state), place.skipped, PAGE_SIZE)
    return {"counts": counts, "state": state, "found": found, "goals": lists.goals(place.view, 20)}


def leads(place: Place) -> Values:
    """A page holds the next few of every stage."""
    every = lists.leads(place.view, everything=True)
    stages = {stage: list(group) for stage, group in groupby(every, key=lambda lead: lead.stage or "new")}
    shown = {
        stage: Page(found[place.skipped : place.skipped + PAGE_SIZE], len(found)) for stage, found in stages.items()
    }
    return {"stages": shown, "longest": max(map(len, stages.values()), default=0)}


def inbox(place: Place) -> Values:
    return {"found": notes.inbox(place.view, PAGE_SIZE, include_done="done" in place.query, skipped=place.skipped)}


def measures(place: Place) -> Values:
    every = series.overview(place.view)
    shown = every[(place.page - 1) * _MEASURES_TO_A_PAGE :][:_MEASURES_TO_A_PAGE]
    drawn = [
        (latest, charts.measure(series.readings(place.view, latest.measure, _MOST_READINGS), latest.limit))
        for latest in shown
    ]
    return {"measures": drawn, "total": len(every), "size": _MEASURES_TO_A_PAGE}


def review(place: Place) -> Values:
    view = place.view
    found = reviewing.review(view, 10, skipped=(place.page - 1) * 10, may_lag=True, with_past=False)
    disputed = conflicts.in_records(view)
    values = {
        "conflicts": disputed[(place.page - 1) * 10 :][:10],
        "files": conflicts.in_files(view),
        "own": conflicts.in_project(view),
    }
    return values | {
        "review": found,
        "reasons": reviewing.REASONS,
        "longest": max([len(disputed), *found.totals.values()]),
    }


def prepare(place: Place) -> None:
    model.preload(place.view.home)
    changes.read_headings(place.view)
    reviewing.review(place.view, 1, with_past=False)


def _changes(view: View, id: str | None, limit: int) -> list[Values]:
    found = (
        descriptions.describe(view, change, in_full=id is not None)
        for change in changes.log(view, id, None, None, limit, most_records=5)
    )
    return [change for change in found if not any(record["kind"] in _UNLISTED for record in change["records"])]


def _with_opening(entry: Entry) -> Hit:
    """The entry as a hit, whose snippet is its first paragraph of prose that is not its title."""
    prose = (
        part for part in entry.body[:3000].split("\n\n") if not part.startswith(("#", "|", "```", entry.title[:60]))
    )
    return Hit(entry, recall.snippet(entry.reworded(body=next(prose, "")), []))


def _found(place: Place, ids: list[str]) -> list[Entry]:
    found = []
    for id in ids[:20]:
        with suppress(GitbrainError):
            found.append(place.view.get(id, all_projects=place.is_all))
    return found


IN_ALL: dict[str, tuple[str, Callable[[Place], Values]]] = {
    "": ("overview", overview),
    "memories": ("memories", memories),
    "patterns": ("memories", lambda place: memories(place, "pattern")),
    "directives": ("memories", lambda place: memories(place, "directive")),
}
"""Each page's path, with its template and its values."""
IN_PROJECT = IN_ALL | {page.__name__: (page.__name__, page) for page in (tasks, leads, inbox, measures, review)}
