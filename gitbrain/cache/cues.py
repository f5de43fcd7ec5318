"""The memories that a file or a phrase calls to mind, found without ranking the rest."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.records import globs
from gitbrain.records.kinds.memory import WARNINGS

_LISTED = "(SELECT value FROM json_each(?))"
_BY_GLOB = 0.5


class Tie(NamedTuple):
    id: str
    path: str
    """The file, or the folder above it that the memory names."""
    distance: float
    """0 for the file itself, a half for a glob, and one more for each folder up."""
    worth: tuple[float, bool, str]
    """Sorts those at one distance: by feedback, then warnings, then the latest affirmed."""


def ties(cache: Cache, files: Sequence[str], wanted: Filter, reader: Sequence[str]) -> list[Tie]:
    """The memories tied to any of these files, in no order. Refs count only in the reader's own project."""
    distances: dict[str, int] = {}
    for file in files if cache.area.key in reader else ():
        steps = file.split("/")
        for up in range(len(steps)):
            path = "/".join(steps[: len(steps) - up])
            distances[path] = min(up, distances.get(path, up))
    places: dict[int, tuple[float, str]] = {}
    found = cache.db.execute(f"SELECT n, path FROM refs WHERE path IN {_LISTED}", [json.dumps(list(distances))])
    links: list[tuple[float, str, int]] = [(distances[path], path, n) for n, path in found]
    for n, pattern in cache.remembered("SELECT n, pattern FROM globs"):
        links += ((_BY_GLOB, file, n) for file in files if globs.matches(pattern, file))
    for distance, path, n in sorted(links):
        places.setdefault(n, (distance, path))
    if not places:
        return []
    where, parameters = wanted.within(cache.area).sql()
    sql = f"SELECT n, id, type, affirmed FROM records NOT INDEXED WHERE n IN {_LISTED} AND {where}"
    factors = ranking.factors(cache, wanted, reader)
    return [
        Tie(id, places[n][1], places[n][0], (factors.get(n, 1), type in WARNINGS, affirmed))
        for n, id, type, affirmed in cache.db.execute(sql, [json.dumps(list(places)), *parameters])
    ]


def has_ties(cache: Cache) -> bool:
    return bool(cache.value("SELECT EXISTS(SELECT 1 FROM refs) OR EXISTS(SELECT 1 FROM globs)"))


def voted(cache: Cache, reader: Sequence[str]) -> dict[str, float]:
    """The multiplier that feedback gives each memory that has any, by id."""
    factors = ranking.factors(cache, Filter(), reader)
    rows = cache.db.execute(f"SELECT n, id FROM records WHERE n IN {_LISTED}", [json.dumps(list(factors))])
    return {id: factors[n] for n, id in rows}


def holding(cache: Cache, phrase: str, wanted: Filter, limit: int, *, in_title: bool = False) -> list[Stored]:
    """The memories in which a phrase's words stand together, those with it in the title first."""
    if not (words := terms.in_sequence(phrase)):
        return []
    where, parameters = wanted.within(cache.area).sql()
    match = f'title : "{words}"' if in_title else f'{{title body}} : "{words}"'
    sql = f"""SELECT n FROM words CROSS JOIN records NOT INDEXED ON n = words.rowid
        WHERE words MATCH ? AND {where} ORDER BY bm25(words, 10.0, 1.0), id LIMIT {limit}"""
    return [cache.at(n) for (n,) in cache.db.execute(sql, [match, *parameters]).fetchall()]
