"""index.yaml: which project owns which name, where it is checked out, and whether it is private."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitbrain.base.errors import Refused, Unreadable

FORMAT = 1

_RESERVED = r"global|meta|shared|(?:con|prn|aux|nul|com[0-9]|lpt[0-9])(?:\..*)?"
_YES, _NO = ("true", "yes", "on", "y", "1"), ("false", "no", "off", "n", "0", "", "none")


class Project(NamedTuple):
    """One entry of the index. Paths and remotes appear only as hashes."""

    id: str
    name: str
    remotes: list[str]
    claims: dict[str, list[str]]
    """For each machine, the directories that are this project."""
    private: bool = False
    declined: Sequence[str] = []
    """Names that a brain.json asked for, and that the user answered with `init --name`."""
    archived: bool = False
    description: dict[str, str] = {}  # noqa: RUF012
    away: bool = False
    """Its records are in a brain of its own. This entry only lets other projects name it."""
    former: Sequence[str] = []
    """The folder names that it used to have in this brain. Records that turn up there are moved to it."""
    absorbed: Sequence[str] = []
    """The ids of the projects that it took in. Their notes and lessons are its own."""
    files: dict[str, list[str]] = {}  # noqa: RUF012
    """For each file that gitbrain wrote outside the brain, by its path's hash: hashes of contents safe to replace."""
    left_on: str = ""
    """The machine that moved it out, which collects what other machines had added meanwhile."""
    conflicts: dict[str, str] = {}  # noqa: RUF012
    """The other value, where two machines changed its name or description."""

    synced: str = ""
    """The last commit that its own brain had in common with that brain's remote, when it was shared."""
    sent_to: Sequence[str] = []
    """Hashes of the shared brain's remotes that the user agreed to send it to, although it is private."""
    team: bool = False
    """A team reads its brain, so nobody's own words, traits or secrets are committed there."""
    inherits: str = ""
    """The id of the project around its directory, whose memories it also reads."""

    @property
    def in_conflict(self) -> list[dict[str, Any]]:
        current = {"name": self.name, **self.description}
        return [{"field": name, "current": current.get(name), "other": other} for name, other in self.conflicts.items()]

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.absorbed)


class Index(NamedTuple):
    data: dict[str, Any]
    """The file as it loaded, unknown keys included."""

    @property
    def format(self) -> int:
        return int(self.data["format"])

    def require_known_format(self) -> "Index":
        if self.format > FORMAT:
            message = f"The brain has format {self.format}; this gitbrain reads up to {FORMAT}."
            raise Refused("newer-format", message, "Upgrade gitbrain. Nothing was changed.")
        return self

    @property
    def is_shared(self) -> bool:
        return self.data.get("shared") is True

    @property
    def purged(self) -> set[str]:
        """Tombstones: AREA/ID for a record, and a project's id for all of it."""
        return set(_texts(self.data.get("purged")))

    def with_tombstones(self, tombstones: set[str]) -> "Index":
        return Index(self.data | {"purged": sorted(self.purged | tombstones)})

    def owner_of(self, project_id: str) -> Project | None:
        """The project with this id, or the one that absorbed it."""
        found = [project for project in self.projects if project_id in project.ids]
        return min(found, key=lambda project: project.away, default=None)

    def spliced_into(self, content: bytes) -> bytes:
        from gitbrain.records import recordfile

        return recordfile.revise_settings(content, self.data)

    @property
    def projects(self) -> list[Project]:
        return [_project(key, entry) for key, entry in (self.data.get("projects") or {}).items()]

    @property
    def folders(self) -> set[str]:
        """The names under projects/ that belong, or once belonged, to a project."""
        return {name for project in self.projects for name in (project.name, *project.former)}

    def project(self, project_id: str) -> Project | None:
        entry = (self.data.get("projects") or {}).get(project_id)
        return _project(project_id, entry) if entry else None

    def with_project(self, project: Project) -> "Index":
        data = json.loads(json.dumps(self.data))
        if any(other.name == project.name and other.id != project.id for other in self.projects):
            hint = "Give this project another with `gitbrain relabel NEW`."
            raise Refused("name-claimed", f"Another project in that brain is named {project.name}.", hint)
        data["projects"] = data.get("projects") or {}
        entry = data["projects"].setdefault(project.id, {})
        before = _project(project.id, entry)._asdict() if entry else {}
        for key, value in project._asdict().items():
            if key == "id" or value == before.get(key):
                continue
            if value:
                entry[key] = value
            else:
                entry.pop(key, None)
        return Index(data)

    def without(self, project_id: str) -> "Index":
        projects = {key: entry for key, entry in (self.data.get("projects") or {}).items() if key != project_id}
        return Index(self.data | {"projects": projects})


