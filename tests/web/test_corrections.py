"""A person puts the memory right, in a real browser."""

import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect
from support import sample
from support.dashboard import dashboard
from support.hooks import read
from support.repositories import commit_file
from support.transcripts import claude
from support.users import settle


def press(page, name, within=None):
    """Returns the notice that follows."""
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name).first.click()
    return page.inner_text(".notice[role]")


def ask(page, label, text=None, within=None):
    (within or page).locator("summary", has_text=label).first.click()
    if text:
        page.locator("details[open] [name=text]").fill(text)
    return press(page, label, page.locator("details[open]"))


def test_add_edit_pin_and_supersede_reach_another_machine(pair, page):
    here, there = pair
    (here.directory / "db.py").write_text("POOL = 20\n")
    with dashboard(here.at("sub")) as url:
        page.goto(url + "api/memories")
        page.get_by_role("link", name="Add a memory").click()
        for label, text in {"Title": "POOL is 20", "Details": "One\nTwo", "Tags": "a, b", "Files": "db.py:9"}.items():
            page.get_by_label(label).fill(text)
        assert "names no text" in press(page, "Save")
        expect(page.get_by_label("Details")).to_have_value("One\nTwo")
        page.get_by_label("Files").fill("db.py")
        assert "Saved" in press(page, "Save")
        assert "Pinned" in press(page, "Pin")

        page.get_by_role("link", name="Edit").click()
        page.get_by_label("Tags").fill("b, c")
        press(page, "Save")
        page.get_by_role("link", name="Supersede").click()
        assert "says the same" in press(page, "Save")
        page.get_by_label("Title").fill("POOL is 50")
        press(page, "Save")
        expect(page.locator("main")).to_contain_text("It supersedes")
        page.goto(url + "api/")
        expect(page.locator("main")).to_contain_text("changes to send")
        settle(*pair)
        page.reload()
        expect(page.locator("main")).to_contain_text("in step")
    (new,) = there.json("list")["results"]
    fields = [new[name] for name in ("title", "body", "tags", "refs", "pinned")]
    assert fields == ["POOL is 50", "One\nTwo", ["b", "c"], ["db.py"], True]


def test_rivals_are_seen_side_by_side_and_settled(api, page):
    old, new = (
        api.remember("The pool is capped at 20", "--body", "Earlier reason"),
        api.remember("The pool is capped at 50"),
    )
    first, second = api.remember("Builds take 3 minutes"), api.remember("Builds take 9 minutes")
    with dashboard(api) as url:
        page.goto(url + "api/review")
        expect(page.locator("li", has_text="capped at 50")).to_contain_text("Earlier reason")
        assert "Kept" in press(page, "Keep this one The pool is capped at 20")
        assert "Both hold" in press(page, "Both hold")
        expect(page.locator("main")).to_contain_text("Nothing needs a decision")

        page.goto(f"{url}api/record/{new}")
        assert "live too" in press(page, "Restore")
        press(page, "Keep this one The pool is capped at 50")
    assert {one["id"] for one in api.json("list")["results"]} == {new, first, second}
    assert api.json("show", old)["status"] == "retracted"


def test_rival_corrections_are_not_chosen_blind(pair, page):
    here, there = pair
    id = here.remember("The limit is 1")
    settle(*pair)
    here.remember("It is 2", "--body", "Measured here", "--supersedes", id)
    there.remember("Three now", "--body", "Measured there", "--supersedes", id)
    settle(*pair)
    with dashboard(here) as url:
        page.goto(url + "api/review")
        assert sorted(page.locator(".side .prose").all_inner_texts()) == ["Measured here", "Measured there"]
        press(page, "Keep this one It is 2")
    assert here.titles() == ["It is 2"]


