"""Merging lines, and lists that are sets."""

import json
from difflib import SequenceMatcher
from typing import Any


def merge_lines(base: str, first: str, second: str) -> tuple[str, str]:
    """Merge line by line, into two texts: where the sides conflict, one has the first's lines and one the second's."""
    old, sides = (base + "\n").splitlines(True), [(text + "\n").splitlines(True) for text in (first, second)]
    kept = [
        {a + n: b + n for a, b, size in SequenceMatcher(None, old, side).get_matching_blocks() for n in range(size)}
        for side in sides
    ]
    anchors = [(line, kept[0][line], kept[1][line]) for line in sorted(kept[0].keys() & kept[1].keys())]
    results: tuple[list[str], list[str]] = [], []
    at = at_first = at_second = 0
    for line, in_first, in_second in [*anchors, (len(old), len(sides[0]), len(sides[1]))]:
        was, one, other = old[at:line], sides[0][at_first:in_first], sides[1][at_second:in_second]
        if one == other or other == was or (not other and one != was):
            other = one
        elif one in (was, []):
            one = other
        elif not was and base:
            one = other = one + other  # Both only added lines here.
        elif len(was) == len(one) == len(other):
            triples = list(zip(was, one, other, strict=True))
            one, other = [b if a == o else a for o, a, b in triples], [a if b == o else b for o, a, b in triples]
        results[0].extend([*one, *old[line : line + 1]])
        results[1].extend([*other, *old[line : line + 1]])
        at, at_first, at_second = line + 1, in_first + 1, in_second + 1
    return "".join(results[0])[:-1], "".join(results[1])[:-1]


def merge_sets(base: list[Any], first: list[Any], second: list[Any]) -> list[Any]:
    """What either side added is there, and what either side removed is gone."""
    was, one, other = ({json.dumps(item, sort_keys=True): item for item in items} for items in (base, first, second))
    return [item for key, item in (one | other).items() if key not in was or (key in one and key in other)]
