"""A brain as it is in one git tree, rather than on disk."""

from functools import cached_property, lru_cache
from typing import NamedTuple

from gitbrain.base.errors import GitbrainError, Unreadable
from gitbrain.git.objects import Git
from gitbrain.home import index
from gitbrain.home.index import EMPTY_INDEX, Index
from gitbrain.records import layout, recordfile
from gitbrain.records.record import derived_id


class Place(NamedTuple):
    key: str
    """The area's key: for a project, its id."""
    label: str
    path: str
    """Within the area."""


class Snapshot:
    def __init__(self, git: Git, tree: str | None) -> None:
        self.git = git
        self.tree = tree

    @classmethod
    def of(cls, git: Git, commit: str | None) -> "Snapshot":
        return cls(git, git.tree_of(commit) if commit else None)

    def blob_at(self, path: str) -> str | None:
        return self.git.blob_in(self.tree, path)

    @cached_property
    def index(self) -> Index:
        blob = self.blob_at(layout.INDEX_FILE)
        if blob is None:
            return EMPTY_INDEX
        try:
            return _parsed_index(self.git.read_often(blob))
        except Unreadable as error:
            hint = "Run `gitbrain doctor --fix` on the machine that committed it, and sync there first."
            raise GitbrainError("index-unreadable", f"A committed index.yaml cannot be read: {error}.", hint) from None

    @cached_property
    def project_folders(self) -> dict[str, str]:
        """Each folder's name under projects/, with the id of the project whose records lie there."""
        try:
            self.index  # noqa: B018
        except GitbrainError:
            return {}
        blob = self.blob_at(layout.INDEX_FILE)
        return _folders(self.git.read_often(blob)) if blob else {}

    def folder_of(self, project_id: str) -> str | None:
        """The name under projects/ that a project had at this commit."""
        return next((name for name, id in reversed(self.project_folders.items()) if id == project_id), None)

    def place_of(self, path: str) -> Place | None:
        folder = layout.area_folder(path)
        top, _, name = folder.partition("/")
        key = {"global": top, "notes": f"notes-{name}", "projects": self.project_folders.get(name)}.get(top)
        return Place(key, name or top, path[len(folder) + 1 :]) if key else None

    def id_of(self, path: str, blob: str) -> str | None:
        """The id of the record at a path, even if the rest of its header is broken."""
        place = self.place_of(path)
        if place is None or layout.kind_at(path) is None:
            return None
        return recordfile.written_id(self.git.read_blob(blob)) or derived_id(place.key, place.path)


@lru_cache(256)
def _parsed_index(content: bytes) -> Index:
    return Index(index.parse(content)).require_known_format()


@lru_cache(256)
def _folders(content: bytes) -> dict[str, str]:
    projects = _parsed_index(content).projects
    former = {name: project.id for project in projects for name in project.former}
    return former | {project.name: project.id for project in projects if not project.away}
