"""What a form can ask for."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs

from gitbrain.base.errors import BadInput, GitbrainError, counted
from gitbrain.base.text import digest, shorten
from gitbrain.history import sessions, undo
from gitbrain.memory import lessons, revise
from gitbrain.memory.remember import remember
from gitbrain.output import owed, safe
from gitbrain.projects.changes import Change
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry, Listed
from gitbrain.records.kinds.memory import Memory
from gitbrain.records.kinds.task import TASK, Task
from gitbrain.records.results import Written
from gitbrain.sharing import moves, notes
from gitbrain.tasks import edits
from gitbrain.trust import conflicts, review, verdicts

WRITING = ("add", "edit", "supersede")
_TEXTS = ("title", "body", "why", "type", "rule", "scope", "tags", "refs", "pinned")


class Form:
    def __init__(self, encoded: str) -> None:
        self._values = parse_qs(encoded, keep_blank_values=True)

    def __getitem__(self, name: str) -> str:
        """The last value of that name, with a browser's line ends undone."""
        return self._values.get(name, [""])[-1].replace("\r\n", "\n")

    def all(self, name: str) -> list[str]:
        return self._values.get(name, [])

    @property
    def typed(self) -> dict[str, str]:
        return {name: self[name] for name in _TEXTS}


def version_of(shown: Listed | Sequence[Listed | Change]) -> str:
    """A hash of what a page shows, so that an action is refused if that has changed since."""
    if isinstance(shown, Entry):
        due = shown.due if isinstance(shown, Task) else None
        return digest(
            repr(
                [shown.title, shown.body, shown.status, shown.why, shown.type, shown.scope, shown.tags, shown.refs, due]
            )
        )
    assert not isinstance(shown, Listed)
    return digest(repr([one.heading.commit if isinstance(one, Change) else version_of(one) for one in shown]))


def as_typed(entry: Memory) -> dict[str, str]:
    """A memory as its form shows it."""
    fields = {"title": entry.title, "body": entry.body, "why": entry.why, "type": entry.type, "rule": entry.rule}
    fields |= {"scope": entry.scope, "tags": ", ".join(entry.tags), "refs": "\n".join(entry.refs)}
    return {name: safe.text(text or "") for name, text in fields.items()} | {"pinned": "on" if entry.pinned else ""}


def act(view: View, form: Form) -> tuple[str, str | None]:
    """Returns what to tell the person, and the record to show next if that is another."""
    action, id, which = form["action"], form["id"], form["which"] or None
    if picked := form.all("picked"):
        return _on_several(view, action, [value.split(" ") for value in picked], form["text"]), None
    if action == "undo-session":
        _require_unchanged(form["seen"], found := sessions.changes_of(view, id))
        return _undone(view, undo.find(view, None, found[0].heading.session) if found else []), None
    if form["seen"]:
        is_pair = action in ("keep-one", "both-hold")
        _require_unchanged(form["seen"], [view.get(id), view.get(which or "")] if is_pair else view.get(id))
    if action in WRITING:
        written = _write(view, action, id, form)
        return _told("Saved" if written.action != "repeat" else "Already known:", [written]), written.entry.id
    return _on_one(view, action, id, form["text"], which), None


def _on_one(view: View, action: str, id: str, text: str, which: str | None) -> str:
    match action:
        case "retract":
            return _told("Retracted", revise.retract_all(view, [id], text))
        case "restore":
            return _told("Restored", [revise.restore(view, id)])
        case "confirm":
            return _told("Confirmed", verdicts.confirm(view, [id], text))
        case "object":
            return _told("Objected to", [verdicts.object_to(view, id, text)])
        case "answer":
            return _told("Answered an objection to", [verdicts.close_objection(view, id, answer=text, which=which)])
        case "pin" | "unpin":
            return _told(f"{action.capitalize()}ned", [revise.edit(view, id, pinned=action == "pin")])
        case "publish":
            return _told("Published", [lessons.publish(view, id, text)])
        case "keep-one":
            revise.keep_one(view, id, which or "")
            return f"Kept {_named(view.get(id))}. The other has left recall, and can be restored."
        case "both-hold":
            revise.edit(view, id, holds_with=[which])
            return "Both hold. They will not be shown as rivals again."
        case "done" | "open":
            written = edits.set_state(view, id, TASK, action, is_sure=True)
            return _told("Done:" if action == "done" else "Reopened", [written])
        case "snooze":
            return _told("Snoozed", [edits.snooze(view, id, text)])
        case "acknowledge":
            return _told("Acknowledged", [notes.acknowledge(view, id)])
        case "keep" | "take" if id:
            return _told("Resolved", [conflicts.resolve(view, id, which, take_other=action == "take")])
        case "keep" | "take":
            return f"Resolved {counted(len(moves.resolve_project(view, take_other=action == 'take')), 'conflict')}."
        case "dismiss":
            review.dismiss(view, [id])
            return "That suggestion will stay away."
        case "undo" if id:
            return _undone(view, undo.find(view, id, None))
        case "confirm-picked" | "retract-picked" | "dismiss-picked":
            raise BadInput("usage", "Nothing is ticked.", "Tick some items first.")
    raise BadInput("usage", "There is no such action.", "Load the page again.")


