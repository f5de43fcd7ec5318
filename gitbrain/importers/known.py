"""Where hosts keep what they already remember of a project."""

import json
import os
import re
from contextlib import suppress

from gitbrain.base import durable

_IN_PROJECT = (
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    "AGENTS.md",
    "GEMINI.md",
    ".cursorrules",
    ".cursor/rules",
)


def remembered_by_hosts(root: str, main_root: str, claude_folder: str) -> list[str]:
    """Work trees share the main one's Claude memory."""
    claude = os.path.join(claude_folder, "projects", re.sub("[^A-Za-z0-9]", "-", main_root), "memory")
    with suppress(ValueError, KeyError, TypeError):
        settings = json.loads(durable.read_bytes(os.path.join(root, ".claude", "settings.local.json")) or b"{}")
        claude = os.path.expanduser(settings["autoMemoryDirectory"])
    # CLAUDE.md is often a link to AGENTS.md. One that leads elsewhere is not the project's.
    inside = [path for name in _IN_PROJECT if os.path.realpath(path := os.path.join(root, *name.split("/"))) == path]
    return [path for path in [*inside, claude] if os.path.isfile(path) or durable.names_in(path)]
