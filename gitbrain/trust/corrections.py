"""Two live corrections of one memory, as when two machines each superseded it. The files merge, but the facts clash."""

from functools import partial

from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.memory import lessons
from gitbrain.projects.view import View
from gitbrain.projects.writer import write_beside
from gitbrain.records.kinds.memory import hold_together
from gitbrain.records.record import Record
from gitbrain.records.results import Written

FIELD = "correction"


def pairs(view: View) -> list[tuple[Stored, Stored]]:
    """The latest correction of a memory, with each of its rivals."""
    return [pair for pair in view.gather(Cache.rival_corrections, view.own + view.common) if _clash(*pair)]


def of(view: View, id: str) -> list[Stored]:
    """The other corrections in this one's dispute."""
    found = pairs(view)
    latest = {pair[0].record.id for pair in found if id in (pair[0].record.id, pair[1].record.id)}
    involved = {stored.record.id: stored for pair in found if pair[0].record.id in latest for stored in pair}
    return [stored for its_id, stored in involved.items() if its_id != id]


def settle(view: View, kept: Stored, ended: list[Stored]) -> Written:
    """The correction that stands supersedes its rivals."""

    def linked(record: Record, add: list[str], drop: str = "") -> Record:
        return record.updated(
            supersedes=[id for id in dict.fromkeys([*record.fields.get("supersedes", ()), *add]) if id != drop]
        )

    with write_beside(view, kept) as writer:
        for rival in ended:
            if kept.record.id in rival.record.fields["supersedes"]:
                writer.revise(rival, partial(linked, add=[], drop=kept.record.id))
        written = writer.finish("settle", writer.revise(kept, partial(linked, add=[one.record.id for one in ended])))
    return lessons.follow_up(view, written._replace(action="resolve"))


def _clash(one: Stored, other: Stored) -> bool:
    """False if the two have the same text, are on different branches, or are both meant to stand:
    one session wrote both, someone said so, or one superseded the other, which was then restored.
    """
    first, second = one.record.fields, other.record.fields
    is_restored = (one.record.id in second["supersedes"]) != (other.record.id in first["supersedes"])
    is_split = "session" in first and first["session"] == second.get("session")
    is_same = one.record.id == other.record.id or one.record.fingerprint == other.record.fingerprint
    both_hold = hold_together(one.record, other.record)
    return not (is_split or is_same or is_restored or both_hold) and first.get("branch") == second.get("branch")
