"""What hooks have learned of each agent session: where it began, where it is, and which process hosts it.

A host starts its hooks, its MCP server and its shell apart, and only the hooks are told.
"""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from gitbrain.base import durable
from gitbrain.home.home import Home
from gitbrain.records.record import digest

_SHELLS = (b"sh", b"bash", b"dash", b"zsh", b"fish", b"ash")
_KEPT_SECONDS = 7 * 86400


class Whereabouts(NamedTuple):
    start: str
    now: str
    private_project: str | None
    """The id of the project where it began, if that is private."""


def whereabouts(home: Home) -> Whereabouts | None:
    """Of the caller's session."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        return Whereabouts(*json.loads(durable.read_bytes(_session_path(home)) or b""))
    return None


def note_whereabouts(home: Home, found: Whereabouts) -> None:
    if "session" in home.caller and found != whereabouts(home):
        durable.replace(_session_path(home), json.dumps(found).encode(), durable=False)


def note_host(home: Home, *, is_asked_only: bool = False) -> None:
    """Say which session the host process now has. With `is_asked_only`, only if its server has asked."""
    if not is_asked_only or os.path.exists(_host_path(home)):
        durable.replace(_host_path(home), json.dumps(home.caller).encode(), durable=False)


def ask_host(home: Home) -> None:
    """For a server as it starts: have the hooks tell of new sessions, even while there is no project."""
    if os.path.isdir(home.path) and not os.path.exists(_host_path(home)):
        with suppress(OSError):
            durable.replace(_host_path(home), b"{}", durable=False)


def caller_of_host(home: Home, since: float) -> dict[str, str]:
    """What the host process last told a hook. A note from before `since` is of an earlier process."""
    with suppress(OSError, ValueError):
        if os.path.getmtime(path := _host_path(home)) >= since:
            return dict(json.loads(durable.read_bytes(path) or b""))
    return {}


def expire(home: Home) -> None:
    for name in durable.names_in(_folder(home)):
        with suppress(FileNotFoundError):
            if os.path.getmtime(path := os.path.join(_folder(home), name)) < time.time() - _KEPT_SECONDS:
                os.remove(path)


def _folder(home: Home) -> str:
    return os.path.join(home.state, "agents")


def _session_path(home: Home) -> str:
    return os.path.join(_folder(home), f"session-{digest(home.caller['session'])}")


def _host_path(home: Home) -> str:
    """The host is the nearest process above that is no shell: some shells stay, as a hook's parent, and some do not."""
    process = os.getppid()
    with suppress(OSError):
        while status := durable.read_bytes(f"/proc/{process}/stat"):
            name, _, rest = status.partition(b"(")[2].rpartition(b")")
            if name not in _SHELLS:
                break
            process = int(rest.split()[1])
    return os.path.join(_folder(home), f"process-{process}")
