"""Find the pairs that are nearly alike, without comparing each with each."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

_KEYS = 3
_NEIGHBOURS = 4


def packed(words: Iterable[str]) -> tuple[str, ...]:
    """A set of words, in a tenth of the memory."""
    return tuple(map(sys.intern, words))


def alike(texts: Sequence[tuple[str, ...]], least: float) -> Iterator[tuple[int, int]]:
    """Pairs of indexes, the lower first, of the word sets whose overlap is at least `least`, from 0 to 1.

    Only sets that share one of their rarest words are compared, so a pair can be missed.
    """
    counts = Counter(chain.from_iterable(texts))
    rank = {word: place for place, word in enumerate(sorted(counts, key=lambda w: (counts[w], w))) if counts[word] > 1}
    shared = set(rank)
    holders: dict[int, list[int]] = {}
    for place, words in enumerate(map(set, texts)):
        keys = sorted(map(rank.__getitem__, words & shared))[:_KEYS]
        for other in sorted({other for key in keys for other in holders.get(key, ())[-_NEIGHBOURS:]}):
            if 2 * len(words.intersection(texts[other])) >= least * (len(words) + len(texts[other])):
                yield other, place
        for key in keys:
            holders.setdefault(key, []).append(place)


def groups_of(gists: Sequence[set[str]], least: float) -> list[list[int]]:
    """The indexes of the word sets that are alike, directly or through others, in groups of two or more."""
    first = list(range(len(gists)))
    for earlier, later in alike(list(map(packed, gists)), least):
        first[later] = min(first[later], first[earlier])
    groups: dict[int, list[int]] = {}
    for place, leader in enumerate(first):
        groups.setdefault(leader, []).append(place)
    return [group for group in groups.values() if len(group) > 1]
