"""Markdown: a note to a memory, or an instruction file's section to a memory."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from gitbrain.errors import Unreadable
from gitbrain.importers.found import Source, numbered, read_date
from gitbrain.memory.jsonl import Incoming
from gitbrain.memory.provenance import CLAUDE_MEMORY, CURSOR, INSTRUCTIONS
from gitbrain.store import yamltext

MARKDOWN = "markdown"
_DATES = ("created", "created_at", "date created", "date", "modified", "updated")
_STOCK_LINE = r"(?m)^This file provides guidance to .{0,60} when working with code in this repository\.$"
"""What a host's /init opens the file with."""
_INDEX_LINE = r"(?m)^[ \t]*[-*][ \t]*\[[^]\n]*\]\([^)\n/]+\.md\).*\n?"


def split_header(text: str) -> tuple[dict[str, Any], str]:
    """Other tools write headers that are not quite YAML, such as `globs: *.ts`. Those are read line by line."""
    match = re.match(r"(?s)\s*---+[ \t]*\n(.*?)(?<![^\n])---+[ \t]*(?:\n|\Z)", text)
    if not match or (match[1].strip() and not re.search(r"(?m)^[\"']?[\w -]+[\"']?:", match[1])):
        return {}, text
    lines = re.findall(r"(?m)^[ \t]*([\w -]+):[ \t\xa0]+(.*?)\s*$", match[1])
    header: dict[str, Any] = {key: value.strip("\"'") for key, value in lines}
    with suppress(Unreadable):
        header = yamltext.load_mapping(yamltext.with_sentences_quoted(match[1], "title|description"))
    header = {key.strip().lower(): value for key, value in header.items()}
    nested = header.get("metadata")
    return (nested if isinstance(nested, dict) else {}) | header, text[match.end() :]


def note(source: Source, warn: Callable[[str], None], format: str = MARKDOWN) -> list[Incoming]:
    header, body = split_header(source.text)
    heading = re.match(r"\s*#[ \t]+(.+?)[ \t#]*(?:\n|\Z)|\s*(.+)\n=+[ \t]*(?:\n|\Z)", body)
    described, first = _text(header, "description"), heading and (heading[1] or heading[2])
    # In Claude's notes and Cursor's rules, the description is the sentence, and the name a slug.
    titles = [described] * (format != MARKDOWN) + [_text(header, "title"), first, _text(header, "name")]
    title = next(filter(None, titles), source.stem.replace("_", " "))
    body = body[heading.end() :] if heading and title == first else body
    body = f"{described}\n\n{body}" if described and described != title else body
    if not body.strip() and not (described or _text(header, "title")):
        return []
    for key, label in (("globs", "Applies to"), ("aliases", "Also called")):
        body = f"{label} {', '.join(values)}\n\n{body.lstrip()}" if (values := _flat(header.get(key))) else body
    kind = _text(header, "type").lower()
    fields = {"type": kind if kind != "note" and re.fullmatch(r"\w[\w-]{0,39}", kind) else None}
    fields |= {
        "refs": url if "://" in (url := _text(header, "source")) else None,
        "created": _created(source, header, warn),
    }
    tags = _flat(header.get("tags") or header.get("tag"))
    return [source.memory(source.prefix(format), "", title, body, tags=tags, **fields)]


def cursor_rule(source: Source, warn: Callable[[str], None]) -> list[Incoming]:
    return note(source, warn, CURSOR)


def claude_memory(source: Source, warn: Callable[[str], None]) -> list[Incoming]:
    if source.stem != "MEMORY":
        return note(source, warn, CLAUDE_MEMORY)
    # The index only points at the notes beside it, but may hold notes of its own.
    return instructions(source._replace(text=re.sub(_INDEX_LINE, "", source.text)), warn, CLAUDE_MEMORY)


def instructions(source: Source, warn: Callable[[str], None], format: str = INSTRUCTIONS) -> list[Incoming]:
    header, body = split_header(source.text)
    every = list(sections(re.sub(_STOCK_LINE, "", body)))
    parents = {tuple(path[:-1]) for path, _ in every}
    found = [
        (path, text)
        for path, text in every
        # A heading with nothing under it may be the rule itself: "## Never push to main".
        if re.sub(r"(?m)^\s*(@\S+|---+)\s*$", "", text).strip()
        or (path and " " in path[-1] and tuple(path) not in parents)
    ]
    # A heading that stands over the whole file, such as "CLAUDE.md", says nothing of one section.
    tops = {path[0] for path, _ in found if path}
    titles = [": ".join(path[len(tops) == 1 and len(path) > 1 :]) for path, _ in found]
    created = _created(source, header, warn)
    return [
        source.memory(source.prefix(format), part, title, text, created=created)
        for title, part, (_, text) in zip(titles, numbered(titles), found, strict=True)
    ]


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


def _created(source: Source, header: dict[str, Any], warn: Callable[[str], None]) -> str | None:
    for key in filter(header.get, _DATES):
        try:
            return read_date(header[key])
        except Unreadable as error:
            warn(f"{source.name}: {key}: {error}. The file's own time is used.")
    # A daily note is named for its day, and a decision record states it.
    day = r"(\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]))(?!\d)"
    stated = re.match(day, source.stem) or re.search(rf"(?mi)^[-* ]*date:[* ]*{day}", source.text[:500])
    with suppress(Unreadable):
        return read_date(stated and stated[1])
    return None


def _text(header: dict[str, Any], key: str) -> str:
    value = header.get(key)
    return "" if value is None or isinstance(value, list | dict) else " ".join(str(value).split())


def _flat(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [str(item).strip("[]") for item in items if item not in (None, "") and not isinstance(item, list | dict)]
