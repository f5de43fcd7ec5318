"""What a ref's file held when it was remembered, as a short mark, and whether one version of the file still does.

| For | Mark |
| --- | --- |
| The parts that a memory speaks of | `NAME#HASH+NAME#HASH`. With `@` for `#`, the blocks around it count too. |
| A file of which it names no part | `~` and the hashes of up to 16 of its lines |
| A range | `HASH:FIRST:COUNT`: its first line's hash and its length; then `:N` if the file held that text N times |
| All of a file | `HASH` |

Blank lines, line ends and indentation as a whole do not count. The hashes are short on purpose, since a line may be a
secret.
"""

import re
import zlib
from collections.abc import Callable
from functools import cached_property
from itertools import compress, islice
from typing import Any

from gitbrain.projects.drift.blocks import Outline, squeezed
from gitbrain.projects.drift.definitions import definitions
from gitbrain.projects.drift.subjects import parts_of

CHANGED, GONE = "changed", "gone"
Change = dict[str, Any]
"""Its `state`. It may also have the names that have `changed` or are `gone`, or `rewritten`."""
_SAMPLED, _LEAST_KEPT = 16, 0.4
_SHORT_BLOCK, _TRIVIAL_LINE = 3, 4
_MOST_CANDIDATES = 2000


def is_of_parts(mark: str) -> bool:
    return mark.startswith("~") or "#" in mark or "@" in mark


class Version:
    """A text file's contents."""

    def __init__(self, path: str, content: bytes) -> None:
        self._path = path
        self.lines = list(map(bytes.rstrip, content.removeprefix(b"\xef\xbb\xbf").splitlines()))

    @cached_property
    def whole(self) -> str:
        return _hash(sorted(filter(None, self.lines)))

    def mark_of_range(self, first: int, last: int) -> str | None:
        if not (lines := list(filter(None, self.lines[first - 1 : last]))):
            return None
        mark = f"{_hash(_dedented(lines))}:{_hash([lines[0].strip()])}:{len(lines)}"
        times = sum(is_same for *_, is_same in self.places(mark))
        return f"{mark}:{times}" if times > 1 else mark

    def mark_of_parts(self, title: str, rest: str, has_secret: Callable[[str], bool]) -> str:
        """A hash of a line or two would confirm a guess at them, so those that hold a secret are left out."""
        outline, marks = self._outline, []
        for name, place in parts_of(self._path, outline, title, rest):
            block = outline.extent(place)
            is_short = len(block) <= _SHORT_BLOCK
            if not (is_short and has_secret("\n".join(outline.lines[block.start : block.stop]))):
                # A short block may have a twin elsewhere, as `timeout: 5` does.
                word = max(re.findall(r"[\w$.-]+", name), key=len, default="")
                marks.append(f"{word}{'@' if is_short else '#'}{outline.fingerprint(place, in_its_place=is_short)}")
        if marks:
            return "+".join(dict.fromkeys(marks))
        # Chosen by one half of their hash, and stored as the other.
        chosen = (crc for crc, line in sorted(self._distinct.items()) if not has_secret(line))
        return "~" + "".join(f"{crc & 0xFFFF:04x}" for crc in islice(chosen, _SAMPLED))

    def change(self, mark: str) -> Change | None:
        if mark.startswith("~"):
            sample = [int(hash, 16) for hash in re.findall("[0-9a-f]{4}", mark)]
            held = {crc & 0xFFFF for crc in self._distinct}
            is_kept = sum(map(held.__contains__, sample)) >= _LEAST_KEPT * len(sample)
            return None if is_kept else {"state": CHANGED, "rewritten": True}
        if is_of_parts(mark):
            names = list(dict.fromkeys(name for name, sign, hash in _parts(mark) if not self._has(name, sign, hash)))
            gone = [name for name in names if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self._text)]
            return {"state": CHANGED, CHANGED: [n for n in names if n not in gone], GONE: gone} if names else None
        if ":" in mark:
            times = "".join(mark.split(":")[3:4])
            found = sum(is_same for *_, is_same in self.places(mark))
            return None if found >= (int(times[:9]) if times.isdecimal() else 1) else {"state": CHANGED}
        return None if self.whole == mark else {"state": CHANGED}

    def gist(self, mark: str) -> str:
        """Differs between two versions if what the mark is about does."""
        if ":" in mark:
            stretches = (self.lines[first - 1 : last] for first, last, _ in self.places(mark))
            return _hash([line.strip() for lines in stretches for line in lines if line])
        if not (names := {name for name, *_ in _parts(mark)}):
            return self.whole
        outline, found = self._outline, []
        defined = [one for one in definitions(self._path, outline) if one.name in names]
        for name in sorted(names):
            own = [one for one in defined if one.name == name]
            places = [one.place for one in [one for one in own if one.is_declared] or own] or outline.holding(name)
            found += sorted(outline.fingerprint(place).encode() for place in places[:_MOST_CANDIDATES])
        return _hash(found)

    def places(self, mark: str) -> list[tuple[int, int, bool]]:
        """The first and last line of each stretch that starts as a range did, and whether all of it is the same."""
        if not (parts := re.match(r"(\w+):([0-9a-f]+):(\d{1,9})", mark)):
            return []
        lines, numbers, hashes = self._starts
        first, count = int(parts[2], 16), max(1, int(parts[3]))
        starts = compress(range(len(hashes)), map(first.__eq__, hashes))
        return [
            (numbers[s], numbers[s : s + count][-1], _hash(_dedented(lines[s : s + count])) == parts[1]) for s in starts
        ]

    def _has(self, name: str, sign: str, hash: str) -> bool:
        places = self._outline.holding(name)[:_MOST_CANDIDATES]
        return any(self._outline.fingerprint(place, in_its_place=sign == "@") == hash for place in places)

    @cached_property
    def _outline(self) -> Outline:
        return Outline(self._path, self.lines)

    @cached_property
    def _text(self) -> str:
        return "\n".join(self._outline.lines)

    @cached_property
    def _distinct(self) -> dict[int, str]:
        """Its lines by their hashes, less those that any file has, such as a closing bracket."""
        keys = [line.rstrip(",;").encode() for line in squeezed(self._text).split("\n")]
        pairs = list(zip(keys, self._outline.lines, strict=True))
        telling = [pair for pair in pairs if len(pair[0]) > _TRIVIAL_LINE] or [pair for pair in pairs if pair[0]]
        return {zlib.crc32(key): line for key, line in telling}

    @cached_property
    def _starts(self) -> tuple[list[bytes], list[int], list[int]]:
        filled = list(filter(None, self.lines))
        numbers = list(compress(range(1, len(self.lines) + 1), self.lines))
        return filled, numbers, [crc >> 8 for crc in map(zlib.crc32, map(bytes.strip, filled))]


def _parts(mark: str) -> list[tuple[str, str, str]]:
    return re.findall(r"([^+#@]*)([#@])([0-9a-f]+)", mark)


def _dedented(lines: list[bytes]) -> list[bytes]:
    indent = min(len(line) - len(line.lstrip()) for line in lines)
    return [line[indent:] for line in lines]


def _hash(lines: list[bytes]) -> str:
    return format(zlib.crc32(b"\n".join(lines)) >> 8, "06x")
