"""Decide what a moment gets, and note what a later session should know of it. Silence is the default."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitbrain.cache.filters import Filter
from gitbrain.memory import provenance, rivals
from gitbrain.memory.strength import MOST
from gitbrain.moments import matches, nudges, quotes, tied
from gitbrain.moments.moment import COMPACT, PROMPT, REPLY, TOOL, Moment
from gitbrain.past import commands, failures, recaps, shown
from gitbrain.past.subject import subject_of
from gitbrain.projects.view import View
from gitbrain.records.results import Hit

MOMENT_BUDGET = 1500
_MOST_FILES = 30
_TRIES = 3


class Offer(NamedTuple):
    hits: list[Hit]
    earlier: Hit | None = None
    pointer: matches.Pointer | None = None
    nudge: nudges.Nudge | None = None
    touched: Sequence[tied.Touched] = ()

    @property
    def ids(self) -> list[str]:
        entries = [hit.entry for hit in filter(None, [*self.hits, self.earlier])]
        lines = [self.pointer, self.nudge, *self.touched]
        return [*(entry.id for entry in entries), *(line.id for line in lines if line)]

    @property
    def moment(self) -> str:
        """Its name in `stats`."""
        if self.touched:
            return shown.EDITED
        if not self.hits:
            return "past" if self.earlier else "pointer" if self.pointer else shown.NUDGE
        cause = str(self.hits[0].reason).split()[0]
        return {"folder": "file", "error": "failure"}.get(cause, cause)


def note(view: View, moment: Moment) -> None:
    with suppress(OSError):
        # A subagent's prompt was not typed by the user.
        if moment.kind == PROMPT and not moment.to.subagent and subject_of(moment.text):
            recaps.note_prompt(view, moment.text)
        elif moment.kind == REPLY and not moment.to.subagent:
            recaps.note_reply(view, moment.text)
        elif moment.kind == COMPACT:
            shown.note_compaction(view)
        recaps.note_edits(view, _edited(view, moment))


def offer(view: View, moment: Moment, render: Callable[[Offer], str]) -> str:
    """The text for a prompt or a tool call. `render` keeps it within MOMENT_BUDGET."""
    # With no project there is nowhere to note what was shown, and it would be shown again and again.
    nudge = None
    for _ in range(_TRIES if view.member and moment.kind in (PROMPT, TOOL) else 0):
        before = shown.so_far(view, moment.to)
        found = _for_prompt(view, moment, before.ids) if moment.kind == PROMPT else _for_tool(view, moment, before.ids)
        # A command's run is noted once, so a second try would not find the nudge again.
        nudge = found.nudge or nudge
        found = found._replace(nudge=nudge if nudge and nudge.id not in before.ids else None)
        if not all(view.is_current(hit.entry) for hit in found.hits):
            for area in view.areas:
                view.scan_again(area)
            continue
        while found.ids and before.characters + len(render(found)) > shown.SESSION_BUDGET:
            found = Offer(found.hits[:-1])
        if not found.ids:
            break
        text = render(found)
        try:
            why = {hit.entry.id: hit.reason for hit in filter(None, [*found.hits, found.earlier]) if hit.reason}
            if shown.claim(view, moment.to, found.moment, found.ids, len(text), why):
                return text
        except OSError:
            return text
    return ""


def _for_prompt(view: View, moment: Moment, seen: set[str]) -> Offer:
    if not (subject := subject_of(moment.text)):
        return Offer([])
    hits = matches.for_prompt(view, subject, _wanted(view))
    found = Offer(_unseen(view, hits, seen, MOST), nudge=nudges.after_prompt(view, moment, bool(hits)))
    if hits:
        return found
    if earlier := _from_the_past(view, subject, []):
        return found._replace(earlier=None if earlier.entry.id in seen else earlier)
    pointer = matches.elsewhere(view, subject)
    return found._replace(pointer=pointer if pointer and pointer.id not in seen else None)


def _for_tool(view: View, moment: Moment, seen: set[str]) -> Offer:
    runs = commands.runs_in(moment.command) if moment.command else []
    files = _in_project(view, _paths_touched(moment, runs))
    is_work = not all(run.only_looks for run in runs)
    errors = failures.errors_in(moment.command, moment.text, moment.has_failed)
    if not (files or is_work or errors):
        return Offer([])
    wanted = _wanted(view)
    known = matches.for_error(view, errors, wanted) if errors else []
    earlier = _from_the_past(view, "", errors) if errors and not known else None
    earlier = None if earlier and earlier.entry.id in seen else earlier
    wanted = wanted._replace(except_ids=tuple(seen))
    hits = known + (quotes.for_command(view, runs, wanted) if is_work else [])
    hits += tied.for_files(view, files, wanted) if files else []
    nudge = None
    with suppress(OSError):
        nudge = nudges.after_command(view, moment, runs, errors, bool(known))
    touched = tied.just_changed(view, _edited(view, moment), seen)[: MOST - 1] if moment.edited else []
    seen = seen | {one.entry.id for one in touched}
    return Offer(_unseen(view, hits, seen, MOST - bool(earlier) - len(touched)), earlier, nudge=nudge, touched=touched)


def _from_the_past(view: View, subject: str, errors: list[str]) -> Hit | None:
    if not os.path.isdir(os.path.join(view.home.past, view.require_member().project.id)):
        return None
    from gitbrain.moments import earlier

    return earlier.for_error(view, errors) if errors else earlier.for_prompt(view, subject)


def _paths_touched(moment: Moment, runs: list[commands.Run]) -> list[str]:
    paths = [os.path.join(moment.directory, os.path.expanduser(path)) for path in (*moment.edited, *moment.read)]
    directory = moment.directory
    for run in runs:
        if run.program == "cd" and run.arguments:
            directory = os.path.join(directory, os.path.expanduser(run.arguments[-1]))
        paths += filter(os.path.isfile, (os.path.join(directory, word) for word in run.files_read[:_MOST_FILES]))
    return paths


def _edited(view: View, moment: Moment) -> list[str]:
    return _in_project(view, _paths_touched(moment._replace(read=()), []))


def _in_project(view: View, paths: list[str]) -> list[str]:
    names = (recaps.in_project(view, path) for path in paths[:_MOST_FILES]) if view.member else ()
    return list(dict.fromkeys(filter(None, names)))


def _wanted(view: View) -> Filter:
    return view.once_each(provenance.unless_loaded(view, Filter()), view.areas)


def _unseen(view: View, hits: list[Hit], seen: set[str], most: int) -> list[Hit]:
    first: dict[str, Hit] = {}
    for hit in hits:
        if hit.entry.id not in seen:
            first.setdefault(hit.entry.id, hit)
    return rivals.later_first(view, list(first.values()), Filter(except_ids=tuple(seen)), most)
