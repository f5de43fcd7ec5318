"""Where an imported memory came from, and whether the caller's host reads that file by itself.

The `imported` field is FORMAT:FILE#PART@HASH. The hash is of what the source said.
"""

import os
import re

from gitbrain.base import durable
from gitbrain.base.system import ancestors
from gitbrain.cache.filters import Filter
from gitbrain.projects.view import View

INSTRUCTIONS, CURSOR, CLAUDE_MEMORY, RECAP = "instructions", "cursor", "claude-memory", "recap"
READERS = {
    "claude.md": ("claude", "copilot", "cursor", "hermes"),
    "claude.local.md": ("claude",),
    "agents.md": ("codex", "copilot", "cursor", "hermes", "opencode"),
    "gemini.md": ("gemini",),
    ".cursorrules": ("cursor", "hermes"),
    ".hermes.md": ("hermes",),
    "copilot-instructions.md": (),
    ".clinerules": (),
    ".windsurfrules": (),
}
"""Each instruction file, and the hosts that load it."""
_HOSTS = ("claude", "codex", "copilot", "cursor", "gemini", "hermes", "opencode")
_HERMES_ORDER = (".hermes.md", "AGENTS.md", "CLAUDE.md", ".cursorrules")
"""Hermes loads only the first of these that it finds."""
_CLAUDE_LINES, _CLAUDE_BYTES, _CODEX_BYTES = 200, 25_000, 32_768


def file_of(imported: str) -> str:
    """The FORMAT:FILE# prefix, which all memories imported from one file share."""
    return imported.partition("#")[0] + "#"


def unless_loaded(view: View, wanted: Filter) -> Filter:
    """The filter, less what came from a file that the host loads. An unknown host is taken to load them all."""
    agent = view.context.caller.agent
    host = next((name for name in _HOSTS if name in agent.lower()), None)
    files = view.gather(lambda cache: cache.imported_files((INSTRUCTIONS, CURSOR, CLAUDE_MEMORY)))
    return wanted._replace(except_imports=tuple(file for file in files if _is_loaded(view, host, file)))


def _is_loaded(view: View, host: str | None, file: str) -> bool:
    """True only if the host reads all of the file as its session starts. In doubt a memory is served."""
    format, _, source = file.removesuffix("#").partition(":")
    root = view.resolution.place.directory
    path = os.path.normpath(os.path.join(root, os.path.expanduser(source.replace("%23", "#"))))
    folder, name = os.path.split(path)
    if not os.path.isfile(path):
        return False
    if format == CLAUDE_MEMORY:
        return host in (None, "claude") and _is_claudes_index(view, path)
    if format == CURSOR:
        return host in (None, "cursor") and source.startswith(".cursor/") and _always_applies(path)
    if source.startswith(".claude/rules/"):
        return host in (None, "claude") and not re.search(rb"(?m)^paths:", durable.read_bytes(path) or b"")
    if source == ".github/copilot-instructions.md":
        return host == "copilot"
    # One in a subfolder is read only once the agent works there.
    in_reach = {*ancestors(root), *ancestors(os.path.realpath(view.directory)), os.path.join(root, ".claude")}
    is_users = any(source == f"~/.{known}/{name}" and host in (None, known) for known in _HOSTS)
    if (
        not (folder in in_reach or is_users)
        or not READERS.get(name.lower())
        or host not in (None, *READERS[name.lower()])
    ):
        return False
    if host == "codex":
        return os.path.getsize(path) <= _CODEX_BYTES and not os.path.exists(os.path.join(folder, "AGENTS.override.md"))
    if host == "hermes":
        return name == next((one for one in _HERMES_ORDER if os.path.exists(os.path.join(folder, one))), None)
    return True


def _is_claudes_index(view: View, path: str) -> bool:
    """Of its memory folder, Claude loads only the start of MEMORY.md."""
    checkout = view.resolution.place.checkout
    slug = re.sub("[^A-Za-z0-9]", "-", checkout.main_root if checkout else view.resolution.place.directory)
    if not path.endswith(os.path.join(slug, "memory", "MEMORY.md")) or os.path.getsize(path) > _CLAUDE_BYTES:
        return False
    return len((durable.read_bytes(path) or b"").splitlines()) <= _CLAUDE_LINES


def _always_applies(rule_path: str) -> bool:
    return re.search(rb"(?mi)^alwaysApply:\s*true", durable.read_bytes(rule_path) or b"") is not None
