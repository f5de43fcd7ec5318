"""YAML in and out on libyaml: bounded to read, and unambiguous to every other reader."""

import json
import re
from contextlib import suppress
from typing import Any

import yaml

from gitbrain.base.errors import Unreadable
from gitbrain.records.header import HANDLER
from gitbrain.records.record import MAX_FILE_BYTES

MAX_DEPTH = 20
MAX_VALUES = 50_000
_MAX_FILE_VALUES = MAX_VALUES + 500
"""MAX_VALUES plus spare room for a change of state."""

# PyYAML quotes what its own YAML 1.1 would mistype. These are numbers or booleans to other readers.
_MISREAD = re.compile(r"[yYnN]|[-+]?(0o[0-7_]+|[0-9_.]+([eE][-+]?[0-9]+)?)")
_MISREAD_SENTENCE = r"""[\[{]|![^!]|#\w|[^"'|>#&!](?:(?! # ).)*? #\w"""
"""YAML takes these for a list, a mapping, a tag or a comment."""
_MAYBE_BROKEN = r"""(?!'(?:[^']|'')*+'$|"[^"\\]*"$)(?:\W|.*:(?:\s|$))"""
"""Matches values that may not be valid YAML. Only these get a trial parse; plain and well-quoted ones skip it."""
_MAYBE_JSON = re.compile(r"true|false|null|-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,17})?")


class Moment(str):
    """A time to write without quotes, so that other tools see a date."""


class _Loader(yaml.CBaseLoader):
    def construct_scalar(self, node: Any) -> Any:
        """Text stays text. Only what JSON would spell back identically (5, true, null) is typed."""
        text = node.value
        if node.style or not _MAYBE_JSON.fullmatch(text):
            return text
        value = json.loads(text)
        return value if json.dumps(value) == text else text

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise yaml.MarkedYAMLError(problem="a key must be text", problem_mark=key.start_mark)
            if key.value in mapping:
                raise yaml.MarkedYAMLError(problem="a key appears twice", problem_mark=key.start_mark)
            mapping[key.value] = self.construct_object(value, deep=True)
        return mapping


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


class _EmojiDumper(yaml.SafeDumper):
    """libyaml escapes characters past U+FFFF. This slower emitter leaves them readable."""

    ignore_aliases = _Dumper.ignore_aliases


def _represent_text(dumper: Any, text: str) -> Any:
    # Escaped line breaks keep each value on one line, where it cannot pass for the header's end.
    style = None if text.isprintable() else '"'
    if _MISREAD.fullmatch(text):
        style = "'"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


for _dumper in (_Dumper, _EmojiDumper):
    _dumper.add_representer(str, _represent_text)
    _dumper.add_representer(Moment, lambda d, text: d.represent_scalar("tag:yaml.org,2002:timestamp", str(text)))


def plain_spaces(text: str) -> str:
    """Text copied from a web page has no-break spaces after its keys, where YAML wants plain ones."""
    return re.sub(r"(?m)^([\w-]+:)\xa0", r"\1 ", text) if "\xa0" in text else text


def load(text: str) -> Any:
    text = plain_spaces(text)
    try:
        check_bounds(text)
        return HANDLER.load(text, Loader=_Loader)
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = " (put text that holds a colon in quotes)" if "mapping values are not" in str(error.problem) else ""
        raise Unreadable(f"broken YAML{line}: {error.problem}{advice}") from None
    except yaml.YAMLError:
        raise Unreadable("broken YAML: it holds a control character") from None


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


def check_bounds(text: str, most_values: int = _MAX_FILE_VALUES) -> None:
    """Measure the document with its aliases expanded, before anything recurses over it."""
    anchored: dict[str, tuple[int, int, int]] = {}
    opened: list[tuple[str | None, int, int]] = []
    heights = [0]
    values = size = 0
    for event in yaml.parse(text, Loader=yaml.CBaseLoader):
        if isinstance(event, yaml.ScalarEvent):
            values, size = values + 1, size + len(event.value)
            if event.anchor:
                anchored[event.anchor] = 1, len(event.value), 0
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, size))
            heights.append(0)
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, size_before = opened.pop()
            height = heights.pop() + 1
            heights[-1] = max(heights[-1], height)
            if anchor:
                anchored[anchor] = values - values_before, size - size_before, height
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchored:
                raise Unreadable("broken YAML: a value starts with * but is no finished anchor (put it in quotes)")
            more_values, more_size, height = anchored[event.anchor]
            values, size, heights[-1] = values + more_values, size + more_size, max(heights[-1], height)
        if len(opened) + heights[-1] > MAX_DEPTH:
            raise Unreadable(f"its YAML nests more than {MAX_DEPTH} levels deep")
        if values > most_values or size > MAX_FILE_BYTES:
            raise Unreadable(f"its YAML, with aliases expanded, is over {MAX_VALUES:,} values or 1 MB")


def dump(mapping: dict[str, Any]) -> str:
    """A key a line, with innermost lists and mappings inline."""
    nested = any(isinstance(value, list | dict) for value in mapping.values())
    return _export(mapping, flow=None if nested else False) + "\n"


def dump_inline(value: Any) -> str:
    return _export({"k": value}, flow=True)[len("{k: ") : -1]


def _export(mapping: dict[str, Any], flow: bool | None) -> str:
    options = {"default_flow_style": flow, "sort_keys": False, "width": 2**30}
    text = HANDLER.export(mapping, Dumper=_Dumper, **options)
    return HANDLER.export(mapping, Dumper=_EmojiDumper, **options) if "\\U" in text else text
