"""What one session has and knows, for the layers below the view. `open_session` makes it, and closes it."""

import os
from collections.abc import Callable
from datetime import tzinfo
from functools import cached_property
from typing import TYPE_CHECKING

from gitbrain.base.dates import Clock, order_of_locale
from gitbrain.base.progress import Tracker
from gitbrain.home.caller import Caller
from gitbrain.home.home import Home

if TYPE_CHECKING:
    from gitbrain.records.redact.redactor import Redactor


class Context:
    def __init__(
        self,
        home: Home,
        caller: Caller,
        zone: tzinfo | None,
        *,
        warn: Callable[[str], None] | None,
        track: Tracker,
        may_wait: bool,
        caches: object,
        finish_move: Callable[["Context"], None],
    ) -> None:
        self.home = home
        self.caller = caller
        self._zone = zone
        self.warn = warn or (lambda message: None)
        self.is_heard = warn is not None
        self.track = track
        self.may_wait = may_wait
        """False for a hook, which gives up on a lock at once, and reads a cache as it is if another is writing it."""
        self.caches = caches
        """The session's pool, which only the cache package looks into."""
        self.finish_move = finish_move
        """Waits for a move that is under way, and completes one whose command was killed."""
        self.awaited: dict[str, set[str]] = {}
        """For each brain's path, the tombstones that wait for a person."""
        self.written: set[str] = set()
        self.synced: set[str] = set()
        """The paths of the brains that this session wrote to, and synced. They decide its background work."""
        self.agreed_to_purge: set[str] = set()
        """The tombstones that a person has confirmed in this session."""

    @cached_property
    def clock(self) -> Clock:
        order = self.home.setting("date-order")
        return Clock(self._zone, order_of_locale(self.caller.locale) if order == "locale" else order)

    def redactor(self) -> "Redactor":
        from gitbrain.records.redact.redactor import Redactor

        values = self._vault_values
        return Redactor(list(values), {value for value, is_credential in values.items() if is_credential})

    @cached_property
    def _vault_values(self) -> dict[str, bool]:
        if not os.path.exists(self.home.key_path):
            return {}
        from gitbrain.home import vaultkey

        return vaultkey.known_values(self.home)
