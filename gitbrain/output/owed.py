"""Tasks, goals and leads as lines of text."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby

from gitbrain.base import dates
from gitbrain.output import entries, safe
from gitbrain.records.entry import Entry, Listed
from gitbrain.records.kinds.goal import Goal
from gitbrain.records.kinds.lead import Lead
from gitbrain.records.kinds.task import Task
from gitbrain.records.results import Page, Written

_DONE = {"add": "Added", "edit": "Changed", "done": "Done", "drop": "Dropped", "wait": "Waiting", "keep": "Kept"}
_DONE |= {
    "reopen": "Reopened",
    "snooze": "Snoozed",
    "log": "Logged",
    "claim": "Claimed",
    "release": "Released",
    "none": "Unchanged",
}


def line(entry: Listed) -> str:
    return " | ".join(filter(None, [entries.headline(entry), safe.line(facts(entry))]))


def facts(entry: Listed) -> str:
    if isinstance(entry, Goal):
        step = f", next: {entry.next['id']} {entry.next['title'][:120]}" if entry.next else ""
        return f"{entry.done} of {entry.steps} done{step}"
    if isinstance(entry, Lead):
        tier, following = entry.tier and f"tier {entry.tier}", entry.next and f"next: {entry.next}"
        known = [tier, entry.contact, following, due_text(entry)]
    else:
        task = entry.of(Task)
        known = [due_text(task), task.repeat, task.scope, "for the agent" if task.owner == "agent" else None]
        known += entries.place_in_queue(task)
    return ", ".join(text[:160] for text in filter(None, known))


def outcome(written: Written, compact: bool) -> list[str]:
    entry = written.entry
    lines = [f"{_DONE[written.action]} {line(entry)}"]
    if isinstance(entry, Lead):
        if entry.stage:
            lines[0] += f" | stage {safe.line(entry.stage)}"
        if written.action == "log" and " since " in (due_text(entry) or ""):
            lines.append(f"Its next action is still due: gitbrain lead set {entry.id} --when WHEN (or none)")
    if written.action == "edit" and isinstance(entry, Task) and entry.due and not due_text(entry):
        lines.append(f"Its date is {dates.spell(entry.due)}, but it is {entry.status}: gitbrain task reopen {entry.id}")
    return lines + entries.redaction_note(written.redacted)


def page(found: Page[Entry], when_empty: str, for_more: str = "Raise -n.") -> list[str]:
    lines = list(map(line, found.entries))
    if found.omitted:
        lines.append(f"{found.omitted} more not shown. {for_more}")
    return lines or [when_empty]


def pipeline(leads: list[Lead]) -> Iterator[str]:
    for stage, group in groupby(leads, key=lambda lead: lead.stage or "new"):
        members = list(group)
        mark = entries.untrusted_mark(all(lead.untrusted for lead in members))
        yield f"## {mark}{safe.line(stage)[:60]} ({len(members)})"
        yield from map(line, members)
    if not leads:
        yield "No leads."


def checklist(project: str, tasks: list[Entry]) -> str:
    lines = [
        f"# Tasks of {project}",
        "",
        "Written by `gitbrain task todo`. Change tasks with `gitbrain task`, not here.",
        "",
    ]
    for task in tasks:
        is_owed = task.status in ("open", "waiting")
        notes = filter(None, [task.status if task.status in ("waiting", "dropped") else None, facts(task), task.id])
        text = f"{entries.untrusted_mark(task.untrusted)}{safe.line(task.title)} ({safe.line(', '.join(notes))})"
        lines.append(f"- [{' ' if is_owed else 'x'}] " + re.sub(r"[\\`*_\[\]<>&~|]", r"\\\g<0>", text))
    return "\n".join(lines) + "\n"


def due_text(entry: Task | Lead) -> str | None:
    is_resting = isinstance(entry, Task) and entry.status == "done" and entry.repeat
    if not entry.due or not (entry.status in ("open", "waiting") or is_resting):
        return None
    is_past = datetime.fromisoformat(entry.due) <= datetime.now(UTC)
    word = {"waiting": "chase", "done": "next due"}.get(entry.status, "due")
    return f"{word}{' since' if is_past else ''} {dates.spell(entry.due)}"
