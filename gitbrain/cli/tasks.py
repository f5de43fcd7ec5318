"""task and goal."""

from typing import Any

import click

from gitbrain.cache.filters import EVERYTHING
from gitbrain.cli.base import (
    Count,
    Decorator,
    Group,
    Invocation,
    command,
    complete_id,
    id_argument,
    out_options,
    text_or_stdin,
)
from gitbrain.output import entries, owed
from gitbrain.records.entry import Entry
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.goal import GOAL
from gitbrain.records.kinds.task import TASK
from gitbrain.records.results import Page
from gitbrain.tasks import edits, lists, queue

body_option = click.option("--body", metavar="TEXT|-", callback=text_or_stdin, help="Details. - reads standard input.")
all_option = click.option("--all", "everything", is_flag=True, help="Also those that are finished.")
_OWNERS = click.Choice(["user", "agent"], case_sensitive=False)
_OWNER_HELP = "user reminds the person; agent is a job for the next agent."
_scope = click.option("--scope", metavar="A:B", help="Where it applies, nested with colons.")
_WHEN_HELP = '"in 3 hours", "friday 9am", "4 Oct", "every monday 9am", "monthly on the 1st".'


def _after(help: str) -> Decorator:
    return click.option("--after", metavar="ID", multiple=True, shell_complete=complete_id, help=help)


@click.group(cls=Group, example=['task add "Rotate the keys" --when "monthly on the 1st"', "task list"])
def task() -> None:
    """What is owed. Due tasks arrive through the brief."""


@command('task add "Rotate the keys" --when "monthly on the 1st" --owner agent', parent=task)
@click.argument("title")
@click.option("--when", "--due", metavar="WHEN", help=_WHEN_HELP)
@click.option("--owner", type=_OWNERS, default="user", help=f"{_OWNER_HELP} Default: user.")
@body_option
@_scope
@click.option("--goal", metavar="ID", shell_complete=complete_id, help="Make it the next step of this goal's plan.")
@_after("A task that must be finished first. Repeatable.")
def add(cli: Invocation, title: str, **given: Any) -> None:
    """Add a task. The reply says which moment was understood."""

    cli.reply_with(edits.add_task(cli.view, title, **given), owed.outcome)


@command("task list --ready", "task list --all --goal k3f9a2qd", name="list", parent=task)
@all_option
@click.option("--ready", is_flag=True, help="Only those that can be started: open, not blocked, and not claimed.")
@_scope
@click.option("--goal", metavar="ID", shell_complete=complete_id, help="Only this goal's plan, in order.")
@click.option("-n", "--limit", type=Count(1), metavar="N", default=100, help="How many to show (default 100).")
def list_tasks(cli: Invocation, limit: int, **filters: Any) -> None:
    """List the open, waiting and repeating tasks, soonest first."""
    if filters["ready"] and filters["everything"]:
        raise click.UsageError("Give --ready or --all, not both.")
    for text, mend in queue.notices(cli.view):
        cli.warn(f"{text}: {mend}")
    _reply(cli, lists.tasks(cli.view, limit, **filters), "No task is ready." if filters["ready"] else "No tasks.")


@command("task claim k3f9a2qd", "task claim k3f9a2qd --release", parent=task)
@id_argument
@click.option("--release", is_flag=True, help="Give it up unfinished.")
def claim(cli: Invocation, id: str, release: bool) -> None:
    """Take a task, so that no other session does. Exits with 3 if another has it."""
    cli.reply_with((queue.release if release else queue.claim)(cli.view, id), owed.outcome)


@command("task show k3f9a2qd", parent=task)
@id_argument
def show(cli: Invocation, id: str) -> None:
    """Print a task in full."""
    cli.reply_with(cli.view.get(id, TASK), entries.detail)


