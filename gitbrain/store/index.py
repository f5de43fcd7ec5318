"""index.yaml: which project owns which name, where it is checked out, and whether it is private."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gitbrain.errors import Unreadable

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


class Index(NamedTuple):
    data: dict[str, Any]
    """The file as it loaded, unknown keys included."""

    @property
    def format(self) -> int:
        return int(self.data["format"])

    @property
    def projects(self) -> list[Project]:
        return [_project(key, entry) for key, entry in (self.data.get("projects") or {}).items()]

    def project(self, project_id: str) -> Project | None:
        entry = (self.data.get("projects") or {}).get(project_id)
        return _project(project_id, entry) if entry else None

    def with_project(self, project: Project) -> "Index":
        data = json.loads(json.dumps(self.data))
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


EMPTY_INDEX = Index({"format": FORMAT})


def is_valid_name(name: str) -> bool:
    """True for a name that is safe as a folder on every system."""
    return bool(re.fullmatch(r"[a-z0-9](?:[a-z0-9._-]{0,62}[a-z0-9])?", name)) and not re.fullmatch(_RESERVED, name)


def parse(content: bytes) -> dict[str, Any]:
    """Load and check an index. Anything doubtful is an error, since claims and privacy rest on it."""
    from gitbrain.store import recordfile, yamltext

    data = yamltext.load_mapping(recordfile.decode(content))
    if type(data.get("format")) is not int or data["format"] < 1:
        raise Unreadable("it has no format number")
    if data["format"] > FORMAT:
        return {"format": data["format"]}
    try:
        projects = Index(data).projects
    except (AttributeError, KeyError, TypeError):
        raise Unreadable("a project's entry is malformed") from None
    if not all(re.fullmatch("[a-z0-9]{8}", project.id) and is_valid_name(project.name) for project in projects):
        raise Unreadable("a project's id or name is malformed")
    if len({project.name for project in projects}) != len(projects):
        raise Unreadable("two projects have the same name")
    return data


def _project(project_id: str, entry: dict[str, Any]) -> Project:
    claims = {machine: _texts(paths) for machine, paths in (entry.get("claims") or {}).items()}
    name = entry["name"]
    if not isinstance(name, str | int):
        raise TypeError(name)
    remotes, declined = _texts(entry.get("remotes")), _texts(entry.get("declined"))
    return Project(project_id, str(name), remotes, claims, _flag(entry.get("private")), declined)


def _texts(value: Any) -> list[str]:
    if value and not isinstance(value, list):
        raise TypeError(value)
    return [str(item) for item in value or ()]


def _flag(value: Any) -> bool:
    word = str(value).lower()
    if word not in _YES + _NO:
        raise TypeError(value)
    return word in _YES