EMPTY_INDEX = Index({"format": FORMAT})
EMPTY_SHARED_INDEX = Index({"format": FORMAT, "shared": True})


def is_valid_id(text: str) -> bool:
    return re.fullmatch("[a-z0-9]{8}", text) is not None


def is_valid_name(name: str) -> bool:
    """True for a name that is safe as a folder on every system."""
    return bool(re.fullmatch(r"[a-z0-9](?:[a-z0-9._-]{0,62}[a-z0-9])?", name)) and not re.fullmatch(_RESERVED, name)


def parse(content: bytes) -> dict[str, Any]:
    """Load and check an index. Anything doubtful is an error, since claims and privacy rest on it."""
    from gitbrain.records import recordfile

    data = recordfile.load_settings(content)
    if type(data.get("format")) is not int or data["format"] < 1:
        raise Unreadable("it has no format number")
    if data["format"] > FORMAT:
        return {"format": data["format"]}
    try:
        projects, tombstones = Index(data).projects, Index(data).purged
    except (AttributeError, KeyError, TypeError):
        raise Unreadable("a project's entry is malformed") from None
    ids = [id for project in projects for id in project.ids]
    names = [name for project in projects for name in (project.name, *project.former)]
    if not (all(map(is_valid_id, ids)) and all(map(is_valid_name, names))):
        raise Unreadable("a project's id or name is malformed")
    if not all(re.fullmatch(r"[a-z0-9]{8}|(?:global|(?:notes-)?[a-z0-9]{8})/[\w.-]{1,64}", s) for s in tombstones):
        raise Unreadable("a tombstone is malformed")
    if len({project.name for project in projects}) != len(projects):
        raise Unreadable("two projects have the same name")
    return data


def _project(project_id: str, entry: dict[str, Any]) -> Project:
    claims = {machine: _texts(paths) for machine, paths in (entry.get("claims") or {}).items()}
    name = entry["name"]
    if not isinstance(name, str | int):
        raise TypeError(name)
    return Project(
        project_id,
        str(name),
        claims=claims,
        files={path: _texts(hashes) for path, hashes in (entry.get("files") or {}).items()},
        left_on=str(entry.get("left_on", "")),
        synced=str(entry.get("synced", "")),
        inherits=str(entry.get("inherits", "")),
        **{
            name: {key: str(text) for key, text in (entry.get(name) or {}).items()}
            for name in ("description", "conflicts")
        },  # type: ignore[arg-type]
        **{key: _texts(entry.get(key)) for key in ("remotes", "declined", "former", "absorbed", "sent_to")},  # type: ignore[arg-type]
        **{key: _flag(entry.get(key)) for key in ("private", "archived", "away", "team")},  # type: ignore[arg-type]
    )


def _texts(value: Any) -> list[str]:
    if value and not isinstance(value, list):
        raise TypeError(value)
    return [str(item) for item in value or ()]


def _flag(value: Any) -> bool:
    word = str(value).lower()
    if word not in _YES + _NO:
        raise TypeError(value)
    return word in _YES
