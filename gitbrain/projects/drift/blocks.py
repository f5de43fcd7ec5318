"""The blocks of a file in any language, told by indentation and with no parser."""

import re
import zlib
from collections.abc import Iterator

_CLOSER = r"[)\]}{>]|</|(?:end|fi|done|esac|where)\b"
_SECTION = r"\[\[?[^\]\[=,]+\]\]?\s*(?:[#;].*)?$"
_LONG_QUOTES = ('"""', "'''", "`")
COMMENT_MARKS = ("#", "//", "/*", "*", "--", ";", "<!--")
_MOST_ASIDE = 100
_PROSE = (".md", ".mdx", ".markdown")
_OF_NO_MEANING = str.maketrans({"'": '"', " ": None, "\t": None})


class Outline:
    def __init__(self, path: str, lines: list[bytes]) -> None:
        self.is_prose = path.lower().endswith(_PROSE)
        self.lines = b"\n".join(filter(None, lines)).decode(errors="replace").split("\n")
        """Without the blank ones."""

    def holding(self, word: str) -> list[int]:
        return [place for place, line in enumerate(self.lines) if word in line]

    def extent(self, start: int) -> range:
        """The block that a line opens, with its decorators. A line that opens none is a block by itself."""
        first = start
        while first and self.lines[first - 1].lstrip().startswith(("@", "#[")):
            first -= 1
        return range(first, self._end_of_section(start) or self._end_of_indented(start))

    def parents(self, start: int) -> Iterator[str]:
        """The lines that open the blocks around a line, nearest first."""
        depth = self.indent(start)
        for place in range(start - 1, -1, -1):
            line = self.lines[place]
            if line.startswith("[") and re.match(_SECTION, line):
                yield line
                return
            if depth and self.indent(place) < depth and re.match(r"""\s*(?:- |<)?["']?\w""", line):
                depth = self.indent(place)
                yield line

    def fingerprint(self, start: int, *, in_its_place: bool = False) -> str:
        """A short hash of a block. Spacing, the sort of quote and a last comma do not count; nesting does."""
        block = self.extent(start)
        depths = sorted(set(map(self.indent, block)))
        lines = [f"{depths.index(self.indent(place))}{squeezed(self.lines[place])}" for place in block]
        if in_its_place:
            lines += (squeezed(re.split(r"[(:{=]", line)[0]) for line in self.parents(start))
        return format(zlib.crc32("\n".join(lines).encode()) >> 8, "06x")

    def indent(self, place: int) -> int:
        line = self.lines[place]
        return len(line) - len(line.lstrip())

    def is_section(self, place: int) -> bool:
        return re.match(r"#+ " if self.is_prose else _SECTION, self.lines[place]) is not None

    def _end_of_section(self, start: int) -> int | None:
        if not self.is_section(start):
            return None
        level, is_fenced = len(self.lines[start].partition(" ")[0]), False
        for place in range(start + 1, len(self.lines)):
            is_fenced ^= self.lines[place].startswith("```")
            is_lower = self.is_prose and len(self.lines[place].partition(" ")[0]) > level
            if self.is_section(place) and not (is_fenced or is_lower):
                return place
        return len(self.lines)

    def _end_of_indented(self, start: int) -> int:
        depth, end = self.indent(start), start + 1
        quote = _left_open(self.lines[start], "")
        has_items = self.lines[start].endswith(":") and not self.lines[start].lstrip().startswith("- ")
        braces = _net_braces(self.lines[start])
        for place in range(start + 1, len(self.lines)):
            line, indent = self.lines[place].lstrip(), self.indent(place)
            is_closer = indent == depth and re.match(_CLOSER, line)
            if quote or indent > depth or is_closer or (has_items and indent == depth and line.startswith("- ")):
                braces = int(line.endswith("{")) if is_closer and not quote else braces + _net_braces(line)
                end, quote = place + 1, _left_open(line, quote)
            # A comment, a label or a long string may stand further left than the block that it is in.
            elif not (
                line.startswith(("#", "//")) or (braces > 0 and not self.indent(place) and place < end + _MOST_ASIDE)
            ):
                break
        return end


def squeezed(line: str) -> str:
    return line.translate(_OF_NO_MEANING).rstrip(",;")


def _net_braces(line: str) -> int:
    return line.count("{") - line.count("}")


def _left_open(line: str, quote: str) -> str:
    """The quote mark of a string that goes on past this line, given the one that was open before it."""
    if quote:
        return "" if line.count(quote) % 2 else quote
    if line.lstrip().startswith(COMMENT_MARKS):
        return ""
    return next((mark for mark in _LONG_QUOTES if line.count(mark) % 2 and not _is_quoted(mark, line)), "")


def _is_quoted(mark: str, line: str) -> bool:
    return mark == "`" and mark not in re.sub(r""""(?:[^"\\`]|\\.|`(?=[^`]*"))*"|'`'|//.*| #.*""", "", line)
