"""What each page shows. Each function gives its template's values."""

import math
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from itertools import groupby
from typing import Any

from gitbrain.base.errors import GitbrainError
from gitbrain.cache import model
from gitbrain.cache.filters import Filter
from gitbrain.history import descriptions, undo
from gitbrain.history import sessions as agents
from gitbrain.home.brain import Area
from gitbrain.measures import series
from gitbrain.memory import recall, stats
from gitbrain.memory.search import Query, search
from gitbrain.moments.brief import compose
from gitbrain.output import briefs, data
from gitbrain.past.turns import Turn
from gitbrain.projects import changes
from gitbrain.projects.changes import Change
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry
from gitbrain.records.kinds.measure import Reading
from gitbrain.records.kinds.memory import MEMORY, RULES, RUNGS, Memory
from gitbrain.records.kinds.secret import SECRET
from gitbrain.records.kinds.task import TASK
from gitbrain.records.kinds.trait import TRAIT
from gitbrain.records.record import is_generated_id
from gitbrain.records.results import Hit, Page
from gitbrain.sharing import notes
from gitbrain.sync import outcomes
from gitbrain.tasks import lists
from gitbrain.trust import conflicts, pairs, standing
from gitbrain.trust import review as reviewing
from gitbrain.web import actions, charts
from gitbrain.web.place import PAGE_SIZE, Place

Values = dict[str, Any]
_UNLISTED = (SECRET.noun, TRAIT.noun)
_MOST_SEARCHED = 600
_MOST_DOTS, _MOST_OF_THE_PAST, _REVIEWED = 120, 5, 10
_PERIODS = {
    "": ("All", 0),
    "year": ("A year", 365),
    "quarter": ("90 days", 90),
    "month": ("30 days", 30),
    "week": ("7 days", 7),
}
_MEASURES_TO_A_PAGE = 8
_MOST_HISTORY, _MOST_OF_A_SESSION = 20, 100
_USUAL_TYPES = ("fact", "decision", "constraint", "gotcha", "pattern", "directive", "schema", "episode")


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
    given: Values = {"type": only_type or asked.get("type") or None, "rung": rung}
    wanted = recall.make_filter(view, include_retracted="ended" in asked, **given)
    wanted = wanted._replace(
        within_scope=asked.get("scope", ""), statuses=("superseded", "retracted") if "ended" in asked else ()
    )
    past: list[Hit] = []
    areas = [area for area in place.areas if asked.get("project", "") in ("", area.label)]
    if text := asked.get("q", "").lstrip():
        page, total = _searched(place, text, wanted, areas)
        if wanted == Filter() and place.page == 1 and not place.is_all and view.home.setting("past"):
            past = search(view, Query(text, limit=_MOST_OF_THE_PAST, areas=view.own, in_past=True)).page.entries
    else:
        newest = view.newest(wanted, place.skipped, PAGE_SIZE, areas)
        page, total = Page(list(map(_with_opening, newest.entries)), newest.total), newest.total
    return {
        "found": page,
        "total": total,
        "past": past,
        "last_page": _last(page.total),
        "only_type": only_type,
        "facets": stats.facets(view, areas),
        "rungs": RUNGS,
    }


def _searched(place: Place, text: str, wanted: Filter, areas: list[Area]) -> tuple[Page[Hit], int]:
    """This page of the matches, out of those that can be paged to, and how many match in all."""
    limit = min(place.skipped + PAGE_SIZE, _MOST_SEARCHED)
    found = search(place.view, Query(text, wanted, limit, semantic=None, areas=areas, is_being_typed=True)).page
    if not found.entries and is_generated_id(text.strip()) and (named := _found(place, [text.strip()])):
        found = Page([_with_opening(entry) for entry in named if entry.kind == "memory"], 1)
    reachable = len(found.entries) if len(found.entries) < limit else min(found.total, _MOST_SEARCHED)
    return Page(found.entries[place.skipped :], reachable), found.total


def record(place: Place, id: str) -> Values:
    view = place.view
    entry = standing.show(view, id, all_projects=place.is_all)
    if entry.kind in _UNLISTED:
        raise GitbrainError("not-found", "The dashboard does not show that.", "Use the command line.")
    in_sight = not isinstance(entry, Turn) and (entry.kind != "memory" or entry.project in (view.name, "global"))
    values: Values = {
        "entry": entry,
        "fields": data.of(entry),
        "in_sight": in_sight,
        "history": _changes(view, entry.id, _MOST_HISTORY) if in_sight else [],
    }
    if isinstance(entry, Memory):
        values["entry"] = standing.climb(view, entry)
        values |= {"supersedes": _found(place, entry.supersedes), "superseded_by": _found(place, entry.superseded_by)}
        values["rivals"] = pairs.around(view, entry.id) if in_sight and entry.status == "live" else []
    values["is_in_conflict"] = any(other.entry.id == entry.id for other in conflicts.in_records(view))
    if entry.kind == "goal":
        values["plan"] = lists.tasks(view, 200, everything=True, goal=entry.id)
    return values | {"rungs": RUNGS[:-1]}


def write(place: Place, action: str, id: str, origin: str) -> Values:
    """The form that adds, edits or supersedes a memory. `origin` is the id of what a new one comes of."""
    entry = place.view.get(id, MEMORY).of(Memory) if action != "add" else None
    typed = actions.as_typed(entry) if entry else actions.Form("").typed
    typed |= {"why": ""} if action == "supersede" else {}
    source = standing.show(place.view, origin) if origin else None
    types = sorted({*_USUAL_TYPES, *stats.facets(place.view, place.view.own)["types"]})
    return {"action": action, "entry": entry, "typed": typed, "source": source, "types": types, "rules": RULES}


