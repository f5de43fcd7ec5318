"""Every failure that a user can meet: a stable code, the cause, and the next step."""

import errno
from typing import Any


class GitbrainError(Exception):
    exit_status = 1

    def __init__(self, code: str, message: str, hint: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint

    def to_json(self) -> dict[str, Any]:
        return {"error": {"code": self.code, "message": self.message, "hint": self.hint}}


class BadInput(GitbrainError):
    """The caller asked for something that makes no sense."""

    exit_status = 2


class Refused(GitbrainError):
    """A guard said no."""

    exit_status = 3


class Unreadable(ValueError):
    """Text that does not parse. Whoever catches this knows where the text came from, and says so."""


def from_os_error(error: OSError) -> GitbrainError:
    cause = error.strerror or str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return GitbrainError("disk-full", f"Could not write: {cause}.", "Free some space and try again.")
    if error.errno == errno.EROFS:
        hint = "In an agent's sandbox, use the gitbrain tools instead, or let it write to gitbrain's home."
        return GitbrainError("io-error", f"{cause}: {error.filename}", hint)
    where = f": {error.filename}" if error.filename else ""
    return GitbrainError("io-error", f"{cause}{where}", "Check the path and its permissions, then try again.")


def how_to_install(extra: str) -> str:
    return f"In its clone, install gitbrain again as '.[{extra}]', with what you used before: pip, pipx or uv tool."


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
