"""Run every command, with every option, from a fourth project, and look for what must not get out.

The runs are made from the command tree, so a new command is covered without being named here.
"""

import itertools
import json
import shutil

import click
import pytest
from support.commands import all_commands
from support.repositories import all_bytes, git

from gitbrain.base.durable import remove_tree
from gitbrain.hosts.catalog import HOSTS

OWN_HOME = {"tour", "mcp", "ui"}


def invocations(command, ids, home):
    projects = ["hushco", "soloco", "plain"]
    commits = git(home / "shared", "log", "--format=%h").split()[::2]
    pools = {
        "id": ids,
        "ids": ids,
        "path": [home, home / "shared/projects/hushco"],
        "query": ["pool", *(f"[{name}] pool" for name in projects)],
        "project": projects,
        "name": ["pool", *projects],
        "source": [*projects, home / "shared"],
        "key": ["author"],
        "when": ["tomorrow"],
        "value": ["5"],
        "[commit|id]": ids + commits,
        "commit": commits,
        "url": [home.parent / "origin.git"],
        "session": ["everyone"],
    }

    def values(parameter):
        if isinstance(parameter.type, click.Choice):
            return parameter.type.choices[:1]
        metavar = (parameter.metavar or "").lower()
        return (
            pools.get(metavar)
            or pools.get(parameter.name)
            or {"n": ["5"], "date": ["2020-01-01"]}.get(metavar, ["pool"])
        )

    arguments = [p for p in command.params if isinstance(p, click.Argument)]
    options = [
        p for p in command.params if isinstance(p, click.Option) and p.opts[0] not in ("-C", "--json", "--compact")
    ]
    required = [word for option in options if option.required for word in (option.opts[0], values(option)[0])]
    starts = [[first, *(values(p)[0] for p in arguments[1:])] for first in values(arguments[0])] if arguments else [[]]
    for start in starts:
        yield [*start, *required]
        yield from ([*start, *required, option.opts[0]] for option in options if option.is_flag)
    for option in (option for option in options if not option.required):
        for start in [starts[0], *([[]] if arguments and not arguments[0].required else [])]:
            for value in [[]] if option.is_flag else ([value] for value in values(option)):
                yield [*start, *required, option.opts[0], *value]


def assert_marked_in_json(data, marked=False):
    if isinstance(data, dict):
        for value in [*data, *data.values()]:
            assert_marked_in_json(value, data.get("untrusted", marked))
    elif isinstance(data, list):
        for value in data:
            assert_marked_in_json(value, marked)
    else:
        assert marked or "foreigntext" not in str(data)


def assert_nothing_got_out(output, asked, typed):
    assert "privatecanary" not in output
    assert "owncanary" not in output
    assert "sharedcanary" not in output or "--all-projects" in asked or "[plain]" in asked
    assert "hushco" not in output or "hushco" in typed
    assert "soloco" not in output or "soloco" in typed or "sync --all" in asked
    assert "\x1b" not in output
    for line in output.splitlines():
        if line.startswith('{"'):
            assert_marked_in_json(json.loads(line))
        elif "foreigntext" in line:
            assert line.startswith("  > ") or "(untrusted)" in line.partition("foreigntext")[0]
            assert not line.startswith("[reader] aaaaaaaa")
    assert output.count("\n## Axioms") <= 1


@pytest.mark.parametrize("part", range(4))
def test_no_command_lets_anything_through_the_wall(world, part):
    reader, ids = world
    start = shutil.copytree(reader.home, f"{reader.home}.start")
    seen = ""
    for path, command in [found for found in all_commands() if found[0][0] not in OWN_HOME][part::4]:
        typed = ""
        for arguments in invocations(command, ids, reader.home):
            for mode in ([], ["--compact"], ["--json"]):
                words = [*path, *map(str, arguments), *mode]
                result = reader.run(*words)
                typed += " ".join(words)
                try:
                    assert_nothing_got_out(result.out + result.err, " ".join(words), typed)
                except AssertionError as error:
                    raise AssertionError(f"gitbrain {' '.join(words)}\n{result.out}{result.err}") from error
                seen += result.out
        remove_tree(reader.home)
        shutil.copytree(start, reader.home)
    assert "foreigntext" in seen


