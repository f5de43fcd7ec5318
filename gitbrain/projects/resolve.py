"""Which project am I in? One answer, for every interface."""

from collections.abc import Sequence
from typing import NamedTuple

from gitbrain.base.errors import Refused
from gitbrain.base.text import digest
from gitbrain.home.caller import PROJECT_VARIABLE
from gitbrain.home.context import Context
from gitbrain.home.index import Project
from gitbrain.projects.places import roots, sightings
from gitbrain.projects.places.site import REQUEST_FILE, Place, Request, Site, survey
from gitbrain.projects.registry import Member, Registry
from gitbrain.records.record import derived_id

NO_REMOTE = "none"
"""Listed among a project's remotes once a person has claimed the project for a checkout that has no remote."""
_WAY_OUT = (
    "For a separate project, run `gitbrain init --name NAME`. If this is the same project, moved or "
    "checked out again, run `gitbrain relabel {} --claim` at a terminal (add --keep to keep both directories)."
)
_JOIN = (
    "For a separate project, run `gitbrain init --name NAME`. If this is another checkout of the same project, run "
    "`gitbrain init --join`. To move the project here instead, run `gitbrain relabel {} --claim` at a terminal."
)


class Resolution(NamedTuple):
    registry: Registry
    site: Site
    member: Member | None
    place: Place
    """The project's root, or where it would be."""
    warning: str | None = None
    around: Sequence[tuple[Member, Place]] = ()
    """The projects whose directories hold this one, nearest first."""


def holders(registry: Registry, place: Place) -> list[Member]:
    return [member for member in registry.members if place.is_among(member.claims)]


def with_remote(registry: Registry, place: Place) -> list[Member]:
    return [member for member in registry.members if set(place.origins) & set(member.project.remotes)]


def joinable(registry: Registry, place: Place) -> list[Member]:
    """The projects that the place has a remote of: by its first remote, or else as a fork, by any other."""
    matching = with_remote(registry, place) or [m for m in registry.members if has_remote_of(m.project, place)]
    return [member for member in matching if sightings.could_be_checkout_of(member, place)]


def has_remote_of(project: Project, place: Place) -> bool:
    return not set(project.remotes).isdisjoint(place.remotes)


def owner(registry: Registry, place: Place) -> Member | None:
    """The project that claims a place. Or else one that knows its remote, and has no directory here or has lost one."""
    claiming = holders(registry, place)
    for member in claiming:
        if has_remote_of(member.project, place):
            sightings.note(member, place)
            return member
    fitting = [member for member in claiming if _fits_without_remote(member, place)]
    known = with_remote(registry, place)
    # A project that absorbed others has a directory for each. A team's index is no evidence of that: others write it.
    fitting += [m for m in known if len(m.claims) < (1 if m.project.team else len(m.project.ids))]
    if fitting:
        return fitting[0]
    followed = [m for m in registry.members if has_remote_of(m.project, place) and sightings.moved_from(m, place)]
    if not known:
        followed += [member for member in claiming if sightings.has_only_new_remote(member, place)]
    return followed[0] if len(followed) == 1 and not registry.is_private(followed[0]) else None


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
    owners = _nested(owners)
    for depth, found in owners[:1]:
        _require_no_unjoined_part(found, site.places[:depth])
    # A brain.json speaks for its own folder, not for a project further in.
    if owners and request and request.origin == REQUEST_FILE and owners[0][0] < request.depth:
        return owners[0][1]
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


def _nested(owners: list[tuple[int, Resolution]]) -> list[tuple[int, Resolution]]:
    members = [(found.member, found.place) for _, found in owners if found.member]
    return [(depth, found._replace(around=members[n + 1 :])) for n, (depth, found) in enumerate(owners)]


def _require_no_unjoined_part(found: Resolution, below: list[Place]) -> None:
    """In a monorepo's second checkout, what is stored in a part's folder must not go to the project around it."""
    if found.member and (len(found.member.claims) > 1 or found.member.project.id == id_for(found.place)):
        for place in below:
            if parts := with_remote(found.registry, place):
                message = "In another checkout of this repository, this folder is a project of its own."
                raise Refused("name-claimed", message, _way_out(found.registry, place, _speakable(parts[0])))


def require_free(registry: Registry, place: Place, name: str, *, chosen: bool) -> None:
    """Refuse a new project whose name, or whose remote unless a name was chosen, is taken."""
    registry.require_complete()
    if registry.is_taken(name, id_for(place)) or any(member.project.name == name for member in registry.members):
        message = f"The project name {name} belongs to another directory."
        raise Refused("name-claimed", message, _way_out(registry, place, name))
    if not chosen and (same := [member for member in registry.members if has_remote_of(member.project, place)]):
        message = "A project with this checkout's remote already belongs to another directory."
        raise Refused("name-claimed", message, _way_out(registry, place, _speakable(same[0])))


def _way_out(registry: Registry, place: Place, name: str) -> str:
    may_join = any(not registry.is_private(member) for member in joinable(registry, place))
    return (_JOIN if may_join else _WAY_OUT).format(name)


def id_for(place: Place) -> str:
    """The id that every machine gives the project at a place with a remote."""
    return derived_id(place.remotes[0]) if place.remotes else ""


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


def _speakable(member: Member) -> str:
    return "NAME" if member.project.private else member.project.name
