"""A home with some months of made-up work in it, for the dashboard's tests and its screenshot."""

import random
from datetime import UTC, datetime, timedelta

POOL = """Raising it to 50 starved the billing worker during the March sale.

## How it adds up

| Service | Connections |
| --- | --: |
| web, 4 workers | 80 |
| billing | 15 |

Check with `SHOW POOLS` before you change it.
"""
MEMORIES = [
    (
        "constraint",
        "Never run migrations during the 02:00 backup",
        "db",
        "The dump holds a lock on orders for 20 minutes.",
    ),
    ("constraint", "Card numbers never touch our servers", "payments", "Checkout posts straight to the provider."),
    ("decision", "Prices are stored in cents", "db", "Floats lost a cent on one order in 3,000."),
    ("decision", "Search runs on Postgres, not a second engine", "search", "It is fast enough for 40,000 products."),
    (
        "gotcha",
        "Webhooks must be verified against the raw body",
        "payments",
        "Parsing the JSON first changes the bytes.",
    ),
    ("gotcha", "The CDN ignores query strings on images", "web", "Put the version in the file name."),
    (
        "pattern",
        "Retry webhooks with jitter, and give up after a day",
        "payments",
        "Fixed delays made the outage worse.",
    ),
    ("pattern", "Backfill in batches of 5,000, by primary key", "db", "One large update blocks replication."),
    ("fact", "Staging is reset every night at 03:00", "", "Anything seeded by hand is lost."),
    ("fact", "Staging is reset each night at 04:00", "", ""),
    ("fact", "Session cookies last 14 days", "web", "Support asked for it to be longer than a week."),
    (
        "episode",
        "Fixed the double charge on retried checkouts",
        "payments",
        "The idempotency key was made per attempt.",
    ),
]


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat(timespec="seconds")


def fill(machine):
    """Returns the user in project shop, and the ids of a memory, a task and a note."""
    chance = random.Random(1)
    shop, billing = machine.project("shop", "--shared"), machine.project("billing", "--shared")
    machine.project("docs-site").remember("The site builds with one make target")
    machine.project("client-audit", "--private").remember("The audit covers two regions")
    shop.load(
        {"type": type, "title": title, "scope": scope, "body": body, "created": ago(170 - 14 * n + chance.random() * 9)}
        for n, (type, title, scope, body) in enumerate(MEMORIES)
    )
    for week in range(10):
        day = ago(7 * (10 - week))[:10]
        shop.text(
            "measure", "add", "build-time", round(80 + 5 * week + chance.random() * 12), "--unit", "s", "--date", day
        )
        shop.text(
            "measure", "add", "coverage", round(78 + week * 0.6 + chance.random(), 1), "--unit", "%", "--date", day
        )
    shop.text("measure", "limit", "build-time", "--high", "120", "--better", "down", "--why", "CI times out soon after")
    shop.text("measure", "limit", "coverage", "--low", "75", "--better", "up")
    (shop.directory / "settings.py").write_text("POOL_SIZE = 20\n")
    old = shop.remember("The connection pool is capped at 50", "--type", "decision", "--scope", "db")
    pool = shop.remember(
        "The connection pool is capped at 20", "--supersedes", old, "--body", POOL, "--ref", "settings.py"
    )
    shop.text("edit", pool, "--why", "pgbouncer allows 100, and five services share it", "--tag", "postgres")
    shop.text("confirm", pool, "--evidence", "SHOW POOLS gives 20 on production")
    (shop.directory / "settings.py").write_text("POOL_SIZE = 25\n")
    shop.text("confirm", shop.recall("jitter")[0], "--evidence", "the outage on 3 May drained in ten minutes")
    shop.text("object", shop.recall("cookies")[0], "--why", "the login code sets 30 days")
    shop.remember("Mock the database in integration tests", "--rule", "never")
    shop.remember("Install packages with pnpm", "--rule", "must")
    for said in ("No, run the linter before you commit", "I told you, run the linter before each commit"):
        shop.text("capture", said)
    billing.text(
        "publish", billing.remember("Round money half to even", "--type", "pattern"), "--why", "it avoids drift"
    )
    note = billing.json("note", "shop", "v1 of the invoice endpoint goes on 1 March\nv2 takes the same fields.")["id"]
    goal = shop.json("goal", "add", "Move to Postgres 17")["id"]
    steps = ("Test a restore on 17", "Upgrade staging", "Upgrade production")
    tasks = [shop.json("task", "add", step, "--goal", goal)["id"] for step in steps]
    shop.text("task", "done", tasks[0])
    task = shop.json("task", "add", "Renew the TLS certificate", "--when", ago(2)[:10])["id"]
    shop.text("task", "add", "Rotate the API keys", "--when", "monthly on the 1st", "--owner", "agent")
    for name, stage, action in (
        ("Example Ltd", "proposal", "Send the revised quote"),
        ("Sample Stores", "contacted", "Book a demo"),
        ("Placeholder Inc", "new", "Find who buys"),
        ("Test Traders", "contacted", "Answer their security form"),
        ("Demo Goods", "won", ""),
    ):
        shop.text("lead", "add", name, "--stage", stage, "--tier", "A", "--next", action, "--when", "in 3 days")
    shop.remember("Image uploads are limited to 10 MB", "--scope", "web", "--body", "The proxy refuses more.")
    return shop, {"memory": pool, "task": task, "note": note}
