"""Sync one brain with its remotes: commit hand edits, fetch, merge, push."""

import random
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from gitbrain.base.errors import GitbrainError, Refused
from gitbrain.git.objects import Git
from gitbrain.home.brain import FIRST_PUSH, HELD_REMOVAL, MAIN, PRUNE, PURGE_UNSENT, SYNC_FAILED, UNSENT, Brain
from gitbrain.merge import incoming
from gitbrain.merge.snapshot import Snapshot
from gitbrain.moves import arrivals
from gitbrain.records import layout
from gitbrain.store import journal, packs
from gitbrain.store.transaction import Transaction, transaction
from gitbrain.sync import absorbed, consent, disclosure, purge, remotes
from gitbrain.sync.deletions import Decisions, Held
from gitbrain.sync.merge import Merge, plan_merge
from gitbrain.sync.network import Link
from gitbrain.sync.remotes import Remote

_ATTEMPTS = 12

Flow = dict[str, dict[str, int]]
"""For each area's key, how many records were added, changed and removed."""
NO_RECORD = "project list"
"""A flow's only key when files changed but no record did, as when only index.yaml changed."""


class Options(NamedTuple):
    dry_run: bool = False
    push: bool = True
    confirm: Callable[[str, str], None] | None = None
    """Asks a person, where there is one. Git may then ask for a password too."""
    before_first_push: Callable[[Brain, Remote], None] | None = None
    """Says what it sends. None where nobody is listening."""


class Outcome(NamedTuple):
    remote: Remote | None
    hand_edits: int
    came: Flow
    went: Flow
    error: GitbrainError | None = None
    """Why this remote did not sync. The others may have."""


def sync(brain: Brain, options: Options) -> list[Outcome]:
    """One outcome for each remote, or one with no remote."""
    brain.context.synced.add(brain.path)
    try:
        collected = {} if options.dry_run else _collect_from_absorbed(brain, options)
        with brain.sync_lock():
            outcomes = _sync(brain, options)
        add_flow(outcomes[0].came, collected)
        has_failed = any(outcome.error for outcome in outcomes)
        if not (options.dry_run or has_failed):
            purge.spread(brain, options.confirm)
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
    for aside, absorber_id in absorbed.feeders(brain):
        try:
            succeeded(sync(aside, Options(push=options.push, confirm=options.confirm)))
            before = brain.head
            absorbed.collect(aside, brain, absorber_id)
            with Git(brain.git_dir) as git:
                add_flow(came, flow(git, before, str(git.head)))
        except consent.Waiting:
            raise
        except GitbrainError as error:
            advice = "If no machine writes there any more, delete that folder."
            brain.tell_once(f"An absorbed project's brain, {aside.path}, did not sync: {error.message} {advice}")
    return came


def _sync(brain: Brain, options: Options) -> list[Outcome]:
    brain.require_idle()
    if brain.branch != MAIN:
        hint = f'Run `git -C "{brain.path}" branch -m {MAIN}`.'
        raise Refused("side-branch", f"The brain's branch is {brain.branch}, and only {MAIN} is synced.", hint)
    from_template = Remote(url) if (url := remotes.from_template(brain)) else None
    if from_template and not options.dry_run:
        remotes.add(brain, from_template)
    if brain.has_news:
        arrivals.check(brain)
    decisions = Decisions(brain, None if options.dry_run else options.confirm)
    hand_edits = _commit_hand_edits(brain, decisions, options)
    links = [Link(brain, name, remote, options.confirm is not None) for name, remote in remotes.of(brain).items()]
    outcomes = [_tried(link, options, decisions) for link in links] or [Outcome(from_template, 0, {}, {})]
    # What came from a later remote has yet to reach the earlier ones.
    if any(outcome.came for outcome in outcomes[1:]) and not options.dry_run:
        for place, (link, first) in enumerate(zip(links[:-1], outcomes, strict=False)):
            if not first.error:
                again = _tried(link, options, decisions)
                add_flow(first.came, again.came)
                add_flow(first.went, again.went)
                outcomes[place] = first._replace(error=again.error)
    return [outcomes[0]._replace(hand_edits=hand_edits), *outcomes[1:]]


def _commit_hand_edits(brain: Brain, decisions: Decisions, options: Options) -> int:
    while True:
        try:
            with transaction(brain) as opened:
                if not options.dry_run:
                    _restore_lost_projects(opened)
                return decisions.adopt_hand_edits(opened, dry_run=options.dry_run)
        except Held as held:
            decisions.ask(held)


def _restore_lost_projects(opened: Transaction) -> None:
    if opened.restore_lost_projects():
        opened.brain.tell_once("An index.yaml had lost a project whose records were still there. It is back.")


def _tried(link: Link, options: Options, decisions: Decisions) -> Outcome:
    try:
        return _Exchange(link, options, decisions).run()
    except consent.Waiting:
        raise
    except GitbrainError as error:
        return Outcome(link.remote, 0, {}, {}, error)


