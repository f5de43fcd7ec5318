"""The memories that quote a command."""

import re
from functools import partial

from gitbrain.base.text import shorten
from gitbrain.cache import cues
from gitbrain.cache.filters import Filter
from gitbrain.cache.rows import Stored
from gitbrain.memory.recall import SNIPPET_WIDTH
from gitbrain.memory.strength import MOST
from gitbrain.past.commands import Run, runs_in
from gitbrain.projects.view import View
from gitbrain.records.kinds.memory import WARNINGS, is_pointed
from gitbrain.records.record import Record
from gitbrain.records.results import Hit

_CANDIDATES, _MOST_RUNS, _MOST_LINES = 20, 4, 5
_RECIPE = r"(?i)\b(?:with|run|use|via):? `"
_CAUTION = r"(?i)\b(?:never|not|only|must|before|after|first|always|unless|instead|or else|fail|need|break|drop)|n't"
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
            passage = entry.body or entry.why or "" if line == entry.title else line
            hits[entry.id] = Hit(entry, shorten(passage, SNIPPET_WIDTH), reason=f"command {name}")
    return list(hits.values())


def _line_that_quotes(record: Record, run: Run) -> str | None:
    """A recipe, which only says to run a command, tells nothing to someone who has just run it."""
    is_remark, is_warning = is_pointed(record), record.fields.get("type") in WARNINGS
    has_lesson = is_warning or (is_remark and re.search(_CAUTION, record.body))
    body = record.body if has_lesson else re.sub(r"(?s)```.*?```", "", record.body)
    lines = [line for line in f"{body}\n{record.fields.get('why', '')}".split("\n") if run.program in line.lower()]
    remarks = [
        line for line in lines[:_MOST_LINES] if is_warning or not re.search(_RECIPE, line) or re.search(_CAUTION, line)
    ]
    for line in [record.title, *remarks]:
        is_title, pieces = line is record.title, line.split("`")
        for quote in (quote for code in pieces[1::2] if run.program in code.lower() for quote in runs_in(code)):
            # In a document, a remark on an option is about that option.
            if _is_quote_of(quote, run, is_title) and (is_title or is_remark or quote.options <= run.options):
                return line
        if (is_title or is_remark) and any(_is_named_in(text, run) for text in pieces[::2]):
            return line
    opens_title = record.title.partition(" ")[0].rstrip(":").rpartition("/")[2] == run.program
    return record.title if opens_title and not _has_own_subcommand(run) and run.program not in _UTILITIES else None


def _is_named_in(prose: str, run: Run) -> bool:
    """Without backticks, a program needs its subcommand."""
    words = [word.strip("\"'().,:;") for word in prose.split()]
    places = (place for place, word in enumerate(words) if word.rpartition("/")[2] == run.program)
    return any(_has_subcommand_of(Run(run.program, words[place + 1 : place + 4]), run) for place in places)


def _has_subcommand_of(quote: Run, run: Run) -> bool:
    quoted, ran = quote.subcommands(), run.subcommands()
    for word in quoted.keys() & ran.keys():
        further = quoted[word].subcommands().keys()
        if _TWO_STEPS.isdisjoint((run.program, word)) or not further or further & ran[word].subcommands().keys():
            return True
    return False


def _is_quote_of(quote: Run, run: Run, is_title: bool) -> bool:
    if quote.program != run.program:
        return False
    if _has_subcommand_of(quote, run):
        return True
    if run.program in _UTILITIES:
        return len(quote.arguments) > 1 and set(quote.arguments) <= set(run.arguments)
    if _has_own_subcommand(quote):
        return False
    return bool(quote.options & run.options) or not _has_own_subcommand(run) or (is_title and not quote.arguments)


def _has_own_subcommand(run: Run) -> bool:
    """For sure: after an option, a word may be that option's value."""
    return bool(run.subcommands()) and not run.arguments[0].startswith("-")