def test_review_acts_on_several_and_answers_each_objection(api, page):
    for title in ("Ants", "Bees", "Cats"):
        api.remember(title, "--date", "2020-01-01")
    disputed = api.remember("Dogs")
    for why in ("first doubt", "second doubt"):
        api.text("object", disputed, "--why", why)
    with dashboard(api) as url:
        page.goto(url + "api/review")
        assert "Answered" in ask(page, "Answer", "no", page.locator("div.row", has_text="second doubt"))
        assert "doubt" not in page.inner_text("main").replace("first doubt", "")
        unused = page.locator("section", has_text="Not repeated")
        assert "Nothing is ticked" in press(page, "Confirm ticked", unused)
        unused.get_by_label("All").check()
        page.get_by_label("Tick Cats").uncheck()
        assert "--" not in press(page, "Retract ticked", unused)
        page.get_by_label("Tick Ants").check()
        page.get_by_label("Tick Bees").check()
        unused.get_by_label("Evidence, or a reason").fill("old")
        assert "Retracted 2 records" in press(page, "Retract ticked", unused)
    assert sorted(api.titles()) == ["Cats", "Dogs"]


def test_a_session_is_seen_and_undone(api, page, monkeypatch):
    (api.directory / "db.py").write_text("pass\n")
    api.remember("Never edit by hand", "--ref", "db.py")
    api.prompt("please tidy the database layer")
    read(api, "db.py")
    with monkeypatch.context() as patch:
        patch.setenv("GITBRAIN_SESSION", "s1")
        wrong = api.remember("Some nonsense")
        api.remember("Rubbish as well")
    api.text("edit", wrong, "--tag", "later")
    with dashboard(api) as url:
        page.goto(url + "api/sessions")
        page.get_by_role("link", name="please tidy").click()
        for text in ("At a file", "Never edit by hand", "file db.py", "Some nonsense"):
            expect(page.locator("main")).to_contain_text(text)
        assert "with any later changes" in page.locator(".heading form").text_content()
        assert "2 records" in ask(page, "Undo this session")
        expect(page.locator("summary", has_text="Undo")).to_have_count(0)
    assert api.titles() == ["Never edit by hand"]


def test_a_double_click_acts_once(api, page):
    for title in ("First", "Second", "Third"):
        api.text("task", "add", title)
        api.text("note", "api", f"{title} " + "word " * 300 + "ending")
    with dashboard(api) as url:
        for path, name in (("tasks", "Finish"), ("inbox", "Acknowledge")):
            page.goto(f"{url}api/{path}")
            page.get_by_role("button", name=name).first.dblclick()
            page.wait_for_selector(".notice.done")
            expect(page.get_by_role("button", name=name)).to_have_count(2)
            # The next page's button lies under the pointer when a slower second click comes.
            deaf = "button => button.getAnimations().length || performance.now() > 500"
            assert page.get_by_role("button", name=name).first.evaluate(deaf)
        page.locator("summary", has_text="Read it all").first.click()
        assert "ending" in page.inner_text("main")


def test_a_run_is_finished_early_and_counts_and_a_waiting_task_is_due(api, page):
    goal = api.json("goal", "add", "Stay patched")["id"]
    task = api.json("task", "add", "Upgrade", "--when", "every day", "--goal", goal)
    waiting = api.json("task", "add", "Hear from legal", "--when", "2020-01-01")["id"]
    api.text("task", "wait", waiting)
    with dashboard(api) as url:
        page.goto(url + "api/tasks")
        expect(page.locator(".chase .badge.bad")).to_have_text("due")
        press(page, "Finish Upgrade")
        expect(page.locator("main")).to_contain_text("1 of 1 done")
        after_one = api.json("show", task["id"])["due"]
        press(page, "Finish early")
    assert task["due"] < after_one < api.json("show", task["id"])["due"]


