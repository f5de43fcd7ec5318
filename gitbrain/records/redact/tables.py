"""Secrets in a Markdown table, where the heading of a column says what its cells hold."""

import re
from collections.abc import Iterator

from gitbrain.records.redact import Span, Text, assignments, names

_RULE = r"[ \t]*+\|?(?: *+:?-++:? *+\|)++(?: *+:?-++:?)?\s*+"
_CELL = r"(?:\\\||[^|])++"
_AROUND_A_VALUE = " \t\r`*\"'"
# A column that is only called "key" usually lists the keys of a map.
_SECRET_COLUMNS = (names.PASSWORD, names.SECRET, names.TOKEN)
_LONGEST_HEADING = 60


def find(text: Text) -> list[Span]:
    written = text.written
    if "|" not in written or "--" not in written:
        return []
    spans: list[Span] = []
    headings: dict[int, str] = {}
    previous, offset = "", 0
    for line in written.split("\n"):
        if "|" not in line:
            headings = {}
        elif "--" in line and re.fullmatch(_RULE, line):
            headings = {column: cell for column, _, cell in _cells(previous) if _is_secret_heading(cell)}
        elif headings:
            for column, start, cell in _cells(line):
                if column in headings and (kind := assignments.judge_cell(headings[column], cell)):
                    spans.append((offset + start, offset + start + len(cell), kind))
        previous, offset = line, offset + len(line) + 1
    return spans


def _cells(line: str) -> Iterator[tuple[int, int, str]]:
    """The column, the position in the line, and the bare text of each cell."""
    indent = len(line) - len(line.lstrip())
    for column, match in enumerate(re.compile(_CELL).finditer(line, indent)):
        cell = match[0].lstrip(_AROUND_A_VALUE)
        yield column, match.end() - len(cell), cell.rstrip(_AROUND_A_VALUE)


def _is_secret_heading(heading: str) -> bool:
    return len(heading) <= _LONGEST_HEADING and names.meaning(heading) in _SECRET_COLUMNS
