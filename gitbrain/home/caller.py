"""Who is asking. Interfaces read it from their environment, and nothing below them does."""

import os
from collections.abc import Mapping
from typing import NamedTuple

PROJECT_VARIABLE, PIN_VARIABLE = "GITBRAIN_PROJECT", "GITBRAIN_PIN"
_SESSIONS = (("claude-code", "CLAUDE_CODE_SESSION_ID"), ("codex", "CODEX_THREAD_ID"), ("hermes", "HERMES_SESSION_ID"))
_AGENTS = (("claude-code", "CLAUDECODE"), ("gemini", "GEMINI_CLI"))


class Caller(NamedTuple):
    agent: str = ""
    session: str = ""
    """The agent's own name for its session."""
    project: str = ""
    """The name of the project that it asks for."""
    locale: str = ""

    @property
    def signature(self) -> dict[str, str]:
        """The agent and session fields that are written on records, events and commits."""
        return {name: value for name, value in (("agent", self.agent), ("session", self.session)) if value}

    def named(self, agent: str, session: str) -> "Caller":
        return self._replace(agent=_one_word(agent), session=_one_word(session))


def caller_in(environment: Mapping[str, str] = os.environ) -> Caller:
    agent, session = next(((host, environment[name]) for host, name in _SESSIONS if environment.get(name)), ("", ""))
    agent = agent or next((host for host, name in _AGENTS if environment.get(name)), "")
    locale = next(filter(None, map(environment.get, ("LC_ALL", "LC_TIME", "LANG"))), "")
    caller = Caller(project=environment.get(PROJECT_VARIABLE, ""), locale=locale)
    return caller.named(environment.get("GITBRAIN_AGENT") or agent, environment.get("GITBRAIN_SESSION") or session)


def _one_word(text: str) -> str:
    return "-".join(text.split())[:100] if text.strip().isprintable() else ""
