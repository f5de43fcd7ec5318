"""The few moments at which a memory is likely: a failing command has been mended, or the user corrects the agent."""

import re
import time
from typing import NamedTuple

from gitbrain.base.text import digest
from gitbrain.cache import terms
from gitbrain.cache.filters import Filter
from gitbrain.moments.moment import Moment
from gitbrain.past import logs
from gitbrain.past.commands import Run
from gitbrain.past.corrections import is_correction
from gitbrain.past.failures import names_a_cause
from gitbrain.past.shown import NUDGE
from gitbrain.projects.view import View
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.kinds.utterance import UTTERANCE
from gitbrain.records.record import Record

_MOST_IN_A_SESSION, _MOST_FILES = 2, 5
_STRUGGLE = 3
"""How many failures make a fix hard won."""
_LATELY_NS = 30 * 60 * 10**9
_CHORES = r"lint|fmt|format|ruff|black|flake8|prettier|clippy|vet|mypy|tsc|typecheck|^(?:git|gh|rm|mkdir|cp|mv)\b"
"""Commands whose failure is a chore, or has nothing to do with the edits that follow."""
_SLIP = (
    r"SyntaxError|IndentationError|NameError|syntax error"
    r"|cannot find (?:symbol|name|value)|\[build failed\]|error TS\d|error\[E\d"
    r"|\.go:\d+:\d+: |:\d+:\d+: error: |CONFLICT \("
)
"""What a compiler says of a half-made edit, or git of a merge. Mending that teaches nothing."""
_TEST_FILE = r"(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$"


class Nudge(NamedTuple):
    id: str
    files: list[str]
    command: str = ""
    """Empty for a correction."""


def after_prompt(view: View, moment: Moment, is_known: bool) -> Nudge | None:
    """`is_known` if a memory matches the prompt."""
    if is_known or not is_correction(moment.text) or not (id := _next_id(view, moment)):
        return None
    said = terms.gist(moment.text)
    for record in _stored_since(view, time.time_ns() - _LATELY_NS):
        held = terms.gist(f"{record.title} {record.body[:1000]}")
        if 2 * len(said & held) >= min(len(said), len(held)):
            return None
    return Nudge(id, _edited(logs.of_this_session(view, "edited")[-_MOST_FILES:]))


def after_command(view: View, moment: Moment, runs: list[Run], errors: list[str], is_known: bool) -> Nudge | None:
    """Note a failure, or see whether this run ends one. `is_known` if a memory matches the error."""
    names = {digest(name): name for name in (run.name for run in runs if not run.only_looks)}
    names = {key: name for key, name in names.items() if not re.search(_CHORES, name)}
    if not (names and view.home.setting("nudges") and view.home.setting("recap-days")):
        return None
    if errors or moment.has_failed:
        is_news = not (is_known or re.search(_SLIP, moment.text[-20_000:]))
        has_cause = any(map(names_a_cause, errors))
        logs.append(view, {"ran": list(names), "failed": time.time_ns(), "is_news": is_news, "has_cause": has_cause})
        return None
    if not (key := next((key for key in names if _has_failed(logs.of_this_session(view, "ran"), key)), None)):
        return None
    events = logs.of_this_session(view, "at")
    logs.append(view, {"ran": list(names)})
    passes = [place for place, event in enumerate(events) if key in event.get("ran", ()) and "failed" not in event]
    since = events[passes[-1] + 1 :] if passes else events
    failures = [place for place, event in enumerate(since) if key in event.get("ran", ()) and event["is_news"]]
    if not failures or not (mended := _edited(since[failures[0] :])):
        return None
    # A test that fails on a change in hand, or that had to follow one, is ordinary work.
    has_cause = any(since[place]["has_cause"] for place in failures)
    follows_edits = bool(_edited(since[: failures[0]]))
    if all(re.search(_TEST_FILE, file) for file in mended) and (follows_edits or not has_cause):
        return None
    if follows_edits and not has_cause and len(failures) < _STRUGGLE:
        return None
    if _stored_since(view, since[failures[0]]["failed"]) or not (id := _next_id(view, moment)):
        return None
    return Nudge(id, mended, view.context.redactor().text(names[key]))


def _has_failed(events: list[logs.Event], key: str) -> bool:
    return next(("failed" in event for event in reversed(events) if key in event["ran"]), False)


def _edited(events: list[logs.Event]) -> list[str]:
    return list(dict.fromkeys(name for event in reversed(events) for name in event.get("edited", ())))[:_MOST_FILES]


def _next_id(view: View, moment: Moment) -> str | None:
    if moment.to.subagent or not view.home.setting("nudges"):
        return None
    others = (event for event in logs.of_this_session(view, "shown") if event.get("call") != moment.to.call)
    given = {id for event in others for id in event["shown"] if id.startswith(f"{NUDGE} ")}
    return f"{NUDGE} {len(given) + 1}" if len(given) < _MOST_IN_A_SESSION else None


def _stored_since(view: View, moment_ns: int) -> list[Record]:
    """The memories and captured words that were written, or said again, since then."""
    wanted = (Filter(kind, no_imports=True, written_since=moment_ns) for kind in (MEMORY, UTTERANCE))
    return [stored.record for one in wanted for stored in view.stored(one)]
