"""YAML in and out, with what people type and YAML misreads put right."""

import re
from contextlib import suppress
from typing import Any

from gitbrain.base.errors import Unreadable
from gitbrain.records.record import MAX_VALUES, Moment

_LONGEST_KEY = 100
_BARE = r"[A-Za-z](?:[ -~]*[!-~])?"
_NOT_BARE = r"(?i): |:$| #|^(?:y|n|yes|no|on|off|true|false|null)$"
_MISREAD_SENTENCE = r"""[\[{]|![^!]|#\w|[^"'|>#&!](?:(?! # ).)*? #\w"""
"""YAML takes these for a list, a mapping, a tag or a comment."""
_MAYBE_BROKEN = r"""(?!'(?:[^']|'')*+'$|"[^"\\]*"$)(?:\W|.*:(?:\s|$))"""
"""Matches values that may not be valid YAML. Only these get a trial parse; plain and well-quoted ones skip it."""


def plain_spaces(text: str) -> str:
    """Text copied from a web page has no-break spaces after its keys, where YAML wants plain ones."""
    return re.sub(r"(?m)^([\w-]+:)\xa0", r"\1 ", text) if "\xa0" in text else text


def load(text: str) -> Any:
    return _library().load(plain_spaces(text))


def load_mapping(text: str) -> dict[str, Any]:
    data = load(text)
    if data is not None and not isinstance(data, dict):
        raise Unreadable("expected lines of the form `key: value`")
    return data or {}


def mended(header: str) -> str:
    """The header, with what people type and YAML misreads put in quotes."""
    return with_sentences_quoted(_with_hashtags_quoted(header) if "#" in header else header)


def _with_hashtags_quoted(header: str) -> str:
    """In `tags: #a #b`, `tags: [#a, #b]` and `- #a`, YAML sees only comments."""

    def quoted(entry: re.Match[str]) -> str:
        key, value, items = entry.groups()
        value, mark, comment = value.partition(" # ")
        if re.search(r"[\s\[,]#\w", value) and not re.search(r"[\"']", value):
            value = " " + dump_inline(re.findall(r"[^\s\[\],#][^\[\],#]*?(?=\s*(?:[\],#]|$))", value))
        items = re.sub(r"(?m)^([ \t]*-[ \t]+)(#\w\S*)", lambda item: item[1] + dump_inline(item[2]), items)
        return key + value + mark + comment + items

    return re.sub(r"(?im)^(tags?:)(.*)((?:\n[ \t]*-[ \t].*)*)", quoted, header, count=1)


def with_sentences_quoted(header: str, keys: str = "title|why") -> str:
    """People type `title: Redis: only a cache` or `title: Fix #42`, and mean the text, whatever YAML makes of it."""

    def quoted(line: re.Match[str]) -> str:
        text = line[2].rstrip()
        is_misread = re.match(_MISREAD_SENTENCE, text) or (re.match(_MAYBE_BROKEN, text) and not _loads(line[0]))
        return f"{line[1]}: {dump_inline(text)}" if is_misread else line[0]

    mended = re.sub(rf"(?im)^({keys}):[ \t\xa0]+(\S.*)", quoted, header, count=4)
    # Quoting one line breaks a value that continues on the next, so keep the original if the result does not load.
    return mended if mended == header or _loads(mended) else header


def _loads(text: str) -> bool:
    with suppress(Unreadable):
        load(text)
        return True
    return False


def check_bounds(text: str) -> None:
    _library().check_bounds(text, MAX_VALUES)


def dump(mapping: dict[str, Any]) -> str:
    """A key a line, with innermost lists and mappings inline."""
    if all(_is_bare(key) and len(key) < _LONGEST_KEY and _is_bare(value) for key, value in mapping.items()) and mapping:
        return "".join(f"{key}: {value}\n" for key, value in mapping.items())
    nested = any(isinstance(value, list | dict) for value in mapping.values())
    return _export(mapping, flow=None if nested else False) + "\n"


def dump_inline(value: Any) -> str:
    return _export({"k": value}, flow=True)[len("{k: ") : -1]


def _export(mapping: dict[str, Any], flow: bool | None) -> str:
    return str(_library().export(mapping, flow))


def _is_bare(value: Any) -> bool:
    """True for text that needs no quotes. Most headers hold nothing else, and their writes need not load a library."""
    if isinstance(value, Moment):
        return True
    return isinstance(value, str) and bool(re.fullmatch(_BARE, value)) and not re.search(_NOT_BARE, value)


def _library() -> Any:
    from gitbrain.records import libyaml

    return libyaml
