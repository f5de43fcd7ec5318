"""The tools. A docstring is what the model reads."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeVar

from gitbrain.base.errors import BadInput
from gitbrain.mcp.declarations import Tool
from gitbrain.measures import readings, series
from gitbrain.memory import recall as finding
from gitbrain.memory import remember as storing
from gitbrain.memory import revise as revising
from gitbrain.memory.search import Query, search
from gitbrain.moments.brief import rendered
from gitbrain.output import briefs, charts, entries, owed, reports, trust
from gitbrain.person import traits, utterances
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry
from gitbrain.records.kinds.task import TASK
from gitbrain.records.results import Hit, Page
from gitbrain.sharing import directory, notes
from gitbrain.tasks import edits, lists
from gitbrain.trust import standing, verdicts

F = TypeVar("F", bound=Callable[..., Iterable[str]])
TOOLS: dict[str, Tool] = {}
MOST_RESULTS = 25
PAGE_CHARACTERS = 8_000


def _tool(*, read_only: bool = False, destructive: bool = False) -> Callable[[F], F]:
    def declare(function: F) -> F:
        name = function.__name__.removesuffix("_")
        TOOLS[name] = Tool(function, name, read_only, destructive)
        return function

    return declare


@_tool()
def remember(
    view: View,
    title: str,
    body: str = "",
    type: str | None = None,
    why: str | None = None,
    tags: list[str] | None = None,
    refs: list[str] | None = None,
    supersedes: str | None = None,
    rule: str | None = None,
    from_id: str | None = None,
    scope: str | None = None,
    pin: bool = False,
    is_global: bool = False,
) -> list[str]:
    """Store one lasting fact. type: fact, decision, constraint, gotcha, pattern, schema, episode. refs: its files.
    supersedes: id it replaces. rule: must, never, prefer or avoid, for a directive. from_id: a capture, turn or commit.
    scope: a part of the project, as db:postgres. pin: in every brief."""
    given: dict[str, Any] = {
        "type": type,
        "why": why,
        "tags": tags,
        "refs": refs,
        "supersedes": supersedes,
        "rule": rule,
    }
    given |= {"scope": scope, "pinned": pin or None}
    return entries.outcome(
        storing.remember(view, title, body, to_global=is_global, prompted_by=from_id, **given), compact=True
    )


@_tool(read_only=True)
def recall(
    view: View,
    query: str = "",
    n: int = 5,
    path: str | None = None,
    scope: str | None = None,
    past: bool = False,
    all_projects: bool = False,
) -> list[str]:
    """Search memory before solving or deciding. path: only about that file. past: earlier sessions and commits."""
    _require(query or path, "query")
    asked = Query(query, finding.make_filter(view, scope=scope), min(n, MOST_RESULTS), path, in_past=past)
    found, where, period, earlier = search(
        view, asked._replace(semantic=None, all_projects=all_projects, must_exist=True)
    )
    advice = "Try other words" + (", or all_projects." if view.neighbours and not all_projects else ".")
    footer = [entries.searched([area.label for area in where.areas])] if all_projects else []
    footer += [entries.period(period, past)] if period else []
    when_empty = "Nothing in the past matches." if past else f"No memory matches. {advice}"
    return _page(found, when_empty) + entries.from_the_past(earlier, compact=True) + footer


@_tool(read_only=True)
def show(view: View, id: str, all_projects: bool = False, page: int = 1) -> list[str]:
    """Read one record in full."""
    entry = standing.show(view, id, all_projects=all_projects)
    end = max(page, 1) * PAGE_CHARACTERS
    lines = entries.detail(entry.reworded(body=entry.body[end - PAGE_CHARACTERS : end]), compact=True)
    if len(entry.body) > end:
        lines.append(f"There is more: page={max(page, 1) + 1}")
    return lines


@_tool(read_only=True)
def brief(view: View) -> list[str]:
    """Rules, due tasks and where work stopped. Call first if the session began without it."""
    return [rendered(view, min(view.home.setting("brief-budget"), PAGE_CHARACTERS), briefs.for_agent)]


@_tool(read_only=True)
def list_(
    view: View, what: Literal["memories", "tasks", "goals", "notes", "measures", "projects"], scope: str | None = None
) -> list[str]:
    """List what is open or newest."""
    _forbid(what, scope=what != "memories" and scope)
    match what:
        case "memories":
            return _page(view.select(finding.make_filter(view, scope=scope), MOST_RESULTS), "No memories.")
        case "notes":
            return _page(notes.inbox(view, MOST_RESULTS), "No notes.")
        case "measures":
            return list(map(charts.latest, series.overview(view))) or ["No measures."]
        case "projects":
            return [reports.card(directory.card(view, p)) for p in directory.listed(view)] or ["No project is listed."]
    found = (lists.tasks if what == "tasks" else lists.goals)(view, 2 * MOST_RESULTS)
    return owed.page(found, f"No {what}.", f"See `gitbrain {what[:-1]} list`.")


@_tool(destructive=True)
def revise(
    view: View,
    id: str,
    action: Literal["edit", "retract", "restore"],
    title: str | None = None,
    body: str | None = None,
    why: str | None = None,
    scope: str | None = None,
    pin: bool | None = None,
) -> list[str]:
    """Fix a memory's wording, or retract it with why. If the fact changed, remember with supersedes."""
    if action == "edit":
        changes: dict[str, Any] = {"title": title, "body": body, "why": why, "scope": scope, "pinned": pin}
        _require(next((name for name in changes if changes[name] is not None), None), "title, body, why, scope or pin")
        written = revising.edit(view, id, **changes)
    else:
        _forbid(action, title=title, body=body, scope=scope, pin=pin)
        written = (
            revising.restore(view, id) if action == "restore" else revising.retract(view, id, _require(why, "why"))
        )
    return entries.outcome(written, compact=True)


