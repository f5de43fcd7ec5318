"""Which project am I in? One answer, for every interface."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.base.text import digest
from gitbrain.home.caller import PROJECT_VARIABLE, Caller
from gitbrain.home.context import Context
from gitbrain.home.home import Home
from gitbrain.home.index import is_valid_name
from gitbrain.projects import roots
from gitbrain.projects.checkout import Checkout, ancestors, find_checkout, real_path
from gitbrain.projects.registry import Member, Registry
from gitbrain.records import layout
from gitbrain.records.record import derived_id

REQUEST_FILE = "brain.json"
IGNORED = "ignored"
NO_REMOTE = "none"
"""Listed among a project's remotes once a person has claimed the project for a checkout that has no remote."""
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


class Resolution(NamedTuple):
    registry: Registry
    site: Site
    member: Member | None
    place: Place
    """The project's root, or where it would be."""
    warning: str | None = None


def holders(registry: Registry, place: Place) -> list[Member]:
    return [member for member in registry.members if place.is_among(member.claims)]


def with_remote(registry: Registry, place: Place) -> list[Member]:
    return [member for member in registry.members if set(place.origins) & set(member.project.remotes)]


def owner(registry: Registry, place: Place) -> Member | None:
    """The project that claims a place, or else one that has no claim here yet and knows its remote."""
    claiming = holders(registry, place)
    fitting = [member for member in claiming if set(member.project.remotes) & set(place.remotes)]
    fitting = fitting or [member for member in claiming if _fits_without_remote(member, place)]
    # A project that absorbed others has a directory for each of them.
    fitting += [member for member in with_remote(registry, place) if len(member.claims) < len(member.project.ids)]
    return fitting[0] if fitting else None


def _fits_without_remote(member: Member, place: Place) -> bool:
    known = member.project.remotes
    is_possible = not known or (NO_REMOTE in known and not place.remotes)
    return is_possible and roots.is_same_history(member, place.key, place.checkout)


def resolve(context: Context, directory: str) -> Resolution:
    site = survey(context, directory)
    registry = Registry(context)
    request = site.request
    asked = registry.named(request.name) if request else None
    owners = []
    for depth, place in enumerate(site.places):
        if member := owner(registry, place):
            owners.append((depth, Resolution(registry, site, member, place)))
        elif not owners and (claiming := holders(registry, place)):
            message = "This directory belongs to a project whose checkout had other remotes, or another history."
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
            request.origin == PROJECT_VARIABLE or digest(request.name) not in found.member.project.declined
        ):
            return found._replace(warning=_rejection(request, asked, found.member))
        return found
    if (checkout := site.default_place.checkout) and checkout.is_broken:
        hint = "If its repository has moved, run `git worktree repair` there. Or run `gitbrain init --name NAME` here."
        raise Refused("broken-checkout", f"{checkout.root} has a .git file that leads nowhere.", hint)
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
        for key, value in data.items() if isinstance(data, dict) else ():
            if key.strip().lower() == "project" and isinstance(value, str):
                return Request(checked_name(value, path), REQUEST_FILE, depth)
    return None


def _rejection(request: Request, asked: Member | None, actual: Member) -> str:
    """Refuse the request, or where that is harmless, return a warning."""
    name = actual.project.name
    message = f"{request.origin} asks for project {request.name}, but this directory is project {name}."
    if request.origin == PROJECT_VARIABLE:
        raise Refused("name-claimed", message, f"Unset {PROJECT_VARIABLE}. " + _WAY_OUT.format(request.name))
    keep = f"To stay as it is, run `gitbrain init --name {name}`."
    if asked:
        raise Refused(
            "name-claimed",
            message,
            f"{keep} To switch, run `gitbrain relabel {request.name} --claim` at a terminal.",
        )
    return f"{message} {keep}"


def _taken(name: str) -> Refused:
    return Refused("name-claimed", f"The project name {name} belongs to another directory.", _WAY_OUT.format(name))


def _speakable(member: Member) -> str:
    return "NAME" if member.project.private else member.project.name
