"""Tell what a person typed from what a host sends in their name."""

import re

_HOOK_EVENT = (
    r"Stop|Subagent(?:Start|Stop)|Session(?:Start|End)|(?:Pre|Post)(?:ToolUse|Compact)|PostToolUseFailure"
    r"|UserPromptSubmit|Task(?:Created|Completed)|TeammateIdle"
)
_HOOK_OUTCOME = r"feedback|success|additional context|stopped continuation|(?:blocking )?error(?: from command)?"
_NOTICE = (
    r"This session is being continued from a previous conversation"
    r"|Another language model started to solve this problem"
    r"|Your task is to create a detailed summary of the conversation"
    r"|\[CONTEXT (?:COMPACTION|SUMMARY)"
    rf"|(?:{_HOOK_EVENT})(?::\S+)? hook (?:{_HOOK_OUTCOME}):"
    r"|Operation stopped by hook:|Full transcript available at:|Read the output file to retrieve the result:"
    r"|Caveat: The messages below were generated"
    r"|Base directory for this skill:"
    r"|# AGENTS\.md instructions"
    r"|System: (?:Potential loop detected|Please continue\.)|\[System:|\[SYSTEM\b"
    r"|Continue from where you left off\.\s*$"
    r"|Please continue(?: the conversation from where we left\b|\.\s*$)"
)
"""How a message starts if a host wrote all of it."""
_OWN_OFFER = r"(?m)^(?:Memories from gitbrain that |# Brief (?:for \[|\(no project)|gitbrain: (?:project|the past|if ))"
_INTERRUPTED = r"\[Request interrupted[^\]\n]*\]"
_TAG = r"<([a-z]+[_-][\w-]+)(?:\s[^<>]*)?>"
# People wrap what they paste in tags too, so only the tags that hosts are known to use count.
_TAGS_ANYWHERE = (
    r"system-reminder|task-notification|hook_\w+|ide_\w+|turn_aborted|memory-context"
    r"|local-command-\w+|command-(?:name|message|args|contents)|bash-(?:input|stdout|stderr|notification)"
)
_TAGS_AT_START = (
    rf"{_TAGS_ANYWHERE}|(?:environment|session)_context|state_snapshot|system_reminder|teammate-message"
    r"|user_(?:instructions|shell_command|action|info)|subagent_notification|[a-z-]+-hook"
)


def without_offers(text: str) -> str:
    """Some hosts append what gitbrain offered to a prompt, or to a tool's result."""
    offer = re.search(_OWN_OFFER, text) if "gitbrain" in text or "# Brief " in text else None
    return text[: offer.start()] if offer else text


def typed_part(prompt: str) -> str:
    """The prompt without what the host added. Empty if nobody typed anything."""
    if "</" in prompt:
        prompt = re.sub(rf"(?s)<({_TAGS_ANYWHERE})(?:\s[^<>]*)?>.*?</\1>", "", prompt[:200_000])
    rest = re.sub(_INTERRUPTED, "", without_offers(prompt)).strip()
    kept = []
    while opening := re.match(_TAG, rest):
        inside, _, after = rest[opening.end() :].partition(f"</{opening[1]}>")
        # Cursor puts what was typed in this tag, after blocks of its own.
        if opening[1] == "user_query":
            return inside.strip()
        if not re.fullmatch(_TAGS_AT_START, opening[1]):
            kept.append(rest.removesuffix(after.lstrip()))
        rest = after.lstrip()
    typed = "".join([*kept, rest]).strip()
    return "" if re.match(_NOTICE, typed) else typed
