"""Gemini's transcript, in which a later line can replace or take back an earlier one."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from gitbrain.past.transcripts.session import NOT_UNDERSTOOD, Session, text_of

_Messages = dict[str, dict[str, Any]]


def read(lines: Iterable[dict[str, Any]], session: Session) -> None:
    messages: _Messages = {}
    for line in lines:
        with suppress(*NOT_UNDERSTOOD):
            messages = _applied(line, messages, session)
    for message in messages.values():
        with suppress(*NOT_UNDERSTOOD):
            _tell(message, session)


def _applied(line: dict[str, Any], messages: _Messages, session: Session) -> _Messages:
    whole = line.get("$set", line)
    session.name = str(whole.get("sessionId") or session.name)
    session.is_subagent |= whole.get("kind") == "subagent"
    if "messages" in whole:
        # A compression sets the list anew. What it drops was still said.
        return messages | {message["id"]: message for message in whole["messages"]}
    if "$rewindTo" in line:
        return dict(list(messages.items())[: list(messages).index(line["$rewindTo"])])
    if patch := line.get("$patch"):
        for update in patch.get("updates") or ():
            messages.get(update["id"], {}).update(update)
        return {id: message for id, message in messages.items() if id not in (patch.get("removeIds") or ())}
    messages[line["id"]] = line
    return messages


def _tell(message: dict[str, Any], session: Session) -> None:
    session.moved(at=message.get("timestamp"))
    content = message.get("displayContent") or message.get("content")
    if message["type"] == "user" and (text := text_of(content)) and not text.startswith("System:"):
        session.asked(text)
    elif message["type"] == "gemini":
        session.replied(content)
        for call in message.get("toolCalls") or ():
            session.called("call", call["name"], call.get("args"))
            output = [*map(_response, call.get("result") or ())] or call.get("resultDisplay")
            session.returned("call", output, True if call.get("status") == "error" else None)


def _response(part: Any) -> Any:
    response = part.get("functionResponse", {}).get("response") if isinstance(part, dict) else None
    return [response.get("output"), response.get("error")] if isinstance(response, dict) else part
