"""What is known of a file or folder, by the memories' refs."""

import re

from gitbrain.cache.filters import Filter
from gitbrain.cache.rows import NEWEST_FIRST
from gitbrain.memory import recall
from gitbrain.memory.drafts import relative_ref
from gitbrain.projects.view import Page, View
from gitbrain.records.entry import Entry
from gitbrain.records.fields import split_ref

_SCHEMAS_FIRST = f"type != 'schema', {NEWEST_FIRST}"


def known_of(view: View, given: str, query: str, wanted: Filter, limit: int, strict: bool) -> Page:
    """Those tied to it, to a file in it or to a folder around it; then those that only mention it."""
    path = split_ref(relative_ref(view, given))[0] or given
    tied = wanted._replace(about=path)
    if query:
        return recall.recall(view, recall.Reach(view.own, query), tied, limit, strict=strict)
    page = view.select(tied, limit, view.own, _SCHEMAS_FIRST)
    page = page._replace(entries=[entry.having(snippet=recall.snippet(entry, [])) for entry in page.entries])
    if len(page.entries) == limit or not ("." in path[1:] or "/" in path):
        return page
    found = recall.recall(view, recall.Reach(view.own, path), wanted, 2 * limit, strict=True).entries
    more = [e for e in found if path in f"{e.title} {e.body} {e.why}" and e.id not in {e.id for e in page.entries}]
    return Page((page.entries + more)[:limit], page.total + len(more))


def schemas_named(view: View, text: str, wanted: Filter, limit: int) -> list[Entry]:
    """The schema memories of the files that a text names, by their whole path or its end."""
    names = {name.strip("./") for name in re.findall(r"[\w./-]*\w[./]\w[\w./-]*", text[:5000].replace("\\", "/"))}
    if not names or (wanted.types and "schema" not in wanted.types):
        return []
    found = view.select(wanted._replace(types=("schema",), naming=tuple(sorted(names)[:50])), limit, view.own).entries
    return [entry.having(snippet=recall.snippet(entry, []), loose=False) for entry in found]


def with_schemas_first(view: View, page: Page, query: str, wanted: Filter, limit: int) -> Page:
    ranked = {entry.id: entry for entry in page.entries}
    schemas = {
        entry.id: ranked.get(entry.id, entry.having(score=None)) for entry in schemas_named(view, query, wanted, 3)
    }
    entries = list((schemas | ranked).values())
    return Page(entries[:limit], max(page.total, len(entries)))
