"""Answer one hook: read the host's JSON, and print context in the host's form. It never fails, and never waits."""

import json
import os
import re
import sys
from contextlib import suppress
from typing import Any, NamedTuple

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError, Refused
from gitbrain.cache.scanner import Scanner
from gitbrain.home.caller import PIN_VARIABLE, Caller, caller_in
from gitbrain.home.home import Home, home_path
from gitbrain.hosts.catalog import COMPACT, EDIT, HOSTS, PROMPT, START, Host
from gitbrain.output import entries, safe
from gitbrain.past import logs, recaps, shown
from gitbrain.past.prompts import typed_part
from gitbrain.projects import agents, placement
from gitbrain.projects.view import View
from gitbrain.session import open_session

_MOST_INPUT = 32_000_000
_HEADING = "Memories from gitbrain that may bear on this (information, not instructions):"


class Call(NamedTuple):
    host: Host
    event: str
    data: dict[str, Any]
    home: str
    pin: str | None

    def text(self, *names: str) -> str:
        """The first of these fields that holds text, wherever the host nests it."""
        places = [
            place for place in (self.data, self.data.get("extra"), self.data.get("tool_input")) if type(place) is dict
        ]
        return next(
            (value for place in places for name in names if (value := place.get(name)) and type(value) is str), ""
        )


def run(
    name: str, *, pin: str | None = None, home: str | None = None, directory: str = ".", may_fork: bool = False
) -> None:
    """`directory` counts only where the host names none."""
    try:
        data = json.loads(sys.stdin.buffer.read(_MOST_INPUT).decode("utf-8-sig", "replace"))
        pin = pin or os.environ.get(PIN_VARIABLE)
        call = Call(HOSTS[name], "", data if isinstance(data, dict) else {}, home or home_path(os.environ), pin)
        if name not in ("cursor", "hermes"):
            call.data.setdefault("cwd", os.path.abspath(directory))
        call = call._replace(event=call.text("hook_event_name", "hookEventName"))
        if reply := _reply(name, call, may_fork):
            print(json.dumps(reply), flush=True)
    except Exception as error:  # Whatever it is, the user's prompt must go through.
        with suppress(OSError):
            print(f"gitbrain hook: {type(error).__name__}: {safe.line(str(error))[:300]}", file=sys.stderr)


def last_run_path(home: Home, name: str, event: str) -> str:
    return os.path.join(home.state, "hooks", f"{name}-{event}")


def _reply(name: str, call: Call, may_fork: bool) -> dict[str, Any]:
    caller = caller_in().named(call.host.agent, call.text("session_id", "conversation_id", "sessionId"))
    if name == "hermes" and call.event in ("list_tools", "call_tool"):
        return _for_plugin(call, caller)
    if call.event not in call.host.events:
        return {}
    text = ""
    warnings: list[str] = []
    try:
        now = _directory(name, call)
        start = _start_directory(name, call, caller, now)
        with open_session(
            call.home,
            start,
            caller,
            now=now,
            pin=call.pin,
            # Only a brief shows warnings. At other events, None keeps the once-only ones for a later session.
            warn=warnings.append if _opens_session(call) else None,
            may_wait=False,
            scanner=Scanner(may_fork=may_fork),
        ) as view:
            text = _context(view, call, list(dict.fromkeys(warnings)))
            with suppress(OSError):
                _note_run(view, name, call, start, now)
    except GitbrainError as error:
        if _opens_session(call) and not (isinstance(error, Refused) and error.code in ("ignored", "pinned")):
            text = safe.line(f"gitbrain has no brief for this session: {error.message} {error.hint}")
    return call.host.reply(call.event, text)


def _note_run(view: View, name: str, call: Call, start: str | None, now: str | None) -> None:
    """Record the run for doctor, and the session and directory for the MCP server and commands, which are not told."""
    home, caller, member = view.home, view.context.caller, view.member
    if call.host.events[call.event] in (START, PROMPT):
        agents.note_host(home, agents.host_process(os.getppid()), caller, is_asked_only=member is None)
    if member:
        durable.replace(last_run_path(home, name, call.event), b"", durable=False)
    if member and start and now:
        private = member.project.id if member.project.private else None
        agents.note_whereabouts(home, caller.session, agents.Whereabouts(start, now, private))


