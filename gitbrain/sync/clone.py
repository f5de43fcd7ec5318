"""Bring a brain from a remote to this machine."""

import os
from collections.abc import Callable

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError, Refused
from gitbrain.git.objects import Git, create
from gitbrain.home.brain import MAIN, SEEN, UNSENT, Brain, new_own_brain, shared_brain
from gitbrain.home.context import Context
from gitbrain.home.index import Index
from gitbrain.merge import incoming, twins
from gitbrain.merge.snapshot import Snapshot
from gitbrain.moves import arrivals
from gitbrain.projects import claims
from gitbrain.projects.registry import Member, Registry
from gitbrain.records import layout
from gitbrain.store.transaction import transaction
from gitbrain.sync import exchange, remotes
from gitbrain.sync.network import Link
from gitbrain.sync.remotes import Remote


def clone(
    context: Context, remote: Remote, options: exchange.Options, admit: Callable[[Index], None] = lambda index: None
) -> tuple[Brain, exchange.Outcome]:
    """A brain that is here already gets the remote, and is merged with it. Nothing is pushed.

    `admit` sees the fetched index before anything here changes, and may refuse it.
    """
    context.home.prepare()
    draft = Brain(context, "state/cloning")
    with draft.sync_lock():
        durable.remove_tree(draft.path)
        os.makedirs(draft.path)
        try:
            return _clone(draft, remote, options, admit)
        finally:
            durable.remove_tree(draft.path)


def _clone(
    draft: Brain, remote: Remote, options: exchange.Options, admit: Callable[[Index], None]
) -> tuple[Brain, exchange.Outcome]:
    home = draft.home
    create(draft.path)
    remotes.attach(draft, remote)
    tip = Link(draft, "origin", remote, options.confirm is not None).fetch().get(draft.branch)
    with transaction(draft) as opened:
        snapshot = Snapshot.of(opened.git, tip)
        if tip is None or snapshot.blob_at(layout.INDEX_FILE) is None or _is_code(opened.git, remote, tip):
            hint = "On the machine that has the brain, run `gitbrain remote add URL` and `gitbrain sync` first."
            message = f"That repository holds no brain on its branch {remote.branch or MAIN}."
            raise GitbrainError("not-a-brain", message, hint)
        incoming.check_paths(opened.git, None, opened.git.tree_of(tip))
        admit(snapshot.index)
        with home.names_lock():
            brain = _place_for(draft.context, snapshot.index)
            draft.context.synced.add(brain.path)
            if is_new := not brain.exists:
                remotes.require_unused(brain, remote)
                came = exchange.flow(opened.git, None, tip)
                opened.advance(twins.parted(opened.git, tip, [None], home.author))
    if not is_new:
        name = remotes.add(brain, remote)
        if any(project.team for project in snapshot.index.projects):
            brain.note_team()
        for project in () if brain.is_shared else brain.read_index().projects:
            claims.keep_claims_at_home(Member(brain, project))
        outcomes = exchange.succeeded(exchange.sync(brain, options._replace(push=False)))
        return brain, outcomes[list(remotes.of(brain)).index(name)]
    with home.names_lock():
        os.makedirs(os.path.dirname(brain.path), exist_ok=True)
        durable.rename_folder(draft.path, brain.path)
        durable.sync_folders([os.path.dirname(brain.path)])
        for mark in (SEEN, UNSENT):
            brain.clear_mark(mark)
        Link(brain, "origin", remote, False).note_push()
    arrivals.check(brain)
    return brain, exchange.Outcome(remote, 0, came, {})


def _is_code(git: Git, remote: Remote, tip: str) -> bool:
    return bool(remote.branch) and incoming.holds_code(git, None, tip)


def _place_for(context: Context, index: Index) -> Brain:
    if index.is_shared:
        return shared_brain(context)
    if len(index.projects) != 1:
        raise incoming.wrong_remote("is neither a shared brain nor one project's", "Check the URL.")
    (project,) = index.projects
    registry = Registry(context)
    registry.require_complete()
    for member in registry.members:
        if member.project.id == project.id and not member.brain.is_shared:
            return member.brain
    if any(member.project.name == project.name and member.project.id != project.id for member in registry.members):
        hint = f"In this machine's {project.name}, run `gitbrain relabel {project.name}-2`, then clone again."
        raise Refused("name-clash", f"A different project here is already named {project.name}.", hint)
    return new_own_brain(context, project.name)
