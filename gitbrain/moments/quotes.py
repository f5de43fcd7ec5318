"""The memories that quote a command."""

import re
from collections.abc import Iterator
from functools import partial

from gitbrain.base.text import shorten
from gitbrain.cache import cues
from gitbrain.cache.filters import Filter
from gitbrain.cache.rows import Stored
from gitbrain.memory.recall import SNIPPET_WIDTH
from gitbrain.memory.strength import MOST
from gitbrain.past.commands import Run, runs_in
from gitbrain.projects.view import View
from gitbrain.records.kinds.memory import WARNINGS
from gitbrain.records.record import Record
from gitbrain.records.results import Hit

_CANDIDATES, _MOST_RUNS, _MOST_LINES = 20, 4, 5
_SHORT_BODY = 600
_TWO_STEPS = frozenset("aws az gcloud gh glab compose run stash workspace".split())
"""After these, the subcommand has one of its own: gh pr merge, npm run build."""
_UTILITIES = frozenset(
    "chmod chown cp curl git kill ln mkdir mv node open pkill python python3 rm ssh tar touch".split()
)
"""The name of one of these is no quote by itself."""


def for_command(view: View, runs: list[Run], wanted: Filter) -> list[Hit]:
    """Those that quote it in their title come first, and then warnings."""
    found: list[tuple[Stored, str, str]] = []
    for run in [run for run in runs if not run.only_looks][:_MOST_RUNS]:
        named = [f"{run.program} {word}" for word in run.subcommands()]
        for name in [*named, run.program]:
            holding = partial(cues.holding, phrase=name, wanted=wanted, limit=_CANDIDATES)
            for stored in view.gather(
                partial(holding, in_title=bool(named) and name == run.program and not run.options)
            ):
                if line := _line_that_quotes(stored.record, run):
                    found.append((stored, name, line))
    found.sort(key=lambda one: (one[2] != one[0].record.title, one[0].record.fields.get("type") not in WARNINGS))
    hits: dict[str, Hit] = {}
    for stored, name, line in found:
        if stored.record.id not in hits and len(hits) < MOST:
            entry = view.entry(stored)
            passage = entry.body or entry.why or "" if line == entry.title or len(entry.body) <= SNIPPET_WIDTH else line
            hits[entry.id] = Hit(entry, shorten(passage, SNIPPET_WIDTH), reason=f"command {name}")
    return list(hits.values())


def _line_that_quotes(record: Record, run: Run) -> str | None:
    """In a long text only a remark counts: a listing of commands tells nothing to someone who has just run one."""
    is_pointed = len(record.body) <= _SHORT_BODY or record.fields.get("type") in WARNINGS
    body = record.body if is_pointed else re.sub(r"(?s)```.*?```", "", record.body)
    lines = [line for line in f"{body}\n{record.fields.get('why', '')}".split("\n") if run.program in line.lower()]
    for line in [record.title, *lines[:_MOST_LINES]]:
        is_title = line is record.title
        if any(_is_quote_of(quote, run, is_title) for quote in _quotes(line, run.program, is_title, is_pointed)):
            return line
    return None


def _quotes(line: str, program: str, is_title: bool, is_pointed: bool) -> Iterator[Run]:
    """What a line has in backticks. Without them, a program needs its subcommand, or to open the title."""
    pieces = line.split("`")
    for code in pieces[1::2]:
        if program in code.lower():
            yield from runs_in(code)
    for prose in pieces[::2] if is_title or is_pointed else ():
        words = [word.strip("\"'().,:;") for word in prose.split()]
        for place, word in enumerate(words):
            if word.rpartition("/")[2].lower() == program:
                if words[place + 1 :]:
                    yield Run(program, words[place + 1 : place + 4])
                if is_title and line.startswith(word) and word.islower():
                    yield Run(program, [])


def _is_quote_of(quote: Run, run: Run, is_title: bool) -> bool:
    if quote.program != run.program:
        return False
    quoted, ran = quote.subcommands(), run.subcommands()
    for word in quoted.keys() & ran.keys():
        further = quoted[word].subcommands().keys()
        if _TWO_STEPS.isdisjoint((run.program, word)) or not further or further & ran[word].subcommands().keys():
            return True
    if run.program in _UTILITIES:
        return len(quote.arguments) > 1 and set(quote.arguments) <= set(run.arguments)
    # After an option, a word may be its value and no subcommand.
    if quoted and not quote.arguments[0].startswith("-"):
        return False
    return bool(quote.options & run.options) or not ran or (is_title and not quoted)
