"""share, relabel and absorb: plan a move, carry it out, and check the result."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from gitbrain.base import durable
from gitbrain.base.errors import BadInput, GitbrainError, Refused, counted
from gitbrain.cache.filters import Order
from gitbrain.doctor.examine import examine_project
from gitbrain.home.brain import SHARED_IN_PLACE, Brain, all_brains, new_own_brain, own_brain
from gitbrain.home.index import EMPTY_INDEX, Project
from gitbrain.moves.move import Move, carry_out, files_in, last_synced, locked, plan_joining, statuses_in
from gitbrain.projects import claims
from gitbrain.projects.places.site import checked_name
from gitbrain.projects.registry import Member
from gitbrain.projects.resolve import NO_REMOTE
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry


class Report(NamedTuple):
    verb: str
    project: str
    source: str
    """The name of the project that moves."""
    brain: str
    """Where the records are, or would be, afterwards."""
    counts: dict[str, int]
    entries: list[Entry]
    other_files: list[str]
    notes: list[str]
    applied: bool = False
    set_aside: str | None = None
    findings: int = 0


def share_in_place(view: View, *, off: bool, apply: bool) -> Report:
    """Let this machine's other projects search an own brain, or stop that. Nothing moves, and nothing is committed."""
    member = view.require_member()
    name, brain = member.project.name, member.brain
    if brain.is_shared:
        return Report("none", name, name, brain.path, {}, [], [], ["It is in the shared brain already."])
    if apply:
        (brain.clear_mark if off else brain.set_mark)(SHARED_IN_PLACE)
    if off:
        note = f"Your other projects {'can' if apply else 'could'} no longer search it."
    elif member.project.private:
        note = "It stays private, so no other project can search it until `gitbrain private --off`."
    else:
        note = f"Your other projects on this machine {'can now' if apply else 'could then'} search its memories."
    notes = [note, "Its records stay in its own brain, and sync as before."]
    return Report("in-place", name, name, brain.path, {}, [], [], notes, applied=apply)


def share(view: View, *, off: bool, apply: bool) -> Report:
    if off and view.member and view.member.brain.mark(SHARED_IN_PLACE) is not None:
        return share_in_place(view, off=True, apply=apply)

    def plan() -> Move | None:
        member = view.require_member()
        if member.brain.is_shared != off:
            return None
        project = member.project
        if off:
            return Move(
                "unshare",
                member,
                Member(new_own_brain(view.context, project.name), project._replace(former=[], synced="")),
            )
        index = view.shared.read_index() if view.shared.exists else EMPTY_INDEX
        index.with_project(project)  # Refuses a name that another machine's project has there.
        marker = index.project(project.id)
        former = [name for name in (marker.former if marker else ()) if name != project.name]
        if marker and not marker.away:
            claimed = {m: [*dict.fromkeys([*keys, *project.claims.get(m, ())])] for m, keys in marker.claims.items()}
            project = marker._replace(claims=project.claims | claimed, private=project.private or marker.private)
        else:
            project = project._replace(synced=last_synced(member.brain))
        return Move("share", member, Member(view.shared, project._replace(former=former, team=False)))

    if view.member is None and not off:
        raise Refused(
            "no-project", "There is no project here yet.", "Start one in the shared brain: `gitbrain init --shared`."
        )
    member, move = view.require_member(), plan()
    if move is None:
        place = "a brain of its own" if off else "the shared brain"
        name = member.project.name
        return Report("none", name, name, member.brain.path, {}, [], [], [f"It is in {place} already."])
    if off:
        notes = ["What it wrote so far stays in the shared brain's history, and will be pushed with that."]
    else:
        readers = "It stays private" if member.project.private else "Other projects can then search its memories"
        notes = [f"{readers}. What enters the shared brain's history cannot be called back."]
    if member.brain.has_remote and not off:
        notes.append("It stops syncing with its own remote, and so with any team that uses that.")
        notes.append("To go on syncing, leave the records where they are: `gitbrain share --in-place --apply`.")
    if apply:
        return _apply(view, plan, notes)
    entries = list(map(view.entry, view.gather(lambda cache: cache.everything(Order.BY_KIND), view.own)))
    listed = {entry.path for entry in entries}
    others = [path for path in files_in(member.area) if member.area.file(path) not in listed]
    return _report(move, statuses_in(member.area), notes)._replace(entries=entries, other_files=others)


