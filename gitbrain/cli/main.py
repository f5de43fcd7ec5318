"""The `gitbrain` command: its table of subcommands, and how failures end."""

from importlib import import_module

import click

from gitbrain import __version__
from gitbrain.cli.base import Group, Session
from gitbrain.errors import BadInput, GitbrainError, from_os_error

# Each job's commands, with the module that defines them. A module is imported only when it is needed.
COMMANDS = {
    "Remember and find": {
        "remember": "write",
        "recall": "read",
        "brief": "brief",
        "show": "read",
        "list": "read",
        "ui": "dashboard",
    },
    "Correct": {"edit": "write", "retract": "write", "restore": "write"},
    "Weigh": dict.fromkeys(("confirm", "object", "ladder", "feedback", "review"), "trust"),
    "The user": dict.fromkeys(("capture", "utterances", "whoami"), "person") | {"secret": "vault"},
    "Plan and measure": {"task": "tasks", "goal": "tasks", "measure": "measures", "lead": "leads"},
    "This project": {"init": "projects", "stats": "upkeep", "relabel": "projects"}
    | dict.fromkeys(("share", "private", "absorb", "archive"), "moves"),
    "Across projects": dict.fromkeys(("projects", "describe", "note", "publish", "global"), "across")
    | {"axiom": "rules", "standard": "rules"},
    "Sync": dict.fromkeys(("remote", "clone", "sync", "conflicts", "resolve"), "sync"),
    "History": {"log": "history", "diff": "history", "undo": "history", "purge": "sync"},
    "Agents": {"install": "agents", "setup": "setup", "recap": "sessions", "scratch": "sessions"}
    | dict.fromkeys(("ignore", "uninstall", "mcp", "hook"), "agents"),
    "Move data": {"import": "transfer", "export": "transfer"},
    "Set up and repair": {"tour": "tour", "config": "settings", "doctor": "upkeep", "completion": "settings"},
}
_MODULES = {name: module for job in COMMANDS.values() for name, module in job.items()}
_SYNONYMS = dict.fromkeys(("search", "find", "query"), "recall") | dict.fromkeys(("add", "save", "store"), "remember")
_SYNONYMS |= dict.fromkeys(("forget", "delete", "rm"), "retract") | {"ls": "list", "status": "stats", "help": "--help"}


class Root(Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"gitbrain.cli.{_MODULES[cmd_name]}")
        return next(c for c in vars(module).values() if isinstance(c, click.Command) and c.name == cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:
            if meant := _SYNONYMS.get(error.command_name):
                raise click.UsageError(f"{error.message} Did you mean '{meant}'?", ctx) from None
            raise click.NoSuchCommand(error.command_name, possibilities=_MODULES, ctx=ctx) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, names in COMMANDS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(job):
                formatter.write_dl([(f"{c.name:10}", c.get_short_help_str(66)) for c in commands])


@click.group(cls=Root, example=['remember "The pool is capped at 20"', "recall pool"], name="gitbrain")
@click.version_option(__version__, message="gitbrain %(version)s")
def root() -> None:
    """Per-project memory for coding agents, kept as Markdown in git."""


def main(arguments: list[str], *, owns_process: bool = False) -> int:
    """Run one command, and return its exit status."""
    session = Session(owns_process)
    try:
        with session:
            status = root.main(arguments, "gitbrain", standalone_mode=False, windows_expand_args=False, obj=session)
        return status if isinstance(status, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        failure: GitbrainError = BadInput("usage", "No command was given.", f"See `{error.ctx.command_path} --help`.")
        if "--json" not in arguments:
            click.echo(error.format_message(), err=True)
            return failure.exit_status
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "gitbrain"
        advice = " Put -- before text that starts with a dash." if isinstance(error, click.NoSuchOption) else ""
        advice += " Put quotes around text of several words." * ("extra argument" in error.message)
        failure = BadInput("usage", error.format_message(), f"See `{command} --help`.{advice}")
    except click.Abort:
        failure = GitbrainError("interrupted", "Interrupted.", "Whatever was being written is whole or absent.")
    except GitbrainError as error:
        failure = error
    except OSError as error:
        failure = from_os_error(error)
    # An error can come before --json has been parsed.
    flags = arguments[: arguments.index("--")] if "--" in arguments else arguments
    session.fail(failure, as_json="--json" in flags)
    # To a host, status 2 from a hook means "block the user's prompt".
    words = [word for before, word in zip(["", *flags], flags, strict=False) if before != "-C" and word[:1] != "-"]
    return 0 if words[:1] == ["hook"] else failure.exit_status
