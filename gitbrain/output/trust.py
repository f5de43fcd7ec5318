"""Ladders, reviews, utterances and traits as lines of text."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

from gitbrain.base.dates import Clock
from gitbrain.base.text import shorten
from gitbrain.output import entries, safe
from gitbrain.records.kinds.memory import Memory
from gitbrain.records.kinds.trait import Trait
from gitbrain.records.kinds.utterance import Utterance
from gitbrain.records.results import Page, Written

if TYPE_CHECKING:
    from gitbrain.trust.review import Review, Suggestion

_EVIDENCE_WIDTH = 200
_DONE = {"confirm": "Confirmed", "object": "Objected to", "answer": "Answered an objection to", "none": "Unchanged"}
_DONE |= {"withdraw": "Withdrew the objection to", "feedback": "Noted for"}


def outcome(written: Written, compact: bool) -> Iterator[str]:
    shown = written.entry.reworded(title="") if compact else written.entry
    yield f"{_DONE[written.action]} {entries.headline(shown).rstrip()}"
    for ref in written.gone or ():
        yield safe.line(f"{ref} is gone, so it is no longer a ref. If it moved, add it with --ref.")
    yield from entries.redaction_note(written.redacted)


def ladder(entry: Memory, compact: bool) -> Iterator[str]:
    yield entries.headline(entry)
    lines = [f"rung: {entry.rung}", f"stated {entry.clock.day_of(entry.created)} by {entry.author or 'nobody named'}"]
    lines += (_step(step, entry.clock) for step in entry.steps)
    if entry.needs:
        lines.append(f"next, {entry.needs}")
    yield from entries.quoted(entry, map(safe.line, lines))
    yield from entries.note_for([entry], compact)


def review(found: Review, compact: bool) -> Iterator[str]:
    for reason, group in groupby(found.suggestions, key=lambda suggestion: suggestion.reason):
        shown = list(group)
        if not compact and shown[0] is not found.suggestions[0]:
            yield ""
        yield f"## {found.headings[reason]} ({found.totals[reason]})"
        for suggestion in shown:
            yield from _evidence(suggestion)
            commands = [*suggestion.commands, f"gitbrain review --dismiss {suggestion.id}"]
            yield from entries.quoted(max(suggestion.entries, key=lambda entry: entry.untrusted), commands)
    if found.has_more:
        yield "There is more: raise -n, or --page."
    if not found.suggestions:
        yield "There is no such page." if found.totals else "Nothing needs a decision."


def review_in_a_tool(found: Review, page: int) -> Iterator[str]:
    for suggestion in found.suggestions:
        yield f"## {suggestion.id}: {found.headings[suggestion.reason]}"
        yield from _evidence(suggestion)
    if not found.suggestions:
        yield "There is no such page." if found.totals else "Nothing needs a decision."
        return
    yield (
        "Check each against the code. feedback: confirm, answer, or dismiss (by a heading's id). revise: retract, or"
        " edit with supersedes or holds_with. remember: with supersedes or from_id. id may list several."
    )
    if found.has_more:
        yield f"{sum(found.totals.values())} in all. There is more: page={page + 1}"


def dismissed(written: Written, compact: bool) -> list[str]:
    return [f"Dismissed {written.entry.id}."]


def _evidence(suggestion: Suggestion) -> Iterator[str]:
    for entry in suggestion.entries:
        text = entry.body.lstrip("# ").removeprefix(entry.title.removesuffix("…")) or entry.why or ""
        details = [shorten(text, _EVIDENCE_WIDTH), f"from {entry.clock.day_of(entry.created)}"]
        yield " | ".join(
            [entries.headline(entry, 160), *entries.cautions(entry), *map(safe.line, filter(None, details))]
        )
        yield from entries.quoted(entry, map(safe.line, islice(entries.causes(entry), 3)))


def captured(written: Written, compact: bool) -> list[str]:
    entry = written.entry.of(Utterance)
    return [f"Captured [{entry.project}] {entry.id} as a {entry.sort}.", *entries.redaction_note(written.redacted)]


def utterances(page: Page[Utterance], compact: bool) -> Iterator[str]:
    if page.omitted:
        yield f"{page.omitted} earlier not shown. Raise -n."
    for entry in page.entries:
        yield entries.headline(entry.reworded(title=f"{entry.sort or 'unsorted'}, {entry.clock.day_of(entry.created)}"))
        yield from entries.quoted(entry, [entry.body])
        yield from (f"  became {entries.in_short(memory)}" for memory in entry.memories)
    if not page.entries:
        yield 'Nothing captured yet: gitbrain capture "what the user said"'


def traits(found: list[Trait]) -> list[str]:
    lines = [
        f"{entries.headline(e)} | evidence: {safe.line('; '.join(e.evidence[-3:]))[:600] or 'none'}" for e in found
    ]
    return lines or ["Nothing is known of the user yet."]


def _step(step: dict[str, Any], clock: Clock) -> str:
    where = f"in {step['project'] or 'another project'}" if "project" in step else ""
    fate = "" if step["stands"] else "(of an earlier wording)" if step["kind"] == "confirmed" else "(closed)"
    return entries.event_line(
        step, clock, step.get("agent"), where, step["kind"] == "objected" and step.get("id"), fate
    )
