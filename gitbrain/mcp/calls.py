"""Run one tool for one session, and bound what it says."""

from typing import Any, NamedTuple

from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.cache.warm import Warm
from gitbrain.home.caller import Caller
from gitbrain.mcp.tools import TOOLS
from gitbrain.output import safe
from gitbrain.session import open_session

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


class Client(NamedTuple):
    """Who calls, and from where."""

    home: str
    directory: str | None
    pin: str | None
    caller: Caller
    now: str | None = None
    """The agent's current directory, which may differ from the one that it started in."""
    warm: Warm | None = None


def call(client: Client, name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
    """The text for the model, and whether it tells of a failure."""
    warnings: list[str] = []
    try:
        if name not in TOOLS:
            raise BadInput("usage", "There is no such tool.", f"The tools are: {', '.join(TOOLS)}.")
        with open_session(
            client.home,
            client.directory,
            client.caller,
            now=client.now,
            pin=client.pin,
            warn=warnings.append,
            warm=client.warm,
        ) as view:
            opening = [NO_PROJECT] if view.is_nowhere else []
            text = "\n".join([*opening, *TOOLS[name].run(view, arguments)])
    except GitbrainError as error:
        hint = _HINTS.get(error.code, error.hint)
        return safe.line(hint if hint == NO_PROJECT else f"{error.message} {hint}")[:MOST_CHARACTERS], True
    text = safe.text("\n".join([text, *(f"warning: {safe.line(warning)}" for warning in warnings)]))
    if len(text) > MOST_CHARACTERS:
        text = f"{text[: MOST_CHARACTERS - 40]}\nThe rest is cut. Ask for less."
    return text, False
