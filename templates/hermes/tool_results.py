"""Add what gitbrain knows of a file, a command or an error to a tool's result. Only a plain plugin may do that."""

import json
import logging
import os
import subprocess
from pathlib import Path

TOOLS = ("terminal", "read_file", "write_file", "patch")
_log = logging.getLogger(__name__)


def with_memories(tool_name="", args=None, result=None, session_id="", **kwargs):
    """Returns None to leave the result as it is."""
    if tool_name not in TOOLS or not isinstance(result, str):
        return None
    call = {"hook_event_name": "transform_tool_result", "session_id": session_id}
    call |= {"tool_name": tool_name, "tool_input": args, "result": result}
    # Hermes's own Python settings would be wrong for gitbrain's.
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PYTHONHOME")}
    try:
        settings = json.loads((Path(__file__).parents[1] / "gitbrain" / "settings.json").read_text(encoding="utf-8"))
        given = json.dumps(call, default=str).encode()
        done = subprocess.run(settings["command"], input=given, capture_output=True, timeout=30, env=environment)
        context = json.loads(done.stdout or "{}").get("context")
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        _log.warning("gitbrain did not answer: %s", error)
        return None
    return f"{result}\n\n{context}" if context else None


def register(ctx):
    ctx.register_hook("transform_tool_result", with_memories)
