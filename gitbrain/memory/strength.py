"""The memories that bear on a text strongly enough to be shown unasked.

A score says little about whether an answer exists, since some memory always scores best. What tells is a match's
margin: how far it stands above the also-rans, on a scale that is the same for short texts and long ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache

MOST = 3
"""How many are shown at one moment."""
BAR = 1.55
"""The strength from which a prompt's best match is shown."""
EFFORT = 5000
_RANKED, _WEIGHED = 30, 8
_TITLE_WEIGHT, _SHORTEST_TITLE = 1.2, 4
_OF_BEST = 0.5


class Weighed(NamedTuple):
    match: ranking.Match
    strength: float


def weighed(
    caches: list[Cache], text: str, wanted: Filter, reader: Sequence[str], effort: int = EFFORT
) -> list[Weighed]:
    """The best matches, strongest first. Strength is the margin, plus the share of its title that the text holds."""
    best = ranking.candidates(caches, text, wanted, _RANKED, effort=effort, reader=reader)
    if not best.searched:
        return []
    also_rans = also_ran_score([candidate.score for candidate in best.found], best.searched)
    matches = ranking.load(best.found, _WEIGHED, 0)
    said, *titles = terms.gists([text, *(match.stored.record.title for match in matches)])
    found = [
        Weighed(match, (match.score - also_rans) / best.scale + title_bonus(title, said))
        for match, title in zip(matches, titles, strict=True)
    ]
    return sorted(found, key=lambda one: -one.strength)


def also_ran_score(scores: list[float], searched: int) -> float:
    """The mean of ranks 10 to 30. Among fewer memories it starts higher, but never above rank 4."""
    last = min(_RANKED, searched)
    first = min(9, max(MOST, last // 3))
    return sum(sorted(scores, reverse=True)[first:last]) / max(1, last - first)


def title_bonus(title: set[str], said: set[str]) -> float:
    return _TITLE_WEIGHT * len(title & said) / max(_SHORTEST_TITLE, len(title))


def strong(found: list[Weighed], bar: float = BAR) -> list[ranking.Match]:
    """Nothing unless the best reaches the bar. Then those near it too."""
    if not found or found[0].strength < bar:
        return []
    return [one.match for one in found if one.strength >= _OF_BEST * found[0].strength]
