"""Hooks as a host calls them."""

import re

from support.users import SCRIPT


def as_process(user, *arguments, given):
    return user.process("hook", *arguments, command=SCRIPT, given=given, timeout=25)


def edit(user, path, **options):
    return user.hook("PostToolUse", tool_name="Edit", tool_input={"file_path": str(path)}, **options)


def read(user, path, **options):
    return user.hook("PostToolUse", tool_name="Read", tool_input={"file_path": str(user.directory / path)}, **options)


def ran(user, command, output="", **options):
    response = {"stdout": output, "stderr": ""}
    return user.hook(
        "PostToolUse", tool_name="Bash", tool_input={"command": command}, tool_response=response, **options
    )


def failed(user, command, output, **options):
    error = f"Exit code 1\n{output}"
    return user.hook("PostToolUseFailure", tool_name="Bash", tool_input={"command": command}, error=error, **options)


def ids_in(context):
    return re.findall(r"(?m)^\[\w+\] (\w+)", context)
