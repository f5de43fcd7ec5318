"""Run one tool for one session, and bound what it says."""

from typing import Any, NamedTuple

from gitbrain.base.errors import BadInput, GitbrainError, from_os_error
from gitbrain.cache.warm import Warm
from gitbrain.home.home import Home
from gitbrain.mcp.tools import TOOLS
from gitbrain.output import safe
from gitbrain.projects import agents, placement

MOST_CHARACTERS = 12_000
NO_PROJECT = (
    "This session is in no project, so only global records are served. Ask the user to start it in the project's "
    "directory, to run `gitbrain init` here, or to pin one: `gitbrain install HOST --pin DIR`."
)
# The usual hints name options, which a tool does not have.
_HINTS = {
    "private-project": "No tool can do that. Keep it in this project, or leave it to the user.",
    "no-project": NO_PROJECT,
}


class Seat(NamedTuple):
    """Where a session is, and who."""

    directory: str | None
    pin: str | None
    caller: dict[str, str]
    warm: Warm | None = None
    started: float | None = None
    """When the server began, if the host's hooks may know its session better."""


def call(seat: Seat, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    """The text for the model, and whether it tells of a failure."""
    warnings: list[str] = []
    try:
        if name not in TOOLS:
            raise BadInput("usage", "There is no such tool.", f"The tools are: {', '.join(TOOLS)}.")
        with Home(warnings.append) as home:
            home.caller, home.warm = seat.caller, seat.warm
            home.caller = home.caller | (agents.caller_of_host(home, seat.started - 60) if seat.started else {})
            known = agents.whereabouts(home) if seat.started else None
            view = placement.view_for(home, seat.directory, seat.pin, known.now if known else None)
            text = "\n".join([*[NO_PROJECT] * view.is_nowhere, *TOOLS[name].run(view, arguments)])
    except (GitbrainError, OSError) as cause:
        error = from_os_error(cause) if isinstance(cause, OSError) else cause
        hint = _HINTS.get(error.code, error.hint)
        return safe.line(hint if hint == NO_PROJECT else f"{error.message} {hint}")[:MOST_CHARACTERS], True
    text = safe.text("\n".join([text, *(f"warning: {safe.line(warning)}" for warning in warnings)]))
    if len(text) > MOST_CHARACTERS:
        text = f"{text[: MOST_CHARACTERS - 40]}\nThe rest is cut. Ask for less."
    return text, False
