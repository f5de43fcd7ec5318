"""The tree of commands."""

import click

from gitbrain.cli.main import root


def all_commands(command=root, path=()):
    """Every command in the tree, with the words that run it."""
    if path:
        yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from all_commands(command.get_command(context, name), (*path, name))
