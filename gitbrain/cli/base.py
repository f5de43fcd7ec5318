"""What every command shares: the output modes, -C, examples in help, and the terminal."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import click

from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.base.system import is_terminal, send
from gitbrain.home.caller import caller_in
from gitbrain.home.home import Home, home_path
from gitbrain.output import data, safe
from gitbrain.records.record import MAX_BYTES, too_large

if TYPE_CHECKING:
    from gitbrain.cache.scanner import Scanner
    from gitbrain.home.context import Context
    from gitbrain.projects.view import View

T = TypeVar("T")
Decorator = Callable[[Callable[..., Any]], Any]

_SAME_VERBS = (("edit", "set", "update"), ("list", "ls"), ("remove", "rm", "delete"), ("done", "close", "finish"))
_HELP = "Show this message and exit."


class Invocation:
    """One run of the command."""

    def __init__(self, scanner: Scanner | None) -> None:
        self.mode: str | None = None
        self.directory = "."
        self.confirmed = False
        self._scanner = scanner
        self._sessions = ExitStack()

    def close(self) -> None:
        self._sessions.close()

    @cached_property
    def view(self) -> View:
        return self._open(self.directory)

    @cached_property
    def home(self) -> Home:
        """For its settings alone, which need no session."""
        return Home(home_path(os.environ))

    @cached_property
    def context(self) -> Context:
        """For a command that is about the machine, or that decides which project a directory is."""
        return self._open(None).context

    def _open(self, directory: str | None) -> View:
        from gitbrain.session import open_session

        session = open_session(
            home_path(os.environ),
            directory,
            caller_in(),
            confirmed=self.confirmed,
            warn=self.warn,
            track=self.track,
            scanner=self._scanner,
        )
        return self._sessions.enter_context(session)

    def path(self, given: str) -> str:
        return os.path.join(self.directory, os.path.expanduser(given))

    def reply(self, result: Any, lines: Callable[[bool], Iterable[str]]) -> None:
        """Print the result as JSON, or else `lines(compact)`."""
        if self.mode == "json":
            self.print(safe.to_json(data.within(result)))
        else:
            self.print("\n".join(lines(self.mode == "compact")))

    def reply_with(self, result: T, lines: Callable[[T, bool], Iterable[str]]) -> None:
        self.reply(result, lambda compact: lines(result, compact))

    def reply_with_each(self, results: list[T], lines: Callable[[T, bool], Iterable[str]]) -> None:
        """For a command that takes one id or several. One result is printed as a record, and more as a list."""
        shown = results[0] if len(results) == 1 else {"results": results}
        self.reply(shown, lambda compact: [line for result in results for line in lines(result, compact)])

    def reply_or_fail(
        self, done: dict[str, Any], lines: Callable[[bool], Iterable[str]], error: GitbrainError | None
    ) -> int:
        """For work that can fail in part: print what was done and the failure, and return the exit status."""
        self.reply(done | (error.to_json() if error else {}), lines)
        if error and self.mode != "json":
            self.fail(error, as_json=False)
        return error.exit_status if error else 0

    def write_out(self, text: str, out: str | None, allow_outside: bool, allow_tracked: bool) -> bool:
        """Write to --out and say so, if that was given."""
        if out is None:
            if allow_outside or allow_tracked:
                raise click.UsageError("--allow-outside and --allow-tracked go with --out.")
            return False
        from gitbrain.projects import outside

        path = outside.write(self.view, out, text, allow_outside=allow_outside, allow_tracked=allow_tracked)
        self.reply({"path": path}, lambda _: [safe.line(f"Wrote {path}")])
        return True

    def with_no_project_hint(self, when_empty: str) -> str:
        if self.view.is_nowhere:
            return f"{when_empty} This directory is not a project; `gitbrain init` makes it one."
        return when_empty

    def print(self, text: str) -> None:
        send(sys.stdout, safe.text(text) + "\n")

    def warn(self, message: str) -> None:
        print(f"warning: {safe.line(message)}", file=sys.stderr)

    def fail(self, error: GitbrainError, as_json: bool) -> None:
        if as_json:
            self.print(safe.to_json(error.to_json()))
        else:
            print(f"error: {safe.line(error.message)}\nhint: {safe.line(error.hint)}", file=sys.stderr)

    def track(self, items: Iterable[T], total: int, label: str) -> Iterator[T]:
        if not is_terminal(sys.stderr) or not total:
            yield from items
            return
        with click.progressbar(items, total, label, file=sys.stderr, update_min_steps=total // 100 + 1) as bar:
            yield from bar

    def require_terminal(self) -> None:
        if not is_terminal(sys.stdin):
            raise Refused("needs-terminal", "This needs a person at a terminal.", "Run it yourself, in a terminal.")

    @property
    def person(self) -> Callable[[str, str], None] | None:
        """`confirm`, where there is somebody to ask."""
        return self.confirm if is_terminal(sys.stdin) else None

    def agrees(self, question: str) -> bool:
        print(f"{question} Type y if so: ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def confirm(self, consequence: str, word: str) -> None:
        """Ask a person. No flag stands in for this, so an agent cannot do it by accident."""
        self.require_terminal()
        print(f"{safe.line(consequence)}\nType {word} to confirm: ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip() != word:
            raise Refused("not-confirmed", "Not confirmed, so nothing was changed.", f"Type {word} exactly.")


def _set_mode(ctx: click.Context, option: click.Parameter, chosen: bool) -> None:
    if chosen and not ctx.resilient_parsing:
        if ctx.obj.mode not in (None, option.name):
            raise click.UsageError("Give --json or --compact, not both.", ctx)
        ctx.obj.mode = option.name


def _set_directory(ctx: click.Context, _: click.Parameter, directory: str | None) -> None:
    if directory is not None and not ctx.resilient_parsing:
        ctx.obj.directory = ctx.obj.path(directory)
        if not os.path.isdir(ctx.obj.directory):
            raise BadInput("no-directory", f"{directory} is not a directory.", "Check the path after -C.")


def prints(text: Callable[[click.Context], str]) -> Callable[[click.Context, click.Parameter, bool], None]:
    """The callback of an option that prints something, and ends the command."""

    def callback(ctx: click.Context, _: click.Parameter, given: bool) -> None:
        if given and not ctx.resilient_parsing:
            click.echo(text(ctx))
            ctx.exit()

    return callback


class Command(click.Command):
    def __init__(self, *args: Any, example: list[str], **kwargs: Any) -> None:
        # click's own would look for translations, which costs every run 2 ms.
        kwargs["add_help_option"] = False
        super().__init__(*args, **kwargs)
        self.example = example
        # Eager, so that the mode is known even when another option is at fault.
        shared: dict[str, Any] = {"expose_value": False, "is_eager": True}
        self.params += [
            click.Option(["-C"], metavar="DIR", callback=_set_directory, help="Run as if in DIR.", **shared),
            click.Option(["--compact"], is_flag=True, callback=_set_mode, help="Print the fewest tokens.", **shared),
            click.Option(["--json"], is_flag=True, callback=_set_mode, help="Print one JSON object.", **shared),
            click.Option(["-h", "--help"], is_flag=True, callback=prints(click.Context.get_help), help=_HELP, **shared),
        ]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # "--force breaks the build" is a sentence and -3.5 a number, not options.
        if "--" not in args and not isinstance(self, click.Group):
            takes_value = {
                name for p in self.params if isinstance(p, click.Option) and not p.is_flag for name in p.opts
            }
            for place, word in enumerate(args):
                is_value = place > 0 and args[place - 1] in takes_value
                if (
                    word.startswith("-")
                    and (" " in word or re.match(r"-\.?\d|-inf", word))
                    and word.partition("=")[0] not in takes_value
                    and not is_value
                ):
                    args = [*args[:place], *args[place + 1 :], "--", word]
                    break
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            # Suggest an option that starts with what was typed: for --all, --all-projects rather than click's --tag.
            for name in (name for p in self.params for name in p.opts if name.startswith(f"{error.option_name}-")):
                raise click.UsageError(f"{error.message} Did you mean '{name}'?", ctx) from None
            raise

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            for line in self.example:
                formatter.write(f"  gitbrain {line}\n")


class Count(click.ParamType[int]):
    name = "number"

    def __init__(self, least: int) -> None:
        self.least = least

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number = click.INT.convert(value, param, ctx)
        if number < self.least:
            self.fail(f"it must be {self.least} or more.", param, ctx)
        return min(number, 10**9)


class Group(Command, click.Group):
    command_class = Command

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """A verb that another group has, or that a user would guess, stands for this group's own."""
        names = (cmd_name, *(name for same in _SAME_VERBS if cmd_name in same for name in same))
        return next((self.commands[name] for name in names if name in self.commands), None)


