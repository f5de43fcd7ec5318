"""Sync the brains that a command covers, and report on it without naming projects that the caller may not see."""

from collections.abc import Callable
from typing import Any

from gitbrain.base.errors import GitbrainError, counted
from gitbrain.cache.filters import Filter
from gitbrain.home.brain import SYNC_FAILED, Brain, all_brains
from gitbrain.home.index import Project
from gitbrain.projects.view import View
from gitbrain.records.kind import GLOBAL
from gitbrain.sync import disclosure, exchange, remotes
from gitbrain.sync.remotes import Remote

Report = dict[str, Any]


def brains_in_use(view: View, every: bool) -> list[Brain]:
    # A project that another machine absorbed may still have its brain here, with changes to send.
    absorbed = [m.brain for m in view.resolution.registry.members if m.project.id in view.ids[1:]]
    mine = [*absorbed, view.member.brain] if not every and view.member else []
    return all_brains(view.context) if every else [b for b in dict.fromkeys([*mine, view.shared]) if b.exists]


def sync(
    view: View, brains: list[Brain], *, dry_run: bool = False, confirm: Callable[[str, str], None] | None = None
) -> tuple[list[Report], GitbrainError | None]:
    """One brain's failure does not stop the others. Also returns the first failure."""
    reports: list[Report] = []
    failures: list[GitbrainError] = []
    for brain in brains:
        notices: list[str] = []

        def announce(brain: Brain, remote: Remote, notices: list[str] = notices) -> None:
            for notice in _first_push(view, brain, remote, confirm is not None):
                notices.append(notice)
                view.context.warn(notice)

        name = name_of(view, brain, confirm is not None)
        try:
            outcomes = exchange.sync(brain, exchange.Options(dry_run, confirm=confirm, before_first_push=announce))
        except GitbrainError as error:
            outcomes = [exchange.Outcome(None, 0, {}, {}, error)]
        for outcome in outcomes:
            failure = outcome.error
            if failure and name is None:
                failure = GitbrainError(
                    failure.code, "A private project's brain could not sync.", "Sync at a terminal."
                )
                reports.append({"brain": None} | failure.to_json())
            elif name is not None:
                report = describe(view, brain, name, outcome, confirm is not None) | {"notices": notices}
                reports.append(report | (failure.to_json() if failure else {}))
            failures += filter(None, [failure])
    for later in failures[1:]:
        view.context.warn(f"Also: {later.message} {later.hint}")
    return reports, next(iter(failures), None)


def describe(view: View, brain: Brain, name: str, outcome: exchange.Outcome, at_terminal: bool) -> Report:
    labels = {GLOBAL: GLOBAL} | {project.id: project.name for project in _nameable(view, brain, at_terminal)}
    labels |= dict.fromkeys(view.ids, str(view.name))
    came, went = (_labelled(flow, labels | {exchange.NO_RECORD: exchange.NO_RECORD}) for flow in outcome[2:4])
    return {"brain": name, **where(outcome.remote), "hand_edits": outcome.hand_edits, "came": came, "went": went}


def where(remote: Remote | None) -> Report:
    branch = {"branch": remote.branch} if remote and remote.branch else {}
    return {"remote": remotes.shown(remote.url) if remote else None, **branch}


def _labelled(flow: exchange.Flow, labels: dict[str, str]) -> exchange.Flow:
    """Label the counts. Areas that may not be named are lumped together, so that a push never looks like no change."""
    total: exchange.Flow = {}
    for key, counts in flow.items():
        exchange.add_flow(total, {labels.get(key, "notes" if key.startswith("notes-") else "other projects"): counts})
    return total


def states(view: View, *, every: bool) -> list[Report]:
    """Where each brain stands, as far as this machine knows without asking its remote."""
    found = []
    for brain in brains_in_use(view, every):
        urls = remotes.of(brain)
        is_ahead = any(brain.head != brain.ref(f"remotes/{name}/{brain.branch}") for name in urls)
        state = "changes to send" if is_ahead else "in step" if urls else "no remote"
        state = "purge waiting" if brain.awaited else "failed" if brain.mark(SYNC_FAILED) is not None else state
        report = {"name": name_of(view, brain, every), "is_shared": brain.is_shared, "state": state}
        found.append(report | {"remotes": list(map(str, urls.values()))})
    return found


def name_of(view: View, brain: Brain, at_terminal: bool) -> str | None:
    """None for the brain of a private project that the reader has no right to hear of."""
    if brain.is_shared:
        return "shared"
    nameable = _nameable(view, brain, at_terminal)
    return nameable[0].name if nameable else None if brain.read_index().projects else "purged"


def _nameable(view: View, brain: Brain, at_terminal: bool) -> list[Project]:
    projects = (project for project in brain.read_index().projects if not project.away)
    return [project for project in projects if at_terminal or not project.private or project.id in view.ids]


def _first_push(view: View, brain: Brain, remote: Remote, at_terminal: bool) -> list[str]:
    names = [f"{p.name} (private)" if p.private else p.name for p in _nameable(view, brain, at_terminal)]
    if not brain.is_shared and not names:
        return ["A first push sends a private project's records and history. The remote's readers can read them."]
    what = [f"{'projects' if len(names) > 1 else 'project'} {', '.join(names)}"] if names else []
    if not brain.is_shared and (remote.branch or brain.is_teams):
        held = view.gather(
            lambda cache: [(kind, cache.how_many(Filter(kind, live_only=False))) for kind in cache.kinds_held()],
            brain.areas(),
        )
        counts = [f"{kind.folder} {n}" for kind, n in held if not (kind.is_personal and brain.is_teams)]
        what[0] += f" ({', '.join(counts) or 'no records yet'})"
    if brain.is_shared:
        count = view.ask(lambda caches: caches[0].count("1", []), [brain.global_area()])
        what += [counted(count, "global record"), "all notes", "any private project that you agree to send"]
    if gone := disclosure.only_in_history(brain):
        what.append(f"{counted(gone, 'record')} that only history holds (deleted, undone or moved out)")
    readers = "Anyone who can read the remote can read them, private projects included."
    if remote.branch:
        readers = "Whoever can read that repository's code can then read the brain."
    summary = f"The first push to {remote} sends, with their history: {'; '.join(what)}. {readers}"
    return [summary, *(disclosure.personal_in_history(brain) if remote.branch or brain.is_teams else ())]
