"""What a session has been shown since its context began, and how much room that took.

Hooks run side by side, and take no lock. Each appends what it means to offer, and reads the log again: an offer that
repeats an earlier one, or that overruns the session's budget, is void for every reader.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from gitbrain.base import dates
from gitbrain.past import logs
from gitbrain.projects.view import View

SESSION_BUDGET = 12_000
"""The most characters between two compactions, the brief aside."""
BRIEF = "brief"
EDITED, NUDGE = "edit", "nudge"
"""Each names a moment, and begins the id of a line that is shown at it."""
_LATELY_DAYS = 7


class Listener(NamedTuple):
    """Whose context an offer goes to."""

    call: str
    """Names one run of a hook. If a server is too slow and the hook runs again, it replaces its own offer."""
    subagent: str = ""


class Shown:
    def __init__(self) -> None:
        self.ids: set[str] = set()
        self.characters = 0
        self.needs_brief = False

    def take(self, event: logs.Event) -> bool:
        """Apply an event, and return whether anything reached the agent by it."""
        if event.get("compacted") or (event.get("began") and not event.get("resumed")):
            self.ids, self.characters = set(), 0
        if event.get("began") or event.get("compacted"):
            self.needs_brief = not event.get("began")
        elif not self.ids.isdisjoint(event["shown"]) or self.characters + event.get("size", 0) > SESSION_BUDGET:
            return False
        else:
            self.characters += event.get("size", 0)
        self.ids.update(event["shown"])
        return "moment" in event


def so_far(view: View, to: Listener) -> Shown:
    shown = Shown()
    for event in _last_of_each_call(logs.of_this_session(view, "shown")):
        if event.get("subagent", "") == to.subagent and event.get("call") != to.call:
            shown.take(event)
    return shown


def begin(view: View, to: Listener, ids: Sequence[str], size: int, *, is_resumed: bool) -> None:
    """Note a brief. A resumed session still has all that it was shown before."""
    if view.member:
        logs.append(view, _offer(to, BRIEF, ids, size) | {"began": True, "resumed": is_resumed})


def note_compaction(view: View) -> None:
    """Note that the context was compacted, so that the next prompt brings the brief if the host takes none now."""
    if view.member:
        logs.append(view, {"compacted": True, "shown": []})


def claim(view: View, to: Listener, moment: str, ids: Sequence[str], size: int, why: Mapping[str, str] = {}) -> bool:
    """Note an offer, and `why` each id came. False if another hook got in first, and it must not be made."""
    logs.append(view, _offer(to, moment, ids, size) | ({"why": why} if why and view.home.setting("recap-days") else {}))
    return any(event.get("call") == to.call for event in made(logs.of_this_session(view, "shown")))


def lately(view: View) -> dict[str, Any]:
    """For each moment: how many offers were made in this project, of how many entries and characters."""
    since = dates.stamp(datetime.now(UTC) - timedelta(days=_LATELY_DAYS))
    sessions: dict[str, list[logs.Log]] = {}
    for log in logs.logs(view):
        if log.day >= since[:10]:
            sessions.setdefault(log.session, []).append(log)
    moments: dict[str, dict[str, int]] = {}
    for event in (event for found in sessions.values() for event in made(logs.events(found, "shown"))):
        tally = moments.setdefault(event["moment"], {"offers": 0, "entries": 0, "characters": 0})
        tally["offers"] += 1
        tally["entries"] += len(event["shown"])
        tally["characters"] += event["size"]
    total = sum(tally["characters"] for tally in moments.values())
    return {"days": _LATELY_DAYS, "moments": dict(sorted(moments.items())), "characters": total}


def _offer(to: Listener, moment: str, ids: Sequence[str], size: int) -> logs.Event:
    return {"call": to.call, "subagent": to.subagent, "moment": moment, "shown": list(ids), "size": size}


def made(events: list[logs.Event]) -> Iterator[logs.Event]:
    """Of one session's offers, those that reached the agent."""
    listeners: dict[str, Shown] = {}
    for event in _last_of_each_call(events):
        if listeners.setdefault(event.get("subagent", ""), Shown()).take(event):
            yield event


def _last_of_each_call(events: list[logs.Event]) -> list[logs.Event]:
    last = {(event["call"], "began" in event): event for event in events if "call" in event}
    return [event for event in events if "call" not in event or last[event["call"], "began" in event] is event]
