"""The memories that bear on a text strongly enough to be shown unasked.

A score says little about whether an answer exists, since some memory always scores best. What tells is a match's
margin: how far it stands above the also-rans, on a scale that is the same for short texts and long ones.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.past import failures
from gitbrain.records.kinds.memory import is_pointed
from gitbrain.records.record import Record

MOST = 3
"""How many are shown at one moment."""
BAR = 1.62
"""The strength from which a prompt's best match is shown."""
EFFORT = 1000
RANKED, WEIGHED = 30, 8
_TITLE_WEIGHT, _SHORTEST_TITLE = 1.2, 4
_PAIR_WEIGHT, _PAIR_UNTIL, _PAIR_WORDS = 1.5, 1000, 8
_LONG_BODY = 2500
_IN_PASSING = 0.6
_OF_BEST = 0.5
_QUOTED_BAR, _QUOTED_WORDS = 0.5, 3
_ERROR_CODE = r"\b(?!ERROR)(?:E[A-Z]{4,}|[A-Z]{1,4}-?\d{3,5})\b"


class Weighed(NamedTuple):
    match: ranking.Match
    strength: float


def weighed(
    caches: list[Cache], text: str, wanted: Filter, reader: Sequence[str], effort: int = EFFORT
) -> list[Weighed]:
    """The best matches, strongest first."""
    best = ranking.candidates(caches, text, wanted, RANKED, effort=effort, reader=reader)
    if not best.searched:
        return []
    also_rans = also_ran_score([candidate.score for candidate in best.found], best.searched)
    matches = ranking.load(best.found, WEIGHED, 0)
    said, *titles = terms.gists([text, *(match.stored.record.title for match in matches)])
    found = []
    for match, title in zip(matches, titles, strict=True):
        margin, size = (match.score - also_rans) / best.scale, len(match.stored.record.body)
        found.append(Weighed(match, strength_of(margin, match.covers, size, title, said, best.searched)))
    return sorted(found, key=lambda one: -one.strength)


def strong(found: list[Weighed], bar: float = BAR) -> list[ranking.Match]:
    """Nothing unless the best reaches the bar. Then those near it too."""
    if not found or found[0].strength < bar:
        return []
    return [one.match for one in found if one.strength >= _OF_BEST * found[0].strength]


def also_ran_score(scores: list[float], searched: int) -> float:
    """The mean of ranks 10 to 30. Among fewer memories it starts higher, but never above rank 4."""
    last = min(RANKED, searched)
    first = min(9, max(MOST, last // 3))
    return sum(sorted(scores, reverse=True)[first:last]) / max(1, last - first)


def strength_of(margin: float, covers: int, size: int, title: set[str], said: set[str], searched: int) -> float:
    """`size` is its body's length, and `title` and `said` are the gists of its title and of the text."""
    in_title, held = len(title & said), covers.bit_count()
    # A long document holds every word somewhere, and a word or two in a body may be said in passing.
    margin *= min(1, math.sqrt(_LONG_BODY / max(1, size)))
    margin *= 1 if in_title or held > 2 else _IN_PASSING
    strength = margin + _TITLE_WEIGHT * in_title / max(_SHORTEST_TITLE, len(title))
    if min(in_title, held) >= 2:
        # Among few memories, a sentence seldom has two words of a title by chance.
        strength += _PAIR_WEIGHT * max(0, 1 - math.log(searched, _PAIR_UNTIL)) * min(1, _PAIR_WORDS / len(said))
    return strength


def is_about(error: str, record: Record, how_strong: float, *, must_quote: bool = False) -> bool:
    """True if a memory has the error's code, or what is particular to the error and either quotes it or is a remark.

    A document on the same subject does not say why the error came.
    """
    if how_strong < _QUOTED_BAR:
        return False
    text = failures.essence(f"{record.title} {record.body[:4000]} {record.fields.get('why', '')}")
    if any(code in text for code in re.findall(_ERROR_CODE, error)):
        return True
    length = _QUOTED_WORDS if is_pointed(record) else min(_QUOTED_WORDS + 1, max(_QUOTED_WORDS, len(_words(error))))
    spaced = f" {' '.join(_words(text))} "
    is_quoted = any(f" {phrase} " in spaced for phrase in _phrases(error, length))
    if not (is_quoted or (is_pointed(record) and how_strong >= BAR and not must_quote)):
        return False
    said, held, title, general = terms.gists([error, text, record.title, failures.OF_ANY_ERROR])
    particular = said - general
    has_particulars = len(particular & held) >= min(3, len(particular) // 2 + 1)
    return has_particulars and (is_quoted or len(said & title) > 1)


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", text.lower()) if word not in terms.STOP_WORDS]


def _phrases(text: str, length: int) -> list[str]:
    words = _words(text)
    return [" ".join(words[start : start + length]) for start in range(len(words) - length + 1)]
