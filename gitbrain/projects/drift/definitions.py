"""Which lines of a file define a name, in any language or configuration format."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitbrain.projects.drift.blocks import Outline

_WIDTH, _SIGNATURE_LINES = 300, 16
_MODIFIERS = (
    r"(?:(?:export|default|declare|public|private|protected|internal|static|final|abstract|sealed|open|override|async"
    r"|unsafe|extern|const|let|var|val|mut|readonly|local|inline|suspend|data|typedef|ENV|ARG|pub(?:\([\w ]+\))?)\s+)*"
)
_KEYWORD = (
    r"(?:def\w{0,6}|class|func?|fn|function\*?|struct|enum|union|trait|interface|impl(?:<[^>]*>)?|type|mod(?:ule)?|model"
    r"|namespace|object|record|protocol|sub|macro_rules!|message|service|rpc)"
)
_BY_KEYWORD = (
    rf"{_MODIFIERS}{_KEYWORD}\s+(?:\([^)]*\)\s*)?(?:[\w:]+(?:<[^>]*>)? for )?(?:\w+(?:\.|::?))*(\$?\w+)"
    r"(?:[?!]?\s*(?:[(:<{=\[;#*]|$)|\s+(?:extends|implements|struct|interface|func|where|do|\w+$))"
    r"""|(?i:create\s+(?:[a-z]+\s+){0,3}?(?:table|index|view|function|trigger|type)\s+(?:if not exists\s+)?)"""
    r"""(?:["`]?\w+["`]?\.)?["`]?(\w+)"""
    r"""|(?:resource|data|variable|module|output)\s+(?:"[\w-]+"\s+)?"([\w-]+)"|#\s*define\s+(\w+)"""
)
_OF_A_FUNCTION = r"\b(?:defp?|func?|fn|function|sub)\b"
_SIGNATURE = r"((?:[\w:<>\[\],.?@]+[\s*&]+)*)(?:\w+::)*[#*~]?(\$?\w+)\s*(?:<[^()]*>)?\("
_STATEMENTS = frozenset("if for foreach while switch catch return new await else throw with when match try go".split())
_ALSO_METHODS = ("match(", "with(", "when(", "go(")
_BY_VALUE = (
    rf"(?:- )?{_MODIFIERS}(?:[A-Za-z][\w<>\[\], ]*? (?=\w+ =))?"
    r"""["'$#]?([\w.-]+)["']?\??\s*(?:[?+:]?=(?!=)|:(?![:/]))"""
)
_SETTING = r"""(?:(?:ENV|ARG|export|set)\s+)?(?:<)?["`]?([A-Za-z_][\w.-]*)["`]?(?:\s+\S|>)"""
_INSTRUCTIONS = ("ADD", "CMD", "COPY", "FROM", "RUN")
"""A Dockerfile has many of each, and they are everyday words."""
_CODE = """c cc cjs clj cpp cs cts cxx dart erl ex exs go groovy h hpp hs java jl js jsx kt kts lua m mjs ml mm mts
    php pl pm py pyi r rb rs scala svelte swift ts tsx vue zig""".split()


class Definition(NamedTuple):
    name: str
    place: int
    is_declared: bool
    """It is a function, a type or a section, and not only a name that is given a value."""
    is_function: bool = False


def is_code(path: str) -> bool:
    return path.rpartition(".")[2].lower() in _CODE


def definitions(path: str, outline: Outline) -> Iterator[Definition]:
    has_settings = not is_code(path)
    keyword, signature, value, setting = map(re.compile, (_BY_KEYWORD, _SIGNATURE, _BY_VALUE, _SETTING))
    for place, whole in enumerate(outline.lines):
        line = whole.strip()[:_WIDTH]
        if has_settings and outline.is_section(place):
            name = line.lstrip("# ") if outline.is_prose else line.lstrip("[").partition("]")[0].rpartition(".")[2]
            yield Definition(name.strip("`\"' "), place, True)
        elif outline.is_prose:
            continue
        elif found := keyword.match(line):
            yield Definition(found[found.lastindex or 0], place, True, bool(re.search(_OF_A_FUNCTION, found[0])))
        elif "(" in line and (found := signature.match(line)) and _opens_a_function(outline, place, found):
            yield Definition(found[2], place, True, True)
        elif (found := value.match(line)) and not (
            found[1] in ("else", "try", "finally", "default") and not has_settings
        ):
            is_function = not has_settings and re.match(
                r"[^=]*=?\s*(?:async\b|function\b|[(<].*(?:=>|\($))", line[found.end() :]
            )
            yield Definition(found[1], place, bool(is_function), bool(is_function))
        elif has_settings and (found := setting.match(line)) and found[1] not in _INSTRUCTIONS:
            yield Definition(found[1], place, False)


def _opens_a_function(outline: Outline, place: int, found: re.Match[str]) -> bool:
    """True if a body follows the brackets, as in C, Java or a JavaScript class."""
    if not _STATEMENTS.isdisjoint([*found[1].split(), found[2]]) and not found[0].endswith(_ALSO_METHODS):
        return False
    text = " ".join(line.strip()[:_WIDTH] for line in outline.lines[place : place + _SIGNATURE_LINES])[found.end() :]
    depth = 1
    for bracket in re.finditer("[()]", text):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return (
                re.match(r"\s*(?:(?::|throws |const |where |->)[^;={]*)?(?:\{|=>)", text[bracket.end() :]) is not None
            )
    return False
