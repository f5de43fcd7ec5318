"""task and goal."""

from typing import Any

import click

from gitbrain.cli.base import Count, Group, Session, command, complete_id, id_argument, out_options, text_or_stdin
from gitbrain.output import entries, owed
from gitbrain.projects.view import EVERYTHING, Page
from gitbrain.records import kinds
from gitbrain.tasks import lists

body_option = click.option("--body", metavar="TEXT|-", callback=text_or_stdin, help="Details. - reads standard input.")
all_option = click.option("--all", "everything", is_flag=True, help="Also those that are finished.")
_OWNERS = click.Choice(["user", "agent"], case_sensitive=False)
_OWNER_HELP = "user reminds the person; agent is a job for the next agent."
_scope = click.option("--scope", metavar="A:B", help="Where it applies, nested with colons.")
_WHEN_HELP = '"in 3 hours", "friday 9am", "4 Oct", "every monday 9am", "monthly on the 1st".'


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
def add(session: Session, title: str, **given: Any) -> None:
    """Add a task. The reply says which moment was understood."""
    from gitbrain.tasks import edits

    session.reply_entry(edits.add_task(session.view, title, **given), owed.outcome)


@command("task list", "task list --all --goal k3f9a2qd", name="list", parent=task)
@all_option
@_scope
@click.option("--goal", metavar="ID", shell_complete=complete_id, help="Only this goal's plan, in order.")
@click.option("-n", "--limit", type=Count(1), metavar="N", default=100, help="How many to show (default 100).")
def list_tasks(session: Session, limit: int, **filters: Any) -> None:
    """List the open, waiting and repeating tasks, soonest first."""
    _reply(session, lists.tasks(session.view, limit, **filters), "No tasks.")


@command("task show k3f9a2qd", parent=task)
@id_argument
def show(session: Session, id: str) -> None:
    """Print a task in full."""
    session.reply_entry(session.view.get(id, kinds.TASK), entries.detail)


def _state_command(parent: click.Group, kind: kinds.Kind, name: str, state: str, help: str) -> None:
    def run(session: Session, id: str, when: str | None = None) -> None:
        from gitbrain.tasks import edits

        entry = edits.set_state(session.view, id, kind, state, when)
        session.reply_entry(lists.with_progress(session.view, entry) if kind is kinds.GOAL else entry, owed.outcome)

    run.__doc__ = help
    if state == "waiting":
        click.option("--when", "--until", metavar="WHEN", help="The day to chase it.")(run)
    command(f"{kind.noun} {name} k3f9a2qd", name=name, parent=parent)(id_argument(run))


_state_command(task, kinds.TASK, "done", "done", "Finish a task. A repeating one opens again at its next run.")
_state_command(task, kinds.TASK, "drop", "dropped", "Give a task up. This ends a repeating one.")
_state_command(task, kinds.TASK, "wait", "waiting", "Mark a task as waiting for someone else's move.")
_state_command(task, kinds.TASK, "reopen", "open", "Open a task again.")


@command('task snooze k3f9a2qd --until "monday 9am"', parent=task)
@id_argument
@click.option("--until", "--when", metavar="WHEN", required=True, help="When it is due again.")
def snooze(session: Session, id: str, until: str) -> None:
    """Put a task off. A repeating one keeps its schedule."""
    from gitbrain.tasks import edits

    session.reply_entry(edits.snooze(session.view, id, until), owed.outcome)


@command("task keep k3f9a2qd", parent=task)
@id_argument
def keep(session: Session, id: str) -> None:
    """Answer a reminder, and leave the task as it is."""
    from gitbrain.tasks import edits

    session.reply_entry(edits.keep(session.view, id), owed.outcome)


@command("task set k3f9a2qd --when none", name="set", parent=task)
@id_argument
@click.option("--title", metavar="TEXT", help="A new title.")
@body_option
@click.option("--owner", type=_OWNERS, help=_OWNER_HELP)
@_scope
@click.option("--when", "--due", metavar="WHEN", help="A new date or schedule. none clears it.")
@click.option("--goal", metavar="ID", shell_complete=complete_id, help="Make it the next step of this goal's plan.")
def set_task(session: Session, id: str, **given: Any) -> None:
    """Change a task."""
    from gitbrain.tasks import edits

    session.reply_entry(edits.change(session.view, id, kinds.TASK, **given), owed.outcome)


@command("task todo --out TODO.md", parent=task)
@all_option
@out_options
def todo(session: Session, everything: bool, **out: Any) -> None:
    """Print the list as a Markdown checklist, or write it to a file."""
    view = session.view
    text = owed.checklist(view.name or "no project", lists.tasks(view, EVERYTHING, everything=everything).entries)
    if not session.write_out(text, **out):
        session.reply({"markdown": text}, lambda _: [text.rstrip("\n")])


@click.group(cls=Group, example=['goal add "Move to Postgres 17"', 'task add "Test the restore" --goal k3f9a2qd'])
def goal() -> None:
    """Goals. A goal's plan is its tasks, in order."""


@command('goal add "Move to Postgres 17"', name="add", parent=goal)
@click.argument("title")
@body_option
def add_goal(session: Session, title: str, body: str | None) -> None:
    """Add a goal."""
    from gitbrain.tasks import edits

    session.reply_entry(lists.with_progress(session.view, edits.add_goal(session.view, title, body)), owed.outcome)


@command("goal list", name="list", parent=goal)
@all_option
def list_goals(session: Session, everything: bool) -> None:
    """List the open goals, with their progress and next step."""
    _reply(session, lists.goals(session.view, everything=everything), "No goals.")


_state_command(goal, kinds.GOAL, "done", "done", "Finish a goal. Its tasks stay as they are.")
_state_command(goal, kinds.GOAL, "drop", "dropped", "Give a goal up. Its tasks stay as they are.")
_state_command(goal, kinds.GOAL, "reopen", "open", "Open a goal again.")


def _reply(session: Session, found: Page, when_empty: str) -> None:
    data = {"results": [entry.to_json() for entry in found.entries], "total": found.total}
    session.reply(
        data | {"omitted": found.total - len(found.entries)},
        lambda _: owed.page(found, session.with_no_project_hint(when_empty)),
    )
