"""BM25 over several areas as if they were one collection, and no others.

FTS5 scores each term within one area. Its rarity factor is then swapped for one taken over all the
areas searched, so that scores compare, and nothing out of sight can move them.
"""

import heapq
import json
import math
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from gitbrain.cache import terms
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.cache.words import Words
from gitbrain.home.brain import Area
from gitbrain.records.kinds.memory import rank_factor, seat_of

MAX_TERMS = 32
"""A longer query is searched by its weightiest terms."""

_SCORE = "SELECT rowid, ? * bm25(words, 3.0, 1.0, 1.5) FROM words WHERE words MATCH ?"
_LISTED = "(SELECT value FROM json_each(?))"
_MOST_PER_TERM = 2.2
"""BM25's k1 + 1: no record gets more than this many times a term's weight."""
_WORTH_PRUNING = 30
_RESCORED, _RESCORING = 100, 6
"""Where effort is limited, the commoner terms are scored for only this many records, which is this much cheaper."""
_COVERAGE_POWER = 0.3
_RARITY_POWER_WHEN_LONG = 1.5
_SCOPE_STEP = 0.8
_FARTHEST_SCOPE = 3


class Match(NamedTuple):
    stored: Stored
    score: float
    loose: bool
    """Only some of the query's words are in it."""
    covers: int
    """One bit for each of the query's words that is in it."""


class Ranked(NamedTuple):
    matches: list[Match]
    total: int
    unembedded: tuple[Area, ...] = ()
    """In a search by meaning: the areas where some memory has no vector yet."""


class _Term(NamedTuple):
    phrase: str
    covers: int
    counts: list[int]
    """How many records hold it, in each area."""
    weight: float
    """Its rarity, and in a long query its stress too."""


class Candidate(NamedTuple):
    score: float
    cache: Cache
    n: int
    covers: int
    """The bits of the query's words that it holds."""


class Candidates(NamedTuple):
    found: list[Candidate]
    total: int
    required: int
    """The word bits that a match must cover, or else it is loose."""
    searched: int = 0
    scale: float = 1


class Sieve(NamedTuple):
    """The rows of one index to leave out, and what to multiply others' scores by."""

    excluded: set[int]
    factors: dict[int, float]


class Scored(NamedTuple):
    by_index: list[tuple[dict[int, float], dict[int, int]]]
    """By row: its score, and the bits of the words that it covers."""
    total: int
    required: int
    searched: int
    """How many texts there are."""
    scale: float
    """The length of the query's vector of weights. Scores divided by it compare between queries."""


def search(caches: list[Cache], text: str, wanted: Filter, limit: int, **options: Any) -> Ranked:
    best = candidates(caches, text, wanted, limit, **options)
    return Ranked(load(best.found, limit, best.required), best.total)


def candidates(
    caches: list[Cache],
    text: str,
    wanted: Filter,
    limit: int,
    *,
    strict: bool = False,
    effort: float = math.inf,
    reader: Sequence[str] = (),
) -> Candidates:
    """Score each area's best matches for a query. Only the `reader` project's votes count."""
    query = terms.parse_query(text)
    if not query.terms:
        return _search_symbols(caches, text, wanted, limit)

    def sieve(place: int) -> Sieve:
        return Sieve(excluded(caches[place], wanted), factors(caches[place], wanted, reader))

    scored = score(caches, query, sieve, limit, strict=strict, effort=effort)
    found = [
        Candidate(round(scores[n], 9), cache, n, covered[n])
        for cache, (scores, covered) in zip(caches, scored.by_index, strict=True)
        for n in _best(cache, scores, limit)
    ]
    return Candidates(found, scored.total, scored.required, scored.searched, scored.scale)


