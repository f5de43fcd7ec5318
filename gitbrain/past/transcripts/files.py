"""Where each host keeps its transcripts, and how a file of them is read."""

import io
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

from gitbrain.base import durable
from gitbrain.base.system import ancestors
from gitbrain.past.transcripts import gemini, lines
from gitbrain.past.transcripts.session import NOT_UNDERSTOOD, Session

PLACES = {
    "claude": [r"projects/.+/.+\.jsonl"],
    "codex": [r"sessions/\d+/\d+/\d+/rollout-.+\.jsonl(\.zst)?", r"archived_sessions/rollout-.+\.jsonl(\.zst)?"],
    "gemini": [r"tmp/.+/chats/session-.+\.jsonl?"],
    "copilot": [r"session-state/.+/events\.jsonl"],
    "cursor": [r"projects/.+/agent-transcripts/.+/.+\.jsonl"],
    "opencode": [r"opencode\.db"],
    "hermes": [r"state\.db", r"profiles/.+/state\.db"],
}
"""Under each host's folder: a pattern for each step of the path."""
IN_DATABASES = ("opencode", "hermes")
_BY_LINE = {"claude": lines.claude, "codex": lines.codex, "copilot": lines.copilot, "cursor": lines.cursor}
_LONGEST_LINE = 8_000_000
_LARGEST_DOCUMENT = 40_000_000
_OPENING_LINES = 200


def paths_in(folder: str, steps: list[str]) -> list[str]:
    if not steps:
        return [folder]
    with suppress(OSError):
        names = filter(re.compile(steps[0]).fullmatch, os.listdir(folder))
        return [path for name in names for path in paths_in(os.path.join(folder, name), steps[1:])]
    return []


def is_appended_to(host: str, path: str) -> bool:
    """True if what has been read of it stays as it is."""
    return host in _BY_LINE and path.endswith(".jsonl")


def session_for(host: str, path: str) -> Session:
    name = os.path.basename(os.path.dirname(path) if host == "copilot" else path).partition(".")[0]
    return Session(name, os.path.getmtime(path))


def directory_of(host: str, path: str) -> str:
    """Where the session began. Empty if it does not say."""
    if host == "gemini":
        root = durable.read_bytes(os.path.join(os.path.dirname(os.path.dirname(path)), ".project_root")) or b""
        return os.fsdecode(root.strip())
    session = session_for(host, path)
    with _opened(path) as file:
        for line, _ in islice(_lines_in(file), _OPENING_LINES):
            with suppress(*NOT_UNDERSTOOD):
                _BY_LINE[host](line, session)
            if session.start:
                break
    if host == "cursor":
        return _named_by_cursor(path.split(os.sep)[-4], [file for draft in session.drafts for file in draft.edited])
    return session.start


def read(host: str, path: str, session: Session, offset: int) -> int:
    """Read on from `offset`, and return where to go on next time."""
    with _opened(path) as file:
        if path.endswith(".json"):
            gemini.read(_document(file), session)
        elif host == "gemini":
            gemini.read((line for line, _ in _lines_in(file)), session)
        else:
            file.seek(offset)
            for line, end in _lines_in(file):
                offset = end
                with suppress(*NOT_UNDERSTOOD):
                    _BY_LINE[host](line, session)
    return offset


def _opened(path: str) -> IO[bytes]:
    if not path.endswith(".zst"):
        return open(path, "rb", buffering=1 << 18)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.open(path) as file:
            return io.BytesIO(file.read(_LARGEST_DOCUMENT))
    except (zstd.ZstdError, EOFError) as error:
        raise OSError(error) from None


def _lines_in(file: IO[bytes]) -> Iterator[tuple[dict[str, Any], int]]:
    """Each whole line, with the offset after it. A last line that is still being written is left for next time."""
    is_within_a_long_line = False
    while text := file.readline(_LONGEST_LINE):
        is_skipped, is_within_a_long_line = is_within_a_long_line, not text.endswith(b"\n")
        line = None
        # A fifth of what Claude writes, and of no use.
        if not is_skipped and b'"type":"progress"' not in text[:400]:
            with suppress(ValueError, RecursionError):
                line = json.loads(text.decode(errors="replace").lstrip("\ufeff"))
        if isinstance(line, dict) or text.endswith(b"\n"):
            yield line if isinstance(line, dict) else {}, file.tell()


def _document(file: IO[bytes]) -> list[dict[str, Any]]:
    with suppress(ValueError, RecursionError):
        return [json.loads(file.read(_LARGEST_DOCUMENT))]
    return []


def _named_by_cursor(name: str, edited: list[str]) -> str:
    """Cursor records only a lossy name of the directory. It counts if just one can be meant, and no edit says not."""

    def lossy(path: str) -> str:
        return re.sub("[^A-Za-z0-9]+", "-", path).strip("-")

    wanted = lossy(name)
    above = {folder for file in edited if os.path.isabs(file) for folder in ancestors(file) if lossy(folder) == wanted}
    pending = [] if above else [os.path.abspath(os.sep)]
    while pending:
        for child in filter(os.path.isdir, paths_in(pending.pop(), [".*[A-Za-z0-9].*"])):
            if lossy(child) == wanted:
                above.add(child)
            elif wanted.startswith(f"{lossy(child)}-"):
                pending.append(child)
    return above.pop() if len(above) == 1 else ""
