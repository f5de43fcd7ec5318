"""What differs between hosts when a hook runs."""

from collections.abc import Callable
from typing import Any, NamedTuple

START, PROMPT, EDIT, COMPACT = "start", "prompt", "edit", "compact"


class Host(NamedTuple):
    title: str
    agent: str
    """The name on what it writes."""
    events: dict[str, str]
    """Maps the host's name for each hooked event to START, PROMPT, EDIT or COMPACT."""
    reply: Callable[[str, str], dict[str, Any]]
    """Builds the hook's JSON reply from the event's name and the text for the model."""
    edit_tools: str = ""
    most_bytes: int = 9_500
    """Past about 10,000 characters, or 2,500 tokens, hosts replace context with a preview."""


def _nested(event: str, text: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}} if text else {}


def _cursor(event: str, text: str) -> dict[str, Any]:
    return ({"continue": True} if event == "beforeSubmitPrompt" else {}) | (
        {"additional_context": text} if text else {}
    )


_USUAL = {"SessionStart": START, "UserPromptSubmit": PROMPT, "PostToolUse": EDIT}
HOSTS = {
    "claude": Host("Claude Code", "claude-code", _USUAL, _nested, "Edit|Write|MultiEdit|NotebookEdit"),
    "codex": Host("Codex", "codex", _USUAL, _nested, "apply_patch|Edit|Write", 7_500),
    "cursor": Host(
        "Cursor",
        "cursor",
        {"sessionStart": START, "beforeSubmitPrompt": PROMPT, "afterFileEdit": EDIT, "preCompact": COMPACT},
        _cursor,
    ),
    "gemini": Host(
        "Gemini CLI",
        "gemini",
        {"SessionStart": START, "BeforeAgent": PROMPT, "AfterTool": EDIT, "PreCompress": COMPACT},
        _nested,
        "write_file|replace",
    ),
    "hermes": Host(
        "Hermes",
        "hermes",
        {"pre_llm_call": PROMPT, "post_tool_call": EDIT},
        lambda event, text: {"context": text} if text else {},
        "write_file|patch",
    ),
}