def _on_several(view: View, action: str, picked: list[list[str]], text: str) -> str:
    """Each is a suggestion's id, and where it is about one memory, that one's id and version."""
    if action == "dismiss-picked":
        return f"{counted(len(review.dismiss(view, [one[0] for one in picked])), 'suggestion')} will stay away."
    if action not in ("confirm-picked", "retract-picked") or any(len(one) != 3 for one in picked):
        raise BadInput("usage", "That does not apply to all that is ticked.", "Tick only single memories.")
    for _, id, seen in picked:
        _require_unchanged(seen, view.get(id))
    ids = [id for _, id, _ in picked]
    if action == "confirm-picked":
        return _told("Confirmed", verdicts.confirm(view, ids, text))
    return _told("Retracted", revise.retract_all(view, ids, text))


def _write(view: View, action: str, id: str, form: Form) -> Written:
    """Only the fields that were changed are passed on, so that the others stay exactly as they are stored."""
    entry = view.get(id).of(Memory) if action != "add" else None
    before, typed = as_typed(entry) if entry else dict.fromkeys(_TEXTS, ""), form.typed
    given: dict[str, Any] = {name: text for name, text in typed.items() if text.strip() != before[name].strip()}
    if "pinned" in given:
        given["pinned"] = bool(given["pinned"])
    if given.get("rule") and "type" not in given:
        given["type"] = "directive"
    refs = [line.strip() for line in given.pop("refs", "").splitlines() if line.strip()]
    root = view.resolution.place.directory
    if view.has_files and typed["refs"].strip() != before["refs"].strip():
        given["refs"] = [ref if "://" in ref else os.path.join(root, ref) for ref in refs]
    if entry and action == "edit":
        tags = [tag.strip() for tag in typed["tags"].split(",")]
        untag = [tag for tag in entry.tags if "tags" in given and tag not in tags]
        unref = [ref for ref in entry.refs if "refs" in given and ref not in refs]
        return revise.edit(view, id, untag=untag, unref=unref, **given)
    if entry and not given.keys() & {"title", "body"}:
        raise BadInput("usage", "It says the same as before.", "Write what is true now.")
    given = {name: value for name, value in given.items() if name not in ("title", "body")}
    given |= {"why": typed["why"] or None, "supersedes": entry and [entry.id], "prompted_by": form["from"] or None}
    return remember(view, typed["title"], typed["body"], to_global=bool(entry and entry.project == "global"), **given)


def _undone(view: View, found: list[Change]) -> str:
    if not undo.outlook(view, found):
        return "That has been undone already."
    steps = undo.undo(view, found)
    kept = (
        f"{_named(view.get(step.item.record.id))} keeps its later {', '.join(step.left)}."
        for step in steps
        if step.left and step.result
    )
    return " ".join([f"Undid that, in {counted(len(steps), 'record')}.", *kept])


def _require_unchanged(seen: str, shown: Entry | Sequence[Entry | Change]) -> None:
    if version_of(shown) != seen:
        raise GitbrainError("changed-meanwhile", "It has changed since that page was shown.", "Look at it again first.")


def _told(done: str, written: list[Written]) -> str:
    first = written[0]
    what = _named(first.entry) if len(written) == 1 else counted(len(written), "record")
    said = [f"{done} {what}." if first.action != "none" else f"Nothing needed changing in {what}."]
    if isinstance(first.entry, Task) and (due := owed.due_text(first.entry)):
        said.append(f"{due[0].upper()}{due[1:]}.")
    if first.still_live:
        said.append("Its correction is live too, so they now stand side by side. Keep one, or say that both hold.")
    if absent := [ref for one in written for ref in one.gone or ()]:
        said.append(f"{', '.join(absent)} is gone, and no longer one of its files.")
    if first.missing:
        said.append(f"There is no {', '.join(first.missing)} here, so no change to it will be noticed.")
    if any(one.withdrawn for one in written):
        said.append("Its published copy was withdrawn.")
    if first.redacted:
        said.append(f"Secrets were redacted before storing: {', '.join(first.redacted)}.")
    return " ".join(said)


def _named(entry: Listed) -> str:
    return f"“{shorten(entry.title, 100)}”{' (untrusted)' if entry.untrusted else ''}"