def test_no_tool_or_hook_lets_anything_through_the_wall(world, machine):
    reader, ids = world
    for name, canary in (("hushco", "privatecanary"), ("soloco", "owncanary"), ("plain", "privatecanary")):
        machine.at(name).prompt(f"pool {canary}")
        machine.at(name).hook("Stop", last_assistant_message=f"pool {canary}")
        quote = f"Error: `pool drain` {'sharedcanary' if name == 'plain' else canary}"
        machine.at(name).remember(quote, "--pin", "--type", "constraint", "--ref", "pool.py")
        machine.at(name).text("scratch", "set", "pool", canary)
    projects = ["hushco", "soloco", "plain"]
    pools = {"id": ids, "ack": ids, "supersedes": ids, "project": projects, "when": ["tomorrow"]}
    pools["query"] = ["pool", *(f"[{name}] pool" for name in projects)]
    seen = reader.hook("SessionStart") + "\n" + reader.prompt("pool axioms", session="s2")
    for host, about in HOSTS.items():
        for event, tool in itertools.product(
            about.events, [*about.shell_tools[:1], *about.read_tools, *about.edit_tools[:1]]
        ):
            call = dict.fromkeys(("prompt", "error", "tool_response", "last_assistant_message"), "Error: pool drain")
            call |= {"tool_name": tool, "tool_input": {"command": "pool drain", "file_path": "pool.py"}}
            context = reader.hook(
                event, host, f"{host} {event} {tool}", workspace_roots=[str(reader.directory)], **call
            )
            assert_nothing_got_out(context, "", "")
    assert_nothing_got_out(seen, "", "")
    for number, canary in enumerate(("privatecanar", "owncanar", "sharedcanar")):
        assert_nothing_got_out(reader.prompt(f"drain {canary}ies", session=f"p{number}"), "", "")

    with reader.mcp() as agent:
        for tool in sorted(agent.tools(), key=lambda tool: not tool.annotations.read_only_hint):
            schema = tool.input_schema
            choices = {
                name: pools.get(name)
                or spec.get("enum")
                or {"boolean": [True], "integer": [1], "number": [5], "array": [["pool"]]}.get(spec["type"], ["pool"])
                for name, spec in schema["properties"].items()
            }
            required = schema.get("required", [])
            optional = [name for name in choices if name not in required]
            for names in [
                required,
                *([*required, name] for name in optional),
                list(choices),
                [*required, *optional[:2]],
            ]:
                for values in (
                    itertools.product(*map(choices.get, names)) if len(names) < 5 else [[choices[n][0] for n in names]]
                ):
                    arguments = dict(zip(names, values, strict=True))
                    output = agent.run(tool.name, **arguments).out
                    asked = str(arguments).replace("all_projects", "--all-projects")
                    assert_nothing_got_out(output, asked, asked)
                    seen += output
    assert "foreigntext" in seen
    assert "sharedcanary" in seen


def test_an_own_brain_leaves_no_trace_in_the_shared_one(world, machine):
    solo = machine.at("soloco")
    for arguments in (
        ["recall", "pool", "--all-projects"],
        ["remember", "x", "--global"],
        ["doctor", "--fix"],
        ["private"],
    ):
        assert solo.run(*arguments).out

    shared = all_bytes(machine.home / "shared")
    assert b"sharedcanary" in shared
    assert b"owncanary" not in shared
    assert b"soloco" not in shared


def test_a_private_name_is_answered_like_an_unknown_one(world):
    reader, _ = world
    for template in (["recall", "[{}] pool"], ["note", "{}", "x"], ["absorb", "{}"], ["global", "--find", "{}"]):
        private, unknown = (reader.run(*(word.format(name) for word in template)) for name in ("hushco", "hushcx"))
        assert private == unknown
