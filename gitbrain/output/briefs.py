"""A brief in each output mode."""

from typing import Any

from gitbrain.moments.brief import Brief
from gitbrain.moments.sections import Signal
from gitbrain.output import charts, data, entries, owed, safe
from gitbrain.past.recaps import Recap
from gitbrain.records.entry import Entry, Listed
from gitbrain.records.kinds.goal import Goal
from gitbrain.records.kinds.lead import Lead
from gitbrain.records.kinds.measure import Reading
from gitbrain.records.kinds.task import Task
from gitbrain.tasks.reminders import NAG_AFTER

_JSON_FIELDS = (
    "id",
    "project",
    "title",
    "body",
    "status",
    "untrusted",
    "path",
    "origin",
    "due",
    "owner",
    "value",
    "unit",
    "breach",
    "done",
    "steps",
    "next",
    "rule",
    "outcome",
    "rung",
    "other_branch",
)


def as_text(brief: Brief, compact: bool = False) -> str:
    lines = [f"# Brief for [{brief.project}]" if brief.project else "# Brief (no project here)"]
    for section in brief.sections:
        if not compact:
            lines.append("")
        lines.append(f"## {section.heading}")
        for item in section.items:
            if id(item) not in brief.lines:
                brief.lines[id(item)] = _line(item, section.name)
            lines.append(brief.lines[id(item)])
        if section.omitted:
            lines.append(f"+{section.omitted} more: {section.command}")
    if unshown := brief.omitted - sum(section.omitted for section in brief.sections):
        lines.append(f"+{unshown} left out: raise --budget")
    if not brief.can_write:
        lines.append("To keep memories here: gitbrain init")
    elif brief.is_empty:
        lines.append('Nothing is remembered yet: gitbrain remember "what you learned"')
    elif not brief.sections and not brief.omitted:
        lines.append("Nothing needs saying up front. To search what is stored: gitbrain recall WORDS")
    return "\n".join(lines + entries.note_for(brief.entries, compact))


def for_agent(brief: Brief) -> str:
    """Compact, with the one reminder that a model needs, since it did not ask for this text."""
    lines = [as_text(brief, compact=True), *entries.note_for(brief.entries, compact=False)]
    if brief.project is None and brief.can_write and brief.sections:
        lines.append('To start a memory here: gitbrain remember "what you learned"')
    return "\n".join(lines)


def as_json(brief: Brief) -> str:
    sections = [
        {"name": s.name, "results": list(map(_data, s.items)), "omitted": s.omitted, "command": s.command}
        for s in brief.sections
    ]
    return safe.to_json({"project": brief.project, "sections": sections, "omitted": brief.omitted})


def _line(item: Listed | Signal, section: str) -> str:
    if isinstance(item, Signal):
        return f"{item.text}: {item.command}" if item.command else f"- {safe.line(item.text)}"
    parts: list[str | None]
    if isinstance(item, Recap):
        when = " ".join(filter(None, [item.clock.day_of(item.created), item.agent]))
        parts = [f"[{item.project}] {safe.line(when)}: {safe.line(item.title)}", safe.line(item.body)]
    elif isinstance(item, Reading):
        parts = [entries.headline(item), safe.line(charts.standing(item))]
    elif isinstance(item, Task | Goal | Lead) and section != "conflicts":
        parts = [owed.line(item), safe.line(item.body), _nag(item)]
    else:
        scope = item.of(Entry).scope
        parts = [entries.headline(item), *entries.cautions(item), safe.line(item.body)]
        parts.append(scope and safe.line(f"scope {scope[:60]}"))
    return " | ".join(filter(None, parts))


def _data(item: Listed | Signal) -> dict[str, Any]:
    if isinstance(item, Signal):
        return item._asdict()
    fields = data.of(item)
    shown = {name: fields.get(name) for name in _JSON_FIELDS} | {"reminder": _nag(item)}
    shown |= {name: fields.get(name) or None for name in ("drift", "collective", "later_rival", "holder", "blocked_by")}
    return {name: value for name, value in shown.items() if value is not None}


def _nag(task: Listed) -> str | None:
    if not isinstance(task, Task) or task.showings < NAG_AFTER:
        return None
    commands = (f"gitbrain task {words.format(task.id)}" for words in ("keep {}", "snooze {} --until WHEN", "drop {}"))
    return f"shown {task.showings} times with no response: {' or '.join(commands)}"
