import html
import re
import socket
from http.client import HTTPConnection
from urllib.parse import urlencode, urljoin, urlsplit

import pytest
from support import sample
from support.dashboard import PAGES, dashboard
from support.repositories import assert_clean
from support.users import settle

ACTIVE = (
    '<script>window.ran=1</script><img src="/x" onerror="window.ran=1"> [a](javascript:window.ran=1) '
    "![b](http://127.0.0.1:9/b.png) "
    '<javascript:window.ran=1> [c](../do) " autofocus onfocus="window.ran=1" {{7*7}} \u202e'
)


def fetch(url, form=None, **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=60)
    connection.request(
        "POST" if form else "GET", url.removeprefix(f"http://{parts.netloc}"), form and urlencode(form), headers
    )
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def crawl(url, *more):
    """Every page that links lead to."""
    found, pending = {}, [urljoin(url, fetch(url).headers["location"]), *(url + path for path in more)]
    while pending:
        if (address := pending.pop()) not in found:
            found[address] = response = fetch(address)
            links = (
                urljoin(url, html.unescape(link)) for link in re.findall(r'<a [^>]*?href="(/[^"]+)"', response.text)
            )
            pending += (link for link in links if link != url)
    return found


def test_it_answers_only_on_loopback_and_only_its_own_page(api):
    id = api.remember("pool canary")
    with dashboard(api) as url:
        origin, port = url.rsplit("/", 2)[0], urlsplit(url).port
        good = fetch(url + "api/")
        assert origin == f"http://127.0.0.1:{port}"
        assert "canary" in good.text
        assert "default-src 'none'" in good.headers["content-security-policy"]
        assert "unsafe" not in str(good.headers)

        retract = {"action": "retract", "id": id, "text": "x"}
        for refused in (
            fetch(origin + "/"),
            fetch(f"{url[:-2]}/api/"),
            fetch(url + "api/", Host=f"example.com:{port}"),
            fetch(url + "api/", Origin="http://example.com"),
            fetch(url + "api/do", retract),
            fetch(url + "api/do", retract, Origin=f"http://127.0.0.1:{port + 1}"),
        ):
            assert refused.status == 403
            assert "canary" not in refused.text
            assert refused.headers["content-security-policy"]
        assert api.titles() == ["pool canary"]
        assert (
            fetch(url + "api/do", retract | {"back": "//example.com"}, Origin=origin)
            .headers["location"]
            .startswith(urlsplit(url).path)
        )
        assert api.titles() == []
        for path, status in (
            ("nosuch/", 404),
            ("api/record/zzzzzzzz", 404),
            ("_static/x", 404),
            ("api/memories?page=9e9&q=%00%22&rung=x&project=y", 200),
        ):
            assert fetch(url + path).status == status
        assert api.error("ui", "--port", port, status=1)["code"] == "port"

        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", port))


@pytest.mark.parametrize("typing", [None, "no"])
def test_without_a_person_it_shows_only_what_the_project_may_see(world, typing):
    reader, ids = world
    guesses = [
        f"{name}/{page}" for name in ("hushco", "soloco", "plain", "_all") for page in ("", "tasks", "memories?q=pool")
    ]
    guesses += [f"{name}/record/{id}" for name in ("reader", "_all") for id in ids] + ["_all/memories?project=hushco"]
    with dashboard(reader, typing) as url:
        for id in ids[:13]:
            fetch(url + "hushco/do", {"action": "retract", "id": id, "text": "x"}, Origin=url.rsplit("/", 2)[0])
        pages = crawl(url, *guesses)
    for address, response in pages.items():
        assert response.status < 500, address
        assert not re.search("privatecanary|owncanary|soloco|\x1b", response.text), address
        assert "hushco" not in response.text or "hushco" in address
        assert "sharedcanary" not in response.text or "/_all/" in address
        for item in re.findall(r"(?s)<li\b.*?</li>", response.text.partition("<main")[2]):
            assert "foreigntext" not in item or "badge untrusted" in item, item
    assert any("sharedcanary" in response.text for response in pages.values())
    assert reader.at("../hushco").titles()


def test_at_a_terminal_every_project_can_be_seen_and_corrected(machine):
    shop, ids = sample.fill(machine)
    shop.text("secret", "set", "SECRETCANARY", stdin=b"x")
    with dashboard(machine.at("docs-site"), "y") as url:
        pages = crawl(url)
        fetch(url + "shop/do", {"action": "confirm", "id": ids["memory"], "text": "seen"}, Origin=url.rsplit("/", 2)[0])
    assert {response.status for response in pages.values()} == {200}
    assert all(f"{url}client-audit/{page}" in pages for page in PAGES)
    assert "two regions" in pages[url + "_all/memories"].text
    assert "two regions" not in pages[url + "shop/memories"].text
    assert not any("SECRETCANARY" in response.text or "is gone" in response.text for response in pages.values())

    confirmed = shop.json("show", ids["memory"])
    assert confirmed["events"][-1]["evidence"] == "seen"
    assert confirmed["drift"]
    assert_clean(shop.brain)