def score(
    indexes: Sequence[Words],
    query: terms.Query,
    sieve: Callable[[int], Sieve],
    limit: int,
    *,
    strict: bool = False,
    effort: float = math.inf,
) -> Scored:
    """Score the rows that can be among the best `limit`. With `strict`, a match must hold every word.

    `effort` bounds the matches looked at, by scoring common terms for fewer rows, or not at all.
    """
    # FTS5's docsize table has a row for each text, and SQLite counts a whole table without reading its rows.
    sizes = [index.counted("SELECT count(*) FROM words_docsize") for index in indexes]
    every = [_term(indexes, sum(sizes), query, phrase) for phrase in query.terms]
    present = sorted((term for term in every if any(term.counts)), key=lambda term: (-term.weight, term.phrase))
    opening = present if strict else _affordable(present, effort)
    chosen = opening if strict else _affordable(present, effort * _RESCORING, opening)
    is_exact = effort == math.inf
    by_index: list[tuple[dict[int, float], dict[int, int]]] = []
    leaders: list[float] = []
    total = 0
    for place, index in enumerate(indexes):
        here = [term for term in chosen if term.counts[place]]
        if not here:
            by_index.append(({}, {}))
            continue
        tally = _Tally(index, query, sieve(place))
        for done, term in enumerate(here):
            if term not in opening:
                tally.keep_best(max(limit, _RESCORED))
            elif term.counts[place] > _WORTH_PRUNING and strict:
                tally.keep_complete(here[done:])
            elif term.counts[place] > _WORTH_PRUNING and is_exact:
                tally.keep_contenders(here[done:], limit, leaders)
            tally.add(term, term.weight / _fts5_rarity(sizes[place], term.counts[place]))
        if strict:
            tally.keep_complete([])
        total += tally.total(here) if tally.is_closed and not strict and is_exact else len(tally.scores)
        by_index.append((tally.final_scores(), tally.covered))
        if place + 1 < len(indexes):
            leaders = heapq.nlargest(limit, [*leaders, *by_index[-1][0].values()])
    required = query.all_words & ~_covered_by([term for term in present if term not in chosen])
    # A word that no text holds lengthens the query too: it is a sign of another subject.
    counted = [*chosen, *(term for term in every if not any(term.counts))]
    scale = math.hypot(*(term.weight for term in counted if term.covers))
    return Scored(by_index, total, required, sum(sizes), scale or 1)


def _term(indexes: Sequence[Words], records: int, query: terms.Query, phrase: str) -> _Term:
    counts = [_count(index, _quoted(phrase)) for index in indexes]
    rarity = rarity_of(max(1, records), max(1, sum(counts)))
    weight = query.stress[phrase] * rarity**_RARITY_POWER_WHEN_LONG if query.stress else rarity
    return _Term(phrase, query.terms[phrase], counts, weight)


def _affordable(present: list[_Term], effort: float, taken: Sequence[_Term] = ()) -> list[_Term]:
    """Add to `taken` the weightiest terms whose matches come to no more than `effort`. One is taken at any cost."""
    chosen = list(taken)
    for term in (term for term in present if term not in taken):
        if not chosen or (sum(term.counts) <= effort and len(chosen) < MAX_TERMS):
            chosen.append(term)
            effort -= sum(term.counts)
    return chosen