def relabel(view: View, new_name: str) -> Report:
    name = checked_name(new_name, "the command line")

    def plan() -> Move | None:
        member = view.require_member()
        project = member.project
        if name == project.name:
            return None
        view.resolution.registry.require_complete()
        if view.resolution.registry.is_taken(name, by_other_than=project.id):
            hint = f"Choose another. To point that project here, run `gitbrain relabel {name} --claim` at a terminal."
            raise Refused("name-claimed", f"The project name {name} is taken.", hint)
        former = [old for old in dict.fromkeys([*project.former, project.name]) if old != name]
        return Move("relabel", member, Member(member.brain, project._replace(name=name, former=former)))

    if view.member is None:
        hint = f"To start one, run `gitbrain init --name {name}`. To claim that project, add --claim."
        raise Refused("no-project", "There is no project here to rename.", hint)
    if plan() is None:
        return Report("none", name, name, view.member.brain.path, {}, [], [], ["It has that name already."])
    report = _apply(view, plan, [])
    brain, named = view.require_member().brain, own_brain(view.context, name)
    # The folder's name is only a convenience, so a kill before this loses nothing.
    with view.home.names_lock(), brain.lock(), suppress(OSError):
        if not brain.is_shared and not os.path.lexists(named.path):
            durable.rename_folder(brain.path, named.path)
            return report._replace(brain=named.path)
    return report


def absorb(
    view: View, source: str, which: str | None, *, at_terminal: bool, confirm: Callable[[str, str], None] | None
) -> Report:
    """A dry run unless there is a `confirm`. Only counts are reported, since the records are not yet this project's."""

    def plan() -> Move:
        member = view.require_member()
        taken = _find_source(view, source, which, at_terminal)
        if taken.brain == member.brain and taken.project.id == member.project.id:
            raise BadInput("bad-value", "A project cannot absorb itself.", "Name another project.")
        return Move("absorb", taken, Member(member.brain, _united(member, taken)))

    move = plan()
    mine = move.target.project
    notes = ["That brain is only read, and stays as it is."] if move.source_is_outside else [
        f"Its directories, notes and lessons become {mine.name}'s."
    ]  # fmt: skip
    if (
        move.target.brain.is_shared
        and not mine.private
        and (move.source.project.private or not move.source.brain.is_shared)
    ):
        notes.append("Its memories enter the shared brain, where other projects can search them.")
    if move.source.brain.has_remote and not move.source.brain.is_shared and not move.source_is_outside:
        notes.append("What other machines add at its own remote goes on arriving, whenever this machine syncs.")
    if move.target.brain.is_teams:
        notes.append("Its memories and tasks go to the team at the next sync.")
    if move.source.project.private and not mine.private:
        notes.append(
            f"It is private and {mine.name} is not: all that it has stored, and will store, stops being private."
        )
    report = _report(move, statuses_in(move.source.area), notes)
    if confirm is None:
        return report
    records = counted(sum(report.counts.values()), "record")
    confirm(
        f"{records} of {move.source.project.name} will join {mine.name}. {' '.join(notes)}", move.source.project.name
    )
    return _apply(view, plan, notes)


def _find_source(view: View, source: str, which: str | None, at_terminal: bool) -> Member:
    context, registry = view.context, view.resolution.registry
    path = os.path.realpath(os.path.join(view.directory, os.path.expanduser(source)))
    candidates = [member for member in registry.members if member.project.name == source.lower()]
    if not candidates and os.path.isfile(os.path.join(path, "index.yaml")):
        brain = next(
            (brain for brain in all_brains(context) if os.path.realpath(brain.path) == path), Brain(context, path)
        )
        candidates = [Member(brain, project) for project in brain.read_index().projects if not project.away]
    candidates = [member for member in candidates if which in (None, member.project.name)]
    # Without a person, a private project looks like no project.
    hidden = {project.id for project in registry.projects() if project.private and project.id not in view.ids}
    candidates = [m for m in candidates if at_terminal or not (m.project.private or m.project.id in hidden)]
    if not candidates:
        hint = "Give a project's name, or the path of a brain. A private project is seen only at a terminal."
        raise GitbrainError("not-found", "There is no such project or brain.", hint)
    if len(candidates) > 1:
        raise BadInput("ambiguous-source", "That brain holds several projects.", "Name one with --project.")
    return candidates[0]


