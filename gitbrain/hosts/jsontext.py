"""Change a JSON file in place, comments and layout intact."""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]|\\.)*+"'
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: Any
    start: int
    value_at: int
    end: int
    value: Any


def load(text: str) -> Any:
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def splice(text: str, new: dict[str, Any]) -> str:
    """The text, changed as little as possible so that it loads as `new`."""
    if not _plain(text).strip():
        return text + ("" if text[-1:] in "\n" else "\n") + json.dumps(new, indent=2, ensure_ascii=False) + "\n"
    # One small change at a time, each found in the text as it then is.
    while (plain := _plain(text)) and json.loads(plain) != new:
        text = _step(text, plain, len(plain) - len(plain.lstrip()), new)
    return text


def _plain(text: str) -> str:
    """Comments and trailing commas become spaces, so that offsets hold."""

    def blank(match: re.Match[str]) -> str:
        return match[0] if match[0][0] == '"' else re.sub(r"[^\n]", " ", match[0])

    return re.sub(rf"{_STRING}|,(?=\s*[}}\]])", blank, re.sub(rf"(?s){_STRING}|//[^\n]*|/\*.*?\*/", blank, text))


def _step(text: str, plain: str, at: int, new: Any) -> str:
    old, end = _DECODER.raw_decode(plain, at)
    if type(old) is not type(new) or not isinstance(old, dict | list):
        return text[:at] + _spelled(new, text, at) + text[end:]
    members = _members(plain, at, end)
    is_object = isinstance(old, dict)
    for place, member in reversed(list(enumerate(members))):
        if is_object and member.key in new:
            # Of two members with one name, the last counts.
            if old[member.key] != new[member.key]:
                return _step(text, plain, member.value_at, new[member.key])
        elif is_object or list(old).count(member.value) > new.count(member.value):
            return _without(text, plain, members, place, at, end)
    if not is_object and new[: len(old)] != old:
        return text[:at] + _spelled(new, text, at) + text[end:]
    key = next(key for key in new if key not in old) if is_object else len(old)
    return _with(text, members, at, end, f"{json.dumps(key)}: " if is_object else "", new[key])


def _members(plain: str, at: int, end: int) -> list[_Member]:
    found: list[_Member] = []
    position = at + 1
    while (start := _skip(plain, position)) < end - 1:
        key, value_at = None, start
        if plain[at] == "{":
            key, after = _DECODER.raw_decode(plain, start)
            value_at = _skip(plain, after)
        value, position = _DECODER.raw_decode(plain, value_at)
        found.append(_Member(key, start, value_at, position, value))
    return found


def _skip(plain: str, position: int) -> int:
    found = re.compile(r"[^\s,:]").search(plain, position)
    return found.start() if found else len(plain)


def _with(text: str, members: list[_Member], at: int, end: int, label: str, value: Any) -> str:
    before = text[: end - 1].rstrip()
    if members and "\n" not in text[at:end]:
        last = members[-1].end
        return f"{text[:last]}, {label}{json.dumps(value, ensure_ascii=False)}{text[last:]}"
    if not text[at + 1 : end - 1] and re.match(r' *(?:[}\]]|, *")', text[end : end + 20]):
        # What holds it is on one line, and stays so.
        return f"{text[: at + 1]}{label}{json.dumps(value, ensure_ascii=False)}{text[at + 1 :]}"
    indent = _indent_at(text, members[-1].start) if members else _indent_at(text, at) + _unit(text)
    added = f"\n{indent}{label}{_dump(value, text, indent)}"
    rest = text[len(before) :] if "\n" in text[len(before) : end] else f"\n{_indent_at(text, at)}{text[end - 1 :]}"
    if members and _comma_after(text, members[-1].end) is None:
        return f"{before[: members[-1].end]},{before[members[-1].end :]}{added}{rest}"
    return f"{before}{added}{',' if members else ''}{rest}"


def _without(text: str, plain: str, members: list[_Member], place: int, at: int, end: int) -> str:
    member = members[place]
    start = len(text[: member.start].rstrip(" \t"))
    start -= text[start - 1] == "\n" and not text[member.end :].partition("\n")[0].strip(", \t")
    if (comma := _comma_after(text, member.end)) is not None:
        return text[:start] + text[member.end : comma] + text[comma + 1 :]
    if place:
        comma = plain.index(",", members[place - 1].end)
        return text[:comma] + text[comma + 1 : start] + text[member.end :]
    inside = text[at + 1 : start] + text[member.end : end - 1]
    return text[: at + 1] + (inside if inside.strip() else "") + text[end - 1 :]


def _comma_after(text: str, position: int) -> int | None:
    found = re.compile(r"(?s)(?:\s|//[^\n]*+|/\*(?:(?!\*/).)*+\*/)*+,").match(text, position)
    return found.end() - 1 if found else None


def _spelled(value: Any, text: str, at: int) -> str:
    return _dump(value, text, _indent_at(text, at))


def _dump(value: Any, text: str, indent: str) -> str:
    return json.dumps(value, indent=_unit(text), ensure_ascii=False).replace("\n", "\n" + indent)


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _unit(text: str) -> str:
    found = re.search(r'\n([ \t]+)"', text)
    return found[1] if found else "  "
