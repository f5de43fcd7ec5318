"""What differs between hosts when a hook runs."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gitbrain.moments.moment import COMPACT, EDIT, END, PROMPT, REPLY, START, SUBAGENT, TOOL


class Host(NamedTuple):
    title: str
    agent: str
    """The name on what it writes."""
    events: dict[str, str]
    """The kind of moment for the host's name of each hooked event."""
    reply: Callable[[str, str], dict[str, Any]]
    """Builds the hook's JSON reply from the event's name and the text for the model."""
    shell_tools: tuple[str, ...]
    read_tools: tuple[str, ...]
    edit_tools: tuple[str, ...]
    most_bytes: int = 9_500
    """Past about 10,000 characters, or 2,500 tokens, hosts replace context with a preview."""

    def matcher(self, event: str) -> str | None:
        """The tools that an event's hook is for, if it is for tools."""
        tools = self.shell_tools if event == FAILURE else (*self.shell_tools, *self.read_tools, *self.edit_tools)
        return "|".join(tools) if self.events[event] == TOOL else None


def _nested(event: str, text: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}} if text else {}


def _flat(event: str, text: str) -> dict[str, Any]:
    return {"additionalContext": text} if text else {}


def _cursor(event: str, text: str) -> dict[str, Any]:
    return ({"continue": True} if event == "beforeSubmitPrompt" else {}) | (
        {"additional_context": text} if text else {}
    )


FAILURE = "PostToolUseFailure"
_USUAL = {
    "SessionStart": START,
    "UserPromptSubmit": PROMPT,
    "PostToolUse": TOOL,
    "SubagentStart": SUBAGENT,
    "Stop": REPLY,
    "SessionEnd": END,
}
HOSTS = {
    "claude": Host(
        "Claude Code",
        "claude-code",
        _USUAL | {FAILURE: TOOL},
        _nested,
        ("Bash", "PowerShell"),
        ("Read",),
        ("Edit", "Write", "MultiEdit", "NotebookEdit"),
    ),
    "codex": Host("Codex", "codex", _USUAL, _nested, ("Bash",), (), ("apply_patch", "Edit", "Write"), 7_500),
    "copilot": Host(
        "Copilot CLI",
        "copilot",
        # Its Stop does not give the reply, and its transcript does not hold that yet.
        {event: kind for event, kind in _USUAL.items() if kind != REPLY} | {FAILURE: TOOL, "PreCompact": COMPACT},
        _flat,
        ("Bash", "bash", "powershell"),
        ("Read", "view"),
        ("Edit", "Write", "edit", "create", "apply_patch"),
    ),
    "cursor": Host(
        "Cursor",
        "cursor",
        {
            "sessionStart": START,
            "beforeSubmitPrompt": PROMPT,
            "postToolUse": TOOL,
            "afterFileEdit": EDIT,
            "afterAgentResponse": REPLY,
            "preCompact": COMPACT,
            "sessionEnd": END,
        },
        _cursor,
        ("Shell",),
        ("Read",),
        ("Write",),
    ),
    "gemini": Host(
        "Gemini CLI",
        "gemini",
        {
            "SessionStart": START,
            "BeforeAgent": PROMPT,
            "AfterTool": TOOL,
            "AfterAgent": REPLY,
            "PreCompress": COMPACT,
            "SessionEnd": END,
        },
        _nested,
        ("run_shell_command",),
        ("read_file",),
        ("write_file", "replace"),
    ),
    "hermes": Host(
        "Hermes",
        "hermes",
        {
            "pre_llm_call": PROMPT,
            "transform_tool_result": TOOL,
            "post_tool_call": EDIT,
            "post_llm_call": REPLY,
            "on_session_finalize": END,
        },
        lambda event, text: {"context": text} if text else {},
        ("terminal",),
        ("read_file",),
        ("write_file", "patch"),
    ),
    # Its plugin names the events as Claude does.
    "opencode": Host(
        "OpenCode",
        "opencode",
        _USUAL,
        _flat,
        ("bash", "shell"),
        ("read",),
        ("edit", "write", "patch", "apply_patch", "multiedit"),
    ),
}
