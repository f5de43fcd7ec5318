"""The file patterns of a rule, as hosts' rule files write them: *.ts, src/**/*.{ts,tsx} or docs/."""

import re
from functools import lru_cache

from gitbrain.records.kinds.memory import APPLIES_TO
from gitbrain.records.record import Record

_HEADER_KEYS = ("globs", "paths", "applyTo")
# Each star multiplies the ways in which a path can fail to match.
_MOST_STARS = 10
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def of(record: Record) -> list[str]:
    written = [ref for ref in record.fields.get("refs", ()) if "*" in ref and "://" not in ref]
    if record.body.startswith(APPLIES_TO) and "imported" in record.fields:
        written.append(record.body.partition("\n")[0].removeprefix(APPLIES_TO))
    for value in filter(None, map(record.fields.get, _HEADER_KEYS)):
        written += map(str, value if isinstance(value, list) else [value])
    patterns = (part.strip(" \"'[]") for text in written for part in re.split(r",(?![^{}]*\})", text[:5000]))
    return [pattern for pattern in patterns if pattern and pattern.count("*") <= _MOST_STARS]


def matches(pattern: str, path: str) -> bool:
    """As in .gitignore, a pattern with no folder applies at any depth, and one for a folder to all in it."""
    return _compiled(pattern).fullmatch(path) is not None


@lru_cache(2000)
def _compiled(pattern: str) -> re.Pattern[str]:
    anywhere = "" if "/" in pattern.rstrip("/") else _WILDCARDS["**/"]
    return re.compile(f"{anywhere}{_translated(pattern.removeprefix('./').strip('/'))}(?:/.*)?")


def _translated(pattern: str) -> str:
    parts = []
    for piece in re.findall(r"\*\*/?|\{[^{}]*\}|.", pattern):
        if piece.endswith("}") and len(piece) > 1:
            parts.append(f"(?:{'|'.join(_translated(choice.strip()) for choice in piece[1:-1].split(','))})")
        else:
            parts.append(_WILDCARDS.get(piece) or re.escape(piece))
    return "".join(parts)
