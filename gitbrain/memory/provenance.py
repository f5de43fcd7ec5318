"""Where an imported memory came from, and whether the caller's host reads that file by itself.

The `imported` field is FORMAT:FILE#PART@HASH. The hash is of what the source said.
"""

import os

from gitbrain.projects.checkout import ancestors
from gitbrain.projects.view import View
from gitbrain.store.filters import Filter

INSTRUCTIONS, CURSOR, CLAUDE_MEMORY, RECAP = "instructions", "cursor", "claude-memory", "recap"
READERS = {
    "claude.md": ("claude", "cursor", "hermes"),
    "claude.local.md": ("claude",),
    "agents.md": ("codex", "cursor", "hermes"),
    "gemini.md": ("gemini",),
    ".cursorrules": ("cursor", "hermes"),
    ".hermes.md": ("hermes",),
}
"""Each instruction file, and the hosts that load it."""
_HOSTS = ("claude", "codex", "cursor", "gemini", "hermes")


def file_of(imported: str) -> str:
    """FORMAT:FILE#, which all that one file gave starts with."""
    return imported.partition("#")[0] + "#"


def unless_loaded(view: View, wanted: Filter) -> Filter:
    """The filter, less what came from a file that the host loads. An unknown host is taken to load them all."""
    agent = view.home.caller.get("agent", "")
    host = next((name for name in _HOSTS if name in agent.lower()), None)
    sql = "SELECT DISTINCT substr(imported, 1, instr(imported, '#')) FROM records WHERE imported > ?1 AND imported < ?2"
    formats = (INSTRUCTIONS, CURSOR, CLAUDE_MEMORY)
    files = view.ask(
        lambda caches: [f for c in caches for name in formats for (f,) in c.db.execute(sql, [f"{name}:", f"{name};"])]
    )
    return wanted._replace(except_imports=tuple(file for file in files if _is_loaded(view, host, file)))


def _is_loaded(view: View, host: str | None, file: str) -> bool:
    format, _, source = file.removesuffix("#").partition(":")
    by_format = {CURSOR: ("cursor",), CLAUDE_MEMORY: ("claude",)}
    readers = by_format.get(format) or READERS.get(os.path.basename(source).lower(), ())
    path = os.path.join(view.resolution.place.directory, os.path.expanduser(source))
    root = view.resolution.place.directory
    in_reach = path.startswith(root + os.sep) or source.startswith("~/.") or os.path.dirname(path) in ancestors(root)
    return bool(readers) and host in (None, *readers) and (in_reach or format == CLAUDE_MEMORY) and os.path.exists(path)
