"""What happened in a period: episodes, and this project's recaps and finished tasks."""

import re
from typing import Any

from gitbrain.base import periods
from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import EVERYTHING, Filter
from gitbrain.memory import recall
from gitbrain.past import recaps
from gitbrain.past.recaps import Recap
from gitbrain.past.subject import subject_of
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry
from gitbrain.records.kinds.task import TASK, Task
from gitbrain.records.results import Hit, Page

_LOOKS_BACK = r"(?i)\b(?:did|was|were|had|have (?:we|i|you)|went|broke|got|made|done|\w{2,}[^e]ed)\b"
_RELATIVE = r"(?i)today|yesterday|this |last |past |ago|recently|lately"
# Words that ask what happened, whatever it was.
_DOING = terms.gist("happened done worked fixed changed finished completed ship shipped accomplished up summary recap")


def period_in(view: View, query: str) -> tuple[periods.Period, str] | None:
    """The period that a question looks back on, if it does, and what is left of its subject."""
    period = periods.find(query[:500], view.clock.today())
    if period is None:
        return None
    subject = " ".join(word for word in subject_of(period.rest).split() if terms.gist(word) - _DOING)
    # "the backup runs on monday" asks for a fact.
    is_weekday = re.fullmatch(r"(?i)(?:on )?(?!yester|to)\w+day", period.phrase)
    return None if subject and (is_weekday or not re.search(_LOOKS_BACK, period.rest)) else (period, subject)


def as_read(period: periods.Period) -> dict[str, Any]:
    return {"phrase": period.phrase, "from": period.first.isoformat(), "to": period.last.isoformat(), "applied": True}


def with_period(
    view: View, where: recall.Reach, wanted: Filter, by_words: Page[Hit], limit: int
) -> tuple[Page[Hit], dict[str, Any] | None]:
    """Add what happened in the period that the query names, if it does. Also returns how its phrase was read."""
    if (asked := period_in(view, where.query)) is None:
        return by_words, None
    period, subject = asked
    read = as_read(period)
    within = narrowed(view, wanted, period)
    found = _happened(view, where, wanted, within)
    if subject:
        texts = [f"{hit.entry.title} {hit.entry.body}" for hit in found]
        found = [found[place] for place in ranking.search_texts(texts, subject)]
        found += recall.recall(
            view, where._replace(query=subject), within._replace(except_types=("episode",)), limit
        ).entries
        if not found:
            return by_words, read | {"applied": False}
        before, after = _around(found, by_words.entries, terms.gist(f"{subject} {period.phrase}"))
    else:
        if set(wanted.types) - {"episode"}:
            others = view.select(within._replace(except_types=("episode",)), limit, where.areas)
            found += (Hit(entry, "") for entry in others.entries)
        named = _naming(view, where, wanted, period.phrase, limit)
        # Memories that contain the phrase come first, unless it is a relative one ("today") in a longer query.
        is_about_it = not terms.words(period.rest) or not re.search(_RELATIVE, period.phrase)
        before, after = (named, []) if is_about_it else ([], named)
        after += [] if terms.words(period.rest) else by_words.entries
    hits = {(hit.entry.project, hit.entry.id): hit for hit in [*before, *found, *after]}
    return Page(list(hits.values())[:limit], len(hits)), read


def narrowed(view: View, wanted: Filter, period: periods.Period) -> Filter:
    since, until = view.clock.read_bound(str(period.first)), view.clock.read_bound(str(period.last), end=True)
    return wanted._replace(
        since=max(since, wanted.since or since, key=lambda bound: bound.moment),
        until=min(until, wanted.until or until, key=lambda bound: bound.moment),
    )


def _naming(view: View, where: recall.Reach, wanted: Filter, phrase: str, limit: int) -> list[Hit]:
    """The memories, of any time, whose text holds the phrase."""
    bare = re.sub(r"(?i)^(?:in|over|during|on|from|since) ", "", phrase)
    return recall.recall(view, where._replace(query=bare), wanted, limit, strict=True).entries


def _around(found: list[Hit], by_words: list[Hit], asked: set[str]) -> tuple[list[Hit], list[Hit]]:
    """Split the word matches from outside the period into those to list before its results, and those after."""

    def held(hit: Hit) -> int:
        entry = hit.entry
        return len(asked & terms.gist(" ".join([entry.title, entry.body[:20_000], entry.why or "", *entry.tags])))

    bar, ids = max(map(held, found)), {hit.entry.id for hit in found}
    best = next((place for place, hit in enumerate(by_words) if hit.entry.id in ids), len(by_words))
    before, after = [], []
    for place, hit in enumerate(by_words):
        if hit.entry.id in ids or not held(hit):
            continue
        # An episode from another time is shown only if it holds more of the query's words than any in the period.
        if held(hit) > bar or (held(hit) == bar and place < best and hit.entry.type != "episode"):
            before.append(hit)
        elif hit.entry.type != "episode":
            after.append(hit)
    return before, after


def _happened(view: View, where: recall.Reach, wanted: Filter, within: Filter) -> list[Hit]:
    """The episodes, finished tasks and recaps that pass the filters, the latest first. Each has `at`."""
    assert within.since and within.until
    first, last = (bound.day or view.clock.day_of(bound.moment) for bound in (within.since, within.until))
    lately = wanted._replace(since=None, until=None, affirmed_since=min(within.since.moment, f"{first}T00:00:00Z"))
    own = [area for area in view.own if area in where.areas]
    stored: list[Entry] = []
    sessions: list[Recap] = []
    if not wanted.types or "episode" in wanted.types:
        # Global episodes are not a project's work, so they count only when no project is being searched.
        areas = [area for area in where.areas if area.is_project] or where.areas
        stored += view.select(lately._replace(types=("episode",)), EVERYTHING, areas).entries
    if own and not (wanted.types or wanted.rungs):
        stored += view.select(lately._replace(kind=TASK, live_only=False), EVERYTHING, own).entries
        sessions = [] if wanted.tags or wanted.scope else list(recaps.recaps(view))
    saved = {entry.source for entry in stored}
    found = []
    for entry in [*stored, *(recap for recap in sessions if f"recap {recap.id}" not in saved)]:
        if inside := [moment for moment in _moments(entry) if first <= _day(view, moment) <= last]:
            found.append(Hit(entry, " ".join(entry.body[:200].split()), at=max(inside)))
    return sorted(found, key=lambda hit: (hit.at, hit.entry.id), reverse=True)


def _moments(entry: Entry) -> list[str]:
    """When an episode happened, a task was finished, or a session worked."""
    if isinstance(entry, Recap):
        return [entry.created, *entry.moments]
    if isinstance(entry, Task):
        return _times_of(entry, "done") if entry.status == "done" or entry.repeat else []
    return [entry.created, *_times_of(entry, "repeated")]


def _times_of(entry: Entry, kind: str) -> list[str]:
    undone = {event.get("undoes") for event in entry.events}
    return [e["at"] for e in entry.events if e.get("kind") == kind and "at" in e and e.get("id", "") not in undone]


def _day(view: View, moment: str) -> str:
    try:
        return view.clock.day_of(moment)
    except ValueError:
        return ""
