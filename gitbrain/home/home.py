"""The home folder: its paths, and this machine's settings."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from gitbrain.base import durable, locks
from gitbrain.base.errors import BadInput, GitbrainError, Unreadable
from gitbrain.base.parsed import ParsedFiles
from gitbrain.base.system import real_path
from gitbrain.base.text import digest
from gitbrain.home import config
from gitbrain.records.record import new_id


class Home:
    """A home folder. Constructing this object creates nothing on disk."""

    def __init__(self, path: str) -> None:
        self.path = real_path(os.path.expanduser(path))
        self.state = os.path.join(self.path, "state")
        self.config_path = os.path.join(self.path, "config.yaml")
        self.key_path = os.path.join(self.path, "vault.key")
        self.past = os.path.join(self.state, "past")
        self.move_path = os.path.join(self.path, "unfinished-move.json")
        self._spare_id_path = os.path.join(self.state, "machine-id")
        self._identity_path = os.path.join(self.path, "identity")
        self._claims_path = os.path.join(self.path, "claims.json")
        self.parsed = ParsedFiles(self.state)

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
        """This machine's id, then those of the homes that this one was copied from. Claims are stored by these ids."""
        # A spare copy outlives a config.yaml that someone deletes to reset it.
        first = str(self.config.get("machine") or (durable.read_bytes(self._spare_id_path) or b"").decode())
        return list(dict.fromkeys([*self._identity[1:], first]))

    @property
    def machine(self) -> str:
        return self.machines[0]

    @property
    def may_be_copy(self) -> bool:
        """True if the id was not made for this folder. Two homes with one id would undo each other's claims."""
        return self._identity[:1] != [self._whereabouts()]

    @cached_property
    def _identity(self) -> list[str]:
        return (durable.read_bytes(self._identity_path) or b"").decode(errors="replace").split()

    def _whereabouts(self) -> str:
        return digest(f"{os.stat(self.path).st_ino} {self.path} {durable.read_bytes('/etc/machine-id')!r}")

    @property
    def author(self) -> str:
        return str(self.setting("author"))

    @cached_property
    def own_names(self) -> set[str]:
        return {name.casefold() for name in (self.author, *self.setting("aliases"))}

    @cached_property
    def claims(self) -> dict[str, list[str]]:
        """By project, the claims that this machine keeps out of the index: those on projects that began elsewhere."""
        try:
            loaded = json.loads(durable.read_bytes(self._claims_path) or b"{}")
            return {id: [str(key) for key in keys] for id, keys in loaded.items()}
        except (ValueError, AttributeError, TypeError):
            hint = "Delete it. The first checkout to use each of those projects then gets it again."
            raise GitbrainError("bad-claims", f"{self._claims_path} cannot be read.", hint) from None

    def keep_claims(self, project_ids: Sequence[str], keys: list[str] | None) -> None:
        """Replace the claims of these projects with `keys`, under the first. Call with the names lock held."""
        claims = {id: kept for id, kept in self.claims.items() if id not in project_ids}
        if keys is not None:
            claims[project_ids[0]] = keys
        if claims != self.claims:
            durable.replace(self._claims_path, json.dumps(claims, indent=2).encode())
            self._forget_config()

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
            # The index of the past may hold what these now rule out.
            if "ignored" in changes or changes.get("past") is False or changes.get("recap-days") == 0:
                durable.remove_tree(self.past)

    @contextmanager
    def names_lock(self, wait: float | None = None) -> Iterator[None]:
        """The one lock for project names and settings. Take it before any brain's lock."""
        os.makedirs(self.path, mode=0o700, exist_ok=True)
        if not os.path.exists(self.config_path):
            os.chmod(self.path, 0o700)
        with locks.hold(os.path.join(self.state, "locks", "names.lock"), wait):
            self._forget_config()
            yield

    def sessions_path(self, project_id: str) -> str:
        return os.path.join(self.state, "sessions", project_id)

    def set_aside_path(self, name: str) -> str:
        """A fresh place for something that a repair or a move replaces but must not discard."""
        folder = os.path.join(self.path, "set-aside")
        os.makedirs(folder, exist_ok=True)
        taken = set(os.listdir(folder))
        number = next(number for number in range(1, len(taken) + 2) if f"{number}-{name}" not in taken)
        return os.path.join(folder, f"{number}-{name}")

    def _forget_config(self) -> None:
        for name in ("config", "own_names", "machines", "_identity", "claims"):
            self.__dict__.pop(name, None)


def home_path(environment: Mapping[str, str]) -> str:
    return environment.get("GITBRAIN_HOME") or "~/.gitbrain"
