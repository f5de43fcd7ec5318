"""Replay recorded Claude Code sessions through the hooks, against the memories that a repository's own docs give.

python tests/bench/replay.py TRANSCRIPTS CHECKOUT DOC... [--offers FILE]

It reports how often each moment came and how often it got something. FILE takes each offer, with its cause.
"""

import argparse
import json
import os
import re
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from hooked import Host

from gitbrain.cache.warm import Warm
from gitbrain.hosts import hook


def lines_of(path, directory):
    """With the directory where the session ran replaced by ours."""
    text = path.read_text(errors="replace")
    if recorded := re.search(r'"cwd":"([^"]+)"', text):
        text = text.replace(recorded[1], str(directory))
    for line in text.split("\n"):
        with suppress(ValueError):
            if isinstance(found := json.loads(line), dict) and not found.get("isSidechain"):
                yield found


def text_of(content):
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or ())


def calls_in(lines):
    """Each is a moment's name, and what Claude Code sends for it."""
    uses = {}
    yield "start", {"hook_event_name": "SessionStart"}
    for line in lines:
        content = line.get("message", {}).get("content") or []
        parts = content if isinstance(content, list) else []
        uses |= {part["id"]: part for part in parts if part["type"] == "tool_use"}
        results = [part for part in parts if part["type"] == "tool_result" and part["tool_use_id"] in uses]
        if line.get("isCompactSummary"):
            yield "start", {"hook_event_name": "SessionStart", "source": "compact"}
        elif line.get("type") == "user" and not (results or line.get("isMeta")):
            yield "prompt", {"hook_event_name": "UserPromptSubmit", "prompt": text_of(content)}
        for result in results:
            use, output = uses[result["tool_use_id"]], text_of(result.get("content"))
            call = {"hook_event_name": "PostToolUse", "tool_name": use["name"], "tool_input": use["input"]}
            if use["name"] == "Bash" and output.startswith("Exit code"):
                yield "failure", call | {"hook_event_name": "PostToolUseFailure", "error": output}
            elif use["name"] == "Bash" and not result.get("is_error"):
                yield "command", call | {"tool_response": {"stdout": output}}
            elif use["name"] in ("Read", "Edit", "Write") and not result.get("is_error"):
                yield "file", call
            elif use["name"] == "Task":
                yield "subagent", {"hook_event_name": "SubagentStart", "agent_id": use["id"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("docs", nargs="+")
    parser.add_argument("--offers", default=os.devnull)
    options = parser.parse_args()
    came, spoke, characters = Counter(), Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder, open(options.offers, "w") as offers:
        shutil.copytree(options.checkout, Path(folder, "project"), symlinks=True)
        host, means = Host(Path(folder)), hook.Means(warm=Warm())
        host.run("import", *options.docs)
        # Moved away, so that the host is not taken to have loaded them itself.
        for doc in options.docs:
            (host.directory / doc).rename(host.directory / f"{doc}.imported")
        sessions = sorted(options.transcripts.glob("*.jsonl"))
        for path in sessions:
            for number, (moment, call) in enumerate(calls_in(lines_of(path, host.directory))):
                given = json.dumps(call | {"session_id": path.stem}).encode()
                request = hook.Request(["claude"], given, host.environment, str(host.directory), 1, str(number))
                reply, complaint = hook.answer(request, means)
                assert not complaint, complaint
                text = json.loads(reply or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
                came[moment] += 1
                spoke[moment] += bool(text)
                characters[moment] += len(text)
                for sort, opening in (("past", "gitbrain: the past"), ("nudge", "gitbrain: if")):
                    came[sort] += moment in ("prompt", "failure" if sort == "past" else "command")
                    spoke[sort] += opening in text
                if text and moment != "start":
                    print(
                        json.dumps(
                            {"moment": moment, "session": path.stem, "step": number, "call": call, "offer": text}
                        ),
                        file=offers,
                    )
    for moment, count in came.most_common():
        each = f"{characters[moment] // len(sessions):,} characters a session" if characters[moment] else "-"
        print(
            f"{moment:9} came {count:6,} times, got something {spoke[moment]:5,} ({spoke[moment] / count:.1%}), {each}"
        )


if __name__ == "__main__":
    main()
