"""The hosts that keep their sessions in SQLite: OpenCode and Hermes."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from typing import Any

from gitbrain.past.transcripts.session import NOT_UNDERSTOOD, Session, decoded

# Each gives a session's id and directory, and a stamp that changes with it.
_SESSIONS = {
    "opencode": (
        """SELECT id, directory, (SELECT count(*) || ' ' || total(length(part.data)) FROM message
            JOIN part ON message_id = message.id WHERE message.session_id = session.id AND ours(directory))
            FROM session WHERE parent_id IS NULL""",
        """SELECT id, directory, (SELECT count(*) || ' ' || total(length(data)) FROM session_message
            WHERE session_id = session_v2.id AND ours(directory)) FROM session_v2 WHERE parent_id IS NULL""",
    ),
    "hermes": (
        """SELECT id, cwd, (SELECT count(*) || ' ' || max(rowid) FROM messages WHERE session_id = sessions.id
            AND ours(cwd)) FROM sessions WHERE source IS NOT 'subagent'""",
    ),
}


def sessions_in(host: str, path: str, is_ours: Callable[[str], bool]) -> list[tuple[str, str, str]] | None:
    """The id, directory and stamp of each session whose directory `is_ours`. None if none of its tables is known."""
    found = None
    with suppress(sqlite3.Error), closing(_opened(path)) as db:
        db.create_function("ours", 1, lambda directory: isinstance(directory, str) and is_ours(directory))
        for sql in _SESSIONS[host]:
            with suppress(sqlite3.Error):
                rows = [(str(id), where, stamp) for id, where, stamp in db.execute(sql) if where and is_ours(where)]
                found = [*(found or ()), *rows]
    return found


def read(host: str, path: str, session: Session) -> None:
    with closing(_opened(path)) as db:
        for reader in (_hermes,) if host == "hermes" else (_opencode, _opencode_2):
            with suppress(sqlite3.Error):
                reader(db, session)


def _opened(path: str) -> sqlite3.Connection:
    # Even a reader would leave two files beside a database that its host has closed.
    mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    name = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    db = sqlite3.connect(f"file:{name}?{mode}", timeout=1, uri=True)
    db.text_factory = lambda text: text.decode(errors="replace")
    return db


def _hermes(db: sqlite3.Connection, session: Session) -> None:
    sql = "SELECT role, content, tool_calls, tool_call_id, timestamp FROM messages WHERE session_id = ? ORDER BY rowid"
    for role, content, calls, call_id, at in db.execute(sql, [session.name]):
        with suppress(*NOT_UNDERSTOOD):
            session.moved(at=at)
            if role == "user":
                session.asked(content)
            elif role == "assistant" and not str(content).startswith("[CONTEXT "):
                session.replied(content)
                for call in json.loads(calls or "[]"):
                    session.called(call.get("id"), call["function"]["name"], call["function"]["arguments"])
            elif role == "tool":
                result = decoded(content)
                session.returned(call_id, result.get("output"), bool(result.get("exit_code")))


def _opencode(db: sqlite3.Connection, session: Session) -> None:
    sql = "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY time_created, id"
    for id, at, data in db.execute(sql, [session.name]):
        with suppress(*NOT_UNDERSTOOD):
            message = json.loads(data)
            if message.get("summary") is not True:
                session.moved(at=at)
                _opencode_message(message["role"], list(_parts_of(db, id)), session)


def _parts_of(db: sqlite3.Connection, message: str) -> Iterator[dict[str, Any]]:
    for (data,) in db.execute("SELECT data FROM part WHERE message_id = ? ORDER BY rowid", [message]):
        if isinstance(part := decoded(data), dict) and not part.get("synthetic"):
            yield part


def _opencode_2(db: sqlite3.Connection, session: Session) -> None:
    sql = "SELECT type, data FROM session_message WHERE session_id = ? ORDER BY seq"
    for role, data in () if session.drafts else db.execute(sql, [session.name]):
        with suppress(*NOT_UNDERSTOOD):
            message = json.loads(data)
            session.moved(at=(message.get("time") or {}).get("created"))
            _opencode_message(role, message.get("content") or [message], session)


def _opencode_message(role: str, parts: list[dict[str, Any]], session: Session) -> None:
    if role == "user":
        session.asked(parts)
    elif role == "assistant":
        session.replied(parts)
        for part in (part for part in parts if part.get("type") == "tool"):
            state = part["state"]
            session.called("call", part.get("tool") or part["name"], state.get("input"))
            has_failed = state.get("status") == "error" or bool((state.get("metadata") or {}).get("exit"))
            session.returned("call", [state.get("output"), state.get("error")], has_failed or None)
