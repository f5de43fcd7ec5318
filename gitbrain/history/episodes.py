"""What happened in a period: this project's episodes, recaps and finished tasks."""

import re
from datetime import date
from typing import Any

from gitbrain import dates
from gitbrain.dates import periods
from gitbrain.memory import recall
from gitbrain.memory.matching import subject_of
from gitbrain.projects.entry import Entry
from gitbrain.projects.view import EVERYTHING, Page, View
from gitbrain.sessions import recaps
from gitbrain.store import kinds, ranking, terms
from gitbrain.store.filters import Filter

_LOOKS_BACK = r"(?i)\b(?:did|was|were|had|have (?:we|i|you)|went|broke|got|made|done|\w{2,}[^e]ed)\b"
# Words that ask what happened, whatever it was.
_DOING = terms.gist("happened done worked fixed changed finished completed ship shipped accomplished up summary recap")


def during(view: View, query: str, limit: int) -> tuple[Page | None, dict[str, Any] | None]:
    """The answer, if the query is about a time and that time has one; and how its phrase was read."""
    period = periods.find(query[:500], date.today())
    if period is None:
        return None, None
    subject = " ".join(word for word in subject_of(period.rest).split() if terms.gist(word) - _DOING)
    # "the backup runs on monday" asks for a fact.
    is_weekday = re.fullmatch(r"(?i)(?:on )?(?!yester|to)\w+day", period.phrase)
    if subject and (is_weekday or not re.search(_LOOKS_BACK, period.rest)):
        return None, None
    first, last = period.first.isoformat(), period.last.isoformat()
    found = _happened(view, first, last)
    if subject:
        found = [found[place] for place in ranking.search_texts([f"{e.title} {e.body}" for e in found], subject)]
        wanted = recall.make_filter(view, since=first, until=last)._replace(except_types=("episode",))
        found += recall.recall(view, recall.Reach(view.own, subject), wanted, limit).entries
    is_applied = bool(found) or not subject
    read = {"phrase": period.phrase, "from": first, "to": last, "applied": is_applied}
    return Page(found[:limit], len(found)) if is_applied else None, read


def _happened(view: View, first: str, last: str) -> list[Entry]:
    """The latest first. Each has `at`."""
    since = dates.read_bound(first, None)
    earliest = min(since.moment, f"{first}T00:00:00Z")
    wanted = Filter(types=("episode",), affirmed_since=earliest), Filter(kinds.TASK, False, affirmed_since=earliest)
    stored = [entry for one in wanted for entry in view.select(one, EVERYTHING, view.own).entries]
    saved = {entry.source for entry in stored}
    found = []
    for entry in [*stored, *(recap for recap in recaps.recaps(view) if f"recap {recap.id}" not in saved)]:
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
