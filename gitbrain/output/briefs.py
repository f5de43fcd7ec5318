"""A brief in each output mode."""

from typing import Any

from gitbrain.base import dates
from gitbrain.moments.brief import Brief
from gitbrain.moments.sections import Signal
from gitbrain.output import entries, safe
from gitbrain.records.entry import Entry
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
    "rung",
    "other_branch",
)


def as_text(brief: Brief, compact: bool = False) -> str:
    lines = [f"# Brief for [{brief.project}]" if brief.project else "# Brief (no project here)"]
    for section in brief.sections:
        lines += [*[""] * (not compact), f"## {section.heading}"]
        lines += (brief.lines.get(id(item)) or brief.lines.setdefault(id(item), _line(item)) for item in section.items)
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


def _line(item: Entry | Signal) -> str:
    if isinstance(item, Signal):
        return f"{item.text}: {item.command}" if item.command else f"- {safe.line(item.text)}"
    if item.kind == "recap":
        when = " ".join(filter(None, [dates.local_day(item.created), item.agent]))
        return " | ".join(
            filter(None, [f"[{item.project}] {safe.line(when)}: {safe.line(item.title)}", safe.line(item.body)])
        )
    if item.kind == "reading":
        from gitbrain.output import charts

        return f"{entries.headline(item)} | {safe.line(charts.standing(item))}"
    if item.kind in ("task", "goal", "lead") and not hasattr(item, "conflicts"):
        from gitbrain.output import owed

        return " | ".join(filter(None, [owed.line(item), safe.line(item.body), _nag(item)]))
    scope = f"scope {item.scope[:60]}" if item.scope else ""
    return " | ".join(
        filter(None, [entries.headline(item), *entries.cautions(item), safe.line(item.body), safe.line(scope)])
    )


def _data(item: Entry | Signal) -> dict[str, Any]:
    if isinstance(item, Signal):
        return item._asdict()
    data = {name: getattr(item, name, None) for name in _JSON_FIELDS} | {"reminder": _nag(item)}
    data |= {name: getattr(item, name, None) or None for name in ("drift", "collective")}
    return {name: value for name, value in data.items() if value is not None}


def _nag(task: Entry) -> str | None:
    if getattr(task, "shown", 0) < NAG_AFTER:
        return None
    commands = (f"gitbrain task {words.format(task.id)}" for words in ("keep {}", "snooze {} --until WHEN", "drop {}"))
    return f"shown {task.shown} times with no response: {' or '.join(commands)}"
