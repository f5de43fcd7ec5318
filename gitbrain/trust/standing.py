"""Read where a memory stands: its rung and what is behind it, and the memories that helped alongside it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from gitbrain.base import dates
from gitbrain.base.errors import GitbrainError, Unreadable, counted
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.home.brain import Area
from gitbrain.memory import rivals
from gitbrain.projects.drift import causes
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry
from gitbrain.records.fields import split_ref
from gitbrain.records.kinds.memory import (
    DISPUTED,
    EVIDENCED,
    HELPED,
    MEMORY,
    REPEATED,
    STATED,
    VOICES_FOR_LAW,
    Memory,
    confirmations,
    seat_of,
    witnesses,
)
from gitbrain.records.record import Record
from gitbrain.records.results import Page

HALF_LIFE_DAYS = 30
_LEAST_STRENGTH = 0.25
_MOST_RELATED, _MOST_EXPLAINED = 5, 3
_ON_THE_LADDER = ("repeated", "confirmed", "objected", "answered", "withdrawn")


def show(view: View, id: str, *, all_projects: bool = False) -> Entry:
    """A record, or else a turn or a commit of this project's past."""
    try:
        entry = view.get(id, all_projects=all_projects)
    except GitbrainError as error:
        from gitbrain.memory import past

        if error.code == "not-found" and (turn := past.with_id(view, id)):
            return turn
        raise
    has_helped = any(event.get("kind") == HELPED for event in entry.events)
    if has_helped and isinstance(entry, Memory):
        entry.related = _related(view, entry.id)
    rivals.mark(view, [entry])
    return explained(view, entry) if isinstance(entry, Memory) else entry


def explained(view: View, entry: Memory) -> Memory:
    """Adds the `commits` to each of its drifts, and what was `renamed`."""
    if not (entry.anchors and view.has_files and entry.project == view.name):
        return entry
    files, root = view.files, view.resolution.place.directory
    since = datetime.fromisoformat(entry.created).timestamp()
    for drift in entry.drift[:_MOST_EXPLAINED]:
        commits = causes.commits_behind(files, root, drift["ref"], entry.anchors, since)
        drift["commits"] = [
            one | {"subject": view.context.redactor().text(one["subject"]), "untrusted": True} for one in commits
        ]
    paths = (split_ref(ref)[0] for ref in entry.refs)
    if renamed := {path: files.present(path) for path in paths if files.present(path) != path}:
        entry.renamed = renamed
    return entry


def climb(view: View, entry: Memory) -> Memory:
    """Sets its `steps` and `needs`."""
    fields = {"title": entry.title, "events": entry.events} | ({"rule": entry.rule} if entry.rule else {})
    record = Record(fields, entry.body)
    counting, undone = confirmations(record), record.undone
    members = [*view.resolution.registry.neighbours(), *filter(None, [view.member])]
    names = {seat_of(id, entry.id): member.project.name for member in members for id in member.project.ids}
    entry.steps = [
        event
        | {"stands": event.get("id") not in undone and (event["kind"] != "confirmed" or event in counting)}
        | ({"project": names.get(event["seat"])} if "seat" in event else {})
        for event in entry.events
        if event.get("kind") in _ON_THE_LADDER
    ]
    entry.needs = _needs(entry, witnesses(counting))
    return entry


def ladder_of(view: View, id: str) -> Memory:
    return climb(view, view.get(id, MEMORY).of(Memory))


def _needs(entry: Memory, witnesses: int) -> str | None:
    confirm = f"gitbrain confirm {entry.id} --evidence TEXT"
    return {
        STATED: f"repeated: another session says it too. Or evidenced: {confirm}",
        REPEATED: f"evidenced: {confirm}",
        EVIDENCED: f"law: {counted(VOICES_FOR_LAW - witnesses, 'more session')} with new evidence",
        DISPUTED: f"each objection closed: gitbrain object {entry.id} --answer TEXT, or --withdraw",
    }.get(entry.rung)


def _related(view: View, id: str) -> list[dict[str, Any]]:
    cast = view.gather(Cache.helpful_votes, view.own + view.common)
    helped = [(other, voice, at) for other, seat, voice, at in cast if not seat or view.holds_seat(seat, other)]
    voices = {voice for other, voice, _ in helped if other == id}
    strengths: dict[str, float] = {}
    for other, voice, at in helped:
        if voice in voices and other != id:
            strengths[other] = strengths.get(other, 0) + _freshness(at)
    best = sorted(strengths, key=lambda other: (-round(strengths[other], 2), other))[:_MOST_RELATED]
    return [
        view.get(other).in_short() | {"strength": round(strengths[other], 2)}
        for other in best
        if strengths[other] >= _LEAST_STRENGTH
    ]


def _freshness(at: str) -> float:
    try:
        age = datetime.now(UTC) - datetime.fromisoformat(dates.read_stored(at))
    except Unreadable:
        return 0
    return float(0.5 ** (max(0, age.total_seconds()) / 86400 / HALF_LIFE_DAYS))


def drifted(view: View) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each such memory's id, the refs that have drifted, and its anchors."""
    for id, refs, anchors in view.gather(Cache.anchored, view.own) if view.has_files else ():
        if changes := view.files.drift(refs, anchors):
            yield id, [change["ref"] for change in changes], anchors


def listed(
    view: View, wanted: Filter, limit: int, areas: list[Area] | None = None, *, only_drifted: bool = False
) -> Page[Entry]:
    if only_drifted and not (wanted := wanted._replace(ids=tuple(id for id, *_ in drifted(view)))).ids:
        return Page([], 0)
    return view.select(wanted, limit, areas)
