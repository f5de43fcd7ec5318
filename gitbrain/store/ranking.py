"""BM25 over several areas as if they were one collection, and no others.

FTS5 scores each term within one area. Its rarity factor is then swapped for one taken over all the
areas searched, so that scores compare, and nothing out of sight can move them.
"""

from __future__ import annotations

import heapq
import json
import math
from itertools import accumulate
from typing import NamedTuple

from gitbrain.store import layout, terms
from gitbrain.store.cache import Cache, Stored
from gitbrain.store.filters import Filter

MAX_TERMS = 32
"""A longer query is searched by its rarest terms."""

_SCORE = "SELECT rowid, bm25(words, 3.0, 1.0, 1.5) FROM words WHERE words MATCH ?"
_COVERAGE_POWER = 0.3
_SCOPE_STEP = 0.8
_FARTHEST_SCOPE = 3


class Hit(NamedTuple):
    stored: Stored
    score: float
    loose: bool
    """Only some of the query's words are in it."""


class Ranked(NamedTuple):
    hits: list[Hit]
    total: int


class _Candidate(NamedTuple):
    score: float
    cache: Cache
    n: int
    loose: bool


def search(
    caches: list[Cache],
    text: str,
    wanted: Filter,
    limit: int,
    *,
    strict: bool = False,
    effort: float = math.inf,
) -> Ranked:
    """`effort` bounds the matches looked at, by leaving out the commonest terms."""
    query = terms.parse_query(text)
    if not query.terms:
        return _search_symbols(caches, text, wanted, limit)
    sizes = [cache.count("kind = ?", [layout.MEMORIES]) for cache in caches]
    counts = {phrase: [_count(cache, phrase) for cache in caches] for phrase in query.terms}
    present = sorted((phrase for phrase in counts if any(counts[phrase])), key=lambda p: (sum(counts[p]), p))
    spent = accumulate(sum(counts[phrase]) for phrase in present)
    affordable = max(1, sum(cost <= effort for cost in spent))
    chosen = present if strict else present[: min(affordable, MAX_TERMS)]
    unsearched = 0
    for phrase in present[len(chosen) :]:
        unsearched |= query.terms[phrase]
    candidates: list[_Candidate] = []
    total = 0
    for place, cache in enumerate(caches):
        scores: dict[int, float] = {}
        covered: dict[int, int] = {}
        for phrase in chosen:
            if here := counts[phrase][place]:
                weight = -_rarity(sum(sizes), sum(counts[phrase])) / _fts5_rarity(sizes[place], here)
                bits = query.terms[phrase]
                for n, score in cache.db.execute(_SCORE, (_quoted(phrase),)):
                    if n in scores:
                        scores[n] += score * weight
                        covered[n] |= bits
                    else:
                        scores[n] = score * weight
                        covered[n] = bits
        _apply_filter(cache, wanted, scores)
        if strict:
            scores = {n: score for n, score in scores.items() if covered[n] == query.all_words}
        total += len(scores)
        words = query.all_words.bit_count()
        if words > 1:
            boost = [(count / words) ** _COVERAGE_POWER for count in range(words + 1)]
            scores = {n: score * boost[covered[n].bit_count()] for n, score in scores.items()}
        candidates += (
            _Candidate(round(scores[n], 9), cache, n, covered[n] | unsearched != query.all_words)
            for n in _best(cache, scores, limit)
        )
    return Ranked(_load(candidates, limit), total)


def _search_symbols(caches: list[Cache], text: str, wanted: Filter, limit: int) -> Ranked:
    """A query with no word in it, such as * or an emoji, is looked for as it stands."""
    needle = terms.index_text(text).strip()
    candidates: list[_Candidate] = []
    total = 0
    for cache in caches if needle else ():
        sql = """SELECT rowid, 3.0 * (instr(title, ?1) > 0) + (instr(body, ?1) > 0) FROM words
            WHERE instr(title, ?1) OR instr(body, ?1)"""
        scores = dict(cache.db.execute(sql, (needle,)))
        _apply_filter(cache, wanted, scores)
        total += len(scores)
        candidates += (_Candidate(scores[n], cache, n, False) for n in _best(cache, scores, limit))
    return Ranked(_load(candidates, limit), total)


def _quoted(phrase: str) -> str:
    # A phrase holds only letters, digits and spaces, so nothing in it can end the quotes.
    return f'"{phrase}"'


def _count(cache: Cache, phrase: str) -> int:
    return int(cache.value("SELECT count(*) FROM words WHERE words MATCH ?", _quoted(phrase)))


def _rarity(records: int, matching: int) -> float:
    return math.log(1 + (records - matching + 0.5) / (matching + 0.5))


def _fts5_rarity(records: int, matching: int) -> float:
    """The factor inside FTS5's bm25(), which all but ignores a term that half the records hold."""
    rarity = math.log((records - matching + 0.5) / (matching + 0.5))
    return rarity if rarity > 0 else 1e-6


def _apply_filter(cache: Cache, wanted: Filter, scores: dict[int, float]) -> None:
    if not scores:
        return
    where, parameters = wanted.sql()
    if wanted == Filter():
        # The usual case, which an index answers without a pass over the live records.
        where, parameters = "kind = ? AND status > 'live'", [wanted.kind]
    else:
        where = f"NOT ({where})"
    for (n,) in cache.db.execute(f"SELECT n FROM records WHERE {where}", parameters):
        scores.pop(n, None)
    for distance, scope in enumerate(wanted.scopes[1:], 1):
        for (n,) in cache.db.execute("SELECT n FROM records WHERE scope = ?", (scope,)):
            if n in scores:
                scores[n] *= _SCOPE_STEP ** min(distance, _FARTHEST_SCOPE)


def _best(cache: Cache, scores: dict[int, float], limit: int) -> list[int]:
    """The top scores. Ties go to the newer record, never to the order in which the cache was filled."""
    if len(scores) <= limit:
        return list(scores)
    cut = heapq.nlargest(limit, scores.values())[-1]
    close = [n for n, score in scores.items() if score >= cut - 1e-9]
    sure = [n for n in close if scores[n] > cut + 1e-9]
    tied = json.dumps([n for n in close if scores[n] <= cut + 1e-9])
    sql = "SELECT n FROM records WHERE n IN (SELECT value FROM json_each(?)) ORDER BY created DESC, id LIMIT ?"
    return sure + [n for (n,) in cache.db.execute(sql, (tied, limit - len(sure)))]


def _load(candidates: list[_Candidate], limit: int) -> list[Hit]:
    candidates.sort(key=lambda candidate: -candidate.score)
    cut = candidates[:limit][-1].score if candidates else 0
    hits = [
        Hit(stored, candidate.score, candidate.loose)
        for candidate in candidates
        if candidate.score >= cut
        for stored in candidate.cache.select("n = ?", [candidate.n])
    ]
    hits.sort(key=lambda hit: hit.stored.record.id)
    hits.sort(key=lambda hit: (hit.score, hit.stored.record.fields["created"]), reverse=True)
    return hits[:limit]
