"""Read where a memory stands: its rung and what is behind it, and the memories that helped alongside it."""

from datetime import UTC, datetime
from typing import Any

from gitbrain.base import dates
from gitbrain.base.errors import Unreadable, counted
from gitbrain.cache.rows import Cache
from gitbrain.projects.view import View
from gitbrain.records import kinds, ladder
from gitbrain.records.entry import Entry
from gitbrain.records.record import Record

HALF_LIFE_DAYS = 30
_LEAST_STRENGTH = 0.25
_MOST_RELATED = 5
_ON_THE_LADDER = ("repeated", "confirmed", "objected", "answered", "withdrawn")


def show(view: View, id: str, *, all_projects: bool = False) -> Entry:
    entry = view.get(id, all_projects=all_projects)
    has_helped = any(event.get("kind") == ladder.HELPED for event in entry.events)
    return entry.having(related=_related(view, entry.id)) if has_helped and entry.kind == "memory" else entry


def climb(view: View, entry: Entry) -> Entry:
    """Adds `steps`, the events behind its rung, and `needs`, for the next."""
    fields = {"title": entry.title, "events": entry.events} | ({"rule": entry.rule} if entry.rule else {})
    record = Record(fields, entry.body)
    counting, undone = ladder.confirmations(record), record.undone
    members = [*view.resolution.registry.neighbours(), *filter(None, [view.member])]
    names = {ladder.seat_of(id, entry.id): member.project.name for member in members for id in member.project.ids}
    steps = [
        event
        | {"stands": event.get("id") not in undone and (event["kind"] != "confirmed" or event in counting)}
        | ({"project": names.get(event["seat"])} if "seat" in event else {})
        for event in entry.events
        if event.get("kind") in _ON_THE_LADDER
    ]
    return entry.having(steps=steps, needs=_needs(entry, ladder.witnesses(counting)))


def ladder_of(view: View, id: str) -> Entry:
    return climb(view, view.get(id, kinds.MEMORY))


def _needs(entry: Entry, witnesses: int) -> str | None:
    confirm = f"gitbrain confirm {entry.id} --evidence TEXT"
    return {
        ladder.STATED: f"repeated: another session says it too. Or evidenced: {confirm}",
        ladder.REPEATED: f"evidenced: {confirm}",
        ladder.EVIDENCED: f"law: {counted(ladder.VOICES_FOR_LAW - witnesses, 'more session')} with new evidence",
        ladder.DISPUTED: f"each objection closed: gitbrain object {entry.id} --answer TEXT, or --withdraw",
    }.get(entry.rung)


def _related(view: View, id: str) -> list[dict[str, Any]]:
    sql = "SELECT id, seat, voice, at FROM votes JOIN records USING(n) WHERE weight > 0 AND status = 'live'"

    def question(caches: list[Cache]) -> list[tuple[str, str, str]]:
        rows = (row for cache in caches for row in cache.db.execute(sql))
        return [(id, voice, at) for id, seat, voice, at in rows if not seat or view.holds_seat(seat, id)]

    helped = view.ask(question)
    voices = {voice for other, voice, _ in helped if other == id}
    strengths: dict[str, float] = {}
    for other, voice, at in helped:
        if voice in voices and other != id:
            strengths[other] = strengths.get(other, 0) + _freshness(at)
    best = sorted(strengths, key=lambda other: (-round(strengths[other], 2), other))[:_MOST_RELATED]
    return [
        view.get(other).in_short(strength=round(strengths[other], 2))
        for other in best
        if strengths[other] >= _LEAST_STRENGTH
    ]


def _freshness(at: str) -> float:
    try:
        age = datetime.now(UTC) - datetime.fromisoformat(dates.read_stored(at))
    except Unreadable:
        return 0
    return float(0.5 ** (max(0, age.total_seconds()) / 86400 / HALF_LIFE_DAYS))
