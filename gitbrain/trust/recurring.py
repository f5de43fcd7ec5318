"""What keeps coming up in the past, with no memory of it."""

import re
from collections.abc import Iterator
from functools import partial

from gitbrain.base.dates import Bound
from gitbrain.cache import terms
from gitbrain.cache.filters import Filter
from gitbrain.memory import past, strength
from gitbrain.memory.strength import is_about
from gitbrain.past import failures, upkeep
from gitbrain.past.corrections import is_correction
from gitbrain.past.subject import subject_of
from gitbrain.past.turns import Row, Turn
from gitbrain.projects.view import View
from gitbrain.trust.likeness import groups_of

SOLVED, SAID = "solved", "said"
_MOST_TURNS = 5000
_SAME_ERROR_FROM, _SAME_REQUEST_FROM, _SAME_RULE_FROM = 0.9, 0.65, 0.55
_LONGEST_REQUEST = 400
_OF_ANY_RULE = "never always told said wrong instead again remember"
_TROUBLE = r"(?i)\b(?:fail|error|broke|bug|crash|hang|flak|timeout|times? out|leak|wrong|fix|why|n.t work|not work)"


def recurring(view: View) -> Iterator[tuple[str, list[Turn]]]:
    """Each with its reason, SOLVED or SAID, and its turns, oldest first. Those in the most sessions come first."""
    rows = upkeep.consult(view, lambda index: index.of_sessions(_MOST_TURNS), upkeep.Patience.LITTLE) or []
    rows = list({(row.original or row.id, row.at): row for row in reversed(rows)}.values())[::-1]
    errors = [(row, failures.essence(line)) for row in rows if row.outcome or row.files for line in row.errors]
    rules = [(row, subject_of(row.asked)) for row in rows if is_correction(row.asked)]
    requests = [(row, subject_of(row.asked)) for row in rows if _was_trouble_mended(row)]
    listed: set[str] = set()
    for reason, said, least, unsaid, fewest_words in (
        (SAID, rules, _SAME_RULE_FROM, _OF_ANY_RULE, 2),
        (SOLVED, errors, _SAME_ERROR_FROM, "", 3),
        (SOLVED, requests, _SAME_REQUEST_FROM, "", 4),
    ):
        *gists, left_out, general = terms.gists([*(text for _, text in said), unsaid, failures.OF_ANY_ERROR])
        gists = [
            gist - left_out if len(gist - left_out) >= fewest_words and gist - general else set() for gist in gists
        ]
        for group in sorted(groups_of(gists, least), key=len, reverse=True):
            turns = [past.turn_for(view, row) for row in {said[n][0].source: said[n][0] for n in group}.values()]
            is_new = len(turns) > 1 and not listed.issuperset(turn.id for turn in turns)
            if is_new and not _is_remembered(view, said[group[-1]][1], turns):
                listed.update(turn.id for turn in turns)
                yield reason, turns


def _was_trouble_mended(row: Row) -> bool:
    return bool(row.files and len(row.asked) <= _LONGEST_REQUEST and re.search(_TROUBLE, row.asked))


def _is_remembered(view: View, text: str, turns: list[Turn]) -> bool:
    for turn in turns:
        bound = Bound(turn.created)
        made_then = view.stored(Filter(since=bound, until=bound), view.own)
        if any(one.record.fields.get("source") == turn.whence for one in made_then):
            return True
    found = view.ask(partial(strength.weighed, text=text, wanted=Filter(), reader=view.ids))
    return bool(strength.strong(found)) or any(is_about(text, match.stored.record, power) for match, power in found[:3])
