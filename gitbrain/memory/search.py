"""Answer a query as it was meant: about a file, about a time, or by its words."""

import re
from typing import Any, NamedTuple

from gitbrain.base.errors import BadInput
from gitbrain.memory import recall
from gitbrain.projects.view import Page, View

# Spares most queries the loading of the grammar.
_MAY_NAME_A_TIME = (
    r"day|week|month|year|night|morning|recently|lately|\d-\d|\d [adfjmnos][aceopu]|\b[adfjmnos][aceopu][a-z]+ \d"
    r"|(?:in|on|since) [adfjmnos][aceopu]"
)


class Answer(NamedTuple):
    page: Page
    where: recall.Reach
    period: dict[str, Any] | None = None
    """How a time phrase was read, and whether it was `applied`."""


def answer(
    view: View,
    query: str,
    limit: int | None = None,
    *,
    about: str | None = None,
    as_of: str | None = None,
    strict: bool = False,
    semantic: bool | None = False,
    all_projects: bool = False,
    must_exist: bool = False,
    **filters: Any,
) -> Answer:
    """`about` is a file or folder. `must_exist` refuses a [name] that is no project in reach.

    With `semantic` None, the setting decides wherever meaning can apply.
    """
    where = recall.reach(view, query, all_projects=all_projects, must_exist=must_exist)
    wanted, limit = recall.make_filter(view, **filters), recall.checked_limit(view, limit)
    is_elsewhere = all_projects or (where.query != query and where.areas != view.own)
    for one, other, is_given, why in (
        ("--semantic", "--strict", semantic and strict, "--strict is about words."),
        ("--semantic", "--for", semantic and about is not None, "--for is about files."),
        ("--semantic", "--as-of", semantic and as_of is not None, "The past is searched by words."),
        ("--for", "--as-of", about is not None and as_of is not None, "The past is searched by words."),
        ("--for", "other projects", about is not None and is_elsewhere, "A path belongs to this project."),
        ("--strict", "an empty query", strict and about is not None and not where.query, "--strict is about words."),
    ):
        if is_given:
            raise BadInput("usage", f"{one} does not go with {other}.", f"{why} Leave one out.")
    if as_of is not None:
        from gitbrain.memory.as_of import recall_as_of

        return Answer(recall_as_of(view, as_of, where, wanted, limit, strict), where)
    if about is not None:
        from gitbrain.memory import files

        return Answer(files.known_of(view, about, where.query, wanted, limit, strict), where._replace(areas=view.own))

    by_meaning = bool(view.home.setting("semantic")) if semantic is None else semantic
    page = recall.recall(view, where, wanted, limit, strict=strict, semantic=by_meaning)
    period = None
    if not strict and re.search(_MAY_NAME_A_TIME, query.lower()):
        from gitbrain.memory import episodes

        page, period = episodes.with_period(view, where, wanted, page, limit)
    if view.own and view.own[0] in where.areas and not strict and ("." in query or "/" in query):
        from gitbrain.memory import files

        page = files.with_schemas_first(view, page, where.query, wanted, limit)
    return Answer(page, where, period)
