"""The one search, for every interface. A query may be about a file, about a time, or by its words."""

import re
from typing import Any, NamedTuple

from gitbrain.base.errors import BadInput
from gitbrain.cache.filters import Filter
from gitbrain.home.brain import Area
from gitbrain.memory import files, recall
from gitbrain.projects.view import View
from gitbrain.records.results import Hit, Page

# A rough test for a time phrase, so that most queries need not import the date grammar.
_MAY_NAME_A_TIME = (
    r"day|week|month|year|night|morning|recently|lately|\d-\d|\d [adfjmnos][aceopu]|\b[adfjmnos][aceopu][a-z]+ \d"
    r"|(?:in|on|since) [adfjmnos][aceopu]"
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


class Answer(NamedTuple):
    page: Page[Hit]
    where: recall.Reach
    period: dict[str, Any] | None = None
    """How a time phrase was read, and whether it was `applied`."""


def search(view: View, query: Query) -> Answer:
    text, wanted, strict = query.text, query.wanted, query.strict
    if query.areas is None:
        where = recall.reach(view, text, all_projects=query.all_projects, must_exist=query.must_exist)
    else:
        where = recall.Reach(query.areas, text)
    limit = recall.checked_limit(view, query.limit)
    _require_compatible(view, query, where)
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
    is_for, is_past = query.about is not None, query.as_of is not None
    is_elsewhere = query.all_projects or (where.query != query.text and where.areas != view.own)
    for one, other, is_given, why in (
        ("--semantic", "--strict", query.semantic and query.strict, "--strict is about words."),
        ("--semantic", "--for", query.semantic and is_for, "--for is about files."),
        ("--semantic", "--as-of", query.semantic and is_past, "The past is searched by words."),
        ("--for", "--as-of", is_for and is_past, "The past is searched by words."),
        ("--for", "other projects", is_for and is_elsewhere, "A path belongs to this project."),
        ("--strict", "an empty query", query.strict and is_for and not where.query, "--strict is about words."),
    ):
        if is_given:
            raise BadInput("usage", f"{one} does not go with {other}.", f"{why} Leave one out.")
