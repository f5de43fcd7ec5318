"""Creating projects, and tying them to directories."""

from collections.abc import Callable

from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.base.system import ancestors
from gitbrain.base.text import digest
from gitbrain.home.brain import Brain, new_own_brain, shared_brain
from gitbrain.home.context import Context
from gitbrain.home.index import EMPTY_INDEX, EMPTY_SHARED_INDEX, Index, Project
from gitbrain.projects.places import roots, sightings
from gitbrain.projects.places.site import REQUEST_FILE, Place, Site, checked_name, survey
from gitbrain.projects.registry import Member, Registry
from gitbrain.projects.resolve import (
    NO_REMOTE,
    Resolution,
    has_remote_of,
    holders,
    id_for,
    joinable,
    owner,
    require_free,
    resolve,
    with_remote,
)
from gitbrain.records.record import new_id


def init(
    context: Context,
    directory: str,
    name: str | None,
    *,
    exact: bool,
    shared: bool,
    private: bool = False,
    inherit: bool | None = None,
) -> tuple[Resolution, bool]:
    """Make a directory a project, and say whether that is new.

    With neither a name nor `exact`, a folder inside a checkout stands for the project around it.
    """
    name = None if name is None else checked_name(name, "--name")
    site = survey(context, directory)
    if context.home.path in ancestors(site.places[0].directory):
        raise Refused("inside-home", "This directory is inside gitbrain's own home.", "Run init where you work.")
    context.home.prepare()
    with context.home.names_lock():
        registry = Registry(context)
        place = site.places[0]
        if name is None and not exact and site.in_checkout:
            found = resolve(context, directory)
            place, member = found.place, found.member
        else:
            member = owner(registry, place)
        if member and name not in (None, member.project.name):
            if place.is_among(member.claims):
                message = f"This directory is already project {member.project.name}."
                raise Refused("already-a-project", message, f"To rename it, run `gitbrain relabel {name}`.")
            member = None
        if member and shared and not member.brain.is_shared:
            message = f"Project {member.project.name} already has a brain of its own."
            raise Refused(
                "already-a-project", message, "To move it into the shared brain, run `gitbrain share --apply`."
            )
        created = member is None
        around = _project_around(context, site, place) if inherit else None
        if member is None:
            requested = site.request and (site.request.origin != REQUEST_FILE or place == site.default_place)
            wanted = name or (site.default_name if requested else place.name)
            registry = Registry(context)
            require_free(registry, place, wanted, chosen=bool(name or requested))
            member = _create(context, registry, place, wanted, shared, private)
        if private and not member.project.private:
            member = update(member, "private", lambda project: project._replace(private=True))
        if inherit is not None:
            inherits = around.project.id if around else ""
            member = update(member, "inherit", lambda project: project._replace(inherits=inherits))
        request = site.request
        overruled = name and request and request.origin == REQUEST_FILE and request.name != name
        member = _settle(member, place, digest(request.name) if request and overruled else None)
        return Resolution(registry, site, member, place), created


def ensure_project(context: Context, directory: str) -> Resolution:
    """The directory's project, created or claimed as a first write needs."""
    _require_possible(resolve(context, directory))
    context.home.prepare()
    with context.home.names_lock():
        found = resolve(context, directory)
        _require_possible(found)
        member = found.member or _create(context, Registry(context), found.place, found.site.default_name, shared=False)
        return found._replace(member=_settle(member, found.place))


def is_settled(found: Resolution) -> bool:
    if found.member is None or found.member.brain.home.may_be_copy:
        return False
    return _with_place(found.member, found.place) == (found.member.project, found.member.claims)


def ensure_shared_brain(context: Context) -> None:
    context.home.prepare()
    if not shared_brain(context).exists:
        with context.home.names_lock():
            if not shared_brain(context).exists:
                _create_brain(shared_brain(context), EMPTY_SHARED_INDEX, "shared")


def claim(
    context: Context, directory: str, name: str | None, *, keep: bool, confirm: Callable[[str, str], None]
) -> Resolution:
    """Point an existing project at this directory, once `confirm` has put the question to a person."""
    site = survey(context, directory)
    member, place = _claim_target(Registry(context), site, name)
    fate = "Its other directories stay." if keep else "Its other directories on this machine lose it."
    for holder in holders(Registry(context), place):
        if holder.project.id != member.project.id:
            fate += f" It stops being project {holder.project.name}, which `gitbrain absorb` can then take in."
    confirm(
        f"{place.directory} will read and write all of project {member.project.name}. {fate}",
        member.project.name,
    )
    return give(context, site, member.project.id, place, keep=keep)


