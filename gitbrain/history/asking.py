"""Answer a query as it was meant: about a file, about a time, or by its words."""

import re
from typing import Any, NamedTuple

from gitbrain.errors import BadInput
from gitbrain.memory import recall
from gitbrain.projects.view import Page, View

# Spares most queries the loading of the grammar.
_MAY_NAME_A_TIME = r"day|week|month|year|night|morning|recently|lately|\d-\d|(?:in|on|since) (?:\d|[adfjmnos][aceopu])"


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
    semantic: bool = False,
    all_projects: bool = False,
    must_exist: bool = False,
    **filters: Any,
) -> Answer:
    """`about` is a file or folder. `must_exist` refuses a [name] that is no project in reach."""
    where = recall.reach(view, query, all_projects=all_projects, must_exist=must_exist)
    wanted, limit = recall.make_filter(view, **filters), recall.checked_limit(view, limit)
    if as_of is not None:
        from gitbrain.history.past import recall_as_of

        if about is not None or semantic:
            raise BadInput("usage", "--as-of goes with neither --for nor --semantic.", "The past is searched by words.")
        return Answer(recall_as_of(view, as_of, where, wanted, limit, strict), where)
    if about is not None:
        from gitbrain.memory import files

        return Answer(files.known_of(view, about, where.query, wanted, limit, strict), where._replace(areas=view.own))
    period = None
    is_plain = where.areas == view.areas and not (strict or wanted.since or wanted.until or wanted.tags or wanted.scope)
    if is_plain and set(wanted.types) <= {"episode"} and re.search(_MAY_NAME_A_TIME, query.lower()):
        from gitbrain.history import episodes

        page, period = episodes.during(view, query, limit)
        if page:
            return Answer(page, where._replace(areas=view.own), period)
    page = recall.recall(view, where, wanted, limit, strict=strict, semantic=semantic)
    if view.own and view.own[0] in where.areas and ("." in query or "/" in query):
        from gitbrain.memory import files

        page = files.with_schemas_first(view, page, where.query, wanted, limit)
    return Answer(page, where, period)
