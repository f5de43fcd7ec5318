"""Search the past: this project's transcripts and commits. It is evidence, not memory, and always untrusted."""

import heapq
import math
from functools import partial
from typing import NamedTuple

from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import Filter
from gitbrain.memory import recall, strength
from gitbrain.past import upkeep
from gitbrain.past.index import Index, Wanted
from gitbrain.past.turns import Row, Turn
from gitbrain.past.upkeep import Patience
from gitbrain.projects.view import View
from gitbrain.records.entry import Standing
from gitbrain.records.results import Hit, Page

_CANDIDATES = 200
_EFFORT = 20_000
_ASKED_BAR = 0.75 * strength.BAR


class Found(NamedTuple):
    row: Row
    score: float
    is_loose: bool
    strength: float


def wanted_by(filter: Filter, about: str) -> Wanted:
    return Wanted(filter.since.moment if filter.since else "", filter.until.moment if filter.until else "", about)


def search(view: View, text: str, wanted: Wanted, limit: int, *, strict: bool = False) -> Page[Hit]:
    """The best turn of each session comes before any second one. With no text, the latest."""
    if not text.strip():
        rows, total = upkeep.consult(view, lambda index: index.newest(wanted, limit), Patience.FULL) or ([], 0)
        return Page([hit_for(view, Found(row, 0, False, 0), "")._replace(score=None) for row in rows], total)
    question = partial(_ranked, text=text, wanted=wanted, limit=limit, strict=strict, effort=_EFFORT)
    found, total = upkeep.consult(view, question, Patience.FULL) or ([], 0)
    return Page([hit_for(view, one, text) for one in found], total)


def strong_matches(view: View, text: str, wanted: Wanted, *, strict: bool) -> list[Hit]:
    """For a plain recall: those that hold every word, or stand out."""
    wanted = wanted._replace(except_source=view.context.caller.session)
    if not text.strip():
        rows, _ = upkeep.consult(view, lambda index: index.newest(wanted, strength.MOST), Patience.LITTLE) or ([], 0)
        return [hit_for(view, Found(row, 0, False, 0), "")._replace(score=None) for row in rows]
    found = weighed(view, text, wanted, Patience.LITTLE, strict=strict)
    return [hit_for(view, one, text) for one in found if one.strength >= _ASKED_BAR or not one.is_loose][
        : strength.MOST
    ]


def weighed(view: View, text: str, wanted: Wanted, patience: Patience, *, strict: bool = False) -> list[Found]:
    question = partial(_ranked, text=text, wanted=wanted, limit=strength.WEIGHED, strict=strict, effort=strength.EFFORT)
    return (upkeep.consult(view, question, patience) or ([], 0))[0]


def unless_a_record(view: View, id: str) -> Turn | None:
    try:
        view.locate(id, None)
    except GitbrainError as error:
        return with_id(view, id) if error.code == "not-found" else None
    return None


def with_id(view: View, id: str) -> Turn | None:
    """By the start of a turn's id, or of a commit's hash."""
    find = partial(Index.with_id_prefix, prefix=id.strip().lower())
    patience = Patience.LITTLE if view.member else Patience.FULL
    rows = upkeep.consult(view, find, patience) if len(id.strip()) >= 3 else None
    if rows and len({row.id for row in rows}) > 1:
        raise BadInput("ambiguous-id", f"Several ids start with {id.strip()}.", "Give more of the id.")
    return turn_for(view, rows[0]) if rows else None


def turn_for(view: View, row: Row) -> Turn:
    return Turn(row, Standing(view.name or view.resolution.site.default_name, "live", view.clock))


def hit_for(view: View, found: Found, text: str) -> Hit:
    turn = turn_for(view, found.row)
    outcome = recall.snippet(turn.reworded(body=found.row.outcome), recall.stems_of(text) if text else [])
    return Hit(turn, outcome, round(found.score, 4), found.is_loose)


def _ranked(
    index: Index, text: str, wanted: Wanted, limit: int, strict: bool, effort: float
) -> tuple[list[Found], int]:
    query = terms.parse_query(text.encode(errors="replace").decode())
    count, left_out = max(limit, _CANDIDATES), index.left_out(wanted)
    # With most rows left out, a shortcut could miss all that remain.
    effort = math.inf if wanted.about or wanted.since or wanted.until else effort
    scored = ranking.score([index], query, lambda _: ranking.Sieve(left_out, {}), count, strict=strict, effort=effort)
    ((scores, covered),) = scored.by_index
    best = heapq.nlargest(count, scores, key=scores.__getitem__)
    order = _by_session(best, scores, index.sources_of(best))[: 2 * limit]
    rows = index.at_rows(order)
    kept = list({(rows[n].original or n, rows[n].at, rows[n].asked): n for n in reversed(order)}.values())
    kept = sorted(kept, key=order.index)[:limit]
    also_rans = strength.also_ran_score([scores[n] for n in best[: strength.RANKED]], scored.searched)
    said, *titles = terms.gists([text, *(rows[n].title for n in kept)])
    found = []
    for n, title in zip(kept, titles, strict=True):
        margin, size = (scores[n] - also_rans) / scored.scale, len(rows[n].asked) + len(rows[n].outcome)
        power = strength.strength_of(margin, covered[n], size, title, said, scored.searched)
        found.append(Found(rows[n], scores[n], covered[n] & query.all_words != query.all_words, power))
    return found, scored.total - (len(order) - len(kept) if len(kept) < limit else 0)


def _by_session(best: list[int], scores: dict[int, float], sources: dict[int, tuple[str, str]]) -> list[int]:
    """The best turn of each session, and then the others. Ties go to the newer."""
    order = sorted(best, key=lambda n: (round(scores[n], 9), sources[n][1]), reverse=True)
    firsts = {sources[n][0]: n for n in reversed(order)}
    return sorted(order, key=lambda n: firsts[sources[n][0]] != n)
