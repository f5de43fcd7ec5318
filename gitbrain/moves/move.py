"""Move a project's records: into the shared brain, out of it, to a new name, or into another project.

1. The intent is written to the home.
2. One commit in the target brain adds the files and the project's entry. This is the commit point.
3. The source lets go: a brain of its own is set aside, and the shared brain commits the removal.
4. The intent is removed.

The next command drops an intent that did not reach step 2, and carries out again one that did.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import NamedTuple

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError, Refused, counted
from gitbrain.cache import scan
from gitbrain.cache.questions import Cache
from gitbrain.git.objects import Git
from gitbrain.git.program import is_installed, merge_bases
from gitbrain.home.brain import Area, Brain, shared_brain
from gitbrain.home.context import Context
from gitbrain.home.index import EMPTY_INDEX, Index, Project
from gitbrain.merge import ancestors
from gitbrain.moves import joins
from gitbrain.projects import claims
from gitbrain.projects.registry import Member
from gitbrain.store import journal, removals, status, unwalled
from gitbrain.store.transaction import Transaction, create_brain, transaction

_COLLECTED = "collected"


class Move(NamedTuple):
    verb: str
    source: Member
    target: Member
    """The project as it will be."""

    @property
    def merges(self) -> bool:
        return self.verb == "absorb"

    @property
    def source_is_outside(self) -> bool:
        """A brain that is not in the home is only read."""
        return os.path.isabs(self.source.brain.location)


class Collected(NamedTuple):
    """The state of an absorbed brain when its records were last copied to the project that absorbed it."""

    head: str | None
    blobs: dict[str, str]
    """Each record's blob, by path. `head` is not enough, since a purge would replace that commit."""
    private: bool


def carry_out(move: Move) -> str | None:
    """Call with the names lock held. Returns where the old brain was set aside, if it was."""
    home = move.target.brain.home
    with locked(move):
        if not move.source_is_outside:
            move.source.brain.require_idle()
        move.target.brain.require_idle()
        _require_movable(move.source.area, move.source_is_outside)
        if move.source_is_outside:
            return _complete(move)  # One commit, and nothing to let go of.
        intent = [move.verb, *([member.brain.location, member.project] for member in move[1:])]
        durable.replace(home.move_path, json.dumps(intent).encode())
        try:
            return _complete(move)
        except BaseException:
            with suppress(OSError, GitbrainError):
                if not _is_committed(move):
                    _abandon(move)
            raise


def finish(context: Context, wait: float | None = None) -> None:
    with context.home.names_lock(wait):
        if move := _read_intent(context):
            with locked(move):
                if _is_committed(move):
                    _complete(move)
                else:
                    _abandon(move)


def files_in(area: Area) -> Iterator[str]:
    """Every file and link under an area's folder, records or not."""
    root = area.file("")
    for folder, subfolders, names in os.walk(root):
        links = [name for name in subfolders if os.path.islink(os.path.join(folder, name))]
        inside = os.path.relpath(folder, root).replace(os.sep, "/")
        yield from sorted(name if inside == "." else f"{inside}/{name}" for name in [*names, *links])


def plan_joining(move: Move) -> joins.Plan:
    """Plan how the source's records join a target that already has records."""
    source, target = move.source.area, move.target.area
    in_common = {}
    if move.verb == "share" and source.brain.exists:
        mine = ancestors.past(source.brain.git_dir, ["HEAD"], source.folder)
        theirs = ancestors.past(target.brain.git_dir, ["HEAD"], target.folder)
        if re.fullmatch("[0-9a-f]{40}", synced := move.target.project.synced):
            theirs += ancestors.past(source.brain.git_dir, [synced], source.folder)
        common = ancestors.in_common(mine, theirs)
        paths = {path.removeprefix(source.folder + "/"): ancestors.name_of(path) for path, _ in mine}
        in_common = {path: common[name] for path, name in paths.items() if name in common}
    return joins.plan(source, target, list(filter(source.kind_of, files_in(source))), in_common)


