"""Remove a record, or a project, from files, caches and all history on this machine."""

import glob
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import product
from typing import NamedTuple

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError, counted
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.home.brain import PRUNE, PURGE_UNSENT, Area, Brain, all_brains, new_own_brain, set_aside_brains
from gitbrain.home.context import Context
from gitbrain.memory import lessons
from gitbrain.merge.rewrite import Rewriter
from gitbrain.merge.snapshot import Snapshot
from gitbrain.moves.move import collected, files_in
from gitbrain.projects import changes
from gitbrain.projects.view import View
from gitbrain.projects.writer import write_beside
from gitbrain.records import recordfile
from gitbrain.records.entry import Entry
from gitbrain.records.kind import GLOBAL
from gitbrain.records.kinds.standard import STANDARD
from gitbrain.records.record import derived_id
from gitbrain.sharing.profile import spoken
from gitbrain.store import packs, status, unwalled
from gitbrain.store.transaction import transaction
from gitbrain.sync import lineage
from gitbrain.sync.consent import (
    Waiting,
    ask_consent,
    drop_caches,
    require_consent,
    require_purgeable,
    stop_waiting,
    with_copies,
)

OUT_OF_REACH = (
    "It cannot reach backups, exports, clones that never sync again, or the objects that a host keeps "
    "unreferenced after the push. Change any secret that was exposed."
)


class Plan(NamedTuple):
    word: str
    """What the person types to confirm: the id, or the project's name."""
    entries: list[Entry]
    tombstones: set[str]
    records: list[Stored]
    is_project: bool


def plan_record(view: View, id: str) -> Plan:
    stored = _find(view, id)
    if stored.area.key == GLOBAL:
        view.require_owner(stored)
    copies = [
        copy for copy in lessons.copies(view, live_only=False) if copy.record.fields["copy_of"] == stored.record.id
    ]
    standards = view.stored(Filter(STANDARD, live_only=False, origins=view.ids), view.common)
    copies += (standard for standard in standards if standard.record.fields.get("copy_of") == stored.record.id)
    # Before it was absorbed, it lay under another project's id.
    keys = view.ids if stored.area.is_project else [stored.area.key]
    ids = {stored.record.id, *lineage.other_ids(stored.area, tuple(keys), stored.record.id, _ids_in(stored.area))}
    # A move leaves the history from before it in the brain that it sets aside.
    for aside in filter(lambda brain: brain.exists, set_aside_brains(view.context)):
        with suppress(GitbrainError):
            for area, known in product((area for area in aside.areas() if area.key in keys), sorted(ids)):
                ids |= lineage.other_ids(area, tuple(keys), known, _ids_in(stored.area))
    tombstones = with_copies({f"{key}/{id}" for key in keys for id in ids})
    tombstones |= {f"{GLOBAL}/{copy.record.id}" for copy in copies}
    return Plan(stored.record.id, list(map(view.entry, [stored, *copies])), tombstones, [stored, *copies], False)


def _ids_in(area: Area) -> set[str]:
    return {outline.id for outline in unwalled.ask(area, Cache.outlines)}


def _find(view: View, id: str) -> Stored:
    """A record that was undone or deleted is still in history, which is the point of purging it."""
    try:
        return view.locate(id, None)
    except GitbrainError as error:
        if error.code != "not-found":
            raise
    change = changes.log(view, id.strip().lower(), None, None, 1)[0]
    item = change.records[0]
    fields = {"created": change.heading.at, **item.record.fields, "supersedes": list[str]()}
    return Stored(item.area, item.path, item.record._replace(fields=fields), "removed", [], "")


def plan_project(view: View) -> Plan:
    own = view.gather(Cache.everything, view.own + view.inbox)
    return Plan(view.require_member().project.name, [*map(view.entry, own), *spoken(view)], set(view.ids), [], True)


def purge(view: View, plan: Plan) -> list[Brain]:
    """Returns the brains whose remotes must now be told."""
    context = view.context
    context.agreed_to_purge |= plan.tombstones
    mine = view.member.brain if view.member else view.shared
    # The project's own brain last, so that after a kill the id is still there to be purged again.
    brains = [brain for brain in dict.fromkeys([view.shared, mine]) if brain.exists]
    context.synced.update(brain.path for brain in brains)
    for brain in brains:
        require_purgeable(brain)
    for stored in plan.records[:1]:
        _keep_superseded_down(view, stored)
    _clear_leftovers(context, plan.tombstones)
    changed = [brain for brain in brains if _purge_brain(brain, plan.tombstones)]
    for brain in changed:
        packs.finish_pruning(brain)
    changed = list(filter(None, map(retire_if_empty, changed)))
    view.look_again()
    return [brain for brain in changed if brain.has_remote]


def spread(source: Brain, confirm: Callable[[str, str], None] | None) -> None:
    """Apply a brain's tombstones to this machine's other brains that hold what they name.

    A project can lie in two: in the shared one and, after a move on one machine, in its own on another.
    What an absorbed project's brain held lies with its absorber too.
    """
    context = source.context
    stones = source.read_index().purged
    for other in all_brains(context) if stones else ():
        named = _named_in(other, source, stones) - other.read_index().purged
        # One answer covers a record wherever it lies.
        context.agreed_to_purge |= _named_in(other, source, stones & context.agreed_to_purge)
        if named and (named <= other.awaited or _holds(other, named)):
            try:
                require_consent(other, named)
            except Waiting:
                if confirm is None:
                    raise
                ask_consent(other, confirm)
                require_consent(other, named)
            _clear_leftovers(context, named)
            _purge_brain(other, named)
            stop_waiting(other)
            retire_if_empty(other)


