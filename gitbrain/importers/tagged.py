"""Files that hold several projects' entries, each starting with a [project] tag."""

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from gitbrain.base.text import shorten
from gitbrain.importers import headers, markdown
from gitbrain.importers.jsonl import Incoming
from gitbrain.importers.source import Source
from gitbrain.records.record import Record

TAGGED, META = "tagged", "meta"
SEPARATOR = r"(?m)^[^\S\n]*§[^\S\n]*$"
# Not a checkbox, a link or a version.
_TAG = r"(?:\*\*)?\[ ?((?![xX]\]|v?\d+\.\d|[Uu]nreleased)\w[\w.-]*) ?\](?![(\[]|: *https?:)(?:\*\*)?:?\s*"
_MARKER = r"(?:[-*+•]|\d{1,3}[.)]|#{1,6})[ \t]+"


class Sorted(NamedTuple):
    taken: list[Incoming]
    untagged: list[str]
    """The start of each."""
    meta: int
    others: int


def entries(source: Source, warn: Callable[[str], None]) -> list[Incoming]:
    """Split the file at § lines, as Hermes writes it, or else at tagged headings, or else into items and paragraphs."""
    page = headers.split(source.text)
    text = page.body
    if re.search(SEPARATOR, text):
        parts = re.split(SEPARATOR, text)
    elif headed := re.search(rf"(?m)^(#{{1,6}})[ \t]+{_TAG}", text):
        parts = re.split(rf"(?m)^(?=#{{1,{len(headed[1])}}}[ \t])", text)
    else:
        parts = re.split(rf"(?m)^(?={_MARKER}|{_TAG.replace('((', '(?:(', 1)})|\n\s*\n(?=\S)", text)
    found = []
    for part in filter(None, map(str.strip, parts)):
        is_heading = re.fullmatch(r"#+[ \t].*|-{3,}", part)
        title, _, body = re.sub(rf"^{_MARKER}", "", part).partition("\n")
        if not is_heading or re.match(_TAG, title):
            found.append(source.memory(source.prefix(TAGGED), part, title, body))
    return markdown.with_header(source, page, found, warn)


def tag_of(item: Incoming) -> str | None:
    match = re.match(_TAG, item.record.fields.get("title") or item.record.body)
    return match[1].lower() if match else None


def is_tagged(items: list[Incoming], known: Collection[str], *, is_prose: bool) -> bool:
    """Titles such as "[Bug] Crash" are common, so it takes a project's name as a tag, or prose full of tags."""
    tags = list(filter(None, map(tag_of, items)))
    is_mostly, names_project = 2 * len(tags) >= len(items) > 0, any(tag == META or tag in known for tag in tags)
    return (is_mostly and names_project) or (is_prose and len(tags) > 1 and (is_mostly or names_project))


def sort(items: list[Incoming], wanted: Collection[str]) -> Sorted:
    tags = list(map(tag_of, items))
    taken = [bare for item, tag in zip(items, tags, strict=True) if tag in wanted and (bare := _without_tag(item))]
    untagged = [shorten(item.record.title, 60) for item, tag in zip(items, tags, strict=True) if tag is None]
    left = [tag for tag in tags if tag and tag not in wanted]
    return Sorted(taken, untagged, left.count(META), len(left) - left.count(META))


def _without_tag(item: Incoming) -> Incoming | None:
    record = _bare(item.record)
    return item._replace(record=record, gist=item.gist and _bare(item.gist)) if record.title else None


def _bare(record: Record) -> Record:
    if "title" in record.fields:
        return record.updated(title=re.sub(f"^{_TAG}", "", record.fields["title"]))
    return record._replace(body=re.sub(f"^{_TAG}", "", record.body))
