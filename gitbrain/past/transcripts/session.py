"""Gather what a transcript tells, whatever its format, into turns."""

import json
import os
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from gitbrain.base import dates
from gitbrain.past import failures
from gitbrain.past.commands import patched_files
from gitbrain.past.prompts import typed_part, without_offers
from gitbrain.past.subject import subject_of

MOST_TEXT = 20_000
NOT_UNDERSTOOD = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)
_MOST_FILES, _MOST_ERRORS, _ERRORS_A_COMMAND, _MOST_CALLS = 100, 6, 2, 20
_SHELL_TOOLS = frozenset("bash powershell shell shell_command exec_command run_shell_command terminal".split())
_EDIT_TOOLS = frozenset(
    "apply_patch create edit multiedit notebookedit patch replace strreplace write write_file".split()
)
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path")


class Draft:
    """A turn as the transcript has it, not yet redacted."""

    def __init__(self, asked: str, at: str, original: str = "", settled: str = "", reply: str = "") -> None:
        self.asked, self.at, self.original, self.reply = asked, at, original, reply
        self.settled = settled
        """Replies that ended a stretch of work, before the user said "go on" or the host spoke."""
        self.edited: list[str] = []
        self.errors: list[str] = []
        self.directories: set[str] = set()

    @property
    def outcome(self) -> str:
        return f"{self.settled}\n\n{self.reply}".strip()


class Session:
    """A format's reader tells this what happened, in order."""

    def __init__(self, name: str, modified: float) -> None:
        self.name = name
        self.start = self.now = ""
        """The directory where it began, and where it is."""
        self.is_subagent = False
        self.drafts: list[Draft] = []
        self.calls: dict[str, str] = {}
        """The commands that have yet to return."""
        self._at: Any = modified

    def moved(self, directory: Any = None, at: Any = None) -> None:
        if isinstance(directory, str) and os.path.isabs(directory) and "\0" not in directory:
            self.start, self.now = self.start or directory, directory
        self._at = at or self._at

    def asked(self, content: Any, original: str = "") -> None:
        typed = typed_part(text_of(content))[:MOST_TEXT]
        if typed and (not self.drafts or subject_of(typed)):
            self.drafts.append(Draft(typed, _moment(self._at), original))
            self.drafts[-1].directories.add(self.now)
        elif (draft := self._draft) and draft.reply:
            draft.settled, draft.reply = draft.outcome[-MOST_TEXT:], ""

    def replied(self, content: Any) -> None:
        if (draft := self._draft) and (text := text_of(content).strip()):
            draft.reply = text[:MOST_TEXT]

    def called(self, id: Any, tool: str, arguments: Any) -> None:
        arguments = decoded(arguments)
        given = arguments if isinstance(arguments, dict) else {"input": arguments}
        if tool.lower() in _SHELL_TOOLS:
            command = given.get("command") or given.get("cmd") or ""
            self.calls[str(id)] = str(command[-1] if isinstance(command, list) and "c" in command[1] else command)[
                :2000
            ]
            self.calls = dict(list(self.calls.items())[-_MOST_CALLS:])
        elif tool.lower() in _EDIT_TOOLS:
            patch = given.get("input") or given.get("patch") or given.get("patchText") or ""
            self.edited([*(given[key] for key in _PATH_KEYS if given.get(key)), *patched_files(str(patch))])

    def edited(self, paths: list[Any]) -> None:
        if draft := self._draft:
            whole = (os.path.join(self.now, str(path)) for path in paths)
            draft.edited = list(dict.fromkeys([*draft.edited, *whole]))[:_MOST_FILES]

    def returned(self, id: Any, output: Any, has_failed: bool | None = None) -> None:
        """`has_failed` is None where only the output can tell."""
        if (command := self.calls.pop(str(id), None)) is not None and (draft := self._draft):
            text = without_offers(text_of(output))
            lines = failures.errors_in(
                command, text, failures.has_failed_by(text) if has_failed is None else has_failed
            )
            draft.errors = list(dict.fromkeys([*draft.errors, *lines[:_ERRORS_A_COMMAND]]))[:_MOST_ERRORS]

    @property
    def _draft(self) -> Draft | None:
        if not self.drafts:
            return None
        self.drafts[-1].directories.add(self.now)
        return self.drafts[-1]


def text_of(content: Any) -> str:
    """Text as it is, or that of a list of parts."""
    if isinstance(content, list):
        parts = (part for part in content if not (isinstance(part, dict) and part.get("thought")))
        return "\n".join(filter(None, map(text_of, parts)))
    if isinstance(content, dict):
        return text_of(content.get("text")) if "text" in str(content.get("type", "text")).lower() else ""
    return content if isinstance(content, str) else ""


def decoded(value: Any) -> Any:
    """Several hosts keep JSON in a string."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.startswith("{"):
            return json.JSONDecoder().raw_decode(value)[0]
    return value


def _moment(at: Any) -> str:
    with suppress(*NOT_UNDERSTOOD, OSError):
        if isinstance(at, str):
            return dates.stamp(dates.localised(datetime.fromisoformat(at), UTC))
        return dates.stamp(datetime.fromtimestamp(at / 1000 if at > 1e11 else at, UTC))
    return dates.now()
