"""The home directory: this machine's settings, its brains, and its disposable state."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Any, Self

from gitbrain.base import dates, durable, locks
from gitbrain.base.errors import BadInput, GitbrainError, Unreadable
from gitbrain.base.progress import Tracker, untracked
from gitbrain.home import config
from gitbrain.home.brain import SHARED, Brain
from gitbrain.home.parsed import ParsedFiles
from gitbrain.records.record import digest, new_id

if TYPE_CHECKING:
    from gitbrain.cache.rows import Cache
    from gitbrain.cache.warm import Warm
    from gitbrain.records.redact.redactor import Redactor


class Home:
    """A home, for the length of one command. Opening it creates nothing."""

    def __init__(
        self, warn: Callable[[str], None] | None = None, track: Tracker = untracked, *, may_fork: bool = False
    ) -> None:
        chosen = os.environ.get("GITBRAIN_HOME") or "~/.gitbrain"
        self.path = os.path.realpath(os.path.expanduser(chosen))
        self.state = os.path.join(self.path, "state")
        self.config_path = os.path.join(self.path, "config.yaml")
        self._spare_id_path = os.path.join(self.state, "machine-id")
        self._identity_path = os.path.join(self.path, "identity")
        self.key_path = os.path.join(self.path, "vault.key")
        self.move_path = os.path.join(self.path, "unfinished-move.json")
        self.warn = warn or (lambda message: None)
        self.is_heard = warn is not None
        self.track = track
        self.may_fork = may_fork
        """Only a process that gitbrain owns, and that has one thread, is safe to fork."""
        self.may_wait = True
        """A hook may not: it gives up on a lock at once, and makes do with a cache that another is writing."""
        self.warm: Warm | None = None
        self.written: set[Brain] = set()
        self.is_syncing = False
        self.agreed_to_purge: set[str] = set()
        self.caches: dict[str, Cache] = {}
        self.parsed = ParsedFiles(self.state)
        self.shared = Brain(self, SHARED)
        self.caller = config.agent_and_session()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self.caches:
            self.caches.popitem()[1].release()
        self.parsed.save()
        if self.written:
            from gitbrain.home import wishes

            for brain in self.written.intersection(self.brains()):
                wishes.after_write(brain)

    def own_brain(self, name: str) -> Brain:
        return Brain(self, f"own/{name}")

    def new_own_brain(self, name: str) -> Brain:
        """A place for a project's own brain: under its name, unless something else lies there."""
        candidates = (self.own_brain(name if number == 1 else f"{name}-{number}") for number in count(1))
        return next(brain for brain in candidates if not os.path.lexists(brain.path))

    def brains(self) -> list[Brain]:
        names = sorted(durable.names_in(os.path.join(self.path, "own")))
        return [brain for brain in (self.shared, *map(self.own_brain, names)) if brain.exists]

    @cached_property
    def config(self) -> dict[str, Any]:
        content = durable.read_bytes(self.config_path)
        try:
            return dict(self.parsed.get(self.config_path, content, config.parse)) if content else {}
        except Unreadable as error:
            raise GitbrainError(
                "bad-config", f"{self.config_path} cannot be read: {error}.", "Correct it in an editor."
            ) from None

    def setting(self, key: str) -> Any:
        value = self.config.get(key, config.setting(key).default)
        return config.default_author() if value is None and key == "author" else value

    @cached_property
    def machines(self) -> list[str]:
        """This machine's id, then those of the homes that this one is a copy of. Claims hang on them."""
        # A spare copy outlives a config.yaml that someone deletes to reset it.
        first = str(self.config.get("machine") or (durable.read_bytes(self._spare_id_path) or b"").decode())
        return list(dict.fromkeys([*self._identity[1:], first]))

    @property
    def machine(self) -> str:
        return self.machines[0]

    @property
    def may_be_copy(self) -> bool:
        """True unless this is the very folder that was given its id. Two homes with one id undo each other's claims."""
        return self._identity[:1] != [self._whereabouts()]

    @cached_property
    def _identity(self) -> list[str]:
        return (durable.read_bytes(self._identity_path) or b"").decode(errors="replace").split()

    def _whereabouts(self) -> str:
        return digest(f"{os.stat(self.path).st_ino} {self.path} {durable.read_bytes('/etc/machine-id')!r}")

    @property
    def author(self) -> str:
        return str(self.setting("author"))

    @property
    def date_order(self) -> str | None:
        order = str(self.setting("date-order"))
        return dates.order_from_locale() if order == "locale" else order

    def redactor(self) -> Redactor:
        from gitbrain.records.redact.redactor import Redactor

        return Redactor(self._vault_values)

    @cached_property
    def _vault_values(self) -> list[str]:
        if not os.path.exists(self.key_path):
            return []
        from gitbrain.home import vaultkey

        return vaultkey.known_values(self)

    @cached_property
    def own_names(self) -> set[str]:
        return {name.casefold() for name in (self.author, *self.setting("aliases"))}

    def prepare(self) -> None:
        """Give the home an author and an id of its own, before its first write."""
        if {"machine", "author"} <= self.config.keys() and not self.may_be_copy:
            return
        with self.names_lock():
            if self.may_be_copy:
                ids = [new_id(), *filter(None, self.machines)]
                durable.replace(self._identity_path, "\n".join([self._whereabouts(), *ids, ""]).encode())
                self._forget_config()
            first = {"machine": self.machines[-1] or self.machines[-2], "author": self.author}
            durable.replace(self._spare_id_path, first["machine"].encode())
            self.configure({key: value for key, value in first.items() if key not in self.config})

    def checked_setting(self, key: str, text: str | None) -> Any:
        """The value that a person's text means. None means the default."""
        try:
            return config.setting(key).default if text is None else config.setting(key).read(text)
        except Unreadable as error:
            raise BadInput("bad-value", f"Cannot set {key}: {error}.", "See `gitbrain config`.") from None

    def change_setting(self, key: str, text: str | None) -> None:
        changes = {key: None if text is None else self.checked_setting(key, text)}
        previous = self.config.get("author") if key == "author" else self.setting(key)
        if key == "author" and previous and previous != changes[key]:
            # What was written under the old name must not turn untrusted.
            changes["aliases"] = list(dict.fromkeys([*self.setting("aliases"), previous]))
        self.configure(changes)
        self.prepare()

    def configure(self, changes: dict[str, Any]) -> None:
        with self.names_lock():
            if changes:
                durable.replace(self.config_path, config.revise(durable.read_bytes(self.config_path) or b"", changes))
            self._forget_config()

    @contextmanager
    def names_lock(self, wait: float | None = None) -> Iterator[None]:
        """The one lock for project names and settings. Take it before any brain's lock."""
        os.makedirs(self.path, mode=0o700, exist_ok=True)
        if not os.path.exists(self.config_path):
            os.chmod(self.path, 0o700)
        with locks.hold(os.path.join(self.state, "locks", "names.lock"), wait if self.may_wait else 0):
            self._forget_config()
            yield

    def sessions_path(self, project_id: str) -> str:
        return os.path.join(self.state, "sessions", project_id)

    def set_aside(self) -> list[Brain]:
        """What moves and repairs have set aside. Not all of it is a brain."""
        names = sorted(durable.names_in(os.path.join(self.path, "set-aside")))
        return [Brain(self, f"set-aside/{name}") for name in names]

    def set_aside_path(self, name: str) -> str:
        """A fresh place for something that a repair or a move replaces but must not discard."""
        folder = os.path.join(self.path, "set-aside")
        os.makedirs(folder, exist_ok=True)
        taken = set(os.listdir(folder))
        number = next(number for number in range(1, len(taken) + 2) if f"{number}-{name}" not in taken)
        return os.path.join(folder, f"{number}-{name}")

    def _forget_config(self) -> None:
        for name in ("config", "own_names", "machines", "_identity"):
            self.__dict__.pop(name, None)
