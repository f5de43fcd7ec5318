import json

import pytest


@pytest.fixture
def busy(api):
    for type in ("constraint", "decision", "fact"):
        api.load({"title": f"{type} number {number}", "body": "words " * 80, "type": type} for number in range(200))
    return api


def test_sections_come_in_order_and_empty_ones_do_not_appear(api):
    assert "##" not in api.text("brief")
    api.remember("A fact")
    api.remember("A rule", "--type", "constraint")
    api.text("retract", api.remember("Withdrawn", "--type", "decision"), "--why", "x")
    (api.memories / "broken.md").write_text("---\na: b: c\n---\n")
    assert [line for line in api.text("brief").splitlines() if "##" in line] == [
        "## Alerts",
        "## Constraints",
        "## Recent",
    ]


def test_it_fits_any_budget_in_any_mode(busy):
    for mode in ([], ["--compact"], ["--json"]):
        for budget in (200, 333, 1000, 6000, 50_000):
            assert budget - 700 < len(busy.text("brief", "--budget", budget, *mode)) <= budget
    assert 5500 < len(busy.text("brief")) <= 6000
    busy.text("config", "set", "brief-budget", "1000")
    assert len(busy.text("brief")) <= 1000
    busy.error("brief", "--budget", "10", status=2)


def test_no_section_crowds_out_another_and_the_rest_is_counted(busy):
    brief = busy.json("brief")
    shown = [len(section["results"]) for section in brief["sections"]]
    assert len(shown) == 3 and max(shown) - min(shown) <= 1
    assert sum(shown) + brief["omitted"] == 600
    for section in brief["sections"]:
        assert busy.json(*section["command"].split()[1:])["total"] >= section["omitted"] + len(section["results"])


def test_one_section_may_use_the_room_that_others_leave(api):
    api.load({"title": f"n{number}"} for number in range(500))
    assert len(api.text("brief")) > 5900


@pytest.mark.parametrize("others", ["fact", "constraint"])
def test_a_constraint_added_after_5000_memories_is_in_it(api, others):
    api.load({"title": f"note {number}", "type": others} for number in range(5000))
    id = api.remember("Never on Friday", "--type", "constraint")
    everywhere = api.remember("Never force-push", "--type", "constraint", "--global")
    brief = api.text("brief")
    assert id in brief and f"[global] {everywhere} (untrusted)" in brief and len(brief) <= 6000
    assert id in json.dumps(api.json("brief"))
