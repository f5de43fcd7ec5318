"""Tell what a person typed from what a host sends in their name."""

import re

_NOTICE = (
    r"This session is being continued from a previous conversation"
    r"|Another language model started to solve this problem"
    r"|Your task is to create a detailed summary of the conversation"
    r"|\[CONTEXT (?:COMPACTION|SUMMARY)"
    r"|(?:Stop|Subagent\w+|Session\w+|Pre\w+|Post\w+|UserPromptSubmit|Task\w+|Teammate\w+)(?::\S+)? hook\b[\w ]{0,30}:"
    r"|Caveat: The messages below were generated"
    r"|Base directory for this skill:"
    r"|# AGENTS\.md instructions"
    r"|\[?System:|\[SYSTEM\b"
    r"|Continue from where you left off\.\s*$"
    r"|Please continue(?: the conversation from where we left\b|\.\s*$)"
)
"""How the texts start that are a host's from end to end."""
_INTERRUPTED = r"\[Request interrupted[^\]\n]*\]"
_TAG = r"<([a-z]+[_-][\w-]+)(?:\s[^<>]*)?>"
_HOSTS_TAGS = r"system-reminder|task-notification|hook_\w+|ide_\w+|(?:local-)?command-\w+|bash-\w+|turn_aborted"


def typed_part(prompt: str) -> str:
    """Empty where nobody typed anything."""
    # A host's block may stand anywhere.
    prompt = re.sub(rf"(?s)<({_HOSTS_TAGS})(?:\s[^<>]*)?>.*?</\1>", "", prompt[:200_000]) if "</" in prompt else prompt
    prompt = re.sub(_INTERRUPTED, "", prompt).strip()
    while opening := re.match(_TAG, prompt):
        inside, closed, rest = prompt[opening.end() :].partition(f"</{opening[1]}>")
        if opening[1] == "user_query":
            return inside.strip()
        if not closed:
            return "" if re.fullmatch(_HOSTS_TAGS, opening[1]) else prompt
        prompt = rest.strip()
    return "" if re.match(_NOTICE, prompt) else prompt
