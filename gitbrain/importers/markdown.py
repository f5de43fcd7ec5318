"""Read Markdown. A note becomes one memory, and so does each section of an instruction file."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from gitbrain.base.errors import Unreadable
from gitbrain.importers import extras, headers
from gitbrain.importers.jsonl import Incoming
from gitbrain.importers.source import Source, numbered, read_date
from gitbrain.memory.provenance import CLAUDE_MEMORY, CURSOR, INSTRUCTIONS
from gitbrain.records.fields import EMPTY
from gitbrain.records.kinds.memory import APPLIES_TO

MARKDOWN = "markdown"
CREATION_DATES = ("created", "created_at", "date created", "date")
_DATES = (*CREATION_DATES, "modified", "updated")
_STOCK_LINE = r"(?m)^This file provides guidance to .{0,60} when working with code in this repository\.$"
"""What a host's /init opens the file with."""
_INDEX_LINE = r"(?m)^[ \t]*[-*][ \t]*\[[^]\n]*\]\([^)\n/]+\.md\).*\n?"


def note(source: Source, warn: Callable[[str], None], format: str = MARKDOWN) -> list[Incoming]:
    return note_from(source, headers.split(source.text), warn, format)


def note_from(
    source: Source, page: headers.Page, warn: Callable[[str], None], format: str = MARKDOWN
) -> list[Incoming]:
    item, used = _note(source, page.header, page.body, warn, format)
    has_header = any(value not in EMPTY for value in page.written.values())
    if not (item.record.body or has_header):
        return []
    if page.rough_header != page.header:
        item = _note(source, page.rough_header, page.body, lambda _: None, format)[0].read_further(item.record)
    return [extras.kept(item, _unused(page, used))]


def _note(
    source: Source, header: dict[str, Any], body: str, warn: Callable[[str], None], format: str
) -> tuple[Incoming, set[str]]:
    """Also returns the header's keys whose whole value is in the memory."""
    heading = re.match(r"\s*#[ \t]+(.+?)[ \t#]*(?:\n|\Z)|\s*(.+)\n=+[ \t]*(?:\n|\Z)", body)
    described, first = _text(header, "description"), heading and (heading[1] or heading[2])
    # In Claude's notes and Cursor's rules, the description is the sentence, and the name a slug.
    titles = [described if format != MARKDOWN else "", _text(header, "title"), first, _text(header, "name")]
    title = next(filter(None, titles), source.stem.replace("_", " "))
    body = body[heading.end() :] if heading and title == first else body
    body = f"{described}\n\n{body}" if described and described != title else body
    for key, label in (("globs", APPLIES_TO), ("aliases", "Also called")):
        body = f"{label} {', '.join(values)}\n\n{body.lstrip()}" if (values := _flat(header.get(key))) else body
    kind = _text(header, "type").lower()
    is_type = re.fullmatch(r"\w[\w-]{0,39}", kind)
    url = _text(header, "source") if "://" in _text(header, "source") else None
    tags_key = "tags" if header.get("tags") else "tag"
    created, date_key = _created(source, header, warn)
    used = {key for key in ("title", "name") if _text(header, key) == title}
    used |= {key for key in ("globs", "aliases", tags_key) if _is_flat(header.get(key))}
    used |= {key for key, is_used in (("description", described), ("type", is_type), ("source", url)) if is_used}
    fields = {"type": kind if is_type and kind != "note" else None, "refs": url, "created": created}
    item = source.memory(source.prefix(format), "", title, body, tags=_flat(header.get(tags_key)), **fields)
    return item, used | {date_key}


def with_header(
    source: Source, page: headers.Page, items: list[Incoming], warn: Callable[[str], None]
) -> list[Incoming]:
    """Apply a file's header to each of the memories that came from the file."""
    if not page.written:
        return items
    created, date_key = _created(source, page.header, warn)
    if date_key:
        items = [item.read_further(item.record.updated(created=created)) for item in items]
    said = _unused(page, {date_key})
    return [extras.kept(item, said) for item in items]


