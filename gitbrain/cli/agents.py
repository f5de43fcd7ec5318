"""mcp, hook, install, uninstall and ignore."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack

import click

from gitbrain.cli.base import Invocation, command
from gitbrain.home.home import Home, home_path
from gitbrain.hosts import commands
from gitbrain.hosts.catalog import HOSTS
from gitbrain.hosts.hook import run
from gitbrain.hosts.install import Plan, apply, plan_install, plan_uninstall
from gitbrain.hosts.wiring import DIRECTORY_VARIABLE
from gitbrain.output import reports, safe
from gitbrain.projects import placement

_HOST = click.Choice(list(HOSTS), case_sensitive=False)
_pin = click.option("--pin", metavar="DIR", help="Serve this directory's project to a session that is in none.")
_project = click.option("--project", is_flag=True, help="In this project's settings, rather than the user's.")
_dry_run = click.option("--dry-run", is_flag=True, help="Only say what would change.")


@command("mcp", "mcp --pin ~/code/shop", name="mcp")
@_pin
def serve(cli: Invocation, pin: str | None) -> None:
    """Serve the tools to an agent, on standard input and output.

    The project is that of the directory where the host starts it. While it runs, it also answers the hooks.
    """
    from gitbrain.mcp import keeper, server

    told = os.environ.get(DIRECTORY_VARIABLE, os.environ.get("CLAUDE_PROJECT_DIR") or ".")
    directory = told if cli.directory == "." else cli.directory
    if directory == "." and "COPILOT_PLUGIN_ROOT" in os.environ:
        directory = ""  # It starts a plugin's server in the plugin's folder. The hooks then say where the session is.
    directory, kept = directory and os.path.abspath(directory), keeper.Keeper()
    with ExitStack() as stack:
        if sys.platform != "win32":
            from gitbrain.hosts.listener import listening

            stack.enter_context(listening(Home(home_path(os.environ)), directory, kept.warm, kept.note_call))
        server.serve(directory, pin and os.path.abspath(cli.path(pin)), kept)


@command("hook claude")
@click.argument("host", type=_HOST)
@_pin
@click.option("--home", metavar="DIR", help="As GITBRAIN_HOME, for a host that does not pass that on.")
def hook(cli: Invocation, host: str, pin: str | None, home: str | None) -> None:
    """Answer a host's hook. It always exits 0."""

    options = (word for name, value in (("--pin", pin), ("--home", home)) if value for word in (name, value))
    run([host, *options], cli.directory)


@command("install claude", "install codex --project --dry-run", "install hermes --pin ~/code/shop", "install --print")
@click.argument("host", type=_HOST, required=False)
@_project
@_dry_run
@_pin
@click.option("--unpin", is_flag=True, help="Clear the pin, which is otherwise kept.")
@click.option("--print", "only_print", is_flag=True, help="Print the MCP entry, for any other host.")
def install(
    cli: Invocation, host: str | None, project: bool, dry_run: bool, pin: str | None, unpin: bool, only_print: bool
) -> None:
    """Connect an agent host: the MCP server, hooks and a skill.

    Your other settings and comments stay as they are. Run it again after an upgrade.
    """

    if (pin and unpin) or not (host or only_print):
        raise click.UsageError(
            f"Name a host ({', '.join(HOSTS)}) or give --print, with at most one of --pin and --unpin."
        )
    if only_print or not host:
        entry = {"mcpServers": {commands.NAME: commands.from_here(pin and os.path.realpath(cli.path(pin))).server()}}
        cli.reply(entry, lambda _: [json.dumps(entry, indent=2)])
        return
    plan = plan_install(cli.view, host, in_project=project, pin=pin, unpin=unpin)
    plan.notes.extend(reports.what_is_read(cli.home))
    closing = f"{HOSTS[host].title} is connected from its next session. To bring in what it knows: gitbrain setup DIR"
    closing = closing if plan.files else f"{HOSTS[host].title} is connected already."
    if plan.switched_off:
        closing = f"{HOSTS[host].title} cannot use all of gitbrain yet: {'; '.join(plan.switched_off)}."
    _carry_out(cli, host, plan, dry_run, closing)


@command("uninstall claude")
@click.argument("host", type=_HOST)
@_project
@_dry_run
def uninstall(cli: Invocation, host: str, project: bool, dry_run: bool) -> None:
    """Take out what install put in. Memories stay."""

    plan = plan_uninstall(cli.view, host, in_project=project)
    state = "is disconnected" if plan.files else f"has no gitbrain in the {'project' if project else 'user'}'s settings"
    _carry_out(cli, host, plan, dry_run, f"{HOSTS[host].title} {state}.")


@command("ignore", "ignore --off", "ignore ~/clients")
@click.argument("directory", metavar="[DIR]", default=".")
@click.option("--off", is_flag=True, help="Serve it again.")
def ignore(cli: Invocation, directory: str, off: bool) -> None:
    """Never serve or record this directory, or any below it."""

    path, changed = placement.set_ignored(cli.context, cli.path(directory), not off)
    state = "is not ignored" if off else "is ignored: no command, hook or tool serves or records it"
    cli.reply({"directory": path, "ignored": not off, "changed": changed}, lambda _: [safe.line(f"{path} {state}.")])


def _carry_out(cli: Invocation, host: str, plan: Plan, dry_run: bool, closing: str) -> None:

    if not dry_run:
        apply(cli.view.home, plan)
    files = [{"path": change.path, "action": change.action, "details": change.details} for change in plan.files]

    def lines(compact: bool) -> Iterator[str]:
        for change in plan.files:
            yield safe.line(f"{f'Would {change.action}' if dry_run else change.action.title() + 'd'} {change.path}")
            yield from (f"  {safe.line(detail)}" for detail in change.details if not compact)
        yield "Nothing was changed." if dry_run else closing
        yield from map(safe.line, plan.notes)

    cli.reply(
        {"host": host, "dry_run": dry_run, "pin": plan.pin, "results": files, "notes": [closing, *plan.notes]}, lines
    )
