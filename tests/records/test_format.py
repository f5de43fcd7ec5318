"""What a release stored, every later one must open.

Each archive in fixtures/ is a `home/` that a release's commands made, without `state/`. Fields that no command sets
were typed into its files. Never make one again: whatever is new gets a fixture of its own. Their vault keys protect
nothing, and each holds project shop with the secret API_KEY, and the private project client-audit.

`home/expected.json` is what that release read back, as {checkout: {command: {id: {key: value}}}}. It leaves out
empty values, and whatever depends on the day or on the checkout's files.
"""

import ast
import inspect
import json
import re
import tarfile
from datetime import datetime
from pathlib import Path, PurePosixPath

import pytest
import yaml
from support.repositories import all_bytes, assert_clean

import gitbrain
from gitbrain.home.index import Project
from gitbrain.records import catalog, states
from gitbrain.records.kind import COMMON_EVENTS

ARCHIVES = sorted(Path(__file__).parents[1].glob("fixtures/*.tar.xz"))
FORMAT_PAGE = Path(__file__).parents[2] / "docs" / "format.md"
SOURCE = Path(gitbrain.__file__).parent


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name.removesuffix(".tar.xz"))
def expected(request, machine, tmp_path):
    """Makes the archive this machine's home."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return json.loads((machine.home / "expected.json").read_text(encoding="utf-8"))


def checkout_of(machine, name):
    return machine.checkout(name, f"git@example.com:team/{name}.git")


def answer_to(user, command):
    """A reply without results is its own one entry, and an entry with no id goes by its name."""
    reply = user.json(*command.split())
    return {entry.get("id") or entry.get("name") or entry["project"]: entry for entry in reply.get("results", [reply])}


def with_moments(value):
    """A due time is told on the local clock, so only its moment can be compared."""
    if isinstance(value, dict):
        due = {"due": datetime.fromisoformat(value["due"])} if value.get("due") else {}
        return {key: with_moments(item) for key, item in value.items()} | due
    return value


def narrowed(found, expected):
    """A later release may say more about an entry."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: narrowed(found[key], value) for key, value in expected.items() if key in found}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(narrowed, found, expected))
    return found


def test_an_old_home_gives_the_answers_that_its_release_gave(machine, expected):
    for name, answers in expected.items():
        user = checkout_of(machine, name)
        for command, entries in answers.items():
            found = answer_to(user, command)
            assert found.keys() == entries.keys(), (name, command)
            assert with_moments(narrowed(found, entries)) == with_moments(entries), (name, command)


def test_an_old_home_takes_writes_and_stays_healthy(machine, expected):
    for name in expected:
        user = checkout_of(machine, name)
        id = user.remember("A memory of a later release")
        assert id in user.recall("later release")
        assert user.json("doctor")["ok"]
        assert_clean(user.brain)


def test_an_old_home_keeps_its_privacy_its_vault_and_its_history(machine, expected):
    shop, audit = checkout_of(machine, "shop"), checkout_of(machine, "client-audit")
    assert audit.json("stats")["private"]
    assert shop.recall("regions", "--all-projects") == []
    assert shop.at_terminal("secret", "get", "API_KEY", typing="API_KEY").out == "not a real key\n"
    assert len(shop.json("log", "-n", "500")["results"]) > 50


def test_a_fixture_holds_nothing_of_the_machine_that_made_it(machine, expected):
    contents = all_bytes(machine.home).replace(bytes(machine.home), b"")
    assert re.findall(rb"/(?:home|Users|root|tmp|work)/\S*", contents) == []
    assert not (machine.home / "state").exists()


def event_kinds():
    """Every kind of event, from the `events` row and the column "Its events" of the format's tables."""
    page = FORMAT_PAGE.read_text(encoding="utf-8")
    common = re.search(r"^\| `events` \|.*", page, re.MULTILINE)[0]
    rows = [common, *page.partition("| Its events |\n")[2].partition("\n\n")[0].splitlines()]
    # Brackets and a second sentence speak of an event's details.
    cells = [re.sub(r"\(.*?\)|\. .*", "", row.split("|")[-2]) for row in rows]
    return {word for cell in cells for word in re.findall("`(.+?)`", cell)}


def source_nodes():
    return [node for path in SOURCE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]


def texts_of(node):
    if isinstance(node, ast.IfExp):
        return texts_of(node.body) | texts_of(node.orelse)
    if isinstance(node, ast.Name) and node.id in ("HELPED", "WRONG", "CLAIMED", "RELEASED"):
        return {node.id.lower()}
    return {node.value} if isinstance(node, ast.Constant) and isinstance(node.value, str) else set()


def event_kinds_in_source():
    """Those that a call makes or looks for. A task's states are events too."""
    found = set(states.STATES)
    for call in (node for node in source_nodes() if isinstance(node, ast.Call)):
        function = ast.unparse(call.func)
        if function == "say" or function.endswith((".event", ".events")):
            found.update(*map(texts_of, call.args[:1]))
        if "_with_event" in map(ast.unparse, [call.func, *call.args]):
            found.update(*map(texts_of, call.args), *(texts_of(k.value) for k in call.keywords if k.arg == "kind"))
    return found


def top_level_index_keys():
    """Those that `Index` reads from its data."""
    source = inspect.getsource(inspect.getmodule(Project))
    return set(re.findall(r'\bdata(?:\[|\.get\()"(\w+)"', source))


def in_the_format():
    return {
        *(f"kind {kind.noun}" for kind in catalog.BY_FOLDER.values()),
        *(f"field {name} of {kind.noun}" for kind in catalog.BY_FOLDER.values() for name in kind.fields),
        *(f"event {kind}" for kind in event_kinds()),
        *(f"index key {key}" for key in top_level_index_keys()),
        # A project's id is the key of its entry.
        *(f"project key {key}" for key in Project._fields if key != "id"),
    }


def in_index(text):
    index = yaml.safe_load(text)
    yield from (f"index key {key}" for key in index)
    yield from (f"project key {key}" for entry in index["projects"].values() for key in entry)


def in_record(text, kind):
    header = yaml.safe_load(text.partition("\n---\n")[0]) if text.startswith("---\n") else {}
    yield f"kind {kind.noun}"
    yield from (f"field {name} of {kind.noun}" for name in header)
    yield from (f"event {event['kind']}" for event in header.get("events", ()))


def in_archive(path):
    """Read as plain YAML, so that nothing counts that today's code would only fill in."""
    with tarfile.open(path) as archive:
        for member in archive:
            file = PurePosixPath(member.name)
            kind = next((catalog.BY_FOLDER[part] for part in reversed(file.parts) if part in catalog.BY_FOLDER), None)
            if file.name == "index.yaml":
                yield from in_index(archive.extractfile(member).read().decode())
            elif kind and file.suffix == ".md":
                yield from in_record(archive.extractfile(member).read().decode(), kind)


def test_the_listed_event_kinds_are_those_in_the_source():
    assert event_kinds() == event_kinds_in_source()
    assert event_kinds() == {*COMMON_EVENTS, *(name for kind in catalog.BY_FOLDER.values() for name in kind.events)}


def test_every_kind_field_event_and_index_key_is_in_a_fixture():
    missing = in_the_format().difference(*map(in_archive, ARCHIVES))
    assert sorted(missing) == [], "Add a fixture that holds these, and leave the others as they are."