def _unused(page: headers.Page, used: set[str]) -> dict[str, Any]:
    def without_used(written: dict[str, Any]) -> dict[str, Any]:
        # Where two keys differ only in case or in depth, only one value was used, so keep the other.
        return {
            key: value
            for key, value in written.items()
            if (name := key.strip().lower()) not in used - {""} or page.header.get(name) != value
        }

    return {
        key: without_used(value) if key.lower() == "metadata" and isinstance(value, dict) else value
        for key, value in without_used(page.written).items()
    }


def cursor_rule(source: Source, warn: Callable[[str], None]) -> list[Incoming]:
    return note(source, warn, CURSOR)


def claude_memory(source: Source, warn: Callable[[str], None]) -> list[Incoming]:
    if source.stem != "MEMORY":
        return note(source, warn, CLAUDE_MEMORY)
    # The index only points at the notes beside it, but may hold notes of its own.
    return instructions(source._replace(text=re.sub(_INDEX_LINE, "", source.text)), warn, CLAUDE_MEMORY)


def instructions(source: Source, warn: Callable[[str], None], format: str = INSTRUCTIONS) -> list[Incoming]:
    page = headers.split(source.text)
    every = list(sections(re.sub(_STOCK_LINE, "", page.body)))
    parents = {tuple(path[:-1]) for path, _ in every}
    found = [
        (path, text)
        for path, text in every
        # A heading with nothing under it may be the rule itself: "## Never push to main".
        if re.sub(r"(?m)^\s*(@\S+|---+)\s*$", "", text).strip()
        or (path and " " in path[-1] and tuple(path) not in parents)
    ]
    if page.written and not found:
        return note_from(source, page._replace(body=""), warn, format)
    # A heading that stands over the whole file, such as "CLAUDE.md", says nothing of one section.
    tops = {path[0] for path, _ in found if path}
    titles = [": ".join(path[len(tops) == 1 and len(path) > 1 :]) for path, _ in found]
    created, _ = _created(source, page.header, lambda _: None)
    items = [
        source.memory(source.prefix(format), part, title, text, created=created)
        for title, part, (_, text) in zip(titles, numbered(titles), found, strict=True)
    ]
    return with_header(source, page, items, warn)


def sections(text: str) -> Iterator[tuple[list[str], str]]:
    """Each stretch of text, with the headings above it."""
    from markdown_it import MarkdownIt

    lines = text.split("\n")
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    above: dict[str, str] = {}
    start = 0
    for place, token in enumerate(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            yield list(above.values()), "\n".join(lines[start : token.map[0]])
            above = {tag: title for tag, title in above.items() if tag < token.tag} | {
                token.tag: tokens[place + 1].content
            }
            start = token.map[1]
    yield list(above.values()), "\n".join(lines[start:])


def _created(source: Source, header: dict[str, Any], warn: Callable[[str], None]) -> tuple[str | None, str]:
    """The date, and the header's key that gave it."""
    for key in filter(header.get, _DATES):
        try:
            if created := read_date(header[key]):
                return created, key
        except Unreadable as error:
            warn(f"{source.name}: {key}: {error}. The file's own time is used.")
    # A daily note is named for its day, and a decision record states it.
    day = r"(\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]))(?!\d)"
    stated = re.match(day, source.stem) or re.search(rf"(?mi)^[-* ]*date:[* ]*{day}", source.text[:500])
    with suppress(Unreadable):
        return read_date(stated and stated[1]), ""
    return None, ""


def _text(header: dict[str, Any], key: str) -> str:
    value = header.get(key)
    return "" if value is None or isinstance(value, list | dict) else " ".join(str(value).split())


def _is_flat(value: Any) -> bool:
    return not any(isinstance(item, list | dict) for item in (value if isinstance(value, list) else [value]))


def _flat(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [str(item).strip("[]") for item in items if item not in (None, "") and not isinstance(item, list | dict)]
