"""Read the header that another tool put on a Markdown file, whether or not it is valid YAML."""

import re
import textwrap
from contextlib import suppress
from typing import Any, NamedTuple

from gitbrain.base.errors import Unreadable
from gitbrain.importers.extras import free_name
from gitbrain.records import yamltext
from gitbrain.records.header import split as split_header

_ANY_KEY = r"""(?m)^["']?[\w -]+["']?:"""
_KEY = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s#:"'-][^:\n]*):(?=\s|$)"""
_LINE = rf"((?:[ \t]*+-(?=[ \t]))*+[ \t]*+(?:{_KEY}\s*)?)(.*)"
_MISREAD = r"""#[^\s#]|[^"'|>#\[{](?:(?! # ).)*? #[^\s#]|\[\[[^][,"']+\]\]"""
"""YAML takes #oncall for a comment, and [[a page]] for a list in a list."""


class Page(NamedTuple):
    written: dict[str, Any]
    """All of the header, with its keys as they were typed."""
    header: dict[str, Any]
    """The same for looking up: keys are in lower case, and those under `metadata` are at the top too."""
    rough_header: dict[str, Any]
    """The header as plain YAML reads it, or its one-line values if that fails. `Incoming.gist` is built from this."""
    body: str


def split(text: str) -> Page:
    parts = split_header(text)
    if not (parts and parts.closing) or (parts.header.strip() and not re.search(_ANY_KEY, parts.header)):
        return Page({}, {}, {}, text)
    loaded = _loaded(parts.header)
    mended = _with_marks_quoted(parts.header)
    written = loaded if mended == parts.header else _loaded(mended)
    if written is None:
        written = _key_by_key(mended)
    if loaded is None:
        lines = re.findall(r"(?m)^[ \t]*+([\w -]++):[ \t\xa0]+(.*?)\s*$", parts.header)
        loaded = {key: value.strip("\"'") for key, value in lines}
    return Page(written, _for_lookup(written), _for_lookup(loaded), parts.body)


def _loaded(text: str) -> dict[str, Any] | None:
    with suppress(Unreadable):
        return yamltext.load_mapping(yamltext.with_sentences_quoted(text, "title|description"))
    return None


def _for_lookup(written: dict[str, Any]) -> dict[str, Any]:
    header = {key.strip().lower(): value for key, value in written.items()}
    nested = header.get("metadata")
    return (nested if isinstance(nested, dict) else {}) | header


def _with_marks_quoted(header: str) -> str:
    if "#" not in header and "[[" not in header:
        return header
    lines = []
    block_indent = None
    for line in header.split("\n"):
        indent = len(line) - len(line.lstrip())
        # Under `key: |`, all is text already.
        if block_indent is None or (line.strip() and indent <= block_indent):
            lead, value = re.findall(_LINE, line)[0]
            block_indent = indent if re.match(r"[|>][-+\d]*\s*(#|$)", value) else None
            if lead.strip() and re.match(_MISREAD, value):
                line = lead + yamltext.dump_inline(value.partition(" # ")[0].strip())
        lines.append(line)
    return "\n".join(lines)


def _key_by_key(header: str) -> dict[str, Any]:
    """One value that is not YAML, such as `globs: *.ts`, stays text and does not spoil the others."""
    written: dict[str, Any] = {}
    for entry in re.split(r"""(?m)^(?=[^\s#\]}-])""", textwrap.dedent(header)):
        loaded = _loaded(entry)
        if loaded is None:
            key, colon, value = entry.partition(":")
            loaded = {key.strip("\"' "): _as_typed(value)} if colon and "\n" not in key else {"header": entry.strip()}
        for key, value in loaded.items():
            written[free_name(key, written)] = value
    return written


def _as_typed(value: str) -> str | list[str]:
    lines = [line.strip() for line in value.split("\n") if not re.match(r"\s*(# |$)", line)]
    if lines and all(line.startswith("- ") for line in lines):
        return [line[2:].strip("\"' ") for line in lines]
    return "\n".join(lines).strip("\"'")
