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
from gitbrain.tasks import edits, lists, queue
from gitbrain.trust import review, standing, verdicts

F = TypeVar("F", bound=Callable[..., Iterable[str]])
TOOLS: dict[str, Tool] = {}
MOST_RESULTS = 25
PAGE_CHARACTERS = 8_000
_REVIEW_PAGE = 6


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
        storing.remember(view, title, body, to_global=is_global, prompted_by=from_id, **given),
        compact=True,
        in_a_tool=True,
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
    view: View,
    what: Literal["memories", "drifted", "review", "tasks", "goals", "notes", "measures", "projects"],
    scope: str | None = None,
    page: int = 1,
) -> list[str]:
    """List what is open or newest. review: upkeep that is due."""
    _forbid(what, scope=what not in ("memories", "drifted") and scope, page=what != "review" and page > 1)
    match what:
        case "memories" | "drifted":
            wanted = finding.make_filter(view, scope=scope)
            return _page(standing.listed(view, wanted, MOST_RESULTS, only_drifted=what == "drifted"), "No memories.")
        case "review":
            due = review.review(view, _REVIEW_PAGE, (max(page, 1) - 1) * _REVIEW_PAGE, as_one_list=True)
            return list(trust.review_in_a_tool(due, max(page, 1)))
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
    supersedes: str | None = None,
    holds_with: str | None = None,
) -> list[str]:
    """Fix a memory's wording, link it to a rival's id, or retract it with why. If the fact changed, remember."""
    changes: dict[str, Any] = {"title": title, "body": body, "scope": scope, "supersedes": supersedes}
    changes |= {"holds_with": holds_with, "pinned": pin}
    if action == "edit":
        changes["why"] = why
        _require(next((name for name in changes if changes[name] is not None), None), "something to change")
        written = [revising.edit(view, id, **changes)]
    else:
        _forbid(action, title=title, body=body, scope=scope, pin=pin, supersedes=supersedes, holds_with=holds_with)
        is_restore = action == "restore"
        written = (
            [revising.restore(view, id)] if is_restore else revising.retract_all(view, _ids(id), _require(why, "why"))
        )
    return [line for one in written for line in entries.outcome(one, compact=True)]


@_tool()
def task(
    view: View,
    action: Literal["add", "ready", "claim", "release", "done", "drop", "snooze", "reopen", "edit"],
    id: str | None = None,
    title: str | None = None,
    body: str | None = None,
    when: str | None = None,
    after: list[str] | None = None,
    scope: str | None = None,
    for_agent: bool = False,
) -> list[str]:
    """Add a task, list the ready, or claim one before working on it. when: "friday 9am". after: ids it waits for."""
    details: dict[str, Any] = {"body": body, "when": when, "scope": scope, "after": after or ()}
    if action == "ready":
        _forbid(action, id=id, title=title, **details | {"scope": None})
        found = lists.tasks(view, 2 * MOST_RESULTS, ready=True, scope=scope)
        return owed.page(found, "No task is ready.", "") + [f"{text}: {mend}" for text, mend in queue.notices(view)]
    if action == "add":
        _forbid(action, id=id)
        owner = "agent" if for_agent else "user"
        written = edits.add_task(view, _require(title, "title"), owner=owner, goal=None, **details)
    elif action == "edit":
        written = edits.change(
            view, _require(id, "id"), TASK, title=title, owner="agent" if for_agent else None, **details
        )
    elif action == "snooze":
        written = edits.snooze(view, _require(id, "id"), _require(when, "when"))
    else:
        _forbid(action, title=title, **details)
        if action in ("claim", "release"):
            written = (queue.claim if action == "claim" else queue.release)(view, _require(id, "id"))
        else:
            state = {"drop": "dropped", "reopen": "open"}.get(action, action)
            written = edits.set_state(view, _require(id, "id"), TASK, state)
    return owed.outcome(written, compact=True)


@_tool()
def note(
    view: View, project: str | None = None, text: str | None = None, expires: str | None = None, ack: str | None = None
) -> list[str]:
    """Send another project a note, or ack one by id."""
    if ack:
        _forbid("ack", project=project, text=text, expires=expires)
        return entries.outcome(notes.acknowledge(view, ack), compact=True)
    project = _require(project, "project and text, or ack")
    return entries.outcome(notes.send(view, project, _require(text, "text"), expires), compact=True)


@_tool()
def measure(view: View, name: str, value: float | None = None, unit: str | None = None) -> list[str]:
    """Record a number. With no value, read its series."""
    if value is None:
        return list(charts.series(series.readings(view, name, MOST_RESULTS), compact=True))
    return charts.outcome(readings.add(view, name, str(value), unit=unit, date=None), compact=True)


@_tool()
def feedback(
    view: View,
    id: str,
    verdict: Literal["helped", "wrong", "confirm", "object", "answer", "dismiss"],
    text: str | None = None,
) -> list[str]:
    """Judge a memory, or dismiss a review item. text: the evidence, the reason to object, or the answer."""
    if verdict == "dismiss":
        return [line for one in review.dismiss(view, _ids(id)) for line in trust.dismissed(one, compact=True)]
    if verdict == "confirm":
        confirmed = verdicts.confirm(view, _ids(id), _require(text, "text: the evidence"))
        return [line for one in confirmed for line in trust.outcome(one, compact=True)]
    if verdict == "object":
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


def _ids(listed: str) -> list[str]:
    return listed.replace(",", " ").split() or [listed]


def _require(value: str | None, name: str) -> str:
    if value is None:
        raise BadInput("usage", f"This needs {name}.", "Add it, and call again.")
    return value


def _forbid(action: str, **given: Any) -> None:
    if extra := [name for name, value in given.items() if value]:
        raise BadInput("usage", f"{extra[0]} does not go with {action}.", "Leave it out, and call again.")
