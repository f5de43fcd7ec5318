"""What a repository, and the hosts that work in it, already know of a project."""

import json
import os
import re
from contextlib import suppress

from gitbrain.base import durable

HOSTS_FOLDERS = (".claude", ".clinerules", ".cursor", ".github", ".windsurf")
_RULES_FOLDER = r"(?:^|/)(?:\.claude/rules|\.clinerules|\.github/instructions|\.windsurf/rules)/"


def is_in_a_rules_folder(path: str) -> bool:
    return re.search(_RULES_FOLDER, path.replace(os.sep, "/")) is not None


def folder_ruled_by(name: str) -> str | None:
    """The folder that a nested instruction file is for, given its path from the project's root."""
    folder = re.split(r"(?:^|/)\.(?:claude|clinerules|github|windsurf)/", name)[0]
    folder = folder.rpartition("/")[0] if folder == name else folder
    return None if name.startswith("~/") or os.path.isabs(name) else folder or None


def claudes_memory(root: str, main_root: str, claude_folder: str) -> str | None:
    """Its folder, if that holds anything. Work trees share the main one's."""
    folder = os.path.join(claude_folder, "projects", re.sub("[^A-Za-z0-9]", "-", main_root), "memory")
    with suppress(ValueError, KeyError, TypeError):
        settings = json.loads(durable.read_bytes(os.path.join(root, ".claude", "settings.local.json")) or b"{}")
        folder = os.path.expanduser(settings["autoMemoryDirectory"])
    return folder if durable.names_in(folder) else None