def statuses_in(area: Area) -> dict[str, str | None]:
    """Each record's status by its id, for comparing before and after a move."""
    return {outline.id: outline.status for outline in unwalled.ask(area, Cache.outlines)}


def last_synced(brain: Brain) -> str:
    """The last commit that the brain has in common with its remote, or an empty string.

    Another machine that shares its copy later uses this to tell which side changed a record.
    """
    tip = brain.ref(f"remotes/origin/{brain.branch}")
    return "".join(merge_bases(brain.git_dir, "HEAD", tip)[:1]) if tip and is_installed() else ""


def collected(aside: Brain) -> Collected | None:
    noted = aside.mark(_COLLECTED)
    return Collected(*json.loads(noted)) if noted else None


def note_collected(area: Area) -> None:
    is_private = any(project.private for project in area.brain.read_index().projects)
    with Git(area.brain.git_dir) as git:
        area.brain.set_mark(_COLLECTED, json.dumps(Collected(git.head, blobs_of(git, area), is_private)))


def blobs_of(git: Git, area: Area) -> dict[str, str]:
    paths = ((path.removeprefix(area.folder + "/"), blob) for path, _, blob in git.files(git.head, area.folder))
    return {path: blob for path, blob in paths if area.kind_of(path)}


def locked(move: Move) -> ExitStack:
    with ExitStack() as stack:
        for brain in {move.target.brain} if move.source_is_outside else {move.source.brain, move.target.brain}:
            stack.enter_context(brain.lock())
        return stack.pop_all()


def _read_intent(context: Context) -> Move | None:
    content = durable.read_bytes(context.home.move_path)
    if content is None:
        return None
    verb, *members = json.loads(content)
    return Move(verb, *(Member(Brain(context, location), Project(*project)) for location, project in members))


def _is_committed(move: Move) -> bool:
    brain, wanted = move.target
    if not brain.exists:
        return False
    journal.replay(brain)
    present = brain.read_index().project(wanted.id)
    return present is not None and (present.name, present.away, present.ids) == (wanted.name, False, wanted.ids)


def _abandon(move: Move) -> None:
    brain = move.target.brain
    if not brain.is_shared and brain.exists and not brain.read_index().projects:
        durable.rename_folder(brain.path, brain.home.set_aside_path("unused-brain"))
    durable.remove(brain.home.move_path)


def _require_movable(area: Area, is_outside: bool) -> None:
    if area.brain.crosses_link(area.folder):
        raise Refused("symlink", f"{area.file('')} is behind a symbolic link.", "Make it a real folder.")
    if is_outside:
        suspects = list(filter(area.kind_of, files_in(area)))
    else:
        suspects = [path for path, _ in unwalled.ask(area, Cache.problems)]
    if stuck := [path for path in suspects if (file := scan.inspect(area, path)) and not file.committable]:
        raise Refused(
            "uncommittable",
            f"The project has {counted(len(stuck), 'file')} that cannot be committed, so nothing was moved.",
            "Run `gitbrain doctor` in that project, and correct what it names.",
        )
    if not is_outside:
        with transaction(area.brain) as opened:
            opened.adopt(status.uncommitted(area.brain, opened.git, [area]))
            if missing := opened.missing | removals.removed_by_plain_git(area.brain, opened.git):
                message = f"The files of {counted(len(missing), 'record')} are missing, so nothing was moved."
                raise Refused("files-missing", message, "Run `gitbrain doctor --fix` in that project to get them back.")
            # Commit the ids that `adopt` wrote into renamed files: the target lacks the history that implied them.
            if opened.has_changes:
                opened.commit("pin", area.label, "ids of renamed files")