@_tool()
def task(
    view: View,
    action: Literal["add", "done", "drop", "snooze", "reopen"],
    id: str | None = None,
    title: str | None = None,
    when: str | None = None,
    scope: str | None = None,
    for_agent: bool = False,
) -> list[str]:
    """Add a task, or act on one. when: "friday 9am", "every monday"."""
    if action == "add":
        _forbid(action, id=id)
        owner = "agent" if for_agent else "user"
        written = edits.add_task(
            view, _require(title, "title"), body=None, when=when, owner=owner, scope=scope, goal=None
        )
    elif action == "snooze":
        written = edits.snooze(view, _require(id, "id"), _require(when, "when"))
    else:
        _forbid(action, title=title, when=when, scope=scope)
        state = {"drop": "dropped", "reopen": "open"}.get(action, action)
        written = edits.set_state(view, _require(id, "id"), TASK, state)
    return owed.outcome(written, compact=True)


@_tool()
def note(view: View, project: str | None = None, text: str | None = None, ack: str | None = None) -> list[str]:
    """Send another project a note, or ack one by id."""
    if ack:
        _forbid("ack", project=project, text=text)
        return entries.outcome(notes.acknowledge(view, ack), compact=True)
    project = _require(project, "project and text, or ack")
    return entries.outcome(notes.send(view, project, _require(text, "text")), compact=True)


@_tool()
def measure(view: View, name: str, value: float | None = None, unit: str | None = None) -> list[str]:
    """Record a number. With no value, read its series."""
    if value is None:
        return list(charts.series(series.readings(view, name, MOST_RESULTS), compact=True))
    return charts.outcome(readings.add(view, name, str(value), unit=unit, date=None), compact=True)


@_tool()
def feedback(
    view: View, id: str, verdict: Literal["helped", "wrong", "confirm", "object", "answer"], text: str | None = None
) -> list[str]:
    """Judge a memory. text: the evidence to confirm, the reason to object, or the answer to an objection."""
    if verdict == "confirm":
        written = verdicts.confirm(view, id, _require(text, "text: the evidence"))
    elif verdict == "object":
        written = verdicts.object_to(view, id, _require(text, "text: the reason"))
    elif verdict == "answer":
        written = verdicts.close_objection(view, id, answer=_require(text, "text: the answer"), which=verdicts.OLDEST)
    else:
        written = verdicts.feedback(view, id, helped=verdict == "helped", why=text)
    return list(trust.outcome(written, compact=True))


@_tool()
def capture(view: View, text: str, sort: str | None = None) -> list[str]:
    """Keep the user's exact words when they correct you, decide, or state a preference."""
    return trust.captured(utterances.capture(view, text, sort), compact=True)


@_tool()
def whoami(view: View, observe: str | None = None, evidence: str | None = None) -> list[str]:
    """Read the user's traits, or observe one as KEY=VALUE with evidence."""
    if observe is None:
        return trust.traits(traits.traits(view))
    key, _, value = observe.partition("=")
    return entries.outcome(traits.observe(view, key, value, _require(evidence, "evidence")), compact=True)


def _page(found: Page[Entry] | Page[Hit], when_empty: str) -> list[str]:
    return entries.page(found, True, when_empty=when_empty, for_more="")


def _require(value: str | None, name: str) -> str:
    if value is None:
        raise BadInput("usage", f"This needs {name}.", "Add it, and call again.")
    return value


def _forbid(action: str, **given: Any) -> None:
    if extra := [name for name, value in given.items() if value]:
        raise BadInput("usage", f"{extra[0]} does not go with {action}.", "Leave it out, and call again.")
