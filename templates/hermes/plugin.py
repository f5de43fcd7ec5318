"""gitbrain as a Hermes memory provider. It runs in Hermes's interpreter, so it only calls the gitbrain command."""

import json
import logging
import os
import subprocess
from pathlib import Path

from agent.memory_provider import MemoryProvider

PREFIX = "gitbrain_"
_log = logging.getLogger(__name__)


def _command():
    return json.loads(Path(__file__).with_name("settings.json").read_text(encoding="utf-8"))["command"]


def _session_directory():
    """What the desktop app and the gateway set for one session. Only some versions have it."""
    try:
        from agent.runtime_cwd import _session_cwd_override
    except ImportError:
        return ""
    return _session_cwd_override()


def _is_hermes_itself(directory):
    import agent

    return Path(directory).resolve().is_relative_to(Path(agent.__path__[0]).resolve().parent)


def _edited(message):
    """By a tool's result, which has the path as the terminal resolved it, and lacks it after a failure."""
    try:
        result, _ = json.JSONDecoder().raw_decode(message.get("content"))
        return [] if result.get("error") else list(result.get("files_modified", ()))
    except (AttributeError, TypeError, ValueError):
        return []


class Gitbrain(MemoryProvider):
    name = "gitbrain"

    def __init__(self):
        self._session, self._options, self._directory = "", {}, None
        self._needs_brief = True
        self._tools = None
        self._calls_seen = set()

    def is_available(self):
        return os.path.exists(_command()[0])

    def initialize(self, session_id, **kwargs):
        self._session, self._options = session_id, kwargs
        self._locate()

    def on_turn_start(self, turn_number, message, **kwargs):
        # The session's directory is known in this thread, and not in the one that prefetches.
        self._locate()

    def on_session_switch(self, new_session_id, **kwargs):
        self._session, self._needs_brief = new_session_id, True

    def on_pre_compress(self, messages):
        self._needs_brief = True
        return ""

    def prefetch(self, query, *, session_id=""):
        is_first, self._needs_brief = self._needs_brief, False
        if not self._may_write and not is_first:
            return ""
        extra = {"user_message": query if self._may_write else "", "is_first_turn": is_first}
        return self._ask("pre_llm_call", extra=extra).get("context", "")

    def sync_turn(self, user_content, assistant_content, *, session_id="", messages=None):
        for message in messages or () if self._may_write else ():
            if message.get("role") == "tool" and message.get("tool_call_id") not in self._calls_seen:
                self._calls_seen.add(message.get("tool_call_id"))
                for path in _edited(message):
                    self._ask("post_tool_call", tool_name="write_file", tool_input={"path": path})
        if self._may_write:
            self._ask("post_llm_call", extra={"assistant_response": assistant_content})

    def on_session_end(self, messages):
        self._ask("on_session_finalize")

    def get_tool_schemas(self):
        self._tools = self._tools or self._ask("list_tools").get("tools", [])
        return [
            {"name": PREFIX + tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
            for tool in self._tools
        ]

    def handle_tool_call(self, tool_name, args, **kwargs):
        name = tool_name.removeprefix(PREFIX)
        self.get_tool_schemas()
        reads = {tool["name"] for tool in self._tools if tool["annotations"]["readOnlyHint"]}
        if not self._may_write and name not in reads:
            return json.dumps({"error": "Only the main agent stores memories. Put this in your answer."})
        reply = self._ask("call_tool", seconds=90, tool_name=name, arguments=args)
        return json.dumps(reply or {"error": "gitbrain did not answer. Ask the user to run `gitbrain doctor`."})

    @property
    def _may_write(self):
        return self._options.get("agent_context", "primary") == "primary"

    def _locate(self):
        directory = _session_directory() or self._options.get("cwd")
        # Elsewhere than in a terminal, one process serves many sessions, and its own directory says nothing of them.
        if not directory and self._options.get("platform", "cli") in ("cli", "tui"):
            directory = os.environ.get("TERMINAL_CWD") or os.getcwd()
        elif not directory and self._options.get("platform") not in ("acp", "desktop"):
            directory = os.environ.get("TERMINAL_CWD")
        directory = os.path.abspath(os.path.expanduser(directory)) if directory else None
        directory = None if directory and _is_hermes_itself(directory) else directory
        self._needs_brief |= directory != self._directory
        self._directory = directory

    def _ask(self, event, seconds=30, **fields):
        call = {"hook_event_name": event, "session_id": self._session, "cwd": self._directory, **fields}
        # Hermes's own Python settings would be wrong for gitbrain's.
        environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
        try:
            done = subprocess.run(
                _command(), input=json.dumps(call).encode(), capture_output=True, timeout=seconds, env=environment
            )
            return json.loads(done.stdout or "{}")
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            _log.warning("gitbrain did not answer: %s", error)
            return {}


def register(ctx):
    ctx.register_memory_provider(Gitbrain())
