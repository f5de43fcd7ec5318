"""What happened in a period: episodes, and this project's recaps and finished tasks."""

import re
from datetime import date
from typing import Any

from gitbrain.base import dates, periods
from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import Filter
from gitbrain.memory import recall
from gitbrain.moments.gate import subject_of
from gitbrain.past import recaps
from gitbrain.projects.view import EVERYTHING, Page, View
from gitbrain.records import kinds
from gitbrain.records.entry import Entry

_LOOKS_BACK = r"(?i)\b(?:did|was|were|had|have (?:we|i|you)|went|broke|got|made|done|\w{2,}[^e]ed)\b"
_RELATIVE = r"(?i)today|yesterday|this |last |past |ago|recently|lately"
# Words that ask what happened, whatever it was.
_DOING = terms.gist("happened done worked fixed changed finished completed ship shipped accomplished up summary recap")


def with_period(
    view: View, where: recall.Reach, wanted: Filter, by_words: Page, limit: int
) -> tuple[Page, dict[str, Any] | None]:
    """Add what happened in the period that the query names, if it does. Also returns how its phrase was read."""
    period = periods.find(where.query[:500], date.today())
    if period is None:
        return by_words, None
    subject = " ".join(word for word in subject_of(period.rest).split() if terms.gist(word) - _DOING)
    # "the backup runs on monday" asks for a fact.
    is_weekday = re.fullmatch(r"(?i)(?:on )?(?!yester|to)\w+day", period.phrase)
    if subject and (is_weekday or not re.search(_LOOKS_BACK, period.rest)):
        return by_words, None
    first, last = period.first.isoformat(), period.last.isoformat()
    read = {"phrase": period.phrase, "from": first, "to": last, "applied": True}
    within = _narrowed(wanted, first, last)
    found = _happened(view, where, wanted, within)
    if subject:
        found = [found[place] for place in ranking.search_texts([f"{e.title} {e.body}" for e in found], subject)]
        found += recall.recall(
            view, where._replace(query=subject), within._replace(except_types=("episode",)), limit
        ).entries
        if not found:
            return by_words, read | {"applied": False}
        before, after = _around(found, by_words.entries, terms.gist(f"{subject} {period.phrase}"))
    else:
        if set(wanted.types) - {"episode"}:
            found += view.select(within._replace(except_types=("episode",)), limit, where.areas).entries
        named = _naming(view, where, wanted, period.phrase, limit)
        # "friday" and "2026-03-04" may be what a memory is about. In a question, "today" seldom is.
        is_about_it = not terms.words(period.rest) or not re.search(_RELATIVE, period.phrase)
        before, after = (named, []) if is_about_it else ([], named)
        after += [] if terms.words(period.rest) else by_words.entries
    entries = {(entry.project, entry.id): entry for entry in [*before, *found, *after]}
    return Page(list(entries.values())[:limit], len(entries)), read


def _narrowed(wanted: Filter, first: str, last: str) -> Filter:
    since, until = dates.read_bound(first, None), dates.read_bound(last, None, end=True)
    return wanted._replace(
        since=max(since, wanted.since or since, key=lambda bound: bound.moment),
        until=min(until, wanted.until or until, key=lambda bound: bound.moment),
    )


def _naming(view: View, where: recall.Reach, wanted: Filter, phrase: str, limit: int) -> list[Entry]:
    """The memories, of any time, whose text holds the phrase."""
    bare = re.sub(r"(?i)^(?:in|over|during|on|from|since) ", "", phrase)
    return recall.recall(view, where._replace(query=bare), wanted, limit, strict=True).entries


def _around(found: list[Entry], by_words: list[Entry], asked: set[str]) -> tuple[list[Entry], list[Entry]]:
    """The matches from other times that are better than the period's, and the rest that are worth showing."""

    def held(entry: Entry) -> int:
        return len(asked & terms.gist(" ".join([entry.title, entry.body[:20_000], entry.why or "", *entry.tags])))

    bar, ids = max(map(held, found)), {entry.id for entry in found}
    best = next((place for place, entry in enumerate(by_words) if entry.id in ids), len(by_words))
    before, after = [], []
    for place, entry in enumerate(by_words):
        if entry.id in ids or not held(entry):
            continue
        # An episode of another time is no answer, unless its words make it a better one.
        if held(entry) > bar or (held(entry) == bar and place < best and entry.type != "episode"):
            before.append(entry)
        elif entry.type != "episode":
            after.append(entry)
    return before, after


def _happened(view: View, where: recall.Reach, wanted: Filter, within: Filter) -> list[Entry]:
    """The episodes, finished tasks and recaps that pass the filters, the latest first. Each has `at`."""
    assert within.since and within.until
    first, last = (bound.day or dates.local_day(bound.moment) for bound in (within.since, within.until))
    lately = wanted._replace(since=None, until=None, affirmed_since=min(within.since.moment, f"{first}T00:00:00Z"))
    own = [area for area in view.own if area in where.areas]
    stored, sessions = [], []
    if not wanted.types or "episode" in wanted.types:
        # A global episode is no project's doing, and counts only where nothing else is searched.
        areas = [area for area in where.areas if area.is_project] or where.areas
        stored += view.select(lately._replace(types=("episode",)), EVERYTHING, areas).entries
    if own and not (wanted.types or wanted.rungs):
        stored += view.select(lately._replace(kind=kinds.TASK, live_only=False), EVERYTHING, own).entries
        sessions = [] if wanted.tags or wanted.scope else list(recaps.recaps(view))
    saved = {entry.source for entry in stored}
    found = []
    for entry in [*stored, *(recap for recap in sessions if f"recap {recap.id}" not in saved)]:
        undone = {event.get("undoes") for event in entry.events}
        kind = "done" if entry.kind == "task" else "repeated"
        moments = [
            e["at"] for e in entry.events if e.get("kind") == kind and "at" in e and e.get("id", "") not in undone
        ]
        moments += [entry.created] * (entry.kind != "task") + getattr(entry, "moments", [])
        inside = [moment for moment in moments if first <= _day(moment) <= last]
        if inside and (entry.kind != "task" or entry.status == "done" or entry.repeat):
            found.append(entry.having(at=max(inside), snippet=" ".join(entry.body[:200].split())))
    return sorted(found, key=lambda entry: (entry.at, entry.id), reverse=True)


def _day(moment: str) -> str:
    try:
        return dates.local_day(moment)
    except ValueError:
        return ""
