"""What is known of a file or folder, by the memories' refs."""

import re

from gitbrain.cache.filters import Filter, Order
from gitbrain.memory import recall
from gitbrain.memory.drafts import relative_ref
from gitbrain.projects.view import View
from gitbrain.records.fields import split_ref
from gitbrain.records.results import Hit, Page


def known_of(view: View, given: str, query: str, wanted: Filter, limit: int, strict: bool) -> Page[Hit]:
    """The memories with a ref to the path, to a file in it or to a folder above it; then those that mention it."""
    path = split_ref(relative_ref(view, given))[0] or given
    tied = wanted._replace(about=(path, *view.formerly(path)))
    if query:
        return recall.recall(view, recall.Reach(view.own, query), tied, limit, strict=strict)
    listed = view.select(tied, limit, view.own, Order.SCHEMAS_FIRST)
    hits = [Hit(entry, recall.snippet(entry, [])) for entry in listed.entries]
    if len(hits) == limit or not ("." in path[1:] or "/" in path):
        return Page(hits, listed.total)
    ids = {entry.id for entry in listed.entries}
    more = [
        hit
        for hit in recall.recall(view, recall.Reach(view.own, path), wanted, 2 * limit, strict=True).entries
        if hit.entry.id not in ids and path in f"{hit.entry.title} {hit.entry.body} {hit.entry.why}"
    ]
    return Page((hits + more)[:limit], listed.total + len(more))


def schemas_named(view: View, text: str, wanted: Filter, limit: int) -> list[Hit]:
    """The schema memories of the files that a text names, by their whole path or its end."""
    names = {name.strip("./") for name in re.findall(r"[\w./-]*\w[./]\w[\w./-]*", text[:5000].replace("\\", "/"))}
    if not names or (wanted.types and "schema" not in wanted.types):
        return []
    found = view.select(wanted._replace(types=("schema",), naming=tuple(sorted(names)[:50])), limit, view.own).entries
    return [Hit(entry, recall.snippet(entry, [])) for entry in found]


def with_schemas_first(view: View, page: Page[Hit], query: str, wanted: Filter, limit: int) -> Page[Hit]:
    ranked = {hit.entry.id: hit for hit in page.entries}
    schemas = {hit.entry.id: hit for hit in schemas_named(view, query, wanted, 3)}
    hits = list((schemas | ranked).values())
    return Page(hits[:limit], max(page.total, len(hits)))
