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
from gitbrain.store.fields import clean_field

MARKDOWN = "markdown"
_DATES = ("created", "created_at", "date created", "date", "modified", "updated")
_INDEX_LINE = r"(?m)^[ \t]*[-*][ \t]*\[[^]\n]*\]\([^)\n/]+\.md\).*\n?"


def split_header(text: str) -> tuple[dict[str, Any], str]:
    """Other tools write headers that are not quite YAML, such as `globs: *.ts`. Those are read line by line."""
    match = re.match(r"(?s)\s*---+[ \t]*\n(.*?)(?<![^\n])---+[ \t]*(?:\n|\Z)", text)
    if not match or (match[1].strip() and not re.search(r"(?m)^[\"']?[\w -]+[\"']?:", match[1])):
        return {}, text
    lines = re.findall(r"(?m)^[ \t]*([\w -]+):[ \t\xa0]+(.*?)\s*$", match[1])
    header: dict[str, Any] = {key: value.strip("\"'") for key, value in lines}
    with suppress(Unreadable):
        header = yamltext.load_mapping(match[1])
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
    globs = clean_field("tags", _flat(header.get("globs"))) if format == CURSOR else None
    body = f"Applies to {', '.join(globs)}\n\n{body.lstrip()}" if globs else body
    kind = _text(header, "type").lower()
    fields = {"type": kind if kind != "note" and re.fullmatch(r"\w[\w-]{0,39}", kind) else None}
    fields |= {"source": _text(header, "source"), "created": _created(source, header, warn)}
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
    found = [(path, text) for path, text in sections(body) if re.sub(r"(?m)^\s*(@\S+|---+)\s*$", "", text).strip()]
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
    return None


def _text(header: dict[str, Any], key: str) -> str:
    value = header.get(key)
    return "" if value is None or isinstance(value, list | dict) else " ".join(str(value).split())


def _flat(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [str(item).strip("[]") for item in items if item is not None and not isinstance(item, list | dict)]