def command(*example: str, name: str | None = None, parent: click.Group | None = None) -> Decorator:
    """Declare a command. Its function gets the invocation first."""
    declare = parent.command if parent else click.command
    return lambda function: declare(name, cls=Command, example=list(example))(click.pass_obj(function))


def options(*decorators: Decorator) -> Decorator:
    def apply(function: Callable[..., Any]) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def text_or_stdin(ctx: click.Context, _: click.Parameter, given: str | None) -> str | None:
    if given != "-" or ctx.resilient_parsing:
        return given

    content = sys.stdin.buffer.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise too_large("The text")
    return content.decode("utf-8-sig", "surrogateescape")


def yes_option(help: str = "From a private project: yes, let other projects read this.") -> Decorator:
    def confirm(ctx: click.Context, _: click.Parameter, given: bool) -> None:
        if not ctx.resilient_parsing:
            ctx.obj.confirmed = given

    return click.option("--yes", is_flag=True, expose_value=False, callback=confirm, help=help)


def complete_id(ctx: click.Context, _: click.Parameter, typed: str) -> list[Any]:
    from gitbrain.cli.completion import ids_starting_with

    return ids_starting_with(typed)


out_options = options(
    click.option("--out", metavar="FILE", help="Write to this file. Only one that gitbrain wrote is replaced."),
    click.option("--allow-outside", is_flag=True, help="Let FILE lie outside the project."),
    click.option("--allow-tracked", is_flag=True, help="Let FILE lie where git would track it."),
)
trust_option = click.option(
    "--trust/--no-trust", default=None, help="Count that brain's authors as this project's own, on this machine."
)
apply_option = click.option("--apply", is_flag=True, help="Do it. Without this, only say what would happen.")
ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=complete_id)
id_argument = click.argument("id", shell_complete=complete_id)