class _Tally:
    """One area's scores, built up term by term, weightiest first.

    Scoring a common term is the slow part. Once no record outside the tally can reach the top, the
    tally closes, and the remaining terms are scored only for those in it (the MaxScore method).
    """

    def __init__(self, index: Words, query: terms.Query, sieve: Sieve) -> None:
        self.scores: dict[int, float] = {}
        self.covered: dict[int, int] = {}
        self.is_closed = False
        self._index = index
        self._all_words = query.all_words
        self._excluded, self._factors = sieve
        self._most_factor = max([1, *self._factors.values()])
        words, power = query.all_words.bit_count(), 0 if query.stress else _COVERAGE_POWER
        self._is_uneven = False
        self._boost: list[float] = [(max(count, 0.5) / words) ** power for count in range(words + 1)]

    def add(self, term: _Term, weight: float) -> None:
        scores, covered, bits = self.scores, self.covered, term.covers
        self._is_uneven |= bits != self._all_words
        sql, parameters = _SCORE, [_quoted(term.phrase)]
        if self.is_closed and not scores:
            return
        if self.is_closed:
            sql, parameters = f"{sql} AND +rowid IN {_LISTED}", [*parameters, json.dumps(list(scores))]
        rows = self._index.db.execute(sql, [-weight, *parameters])
        if not scores:
            scores.update(rows)
            covered.update(dict.fromkeys(scores, bits))
        for n, score in rows:
            scores[n] = scores.get(n, 0.0) + score
            covered[n] = covered.get(n, 0) | bits
        for n in self._excluded.intersection(scores) if len(self._excluded) > len(scores) else self._excluded:
            scores.pop(n, None)

    def keep_contenders(self, remaining: list[_Term], limit: int, leaders: list[float]) -> None:
        """Close the tally if no new record can reach the top `limit`, and then drop those in it that cannot either.

        `leaders` are the best scores in the areas already searched.
        """
        # The lowest of any `limit` final scores is a safe threshold, so pick them by raw score, which is cheaper.
        best = heapq.nlargest(limit, self.scores, key=self.scores.__getitem__)
        top = heapq.nlargest(limit, [*leaders, *map(self._final_score, best)])
        if len(top) < limit:
            return
        to_beat = top[-1] / self._most_factor - 1e-6
        gain, bits = _MOST_PER_TERM * sum(term.weight for term in remaining), _covered_by(remaining)
        if self.is_closed or gain * self._boost[bits.bit_count()] < to_beat:
            self.is_closed = True
            boost, covered = self._boost, self.covered
            self.scores = {
                n: score
                for n, score in self.scores.items()
                if (score + gain) * boost[(covered[n] | bits).bit_count()] >= to_beat
            }

    def keep_best(self, count: int) -> None:
        if not self.is_closed:
            self.is_closed = True
            self.scores = {n: self.scores[n] for n in sorted(self.scores, key=self.scores.__getitem__)[-count:]}

    def keep_complete(self, remaining: list[_Term]) -> None:
        """Keep those that can still hold every word."""
        if needed := self._all_words & ~_covered_by(remaining):
            self.is_closed = True
            self.scores = {n: score for n, score in self.scores.items() if self.covered[n] & needed == needed}

    def total(self, searched: list[_Term]) -> int:
        any_term = " OR ".join(_quoted(term.phrase) for term in searched)
        sql = f"SELECT count(*) FROM words WHERE words MATCH ? AND +rowid NOT IN {_LISTED}"
        return int(self._index.value(sql, any_term, json.dumps(list(self._excluded))))

    def _final_score(self, n: int) -> float:
        return self.scores[n] * self._boost[self.covered[n].bit_count()] * self._factors.get(n, 1)

    def final_scores(self) -> dict[int, float]:
        return {n: self._final_score(n) for n in self.scores} if self._is_uneven or self._factors else self.scores


def _covered_by(some: list[_Term]) -> int:
    return reduce(or_, (term.covers for term in some), 0)


def _search_symbols(caches: list[Cache], text: str, wanted: Filter, limit: int) -> Candidates:
    """A query with no word in it, such as * or an emoji, is looked for as it stands."""
    needle = terms.index_text(text).strip()
    found: list[Candidate] = []
    total = 0
    for cache in caches if needle else ():
        sql = """SELECT rowid, 3.0 * (instr(title, ?1) > 0) + (instr(body, ?1) > 0) FROM words
            WHERE instr(title, ?1) OR instr(body, ?1)"""
        left_out, nearness = excluded(cache, wanted), _nearness(cache, wanted)
        scores = {n: score * nearness.get(n, 1) for n, score in cache.db.execute(sql, [needle]) if n not in left_out}
        total += len(scores)
        found += (Candidate(scores[n], cache, n, 0) for n in _best(cache, scores, limit))
    return Candidates(found, total, 0)


def _quoted(phrase: str) -> str:
    # A phrase holds only letters, digits and spaces, so nothing in it can end the quotes. A star makes it a prefix.
    return f'"{phrase[:-1]}" *' if phrase.endswith("*") else f'"{phrase}"'


def _count(index: Words, match: str) -> int:
    return index.counted("SELECT count(*) FROM words WHERE words MATCH ?", match)


def rarity_of(records: int, matching: int) -> float:
    return math.log(1 + (records - matching + 0.5) / (matching + 0.5))


