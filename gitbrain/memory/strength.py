"""The memories that bear on a text strongly enough to be shown unasked.

A score says little about whether an answer exists, since some memory always scores best. What tells is a match's
margin: how far it stands above the also-rans, on a scale that is the same for short texts and long ones.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache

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
    found = [
        Weighed(match, _strength(match, (match.score - also_rans) / best.scale, title, said, best.searched))
        for match, title in zip(matches, titles, strict=True)
    ]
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


def _strength(match: ranking.Match, margin: float, title: set[str], said: set[str], searched: int) -> float:
    in_title, held = len(title & said), match.covers.bit_count()
    # A long document holds every word somewhere, and a word or two in a body may be said in passing.
    margin *= min(1, math.sqrt(_LONG_BODY / max(1, len(match.stored.record.body))))
    margin *= 1 if in_title or held > 2 else _IN_PASSING
    strength = margin + _TITLE_WEIGHT * in_title / max(_SHORTEST_TITLE, len(title))
    if min(in_title, held) >= 2:
        # Among few memories, a sentence seldom has two words of a title by chance.
        strength += _PAIR_WEIGHT * max(0, 1 - math.log(searched, _PAIR_UNTIL)) * min(1, _PAIR_WORDS / len(said))
    return strength
