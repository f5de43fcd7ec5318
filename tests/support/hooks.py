"""Hooks as a host calls them."""

from support.users import SCRIPT


def as_process(user, *arguments, given):
    return user.process("hook", *arguments, command=SCRIPT, given=given, timeout=25)


def edit(user, path, **options):
    user.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": str(path)}, **options)
