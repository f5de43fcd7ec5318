"""What a ref's file held when it was remembered, and whether it still does.

An anchor is "REF HASH", and for a range "REF HASH:FIRST:COUNT": the hash of its first line, and how many lines
it has. Blank lines, line ends and indentation as a whole do not count. The hashes are short on purpose, since a
line may be a secret.
"""

import os
import re
import stat
import zlib
from collections.abc import Iterable
from contextlib import suppress

from gitbrain.errors import BadInput
from gitbrain.projects import paths
from gitbrain.projects.resolve import is_ignored
from gitbrain.store.fields import split_ref
from gitbrain.store.home import Home

CHANGED, GONE = "changed", "gone"
_FOLDER = "folder"
_MOST_BYTES = 2_000_000


class Files:
    """The project's files, each read at most once, and none outside it."""

    def __init__(self, home: Home, root: str) -> None:
        self._home, self._root = home, root
        self._held: dict[str, list[bytes] | str | None] = {}
        self._whole: dict[str, str] = {}

    def anchor(self, ref: str) -> str | None:
        """None for a URL, or a file that is not there."""
        path, first, last = split_ref(ref)
        held = self._read(path) if path else None
        if held is None:
            return None
        if isinstance(held, str) or not first:
            return f"{ref} {self._hash_of_whole(path, held)}"
        lines = _filled(held[first - 1 : last])
        if not lines:
            raise BadInput("bad-ref", f"{ref} names no text: the file has {len(held)} lines.", "Check the numbers.")
        return f"{ref} {_hash(_dedented(lines))}:{_hash([lines[0].strip()])}:{len(lines)}"

    def drift(self, refs: Iterable[str], anchors: Iterable[str]) -> list[dict[str, str]]:
        """Two machines may each have anchored a ref. It is enough that one anchor holds."""
        states: dict[str, list[str | None]] = {ref: [] for ref in refs}
        for ref, _, mark in (anchor.rpartition(" ") for anchor in anchors):
            if ref in states:
                states[ref].append(self._state(ref, mark))
        return [{"ref": ref, "state": str(found[0])} for ref, found in states.items() if found and all(found)]

    def relocated(self, ref: str, anchors: Iterable[str]) -> str:
        """The ref, with the lines where its text now is, or where its first line is if that text has changed."""
        path, first, last = split_ref(ref)
        held = self._read(path) if first else None
        marks = [mark for known, _, mark in (anchor.rpartition(" ") for anchor in anchors) if known == ref]
        if not isinstance(held, list) or not marks:
            return ref
        places = [place for mark in marks for place in _places(held, mark)]
        start, end, _ = min(places, key=lambda p: (not p[2], abs(p[0] - first)), default=(first, last, False))
        if start > len(held) or not _filled(held[start - 1 : end]):
            return path
        return f"{path}:{start}" + f"-{end}" * (end > start)

    def _state(self, ref: str, mark: str) -> str | None:
        path = split_ref(ref)[0]
        held = self._read(path)
        if held is None:
            return GONE
        if ":" in mark and isinstance(held, list):
            return None if any(is_same for *_, is_same in _places(held, mark)) else CHANGED
        return None if self._hash_of_whole(path, held) == mark else CHANGED

    def _hash_of_whole(self, path: str, held: list[bytes] | str) -> str:
        if path not in self._whole:
            self._whole[path] = held if isinstance(held, str) else _hash(sorted(_filled(held)))
        return self._whole[path]

    def _read(self, path: str) -> list[bytes] | str | None:
        """Its lines, or a word for what has none to compare."""
        if path not in self._held:
            self._held[path] = None
            with suppress(OSError, ValueError):
                inside = paths.within(self._root, path)
                real = os.path.join(self._root, inside or "")
                if inside and not is_ignored(self._home, real):
                    self._held[path] = _contents(real)
        return self._held[path]


def _contents(path: str) -> list[bytes] | str | None:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        return _FOLDER if stat.S_ISDIR(status.st_mode) else None
    if status.st_size > _MOST_BYTES:
        return f"size{status.st_size}"
    with open(path, "rb") as file:
        return list(map(bytes.rstrip, file.read().removeprefix(b"\xef\xbb\xbf").splitlines()))


def _places(held: list[bytes], mark: str) -> list[tuple[int, int, bool]]:
    """The first and last line of each stretch that starts as the range did, and whether all of it is the same."""
    parts = re.fullmatch(r"(\w+):([0-9a-f]+):(\d{1,9})", mark)
    if not parts:
        return []
    numbers = [number for number, line in enumerate(held) if line]
    first, count = int(parts[2], 16), max(1, int(parts[3]))
    starts = [place for place, number in enumerate(numbers) if zlib.crc32(held[number].strip()) >> 8 == first]
    stretches = (numbers[place : place + count] for place in starts)
    return [(s[0] + 1, s[-1] + 1, _hash(_dedented([held[n] for n in s])) == parts[1]) for s in stretches]


def _filled(lines: list[bytes]) -> list[bytes]:
    return list(filter(None, lines))


def _dedented(lines: list[bytes]) -> list[bytes]:
    indent = min(len(line) - len(line.lstrip()) for line in lines)
    return [line[indent:] for line in lines]


def _hash(lines: list[bytes]) -> str:
    return format(zlib.crc32(b"\n".join(lines)) >> 8, "06x")
