"""Ladders, reviews, utterances and traits as lines of text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any

from gitbrain.base import dates
from gitbrain.output import entries, safe
from gitbrain.projects.view import Page
from gitbrain.records.entry import Entry

if TYPE_CHECKING:
    from gitbrain.trust.review import Review

_DONE = {"confirm": "Confirmed", "object": "Objected to", "answer": "Answered an objection to", "none": "Unchanged"}
_DONE |= {"withdraw": "Withdrew the objection to", "feedback": "Noted for"}


def outcome(entry: Entry, compact: bool) -> list[str]:
    shown = entry.having(title="") if compact else entry
    gone = [
        safe.line(f"{ref} is gone, so it is no longer a ref. If it moved, add it with --ref.")
        for ref in getattr(entry, "gone", ())
    ]
    return [f"{_DONE[entry.action]} {entries.headline(shown).rstrip()}", *gone, *entries.redaction_note(entry.redacted)]


def ladder(entry: Entry, compact: bool) -> Iterator[str]:
    yield entries.headline(entry)
    lines = [f"rung: {entry.rung}", f"stated {dates.local_day(entry.created)} by {entry.author or 'nobody named'}"]
    lines += [*map(_step, entry.steps), *[f"next, {entry.needs}"] * bool(entry.needs)]
    yield from entries.quoted(entry, map(safe.line, lines))
    yield from entries.note_for([entry], compact)


def review(found: Review, compact: bool) -> Iterator[str]:
    from gitbrain.trust.review import REASONS

    for reason, group in groupby(found.suggestions, key=lambda suggestion: suggestion.reason):
        shown = list(group)
        yield from [*[""] * (not compact and shown[0] is not found.suggestions[0]), f"## {REASONS[reason]}"]
        for suggestion in shown:
            yield from (" | ".join([entries.headline(e), *entries.cautions(e)]) for e in suggestion.entries)
            commands = [*suggestion.commands, f"gitbrain review --dismiss {suggestion.id}"]
            yield from entries.quoted(max(suggestion.entries, key=lambda entry: entry.untrusted), commands)
        if more := found.totals[reason] - len(shown):
            yield f"+{more} more: raise -n"
    yield from ["Nothing needs a decision."] * (not found.suggestions)


def captured(entry: Entry, compact: bool) -> list[str]:
    return [f"Captured [{entry.project}] {entry.id} as a {entry.sort}.", *entries.redaction_note(entry.redacted)]


def utterances(page: Page, compact: bool) -> Iterator[str]:
    yield from [f"{page.total - len(page.entries)} earlier not shown. Raise -n."] * (page.total > len(page.entries))
    for entry in page.entries:
        yield entries.headline(entry.having(title=f"{entry.sort or 'unsorted'}, {dates.local_day(entry.created)}"))
        yield from entries.quoted(entry, [entry.body])
        yield from (f"  became {entries.in_short(memory)}" for memory in entry.memories)
    yield from ['Nothing captured yet: gitbrain capture "what the user said"'] * (not page.entries)


def traits(found: list[Entry]) -> list[str]:
    lines = [
        f"{entries.headline(e)} | evidence: {safe.line('; '.join(e.evidence[-3:]))[:600] or 'none'}" for e in found
    ]
    return lines or ["Nothing is known of the user yet."]


def _step(step: dict[str, Any]) -> str:
    where = f"in {step['project'] or 'another project'}" if "project" in step else ""
    fate = "" if step["stands"] else "(of an earlier wording)" if step["kind"] == "confirmed" else "(closed)"
    return entries.event_line(step, step.get("agent"), where, step["kind"] == "objected" and step.get("id"), fate)