def test_empty_pages_teach_their_command_and_long_lists_are_paged(api):
    with dashboard(api) as url:
        assert all(
            re.search(r'(?s)class="empty".*?<code>gitbrain ', fetch(f"{url}api/{page}").text) for page in PAGES[:-1]
        )
        api.load([{"title": f"pool {n}", "created": sample.ago(n)} for n in range(70)])
        api.load([{"title": f"pool global {n}", "created": sample.ago(n + 0.5)} for n in range(5)], "--global")
        for query in ("", "&q=pool"):
            pages = [
                re.findall(r">(pool [\w ]+)</a>", fetch(f"{url}api/memories?page={n}{query}").text) for n in (1, 2, 3)
            ]
            assert list(map(len, pages)) == [30, 30, 15]
            assert len({title for page in pages for title in page}) == 75
            assert query or pages[0][:3] == ["pool 0", "pool global 0", "pool 1"]


def test_stored_text_does_nothing_in_a_browser(api, page):
    fields = [word for name in ("body", "why", "source", "tag", "scope") for word in (f"--{name}", ACTIVE)]
    id = api.remember(ACTIVE, *fields, "--body", f"{ACTIVE}\n\n**bold** [site](https://example.com)\n\n|a|\n|-:|\n|b|")
    api.text("object", id, "--why", ACTIVE)
    for arguments in (
        ["task", "add"],
        ["goal", "add"],
        ["note", "api"],
        ["lead", "add", "x", "--next", ACTIVE, "--stage"],
    ):
        api.text(*arguments, ACTIVE)
    api.text("measure", "add", "<b>", "1", "--label", ACTIVE, "--unit", "<i>")
    with dashboard(api) as url:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        for path in [*PAGES, f"memories?{urlencode({'q': ACTIVE, 'scope': ACTIVE})}", f"record/{id}"]:
            page.goto(f"{url}api/{path}")
            assert page.evaluate("window.ran") is None
            assert "\u202e" not in page.inner_text("body")
            assert page.locator("main :is(script, img, [onfocus], i)").count() == 0
        assert page.locator(".prose a").evaluate_all("links => links.map(a => a.href)") == ["https://example.com/"]
        assert page.inner_text(".prose strong") == "bold"
        assert "<script>" in page.inner_text(".prose")
    assert all(address.startswith(url) for address in asked)


def test_a_person_searches_and_corrects_by_keyboard_and_mouse(machine, page):
    from playwright.sync_api import expect

    shop, ids = sample.fill(machine)

    def answer(action, text):
        page.wait_for_load_state()  # The robot can press a key before the page's script has come.
        page.locator("summary", has_text=action).first.press("Enter")
        expect(page.locator("details[open] [name=text]")).to_be_focused()
        with page.expect_navigation():
            page.keyboard.type(text + "\n")
        return page.inner_text(".notice")

    with dashboard(shop) as url:
        page.goto(url + "shop/memories")
        page.keyboard.type("/connecti")
        expect(page.locator("#results .title")).to_have_text(["The connection pool is capped at 20"])

        page.get_by_label("Rung").select_option("disputed")
        expect(page.locator("#results")).to_contain_text("Nothing matches")
        page.get_by_label("Rung").select_option("")
        page.get_by_role("link", name="capped at 20").press("Enter")
        expect(page.locator("main")).to_contain_text("settings.py: `POOL_SIZE` has changed")
        assert all(text in page.inner_text("main") for text in ("capped at 50", "+why: pgbouncer", "SHOW POOLS gives"))
        assert "Objected to" in answer("Object", "it says 25")
        assert "Answered" in answer("Answer", "only in tests")
        assert "Confirmed" in answer("Confirm", "read it")
        assert "Retracted" in answer("Retract", "a mistake")

        page.locator("summary", has_text="Undo").first.click()
        page.get_by_role("button", name="Undo").click()
        expect(page.locator(".notice")).to_contain_text("Undid")

        page.get_by_role("link", name="Tasks").click()
        assert "You wrote: some day" in answer("Snooze", "some day")
        assert "Snoozed" in answer("Snooze", "in 2 days")

        page.get_by_role("button", name="Finish Renew").click()
        page.get_by_role("link", name="Inbox").click()
        page.get_by_role("button", name="Acknowledge").click()
        expect(page.locator("main")).to_contain_text("No notes")

        page.set_viewport_size({"width": 360, "height": 700})
        for path in [*PAGES, f"record/{ids['memory']}"]:
            page.goto(f"{url}shop/{path}")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    assert [shop.json("show", id)["status"] for id in ids.values()] == ["live", "done", "acknowledged"]
    assert shop.json("show", ids["memory"])["drift"] == []


def test_a_conflict_is_resolved_with_one_click(pair, page):
    here, there = pair
    id = here.remember("X")
    settle(*pair)
    here.text("edit", id, "--title", "here")
    there.text("edit", id, "--title", "there")
    settle(*pair)
    other = here.json("conflicts")["results"][0]["conflicts"][0]["other"]
    with dashboard(here) as url:
        assert "in step" in fetch(url + "api/").text
        assert "Two machines changed this" in fetch(f"{url}api/record/{id}").text
        page.goto(url + "api/review")
        here.text("edit", id, "--why", "meanwhile")
        page.get_by_role("button", name="Take this").click()
        assert "has changed since" in page.inner_text(".notice.failed")
        page.get_by_role("button", name="Take this").click()
        page.wait_for_selector(".notice.done")
        assert "changes to send" in fetch(url + "api/").text
    assert here.titles() == [other]
    assert here.json("conflicts")["results"] == []
