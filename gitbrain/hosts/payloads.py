"""Translate what a host sends to a hook into a moment."""

import json
from contextlib import suppress
from typing import Any, NamedTuple

from gitbrain.hosts.catalog import FAILURE, Host
from gitbrain.moments.moment import COMPACT, EDIT, END, PROMPT, REPLY, START, SUBAGENT, Moment
from gitbrain.past.commands import patched_files
from gitbrain.past.failures import has_failed_by
from gitbrain.past.prompts import typed_part
from gitbrain.past.shown import Listener

_OUTPUT_KEYS = ("stdout", "stderr", "output", "llmContent", "error", "message", "text_result_for_llm")


class Payload(NamedTuple):
    host: Host
    data: dict[str, Any]

    @property
    def event(self) -> str:
        # Copilot leaves the name out of this one.
        return self.text("hook_event_name", "hookEventName") or ("SubagentStart" if "agentName" in self.data else "")

    @property
    def session(self) -> str:
        """Copilot gives a subagent a session of its own."""
        return self.text("parent_agent_id", "session_id", "conversation_id", "sessionId")

    @property
    def occasion(self) -> str:
        """The same for each set of hooks that the host runs at one event."""
        told = (self.data.get(name) for name in ("source", "agent_id", "prompt", "tool_use_id", "tool_input"))
        return json.dumps([self.session, self.event, *told])

    @property
    def opens_session(self) -> bool:
        return self.host.events.get(self.event) == START or self.value("is_first_turn") is True

    def value(self, *names: str) -> Any:
        """The first of these fields that is set, wherever the host nests it."""
        return next(iter(self._values(names)), None)

    def text(self, *names: str) -> str:
        return next((value for value in self._values(names) if type(value) is str), "")

    def _values(self, names: tuple[str, ...]) -> list[Any]:
        places = (self.data, self.data.get("extra"), self.data.get("tool_input"))
        return [place[name] for place in places if type(place) is dict for name in names if place.get(name)]


def moment_in(payload: Payload, call: str, directory: str) -> Moment | None:
    """None for a call that is no moment after all."""
    kind = payload.host.events[payload.event]
    to = Listener(call, payload.text("agent_id") or (call if kind == SUBAGENT else ""))
    is_resumed = payload.text("source") == "resume"
    moment = Moment(kind, to, directory=directory, opens_session=payload.opens_session, is_resumed=is_resumed)
    if kind in (START, SUBAGENT, END):
        return moment
    if kind == PROMPT:
        return moment._replace(text=typed_part(payload.text("prompt", "user_message")))
    if kind == REPLY:
        return moment._replace(
            text=payload.text("last_assistant_message", "prompt_response", "assistant_response", "text")
        )
    if kind == COMPACT:
        # Gemini announces a compaction before every turn, and only then decides whether to make one.
        return moment if payload.event != "PreCompress" or payload.text("trigger") == "manual" else None
    return _tool_call(payload, moment)


def _tool_call(payload: Payload, moment: Moment) -> Moment | None:
    host, tool = payload.host, payload.text("tool_name")
    path = payload.text("file_path", "notebook_path", "absolute_path", "filePath", "path")
    result = _decoded(payload.value("tool_response", "tool_output", "tool_result", "result"))
    if payload.value("is_interrupt"):
        return None
    if tool in host.shell_tools and moment.kind != EDIT:
        return _command(payload, moment, result)
    if payload.event == FAILURE or (isinstance(result, dict) and result.get("error")):
        return None
    if tool in host.read_tools:
        return moment._replace(read=[path] if path else [])
    if tool in host.edit_tools or (moment.kind == EDIT and not tool):
        patched = patched_files(payload.text("command", "patch", "patchText", "input", "tool_input"))
        return moment._replace(edited=list(filter(None, [path, *patched])))
    return None


def _command(payload: Payload, moment: Moment, result: Any) -> Moment:
    moment = moment._replace(command=payload.text("command"))
    if payload.event == FAILURE:
        return moment._replace(text=payload.text("error"), has_failed=True)
    output = _printed(result)
    if not isinstance(result, dict):
        # Codex gives only the output, and seldom the status in it.
        return moment._replace(text=output, has_failed=has_failed_by(output))
    has_failed = result.get("exitCode") or result.get("exit_code") or result.get("error")
    has_failed = has_failed or (result.keys() & {"llmContent", "text_result_for_llm"} and has_failed_by(output))
    return moment._replace(text=output, has_failed=bool(has_failed))


def _decoded(result: Any) -> Any:
    """Cursor and Hermes send a result as JSON in a string. Other text that looks like JSON is a command's output."""
    with suppress(ValueError, RecursionError):
        if isinstance(result, str) and result.startswith("{"):
            found, _ = json.JSONDecoder().raw_decode(result)
            return found if found.keys() & {"exitCode", "exit_code", "error"} else result
    return result


def _printed(result: Any) -> str:
    if isinstance(result, dict):
        return "\n".join(filter(None, (_printed(result.get(key)) for key in _OUTPUT_KEYS)))
    return result if isinstance(result, str) else ""