def join(context: Context, directory: str, name: str | None, confirm: Callable[[str, str], None]) -> Resolution:
    """Make a second checkout, or a fork, a directory of the project whose remote it has. Any other needs a person."""
    site, registry = survey(context, directory), Registry(context)
    registry.require_complete()
    name = None if name is None else checked_name(name, "--name")
    for place in site.places:
        if member := owner(registry, place):
            if name in (None, member.project.name):
                return give(context, site, member.project.id, place, keep=True)
            break
        matching = joinable(registry, place)
        asked = name or (site.request.name if site.request else None)
        matching = [member for member in matching if member.project.name == asked] or ([] if name else matching)
        if len(matching) > 1:
            hint = "Say which with `gitbrain init --join --name NAME`."
            raise BadInput("ambiguous-project", "Several projects have this checkout's remote.", hint)
        if matching and not registry.is_private(matching[0]):
            return give(context, site, matching[0].project.id, place, keep=True)
        if matching:
            name = matching[0].project.name
            break
    return claim(context, directory, name, keep=True, confirm=confirm)


def give(context: Context, site: Site, project_id: str, place: Place, *, keep: bool) -> Resolution:
    """Make a place the project's, and no other's. The caller has checked that it may be."""
    context.home.prepare()
    with context.home.names_lock():
        registry = Registry(context)
        member = next((member for member in registry.members if member.project.id == project_id), None)
        if member is None:
            raise GitbrainError("changed-meanwhile", "The project has just been moved.", "Run this again.")
        # Released first: a kill in between leaves the directory with no project, not with two.
        for holder in holders(registry, place):
            if holder != member:
                left = [key for key in holder.claims if not place.is_among([key])]
                # Otherwise its remote would hand the directory straight back.
                remotes = [remote for remote in holder.project.remotes if left or remote not in place.remotes]
                _save_claims(holder, holder.project._replace(remotes=remotes), left, "release")
        project, keys = _with_place(member, place)
        if project.remotes and not place.remotes:
            project = project._replace(remotes=list(dict.fromkeys([*project.remotes, NO_REMOTE])))
        member = _save_claims(member, project, keys if keep else [place.key], "claim")
        _note_place(member, place)
        return Resolution(registry, site, member, place)


def keep_claims_at_home(member: Member) -> None:
    """Take this machine out of the index, for a brain that is about to join one that began elsewhere."""
    home = member.brain.home
    with home.names_lock():
        if home.machine in member.project.claims:
            home.keep_claims(member.project.ids, member.claims)
            others = {machine: keys for machine, keys in member.project.claims.items() if machine != home.machine}
            save(member.brain, member.project._replace(claims=others), "claim")


def save(brain: Brain, project: Project, verb: str) -> Member:
    """Write a project's entry. Call with the names lock held."""
    from gitbrain.store.transaction import transaction

    with transaction(brain) as opened:
        opened.write_index(brain.read_index().with_project(project))
        opened.commit(verb, project.name, project.id)
    return Member(brain, project)


def update(member: Member, verb: str, change: Callable[[Project], Project]) -> Member:
    """Change what a project says of itself, in its brain and on its card in the shared one."""
    context = member.brain.context
    with context.home.names_lock():
        current = next(found for found in Registry(context).members if found.project.id == member.project.id)
        project = change(current.project)
        # The card first: a kill in between leaves it private if either says so.
        if not current.brain.is_shared:
            refresh_card(context, project, verb)
        return save(current.brain, project, verb)


def card_for(project: Project, present: Project | None) -> Project:
    """The shared brain's entry for a project with its own brain. A private one's has no description or new name."""
    card = present or Project(project.id, project.name, [], {}, away=True)
    if project.private:
        return card._replace(private=True, description={})
    shown = {name: getattr(project, name) for name in ("name", "private", "archived", "description", "absorbed")}
    return card._replace(**shown)


def refresh_card(context: Context, project: Project, verb: str) -> None:
    present = shared_brain(context).read_index().project(project.id) if shared_brain(context).exists else None
    if present or (project.description and not project.private):
        ensure_shared_brain(context)
        if (card := card_for(project, present)) != present:
            save(shared_brain(context), card, verb)


