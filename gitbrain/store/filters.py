"""Which records a search or a listing considers."""

from typing import NamedTuple

from gitbrain.dates import Bound
from gitbrain.store import layout
from gitbrain.store.cache import tag_key


class Filter(NamedTuple):
    kind: str = layout.MEMORIES
    live_only: bool = True
    types: tuple[str, ...] = ()
    except_types: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    scope: str = ""
    since: Bound | None = None
    until: Bound | None = None
    id_prefix: str = ""

    @property
    def scopes(self) -> list[str]:
        """The scopes that are in sight, nearest first: a:b, then a, then none."""
        parts = self.scope.split(":")
        return [":".join(parts[:depth]) for depth in range(len(parts), -1, -1)] if self.scope else []

    def sql(self) -> tuple[str, list[str]]:
        conditions, parameters = ["kind = ?"], [self.kind]
        if self.live_only:
            conditions.append("status = 'live'")
        for test, values in (
            ("type IN", self.types),
            ("type NOT IN", self.except_types),
            ("scope IN", self.scopes),
        ):
            if values:
                conditions.append(f"{test} ({', '.join('?' * len(values))})")
                parameters += values
        if self.id_prefix:
            conditions.append("instr(id, ?) = 1")
            parameters.append(self.id_prefix)
        for tag in self.tags:
            conditions.append("instr(tags, ?)")
            parameters.append(tag_key(tag))
        for operator, bound in ((">=", self.since), ("<=", self.until)):
            if bound:
                # A date with no time is stored as midnight UTC, and is that date in every time zone.
                conditions.append(f"created {operator} iif(created LIKE '%T00:00:00Z', ?, ?)")
                parameters += [f"{bound.day}T00:00:00Z" if bound.day else bound.moment, bound.moment]
        return " AND ".join(conditions), parameters