def _complete(move: Move) -> str | None:
    source, target = move.source, move.target
    home = target.brain.home
    if not target.brain.exists:
        create_brain(target.brain, EMPTY_INDEX, target.project.name)
    with transaction(target.brain) as opened:
        if source.brain == target.brain:
            opened.adopt(status.uncommitted(source.brain, opened.git, [source.area]))
        loose = _copy(move, opened)
        index = _without_source(move, opened) if source.brain == target.brain else opened.index()
        opened.write_index(index.with_project(target.project))
        opened.commit(move.verb, target.project.name, target.project.id)
    for path in loose:
        arrived = target.area.file(_path_in_target(move, path))
        os.makedirs(os.path.dirname(arrived), exist_ok=True)
        durable.remove(arrived)
        shutil.copy2(source.area.file(path), arrived, follow_symlinks=False)
    kept = None if move.source_is_outside else _let_go(move)
    if not target.brain.is_shared:
        claims.refresh_card(target.brain.context, target.project, move.verb)
    if move.merges and source.project.id != target.project.id:
        unwalled.erase(source.area)
    for area in (source.area, target.area):
        unwalled.look_again(area)
    durable.remove(home.move_path)
    durable.sync_folders([home.path])
    return kept


def _copy(move: Move, opened: Transaction) -> list[str]:
    """Stage the records and tracked files in the target. Returns the rest, which stay untracked."""
    source, area = move.source.area, move.target.area
    paths = list(files_in(source))
    records = [path for path in paths if source.kind_of(path)]
    others = set(paths) - set(records)
    tracked = others & _tracked(source) if others else set()
    # The target has records of this project already where another machine shared it first.
    is_inhabited = move.source.brain != move.target.brain and any(map(area.kind_of, files_in(area)))
    rewritten = plan_joining(move).contents(opened) if move.merges or is_inhabited else {}
    track = area.brain.context.track
    for path in track([*records, *sorted(tracked)], len(records) + len(tracked), "Moving"):
        if (content := rewritten.get(path)) != b"" and not os.path.islink(source.file(path)):
            opened.carry(f"{area.folder}/{_path_in_target(move, path)}", source.file(path), content)
    return sorted(others - tracked)


def _tracked(area: Area) -> set[str]:
    if not os.path.isdir(area.brain.git_dir):
        return set()
    with Git(area.brain.git_dir) as git:
        return {path.removeprefix(area.folder + "/") for path, _, _ in git.files(git.head, area.folder)}


def _path_in_target(move: Move, path: str) -> str:
    return joins.path_in_target(move.source.area, path) if move.merges else path


def _without_source(move: Move, opened: Transaction) -> Index:
    """Stage the removal of the source's files, and return the index without it."""
    area = move.source.area
    committed = {path for path, _, _ in opened.git.files(opened.head, area.folder)}
    for path in committed | {f"{area.folder}/{path}" for path in files_in(area) if area.kind_of(path)}:
        opened.drop(path)
    return opened.index().without(move.source.project.id) if move.merges else opened.index()


def _let_go(move: Move) -> str | None:
    source, target = move.source, move.target
    home = source.brain.home
    if move.merges and not source.brain.is_shared and shared_brain(source.brain.context).exists:
        _retire_card(move)
    if source.brain != target.brain and not source.brain.is_shared:
        if not source.brain.exists:
            return None
        if move.merges and source.brain.has_remote:
            note_collected(source.area)
        kept = home.set_aside_path(source.project.name)
        durable.rename_folder(source.brain.path, kept)
        durable.sync_folders([os.path.dirname(kept), os.path.dirname(source.brain.path)])
        return kept
    if source.brain != target.brain:
        with transaction(source.brain) as opened:
            # The entry stays as a marker, with the claims that tell other machines that they have it too.
            former = list(dict.fromkeys([*source.project.former, source.project.name]))
            marker = source.project._replace(away=True, former=former, left_on=home.machine)
            opened.write_index(_without_source(move, opened).with_project(_marker(move, marker)))
            opened.commit(move.verb, source.project.name, source.project.id)
    shutil.rmtree(source.area.file(""), ignore_errors=True)
    return None


def _marker(move: Move, marker: Project) -> Project:
    """The entry left in the shared brain. An absorbed project's frees its name, and does not name its absorber."""
    return marker._replace(name=f"absorbed-{marker.id}", private=True, description={}) if move.merges else marker


def _retire_card(move: Move) -> None:
    shared = shared_brain(move.source.brain.context)
    if card := shared.read_index().project(move.source.project.id):
        claims.save(shared, _marker(move, card), move.verb)
