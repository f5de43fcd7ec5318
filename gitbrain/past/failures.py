"""The few lines of a command's output that say what went wrong."""

import re
from collections import Counter

from gitbrain.past.commands import runs_in

OF_ANY_ERROR = """assertion attribute build cannot cant caused code command could critical directory err error exc
    exception exit expected fail fatal file find found got import io java key lang make module name npm os panic
    runtime status syntax test type unable undefined value want"""
"""Words that say nothing of which error it is."""
_MOST_CHARACTERS, _WIDTH = 4_000_000, 400
_MOST_LINES, _MOST_FINDS, _MOST_SHAPES = 4, 5000, 300
_SHORT_OUTPUT, _SHORT_CHARACTERS = 6, 1000
_SIGNS = (
    *"err exception fatal panic fail cannot can't couldn't unable denied refused undefined invalid exceeded".split(),
    *"violat conflict deadlock segmentation".split(),
    *("could not", "not found", "no such", "timed out", "does not exist", "already in use", "out of memory", "\ne  "),
)
_STATEMENT = (
    r"\b[\w.]*(?:Error|Exception|Violation)\b(?::|$)|\b(?i:error|fatal|panic)\b(?: ?\[?[A-Z]*\d+\]?)?:|^E  +\S"
    r"|\bERR!|command not found|Segmentation fault|^Caused by|panicked at"
)
"""How programs state an error."""
_COMPLAINT = (
    r"\b(?:ERROR|FATAL|CRITICAL)\b|(?i:\b(?:cannot|can't|could not|couldn't|unable to|not found|no such|denied|refused"
    r"|timed out|undefined|invalid|does not exist|exceeded|violates|conflict|deadlock|already in use|out of memory"
    r"|failed to)\b)"
)
_ASIDE = (
    r"""^(?:at |File "|raise |throw |except |return |if |#|//|ok\b|=== RUN|--- PASS|[✓✔])|\bPASS(?:ED)?\b"""
    r"|(?i:\b(?:warn(?:ing)?|deprecat\w+)\b)|\b(?:INFO|DEBUG|TRACE)\b|^Exit [Cc]ode|^Traceback"
    r"|^(?:Chunk ID|Wall time|Process exited|Original token count|Process Group PGID|Command|Directory):? |^Output:$"
    r"|^<shellId"
    r"|^FAIL\s*$|^FAIL\t|ERROR task failed|\*\*\* \[|^Error Trace:"
)
"""Frames, source code, chatter and summaries, which use the same words."""
_EXIT_LINE = r"(?m)(?:^Exit [Cc]ode:?|^Process exited with code|with exit code) (-?\d+)"
_ESCAPE = r"\x1b\[[\d;?]*[A-Za-z]"
_INCIDENTAL = (
    r"\b[a-z][\w+]*://\S+|\S+\.\w+[:(]\[?\d[\d:,)\]]*"  # an address, or a place in a file
    r"|(?:[A-Za-z]:)?[\w.~@-]*[/\\](?:[\w.@+-]*[/\\])+"  # the folders of a path
    r"|\b0x[\da-fA-F]+|\b(?=[a-f-]*\d)[\da-f][\da-f-]{6,}\b"  # a pointer, a hash or an id
    r"|(?<![\w-])\d[\d.:,/TZ+-]*(?:[a-zA-Z]{1,2}\b)?"  # a time, a host's number, or a count
)


def errors_in(command: str, output: str, has_failed: bool | None) -> list[str]:
    """The telling lines, if the command failed. What grep or cat printed is no error, whatever it says."""
    # After a pipe or a semicolon, the exit status is that of the last program only.
    if has_failed is False and not any(sign in command for sign in "|;\n"):
        return []
    lines = telling_lines(output)
    if not (has_failed or _states_an_error(lines, is_short=len(output) <= _SHORT_CHARACTERS)):
        return []
    runs = runs_in(command)
    return [] if runs and all(run.only_looks for run in runs) else lines


def has_failed_by(output: str) -> bool | None:
    """By the line with the exit status that some hosts add. None if there is none."""
    status = re.search(_EXIT_LINE, f"{output[:300]}\n{output[-300:]}")
    return status[1] != "0" if status else None


def telling_lines(output: str) -> list[str]:
    """The most telling first, as they were printed. In a long output they may be anywhere."""
    output = re.sub(_ESCAPE, "", output[-_MOST_CHARACTERS:]) if "\x1b" in output else output[-_MOST_CHARACTERS:]
    shapes = _lines_with_signs(output)
    # An error that is printed once says more than one that fills the log, and the ends say more than the middle.
    ranked = sorted(
        (-weight, count > 3, min(place, len(shapes) - 1 - place), line)
        for place, (line, count) in enumerate(shapes)
        if (weight := _weight(line))
    )
    ending = [line.strip()[:_WIDTH] for line in output[-20 * _WIDTH :].splitlines() if line.strip()]
    if len(ending) > _SHORT_OUTPUT:
        ending = [] if ranked and ranked[0][0] < -1 else ending[-3:]
    lines = [*(line for *_, line in ranked), *(line for line in ending if not re.search(_ASIDE, line))]
    return list({essence(line): line for line in dict.fromkeys(lines[: 3 * _MOST_LINES])}.values())[:_MOST_LINES]


def names_a_cause(line: str) -> bool:
    """False for a line that only says that a test has failed."""
    return _weight(line) > 1 and not re.search(r"(?i)assert|expected|not equal|should (?:be|not)|--- FAIL", line)


def _states_an_error(lines: list[str], is_short: bool) -> bool:
    """For a command whose exit status is not known. A long text complains of something somewhere, failed or not."""
    return any(_weight(line) > (1 if is_short else 2) or re.match(r"\W*(?:FAIL|ERROR)", line) for line in lines)


def essence(line: str) -> str:
    """The line without the paths, times and addresses that differ from one run to the next."""
    return " ".join(re.sub(_INCIDENTAL, " ", line).split())


def _lines_with_signs(output: str) -> list[tuple[str, int]]:
    """In order, each with how often it was printed, numbers aside. `find` is many times as fast as a pattern."""
    text = output.encode(errors="replace").replace(b"\r", b"\n") + b"\n"
    lowered, starts = text.lower(), set()
    for sign in map(str.encode, _SIGNS):
        before = len(lowered)
        for _ in range(_MOST_FINDS):
            if (found := lowered.rfind(sign, 0, before)) < 0:
                break
            starts.add(before := lowered.rfind(b"\n", 0, found + 1) + 1)
    first: dict[bytes, bytes] = {}
    counts: Counter[bytes] = Counter()
    for start in sorted(starts):
        line = text[start : min(text.index(b"\n", start), start + _WIDTH)].strip()
        counts[shape := line.translate(None, b"0123456789")] += 1
        first.setdefault(shape, line)
    shapes = [(line.decode(errors="ignore"), counts[shape]) for shape, line in first.items()]
    return shapes if len(shapes) <= 2 * _MOST_SHAPES else shapes[:_MOST_SHAPES] + shapes[-_MOST_SHAPES:]


def _weight(line: str) -> int:
    if re.search(_STATEMENT, line):
        weight = 3
    else:
        weight = 2 if re.search(_COMPLAINT, line) else int(re.search(r"(?i)\b(?:fail|error)", line) is not None)
    return 0 if weight and re.search(_ASIDE, line) else weight
