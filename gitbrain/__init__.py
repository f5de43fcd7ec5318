"""Per-project memory for coding agents, kept as Markdown in git."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from gitbrain.base.errors import GitbrainError

if TYPE_CHECKING:
    from gitbrain.api import Memory

__all__ = ["GitbrainError", "__version__", "open"]
__version__ = "0.2.0"


def open(directory: str | os.PathLike[str] = ".") -> Memory:
    """Return the memory of the project that `directory` belongs to."""
    from gitbrain.api import Memory

    return Memory(directory)
