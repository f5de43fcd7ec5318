"""What each session was asked, what came of it, and which of the project's files it edited."""

import os
import re
from collections.abc import Iterator

from gitbrain.base.errors import GitbrainError, Refused
from gitbrain.base.text import shorten
from gitbrain.past import logs
from gitbrain.past.turns import Work, account
from gitbrain.projects import paths
from gitbrain.projects.view import View
from gitbrain.records.entry import Standing
from gitbrain.records.record import Record, derived_id

_PROMPT_WIDTH, _OUTCOME_WIDTH = 300, 300
_REDACTED_WIDTH = 20_000
_MOST_ASKED, _MOST_FILES = 10, 30
_CLOSING_OFFER = (
    r"(?i)let me know|(?:would|do) you (?:like|want)|want me to|(?:shall|should) I\b|anything else|is there any"
)


class Recap(Work):
    """The summary of one session."""

    def __init__(self, key: str, events: list[logs.Event], standing: Standing) -> None:
        asked = list(dict.fromkeys(str(event["asked"]) for event in reversed(events) if "asked" in event))[::-1]
        edited = list(dict.fromkeys(str(name) for event in reversed(events) for name in event.get("edited", ())))
        asked = asked if len(asked) <= _MOST_ASKED else [asked[0], *asked[1 - _MOST_ASKED :]]
        # A reply from before the last request is no outcome of it.
        outcome = next(
            (event.get("outcome") for event in reversed(events) if event.keys() & {"asked", "outcome"}), None
        )
        lines = account(outcome=outcome, edited=edited[:_MOST_FILES]).splitlines()
        lines += (f"Before that: {text}" for text in asked[-2::-1])
        last = events[-1]
        fields = {"id": derived_id(key), "title": asked[-1] if asked else "Files were edited", "created": last["at"]}
        super().__init__(Record(fields, "\n".join(lines)), "recap", standing, outcome)
        self.session: str | None = last.get("session")
        self.agent: str | None = last.get("agent")
        self.asked, self.edited = asked, edited
        self.moments = sorted({str(event["at"])[:10]: str(event["at"]) for event in events}.values())
        """The time of its last event on each day that it worked."""


def note_prompt(view: View, prompt: str) -> None:
    if view.member and view.home.setting("recap-days"):
        asked = shorten(_cleaned(view, prompt[:_REDACTED_WIDTH]), _PROMPT_WIDTH)
        logs.append(view, {"asked": asked, **view.context.caller.signature})


def note_reply(view: View, reply: str) -> None:
    if view.member and view.home.setting("recap-days") and reply.strip():
        outcome = ending_of(_cleaned(view, reply[-_REDACTED_WIDTH:]), _OUTCOME_WIDTH)
        logs.append(view, {"outcome": outcome, **view.context.caller.signature})


def note_edits(view: View, names: list[str]) -> None:
    """`names` are from `in_project`."""
    if view.member and view.home.setting("recap-days") and names:
        redacted = list(map(view.context.redactor().text, names[:_MOST_FILES]))
        logs.append(view, {"edited": redacted, **view.context.caller.signature})


def ending_of(reply: str, width: int) -> str:
    """The last whole sentences that fit, less code and a closing offer such as "Shall I commit?"."""
    prose = re.sub(r"(?s)```.*?```|\*\*", "", reply).strip() or reply
    sentences = [" ".join(part.split()) for part in re.split(r"(?<=[.!?])\s+(?=[A-Z`])|\n", prose) if part.strip()]
    while len(sentences) > 1 and re.match(_CLOSING_OFFER, sentences[-1]):
        sentences.pop()
    ending = sentences.pop() if sentences else ""
    while sentences and len(sentences[-1]) + len(ending) < width:
        ending = f"{sentences.pop()} {ending}"
    return ending if len(ending) <= width else "…" + ending[1 - width :].split(" ", 1)[-1]


def _cleaned(view: View, text: str) -> str:
    # Redacted before it is cut, or half a secret would stay.
    redacted = view.context.redactor().text(text.encode(errors="replace").decode())
    return paths.without_outside(view.resolution.place.directory, redacted)


def recaps(view: View, *, here_only: bool = False) -> Iterator[Recap]:
    """The latest first."""
    tree, here_only = logs.tree_key(view), here_only and view.has_files
    sessions: dict[str, list[logs.Log]] = {}
    for log in logs.logs(view) if view.home.setting("recap-days") else ():
        if log.tree == tree or not here_only:
            sessions.setdefault(log.session, []).append(log)
    for found in sorted(sessions.values(), key=lambda found: _modified(found[-1]), reverse=True):
        events = [event for event in logs.events(found) if event.keys() & {"asked", "edited", "outcome"}]
        if any("outcome" not in event for event in events):
            yield Recap(found[0].session, events, Standing(view.own[0].label, "live", view.clock))


def find(view: View, id: str | None) -> Recap:
    """Find a recap by the start of its id or session name. With no `id`, the latest in this work tree."""
    for recap in recaps(view, here_only=not id):
        if not id or recap.id.startswith(id) or (recap.session or "").startswith(id):
            return recap
    raise GitbrainError("not-found", "There is no such recap.", "See `gitbrain recap`. Hooks write them.")


def in_project(view: View, path: str) -> str | None:
    """The path from the project's root. None if it is outside, ignored, in .git, or in a nested project or checkout."""
    if not path.isprintable():
        return None
    root = view.resolution.place.directory
    name = paths.within(root, os.path.join(view.directory, os.path.expanduser(path)))
    if name is None or name == "." or name.split("/")[0] == ".git":
        return None
    folder = os.path.dirname(os.path.join(root, name))
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    if folder == view.directory:
        return name
    try:
        return name if view.at(folder).resolution.place.directory == root else None
    except Refused:
        return None


def _modified(log: logs.Log) -> float:
    return os.path.getmtime(log.path) if os.path.exists(log.path) else 0