def retire_if_empty(brain: Brain) -> Brain | None:
    """Delete an own brain whose project was purged. With a remote, keep it as `purged`, to push the tombstone."""
    if brain.is_shared or brain.read_index().projects:
        return brain
    if not brain.has_remote:
        durable.remove_tree(brain.path)
        return None
    husk = brain if brain.location.startswith("own/purged") else new_own_brain(brain.context, "purged")
    durable.rename_folder(brain.path, husk.path)
    return husk


def _named_in(other: Brain, source: Brain, stones: set[str]) -> set[str]:
    if collected(source):
        absorbers = {id: project.id for project in other.read_index().projects for id in project.absorbed}
        pairs = (stone.partition("/") for stone in stones)
        named = {f"{area}/{id}" for key, _, id in pairs if id and key in absorbers for area in (key, absorbers[key])}
    elif other.is_shared != source.is_shared:
        own = source if other.is_shared else other
        ids = {id for project in own.read_index().projects for id in project.ids}
        named = {stone for stone in stones if stone.partition("/")[0] in ids}
    else:
        named = set()
    return with_copies(named) if other.is_shared else named


def _holds(brain: Brain, tombstones: set[str]) -> bool:
    def holds_any(area: Area) -> bool:
        ids = [stone.partition("/")[2] for stone in tombstones if stone.startswith(area.key + "/")]
        return bool(ids) and unwalled.ask(area, lambda cache: any(map(cache.with_id, ids)))

    return any(area.key in tombstones or holds_any(area) for area in brain.areas())


def clear_the_way(brain: Brain, tombstones: set[str]) -> None:
    """Call before a brain moves to its rewritten history."""
    brain.set_mark(PRUNE)
    _clear_leftovers(brain.context, tombstones, sparing=brain)
    drop_caches(brain, tombstones)


def _purge_brain(brain: Brain, tombstones: set[str], *, commit_hand_edits: bool = True) -> bool:
    with brain.sync_lock():
        with transaction(brain) as opened:
            git = opened.git
            if commit_hand_edits:
                opened.adopt(status.uncommitted(brain, git))
                opened.commit("purge", "brain")
            assert opened.head
            commits = git.ancestry(opened.head)
            rewritten = Rewriter(git, tombstones).history(
                opened.head, brain.context.track(commits, len(commits), "Purging")
            )
            uncommitted = _remove_uncommitted(brain, tombstones)
            if rewritten == opened.head:
                # A team's brain may still have the objects of commits that personal records were taken out of.
                if uncommitted and brain.is_teams:
                    brain.set_mark(PRUNE)
                return uncommitted
            index = Snapshot.of(git, rewritten).index
            # Tombstones of global records go only into the shared brain.
            held = {stone for stone in tombstones if brain.is_shared or not stone.startswith(f"{GLOBAL}/")}
            tip = opened.commit_index(
                rewritten, index.with_tombstones(held), f"purge [brain] {counted(len(held), 'tombstone')}"
            )
            brain.set_mark(PRUNE)
            brain.set_mark(PURGE_UNSENT)
            drop_caches(brain, tombstones)
            opened.advance(tip, discarding=True)
        packs.finish_pruning(brain)
    return True


def _remove_uncommitted(brain: Brain, tombstones: set[str]) -> bool:
    """Delete the named files from the work tree. A hand-written one that holds a secret is never committed,
    so rewriting history would miss it.
    """

    removed = False
    for area in brain.areas():
        if area.key.removeprefix("notes-") in tombstones:
            shutil.rmtree(area.file(""), ignore_errors=True)
        elif any(stone.startswith(area.key + "/") for stone in tombstones):
            for path in filter(area.kind_of, list(files_in(area))):
                id = recordfile.written_id(durable.read_bytes(area.file(path)) or b"") or derived_id(area.key, path)
                if f"{area.key}/{id}" in tombstones:
                    os.remove(area.file(path))
                    removed = True
    drop_caches(brain, tombstones)
    return removed


def _clear_leftovers(context: Context, tombstones: set[str], sparing: Brain | None = None) -> None:
    home = context.home
    for aside in set_aside_brains(context):
        path = aside.path
        if aside == sparing:
            continue
        with suppress(GitbrainError):
            ids = {id for project in aside.read_index().projects for id in project.ids} if aside.exists else set()
            still_syncs = collected(aside) and not ids & tombstones
            if aside.has_remote and not still_syncs and ids & {stone.partition("/")[0] for stone in tombstones}:
                context.warn(f"{path} once synced with a remote of its own. The purge does not reach that remote.")
            if aside.exists and any(project.id in tombstones for project in aside.read_index().projects):
                durable.remove_tree(path)
                continue
            if aside.exists:
                _purge_brain(aside, tombstones, commit_hand_edits=False)
                continue
        if os.path.isdir(path):
            context.warn(f"{path} cannot be read, so it was not purged. Delete it if it may hold a copy.")
    for stone in tombstones:
        if "/" not in stone:
            shutil.rmtree(home.sessions_path(stone), ignore_errors=True)
            shutil.rmtree(os.path.join(home.past, stone), ignore_errors=True)
        drafts = os.path.join(glob.escape(home.state), "drafts", f"{stone.partition('/')[2] or '*'}-*")
        for draft in glob.glob(drafts):
            durable.remove(draft)


def _keep_superseded_down(view: View, stored: Stored) -> None:
    """Retract the records that only this one supersedes, or purging it would make them live again."""
    if stored.record.fields.get("supersedes"):
        view.confirmed = True
        with write_beside(view, stored) as writer:
            older = [s for id in stored.record.fields["supersedes"] for s in writer.with_id(id)]
            ended = partial(writer.retracted, why="superseded by a record that was purged")
            if records := [writer.revise(old, ended) for old in older if old.superseded_by == [stored.record.id]]:
                writer.finish_all("retract", records)
