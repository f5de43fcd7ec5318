import itertools
from datetime import UTC, datetime, timedelta

import pytest
from support.marks import unix_only
from support.repositories import assert_clean
from support.users import settle


def add(user, title, *options):
    return user.json("task", "add", title, *options)["id"]


def by_hand(user, header):
    folder = user.memories.with_name("tasks")
    folder.mkdir(exist_ok=True)
    (folder / "mine.md").write_text(f"---\nid: abcdefgh\n{header}\n---\nWater the plants\n")
    return "abcdefgh"


def due(user, id):
    return datetime.fromisoformat(user.json("task", "show", id)["due"])


def test_each_state_can_follow_any(api):
    id = add(api, "x")
    states = {"done": "done", "drop": "dropped", "wait": "waiting", "reopen": "open"}
    for verb in itertools.chain.from_iterable(itertools.product(states, repeat=2)):
        assert api.json("task", verb, id)["status"] == states[verb]
        assert api.titles("task", "list") == ["x"] * (verb in ("wait", "reopen"))
    assert api.recall("x") == []
    assert api.titles("task", "list", "--all") == ["x"]
    assert_clean(api.brain)


@pytest.mark.parametrize("arguments", [[], ["lst"], ["--all"], ["set", "abcdefgh"], ["add", "x", "--owner", "me"]])
def test_wrong_usage_is_never_a_listing(api, arguments):
    api.error("task", *arguments, status=2)


def test_set_snooze_and_the_brief(api):
    id, later = (
        add(api, "Overdue", "--when", "2020-01-01", "--owner", "agent"),
        add(api, "Later", "--when", "in 3 hours"),
    )
    assert abs(due(api, later) - datetime.now(UTC) - timedelta(hours=3)) < timedelta(minutes=5)
    assert "for the agent" in api.text("brief")
    assert later not in api.text("brief")
    assert "chase since" in api.text("task", "wait", id)
    assert id in api.text("brief")
    api.error("task", "snooze", id, "--until", "yesterday", status=2)
    assert "09:00" in api.text("task", "snooze", id, "--until", "tomorrow 9am")
    assert id not in api.text("brief")

    entry = api.json("task", "set", id, "--when", "none", "--title", "New", "--owner", "user", "--body", "b")
    assert (entry["due"], entry["title"], entry["owner"], entry["body"]) == (None, "New", "user", "b")


def test_a_task_that_was_shown_three_times_says_so(api):
    id = add(api, "x", "--when", "2020-01-01")
    commits = api.subjects()
    assert ["no response" in api.text("brief") for _ in range(4)] == [False, False, False, True]
    assert all(f"gitbrain task {verb} {id}" in api.text("brief") for verb in ("keep", "snooze", "drop"))
    assert api.subjects() == commits
    api.text("task", "keep", id)
    assert id in api.text("brief")
    assert "no response" not in api.text("brief")


def test_missed_runs_count_as_one_and_dropping_ends_it(api):
    id = by_hand(api, "Due: 2020-01-01 09:00\nrepeat: Daily at 9am\nzone: UTC")
    assert api.text("brief").count(f"] {id}") == 1
    assert api.json("task", "done", id)["status"] == "done"
    assert id not in api.text("brief")

    following = due(api, id)
    assert following.hour == 9
    assert timedelta() < following - datetime.now(UTC) <= timedelta(days=1)

    api.text("task", "done", id)
    assert due(api, id) == following
    assert api.titles("task", "list") == ["Water the plants"]

    api.text("task", "reopen", id)
    assert due(api, id).year == 2020
    api.text("task", "snooze", id, "--until", "in 9 days")
    assert due(api, id) > following

    api.text("task", "done", id)
    assert due(api, id) == following
    api.text("task", "drop", id)
    assert api.titles("task", "list") == []


def test_a_repeating_task_opens_again_by_itself(api):
    id = by_hand(api, "due: 2020-01-01 09:00\nrepeat: daily 9am")
    api.text("task", "done", id)
    file = api.file(id)
    file.write_text(file.read_text().replace(f"at: '{datetime.now(UTC).year}", "at: '2021"))
    assert api.json("task", "show", id)["status"] == "open"
    assert id in api.text("brief")


