"""Other memory stores' own files: server-memory's graph, and mem0's list."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from gitbrain.base.errors import Unreadable
from gitbrain.importers import extras
from gitbrain.importers.jsonl import Incoming
from gitbrain.importers.source import Source, read_date

SERVER_MEMORY, MEM0 = "server-memory", "mem0"


def objects(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's object, with its keys in lower case, and the line's number."""
    return ((number, _lowered(data)) for number, data in _objects_as_written(text))


def without(data: dict[str, Any], *names: str) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key.strip().lower() not in names}


def _lowered(data: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in data.items()}


def _objects_as_written(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():
            if line.startswith("<<<<<<<"):
                raise Unreadable(
                    f"line {number} starts a git conflict (keep both sides' lines, and delete the markers)"
                )
            data = _parsed(line, f"line {number}")
            if not isinstance(data, dict):
                raise Unreadable(f"line {number} is not a JSON object")
            yield number, data


def server_memory(source: Source, warn: Callable[[str], None]) -> list[Incoming]:
    """An entity becomes a memory, which lists its observations and its relations."""
    facts: dict[str, list[str]] = {}
    types: dict[str, str] = {}
    others: dict[str, dict[str, Any]] = {}
    relations: dict[str, list[dict[str, Any]]] = {}
    for number, written in _objects_as_written(source.text):
        data = _lowered(written)
        kind = str(data.get("type") or ("relation" if "from" in data else "entity")).strip().lower()
        if kind == "entity" and data.get("name"):
            name, said = str(data["name"]), data.get("observations") or []
            facts.setdefault(name, []).extend(map(str, said if isinstance(said, list) else [said]))
            more = without(written, "type", "name", "observations", "entitytype")
            earlier_type, types[name] = types.get(name), str(data.get("entitytype") or "")
            if earlier_type not in (None, types[name]):
                more["entityType"] = earlier_type
            # An entity may have several lines.
            known = others.setdefault(name, {})
            known |= {extras.free_name(key, known): value for key, value in more.items() if known.get(key) != value}
        elif kind == "relation" and data.get("from") and data.get("to"):
            facts.setdefault(str(data["from"]), []).append(f"{data.get('relationtype') or 'relates to'} {data['to']}")
            if without(data, "type", "from", "to", "relationtype"):
                relations.setdefault(str(data["from"]), []).append(without(written, "type", "from"))
        else:
            raise Unreadable(f"line {number} is neither an entity with a name nor a relation with both ends")
    found = []
    for name, said in facts.items():
        body = "\n".join(f"- {fact}" for fact in dict.fromkeys(said))
        item = source.memory(source.prefix(SERVER_MEMORY), name, name, body, tags=types.get(name))
        more = others.get(name, {})
        more[extras.free_name("relations", more)] = relations.get(name)
        found.append(_with_own_date(item, more))
    return found


def _with_own_date(item: Incoming, more: dict[str, Any]) -> Incoming:
    """Some of server-memory's forks say when an entity was made."""
    for key in more:
        with suppress(Unreadable):
            if key.lower() in ("created", "createdat", "created_at") and (created := read_date(more[key])):
                dated = item.read_further(item.record.updated(created=created))
                return extras.kept(dated, without(more, key.lower()))
    return extras.kept(item, more)


def mem0(source: Source, warn: Callable[[str], None]) -> list[Incoming]:
    """Track entries by their mem0 ids, not by the file's name, since each export may hold only some of them."""
    try:
        data = _parsed(source.text, "it")
    except Unreadable:
        if not source.text.lstrip().partition("\n")[0].rstrip().endswith("}"):
            raise
        data = [item for _, item in _objects_as_written(source.text)]
    items = data.get("results", data.get("memories", [data])) if isinstance(data, dict) else data
    if isinstance(data, dict) and data.get("relations"):
        warn(f"{source.name}: mem0's graph relations are left out.")
    found = []
    for number, written in enumerate(items if isinstance(items, list) else [None], 1):
        written = written if isinstance(written, dict) else {}
        item = _lowered(written)
        if not isinstance(text := item.get("memory", 0), str | None):
            raise Unreadable(f'entry {number} has no "memory"')
        try:
            created = read_date(item.get("created_at") or item.get("updated_at"))
        except Unreadable as error:
            raise Unreadable(f"entry {number}: {error}") from None
        title, _, body = (text or "").strip().partition("\n")
        tags = (
            [tag for tag in item.get("categories") or () if isinstance(tag, str)]
            if type(item.get("categories")) is list
            else []
        )
        extra = {key: str(item[key]) for key in ("user_id", "agent_id", "run_id") if item.get(key)}
        extra |= {"metadata": json.dumps(item["metadata"], ensure_ascii=False)} if item.get("metadata") else {}
        if title:
            part = str(item.get("id") or text)
            used = ["memory", *extra]
            used += ["created_at" if item.get("created_at") else "updated_at"] if created else []
            used += ["categories"] if tags == item.get("categories") else []
            memory = source.memory(f"{MEM0}:#", part, title, body, created=created, tags=tags, **extra)
            found.append(extras.kept(memory, without(written, *used)))
    return found


def _parsed(text: str, where: str) -> Any:
    try:
        data = json.loads(text)
        json.dumps(data, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if where == "it" else ""
        raise Unreadable(
            f"{where} is not JSON ({error.msg.removesuffix(' at')} at {line}column {error.colno})"
        ) from None
    except (RecursionError, ValueError):
        raise Unreadable(f"{where} nests too deeply, or holds a value that cannot be stored") from None
    return data
