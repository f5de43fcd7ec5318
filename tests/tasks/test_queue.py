import json
import os
import re
import time

import pytest
from support.users import settle


def add(user, title, *options):
    return user.json("task", "add", title, *options)["id"]


def ready(user):
    return user.titles("task", "list", "--ready")


def age_claims(user, id, hours):
    then = time.time() - hours * 3600
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(then))
    file = user.file(id)
    file.write_text(re.sub(r"at: '[^']+'", f"at: '{stamp}'", file.read_text()))
    for heard in (user.home / "state/agents").glob("heard-*"):
        os.utime(heard, (then, then))


@pytest.mark.parametrize("ending", ["done", "drop"])
def test_a_task_is_ready_once_all_before_it_are_over(api, ending):
    schema, data = add(api, "Schema"), add(api, "Data")
    deploy = add(api, "Deploy", "--after", schema, "--after", data)
    assert ready(api) == ["Schema", "Data"]
    assert api.error("task", "claim", deploy, status=3)["code"] == "task-not-ready"
    api.text("task", ending, schema)
    assert api.json("task", "show", deploy)["blocked_by"] == [data]
    api.text("task", ending, data)
    assert ready(api) == ["Deploy"]


def test_what_waits_or_has_a_later_date_is_not_ready(api):
    add(api, "Later", "--when", "in 3 days")
    add(api, "Due", "--when", "1 hour ago")
    api.text("task", "wait", add(api, "Waiting"))
    assert ready(api) == ["Due"]


def test_a_repeating_task_lets_others_go_once_its_run_is_done(api):
    backup = add(api, "Backup", "--when", "every monday")
    add(api, "Upgrade", "--after", backup)
    assert ready(api) == []
    api.text("task", "done", backup)
    assert ready(api) == ["Upgrade"]


def test_a_circle_is_refused(api):
    first = add(api, "First")
    third = add(api, "Third", "--after", add(api, "Second", "--after", first))
    for other in (third, first):
        assert api.error("task", "set", first, "--after", other, status=3)["code"] == "circle"
    assert api.error("task", "add", "x", "--after", api.remember("A memory"), status=2)["code"] == "wrong-kind"


def test_a_circle_that_a_merge_makes_is_reported(pair):
    here, there = pair
    one, other = add(here, "One"), add(here, "Other")
    settle(here, there)
    here.text("task", "set", one, "--after", other)
    there.text("task", "set", other, "--after", one)
    here.text("sync")
    for command in (["sync"], ["brief"], ["doctor"], ["task", "list", "--ready"]):
        assert "in a circle" in "".join(there.run(*command)[1:])
    there.text("task", "set", one, "--after", "none")
    assert ready(there) == ["One"]


def test_of_racing_sessions_exactly_one_wins(api):
    id = add(api, "Contested")
    racers = [api.spawn("task", "claim", id, env={"GITBRAIN_SESSION": f"s{n}"}) for n in range(8)]
    for racer in racers:
        racer.communicate()
    statuses = [racer.returncode for racer in racers]
    assert sorted(statuses) == [0] + [3] * 7
    assert api.json("task", "show", id)["holder"]["session"] == f"s{statuses.index(0)}"
    assert ready(api) == []


def test_callers_with_no_session_cannot_both_win(api):
    id = add(api, "Contested")
    assert [api.run("task", "claim", id).status for _ in range(2)] == [0, 3]


def test_a_claim_is_ended_by_its_session_or_by_a_person(api, in_session):
    id = add(api, "Held")
    in_session("one")
    assert [api.json("task", "claim", id)["action"] for _ in range(2)] == ["claim", "none"]
    in_session("two")
    assert api.error("task", "claim", id, "--release", status=3)["code"] == "task-claimed"
    in_session("")
    api.text("task", "claim", id, "--release")
    assert ready(api) == ["Held"]


def test_a_claim_does_not_outlive_the_tasks_end(api):
    id = add(api, "Held")
    for verb in ("claim", "done", "reopen"):
        api.text("task", verb, id)
    assert ready(api) == ["Held"]


def test_a_claim_lapses_only_when_its_session_is_silent(api, in_session):
    id = add(api, "Held")
    in_session("one")
    api.text("task", "claim", id)
    in_session("two")
    age_claims(api, id, 3)
    api.prompt("go on", session="one")
    assert ready(api) == []
    age_claims(api, id, 3)
    assert ready(api) == ["Held"]
    assert api.json("task", "claim", id)["holder"]["session"] == "two"
    in_session("one")
    assert api.json("task", "show", id)["rival_claims"] == []


def test_another_machines_claim_lasts_a_day(pair, in_session):
    here, there = pair
    id = add(here, "Held")
    in_session("one")
    here.text("task", "claim", id)
    in_session("two")
    settle(here, there)
    age_claims(there, id, 3)
    assert ready(there) == []
    age_claims(there, id, 25)
    assert ready(there) == ["Held"]