def _state_command(parent: click.Group, kind: Kind, name: str, state: str, help: str) -> None:
    def run(cli: Invocation, id: str, when: str | None = None) -> None:

        written = edits.set_state(cli.view, id, kind, state, when)
        if kind is GOAL:
            lists.with_progress(cli.view, written.entry)
        cli.reply_with(written, owed.outcome)

    run.__doc__ = help
    if state == "waiting":
        click.option("--when", "--until", metavar="WHEN", help="The day to chase it.")(run)
    command(f"{kind.noun} {name} k3f9a2qd", name=name, parent=parent)(id_argument(run))


_state_command(task, TASK, "done", "done", "Finish a task. A repeating one opens again at its next run.")
_state_command(task, TASK, "drop", "dropped", "Give a task up. This ends a repeating one.")
_state_command(task, TASK, "wait", "waiting", "Mark a task as waiting for someone else's move.")
_state_command(task, TASK, "reopen", "open", "Open a task again.")


@command('task snooze k3f9a2qd --until "monday 9am"', parent=task)
@id_argument
@click.option("--until", "--when", metavar="WHEN", required=True, help="When it is due again.")
def snooze(cli: Invocation, id: str, until: str) -> None:
    """Put a task off. A repeating one keeps its schedule."""

    cli.reply_with(edits.snooze(cli.view, id, until), owed.outcome)


@command("task keep k3f9a2qd", parent=task)
@id_argument
def keep(cli: Invocation, id: str) -> None:
    """Answer a reminder, and leave the task as it is."""

    cli.reply_with(edits.keep(cli.view, id), owed.outcome)


@command("task edit k3f9a2qd --when none", name="edit", parent=task)
@id_argument
@click.option("--title", metavar="TEXT", help="A new title.")
@body_option
@click.option("--owner", type=_OWNERS, help=_OWNER_HELP)
@_scope
@click.option("--when", "--due", metavar="WHEN", help="A new date or schedule. none clears it.")
@click.option("--goal", metavar="ID", shell_complete=complete_id, help="Make it the next step of this goal's plan.")
@_after("Add a task that must be finished first. none clears them.")
def set_task(cli: Invocation, id: str, **given: Any) -> None:
    """Change a task. `task set` is the same."""

    cli.reply_with(edits.change(cli.view, id, TASK, **given), owed.outcome)


@command("task todo --out TODO.md", parent=task)
@all_option
@out_options
def todo(cli: Invocation, everything: bool, **out: Any) -> None:
    """Print the list as a Markdown checklist, or write it to a file."""
    view = cli.view
    text = owed.checklist(view.name or "no project", lists.tasks(view, EVERYTHING, everything=everything).entries)
    if not cli.write_out(text, **out):
        cli.reply({"markdown": text}, lambda _: [text.rstrip("\n")])


@click.group(cls=Group, example=['goal add "Move to Postgres 17"', 'task add "Test the restore" --goal k3f9a2qd'])
def goal() -> None:
    """Goals. A goal's plan is its tasks, in order."""


@command('goal add "Move to Postgres 17"', name="add", parent=goal)
@click.argument("title")
@body_option
def add_goal(cli: Invocation, title: str, body: str | None) -> None:
    """Add a goal."""

    written = edits.add_goal(cli.view, title, body)
    lists.with_progress(cli.view, written.entry)
    cli.reply_with(written, owed.outcome)


@command("goal list", name="list", parent=goal)
@all_option
def list_goals(cli: Invocation, everything: bool) -> None:
    """List the open goals, with their progress and next step."""
    _reply(cli, lists.goals(cli.view, everything=everything), "No goals.")


_state_command(goal, GOAL, "done", "done", "Finish a goal. Its tasks stay as they are.")
_state_command(goal, GOAL, "drop", "dropped", "Give a goal up. Its tasks stay as they are.")
_state_command(goal, GOAL, "reopen", "open", "Open a goal again.")


def _reply(cli: Invocation, found: Page[Entry], when_empty: str) -> None:
    cli.reply(found, lambda _: owed.page(found, cli.with_no_project_hint(when_empty)))
