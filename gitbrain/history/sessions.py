"""What an agent's session was asked, what it was offered and why, and what it stored."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from gitbrain.base.errors import GitbrainError
from gitbrain.base.text import digest
from gitbrain.memory import past
from gitbrain.past import logs, shown
from gitbrain.projects import changes
from gitbrain.projects.changes import MOVES, Change, Heading
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry

_LATEST_CHANGES = 300
_MOST_OFFERS = 200


class Summary(NamedTuple):
    key: str
    """A hash of its name, by which its log goes."""
    name: str | None
    agent: str | None
    at: str
    asked: list[str]
    outcome: str | None
    offers: int
    changes: int


class Offered(NamedTuple):
    at: str
    moment: str
    items: list[tuple[Entry | str, str]]
    """Each with why it came. A string stands for what is no record here."""


def summaries(view: View, skipped: int, limit: int) -> tuple[list[Summary], int]:
    """The latest first, and how many there are: those that this machine has a log of, or that made a recent change."""
    written: dict[str, list[Heading]] = {}
    recent = changes.changes(view, _is_of_a_session, areas=view.own, chosen=lambda paths: paths[:1])
    for change in islice(recent, _LATEST_CHANGES):
        written.setdefault(digest(str(change.heading.session)), []).append(change.heading)
    latest = {key: headings[0].at for key, headings in written.items()}
    for log in logs.logs(view):
        latest[log.session] = max(latest.get(log.session, ""), logs.last_written(log))
    keys = sorted(latest, key=latest.__getitem__, reverse=True)
    return [_summary(view, key, written.get(key, [])) for key in keys[skipped : skipped + limit]], len(keys)


def account(view: View, key: str) -> tuple[Summary, list[Offered], list[Change]]:
    stored = changes_of(view, key)
    found = [log for log in logs.logs(view, key) if log.session == key]
    if not (stored or found):
        raise GitbrainError("not-found", "There is no such session.", "Choose one from the list.")
    offers = [_offered(view, event) for event in list(shown.made(logs.events(found, "shown")))[-_MOST_OFFERS:]]
    return _summary(view, key, [change.heading for change in stored]), offers, stored


def changes_of(view: View, key: str) -> list[Change]:
    """Newest first."""
    return list(
        changes.changes(view, lambda heading: _is_of_a_session(heading) and digest(str(heading.session)) == key)
    )


def _is_of_a_session(heading: Heading) -> bool:
    return heading.session is not None and heading.verb not in MOVES


def _summary(view: View, key: str, headings: list[Heading]) -> Summary:
    events = logs.events(logs.logs(view, key))
    signed = [*events, *(heading._asdict() for heading in headings)]
    name, agent, outcome = (
        next((event[field] for event in reversed(signed) if event.get(field)), None)
        for field in ("session", "agent", "outcome")
    )
    asked = [str(event["asked"]) for event in events if "asked" in event]
    offers = sum(event["moment"] != shown.BRIEF for event in shown.made([one for one in events if "shown" in one]))
    at = max((str(event["at"]) for event in signed), default="")
    return Summary(key, name, agent, at, asked, outcome, offers, len(headings))


def _offered(view: View, event: logs.Event) -> Offered:
    items = [(_item(view, id), event.get("why", {}).get(id, "")) for id in event["shown"]]
    if event["moment"] == shown.BRIEF:
        # A brief also has recaps and readings, which no id finds.
        items = [(item, why) for item, why in items if isinstance(item, Entry)]
    return Offered(event["at"], event["moment"], items)


def _item(view: View, logged: str) -> Entry | str:
    id = logged.removeprefix(f"{shown.EDITED} ")
    if id.startswith(f"{shown.NUDGE} "):
        return "A suggestion to remember something"
    with suppress(GitbrainError):
        return past.unless_a_record(view, id) or view.get(id)
    return f"{id}, which is gone or is another project's"