class _Exchange:
    """One sync with one remote."""

    def __init__(self, link: Link, options: Options, decisions: Decisions) -> None:
        self._link, self._brain, self._options, self._decisions = link, link.brain, options, decisions
        self._came: Flow = {}
        self._is_announced = link.has_pushed and link.brain.mark(FIRST_PUSH) is None
        self._tries: Counter[str | None] = Counter()
        """The pushes tried, by the tip that the remote then had."""
        self._deadline = time.monotonic() + self._brain.home.setting("sync-timeout")

    def run(self) -> Outcome:
        link, brain, options = self._link, self._brain, self._options
        while True:
            tips = self._fetch()
            theirs = tips.get(MAIN)
            merged, must_force = self._take_in(tips)
            is_unseen = options.before_first_push is None and brain.mark(FIRST_PUSH) is not None
            if is_unseen or not options.push:
                return Outcome(link.remote, 0, self._came, {})
            if merged != theirs:
                merged = self._cleared_to_send(theirs, merged)
            with Git(brain.git_dir) as git:
                went = flow(git, theirs, merged)
            if options.dry_run:
                return Outcome(link.remote, 0, self._came, went)
            if merged == theirs or self._push(merged, tips, must_force):
                if brain.head == brain.ref(f"remotes/{link.name}/{MAIN}"):
                    brain.clear_mark(UNSENT)
                brain.clear_mark(PURGE_UNSENT)
                brain.clear_mark(FIRST_PUSH)
                packs.finish_pruning(brain)
                return Outcome(link.remote, 0, self._came, went)

    def _fetch(self) -> dict[str, str]:
        brain, link = self._brain, self._link
        tips = link.fetch(every_branch=not brain.read_index().purged or brain.mark(PURGE_UNSENT) is not None)
        if link.remote.branch and MAIN in tips:
            with Git(brain.git_dir) as git:
                if incoming.holds_code(git, brain.head, tips[MAIN]):
                    link.forget()
                    hint = "Run `gitbrain remote remove`, and add it again with a new branch, such as gitbrain."
                    raise incoming.wrong_remote(f"has code on its branch {link.remote.branch}", hint)
        return tips

    def _take_in(self, tips: dict[str, str]) -> tuple[str, bool]:
        """Merge what was fetched. Returns the commit to push, and whether it replaces a purged history."""
        brain, options = self._brain, self._options
        while True:
            try:
                with transaction(brain) as opened:
                    before = disclosure.keep_personal_here(opened, tips.get(MAIN), dry_run=options.dry_run)
                    merge = plan_merge(brain, opened.git, before, tips, self._decisions)
                    add_flow(self._came, flow(opened.git, before, merge.commit))
                    if options.dry_run:
                        opened.git.save()
                        return merge.commit, merge.must_force
                    if merge.commit != before:
                        self._advance(opened, merge)
                break
            except consent.Waiting:
                if options.dry_run or options.confirm is None:
                    raise
                consent.ask_consent(brain, options.confirm)
            except Held as held:
                if not options.dry_run:
                    brain.set_mark(HELD_REMOVAL, str(len(held.removed)))
                self._decisions.ask(held)
        brain.clear_mark(HELD_REMOVAL)
        if merge.commit == before:
            return before, merge.must_force
        arrivals.check(brain)
        return brain.head or merge.commit, merge.must_force

    def _advance(self, opened: Transaction, merge: Merge) -> None:
        if merge.purged is not None:
            purge.clear_the_way(self._brain, merge.purged)
        opened.advance(merge.commit, discarding=merge.purged is not None)
        consent.stop_waiting(self._brain)
        _restore_lost_projects(opened)

    def _cleared_to_send(self, theirs: str | None, merged: str) -> str:
        """The commit to push, once the user has been told, and has agreed, where that is needed."""
        brain, url, options = self._brain, self._link.remote.url, self._options
        while private := disclosure.unagreed(brain, url, theirs, merged):
            if options.dry_run:
                brain.context.warn("That would send a private project, so sync will first ask, at a terminal.")
                break
            disclosure.require_agreement(brain, url, private, options.confirm)
            merged = str(brain.head)
        if options.before_first_push and not self._is_announced:
            options.before_first_push(brain, self._link.remote)
            self._is_announced = True
        return merged

    def _push(self, merged: str, tips: dict[str, str], must_force: bool) -> bool:
        """Push. False if the fetch, merge and push must start again."""
        brain, theirs = self._brain, tips.get(MAIN)
        if self._link.push(merged, replacing=theirs if must_force else None):
            self._link.note_push()
            if must_force:
                brain.set_mark(PRUNE)  # The fetch brought the purged objects back.
                if others := sorted(tips.keys() - {MAIN}):
                    brain.tell_once(f"The purge does not reach the remote's other branches: {', '.join(others)}.")
            return True
        self._count_loss(theirs)
        if must_force or (pushed := self._race(merged)) is None:
            return False
        self._link.note_push()
        self._take_in({MAIN: pushed})
        return True

    def _race(self, ours: str) -> str | None:
        """Fetch, merge and push until a push wins, and return it. None where the merge needs more than that.

        Waiting for the brain's lock and updating its files would let a quicker machine win every time, so both
        are left until afterwards.
        """
        brain = self._brain
        while True:
            theirs = self._fetch().get(MAIN)
            with Git(brain.git_dir, scratch="race") as git:
                journal.clear_scratch(git)
                if theirs is None or Snapshot.of(git, theirs).index.purged != Snapshot.of(git, ours).index.purged:
                    return None
                if disclosure.says_team(git, theirs) and not brain.is_teams:
                    return None
                try:
                    merge = plan_merge(brain, git, ours, {MAIN: theirs}, self._decisions)
                except Held:
                    return None
                if merge.must_force or merge.purged is not None:
                    return None
                git.save()
            if self._link.push(merge.commit):
                return merge.commit
            self._count_loss(theirs)

    def _count_loss(self, theirs: str | None) -> None:
        """Count a rejected push, and wait a little, or give up. While the remote's tip keeps moving, others are
        just pushing first, so it is tried until the deadline.
        """
        tries = self._tries
        tries[theirs] += 1
        if tries[theirs] >= _ATTEMPTS or (tries.total() >= _ATTEMPTS and time.monotonic() > self._deadline):
            message = "The remote would not take the push: others kept pushing first, or its branch is locked."
            raise GitbrainError("push-failed", message, "Nothing was lost. Sync again.")
        time.sleep(random.uniform(0, 0.05 * tries[theirs]))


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