def sessions(place: Place) -> Values:
    found, total = agents.summaries(place.view, place.skipped, PAGE_SIZE)
    return {"found": found, "last_page": _last(total)}


def session(place: Place, key: str) -> Values:
    summary, offers, stored = agents.account(place.view, key)
    return {
        "session": summary,
        "offers": offers,
        "stored": stored,
        "changes": _described(place.view, stored[:_MOST_OF_A_SESSION], in_full=False),
        "outlook": undo.outlook(place.view, stored),
    }


def tasks(place: Place) -> Values:
    counts = lists.counts_by_state(place.view)
    state = place.query.get("state") if place.query.get("state") in counts else "open"
    found = lists.in_state(place.view, str(state), place.skipped, PAGE_SIZE)
    to_chase = (
        lists.due(place.view, TASK, PAGE_SIZE, ("waiting",)).entries if (state, place.page) == ("open", 1) else []
    )
    values = {"counts": counts, "state": state, "found": found, "to_chase": to_chase}
    return values | {"goals": lists.goals(place.view, 20), "last_page": _last(found.total)}


def leads(place: Place) -> Values:
    """A page holds the next few of every stage."""
    every = lists.leads(place.view, everything=True)
    stages = {stage: list(group) for stage, group in groupby(every, key=lambda lead: lead.stage or "new")}
    shown = {
        stage: Page(found[place.skipped : place.skipped + PAGE_SIZE], len(found)) for stage, found in stages.items()
    }
    return {"stages": shown, "last_page": _last(max(map(len, stages.values()), default=0))}


def inbox(place: Place) -> Values:
    found = notes.inbox(place.view, PAGE_SIZE, include_done="done" in place.query, skipped=place.skipped)
    return {"found": found, "last_page": _last(found.total)}


def measures(place: Place) -> Values:
    view, every = place.view, series.overview(place.view)
    period = place.query.get("period", "") if place.query.get("period") in _PERIODS else ""
    first = str(view.clock.today() - timedelta(days=_PERIODS[period][1] - 1)) if period else None
    shown = every[(place.page - 1) * _MEASURES_TO_A_PAGE :][:_MEASURES_TO_A_PAGE]
    drawn = [(latest, *_chart(view, latest, first)) for latest in shown]
    return {
        "measures": drawn,
        "period": period,
        "periods": _PERIODS,
        "last_page": _last(len(every), _MEASURES_TO_A_PAGE),
    }


def _chart(view: View, latest: Reading, first_day: str | None) -> tuple[charts.Chart | None, int]:
    """Also returns how many readings it has."""
    readings = series.readings(view, latest.measure, _MOST_DOTS + 1, first_day)
    values, labels = [(one.date, one.value) for one in readings], list(map(charts.label_of, readings))
    if len(readings) > _MOST_DOTS:
        values, labels = series.values_since(view, latest.measure, first_day), []
    return charts.measure(values, labels, latest.limit, view.clock) if values else None, len(values)


def review(place: Place) -> Values:
    view, skipped = place.view, (place.page - 1) * _REVIEWED
    found, disputed = reviewing.review(view, _REVIEWED, skipped, may_lag=True), conflicts.in_records(view)
    shown = disputed[skipped:][:_REVIEWED]
    corrections = [value["id"] for one in shown for value in one.conflicts if "id" in value]
    return {
        "conflicts": shown,
        "corrections": {entry.id: entry for entry in _found(place, corrections)},
        "files": conflicts.in_files(view),
        "own": conflicts.in_project(view),
        "review": found,
        "last_page": _last(max([len(disputed), *found.totals.values()]), _REVIEWED),
    }


def prepare(place: Place) -> None:
    model.preload(place.view.home)
    changes.read_headings(place.view)
    reviewing.review(place.view, 1)


def _last(total: int, size: int = PAGE_SIZE) -> int:
    return max(1, math.ceil(total / size))


def _changes(view: View, id: str | None, limit: int) -> list[Values]:
    return _described(view, changes.log(view, id, None, None, limit, most_records=5), in_full=id is not None)


def _described(view: View, found: list[Change], *, in_full: bool) -> list[Values]:
    every: list[Values] = [descriptions.describe(view, change, in_full=in_full) for change in found]
    for described, change in zip(every, found, strict=True):
        described["outlook"] = undo.outlook(view, [change])
    return [change for change in every if not any(record["kind"] in _UNLISTED for record in change["records"])]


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


_IN_ALL: dict[str, tuple[str, Callable[[Place], Values]]] = {
    "": ("overview", overview),
    "memories": ("memories", memories),
    "patterns": ("memories", lambda place: memories(place, "pattern")),
    "directives": ("memories", lambda place: memories(place, "directive")),
}
"""Each tab's path, with its template and its values."""
_IN_PROJECT = _IN_ALL | {
    page.__name__: (page.__name__, page) for page in (tasks, leads, inbox, measures, sessions, review)
}


def tabs(place: Place) -> dict[str, tuple[str, Callable[[Place], Values]]]:
    return _IN_ALL if place.is_all else _IN_PROJECT


def at(place: Place, path: str) -> tuple[str, Values]:
    """A page's template and its values."""
    page, _, id = path.partition("/")
    if page == "record":
        return page, record(place, id)
    if page == "session" and not place.is_all:
        return page, session(place, id)
    if page in actions.WRITING and not place.is_all:
        return "write", write(place, page, id, place.query.get("from", ""))
    if path not in tabs(place):
        raise GitbrainError("not-found", "There is no such page.", "Choose one from the list.")
    template, values = tabs(place)[path]
    return template, values(place)
