"""Answer one hook: read the host's JSON, and give context in the host's form. It never fails, and never waits."""

import json
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import tzinfo
from typing import Any, NamedTuple

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError, Refused
from gitbrain.cache import haste
from gitbrain.cache.scanner import Scanner
from gitbrain.cache.warm import Warm
from gitbrain.home.caller import PIN_VARIABLE, WIRING_VARIABLE, Caller, caller_in
from gitbrain.home.home import Home, home_path
from gitbrain.hosts.catalog import HOSTS, Host
from gitbrain.hosts.payloads import Payload, moment_in
from gitbrain.moments.moment import PROMPT, START, SUBAGENT, TOOL, Moment
from gitbrain.output import safe
from gitbrain.projects import agents, placement
from gitbrain.projects.view import View
from gitbrain.session import open_session

_MOST_INPUT = 32_000_000


class Request(NamedTuple):
    """All that a hook's process knows, so that a server can answer for it."""

    arguments: list[str]
    """The host's name, and then any of --home DIR and --pin DIR."""
    given: bytes
    environment: Mapping[str, str]
    directory: str
    parent: int
    call: str

    @property
    def host(self) -> str:
        """Copilot runs Claude's hooks too, and so does Codex where they come from the plugin."""
        named, environment = self.arguments[0].lower(), self.environment
        if named == "claude" and environment.keys() & {"COPILOT_PROJECT_DIR", "COPILOT_PLUGIN_ROOT"}:
            return "copilot"
        return (
            "codex" if named == "claude" and self.wiring.endswith("plugin") and "PLUGIN_ROOT" in environment else named
        )

    @property
    def wiring(self) -> str:
        """Which set of hooks this one is of."""
        return f"{self.arguments[0].lower()} {self.environment.get(WIRING_VARIABLE, 'user')}"

    @property
    def home(self) -> str:
        return self._path("--home", home_path(self.environment)) or ""

    @property
    def pin(self) -> str | None:
        return self._path("--pin", self.environment.get(PIN_VARIABLE))

    def _path(self, option: str, default: str | None) -> str | None:
        path = dict(zip(self.arguments[1::2], self.arguments[2::2], strict=True)).get(option, default)
        return path and os.path.join(self.directory, os.path.expanduser(path))


class Means(NamedTuple):
    """What the process that answers has to answer with."""

    may_fork: bool = False
    warm: Warm | None = None
    zone: tzinfo | None = None


def run(arguments: list[str], directory: str = ".") -> None:
    """Answer in this process. `directory` counts only where the host names none."""
    with suppress(OSError):  # It may have been removed.
        directory = os.path.abspath(directory)
    with suppress(OSError, AttributeError):  # A stream may be closed.
        given = sys.stdin.buffer.read()
        request = Request(arguments, given, os.environ, directory, os.getppid(), os.urandom(6).hex())
        reply, complaint = answer(request, Means())
        print(reply, end="", flush=True)
        print(complaint, end="", file=sys.stderr)


def answer(request: Request, means: Means) -> tuple[str, str]:
    """What the hook prints on standard output, and on standard error."""
    try:
        data = json.loads(request.given[:_MOST_INPUT].decode("utf-8-sig", "replace"))
        reply = _reply(request, Payload(HOSTS[request.host], data if isinstance(data, dict) else {}), means)
        return json.dumps(reply) + "\n" if reply else "", ""
    except Exception as error:  # Whatever it is, the user's prompt must go through.
        return "", f"gitbrain hook: {type(error).__name__}: {safe.line(str(error))[:300]}\n"


def last_run_path(home: Home, name: str, event: str) -> str:
    return os.path.join(home.state, "hooks", f"{name}-{event}")


def _reply(request: Request, payload: Payload, means: Means) -> dict[str, Any]:
    host, event = payload.host, payload.event
    caller = caller_in(request.environment).named(host.agent, payload.session)
    if request.host == "hermes" and event in ("list_tools", "call_tool"):
        return _for_plugin(request, payload, caller)
    if event not in host.events:
        return {}
    text = ""
    warnings: list[str] = []
    try:
        now = _directory(request, payload, caller)
        start = _start_directory(request, payload, caller, now)
        with open_session(
            request.home,
            start,
            caller,
            means.zone,
            now=now,
            pin=request.pin,
            # Only a brief shows warnings. At other events, None keeps the once-only ones for a later session.
            warn=warnings.append if payload.opens_session else None,
            may_wait=False,
            warm=means.warm,
            scanner=_scanner(payload, means),
        ) as view:
            if view.member and not agents.is_first_to_answer(view.home, payload.occasion, request.wiring):
                return host.reply(event, "")
            if moment := moment_in(payload, request.call, payload.text("cwd") or now or view.directory):
                text = _context(view, host, moment, list(dict.fromkeys(warnings)))
            with suppress(OSError):
                _note_run(view, request, payload, start, now)
    except GitbrainError as error:
        if payload.opens_session and not (isinstance(error, Refused) and error.code in ("ignored", "pinned")):
            text = safe.line(f"gitbrain has no brief for this session: {error.message} {error.hint}")
    return host.reply(event, text)


