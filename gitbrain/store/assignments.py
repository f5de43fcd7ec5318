"""The mark that keeps a line from being redacted."""

from gitbrain.store.redact import ALLOW_MARK

__all__ = ["ALLOW_MARK"]
