"""secret."""

import os
import re
import sys

import click

from gitbrain.base.system import is_terminal
from gitbrain.cli.base import Command, Group, Invocation, command, yes_option
from gitbrain.output import entries, safe
from gitbrain.vault import process, secrets

_global = click.option("--global", "is_global", is_flag=True, help="The one for every project.")


@click.group(cls=Group, example=["secret set API_KEY", "secret run API_KEY -- ./deploy.sh"])
def secret() -> None:
    """Secrets, encrypted in the brain. Needs the vault extra."""


@command("secret set API_KEY", "secret set NPM_TOKEN --global < token.txt", name="set", parent=secret)
@click.argument("name")
@click.argument("slip", nargs=-1, metavar="")
@_global
@yes_option("From a private project: yes, let other projects use this.")
def set_secret(cli: Invocation, name: str, slip: tuple[str, ...], is_global: bool) -> None:
    """Store a value from a prompt, or from standard input."""

    if slip:
        raise click.UsageError("A value on the command line stays in your shell's history. Give only the name.")
    secrets.check_name(name)
    if is_terminal(sys.stdin):
        value = os.fsencode(click.prompt(f"Value of {name}", hide_input=True, err=True))
    else:
        value = re.sub(rb"\A\xef\xbb\xbf|\r?\n\Z", b"", sys.stdin.buffer.read(secrets.MAX_BYTES + 6))
    had_key = os.path.exists(cli.view.home.key_path)
    written = secrets.put(cli.view, name, value, to_global=is_global)
    advice = (
        [safe.line(f"Made the key {cli.view.home.key_path}. Keep a copy: it is never synced.")] if not had_key else []
    )
    cli.reply(written, lambda _: [f"Set [{written.entry.project}] {name}.", *advice])


@command("secret list", name="list", parent=secret)
def list_secrets(cli: Invocation) -> None:
    """List the names."""

    found = secrets.listed(cli.view)
    lines = [
        entries.headline(entry) + (" | this project's own comes first" if entry.shadowed else "") for entry in found
    ]
    cli.reply({"results": found}, lambda _: lines or ["No secrets."])


@command("secret remove API_KEY", parent=secret)
@click.argument("name")
@_global
@yes_option("From a private project: yes, change what other projects use.")
def remove(cli: Invocation, name: str, is_global: bool) -> None:
    """Remove a secret. History keeps its ciphertext."""

    secrets.remove(cli.view, name, from_global=is_global)
    cli.reply({"removed": name}, lambda _: [f"Removed {name}."])


@command("secret get API_KEY", parent=secret)
@click.argument("name")
def get(cli: Invocation, name: str) -> None:
    """Print a value. Needs a terminal."""

    cli.require_terminal()
    value = secrets.value_of(cli.view, name).decode(errors="replace")
    cli.confirm("This prints the value.", name)
    cli.reply({"name": name, "value": value}, lambda _: [value])


class _Run(Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[split + 1 :]
        return super().parse_args(ctx, args[:split])


@secret.command(cls=_Run, example=["secret run API_KEY DB_URL -- ./deploy.sh --prod"])
@click.argument("names", nargs=-1, metavar="NAME... -- COMMAND")
@click.pass_context
def run(ctx: click.Context, names: tuple[str, ...]) -> int:
    """Run a command with those secrets in its environment, masked in its output.

    This stops accidents, not a command that was written to leak.
    """

    cli: Invocation = ctx.obj
    if not names or not ctx.meta["command"]:
        raise click.UsageError("Give the secrets' names, then --, then the command.")
    values = {name: secrets.value_of(cli.view, name) for name in names}
    cli.close()
    return process.run(ctx.meta["command"], values, cli.directory, sys.stdout.buffer, sys.stderr.buffer)
