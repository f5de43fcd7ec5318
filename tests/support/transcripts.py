"""One turn, as each host records it: a request, a command that fails, an edit and a reply."""

import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

ASKED = "Why does the invoice export crash on empty carts?"
ERROR = "ZeroDivisionError: average basket over zero items"
REPLY = "The mean was taken before the guard. It now returns nothing for them."
AT = "2026-03-04T10:00:00Z"
SECONDS = 1772618400


def written(path, lines, mode="w"):
    path = Path.home() / path
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode) as file:
        file.writelines(json.dumps(line) + "\n" for line in lines)
    return path


def claude_lines(directory, session="old", asked=ASKED, reply=REPLY, error=ERROR, file="export.py", at=AT):
    messages = [
        ("user", asked),
        ("assistant", [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make test"}}]),
        ("user", [{"type": "tool_result", "tool_use_id": "t", "content": error, "is_error": bool(error)}]),
        ("assistant", [{"type": "tool_use", "id": "e", "name": "Edit", "input": {"file_path": f"{directory}/{file}"}}]),
        ("assistant", [{"type": "text", "text": reply}]),
    ]
    common = {"cwd": str(directory), "sessionId": session, "timestamp": at}
    return [common | {"type": type, "message": {"content": content}} for type, content in messages]


def claude(directory, session="old", **turn):
    folder = re.sub("[^A-Za-z0-9]", "-", str(directory))
    return written(f".claude/projects/{folder}/{session}.jsonl", claude_lines(directory, session, **turn))


def codex(directory):
    payloads = [
        ("session_meta", {"id": "old", "cwd": str(directory), "source": "cli"}),
        (
            "response_item",
            {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "noticecanary"}]},
        ),
        ("event_msg", {"type": "user_message", "message": ASKED}),
        (
            "response_item",
            {"type": "function_call", "name": "exec_command", "arguments": '{"cmd":"make"}', "call_id": "c"},
        ),
        (
            "response_item",
            {"type": "function_call_output", "call_id": "c", "output": f"Process exited with code 1\n{ERROR}"},
        ),
        ("response_item", {"type": "custom_tool_call", "name": "apply_patch", "input": "*** Update File: export.py"}),
        (
            "response_item",
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
        ),
    ]
    lines = [{"timestamp": AT, "type": type, "payload": payload} for type, payload in payloads]
    return written(".codex/sessions/2026/03/04/rollout-1.jsonl", lines)


def gemini(directory):
    failure = [{"functionResponse": {"response": {"output": f"{ERROR}\nExit Code: 1"}}}]
    calls = [{"name": "run_shell_command", "args": {"command": "make"}, "result": failure}]
    calls.append({"name": "replace", "args": {"file_path": "export.py"}})
    lines = [
        {"sessionId": "old", "kind": "main"},
        {"id": "1", "timestamp": AT, "type": "user", "content": [{"text": ASKED}]},
        {"id": "2", "type": "gemini", "content": "noticecanary"},
        {"id": "2", "type": "gemini", "content": REPLY, "toolCalls": calls},
        {"id": "3", "type": "user", "content": [{"text": "A request that was taken back, noticecanary"}]},
        {"$rewindTo": "3"},
    ]
    path = written(".gemini/tmp/api/chats/session-1.jsonl", lines)
    (path.parents[1] / ".project_root").write_text(str(directory))
    return path


def copilot(directory):
    events = [
        ("session.start", {"sessionId": "old", "context": {"cwd": str(directory)}}),
        ("user.message", {"content": ASKED, "transformedContent": "noticecanary"}),
        ("user.message", {"content": "The text of a skill, noticecanary", "source": "skill-x"}),
        ("tool.execution_start", {"toolCallId": "c", "toolName": "bash", "arguments": {"command": "make"}}),
        (
            "tool.execution_complete",
            {"toolCallId": "c", "result": {"content": ERROR}, "shellExecution": {"exitCode": 1}},
        ),
        ("tool.execution_start", {"toolCallId": "e", "toolName": "edit", "arguments": {"path": "export.py"}}),
        ("assistant.message", {"content": REPLY}),
    ]
    return written(
        ".copilot/session-state/old/events.jsonl", [{"type": t, "timestamp": AT, "data": d} for t, d in events]
    )


def cursor(directory):
    lines = [{"role": line["type"], "message": line["message"]} for line in claude_lines(directory)[3:]]
    lines.insert(
        0, {"role": "user", "message": {"content": [{"type": "text", "text": f"<user_query>{ASKED}</user_query>"}]}}
    )
    folder = re.sub("[^A-Za-z0-9]+", "-", str(directory)).strip("-")
    return written(f".cursor/projects/{folder}/agent-transcripts/old/old.jsonl", lines)


def _database(path, tables):
    path = Path.home() / path
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        for table, rows in tables.items():
            db.execute(f"CREATE TABLE {table}")
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
        db.commit()
    return path


def opencode(directory):
    failure = {"status": "completed", "input": {"command": "make"}, "output": ERROR, "metadata": {"exit": 1}}
    parts = [
        ("m1", {"type": "text", "text": ASKED}),
        ("m1", {"type": "text", "text": "noticecanary", "synthetic": True}),
        ("m2", {"type": "tool", "tool": "bash", "state": failure}),
        ("m2", {"type": "tool", "tool": "edit", "state": {"input": {"filePath": f"{directory}/export.py"}}}),
        ("m2", {"type": "text", "text": REPLY}),
    ]
    messages = [
        (id, "old", SECONDS * 1000, json.dumps({"role": role})) for id, role in (("m1", "user"), ("m2", "assistant"))
    ]
    tables = {"session(id, parent_id, directory)": [("old", None, str(directory))]}
    tables["message(id, session_id, time_created, data)"] = messages
    tables["part(message_id, data)"] = [(id, json.dumps(part)) for id, part in parts]
    return _database(".local/share/opencode/opencode.db", tables)


def hermes(directory):
    tools = (("terminal", {"command": "make"}), ("patch", {"path": "export.py"}))
    calls = json.dumps(
        [{"id": name, "function": {"name": name, "arguments": json.dumps(given)}} for name, given in tools]
    )
    messages = [
        ("user", f"{ASKED}\n\n<memory-context>noticecanary</memory-context>", None, None),
        ("assistant", "", calls, None),
        ("tool", json.dumps({"output": ERROR, "exit_code": 1}), None, "terminal"),
        ("user", "[CONTEXT COMPACTION] noticecanary", None, None),
        ("assistant", REPLY, None, None),
    ]
    tables = {"sessions(id, source, cwd, parent_session_id)": [("old", "cli", str(directory), None)]}
    tables["messages(session_id, role, content, tool_calls, tool_call_id, timestamp)"] = [
        ("old", *message, SECONDS) for message in messages
    ]
    return _database(".hermes/state.db", tables)
