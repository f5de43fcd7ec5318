"""What a directory is and what it asks for, before any claim is looked at."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.base.system import ancestors, real_path
from gitbrain.base.text import digest
from gitbrain.home.caller import PROJECT_VARIABLE, Caller
from gitbrain.home.context import Context
from gitbrain.home.home import Home
from gitbrain.home.index import is_valid_name
from gitbrain.projects.places.checkout import Checkout, find_checkout
from gitbrain.records import layout

REQUEST_FILE = "brain.json"
IGNORED = "ignored"


class Place(NamedTuple):
    """A directory that could be a project's root."""

    directory: str
    key: str
    """The hash of its path, which all of a repository's work trees share."""
    remotes: list[str]
    """A hash for each remote, together with the subfolder."""
    name: str
    checkout: Checkout | None = None
    origins: Sequence[str] = ()
    """The hashes in `remotes` that belong to the first remote, usually origin."""
    former_key: str = ""
    """Another key that a claim on it may be under: its repository folder's, or a submodule's own path's."""
    repository_key: str = ""
    """For a checkout made with --separate-git-dir, the key that its linked work trees have."""

    def is_among(self, claims: list[str]) -> bool:
        # Anyone can point a .git file at a repository, so `repository_key` counts only while it is the sole claim.
        return self.key in claims or self.former_key in claims or claims == [self.repository_key]


class Request(NamedTuple):
    name: str
    origin: str
    depth: int
    """The position in `Site.places` of the directory that it applies to."""
    remote: str = ""
    branch: str = ""
    """Where the file says that the team's brain is. Only `init --join` goes there."""

    @property
    def team_key(self) -> str:
        return digest(f"{self.remote} {self.branch}")


class Site(NamedTuple):
    """A working directory, before any claim is looked at."""

    places: list[Place]
    """The directory and its parents, as far as the root of its checkout, or of the one that it is a submodule of."""
    in_checkout: bool
    request: Request | None

    @property
    def default_place(self) -> Place:
        if self.request and self.request.origin == REQUEST_FILE:
            return self.places[self.request.depth]
        return self.places[-1 if self.in_checkout else 0]

    @property
    def default_name(self) -> str:
        return self.request.name if self.request else self.default_place.name


def survey(context: Context, directory: str) -> Site:
    directory = real_path(directory)
    if not os.path.isdir(directory) and directory != context.home.path:
        raise BadInput("no-directory", f"{directory} is not a directory.", "Check the path.")
    # A brain is a checkout too, and so is a home folder with dotfiles in git. Neither is a project.
    checkout = None if context.home.path in ancestors(directory) else find_checkout(context.home, directory)
    places = list(_places_in(checkout, directory))
    if not places:
        checkout = None
        places = [Place(path, path_key(path), [], name_from(os.path.basename(path))) for path in ancestors(directory)]
    # A linked work tree counts as its repository.
    spellings = [directory, directory.replace(checkout.root, checkout.main_root, 1)] if checkout else [directory]
    if directory != context.home.path and any(is_ignored(context.home, path) for path in spellings):
        hint = "To undo that, run `gitbrain ignore --off` in the directory that `gitbrain config get ignored` names."
        raise Refused(IGNORED, "This directory is ignored: gitbrain neither serves nor records it.", hint)
    return Site(places, checkout is not None, _find_request(context.caller, places if checkout else places[:1]))


def _places_in(checkout: Checkout | None, directory: str) -> Iterator[Place]:
    if checkout and checkout.root != os.path.realpath(os.path.expanduser("~")):
        steps = ancestors(directory)
        for path in steps[: steps.index(checkout.root) + 1]:
            yield _place(checkout, path)
        yield from _places_in(checkout.around, os.path.dirname(checkout.root))


def _place(checkout: Checkout, path: str) -> Place:
    inside = os.path.relpath(path, checkout.root)

    def key_in(root: str | None) -> str:
        return path_key(os.path.normpath(os.path.join(root, inside))) if root else ""

    def with_subfolder(remotes: list[str]) -> list[str]:
        return remotes if inside == "." else [digest(f"{remote}/{inside.replace(os.sep, '/')}") for remote in remotes]

    return Place(
        path,
        key_in(checkout.main_root),
        with_subfolder(checkout.remotes),
        name_from(checkout.name if inside == "." else os.path.basename(path)),
        checkout,
        with_subfolder(checkout.origins),
        key_in(checkout.root if checkout.around else checkout.common_dir if _has_own_repository(checkout) else None),
        key_in(checkout.separate_git_dir),
    )


def _has_own_repository(checkout: Checkout) -> bool:
    """True if the repository is directly in the main work tree, not just named by a .git file that anyone can write."""
    return os.path.dirname(checkout.common_dir) == checkout.main_root


def ignored_keys(home: Home) -> set[str]:
    return {path_key(real_path(os.path.expanduser(path))) for path in home.setting(IGNORED)}


def is_ignored(home: Home, directory: str) -> bool:
    ignored = [os.path.realpath(os.path.expanduser(path)) for path in home.setting(IGNORED)]
    return bool(ignored) and not _identities(ignored).isdisjoint(_identities(ancestors(directory)))


def _identities(paths: list[str]) -> set[object]:
    """The paths, and what they lead to: one folder has many spellings where case or Unicode form is ignored."""
    found: set[object] = set(map(path_key, paths))
    for path in paths:
        with suppress(OSError, ValueError):
            status = os.stat(path)
            if status.st_ino:
                found.add((status.st_dev, status.st_ino))
    return found


def name_from(text: str) -> str:
    """The project name that a folder or remote suggests."""
    name = text.lower() if is_valid_name(text.lower()) else layout.slug(text, 50)
    return name if is_valid_name(name) else f"project-{name or digest(text)[:6]}"


def checked_name(text: str, origin: str) -> str:
    name = text.strip().lower()
    if not is_valid_name(name):
        raise BadInput(
            "bad-name",
            f"{text[:80]!r}, from {origin}, cannot be a project's name.",
            f"Use up to 64 letters, digits, dots, hyphens and underscores, such as {name_from(text)}.",
        )
    return name


def path_key(path: str) -> str:
    return digest(os.path.normcase(path))


def _find_request(caller: Caller, places: list[Place]) -> Request | None:
    if name := caller.project:
        return Request(checked_name(name, PROJECT_VARIABLE), PROJECT_VARIABLE, 0)
    for depth, place in enumerate(places):
        path = os.path.join(place.directory, REQUEST_FILE)
        if not os.path.isfile(path):
            continue
        with open(path, "rb") as file:
            content = file.read(65536)
        try:
            data = json.loads(content)
        except (ValueError, RecursionError):
            # Other tools use this file name too.
            if b"project" not in content.lower():
                continue
            hint = 'It should read {"project": "name"}.'
            raise GitbrainError("bad-request-file", f"{path} is not valid JSON.", hint) from None
        items = data.items() if isinstance(data, dict) else ()
        said = {key.strip().lower(): value.strip() for key, value in items if isinstance(value, str)}
        if "project" in said:
            name = checked_name(said["project"], path)
            return Request(name, REQUEST_FILE, depth, said.get("remote", ""), said.get("branch", ""))
    return None
