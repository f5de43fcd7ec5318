"""Other memory stores' own files: server-memory's graph, and mem0's list."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from gitbrain.errors import Unreadable
from gitbrain.importers.found import Source, read_date
from gitbrain.memory.jsonl import Incoming

SERVER_MEMORY, MEM0 = "server-memory", "mem0"


def objects(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's object, with the line's number."""
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():
            if line.startswith("<<<<<<<"):
                raise Unreadable(
                    f"line {number} starts a git conflict (keep both sides' lines, and delete the markers)"
                )
            data = _parsed(line, f"line {number}")
            if not isinstance(data, dict):
                raise Unreadable(f"line {number} is not a JSON object")
            yield number, {key.strip().lower(): value for key, value in data.items()}


def server_memory(source: Source, warn: Callable[[str], None]) -> list[Incoming]:
    """An entity becomes a memory, which lists its observations and its relations."""
    facts: dict[str, list[str]] = {}
    types: dict[str, str] = {}
    for number, data in objects(source.text):
        kind = str(data.get("type")).strip().lower()
        if kind == "entity" and data.get("name"):
            said = data.get("observations") or []
            facts.setdefault(str(data["name"]), []).extend(map(str, said if isinstance(said, list) else [said]))
            types[str(data["name"])] = str(data.get("entitytype") or "")
        elif kind == "relation" and data.get("from") and data.get("to"):
            facts.setdefault(str(data["from"]), []).append(f"{data.get('relationtype') or 'relates to'} {data['to']}")
        else:
            raise Unreadable(f"line {number} is neither an entity with a name nor a relation with both ends")
    prefix = source.prefix(SERVER_MEMORY)
    return [
        source.memory(prefix, name, name, "\n".join(f"- {fact}" for fact in dict.fromkeys(said)), tags=types.get(name))
        for name, said in facts.items()
    ]


def mem0(source: Source, warn: Callable[[str], None]) -> list[Incoming]:
    """Known by their ids whatever the file is called, since one export holds only some of them."""
    try:
        data = _parsed(source.text, "it")
    except Unreadable:
        if not source.text.lstrip().partition("\n")[0].rstrip().endswith("}"):
            raise
        data = [item for _, item in objects(source.text)]
    items = data.get("results", data.get("memories", [data])) if isinstance(data, dict) else data
    if isinstance(data, dict) and data.get("relations"):
        warn(f"{source.name}: mem0's graph relations are left out.")
    found = []
    for number, item in enumerate(items if isinstance(items, list) else [None], 1):
        item = {key.strip().lower(): value for key, value in item.items()} if isinstance(item, dict) else {}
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
            found.append(source.memory(f"{MEM0}:#", part, title, body, created=created, tags=tags, **extra))
    return found


def _parsed(text: str, where: str) -> Any:
    try:
        data = json.loads(text)
        json.dumps(data, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " * (where == "it")
        raise Unreadable(
            f"{where} is not JSON ({error.msg.removesuffix(' at')} at {line}column {error.colno})"
        ) from None
    except (RecursionError, ValueError):
        raise Unreadable(f"{where} nests too deeply, or holds a value that cannot be stored") from None
    return data
