"""Which records a search or a listing considers, and in what order."""

import json
from enum import Enum
from typing import NamedTuple

from gitbrain.base.dates import Bound
from gitbrain.cache.rows import DUE, tag_key
from gitbrain.home.brain import Area
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.memory import MEMORY

EVERYTHING = 10**9
"""A limit that leaves nothing out."""
_FIELD = "(SELECT json_extract(CAST(json AS TEXT), '$[0].{}') FROM contents WHERE n = records.n)"


class Order(Enum):
    NEWEST = "created DESC, records.modified DESC, id"
    OLDEST = "created, records.modified, id"
    LATEST_AFFIRMED = "affirmed DESC, records.modified DESC, id"
    SCHEMAS_FIRST = f"type != 'schema', {NEWEST}"
    SOONEST = f"status NOT IN ('open', 'waiting'), due IS NULL, {DUE}, created, position, records.modified, id"
    FIRST_STEP = "position, created, id"
    LAST_STEP = "position DESC, id"
    BY_PARENT = "parent, id"
    BY_KIND = "kind, created, id"


class Filter(NamedTuple):
    kind: Kind = MEMORY
    live_only: bool = True
    types: tuple[str, ...] = ()
    except_types: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    scope: str = ""
    within_scope: str = ""
    """Unlike `scope`, only this one and those below it."""
    rules: tuple[str, ...] = ()
    since: Bound | None = None
    until: Bound | None = None
    ids: tuple[str, ...] = ()
    except_ids: tuple[str, ...] = ()
    id_prefix: str = ""
    owner: str = ""
    origins: tuple[str, ...] = ()
    except_origins: tuple[str, ...] = ()
    except_imports: tuple[str, ...] = ()
    """Prefixes of the `imported` field."""
    no_imports: bool = False
    also: tuple[str, ...] = ()
    """Ids that count as live."""
    rungs: tuple[str, ...] = ()
    about: tuple[str, ...] = ()
    """Paths. Matches records with a ref to one, to something under it, or to a folder above it."""
    naming: tuple[str, ...] = ()
    """File names or partial paths. Matches records with a ref that contains one, or is part of one, by whole names."""
    affirmed_since: str = ""
    written_since: int = 0
    """By its file's time, in nanoseconds."""
    statuses: tuple[str, ...] = ()
    parent: str = ""
    with_events: bool = False
    """Only memories whose rung is not "stated", or that have a vote."""
    undated: bool = False
    due_by: str = ""
    not_due_after: str = ""
    """Unlike `due_by`, it keeps what has no date."""
    due_after: str = ""
    """Leaves out what has fallen due by then."""

    @property
    def scopes(self) -> list[str]:
        """The scopes that are in sight, nearest first: a:b, then a, then none."""
        parts = self.scope.split(":")
        return [":".join(parts[:depth]) for depth in range(len(parts), -1, -1)] if self.scope else []

    def within(self, area: Area) -> "Filter":
        """The filter for one area. A project's records have no origin, so it skips the slow `except_origins`."""
        return self._replace(except_origins=()) if area.is_project else self

    def sql(self) -> tuple[str, list[str]]:
        # The plus keeps SQLite from walking an index of the whole kind to find a few ids.
        conditions, parameters = ["+kind = ?" if self.ids else "kind = ?"], [self.kind.folder]
        if self.live_only:
            conditions.append(
                "(status = 'live' OR id IN (SELECT value FROM json_each(?)))" if self.also else "status = 'live'"
            )
            if self.also:
                parameters.append(json.dumps(self.also))
        for test, values in (
            ("type IN", self.types),
            ("type NOT IN", self.except_types),
            ("scope IN", self.scopes),
            ("status IN", self.statuses),
            (_FIELD.format("rule") + " IN", self.rules),
            ("coalesce(rung, 'stated') IN" if "stated" in self.rungs else "rung IN", self.rungs),
            ("origin IN", self.origins),
            ("origin NOT IN", self.except_origins),
        ):
            if values:
                conditions.append(f"{test} ({', '.join('?' * len(values))})")
                parameters += values
        for test, ids in (("IN", self.ids), ("NOT IN", self.except_ids)):
            if ids:
                # By row, so that an index of kinds still covers the query.
                conditions.append(f"n {test} (SELECT n FROM records WHERE id IN (SELECT value FROM json_each(?)))")
                parameters.append(json.dumps(ids))
        for condition, value in (
            ("parent = ?", self.parent),
            (_FIELD.format("owner") + " = ?", self.owner),
            ("instr(scope || ':', ? || ':') = 1", self.within_scope),
            (f"{DUE} <= ?", self.due_by),
            (f"(due IS NULL OR {DUE} <= ?)", self.not_due_after),
            ("affirmed >= ?", self.affirmed_since),
            ("records.modified >= CAST(? AS INT)", str(self.written_since or "")),
        ):
            if value:
                conditions.append(condition)
                parameters.append(value)
        if self.about:
            related = "value = '.' OR instr(refs.path || '/', value || '/') = 1 OR instr(value, refs.path || '/') = 1"
            conditions.append(f"n IN (SELECT n FROM json_each(?), refs WHERE {related})")
            parameters.append(json.dumps(self.about))
        if self.naming:
            named = "instr('/' || file || '/', '/' || value || '/') OR instr('/' || value || '/', '/' || file || '/')"
            files = "(SELECT path AS file FROM refs WHERE refs.n = records.n)"
            conditions.append(f"EXISTS(SELECT 1 FROM {files}, json_each(?) WHERE {named})")
            parameters.append(json.dumps(self.naming))
        if self.except_imports:
            imports = (
                "json_each(?) JOIN records AS old ON old.imported > value AND old.imported < value || char(1114111)"
            )
            conditions.append(f"n NOT IN (SELECT old.n FROM {imports})")
            parameters.append(json.dumps(self.except_imports))
        if self.no_imports:
            conditions.append("imported IS NULL")
        if self.with_events:
            conditions.append("(rung IS NOT NULL OR n IN (SELECT n FROM votes))")
        if self.undated:
            conditions.append("due IS NULL")
        if self.due_after:
            conditions.append("(due IS NULL OR due > ?)")
            parameters.append(self.due_after)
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
