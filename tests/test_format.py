"""What a release stored, every later one must open.

fixtures/format-1.tar.xz is a home that the commands of format 1 made, with what they read back from it in
expected.json. Never make it again: a new format gets a fixture of its own. Its vault key protects nothing.
"""

import json
import tarfile
from pathlib import Path

from conftest import assert_clean


def test_a_home_of_format_1_opens_whole_and_takes_writes(machine, tmp_path):
    with tarfile.open(Path(__file__).with_name("fixtures") / "format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    for name, answers in json.loads((machine.home / "expected.json").read_text(encoding="utf-8")).items():
        user = machine.checkout(name, f"git@example.com:team/{name}.git")
        for command, expected in answers.items():
            found = {entry["id"]: entry for entry in user.json(*command.split())["results"]}
            assert expected and {id: {key: found[id][key] for key in expected.get(id, ())} for id in found} == expected
        user.remember("A memory of a later release")
        assert user.json("doctor")["ok"]
        assert_clean(user.brain)
    shop = machine.at("shop")
    assert machine.at("client-audit").json("stats")["private"] and shop.recall("regions", "--all-projects") == []
    assert shop.at_terminal("secret", "get", "API_KEY", typing="API_KEY").out == "not a real key\n"
    assert len(shop.json("log", "-n", "500")["results"]) > 50
