"""The one search, for every interface. A query may be about a file, about a time, or by its words."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitbrain.base.errors import BadInput, Refused
from gitbrain.cache.filters import Filter
from gitbrain.home.brain import Area
from gitbrain.memory import files, recall, rivals
from gitbrain.memory.drafts import relative_ref
from gitbrain.projects.view import View
from gitbrain.records.fields import split_ref
from gitbrain.records.results import Hit, Page

_DAY_OR_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)"
# A rough test for a time phrase, so that most queries need not import the date grammar.
_MAY_NAME_A_TIME = (
    r"day|week|month|year|night|morning|recently|lately|\d-\d"
    rf"|(?:\d|in|on|since) {_DAY_OR_MONTH}|\b{_DAY_OR_MONTH}[a-z]* \d"
)


class Query(NamedTuple):
    text: str
    wanted: Filter = Filter()
    limit: int | None = None
    """None for the setting."""
    about: str | None = None
    """A file or folder."""
    as_of: str | None = None
    strict: bool = False
    semantic: bool | None = False
    """None leaves it to the `semantic` setting, which searches that cannot use meaning ignore."""
    all_projects: bool = False
    must_exist: bool = False
    """Refuse a leading [name] that is no project in reach."""
    areas: list[Area] | None = None
    """Look just there, and take the text as mere words: no [name], time or file is read from it."""
    is_being_typed: bool = False
    """Its last word may be unfinished."""
    in_past: bool = False
    """Search the transcripts and commits instead."""


class Answer(NamedTuple):
    page: Page[Hit]
    where: recall.Reach
    period: dict[str, Any] | None = None
    """How a time phrase was read, and whether it was `applied`."""
    past: Sequence[Hit] = ()
    """The strong matches among the transcripts and commits, to list after the memories."""


def search(view: View, query: Query) -> Answer:
    if query.areas is None:
        where = recall.reach(view, query.text, all_projects=query.all_projects, must_exist=query.must_exist)
    else:
        where = recall.Reach(query.areas, query.text)
    limit = recall.checked_limit(view, query.limit)
    _require_compatible(view, query, where)
    if query.in_past and not view.home.setting("past"):
        raise Refused("past-off", "The past is not searched on this machine.", "Run `gitbrain config set past true`.")
    if query.in_past:
        return _in_past(view, query, where, limit)
    answer = _in_memories(view, query, where, limit)
    if query.as_of is None:
        # A rival that lacks a word of a strict query is only named.
        wanted = None if query.strict else query.wanted
        hits = rivals.later_first(view, answer.page.entries, wanted, max(limit, len(answer.page.entries)))
        answer = answer._replace(page=Page(hits, max(answer.page.total, len(hits))))
    is_own = query.areas is None and query.as_of is None and any(area in where.areas for area in view.own)
    if is_own and not _is_narrowed(query.wanted) and view.home.setting("past"):
        return answer._replace(past=_in_past(view, query, where, limit).page.entries)
    return answer


def _in_past(view: View, query: Query, where: recall.Reach, limit: int) -> Answer:
    from gitbrain.memory import past

    about = split_ref(relative_ref(view, query.about))[0] if query.about else ""

    def found(text: str, filter: Filter) -> Page[Hit]:
        wanted = past.wanted_by(filter, about)
        if query.in_past:
            return past.search(view, text, wanted, limit, strict=query.strict)
        hits = past.strong_matches(view, text, wanted, strict=query.strict)
        return Page(hits, len(hits))

    where, read = where._replace(areas=view.own), None
    if not query.strict and re.search(_MAY_NAME_A_TIME, where.query.lower()):
        from gitbrain.memory import episodes

        if asked := episodes.period_in(view, where.query):
            period, subject = asked
            page, read = found(subject, episodes.narrowed(view, query.wanted, period)), episodes.as_read(period)
            if page.entries or not subject:
                return Answer(page, where, read)
            read["applied"] = False
    return Answer(found(where.query, query.wanted), where, read)


def _is_narrowed(wanted: Filter) -> bool:
    """True if it asks for something that only a memory has."""
    return bool(wanted.types or wanted.tags or wanted.scope or wanted.rungs)


def _in_memories(view: View, query: Query, where: recall.Reach, limit: int) -> Answer:
    text, wanted, strict = query.text, query.wanted, query.strict
    if query.as_of is not None:
        from gitbrain.memory.as_of import recall_as_of

        return Answer(recall_as_of(view, query.as_of, where, wanted, limit, strict), where)
    if query.about is not None:
        page = files.known_of(view, query.about, where.query, wanted, limit, strict)
        return Answer(page, where._replace(areas=view.own))

    by_meaning = bool(view.home.setting("semantic")) if query.semantic is None else query.semantic
    page = recall.recall(
        view, where, wanted, limit, strict=strict, semantic=by_meaning, is_being_typed=query.is_being_typed
    )
    period = None
    if strict or query.areas is not None:
        return Answer(page, where)
    if re.search(_MAY_NAME_A_TIME, text.lower()):
        from gitbrain.memory import episodes

        page, period = episodes.with_period(view, where, wanted, page, limit)
    if view.own and view.own[0] in where.areas and ("." in text or "/" in text):
        page = files.with_schemas_first(view, page, where.query, wanted, limit)
    return Answer(page, where, period)


def _require_compatible(view: View, query: Query, where: recall.Reach) -> None:
    is_for, is_then = query.about is not None, query.as_of is not None
    is_named = where.query != query.text and where.areas != view.own
    is_elsewhere = query.all_projects or is_named
    for one, other, is_given, why in (
        ("--semantic", "--strict", query.semantic and query.strict, "--strict is about words."),
        ("--semantic", "--for", query.semantic and is_for, "--for is about files."),
        ("--semantic", "--as-of", query.semantic and is_then, "What was live then is searched by words."),
        ("--for", "--as-of", is_for and is_then, "What was live then is searched by words."),
        ("--for", "other projects", is_for and is_elsewhere, "A path belongs to this project."),
        ("--past", "--semantic", query.in_past and query.semantic, "The past is searched by words."),
        ("--past", "--as-of", query.in_past and is_then, "Give --until."),
        (
            "--past",
            "a type, tag, scope or rung",
            query.in_past and _is_narrowed(query.wanted),
            "Only memories have one.",
        ),
        ("--past", "another project", query.in_past and is_named, "A project's past is its own."),
        ("--strict", "an empty query", query.strict and is_for and not where.query, "--strict is about words."),
    ):
        if is_given:
            raise BadInput("usage", f"{one} does not go with {other}.", f"{why} Leave one out.")
