"""Make stored text safe to print: no terminal escapes, no bidirectional overrides, no forged line breaks."""

import json
import re
from typing import Any

# Controls, bidirectional overrides, line separators, surrogates, and the invisible tag characters.
_ACTIVE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"


def text(value: str) -> str:
    """Spell out every control character but tab and newline."""
    return _escape(value, lambda match: match[0].encode("unicode_escape").decode())


def line(value: str) -> str:
    return text(" ".join(value.split()))


def to_json(data: Any) -> str:
    return _escape(
        json.dumps(data, ensure_ascii=False),
        lambda match: json.dumps(match[0])[1:-1] if match[0] != "\x7f" else "\\u007f",
    )


def _escape(value: str, spell: Any) -> str:
    if value.replace("\n", "").isprintable():
        return value
    return re.sub(_ACTIVE, spell, value)
