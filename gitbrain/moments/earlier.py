"""The one turn or commit of the past that a prompt or an error is offered where no memory matches."""

from gitbrain.cache import terms
from gitbrain.memory import past, strength
from gitbrain.past import failures
from gitbrain.past.index import Wanted
from gitbrain.past.upkeep import Patience
from gitbrain.projects.view import View
from gitbrain.records.record import Record
from gitbrain.records.results import Hit

_BAR = 1.25 * strength.BAR
_FEWEST_WORDS = 3
"""Shorter prompts, such as "commit and push", come again and again, and mean something else each time."""
_MOST_LINES = 2


def for_prompt(view: View, subject: str) -> Hit | None:
    if len(terms.gist(subject)) < _FEWEST_WORDS:
        return None
    best = max(_weighed(view, subject), key=lambda found: found.strength, default=None)
    return past.hit_for(view, best, subject)._replace(reason="prompt") if best and best.strength >= _BAR else None


def for_error(view: View, lines: list[str]) -> Hit | None:
    for line in map(failures.essence, lines[:_MOST_LINES]):
        for found in _weighed(view, line):
            row = found.row
            told = Record({"title": row.title}, "\n".join([*row.errors, row.asked, "" if row.host else row.outcome]))
            if strength.is_about(line, told, found.strength, must_quote=True):
                return past.hit_for(view, found, line)._replace(reason="error")
    return None


def _weighed(view: View, text: str) -> list[past.Found]:
    """Those that came to something, in other sessions than this."""
    found = past.weighed(view, text, Wanted(except_source=view.context.caller.session), Patience.NONE)
    return [one._replace(is_loose=False) for one in found if one.row.outcome or one.row.files]