def _scanner(payload: Payload, means: Means) -> Scanner:
    if payload.opens_session and not means.warm:
        return Scanner(may_fork=means.may_fork)
    return Scanner(may_fork=means.may_fork, hasty_from=haste.WITH_A_SERVER if means.warm else haste.WITHOUT)


def _context(view: View, host: Host, moment: Moment, news: list[str]) -> str:
    if moment.kind in (START, SUBAGENT, PROMPT) or (moment.kind == TOOL and not moment.command):
        view.look_ahead(view.own)
    # Loaded while the files are being scanned.
    from gitbrain.hosts.context import context_for

    return context_for(view, moment, host.most_bytes, news)


def _note_run(view: View, request: Request, payload: Payload, start: str | None, now: str | None) -> None:
    """Record the run for doctor, and the session and directory for the MCP server and commands, which are not told."""
    home, caller, member = view.home, view.context.caller, view.member
    if payload.host.events[payload.event] in (START, PROMPT):
        agents.note_host(home, agents.host_process(request.parent), caller, is_asked_only=member is None)
    if member:
        durable.replace(last_run_path(home, request.host, payload.event), b"", durable=False)
        private = member.project.id if member.project.private else None
        if start and now:
            agents.note_whereabouts(home, caller.session, agents.Whereabouts(start, now, private))
        elif request.host == "hermes":
            agents.note_whereabouts(home, caller.session, agents.Whereabouts(view.directory, view.directory, private))
    elif start and now and "COPILOT_PLUGIN_ROOT" in request.environment and not view.is_nowhere:
        # Its server has no other way to find the checkout, where its first write is to make a project.
        os.makedirs(home.path, mode=0o700, exist_ok=True)
        agents.note_whereabouts(home, caller.session, agents.Whereabouts(start, now, None))


def _directory(request: Request, payload: Payload, caller: Caller) -> str | None:
    if request.host == "cursor":
        roots = payload.data.get("workspace_roots")
        # Its hooks run in its own folder. With several roots there is no telling which project is meant.
        if isinstance(roots, list) and roots:
            return re.sub(r"^/(?=[A-Za-z]:)", "", str(roots[0])) if len(roots) == 1 else None
        return request.environment.get("CURSOR_PROJECT_DIR")
    if request.host == "hermes" and payload.host.events[payload.event] == TOOL and "cwd" not in payload.data:
        # The plugin that sees tool results is not told the directory. The one that sees prompts has been.
        if known := agents.whereabouts(Home(request.home), caller.session):
            return known.now
        raise Refused("no-project", "This session has not been seen in a project.", "Start it in one.")
    told = payload.text("cwd")
    if told or (request.host != "hermes" and "cwd" not in payload.data):
        return os.path.join(request.directory, told) if told else request.directory
    return None


def _start_directory(request: Request, payload: Payload, caller: Caller, now: str | None) -> str | None:
    """Where the session began. Claude's cwd follows the agent's cd, so CLAUDE_PROJECT_DIR is used instead.

    Other hosts ignore that variable, which they may have inherited from a Claude that started them.
    """
    if request.host in ("claude", "copilot") and (told := request.environment.get("CLAUDE_PROJECT_DIR")):
        return os.path.join(request.directory, told)
    is_new = payload.opens_session and payload.text("source") != "compact"
    return now if is_new or not now else placement.start_of(Home(request.home), caller.session, now)


def _for_plugin(request: Request, payload: Payload, caller: Caller) -> dict[str, Any]:
    """Hermes shares one MCP server between its sessions, so its plugin brings each call here with its directory."""
    from gitbrain.mcp import calls, tools

    if payload.event == "list_tools":
        return {"tools": [tool.declaration for tool in tools.TOOLS.values()]}
    arguments = payload.data.get("arguments")
    client = calls.Client(request.home, payload.data.get("cwd"), request.pin, caller)
    text, failed = calls.call(client, payload.text("tool_name"), arguments if isinstance(arguments, dict) else {})
    return {"error" if failed else "result": text}
