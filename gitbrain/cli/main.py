"""The `gitbrain` command: its table of subcommands, and how failures end."""

from contextlib import closing
from importlib import import_module

import click

from gitbrain import __version__
from gitbrain.base.errors import BadInput, GitbrainError, from_os_error
from gitbrain.cache.scanner import Scanner
from gitbrain.cli.base import Group, Invocation, prints

# Each job's commands, as NAME:MODULE. A module is imported only when it is needed.
COMMANDS = {
    "Memories": "show:read list:read edit:write retract:write restore:write",
    "Weigh": "confirm:trust object:trust ladder:trust feedback:trust review:trust",
    "Plan": "task:tasks goal:tasks measure:measures lead:leads",
    "The user": "capture:person utterances:person whoami:person secret:vault",
    "Agents": "install:agents uninstall:agents recap:sessions scratch:sessions mcp:agents hook:agents",
    "This project": "init:projects stats:upkeep relabel:projects share:moves private:moves absorb:moves "
    "archive:moves ignore:agents",
    "Other projects": "projects:across describe:across note:across publish:across global:across axiom:rules "
    "standard:rules",
    "Sync": "remote:sync clone:sync sync:sync conflicts:sync resolve:sync",
    "History": "log:history diff:history undo:history purge:sync",
    "Upkeep": "import:transfer export:transfer config:settings doctor:upkeep completion:settings",
}
_FIRST = {
    "setup:setup": "Start here: import what a checkout knows, connect agents",
    "remember:write": "Store what you learned",
    "recall:read": "Search memories, past sessions and commits",
    "brief:brief": "See what an agent is told as it starts",
    "ui:dashboard": "Browse and correct it all in a browser",
    "tour:tour": "Watch it work, on a throwaway home",
}
_MODULES = dict(command.split(":") for job in (*_FIRST, *COMMANDS.values()) for command in job.split())
_SYNONYMS = dict.fromkeys(("search", "find", "query"), "recall") | dict.fromkeys(("add", "save", "store"), "remember")
_SYNONYMS |= dict.fromkeys(("forget", "delete", "rm"), "retract") | {"ls": "list", "status": "stats", "help": "--help"}
_SYNONYMS |= dict.fromkeys(("push", "pull", "fetch"), "sync") | dict.fromkeys(("update", "change", "amend"), "edit")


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

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Names only, to fit one screen."""
        formatter.write_usage("gitbrain", "[-C DIR] [--compact | --json] COMMAND ...")
        formatter.write(f"{self.help}\n\n")
        for command, purpose in _FIRST.items():
            formatter.write(f"  {command.partition(':')[0]:16}{purpose}\n")
        formatter.write("\nThe rest:\n")
        for job, commands in COMMANDS.items():
            formatter.write(f"  {job:16}{' '.join(command.partition(':')[0] for command in commands.split())}\n")
        formatter.write("\n`gitbrain COMMAND --help` explains one. `gitbrain --version` tells the version.\n")


@click.group(cls=Root, example=[], name="gitbrain")
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=prints(lambda _: f"gitbrain {__version__}"),
    help="Show the version and exit.",
)
def root() -> None:
    """Per-project memory for coding agents, kept as Markdown in git."""


def main(arguments: list[str], scanner: Scanner | None = None) -> int:
    """Run one command, and return its exit status."""
    cli = Invocation(scanner)
    try:
        with closing(cli):
            status = root.main(arguments, "gitbrain", standalone_mode=False, windows_expand_args=False, obj=cli)
        return status if isinstance(status, int) else 0
    except click.exceptions.NoArgsIsHelpError as error:
        failure: GitbrainError = BadInput("usage", "No command was given.", f"See `{error.ctx.command_path} --help`.")
        if "--json" not in arguments:
            click.echo(error.format_message(), err=True)
            return failure.exit_status
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "gitbrain"
        advice = " Put -- before text that starts with a dash." if isinstance(error, click.NoSuchOption) else ""
        if "extra argument" in error.message:
            advice += " Put quotes around text of several words."
        failure = BadInput("usage", error.format_message(), f"See `{command} --help`.{advice}")
    except click.Abort:
        failure = GitbrainError("interrupted", "Interrupted.", "Whatever was being written is whole or absent.")
    except GitbrainError as error:
        failure = error
    except MemoryError:
        hint = "Whatever was being written is whole or absent. Give it less at once, or more memory."
        failure = GitbrainError("out-of-memory", "Out of memory.", hint)
    except OSError as error:
        failure = from_os_error(error)
    # An error can come before --json has been parsed.
    flags = arguments[: arguments.index("--")] if "--" in arguments else arguments
    cli.fail(failure, as_json="--json" in flags)
    # To a host, status 2 from a hook means "block the user's prompt".
    words = [word for before, word in zip(["", *flags], flags, strict=False) if before != "-C" and word[:1] != "-"]
    return 0 if words[:1] == ["hook"] else failure.exit_status
