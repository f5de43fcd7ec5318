"""The memories that a file, a phrase or another memory calls to mind, found without ranking the rest."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.records import globs
from gitbrain.records.kinds.memory import WARNINGS
from gitbrain.records.record import Record

_LISTED = "(SELECT value FROM json_each(?))"
_BY_GLOB = 0.5
_MAIN_WORDS, _OPENING = 16, 1000
_COMMON, _SMOOTHING, _NEAREST = 200, 20, 4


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


class Neighbour(NamedTuple):
    stored: Stored
    cosine: float
    shared: int
    """How many words they have in common."""


def neighbours(cache: Cache, record: Record, least_margin: float) -> list[Neighbour]:
    """The live memories that stand out as near to this one by TF-IDF, nearest first.

    Each holds `least_margin` times as much of its rare words as the fifth nearest does.
    To be quick, it goes by the memory's main words, and takes those that very many memories hold as equally common.
    """
    counts, spellings = _bag(record)
    main = dict(counts.most_common(_MAIN_WORDS))
    holders = f"SELECT rowid FROM words WHERE words MATCH value LIMIT {_COMMON}"
    sql = f"SELECT (SELECT json_group_array(rowid) FROM ({holders})) FROM json_each(?)"
    found = cache.remembered(sql, json.dumps([f'"{spellings[stem]}"' for stem in main]))
    size = cache.counted("SELECT count(*) FROM words_docsize")
    rarity: dict[str, float] = {}
    held: dict[int, int] = {}
    for stem, (listed,) in zip(main, found, strict=True):
        rows = json.loads(listed)
        is_common = len(rows) == _COMMON
        rarity[stem] = math.log(1 + (size + _SMOOTHING) / (max(_COMMON, size / 8) if is_common else max(1, len(rows))))
        worth = round(1000 * _weight(main[stem]) * rarity[stem] ** 2)
        for n in () if is_common else rows:
            held[n] = held.get(n, 0) + worth
    own = cache.db.execute("SELECT n FROM records WHERE id = ?", [record.id])
    for n in ranking.excluded(cache, Filter()).intersection(held).union(n for (n,) in own):
        held.pop(n, None)
    best = sorted(held.items(), key=itemgetter(1), reverse=True)[: _NEAREST + 1]
    also_ran = best[_NEAREST][1] if best[_NEAREST:] else 1
    return sorted(
        (_neighbour(cache.at(n), main, rarity) for n, score in best[:_NEAREST] if score >= least_margin * also_ran),
        key=lambda one: (-one.cosine, one.stored.record.id),
    )


def _neighbour(stored: Stored, main: dict[str, int], rarity: dict[str, float]) -> Neighbour:
    """Its other words are not looked up, but taken to be as rare as the memory's are."""
    counts = _bag(stored.record)[0]
    shared = [stem for stem in main if stem in counts]
    usual = math.hypot(*rarity.values()) / math.sqrt(len(rarity))
    ours = {stem: _weight(count) * rarity[stem] for stem, count in main.items()}
    theirs = {
        stem: _weight(counts[stem]) * rarity.get(stem, usual)
        for stem in [*dict(counts.most_common(_MAIN_WORDS)), *shared]
    }
    lengths = math.hypot(*ours.values()) * math.hypot(*theirs.values())
    return Neighbour(stored, sum(ours[stem] * theirs[stem] for stem in shared) / (lengths or 1), len(shared))


def _weight(count: int) -> float:
    return 1 + math.log(count)


def _bag(record: Record) -> tuple[Counter[str], dict[str, str]]:
    """How often it says each stem, twice over in the title, and a word for each. Numbers are what rivals change."""
    texts = (record.fields.get("title", ""), record.body, record.fields.get("why", ""))
    # Much is said of one file, so a path does not count either.
    kept = ([word for word in text[:_OPENING].split() if not ("/" in word and "." in word[:-1])] for text in texts)
    title, body, why = (terms.whole_words(" ".join(words)) for words in kept)
    said = [*title, *title, *body, *why]
    said = [word for word in said if word not in terms.STOP_WORDS and not word.isdigit()]
    stem_of = terms.stems({word for word in said if len(word) > 1 or not word.isascii()})
    return Counter(filter(None, map(stem_of.get, said))), {stem: word for word, stem in stem_of.items()}
