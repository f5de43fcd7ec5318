"""PyYAML on libyaml: bounded to read, and unambiguous to every other reader. Use it through `yamltext`."""

import json
import re
from typing import Any

import yaml

from gitbrain.base.errors import Unreadable
from gitbrain.records.header import handler
from gitbrain.records.record import MAX_FILE_BYTES, MAX_VALUES, Moment

MAX_DEPTH = 20
_MAX_FILE_VALUES = MAX_VALUES + 500
"""MAX_VALUES plus spare room for a change of state."""

# PyYAML quotes what its own YAML 1.1 would mistype. These are numbers or booleans to other readers.
_MISREAD = re.compile(r"[yYnN]|[-+]?(0o[0-7_]+|[0-9_.]+([eE][-+]?[0-9]+)?)")
_MAYBE_JSON = re.compile(r"true|false|null|-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,17})?")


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


def load(text: str) -> Any:
    try:
        check_bounds(text)
        return handler().load(text, Loader=_Loader)
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = " (put text that holds a colon in quotes)" if "mapping values are not" in str(error.problem) else ""
        raise Unreadable(f"broken YAML{line}: {error.problem}{advice}") from None
    except yaml.YAMLError:
        raise Unreadable("broken YAML: it holds a control character") from None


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


def export(mapping: dict[str, Any], flow: bool | None) -> str:
    options = {"default_flow_style": flow, "sort_keys": False, "width": 2**30}
    text: str = handler().export(mapping, Dumper=_Dumper, **options)
    return handler().export(mapping, Dumper=_EmojiDumper, **options) if "\\U" in text else text
