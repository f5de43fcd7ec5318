"""Tasks, goals and leads as lines of text."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby

from gitbrain.base import dates
from gitbrain.output import entries, safe
from gitbrain.projects.view import Page
from gitbrain.records.entry import Entry

_DONE = {"add": "Added", "edit": "Changed", "done": "Done", "drop": "Dropped", "wait": "Waiting", "keep": "Kept"}
_DONE |= {"reopen": "Reopened", "snooze": "Snoozed", "log": "Logged", "none": "Unchanged"}


def line(entry: Entry) -> str:
    return " | ".join(filter(None, [entries.headline(entry), safe.line(facts(entry))]))


def facts(entry: Entry) -> str:
    if entry.kind == "goal":
        step = f", next: {entry.next['id']} {entry.next['title'][:120]}" if entry.next else ""
        return f"{entry.done} of {entry.steps} done{step}"
    if entry.kind == "lead":
        known = [
            entry.tier and f"tier {entry.tier}",
            entry.contact,
            entry.next and f"next: {entry.next}",
            due_text(entry),
        ]
    else:
        known = [due_text(entry), entry.repeat, entry.scope, "for the agent" * (entry.owner == "agent")]
    return ", ".join(text[:160] for text in filter(None, known))


def outcome(entry: Entry, compact: bool) -> list[str]:
    lines = [f"{_DONE[entry.action]} {line(entry)}"]
    if entry.kind == "lead":
        lines[0] += f" | stage {safe.line(entry.stage)}" if entry.stage else ""
    if entry.action == "log" and " since " in (due_text(entry) or ""):
        lines.append(f"Its next action is still due: gitbrain lead set {entry.id} --when WHEN (or none)")
    if entry.action == "edit" and entry.kind == "task" and entry.due and not due_text(entry):
        lines.append(f"Its date is {dates.spell(entry.due)}, but it is {entry.status}: gitbrain task reopen {entry.id}")
    return lines + entries.redaction_note(entry.redacted)


def page(found: Page, when_empty: str, for_more: str = "Raise -n.") -> list[str]:
    more = found.total - len(found.entries)
    return [*map(line, found.entries), *[f"{more} more not shown. {for_more}"] * bool(more)] or [when_empty]


def pipeline(leads: list[Entry]) -> Iterator[str]:
    for stage, group in groupby(leads, key=lambda lead: lead.stage or "new"):
        members = list(group)
        mark = "(untrusted) " * all(lead.untrusted for lead in members)
        yield f"## {mark}{safe.line(stage)[:60]} ({len(members)})"
        yield from map(line, members)
    yield from ["No leads."] * (not leads)


def checklist(project: str, tasks: list[Entry]) -> str:
    lines = [
        f"# Tasks of {project}",
        "",
        "Written by `gitbrain task todo`. Change tasks with `gitbrain task`, not here.",
        "",
    ]
    for task in tasks:
        is_owed = task.status in ("open", "waiting")
        notes = filter(None, [task.status * (task.status in ("waiting", "dropped")), facts(task), task.id])
        text = f"{'(untrusted) ' * task.untrusted}{safe.line(task.title)} ({safe.line(', '.join(notes))})"
        lines.append(f"- [{' ' if is_owed else 'x'}] " + re.sub(r"[\\`*_\[\]<>&~|]", r"\\\g<0>", text))
    return "\n".join(lines) + "\n"


def due_text(entry: Entry) -> str | None:
    if not entry.due or (entry.status not in ("open", "waiting") and not (entry.status == "done" and entry.repeat)):
        return None
    is_past = datetime.fromisoformat(entry.due) <= datetime.now(UTC)
    word = {"waiting": "chase", "done": "next due"}.get(entry.status, "due")
    return f"{word}{' since' * is_past} {dates.spell(entry.due)}"