def _united(member: Member, taken: Member) -> Project:
    mine, theirs = member.project, taken.project
    mine = mine._replace(absorbed=[id for id in dict.fromkeys([*mine.absorbed, *theirs.ids]) if id != mine.id])
    if os.path.isabs(taken.brain.location):
        # Do not take over the ids of a brain from outside the home: it could name any project's, and get its notes.
        return member.project
    claimed = {m: [*mine.claims.get(m, ()), *theirs.claims.get(m, ())] for m in mine.claims | theirs.claims}
    claimed[member.brain.home.machine] = [*member.claims, *taken.claims]
    remotes = (
        [*(mine.remotes or [NO_REMOTE]), *(theirs.remotes or [NO_REMOTE])] if mine.remotes or theirs.remotes else []
    )
    former = [*mine.former, *theirs.former, theirs.name] if taken.brain == member.brain else [*mine.former]
    return mine._replace(claims=claimed, remotes=list(dict.fromkeys(remotes)), former=list(dict.fromkeys(former)))


def _apply(view: View, plan: Callable[[], Move | None], notes: list[str]) -> Report:
    home = view.home
    home.prepare()
    with home.names_lock():
        view.look_again()
        move = plan()
        if move is None:
            raise GitbrainError("changed-meanwhile", "Another command has just done this.", "See `gitbrain stats`.")
        if move.target.brain.is_shared:
            claims.ensure_shared_brain(view.context)
        with locked(move):
            before = statuses_in(move.source.area)
            is_inhabited = move.merges or os.path.isdir(move.target.area.file(""))
            expected = _after_absorbing(move, before) if is_inhabited else before
            set_aside = carry_out(move)
            after = statuses_in(move.target.area)
    view.look_again()
    if lost := [id for id, status in expected.items() if id not in after or status not in (None, after[id])]:
        raise GitbrainError(
            "move-mismatch",
            f"{counted(len(lost), 'record')} did not arrive as they were, such as {lost[0]}.",
            f"The originals are in {set_aside or 'the history of ' + move.source.brain.path}.",
        )
    findings = [finding for finding in examine_project(view) if finding.level == "problem"]
    for finding in findings:
        view.context.warn(f"{finding.message} {finding.hint}")
    return _report(move, before, notes)._replace(applied=True, set_aside=set_aside, findings=len(findings))


def _after_absorbing(move: Move, before: dict[str, str | None]) -> dict[str, str | None]:
    """A record that both projects have takes the events of both, so its status may differ from either."""
    plan = plan_joining(move)
    deleted = {record.id for path, record in plan.records.items() if plan.is_deleted_in_target(path)}
    twins = {plan.records[path].id for path in plan.twins}
    return {
        plan.arriving_id(id): None if twins or deleted else status for id, status in before.items() if id not in deleted
    }


def _report(move: Move, statuses: dict[str, str | None], notes: list[str]) -> Report:
    counts = dict(Counter(map(str, statuses.values())).most_common())
    return Report(
        move.verb, move.target.project.name, move.source.project.name, move.target.brain.path, counts, [], [], notes
    )


def resolve_project(view: View, *, take_other: bool) -> list[dict[str, Any]]:
    """Settle the conflicts in the project's own name and description, and return them."""
    settled = view.require_member().project.in_conflict
    others = dict(view.require_member().project.conflicts) if take_other else {}
    name = others.pop("name", None)

    def change(project: Project) -> Project:
        return project._replace(conflicts={}, description=project.description | others)

    claims.update(view.require_member(), "resolve", change)
    view.look_again()
    if name:
        relabel(view, name)
    return settled