def _project_around(context: Context, site: Site, place: Place) -> Member:
    """In a checkout it is created if need be, as by a first write."""
    outer = site.places[site.places.index(place) + 1 :]
    found = resolve(context, outer[0].directory) if outer else None
    if found is None or not (found.member or site.in_checkout):
        hint = "Run it in a folder of a project, with a name for that part: `gitbrain init --name NAME --inherit`."
        raise Refused("no-project", "There is no project around this directory to inherit from.", hint)
    if found.member and found.registry.is_private(found.member):
        hint = "Leave --inherit out."
        raise Refused("private-project", "The project around this one is private, so no other may read it.", hint)
    member = ensure_project(context, found.place.directory).member
    assert member
    return member


def _require_possible(found: Resolution) -> None:
    if found.member is None and not found.site.in_checkout:
        raise Refused(
            "no-project",
            f"{found.place.directory} is not a project or a git checkout.",
            "Go to a project, or run `gitbrain init` to make this folder one. A memory for all takes --global.",
        )


def _create(
    context: Context, registry: Registry, place: Place, name: str, shared: bool, private: bool = False
) -> Member:
    # Two machines work out the same id from the remote. A second project on that remote cannot have it.
    derived = id_for(place)
    is_free = derived not in registry.purged and all(derived not in member.project.ids for member in registry.members)
    may_exist_elsewhere = bool(derived and not shared and context.home.setting("remote-template"))
    project = Project(
        derived if derived and is_free else new_id(),
        name,
        list(place.origins),
        {} if may_exist_elsewhere else {context.home.machine: [place.key]},
        private,
    )
    if shared:
        ensure_shared_brain(context)
        member = save(shared_brain(context), project, "init")
    else:
        member = Member(new_own_brain(context, name), project)
        _create_brain(member.brain, EMPTY_INDEX.with_project(project), name)
    _note_place(member, place)
    return member


def _note_place(member: Member, place: Place) -> None:
    if place.remotes:
        sightings.note(member, place)
    else:
        roots.start_over(member, place.key, place.checkout)


def _settle(member: Member, place: Place, declined: str | None = None) -> Member:
    project, keys = _with_place(member, place)
    if declined and declined not in project.declined:
        project = project._replace(declined=[*project.declined, declined])
    sightings.note(member, place)
    return _save_claims(member, project, keys, "claim")


def _with_place(member: Member, place: Place) -> tuple[Project, list[str]]:
    """The project with this place's remote if that is new, and its claims with this one in place of one that moved."""
    project, claims = member.project, member.claims
    if not has_remote_of(project, place):
        project = project._replace(remotes=[*project.remotes, *place.origins])
    gone = [] if place.is_among(claims) else sightings.moved_from(member, place)
    keys = [*(key for key in claims if key not in gone), place.key, *filter(None, [place.repository_key])]
    return project, list(dict.fromkeys(keys))


def _save_claims(member: Member, project: Project, keys: list[str], verb: str) -> Member:
    """Only the machine that began a project is in its index, or each throwaway home would add to that for ever."""
    home = member.brain.home
    is_in_index = home.machine in project.claims
    if is_in_index:
        project = project._replace(claims=project.claims | {home.machine: keys})
    else:
        home.keep_claims(project.ids, keys)
    if project != member.project:
        member = save(member.brain, project, verb)
    if is_in_index:
        home.keep_claims(project.ids, None)
    return member


def _claim_target(registry: Registry, site: Site, name: str | None) -> tuple[Member, Place]:
    registry.require_complete()
    if name is None and not site.request:
        for place in site.places if site.in_checkout else site.places[:1]:
            if known := with_remote(registry, place) or holders(registry, place):
                return known[0], place
    wanted = site.default_name if name is None else checked_name(name, "the command line")
    member = registry.named(wanted)
    if member is None:
        hint = "Give the project's name: `gitbrain relabel NAME --claim`. A new project starts with `gitbrain init`."
        raise GitbrainError("not-found", f"There is no project named {wanted}.", hint)
    same_remote = (place for place in site.places if set(place.remotes) & set(member.project.remotes))
    return member, next(same_remote, site.default_place)


def _create_brain(brain: Brain, index: Index, label: str) -> None:
    from gitbrain.store.transaction import create_brain

    create_brain(brain, index, label)