def _fts5_rarity(records: int, matching: int) -> float:
    """The factor inside FTS5's bm25(), which all but ignores a term that half the records hold."""
    rarity = math.log((records - matching + 0.5) / (matching + 0.5))
    return rarity if rarity > 0 else 1e-6


def excluded(cache: Cache, wanted: Filter) -> set[int]:
    wanted = wanted.within(cache.area)
    where, parameters = wanted.sql()
    if wanted._replace(also=()) == Filter():
        # The usual case, which an index answers without a pass over the live records.
        sql = "SELECT n FROM records WHERE kind = ? AND status > 'live'"
        if wanted.also:
            sql += f" AND id NOT IN {_LISTED}"
        return {n for (n,) in cache.remembered(sql, *parameters)}
    return set(
        json.loads(cache.value(f"SELECT json_group_array(n) FROM records WHERE ({where}) IS NOT 1", *parameters))
    )


def factors(cache: Cache, wanted: Filter, reader: Sequence[str]) -> dict[int, float]:
    """The score multiplier, from scope and feedback, for each row that has one."""
    found = _nearness(cache, wanted)
    return found | {n: found.get(n, 1) * factor for n, factor in _feedback(cache, reader).items()}


def _feedback(cache: Cache, reader: Sequence[str]) -> dict[int, float]:
    if not reader or (cache.area.is_project and cache.area.key not in reader):
        return {}
    net: dict[int, int] = {}
    for n, id, seat, weight in cache.remembered("SELECT n, id, seat, weight FROM votes CROSS JOIN records USING(n)"):
        if cache.area.is_project or any(seat == seat_of(project_id, id) for project_id in reader):
            net[n] = net.get(n, 0) + weight
    return {n: rank_factor(votes) for n, votes in net.items()}


def _nearness(cache: Cache, wanted: Filter) -> dict[int, float]:
    """What a record's score is multiplied by for lying in a wider scope than the one asked about."""
    factors: dict[int, float] = {}
    for distance, scope in enumerate(wanted.scopes[1:], 1):
        rows = json.loads(cache.value("SELECT json_group_array(n) FROM records WHERE scope = ?", scope))
        factors |= dict.fromkeys(rows, _SCOPE_STEP ** min(distance, _FARTHEST_SCOPE))
    return factors


def _best(cache: Cache, scores: dict[int, float], limit: int) -> list[int]:
    """The top scores. Ties go to the newer record, never to the order in which the cache was filled."""
    if len(scores) <= limit:
        return list(scores)
    cut = heapq.nlargest(limit, scores.values())[-1]
    close = [n for n, score in scores.items() if score >= cut - 1e-9]
    sure = [n for n in close if scores[n] > cut + 1e-9]
    tied = json.dumps([n for n in close if scores[n] <= cut + 1e-9])
    sql = f"SELECT n FROM records WHERE n IN {_LISTED} ORDER BY created DESC, id LIMIT ?"
    return sure + [n for (n,) in cache.db.execute(sql, (tied, limit - len(sure)))]


def load(found: list[Candidate], limit: int, required: int) -> list[Match]:
    cut = min(heapq.nlargest(limit, (score for score, *_ in found)), default=0)
    hits = [
        Match(stored, score, covers & required != required, covers)
        for score, cache, n, covers in found
        if score >= cut
        for stored in cache.select("n = ?", [n])
    ]
    hits.sort(key=lambda hit: hit.stored.record.id)
    hits.sort(key=lambda hit: (hit.score, hit.stored.record.fields["created"]), reverse=True)
    return hits[:limit]


def search_texts(texts: list[str], text: str) -> list[int]:
    """The places of the texts that match, best first. For a few things that are not records."""
    phrases = terms.parse_query(text).terms
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f'CREATE VIRTUAL TABLE words USING fts5(body, tokenize="{terms.TOKENIZER}")')
        db.executemany("INSERT INTO words(rowid, body) VALUES (?, ?)", enumerate(map(terms.index_text, texts)))
        sql = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank"
        return [place for (place,) in db.execute(sql, [" OR ".join(map(_quoted, phrases))])] if phrases else []
