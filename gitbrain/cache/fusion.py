"""Rank by words and by meaning at once: a weighted sum of the two scores, each scaled so that its best is 1."""

from collections.abc import Sequence

from gitbrain.cache import ranking, vectors
from gitbrain.cache.filters import Filter
from gitbrain.cache.model import Model
from gitbrain.cache.questions import Cache

WEIGHT_OF_MEANING = 0.5
CANDIDATES = 20
LEAST_COSINE = 0.25
"""Under this, a memory that shares no word with the query is no answer to it."""


def search(
    caches: list[Cache], model: Model, text: str, wanted: Filter, limit: int, reader: Sequence[str]
) -> ranking.Ranked:
    import numpy

    count = max(limit, CANDIDATES)
    by_words = ranking.candidates(caches, text, wanted, count, reader=reader)
    best = sorted(by_words.found, key=lambda candidate: -candidate.score)
    words = {(c.cache, c.n): c for c in best if c.score >= best[min(count, len(best)) - 1].score}
    query = model.embed(text)
    cosines: dict[tuple[Cache, int], float] = {}
    unembedded = []
    for cache in caches:
        rows, found, is_complete = vectors.similarities(cache, model, query)
        if not is_complete:
            unembedded.append(cache.area)
        for n, factor in ranking.factors(cache, wanted, reader).items():
            found[rows == n] *= factor
        found[numpy.isin(rows, list(ranking.excluded(cache, wanted)))] = -1
        nearest = numpy.argpartition(-found, count)[:count] if len(found) > count else numpy.arange(len(found))
        matching = numpy.flatnonzero(numpy.isin(rows, [n for its, n in words if its is cache]))
        cosines |= {
            (cache, int(rows[i])): float(found[i]) for i in (*nearest[found[nearest] >= LEAST_COSINE], *matching)
        }
    most_cosine = max([LEAST_COSINE, *cosines.values()])
    fused = []
    for key in words.keys() | cosines.keys():
        by_word = words[key].score / best[0].score if key in words and best[0].score else 0
        # One that has no vector yet is judged by its words alone.
        by_meaning = max(0, cosines[key]) / most_cosine if key in cosines else by_word
        score = round(WEIGHT_OF_MEANING * by_meaning + (1 - WEIGHT_OF_MEANING) * by_word, 5)
        fused.append(ranking.Candidate(score, *key, words[key].covers if key in words else 0))
    total = max(by_words.total, len(fused))
    return ranking.Ranked(ranking.load(fused, limit, by_words.required or 1), total, tuple(unembedded))
