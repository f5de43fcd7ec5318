"""The one place that finds a Markdown file's header. Reading the YAML in it is left to the caller."""

import re
from functools import cache
from typing import Any, NamedTuple


@cache
def handler() -> Any:
    """Made on first use, since python-frontmatter loads PyYAML."""
    from frontmatter.default_handlers import YAMLHandler

    # The default also swallows the blank lines that follow.
    return YAMLHandler(re.compile(r"^-{3,}[ \t]*$", re.MULTILINE))


class Parts(NamedTuple):
    """A file cut around its header. Joined in order, the parts give back the original text."""

    opening: str
    header: str
    closing: str
    """Empty where the header is never closed."""
    body: str


def split(text: str) -> Parts | None:
    """Split a text, whose line ends must be LF, around its header. None if it does not open with a --- line."""
    stripped = text.lstrip()
    rule, line_end, rest = stripped.partition("\n")
    if not line_end or not handler().detect(rule):
        return None
    opening = text[: len(text) - len(rest)]
    try:
        header, body = (part[1:] for part in handler().split(stripped))
    except ValueError:
        return Parts(opening, rest, "", "")
    return Parts(opening, header, rest[len(header) : len(rest) - len(body)], body)
