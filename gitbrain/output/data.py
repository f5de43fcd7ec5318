"""Results as the data of the JSON output. The library's results have the same fields."""

from typing import Any

from gitbrain.records.entry import Entry, Listed
from gitbrain.records.results import Conflicted, Hit, Page, Written


def of(result: Listed | Hit | Written | Conflicted | Page[Any]) -> dict[str, Any]:
    match result:
        case Page():
            return {"results": list(map(of, result.entries)), "total": result.total, "omitted": result.omitted}
        case Hit():
            found = of(result.entry) | {"score": result.score, "loose": result.loose, "snippet": result.snippet}
            return found | {"at": result.at} if result.at else found
        case Written():
            told = {name: value for name, value in result._asdict().items() if name != "entry" and value is not None}
            if result.withdrawn is not None:
                told["published_as"] = result.published_as
            return of(result.entry) | told
        case Conflicted():
            return of(result.entry) | {"conflicts": result.conflicts}
    fields = {name: value for name, value in vars(result).items() if not name.startswith("_")}
    if result.path is None:
        del fields["path"]
    if isinstance(result, Entry):
        fields |= {name: value for name, value in result.own.items() if name not in fields}
    return fields


def within(value: Any) -> Any:
    """For a reply that holds results among other things."""
    if isinstance(value, Listed | Hit | Written | Conflicted | Page):
        return of(value)
    if isinstance(value, dict):
        return {name: within(item) for name, item in value.items()}
    return list(map(within, value)) if isinstance(value, list) else value
