"""config and completion."""

from typing import Any

import click

from gitbrain.cli.base import Group, Invocation, command
from gitbrain.home.config import SETTINGS, canonical

_key = click.argument("key", shell_complete=lambda ctx, param, typed: [k for k in SETTINGS if k.startswith(typed)])


@click.group(cls=Group, invoke_without_command=True, example=["config", "config set brief-budget 4000"])
@click.pass_context
def config(ctx: click.Context) -> None:
    """Show or change this machine's settings."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_settings)


@command("config list", name="list", parent=config)
def list_settings(cli: Invocation) -> None:
    """Show every setting."""
    rows = [{"key": key, "value": cli.home.setting(key), "help": s.help} for key, s in SETTINGS.items()]
    cli.reply(
        {"results": rows},
        lambda compact: (
            f"{row['key']}: {_spell(row['value'])}" + ("" if compact else f"  # {row['help']}") for row in rows
        ),
    )


@command("config get author", parent=config)
@_key
def get(cli: Invocation, key: str) -> None:
    """Print one setting."""
    value = cli.home.setting(canonical(key))
    cli.reply({"key": canonical(key), "value": value}, lambda _: [_spell(value)])


@command("config set brief-budget 4000", name="set", parent=config)
@_key
@click.argument("value")
def set_setting(cli: Invocation, key: str, value: str) -> None:
    """Change a setting."""
    _change(cli, canonical(key), value)


@command("config unset brief-budget", parent=config)
@_key
def unset(cli: Invocation, key: str) -> None:
    """Put a setting back to its default."""
    _change(cli, canonical(key), None)


@command("completion bash >> ~/.bashrc", "completion fish > ~/.config/fish/completions/gitbrain.fish")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(cli: Invocation, shell: str) -> None:
    """Print the script that completes commands, options and ids."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    script = completer(click.get_current_context().find_root().command, {}, "gitbrain", "_GITBRAIN_COMPLETE").source()
    cli.reply({"shell": shell, "script": script}, lambda _: [script])


def _change(cli: Invocation, key: str, text: str | None) -> None:
    from gitbrain.store.settings import change_setting

    count = change_setting(cli.context, key, text)
    value = cli.context.home.setting(key)
    note = (
        []
        if count is None
        else [f"Embedded {count}. Agents and the dashboard now recall by meaning, as does recall --semantic."]
    )
    cli.reply({"key": key, "value": value}, lambda _: [f"{key}: {_spell(value)}", *note])


def _spell(value: Any) -> str:
    return (
        ", ".join(value) if isinstance(value, list) else str(value).lower() if isinstance(value, bool) else str(value)
    )
