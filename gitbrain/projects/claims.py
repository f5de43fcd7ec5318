"""Creating projects, and tying them to directories."""

from collections.abc import Callable

from gitbrain.base.errors import GitbrainError, Refused
from gitbrain.base.text import digest
from gitbrain.home.brain import Brain, new_own_brain, shared_brain
from gitbrain.home.context import Context
from gitbrain.home.index import EMPTY_INDEX, EMPTY_SHARED_INDEX, Index, Project
from gitbrain.projects import roots
from gitbrain.projects.checkout import ancestors
from gitbrain.projects.registry import Member, Registry
from gitbrain.projects.resolve import (
    NO_REMOTE,
    REQUEST_FILE,
    Place,
    Resolution,
    Site,
    checked_name,
    holders,
    id_for,
    owner,
    require_free,
    resolve,
    survey,
    with_remote,
)
from gitbrain.records.record import new_id


def init(
    context: Context, directory: str, name: str | None, *, exact: bool, shared: bool, private: bool = False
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
        if member is None:
            requested = site.request and (site.request.origin != REQUEST_FILE or place == site.default_place)
            wanted = name or (site.default_name if requested else place.name)
            require_free(registry, place, wanted, chosen=bool(name or requested))
            member = _create(context, registry, place, wanted, shared, private)
        if private and not member.project.private:
            member = update(member, "private", lambda project: project._replace(private=True))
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
    return _with_claim(found.member, found.place) == found.member.project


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
    context.home.prepare()
    with context.home.names_lock():
        registry = Registry(context)
        member, place = _claim_target(registry, site, member.project.name)
        # Released first: a kill in between leaves the directory with no project, not with two.
        for holder in holders(registry, place):
            if holder != member:
                left = [key for key in holder.claims if not place.is_among([key])]
                project = _with_claims(holder, left)
                # Otherwise its remote would hand the directory straight back.
                remotes = [remote for remote in project.remotes if left or remote not in place.remotes]
                save(holder.brain, project._replace(remotes=remotes), "release")
        project = _with_claims(member, [*(member.claims if keep else ()), place.key])
        remotes = list(dict.fromkeys([*project.remotes, *place.origins]))
        if remotes and not place.remotes:
            remotes = list(dict.fromkeys([*remotes, NO_REMOTE]))
        roots.start_over(member, place.key, place.checkout)
        return Resolution(registry, site, save(member.brain, project._replace(remotes=remotes), "claim"), place)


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
    project = Project(
        derived if derived and is_free else new_id(),
        name,
        list(place.origins),
        {context.home.machine: [place.key]},
        private,
    )
    if shared:
        ensure_shared_brain(context)
        member = save(shared_brain(context), project, "init")
    else:
        member = Member(new_own_brain(context, name), project)
        _create_brain(member.brain, EMPTY_INDEX.with_project(project), name)
    if not place.remotes:
        roots.start_over(member, place.key, place.checkout)
    return member


def _settle(member: Member, place: Place, declined: str | None = None) -> Member:
    project = _with_claim(member, place)
    if declined and declined not in project.declined:
        project = project._replace(declined=[*project.declined, declined])
    return member if project == member.project else save(member.brain, project, "claim")


def _with_claim(member: Member, place: Place) -> Project:
    """The project, with this place's claim, and with its remote if it had none when it began."""
    project = _with_claims(member, [*member.claims, place.key, *filter(None, [place.repository_key])])
    return project._replace(remotes=project.remotes or list(place.origins))


def _with_claims(member: Member, keys: list[str]) -> Project:
    machine, *originals = member.brain.home.machines
    claims = member.project.claims | {machine: list(dict.fromkeys(keys))}
    # Drop an empty entry, except in a copied home, which would then fall back to its original's claims.
    if not keys and claims.keys().isdisjoint(originals):
        del claims[machine]
    return member.project._replace(claims=claims)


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
