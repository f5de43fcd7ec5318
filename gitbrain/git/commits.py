"""The commits of a user's checkout."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from gitbrain.base import dates
from gitbrain.git import program

_START = b"\0\0\x01"
_LAST_SECOND = 253_402_300_799


class Commit(NamedTuple):
    hash: str
    at: str
    message: str
    files: list[str]


def head(directory: str) -> str | None:
    return program.ask(directory, "rev-parse", "--verify", "-q", "HEAD")


def count(directory: str, tip: str, known: str | None, most: int = -1) -> int:
    return int(program.ask(directory, "rev-list", "--count", f"--max-count={most}", *_span(tip, known), "--") or 0)


def left_behind(directory: str, old_tip: str, tip: str) -> list[str] | None:
    """What only the old tip has. None if git no longer knows that one."""
    listed = program.ask(directory, "rev-list", *_span(old_tip, tip), "--")
    return None if listed is None else listed.split()


def between(directory: str, tip: str, known: str | None, *, is_root: bool) -> Iterator[Commit]:
    """Newest first, without merges. Below the checkout's root, only those that touch the directory."""
    shape = ("--format=%x00%x00%x01%H %at%x00%B", "--name-only", "--relative", "--no-renames", "-z", "--encoding=UTF-8")
    words = ("log", "--no-merges", "--no-notes", "--root", *shape, *_span(tip, known), "--", *(() if is_root else "."))
    pieces: list[bytes] = []
    for piece in program.stream(directory, *words):
        pieces.append(piece)
        if b"\x01" in piece:
            *whole, rest = b"".join(pieces).split(_START)
            pieces = [rest]
            yield from map(_commit, filter(None, whole))
    yield from map(_commit, filter(None, [b"".join(pieces)]))


def _span(tip: str, known: str | None) -> list[str]:
    return [tip, f"^{known}"] if known else [tip]


def _commit(text: bytes) -> Commit:
    heading, message, *files = [*text.decode(errors="replace").split("\0"), ""]
    hash, _, seconds = heading.partition(" ")
    at = datetime.fromtimestamp(min(int(seconds), _LAST_SECOND) if seconds.isdecimal() else 0, UTC)
    # Trailers say who, and not what.
    message = re.sub(r"\n\n(?:[A-Z][A-Za-z]*(?:-[A-Za-z]+)+: .*\n*)+\Z", "", message)
    return Commit(hash, dates.stamp(at), message.strip(), [name.lstrip("\n") for name in files if name.strip()])
