"""Where records live in a brain, and what their files are called."""

import os
import re
from itertools import count

from gitbrain.base import durable
from gitbrain.base.text import fold
from gitbrain.records.catalog import BY_AREA
from gitbrain.records.kind import PROJECTS, Kind
from gitbrain.records.record import Record

INDEX_FILE = "index.yaml"
SKELETON = {".gitattributes": "gitattributes", ".gitignore": "gitignore", "README.md": "README.md"}
"""Each file that a brain starts with, and its template."""

CONFLICT_MARK = ".conflict-"

HIDDEN = "."
"""Names that start with this are an editor's: .obsidian/, .trash/, .#lock.md."""

PERSONAL = tuple(kind.folder for kind in BY_AREA[PROJECTS] if kind.is_personal)

FOLDER_CAPACITY = 250
"""A commit rewrites the whole tree of each folder that it touches, so folders stay small."""


def is_visible(name: str) -> bool:
    return name[:1] not in HIDDEN


def is_record_file(name: str) -> bool:
    return name[-3:].lower() == ".md" and is_visible(name)


def area_folder(path: str) -> str:
    """The area that a path in a brain would lie in: global, projects/NAME or notes/ID."""
    return "/".join(path.split("/", 2)[: 1 if path.startswith("global/") else 2])


def kind_folder(path: str) -> str:
    """The folder of all the records of one kind in one area, such as projects/NAME/tasks."""
    area = area_folder(path)
    return f"{area}/{path[len(area) + 1 :].partition('/')[0]}"


def is_personal(path: str) -> bool:
    return kind_folder(path).rpartition("/")[2] in PERSONAL


def kind_at(path: str) -> Kind | None:
    """The kind of record at a path in a brain, if one can be there."""
    top = path.partition("/")[0]
    return kind_within(BY_AREA.get(top, ()), path[len(area_folder(path)) + 1 :])


def kind_within(possible: tuple[Kind, ...], path: str) -> Kind | None:
    folder, *rest = path.split("/")
    if rest and is_record_file(rest[-1]) and all(map(is_visible, rest)):
        return next((kind for kind in possible if kind.folder == folder), None)
    return None


def conflict_path(path: str, blob: str) -> str:
    """Where the second version of a file goes, when two cannot be merged."""
    stem, extension = os.path.splitext(path)
    return f"{stem}{CONFLICT_MARK}{blob[:8]}{extension}"


def absorbed_path(name: str, project_id: str, path: str) -> str:
    """The path that an absorbed project's file gets. Its own subfolder avoids name clashes and keeps folders small."""
    first, _, rest = path.partition("/")
    return f"{first}/from-{name}-{project_id}/{rest}" if rest else f"from-{name}-{project_id}/{path}"


def slug(text: str, width: int) -> str:
    """Lower-case ASCII words, which every file system stores and compares alike."""
    joined = "-".join(re.findall("[a-z0-9]+", fold(text[: width * 8]).casefold().replace("'", "")))
    return joined if len(joined) <= width else joined[: width + 1].rpartition("-")[0] or joined[:width]


def file_name(record: Record) -> str:
    # The id keeps the name distinct, and never a bare device name such as CON.
    return f"{slug(record.title, 48) or 'record'}-{record.id}.md"


def is_named_by_hand(path: str, record: Record) -> bool:
    return not path.endswith(f"-{record.id}.md")


class Placer:
    """Chooses folders for new records: 2027-01, then 2027-01_2 when that is full, and so on."""

    def __init__(self) -> None:
        self._open: dict[tuple[str, str], tuple[int, int]] = {}

    def folder_for(self, parent: str, month: str) -> str:
        part, used = self._open.get((parent, month)) or self._last_part(parent, month)
        if used >= FOLDER_CAPACITY:
            part, used = part + 1, 0
        self._open[parent, month] = part, used + 1
        return _part_name(month, part)

    def _last_part(self, parent: str, month: str) -> tuple[int, int]:
        taken = set(durable.names_in(parent))
        part = next(part for part in count(1) if _part_name(month, part + 1) not in taken)
        return part, len(durable.names_in(os.path.join(parent, _part_name(month, part))))


def _part_name(month: str, part: int) -> str:
    return month if part == 1 else f"{month}_{part}"