@pytest.mark.parametrize(
    ("first", "schedule", "second"),
    [
        ("2097-03-25T09:00+01:00", "every monday 9am", "2097-04-01T09:00:00+02:00"),
        ("2097-03-30T02:30+01:00", "daily 2:30", "2097-03-31T03:30:00+02:00"),
    ],
)
@unix_only
def test_the_local_time_holds_across_a_clock_change_on_any_machine(api, first, schedule, second):
    id = by_hand(api, f"due: {first}\nrepeat: {schedule}\nzone: Europe/Berlin")
    assert second in api.process("--json", "task", "done", id, env={"TZ": "America/New_York"}).out
    made = api.process("--json", "task", "add", "x", "--when", "every monday 9am", env={"TZ": "Europe/Berlin"}).out
    assert '"zone": "Europe/Berlin"' in made
    assert "T09:00:00+0" in made


def test_both_clones_complete_todays_run(pair):
    id = add(pair[0], "daily", "--when", "daily")
    today = due(pair[0], id)
    settle(*pair)
    for user in pair:
        user.text("task", "done", id)
    settle(*pair)
    assert len(pair[1].titles("task", "list")) == 1
    assert due(pair[1], id).date() == today.date() + timedelta(days=1)


def test_a_task_edited_by_hand(api):
    id = by_hand(api, "status: Done\ndue: 1 March 2020")
    assert api.titles("task", "list") == []
    assert api.json("task", "reopen", id)["status"] == "open"
    by_hand(api, "due: someday\nrepeat: at times\nzone: Mars")
    result = api.run("task", "list")
    assert "Water" in result.out
    assert "someday" in result.err


def test_a_goal_shows_its_progress_and_next_step(api):
    goal = api.json("goal", "add", "Migrate")["id"]
    steps = [add(api, title, "--goal", goal) for title in ("first", "second", "third", "fourth")]
    api.text("task", "done", steps[0])
    api.text("task", "drop", steps[3])
    api.text("task", "set", steps[1], "--body", "edited last")
    assert f"Migrate | 1 of 3 done, next: {steps[1]} second" in api.text("brief")
    assert api.titles("task", "list", "--goal", goal) == ["second", "third"]

    api.text("task", "set", add(api, "late"), "--goal", goal)
    assert api.titles("task", "list", "--goal", goal)[-1] == "late"
    api.text("goal", "done", goal)
    assert "Goals" not in api.text("brief")
    assert api.titles("goal", "list", "--all") == ["Migrate"]
    api.error("task", "add", "x", "--goal", steps[0], status=2)


def test_leads(api):
    assert "lead" not in api.text("brief").lower()
    id = api.json("lead", "add", "Example Ltd", "--stage", "Proposal", "--next", "call", "--when", "2020-01-01")["id"]
    api.text("lead", "add", "Other Ltd", "--contact", "desk@example.com")
    assert [line for line in api.text("lead", "list").splitlines() if "##" in line] == ["## new (1)", "## proposal (1)"]
    assert "next: call" in api.text("brief")

    api.text("lead", "log", id, "left a message")
    assert "left a message" in api.text("lead", "show", id)
    assert api.json("lead", "set", id, "--stage", "won")["status"] == "won"
    assert id not in api.text("brief")
    assert api.titles("lead", "list") == ["Other Ltd"]


def test_the_checklist_replaces_only_what_it_wrote(api):
    add(api, "Fix <b>[it](x)</b>")
    (api.directory / ".gitignore").write_text("*.md\n")
    file = api.directory / "TODO.md"
    api.text("task", "todo", "--out", "TODO.md")
    assert r"- [ ] Fix \<b\>\[it\](x)\</b\>" in file.read_text()

    add(api, "second")
    api.at("src").text("task", "todo", "--out", "../TODO.md")
    assert "second" in file.read_text()
    assert "TODO" not in (api.brain / "index.yaml").read_text()

    file.write_text(file.read_text() + "mine")
    (api.directory / "notes.md").write_text("mine")
    for name in ("TODO.md", "notes.md"):
        for command in (["task", "todo"], ["export"]):
            assert api.error(*command, "--out", name, "--allow-tracked", status=3)["code"] == "not-ours"
        assert (api.directory / name).read_text().endswith("mine")


@unix_only
def test_a_due_time_with_no_offset_is_on_each_readers_clock(api):
    file = api.file(api.json("task", "add", "standup")["id"])
    file.write_text(file.read_text().replace("title:", f"due: {datetime.now(UTC):%Y-%m-%dT%H:%M}\ntitle:"))
    zones = ("Etc/GMT+5", "Etc/GMT-5", "Etc/GMT+5")
    assert ["standup" in api.process("brief", env={"TZ": zone}).out for zone in zones] == [False, True, False]
