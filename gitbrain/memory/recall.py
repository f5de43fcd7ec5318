"""Find memories by their words, or list them by their fields."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from gitbrain.base import dates
from gitbrain.base.errors import BadInput, Refused
from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import Filter
from gitbrain.cache.rows import Cache
from gitbrain.home.brain import Area
from gitbrain.projects.view import Page, View
from gitbrain.records.entry import Entry
from gitbrain.records.fields import clean_field
from gitbrain.records.record import shorten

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

    first, last = dates.read_period(since, until, view.home.date_order)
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
            view.home.warn("No shared project has the name in brackets, so it was searched for as text.")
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
) -> Page:
    """`caches` stand in for the present ones, to search the past."""
    count = checked_limit(view, limit)
    query = _storable(where.query)
    query = view.ask(partial(ranking.completed, text=query), where.areas) if is_being_typed else query
    replaced = _replaced_on_other_branches(view) if wanted.live_only and caches is None else {}
    if replaced and wanted != Filter():
        # The correction stands in for what it replaced, and so must pass the filters too.
        passing = view.select(wanted._replace(ids=tuple(replaced.values())), len(replaced), view.own).entries
        replaced = {old: new for old, new in replaced.items() if new in {entry.id for entry in passing}}
    wanted = view.once_each(wanted, where.areas)._replace(also=tuple(replaced))
    search = partial(ranking.search, text=query, wanted=wanted, limit=count, strict=strict, reader=view.ids)
    if semantic and not strict and terms.parse_query(query).terms:
        search = _with_meaning(view, query, wanted, count) or search
    ranked = view.ask(search, where.areas) if caches is None else search(caches)
    entries: dict[tuple[str, str], Entry] = {}
    for place, entry in enumerate(entries_for(view, ranked.hits, query)):
        if entry.id in replaced:
            entry = view.get(replaced[entry.id]).having(score=entry.score, loose=True, snippet="")
        entries.setdefault((entry.id, "" if entry.id in replaced.values() else str(place)), entry)
    return Page(list(entries.values()), ranked.total - len(ranked.hits) + len(entries))


def _with_meaning(view: View, query: str, wanted: Filter, limit: int) -> partial[ranking.Ranked] | None:
    from gitbrain.cache import fusion, model

    try:
        return partial(
            fusion.search, model=model.in_use(view.home), text=query, wanted=wanted, limit=limit, reader=view.ids
        )
    except model.Unavailable as error:
        view.home.warn(f"{error.message} These are keyword matches. {error.hint}")
        return None


def _replaced_on_other_branches(view: View) -> dict[str, str]:
    """What still holds on this branch must not vanish from it. Its words find its correction, which says both."""
    sql = """SELECT old, new, branch, created FROM records CROSS JOIN supersessions USING(n)
        WHERE branch IS NOT NULL AND +status = 'live'"""
    rows = view.ask(lambda caches: [row for cache in caches for row in cache.remembered(sql)], view.own)
    return {old: new for old, new, branch, created in rows if view.is_on_other_branch(branch, created)}


def checked_limit(view: View, limit: int | None) -> int:
    if limit is not None and limit < 1:
        raise BadInput("bad-value", "The number of results must be 1 or more.", "Leave it out for the default.")
    return int(limit or view.home.setting("recall-limit"))


def entries_for(view: View, hits: list[ranking.Hit], query: str) -> list[Entry]:
    stems = [_stem(word) for phrase in terms.parse_query(query).terms for word in phrase.split()[:1]][:50]
    pairs = ((hit, view.entry(hit.stored)) for hit in hits)
    return [e.having(score=round(hit.score, 4), loose=hit.loose, snippet=snippet(e, stems)) for hit, e in pairs]


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _stem(word: str) -> str:
    """Rough, but it only chooses which passage to show."""
    return word[: max(4, len(word) - 3)]


def snippet(entry: Entry, stems: list[str]) -> str:
    """The passage that holds most of the query's words."""
    text = entry.body or entry.why or ""
    if len(text) <= SNIPPET_WIDTH:
        return " ".join(text.split())
    folded = terms.fold(text).lower()
    places = []
    for stem in set(stems):
        position = -1
        for _ in range(5):
            if (position := folded.find(stem, position + 1)) < 0:
                break
            places.append((position, stem))
    reach = SNIPPET_WIDTH * 3 // 4

    def words_from(start: int) -> int:
        return len({stem for position, stem in places if start <= position < start + reach})

    best = max(sorted(position for position, _ in places), key=words_from, default=0)
    start = max(0, min(best - SNIPPET_WIDTH // 5, len(text) - SNIPPET_WIDTH + 2))
    if start and (space := re.search(r"\s", text[start:best])):
        start += space.end()
    return "…" * bool(start) + shorten(text[start:], SNIPPET_WIDTH - 1)