def test_rival_claims_merge_to_one_holder_and_a_notice(pair, in_session):
    id = add(pair[0], "Contested")
    settle(*pair)
    for number, user in enumerate(pair):
        in_session(f"s{number}")
        user.text("task", "claim", id)
    pair[0].text("sync")
    assert "claimed on two machines" in pair[1].text("sync")
    settle(*pair)
    (holder,) = {user.json("task", "show", id)["holder"]["session"] for user in pair}
    assert "claimed on two machines" in pair[0].text("brief")
    in_session("s1" if holder == "s0" else "s0")
    assert pair[0].json("task", "claim", id, "--release")["holder"]["session"] == holder
    assert "two machines" not in pair[0].text("brief")


def test_the_brief_shows_what_is_ready_and_who_holds_what(api, in_session):
    first, held = add(api, "First"), add(api, "Held", "--owner", "agent")
    add(api, "Blocked", "--after", first, "--owner", "agent")
    in_session("worker-1")
    api.text("task", "claim", held)
    sections = {s["name"]: [task["id"] for task in s["results"]] for s in api.json("brief")["sections"]}
    assert sections == {"held": [held], "jobs": [first]}
    assert "worker-1" in api.text("brief")


def test_the_tool_does_it_all(api):
    with api.mcp() as agent:
        first = agent.call("task", action="add", title="First", body="The details").split()[2]
        second = agent.call("task", action="add", title="Second", after=[first]).split()[2]
        assert "circle" in agent.error("task", action="edit", id=first, after=second)
        assert "Second" not in agent.call("task", action="ready")
        assert "held by" in agent.call("task", action="claim", id=first)
        assert agent.call("task", action="ready") == "No task is ready."
        agent.call("task", action="release", id=first)
        agent.call("task", action="done", id=first)
        assert "Second" in agent.call("task", action="ready")
    assert api.json("task", "show", first)["body"] == "The details"


def bead(id, status="open", *links, **more):
    dependencies = [{"issue_id": id, "depends_on_id": other, "type": kind} for kind, other in links]
    fields = {
        "id": id,
        "title": id,
        "status": status,
        "priority": 2,
        "issue_type": "task",
        "dependencies": dependencies,
    }
    return fields | {"created_at": "2026-03-01T10:00:00.123456789-08:00"} | more


def test_beads_come_in_as_tasks_with_their_states_and_dependencies(api):
    issues = [
        bead("late", "blocked", ("blocks", "open")),
        bead("open", "open", ("blocks", "closed"), ("related", "late"), ("blocks", "elsewhere")),
        bead("closed", "closed", description="Why", notes="How", comments=[{"author": "dev", "text": "Seen"}]),
        bead("child", "open", ("parent-child", "late")),
        bead("busy", "in_progress", assignee="worker"),
        bead("iced", "deferred"),
        bead("gone", "tombstone"),
        {"_type": "memory", "key": "pool", "value": "The pool is 20"},
    ]
    assert api.load(issues, "--dry-run")["imported"] == 8
    assert api.load(issues)["tasks"] == 7
    tasks = {task["title"]: task for task in api.json("task", "list", "--all")["results"]}
    assert {title: task["status"] for title, task in tasks.items() if task["status"] != "open"} == {
        "closed": "done",
        "iced": "waiting",
        "gone": "dropped",
    }
    assert ready(api) == ["open"]
    assert tasks["busy"]["holder"]["by"] == "worker"
    assert tasks["closed"]["body"] == "Why\n\n## Notes\n\nHow\n\n## Comment by dev\n\nSeen"
    assert api.titles() == ["The pool is 20"]


def test_importing_beads_again_follows_only_what_changed_there(api):
    (api.directory / ".beads").mkdir()

    def imported(*issues):
        (api.directory / ".beads/issues.jsonl").write_text("".join(json.dumps(issue) + "\n" for issue in issues))
        return api.json("import", ".beads")

    imported(bead("one"), bead("two"))
    api.text("task", "done", next(t["id"] for t in api.json("task", "list")["results"] if t["title"] == "one"))
    assert imported(bead("one"), bead("two"))["imported"] == 0
    assert imported(bead("one", notes="More"), bead("two", "closed"), bead("three"))["updated"] == 2
    assert ready(api) == ["three"]


def test_a_bad_line_of_beads_imports_nothing(api):
    lines = json.dumps(bead("one")) + '\n{"id": "two"}\n'
    assert "line 2" in api.error("import", "-", stdin=lines.encode(), status=1)["message"]
    assert api.titles("task", "list") == []


def test_an_issue_that_was_let_go_in_beads_is_ready_here(pair):
    issues = [bead("busy", "in_progress", updated_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()))]
    issues += [
        bead("iced", "deferred", defer_until="2099-01-01T00:00:00Z"),
        bead("stuck", "blocked", ("blocks", "far")),
    ]
    for user in pair:
        user.load(issues)
    settle(*pair)
    assert "two machines" not in pair[0].text("brief")
    assert ready(pair[0]) == []
    pair[0].load([bead("busy"), bead("iced")])
    assert sorted(ready(pair[0])) == ["busy", "iced"]
