"""A tool's declaration, and the checking of its arguments, both from its function's signature.

Every character of a schema is paid for in every session, so these hold types and nothing else.
"""

import inspect
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from types import UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from gitbrain.base.errors import BadInput
from gitbrain.projects.view import View

_HOSTS_OWN = ("wait_for_previous",)
"""Gemini adds this to every tool's schema, and passes it on."""
_OTHER_NAMES = {
    "for": "path",
    "about": "path",
    "limit": "n",
    "tag": "tags",
    "ref": "refs",
    "due": "when",
    "until": "when",
}
_OTHER_NAMES |= {"global": "is_global", "to_global": "is_global", "from": "from_id", "as": "sort"}
"""What the command line or the library calls an argument. These cost nothing, since no schema lists them."""
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


class Tool(NamedTuple):
    function: Callable[..., Iterable[str]]
    """Takes the view first, and gives lines."""
    name: str
    read_only: bool
    destructive: bool

    @property
    def declaration(self) -> dict[str, Any]:
        parameters = self._parameters()
        schema: dict[str, Any] = {"type": "object", "properties": {name: _schema(p) for name, p in parameters.items()}}
        if required := [name for name, p in parameters.items() if p.default is p.empty]:
            schema["required"] = required
        return {
            "name": self.name,
            "description": " ".join(str(self.function.__doc__).split()),
            "inputSchema": schema,
            "annotations": {
                "readOnlyHint": self.read_only,
                "destructiveHint": self.destructive,
                "openWorldHint": False,
            },
        }

    def run(self, view: View, arguments: dict[str, Any]) -> Iterable[str]:
        parameters = self._parameters()
        given = {name: value for name, value in arguments.items() if value is not None and name not in _HOSTS_OWN}
        for other, name in _OTHER_NAMES.items():
            if other in given and other not in parameters and name in parameters and name not in given:
                given[name] = given.pop(other)
        hint = f"{self.name} takes: {', '.join(parameters) or 'nothing'}."
        if unknown := given.keys() - parameters.keys():
            raise BadInput("usage", f"There is no argument {min(unknown)[:40]!r}.", hint)
        if missing := [name for name, p in parameters.items() if p.default is p.empty and name not in given]:
            raise BadInput("usage", f"{missing[0]} is missing.", hint)
        # Their schema says string, since one id is usual, but models send lists too.
        for name in given.keys() & {"id", "supersedes", "holds_with"}:
            given[name] = " ".join(map(str, _items(given[name])))
        return self.function(view, **{name: _typed(name, _schema(parameters[name]), v) for name, v in given.items()})

    def _parameters(self) -> dict[str, inspect.Parameter]:
        return dict(list(inspect.signature(self.function).parameters.items())[1:])


def _schema(parameter: inspect.Parameter) -> dict[str, Any]:
    annotation = parameter.annotation
    annotation = get_args(annotation)[0] if get_origin(annotation) in (Union, UnionType) else annotation
    if get_origin(annotation) is Literal:
        return {"type": "string", "enum": list(get_args(annotation))}
    if get_origin(annotation) is list:
        return {"type": "array", "items": {"type": "string"}}
    return {"type": _JSON_TYPES[annotation]}


def _typed(name: str, schema: dict[str, Any], value: Any) -> Any:
    """Models send "5" for 5 and "a" for ["a"], and mean the same."""
    text = str(value).strip().lower() if isinstance(value, str | int | float) else None
    match schema["type"]:
        case "string" if "enum" in schema:
            if text in schema["enum"]:
                return text
            raise BadInput("bad-value", f"That is no {name}.", f"Give one of: {', '.join(schema['enum'])}.")
        case "string" | "number" if text is not None and not isinstance(value, bool):
            return str(value)  # A number stays text, and is parsed later as on the command line.
        case "integer" if text and text.removesuffix(".0").isdecimal():
            return min(int(text.removesuffix(".0")[:10]), 10**9)
        case "boolean" if text in ("true", "false"):
            return text == "true"
        case "array" if all(type(item) in (str, int, float) for item in _items(value)):
            return list(map(str, _items(value)))
    expected = {"array": "a list of strings", "integer": "a whole number"}.get(schema["type"], f"a {schema['type']}")
    raise BadInput("bad-value", f"{name} must be {expected}.", "Correct it, and call again.")


def _items(value: Any) -> list[Any]:
    """A list, whether it came as one, as JSON text, or as its only item."""
    if isinstance(value, list):
        return [item for part in value for item in (_items(part) if isinstance(part, str) else [part])]
    if isinstance(value, str) and value.lstrip().startswith("["):
        for spelling in (value, value.replace("'", '"')):
            with suppress(ValueError, RecursionError):
                return list(json.loads(spelling))
    return [value]
