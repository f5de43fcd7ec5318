"""What a form can ask for."""

from collections.abc import Iterable

from gitbrain.base.errors import BadInput, GitbrainError, counted
from gitbrain.base.text import digest
from gitbrain.history import undo
from gitbrain.memory import revise
from gitbrain.output import entries, owed, trust
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry
from gitbrain.records.kinds.task import TASK
from gitbrain.sharing import moves, notes
from gitbrain.tasks import edits
from gitbrain.trust import conflicts, review, verdicts


def version_of(entry: Entry) -> str:
    """A hash of what the page shows of an entry, so that an action is refused if that has changed since."""
    return digest(repr([entry.title, entry.body, entry.status, entry.why, entry.type, entry.scope]))


def act(view: View, action: str, id: str, text: str, which: str | None, seen: str | None) -> str:
    """Returns what to tell the person."""
    if seen and version_of(view.get(id)) != seen:
        raise GitbrainError("changed-meanwhile", "It has changed since that page was shown.", "Look at it again first.")
    lines: Iterable[str]
    match action:
        case "retract" | "restore":
            written = revise.retract(view, id, text) if action == "retract" else revise.restore(view, id)
            lines = entries.outcome(written, compact=False)
        case "confirm":
            lines = trust.outcome(verdicts.confirm(view, id, text), compact=False)
        case "object":
            lines = trust.outcome(verdicts.object_to(view, id, text), compact=False)
        case "answer":
            lines = trust.outcome(verdicts.close_objection(view, id, answer=text, which=which), compact=False)
        case "done" | "open":
            lines = owed.outcome(edits.set_state(view, id, TASK, action), compact=False)
        case "snooze":
            lines = owed.outcome(edits.snooze(view, id, text), compact=False)
        case "acknowledge":
            lines = entries.outcome(notes.acknowledge(view, id), compact=False)
        case "keep" | "take" if id:
            lines = entries.outcome(conflicts.resolve(view, id, which, take_other=action == "take"), compact=False)
        case "keep" | "take":
            lines = [f"Resolved {counted(len(moves.resolve_project(view, take_other=action == 'take')), 'conflict')}."]
        case "dismiss":
            review.dismiss(view, id)
            lines = ["That suggestion will stay away."]
        case "undo" if id:
            steps = undo.undo(view, undo.find(view, id, None))
            kept = (f"{step.item.record.id} keeps its later {', '.join(step.left)}." for step in steps if step.left)
            lines = [f"Undid that change to {counted(len(steps), 'record')}.", *kept]
        case _:
            raise BadInput("usage", "There is no such action.", "Load the page again.")
    return " ".join(lines)
