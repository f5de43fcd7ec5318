"""What the brief says of syncing. Reads only small files, and imports nothing heavy."""

import time
from collections.abc import Iterator

from gitbrain.base.errors import counted
from gitbrain.base.text import digest
from gitbrain.home import wishes
from gitbrain.home.brain import (
    AWAITING,
    BEFORE_REMOVAL,
    FIRST_PUSH,
    HELD_REMOVAL,
    SYNC_FAILED,
    TEAM_FILE,
    UNSENT,
    Brain,
)
from gitbrain.projects.view import View

_LONG_WAIT_DAYS = 1
_BRIEF_SYNC_SECONDS = 60


def alerts(view: View) -> Iterator[tuple[str, str]]:
    """Each alert's text, and the command that answers it."""
    yield from _split_in_two(view)
    yield from _unjoined_team(view)
    for brain in _brains(view):
        whose = "the shared brain" if brain.is_shared else "this project's brain"
        if brain.mark(AWAITING):
            yield f"A purge from another machine hides records of {whose}, and waits for a person", "gitbrain sync"
        elif brain.mark(BEFORE_REMOVAL) or (brain.mark(HELD_REMOVAL) or "").isdigit():
            yield (
                f"Git has removed many records from {whose} or its remote, and sync holds that back",
                "gitbrain doctor",
            )
        elif brain.mark(SYNC_FAILED) is not None:
            yield f"The last sync of {whose} failed", "gitbrain sync"
        elif brain.mark(FIRST_PUSH) is not None:
            yield "Nothing is sent to this project's remote until the user has seen the first push", "gitbrain sync"
        elif (days := _days_unsent(brain)) >= _LONG_WAIT_DAYS:
            yield f"Changes to {whose} have waited {counted(days, 'day')} to be synced", "gitbrain sync"


def how_to_join(view: View) -> list[str]:
    return [f"{text}: {command}" for text, command in (*_split_in_two(view), *_unjoined_team(view))]


def _split_in_two(view: View) -> Iterator[tuple[str, str]]:
    """The alert for a project that has its own brain here, and is in the shared one too."""
    members = view.resolution.registry.members
    if len({member.brain.is_shared for member in members if member.project.id in view.ids[:1]}) > 1:
        text = "Another machine shared this project, and what it stores there is out of sight here. To join it"
        yield text, "gitbrain share --apply"


def _unjoined_team(view: View) -> Iterator[tuple[str, str]]:
    """The remote is not quoted, since anyone may have written it."""
    site, member = view.resolution.site, view.member
    request = site.request
    if not (request and request.remote and site.places[request.depth] == view.resolution.place):
        return
    if member and member.brain.mark(TEAM_FILE) not in (None, request.team_key):
        text = "brain.json now names another remote than this project syncs with. To follow it, if the user agrees"
        yield text, "gitbrain remote remove, then gitbrain init --join"
    elif not member or not (member.brain.has_remote or digest(request.name) in member.project.declined):
        yield (
            "This checkout's brain.json names a team brain. To fetch it and join, if the user agrees",
            "gitbrain init --join",
        )


def ask_for_sync(view: View) -> None:
    """With auto-sync on, a brief starts one, so that the session soon sees what other machines wrote."""
    for brain in _brains(view) if view.home.setting("auto-sync") else ():
        if time.time() - (brain.mark_time("brief-sync") or 0) > _BRIEF_SYNC_SECONDS:
            brain.set_mark("brief-sync")
            wishes.wish(brain, wishes.SYNC)


def _brains(view: View) -> list[Brain]:
    return list(dict.fromkeys(area.brain for area in view.own + view.common))


def _days_unsent(brain: Brain) -> int:
    since = brain.mark_time(UNSENT)
    # A plain git push leaves the mark behind.
    if since and any(brain.head != brain.ref(f"remotes/{name}/{brain.branch}") for name in brain.remote_names):
        return int((time.time() - since) // 86400)
    return 0
