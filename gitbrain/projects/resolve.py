"""Which project am I in? One answer, for every interface."""

import json
import os
from typing import NamedTuple

from gitbrain.errors import BadInput, GitbrainError, Refused
from gitbrain.projects.checkout import ancestors, find_checkout
from gitbrain.projects.registry import Member, Registry
from gitbrain.store import layout
from gitbrain.store.home import Home
from gitbrain.store.index import is_valid_name
from gitbrain.store.record import derived_id, digest

REQUEST_FILE = "brain.json"
REQUEST_VARIABLE = "GITBRAIN_PROJECT"
IGNORED = "ignored"
NO_REMOTE = "none"
"""Stands among a project's remotes once a person has claimed it for a checkout that has none."""
_WAY_OUT = (
    "For a separate project, run `gitbrain init --name NAME`. If this is the same project, moved or "
    "checked out again, run `gitbrain relabel {} --claim` at a terminal (add --keep to keep both directories)."
)


class Place(NamedTuple):
    """A directory that could be a project's root."""

    directory: str
    key: str
    """The hash of its path, which all of a repository's work trees share."""
    remotes: list[str]
    """A hash for each remote, together with the subfolder."""
    name: str


class Request(NamedTuple):
    name: str
    origin: str
    depth: int
    """Which of the site's places it speaks for."""


class Site(NamedTuple):
    """A working directory, before any claim is looked at."""

    places: list[Place]
    """The directory and its parents, as far as the root of its checkout."""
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


class Resolution(NamedTuple):
    registry: Registry
    site: Site
    member: Member | None
    place: Place
    """The project's root, or where it would be."""


def holders(registry: Registry, place: Place) -> list[Member]:
    return [member for member in registry.members if place.key in member.claims]


def with_remote(registry: Registry, place: Place) -> list[Member]:
    return [member for member in registry.members if place.remotes and place.remotes[0] in member.project.remotes]


def owner(registry: Registry, site: Site, place: Place) -> Member | None:
    """The project that claims a place, or else one that has no claim here yet and knows its remote."""
    claiming = holders(registry, place)
    fitting = [member for member in claiming if set(member.project.remotes) & set(place.remotes or [NO_REMOTE])]
    fitting += [member for member in claiming if not (member.project.remotes and site.in_checkout)]
    # A project that absorbed others has a directory for each of them.
    fitting += [member for member in with_remote(registry, place) if len(member.claims) < len(member.project.ids)]
    return fitting[0] if fitting else None


def resolve(home: Home, directory: str) -> Resolution:
    site = survey(home, directory)
    registry = Registry(home)
    request = site.request
    asked = registry.named(request.name) if request else None
    owners = []
    for depth, place in enumerate(site.places):
        if member := owner(registry, site, place):
            owners.append((depth, Resolution(registry, site, member, place)))
        elif not owners and (claiming := holders(registry, place)):
            message = "This directory belongs to a project whose remotes this checkout does not have."
            raise Refused("remote-changed", message, _WAY_OUT.format(_speakable(claiming[0])))
    if not owners or owners[0][0] > 0:
        registry.require_complete()
    for _, found in owners:
        if asked and found.member == asked:
            return found
    if owners and not (request and request.origin == REQUEST_FILE and request.depth < owners[0][0]):
        found = owners[0][1]
        assert found.member
        if request and (
            request.origin == REQUEST_VARIABLE or digest(request.name) not in found.member.project.declined
        ):
            _reject_request(home, request, asked, found.member)
        return found
    if site.in_checkout or request:
        require_free(registry, site.default_place, site.default_name, chosen=request is not None)
    return Resolution(registry, site, None, site.default_place)


def require_free(registry: Registry, place: Place, name: str, *, chosen: bool) -> None:
    """Refuse a new project whose name, or whose remote unless a name was chosen, is taken."""
    registry.require_complete()
    if registry.is_taken(name, id_for(place)) or any(member.project.name == name for member in registry.members):
        raise _taken(name)
    if not chosen and (same := with_remote(registry, place)):
        message = "A project with this checkout's remote already belongs to another directory."
        raise Refused("name-claimed", message, _WAY_OUT.format(_speakable(same[0])))


def id_for(place: Place) -> str:
    """The id that every machine gives the project at a place with a remote."""
    return derived_id(place.remotes[0]) if place.remotes else ""


def survey(home: Home, directory: str) -> Site:
    directory = os.path.realpath(directory)
    if not os.path.isdir(directory) and directory != home.path:
        raise BadInput("no-directory", f"{directory} is not a directory.", "Check the path.")
    # A brain is a checkout too, and so is a home folder with dotfiles in git. Neither is a project.
    checkout = None if home.path in ancestors(directory) else find_checkout(home, directory)
    if checkout and checkout.root == os.path.realpath(os.path.expanduser("~")):
        checkout = None
    places = []
    for path in ancestors(directory):
        if checkout is None:
            places.append(Place(path, path_key(path), [], name_from(os.path.basename(path))))
        elif path == checkout.root:
            places.append(Place(path, path_key(checkout.main_root), checkout.remotes, name_from(checkout.name)))
            break
        else:
            inside = os.path.relpath(path, checkout.root)
            remotes = [digest(f"{remote}/{inside.replace(os.sep, '/')}") for remote in checkout.remotes]
            key = path_key(os.path.join(checkout.main_root, inside))
            places.append(Place(path, key, remotes, name_from(os.path.basename(path))))
    # A linked work tree counts as its repository.
    spellings = [directory, directory.replace(checkout.root, checkout.main_root, 1)] if checkout else [directory]
    if directory != home.path and any(is_ignored(home, path) for path in spellings):
        hint = "To undo that, run `gitbrain ignore --off` in the directory that `gitbrain config get ignored` names."
        raise Refused(IGNORED, "This directory is ignored: gitbrain neither serves nor records it.", hint)
    return Site(places, checkout is not None, _find_request(places if checkout else places[:1]))


def ignored_keys(home: Home) -> set[str]:
    return {path_key(os.path.realpath(os.path.expanduser(path))) for path in home.setting(IGNORED)}


def is_ignored(home: Home, directory: str) -> bool:
    ignored = ignored_keys(home)
    return bool(ignored) and not ignored.isdisjoint(map(path_key, ancestors(directory)))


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


def _find_request(places: list[Place]) -> Request | None:
    if name := os.environ.get(REQUEST_VARIABLE):
        return Request(checked_name(name, REQUEST_VARIABLE), REQUEST_VARIABLE, 0)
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
        for key, value in data.items() if isinstance(data, dict) else ():
            if key.strip().lower() == "project" and isinstance(value, str):
                return Request(checked_name(value, path), REQUEST_FILE, depth)
    return None


def _reject_request(home: Home, request: Request, asked: Member | None, actual: Member) -> None:
    name = actual.project.name
    message = f"{request.origin} asks for project {request.name}, but this directory is project {name}."
    if request.origin == REQUEST_VARIABLE:
        raise Refused("name-claimed", message, f"Unset {REQUEST_VARIABLE}. " + _WAY_OUT.format(request.name))
    keep = f"To stay as it is, run `gitbrain init --name {name}`."
    if asked:
        raise Refused(
            "name-claimed",
            message,
            f"{keep} To switch, run `gitbrain relabel {request.name} --claim` at a terminal.",
        )
    home.warn(f"{message} {keep}")


def _taken(name: str) -> Refused:
    return Refused("name-claimed", f"The project name {name} belongs to another directory.", _WAY_OUT.format(name))


def _speakable(member: Member) -> str:
    return "NAME" if member.project.private else member.project.name
