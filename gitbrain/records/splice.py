"""Change a YAML mapping in place, so that the diff shows only what changed.

ruamel.yaml says where each value stands. Its own round trip would re-indent lists, so it writes
the document only when the layout defeats splicing (anchors, or a header in braces).
"""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from gitbrain.base.errors import Unreadable
from gitbrain.records import yamltext

Edit = tuple[int, int, str]


def splice(text: str, new: dict[str, Any]) -> str:
    """Return `text`, changed as little as possible so that it loads as `new`."""
    old = yamltext.load_mapping(text)
    if text and not text.endswith("\n"):
        text += "\n"
    if not old:
        return text + (yamltext.dump(new) if new else "")
    try:
        # libyaml takes a tab between tokens and ruamel.yaml does not. A space keeps the offsets.
        root = YAML(typ="safe", pure=True).compose(yamltext.plain_spaces(text).replace("\t", " "))
        if not root.flow_style:
            result = text
            for start, end, replacement in reversed(list(_edit_mapping(text, root, old, new))):
                result = result[:start] + replacement + result[end:]
            with suppress(Unreadable):
                if yamltext.load_mapping(result) == new:
                    return result
        return _round_trip(text, old, new)
    except YAMLError:
        raise Unreadable("its YAML is laid out in a way that cannot be edited safely") from None


def _edit_mapping(text: str, node: MappingNode, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Edit]:
    indent = node.value[0][0].start_mark.column
    for key, value in node.value:
        name = key.value
        lines = _line_start(text, key.start_mark.index), _line_end(text, _end(text, value, key))
        if name not in new:
            yield *lines, ""
        elif new[name] == old[name]:
            continue
        elif _is_block(value, MappingNode) and isinstance(new[name], dict) and new[name]:
            yield from _edit_mapping(text, value, old[name], new[name])
        elif _is_block(value, SequenceNode) and isinstance(new[name], list) and new[name]:
            yield from _edit_sequence(text, value, old[name], new[name])
        else:
            entry = yamltext.dump({name: new[name]})
            if entry.count("\n") == 1:
                # Stop at the value's end, to keep a comment that follows it.
                yield key.start_mark.index, _end(text, value, key), entry.rstrip("\n")
            else:
                yield *lines, _indented(entry, indent)
    if added := {name: value for name, value in new.items() if name not in old}:
        yield lines[1], lines[1], _indented(yamltext.dump(added), indent)


def _edit_sequence(text: str, node: SequenceNode, old: list[Any], new: list[Any]) -> Iterator[Edit]:
    first_line = text[_line_start(text, node.value[0].start_mark.index) :]
    indent = len(first_line) - len(first_line.lstrip(" "))
    kept = 0
    for item, value in zip(node.value, old, strict=True):
        end = _line_end(text, _end(text, item))
        if new[kept : kept + 1] == [value]:
            kept += 1
        else:
            yield _line_start(text, item.start_mark.index), end, ""
    yield end, end, _indented("".join(f"- {yamltext.dump_inline(value)}\n" for value in new[kept:]), indent)


def _end(text: str, node: Any, key: Any = None) -> int:
    """Where a value's own text ends. ruamel.yaml's mark can lie past the blanks and comments below."""
    if _is_block(node, MappingNode):
        last_key, last_value = node.value[-1]
        return _end(text, last_value, last_key)
    if _is_block(node, SequenceNode):
        return _end(text, node.value[-1])
    if key is not None and isinstance(node, ScalarNode) and not node.value and not node.style:
        return text.find(":", key.end_mark.index) + 1
    return len(text[: node.end_mark.index].rstrip())


def _is_block(node: Any, kind: type) -> bool:
    return isinstance(node, kind) and not node.flow_style  # type: ignore[attr-defined]


def _line_start(text: str, index: int) -> int:
    return text.rfind("\n", 0, index) + 1


def _line_end(text: str, index: int) -> int:
    return text.index("\n", index) + 1


def _indented(lines: str, indent: int) -> str:
    return "".join(" " * indent + line for line in lines.splitlines(keepends=True))


def _round_trip(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 2**30
    document = yaml.load(text)
    for name in old.keys() - new.keys():
        document.pop(name, None)
    for name, value in new.items():
        if name not in old or value != old[name]:
            # Load the value from our inline spelling: inside braces, ruamel.yaml omits quotes that libyaml needs.
            document[name] = yaml.load(f"k: {yamltext.dump_inline(value)}")["k"]
    output = io.StringIO()
    yaml.dump(document, output)
    if yamltext.load_mapping(output.getvalue()) != new:
        raise YAMLError
    return output.getvalue()
