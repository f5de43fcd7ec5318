"""The hosts that append a line of JSON for each event. Each function takes one line."""

from typing import Any

from gitbrain.past.transcripts.session import Session, decoded

Line = dict[str, Any]
_UUID_LENGTH = 36


def claude(line: Line, session: Session) -> None:
    if line.get("isSidechain"):
        return
    if not session.start and line.get("cwd"):
        session.name = str(line.get("sessionId") or session.name)
    session.moved(line.get("cwd"), line.get("timestamp"))
    attachment = line.get("attachment") or {}
    origin = attachment.get("origin") or line.get("origin") or {}
    is_typed = origin.get("kind", "human") == "human" and not (line.get("isCompactSummary") or line.get("isMeta"))
    if attachment.get("type") == "queued_command" and is_typed and not attachment.get("isMeta"):
        session.asked(attachment["prompt"])
    elif line["type"] == "assistant" and not line.get("isApiErrorMessage"):
        _assistant(line["message"], session)
    elif line["type"] == "user":
        content = line["message"]["content"]
        results = _parts(content, "tool_result")
        for result in results:
            session.returned(result.get("tool_use_id"), result.get("content"), bool(result.get("is_error")))
        if is_typed and not results:
            uuid = str(line.get("uuid"))
            session.asked(content, uuid if len(uuid) == _UUID_LENGTH else "")


def cursor(line: Line, session: Session) -> None:
    if line["role"] == "user":
        session.asked(line["message"]["content"])
    elif line["role"] == "assistant":
        _assistant(line["message"], session)


def codex(line: Line, session: Session) -> None:
    payload = line["payload"]
    session.moved(at=line.get("timestamp"))
    match line["type"], payload.get("type"):
        case "session_meta", _ if not session.start:
            session.name = str(payload.get("id") or session.name)
            session.is_subagent = isinstance(payload.get("source"), dict) and "subagent" in payload["source"]
            session.moved(payload.get("cwd"))
        case "turn_context", _:
            session.moved(payload.get("cwd"))
        case "event_msg", "user_message":
            _asked_once(payload["message"], session)
        case "event_msg", "agent_message":
            session.replied(payload["message"])
        case "event_msg", "item_completed":
            _codex_item(payload["item"], session)
        case "response_item", "message" if payload["role"] == "assistant":
            session.replied(payload["content"])
        case "response_item", "function_call" | "custom_tool_call":
            session.called(payload.get("call_id"), payload["name"], payload.get("arguments") or payload.get("input"))
        case "response_item", "function_call_output":
            output = decoded(payload["output"])
            if isinstance(output, dict) and "metadata" in output:
                session.returned(payload["call_id"], output["output"], bool(output["metadata"].get("exit_code")))
            else:
                session.returned(payload["call_id"], payload["output"])


def copilot(line: Line, session: Session) -> None:
    data = line["data"]
    if line.get("agentId"):
        return
    session.moved(at=line.get("timestamp"))
    match line["type"]:
        case "session.start":
            session.name = str(data.get("sessionId") or session.name)
            session.moved(data["context"]["cwd"])
        case "user.message" if not data.get("isAutopilotContinuation") and data.get("source") in (None, "", "user"):
            session.asked(data["content"])
        case "assistant.message":
            session.replied(data["content"])
        case "tool.execution_start":
            session.called(data.get("toolCallId"), data["toolName"], data.get("arguments"))
        case "tool.execution_complete":
            error, status = data.get("error"), (data.get("shellExecution") or {}).get("exitCode")
            output = [(data.get("result") or {}).get("content"), error.get("message") if type(error) is dict else error]
            session.returned(data.get("toolCallId"), output, True if status or data.get("success") is False else None)


def _codex_item(item: Line, session: Session) -> None:
    match item["type"]:
        case "UserMessage":
            _asked_once(item["content"], session)
        case "AgentMessage":
            session.replied(item["content"])
        case "CommandExecution":
            session.called("item", "shell", item)
            session.returned("item", item.get("aggregated_output"), bool(item.get("exit_code")))
        case "FileChange":
            session.edited(list(item["changes"]))


def _asked_once(content: Any, session: Session) -> None:
    """Some releases of Codex record a prompt in both of its forms."""
    session.asked(content)
    if len(drafts := session.drafts) > 1 and drafts[-2].asked == drafts[-1].asked and not drafts[-2].outcome:
        drafts.pop()


def _assistant(message: Line, session: Session) -> None:
    if message.get("model") != "<synthetic>":
        session.replied(message["content"])
    for use in _parts(message["content"], "tool_use"):
        session.called(use.get("id"), use["name"], use.get("input"))


def _parts(content: Any, kind: str) -> list[Line]:
    return (
        [part for part in content if type(part) is dict and part.get("type") == kind] if type(content) is list else []
    )
