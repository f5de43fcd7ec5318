"""Find memories by their words, or list them by their fields."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from gitbrain.base.errors import BadInput, Refused
from gitbrain.base.text import fold, shorten
from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.home import wishes
from gitbrain.home.brain import Area
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry
from gitbrain.records.fields import clean_field
from gitbrain.records.kind import GLOBAL
from gitbrain.records.results import Hit, Page

SNIPPET_WIDTH = 200


def make_filter(
    view: View,
    *,
    type: str | Sequence[str] | None = None,
    tags: str | Sequence[str] | None = None,
    scope: str | None = None,
    since: str | None = None,
    until: str | None = None,
    rung: str | None = None,
    include_retracted: bool = False,
) -> Filter:
    def listed(value: str | Sequence[str] | None) -> list[str]:
        values = [value] if isinstance(value, str) else list(value or ())
        return list(clean_field("tags", [_storable(value) for value in values]))

    # Earlier releases let a memory have that scope.
    if (scope or "").strip().lower() == GLOBAL and not any(view.gather(lambda cache: [cache.tally("scope")[GLOBAL]])):
        hint = "Leave it out, since global memories are always searched. For them alone: `gitbrain list --global`."
        raise BadInput("bad-value", "global is not a scope.", hint)
    first, last = view.clock.read_period(since, until)
    return Filter(
        live_only=not include_retracted,
        types=tuple(clean_field("type", word) for word in listed(type)),
        tags=tuple(listed(tags)),
        rungs=(rung,) if rung else (),
        scope=clean_field("scope", _storable(scope or "")),
        since=first,
        until=last,
    )


class Reach(NamedTuple):
    areas: list[Area]
    query: str
    """What is left of the query once a [project] tag is taken off."""


def reach(view: View, query: str, *, all_projects: bool = False, must_exist: bool = False) -> Reach:
    """Where to look. A leading [name] that is no project in reach, such as [WARN], is just text."""
    if tag := re.match(r"\s*\[([\w.-]+)\]\s*(?=\S)", query):
        for area in view.areas + view.neighbours:
            if area.label == tag[1].lower():
                return Reach([area], query[tag.end() :])
        if tag[1].islower() and must_exist:
            hint = "Name one that is listed. To search for that word, leave out the brackets."
            raise Refused("unknown-project", "No shared project has the name in brackets.", hint)
        if tag[1].islower():
            view.context.warn("No shared project has the name in brackets, so it was searched for as text.")
    return Reach(view.areas + view.neighbours if all_projects else view.areas, query)


def recall(
    view: View,
    where: Reach,
    wanted: Filter,
    limit: int | None = None,
    *,
    strict: bool = False,
    semantic: bool = False,
    is_being_typed: bool = False,
    caches: list[Cache] | None = None,
) -> Page[Hit]:
    """Rank the memories that match. `caches`, if given, are searched instead of the real ones, as for --as-of."""
    count = checked_limit(view, limit)
    query = _storable(where.query)
    query = terms.Unfinished(query) if is_being_typed else query
    replaced = _replaced_on_other_branches(view) if wanted.live_only and caches is None else {}
    if replaced and wanted != Filter():
        # A hit on a replaced memory is shown as its correction, so the correction must pass the filters too.
        passing = view.select(wanted._replace(ids=tuple(replaced.values())), len(replaced), view.own).entries
        replaced = {old: new for old, new in replaced.items() if new in {entry.id for entry in passing}}
    wanted = view.once_each(wanted, where.areas)._replace(also=tuple(replaced))
    search = partial(ranking.search, text=query, wanted=wanted, limit=count, strict=strict, reader=view.ids)
    if semantic and not strict and terms.parse_query(query).terms:
        search = _with_meaning(view, query, wanted, count) or search
    ranked = view.ask(search, where.areas) if caches is None else search(caches)
    for brain in {area.brain for area in ranked.unembedded}:
        wishes.wish(brain, wishes.EMBED)
    hits: dict[tuple[str, str], Hit] = {}
    for place, hit in enumerate(hits_for(view, ranked.matches, query)):
        if hit.entry.id in replaced:
            hit = Hit(view.get(replaced[hit.entry.id]), "", hit.score, loose=True)
        hits.setdefault((hit.entry.id, "" if hit.entry.id in replaced.values() else str(place)), hit)
    return Page(list(hits.values()), ranked.total - len(ranked.matches) + len(hits))


def _with_meaning(view: View, query: str, wanted: Filter, limit: int) -> partial[ranking.Ranked] | None:
    from gitbrain.cache import fusion, model

    try:
        return partial(
            fusion.search, model=model.in_use(view.home), text=query, wanted=wanted, limit=limit, reader=view.ids
        )
    except model.Unavailable as error:
        view.context.warn(f"{error.message} These are keyword matches. {error.hint}")
        return None


def _replaced_on_other_branches(view: View) -> dict[str, str]:
    """Map each memory that was superseded on another git branch to its correction.

    The old one may still hold here, so it is still searched, and a hit shows the correction, which names both.
    """
    rows = view.gather(Cache.corrections_on_branches, view.own)
    return {old: new for old, new, branch, created, tip in rows if view.is_on_other_branch(branch, created, tip)}


def checked_limit(view: View, limit: int | None) -> int:
    if limit is not None and limit < 1:
        raise BadInput("bad-value", "The number of results must be 1 or more.", "Leave it out for the default.")
    return int(limit or view.home.setting("recall-limit"))


def hits_for(view: View, matches: list[ranking.Match], query: str) -> list[Hit]:
    entries = [view.entry(match.stored) for match in matches]
    stems = stems_of(query) if any(len(entry.body or entry.why or "") > SNIPPET_WIDTH for entry in entries) else []
    return [
        Hit(entry, snippet(entry, stems), round(match.score, 4), match.loose)
        for match, entry in zip(matches, entries, strict=True)
    ]


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def stems_of(query: str) -> list[str]:
    """The query's stems, cut so that they can be found in text: "retry" has the stem "retri", and gives "retr"."""
    words = [word for phrase in terms.parse_query(query).terms for word in phrase.rstrip("*").split()[:1]][:50]
    return [stem if word.startswith(stem) else stem[:-1] for word, stem in terms.stems(words).items()]


def snippet(entry: Entry, stems: list[str]) -> str:
    """The passage that holds most of the query's words."""
    text = entry.body or entry.why or ""
    if len(text) <= SNIPPET_WIDTH:
        return " ".join(text.split())
    folded = fold(text).lower()
    places = []
    for stem in set(stems):
        position = -1
        for _ in range(5):
            if (position := folded.find(stem, position + 1)) < 0:
                break
            places.append((position, stem))
    reach = SNIPPET_WIDTH * 3 // 4

    places.sort()

    def words_from(start: int) -> int:
        return len(
            {stem for _, stem in places[bisect_left(places, (start, "")) : bisect_left(places, (start + reach, ""))]}
        )

    best = max((position for position, _ in places), key=words_from, default=0)
    start = max(0, min(best - SNIPPET_WIDTH // 5, len(text) - SNIPPET_WIDTH + 2))
    if start and (space := re.search(r"\s", text[start:best])):
        start += space.end()
    passage = shorten(text[start:], SNIPPET_WIDTH - 1)
    return f"…{passage}" if start else passage