def test_lists_and_counts_agree(api, page):
    api.load([{"title": f"note {scope}", "scope": scope} for scope in ("db", "db:postgres", "dbx", "")])
    api.text("retract", api.remember("Wrong"), "--why", "it is")
    with dashboard(api) as url:
        page.goto(url + "api/")
        page.get_by_role("link", name="1 superseded or retracted").click()
        expect(page.locator("#results .title")).to_have_text(["Wrong"])
        page.goto(url + "api/memories?scope=db&page=2")
        assert sorted(page.locator("#results .title").all_inner_texts()) == ["note db", "note db:postgres"]


def test_search_keeps_up_with_typing_and_covers_the_past(api, page):
    api.load([{"title": "Authentication is running"}, *({"title": f"author {n} audit runner"} for n in range(9))])
    claude(api.directory)
    commit_file(api.directory, "a.txt", "a")
    with dashboard(api) as url:
        for word in ("authentication", "running"):
            for length in range(1, len(word) + 1):
                page.goto(f"{url}api/memories?q={word[:length]}")
                assert "Authentication is" in page.inner_text("#results"), word[:length]
        page.get_by_label("Search memories").fill("empty cart")
        page.locator(".past .title").first.click()
        page.get_by_role("link", name="Make a memory of it").click()
        page.get_by_label("Title").fill("An empty cart has no currency")
        press(page, "Save")
        expect(page.locator("dl")).to_contain_text("claude session")


def test_search_by_meaning(api, page, model_folder):
    api.load([{"title": "The connection pool is capped at 20"}, {"title": "Invoices use the DejaVu font"}])
    api.text("config", "set", "semantic-model", model_folder)
    api.text("config", "set", "semantic", "true")
    with dashboard(api) as url:
        page.goto(url + "api/memories")
        page.get_by_label("Search memories").fill("how many database sessions may we open")
        expect(page.locator("#results .title").first).to_have_text("The connection pool is capped at 20")
        expect(page.locator("#results")).to_contain_text("found")


def test_a_chart_has_the_whole_series_or_a_period(api, page):
    for day in range(130):
        api.text("measure", "add", "size", 1_000_000 + 15_000 * day, "--date", sample.ago(day)[:10])
    with dashboard(api) as url:
        page.goto(url + "api/measures")
        expect(page.locator("main")).to_contain_text("130 readings in all")
        assert len(page.get_attribute("polyline", "points").split()) == 130
        assert page.locator(".chart text").all_text_contents() == ["1M", "2M", "3M"]
        page.get_by_role("link", name="7 days").click()
        expect(page.locator("circle")).to_have_count(7)


def test_days_are_the_readers(api, page, monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Kiritimati")
    api.load([{"title": "Late", "created": "2026-03-01T23:30:00Z"}])
    expires = api.json("note", "api", "Soon", "--expires", "3")["expires"]
    local = datetime.fromisoformat(expires).astimezone(UTC) + timedelta(hours=14)
    with dashboard(api) as url:
        page.goto(url + "api/")
        assert re.match("2026-03-02", page.inner_text("figcaption"))
        page.goto(url + "api/inbox")
        expect(page.locator("main")).to_contain_text(f"expires {local:%Y-%m-%d %H:%M}")


def test_ui_asks_before_it_shows_a_lone_private_project(machine, page):
    hush = machine.project("hush", "--private")
    with dashboard(hush, "n") as url:
        page.goto(url)
        expect(page.locator("aside")).to_contain_text("This shows what one project may see")


def test_a_correction_made_from_outside_its_project_stays_tied_to_its_file(machine, page):
    here, other = machine.project("here"), machine.project("other")
    (other.directory / "a.py").write_text("LIMIT = 100\n")
    id = other.remember("LIMIT is for each user", "--ref", "a.py")
    with dashboard(here, "y") as url:
        page.goto(f"{url}other/supersede/{id}")
        page.get_by_label("Title").fill("LIMIT is for each team")
        press(page, "Save")
    assert other.titles("list", "--drifted") == []
    (other.directory / "a.py").write_text("LIMIT = 300\n")
    assert other.titles("list", "--drifted") == ["LIMIT is for each team"]