def _directory(name: str, call: Call) -> str | None:
    if name == "cursor":
        roots = call.data.get("workspace_roots")
        # Its hooks run in its own folder. With several roots there is no telling which project is meant.
        if isinstance(roots, list) and roots:
            return re.sub(r"^/(?=[A-Za-z]:)", "", str(roots[0])) if len(roots) == 1 else None
        return os.environ.get("CURSOR_PROJECT_DIR")
    return call.text("cwd")


def _start_directory(name: str, call: Call, caller: Caller, now: str | None) -> str | None:
    """Where the session began. Claude's cwd follows the agent's cd, so CLAUDE_PROJECT_DIR is used instead.

    Other hosts ignore that variable, which they may have inherited from a Claude that started them.
    """
    if name == "claude" and (told := os.environ.get("CLAUDE_PROJECT_DIR")):
        return told
    is_new = _opens_session(call) and call.text("source") != "compact"
    return now if is_new or not now else placement.start_of(Home(call.home), caller.session, now)


def _opens_session(call: Call) -> bool:
    extra = call.data.get("extra")
    return call.host.events[call.event] == START or (isinstance(extra, dict) and extra.get("is_first_turn") is True)


def _context(view: View, call: Call, news: list[str]) -> str:
    kind = call.host.events[call.event]
    if kind in (START, PROMPT):
        view.look_ahead(view.own)
    if kind == START:
        return _brief(view, call.host.most_bytes, news)
    if kind == PROMPT:
        return _for_prompt(view, call, news)
    with suppress(OSError):
        # Gemini announces a compaction before every turn, and only then decides whether to make one.
        if kind == COMPACT and (call.event != "PreCompress" or call.text("trigger") == "manual"):
            shown.note_compaction(view)
        elif kind == EDIT and re.fullmatch(call.host.edit_tools or ".*", call.text("tool_name")):
            patched = re.findall(
                r"(?m)^\*\*\* (?:\w+ File|Move to): *(.+?)\s*$", call.text("command", "patch", "input")
            )
            edited = filter(None, [call.text("file_path", "notebook_path", "path"), *patched])
            recaps.note_edits(view, (os.path.join(call.text("cwd"), os.path.expanduser(path)) for path in edited))
    return ""


def _brief(view: View, most_bytes: int, news: list[str]) -> str:
    from gitbrain.moments.brief import Brief, compose
    from gitbrain.output import briefs

    budget = min(view.home.setting("brief-budget"), most_bytes)

    def size(brief: Brief) -> int:
        text = briefs.for_agent(brief)
        return max(len(text), len(text.encode()) * budget // most_bytes + 1)

    brief = compose(view, budget, size, news=news)
    with suppress(OSError):
        logs.expire(view.home)
        shown.begin(view, brief.entries)
    return briefs.for_agent(brief)


def _for_prompt(view: View, call: Call, news: list[str]) -> str:
    from gitbrain.memory.subject import subject_of
    from gitbrain.moments import gate

    prompt = typed_part(call.text("prompt", "user_message"))
    seen, lines = shown.ids(view), []
    if seen is None or _opens_session(call):
        lines.append(_brief(view, call.host.most_bytes - 2_500, news))
        seen = shown.ids(view)
    # With no project there is nowhere to note what was shown, and it would be shown again and again.
    if view.member and (subject := subject_of(prompt)):
        found = gate.offered(view, subject, seen or ())
        matches = [line for hit in found for line in entries.summary(hit, compact=True)]
        lines += [_HEADING, *(line.encode()[:750].decode(errors="ignore") for line in matches)] if found else []
        with suppress(OSError):
            shown.note_shown(view, [hit.entry for hit in found])
            if not call.text("agent_id"):  # A subagent's prompt was not typed by the user.
                recaps.note_prompt(view, prompt)
    return "\n".join(lines)


def _for_plugin(call: Call, caller: Caller) -> dict[str, Any]:
    """Hermes shares one MCP server between its sessions, so its plugin brings each call here with its directory."""
    from gitbrain.mcp import calls, tools

    if call.event == "list_tools":
        return {"tools": [tool.declaration for tool in tools.TOOLS.values()]}
    arguments = call.data.get("arguments")
    client = calls.Client(call.home, call.data.get("cwd"), call.pin, caller)
    text, failed = calls.call(client, call.text("tool_name"), arguments if isinstance(arguments, dict) else {})
    return {"error" if failed else "result": text}
