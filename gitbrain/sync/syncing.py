"""Sync one brain with its remotes: commit hand edits, fetch, merge, push."""

import random
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from gitbrain.errors import GitbrainError, counted
from gitbrain.projects import arrivals
from gitbrain.store import gitprogram, layout, packing, status
from gitbrain.store.brain import PRUNE, PURGE_UNSENT, SYNC_FAILED, UNSENT, Brain
from gitbrain.store.git import Git
from gitbrain.store.merge import incoming, trees
from gitbrain.store.rewrite import Rewriter
from gitbrain.store.snapshot import Snapshot
from gitbrain.store.transaction import Transaction, transaction
from gitbrain.sync import collecting, consent, purging, remotes
from gitbrain.sync.network import Link

_ATTEMPTS = 12
_EMPTYING_VERBS = ("undo", "purge", "unshare", "absorb", "follow")

Flow = dict[str, dict[str, int]]
"""For each area's key, how many records were added, changed and removed."""
NO_RECORD = "project list"
"""Stands for an area in a flow that holds no record."""


class Options(NamedTuple):
    dry_run: bool = False
    push: bool = True
    confirm: Callable[[str, str], None] | None = None
    """Asks a person, where there is one. Git may then ask for a password too."""
    before_first_push: Callable[[Brain, str], None] = lambda brain, url: None


class Outcome(NamedTuple):
    url: str | None
    hand_edits: int
    came: Flow
    went: Flow
    error: GitbrainError | None = None
    """Why this remote did not sync. The others may have."""


def sync(brain: Brain, options: Options) -> list[Outcome]:
    """One outcome for each remote, or one with no URL."""
    brain.home.is_syncing = True
    try:
        collected = {} if options.dry_run else _collect_from_absorbed(brain, options)
        with brain.sync_lock():
            outcomes = _sync(brain, options)
        add_flow(outcomes[0].came, collected)
        has_failed = any(outcome.error for outcome in outcomes)
        if not (options.dry_run or has_failed):
            purging.spread(brain, options.confirm)
    except GitbrainError:
        if not options.dry_run:
            brain.set_mark(SYNC_FAILED)
        raise
    if not options.dry_run:
        (brain.set_mark if has_failed else brain.clear_mark)(SYNC_FAILED)
    return outcomes


def succeeded(outcomes: list[Outcome]) -> list[Outcome]:
    """The same outcomes, unless there is a failure to raise."""
    for error in filter(None, (outcome.error for outcome in outcomes)):
        raise error
    return outcomes


def _collect_from_absorbed(brain: Brain, options: Options) -> Flow:
    came: Flow = {}
    for aside, absorber_id in collecting.feeders(brain):
        try:
            succeeded(sync(aside, Options(push=options.push, confirm=options.confirm)))
            before = brain.head
            collecting.collect(aside, brain, absorber_id)
            with Git(brain.git_dir) as git:
                add_flow(came, flow(git, before, str(git.head)))
        except consent.Waiting:
            raise
        except GitbrainError as error:
            advice = "If no machine writes there any more, delete that folder."
            brain.home.warn(f"An absorbed project's brain, {aside.path}, did not sync: {error.message} {advice}")
    return came


def _sync(brain: Brain, options: Options) -> list[Outcome]:
    if (url := remotes.from_template(brain)) and not options.dry_run:
        remotes.add(brain, url)
    with transaction(brain) as opened:
        opened.adopt(status.uncommitted(brain, opened.git))
        hand_edits = opened.hand_edit_count
        if hand_edits and not options.dry_run:
            opened.commit("sync", "brain")
    links = [Link(brain, name, url, options.confirm is not None) for name, url in remotes.of(brain).items()]
    outcomes = [_tried(link, options) for link in links] or [Outcome(url, 0, {}, {})]
    # What came from a later remote has yet to reach the earlier ones.
    if any(outcome.came for outcome in outcomes[1:]) and not options.dry_run:
        for place, (link, first) in enumerate(zip(links[:-1], outcomes, strict=False)):
            if not first.error:
                again = _tried(link, options)
                add_flow(first.came, again.came)
                add_flow(first.went, again.went)
                outcomes[place] = first._replace(error=again.error)
    return [outcomes[0]._replace(hand_edits=hand_edits), *outcomes[1:]]


def _tried(link: Link, options: Options) -> Outcome:
    try:
        return _with_remote(link, options)
    except consent.Waiting:
        raise
    except GitbrainError as error:
        return Outcome(link.url, 0, {}, {}, error)


