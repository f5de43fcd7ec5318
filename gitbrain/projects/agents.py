"""What hooks have learned of each agent session: where it began, where it is, and which process hosts it.

A host runs its hooks, its MCP server and its shell as separate processes, and tells only the hooks these things.
"""

import json
import os
import sys
import time
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from gitbrain.base import durable
from gitbrain.base.text import digest
from gitbrain.home.caller import Caller
from gitbrain.home.home import Home
from gitbrain.records.fields import Event

_SHELLS = (b"sh", b"bash", b"dash", b"zsh", b"fish", b"ash")
_WINDOWS_LAUNCHERS = tuple(b"gitbrain.exe python.exe cmd.exe powershell.exe pwsh.exe bash.exe sh.exe".split())
_KEPT_SECONDS, _CALL_SECONDS = 7 * 86400, 30
_SILENT_SECONDS, _UNHEARD_SECONDS = 2 * 3600, 86400


class Whereabouts(NamedTuple):
    start: str
    now: str
    private_project: str | None
    """The id of the project where it began, if that is private."""


def whereabouts(home: Home, session: str) -> Whereabouts | None:
    with suppress(OSError, ValueError, TypeError):
        return Whereabouts(*json.loads(durable.read_bytes(_session_path(home, session)) or b""))
    return None


def note_whereabouts(home: Home, session: str, found: Whereabouts) -> None:
    if session and found != whereabouts(home, session):
        durable.replace(_session_path(home, session), json.dumps(found).encode(), durable=False)


def host_process(parent: int) -> int:
    """The nearest process, from `parent` up, that is no shell. Some shells stay as a hook's parent, and some do not."""
    if sys.platform != "linux":
        return _host_by_psutil(parent)
    with suppress(OSError):
        while status := durable.read_bytes(f"/proc/{parent}/stat"):
            name, _, rest = status.partition(b"(")[2].rpartition(b")")
            if name not in _SHELLS:
                break
            parent = int(rest.split()[1])
    return parent


def _host_by_psutil(parent: int) -> int:
    """On Windows, launchers stand between too."""
    import psutil

    with suppress(psutil.Error, OSError):
        while (process := psutil.Process(parent)).name().lower().encode() in (*_SHELLS, *_WINDOWS_LAUNCHERS):
            parent = process.ppid()
    return parent


def note_host(home: Home, host: int, caller: Caller, *, is_asked_only: bool = False) -> None:
    """Record a host process's current session. With `is_asked_only`, only if its server has called `ask_host`."""
    if not is_asked_only or os.path.exists(_host_path(home, host)):
        durable.replace(_host_path(home, host), json.dumps(caller.signature).encode(), durable=False)


def ask_host(home: Home, host: int) -> None:
    """Ask the hooks to record this host's sessions even where there is no project. A server calls it as it starts."""
    if os.path.isdir(home.path) and not os.path.exists(_host_path(home, host)):
        with suppress(OSError):
            durable.replace(_host_path(home, host), b"{}", durable=False)


def as_host_last_said(home: Home, host: int, caller: Caller, since: float) -> Caller:
    """The caller, with the agent and session that a hook last recorded for this host process.

    A record from before `since` is ignored, since it belongs to an earlier process with the same pid.
    """
    with suppress(OSError, ValueError):
        if os.path.getmtime(path := _host_path(home, host)) >= since:
            said = json.loads(durable.read_bytes(path) or b"")
            return caller.named(said.get("agent", caller.agent), said.get("session", caller.session))
    return caller


def is_first_to_answer(home: Home, occasion: str, wiring: str) -> bool:
    """False if another set of hooks has this occasion: a host runs the user's, the project's and a plugin's alike."""
    path = os.path.join(_calls_folder(home), digest(occasion))
    with suppress(OSError):
        if os.path.getmtime(path) < time.time() - _CALL_SECONDS:
            os.remove(path)
    try:
        os.makedirs(_calls_folder(home), exist_ok=True)
        durable.write_new(path, wiring.encode())
    except FileExistsError:
        return durable.read_bytes(path) == wiring.encode()
    except OSError:
        pass
    return True


def note_claim(home: Home, session: str) -> None:
    """From now on, note when this session was last heard from."""
    durable.replace(_heard_path(home, session), b"", durable=False)


def note_heard(home: Home, session: str) -> None:
    with suppress(OSError):
        os.utime(_heard_path(home, session))


def has_lapsed(home: Home, claim: Event) -> bool:
    """True once a claim's session has long been silent. One on another machine is heard only when it claims again."""
    try:
        claimed = datetime.fromisoformat(claim.get("at", "")).timestamp()
    except (ValueError, OverflowError):
        return True
    with suppress(OSError):
        if session := claim.get("session"):
            return time.time() - max(claimed, os.path.getmtime(_heard_path(home, session))) > _SILENT_SECONDS
    return time.time() - claimed > _UNHEARD_SECONDS


def expire(home: Home) -> None:
    for folder, seconds in ((_folder(home), _KEPT_SECONDS), (_calls_folder(home), _CALL_SECONDS)):
        for name in durable.names_in(folder):
            with suppress(FileNotFoundError):
                if os.path.getmtime(path := os.path.join(folder, name)) < time.time() - seconds:
                    os.remove(path)


def _calls_folder(home: Home) -> str:
    return os.path.join(home.state, "calls")


def _folder(home: Home) -> str:
    return os.path.join(home.state, "agents")


def _session_path(home: Home, session: str) -> str:
    return os.path.join(_folder(home), f"session-{digest(session)}")


def _host_path(home: Home, host: int) -> str:
    return os.path.join(_folder(home), f"process-{host}")


def _heard_path(home: Home, session: str) -> str:
    return os.path.join(_folder(home), f"heard-{digest(session)}")