def _with_remote(link: Link, options: Options) -> Outcome:
    brain = link.brain
    came: Flow = {}
    has_pushed = link.has_pushed
    # A try that another machine won does not count, since that one's progress shows that the remote works.
    tries: Counter[str | None] = Counter()
    deadline = time.monotonic() + brain.home.setting("sync-timeout")
    while max(tries.values(), default=0) < _ATTEMPTS and (tries.total() < _ATTEMPTS or time.monotonic() < deadline):
        tips = link.fetch(every_branch=not brain.read_index().purged or brain.mark(PURGE_UNSENT) is not None)
        theirs = tips.get(brain.branch)
        tries[theirs] += 1
        try:
            with transaction(brain) as opened:
                before = opened.head
                merged, must_force = _take_in(opened, theirs, tips, options)
                add_flow(came, flow(opened.git, before, merged))
                went = flow(opened.git, theirs, merged)
        except consent.Waiting:
            if options.dry_run or options.confirm is None:
                raise
            consent.ask_consent(brain, options.confirm)
            continue
        if not options.dry_run and merged != before:
            arrivals.check(brain)
            merged = brain.head or merged
        if merged != theirs and options.push and not has_pushed:
            options.before_first_push(brain, link.url)
            has_pushed = True
        if options.dry_run or not options.push:
            return Outcome(link.url, 0, came, went if options.push else {})
        if merged == theirs or link.push(merged, replacing=theirs if must_force else None):
            if merged != theirs:
                link.note_push()
            if brain.head == merged:
                brain.clear_mark(UNSENT)
            if must_force:
                brain.set_mark(PRUNE)  # The fetch brought the purged objects back.
                if others := sorted(tips.keys() - {brain.branch}):
                    brain.home.warn(f"The purge does not reach the remote's other branches: {', '.join(others)}.")
            brain.clear_mark(PURGE_UNSENT)
            packing.finish_pruning(brain)
            return Outcome(link.url, 0, came, went)
        time.sleep(random.uniform(0, 0.05 * min(tries.total(), _ATTEMPTS)))
    message = "The remote would not take the push: others kept pushing first, or its branch is locked."
    raise GitbrainError("push-failed", message, "Nothing was lost. Sync again.")


def _take_in(opened: Transaction, theirs: str | None, tips: dict[str, str], options: Options) -> tuple[str, bool]:
    """Merge what was fetched. Returns the commit to push, and whether it replaces a purged history."""
    git, brain, ours = opened.git, opened.brain, opened.head
    assert ours
    if theirs == ours:
        return ours, False
    mine = Snapshot.of(git, ours)
    if theirs is None:
        for tip in tips.values():
            incoming.check(mine, Snapshot.of(git, tip), is_related=False)
        return ours, False
    bases = gitprogram.merge_bases(git.git_dir, ours, theirs)
    other = Snapshot.of(git, theirs)
    if bases != [theirs]:
        incoming.check(mine, other, is_related=bool(bases))
    fetched = theirs
    if tombstones := mine.index.purged | other.index.purged:
        rewriter = Rewriter(git, tombstones)
        ours, theirs = (
            rewriter.newer_history(tip, gitprogram.commits_between(git.git_dir, known, tip))
            for known, tip in ((theirs, ours), (ours, theirs))
        )
        if ours != opened.head and (news := tombstones - mine.index.purged):
            consent.require_consent(brain, news)
        if (ours, theirs) != (opened.head, fetched):
            git.save()
            bases = gitprogram.merge_bases(git.git_dir, ours, theirs)
    was_emptied = bases not in ([], [theirs]) and _was_emptied(git, bases[0], theirs)
    if was_emptied:
        brain.home.warn("The remote was emptied. Nothing is deleted here, and its records are put back.")
    if bases == [theirs]:
        merged = ours
    elif bases == [ours] and not was_emptied:
        merged = theirs
    else:
        sides = git.tree_of(ours), git.tree_of(theirs)
        tree = trees.merge_trees(git, None, *sides) if was_emptied else trees.merge_commits(git, ours, theirs, bases)
        count = counted(len(dict(git.differences(git.tree_of(ours), tree))), "file")
        merged = git.commit_tree(tree, [ours, theirs], f"merge [brain] {count} from the remote\n", brain.home.author)
    if not options.dry_run and merged != opened.head:
        is_purge = ours != opened.head
        if is_purge:
            purging.clear_the_way(brain, tombstones - mine.index.purged)
        opened.advance(merged, discarding=is_purge)
        consent.stop_waiting(brain)
    return merged, theirs != fetched


def _was_emptied(git: Git, base: str, theirs: str) -> bool:
    """True if the remote lost its index, or every record, by anything but a command that means to."""
    names = git.listing(git.tree_of(theirs)).keys()
    if layout.INDEX_FILE not in names:
        return True
    if names & {"projects", "global", "notes"} or sum(1 for path, *_ in git.files(base) if layout.kind_at(path)) < 2:
        return False
    commits = map(git.read_commit, gitprogram.commits_between(git.git_dir, base, theirs))
    return not any(commit.message.decode(errors="replace").startswith(_EMPTYING_VERBS) for commit in commits)


def flow(git: Git, old: str | None, new: str) -> Flow:
    before, after = Snapshot.of(git, old), Snapshot.of(git, new)
    versions: dict[tuple[str, str], list[str | None]] = {}
    for path, blobs in git.differences(before.tree, after.tree):
        for side, (snapshot, blob) in enumerate(zip((before, after), blobs, strict=True)):
            # By the path within the area, so that a renamed project's records do not all count.
            if blob and layout.kind_at(path) and (place := snapshot.place_of(path)):
                versions.setdefault((place.key, place.path), [None, None])[side] = blob
    counts: Flow = {}
    for (key, _), (was, now) in versions.items():
        if was != now:
            add_flow(counts, {key: {"changed" if was and now else "added" if now else "removed": 1}})
    return counts or ({NO_RECORD: {"changed": 1}} if before.tree != after.tree else {})


def add_flow(total: Flow, more: Flow) -> None:
    for key, counts in more.items():
        for action, count in counts.items():
            total.setdefault(key, {})[action] = total.get(key, {}).get(action, 0) + count
