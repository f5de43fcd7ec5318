"""Where redaction, masking and the filter of prompts must act, and where they must leave text alone."""

import json
import time
from urllib.parse import quote, quote_plus

import pytest

from gitbrain.past.prompts import typed_part
from gitbrain.records.redact.redactor import Redactor, redacted
from gitbrain.vault.masks import Forms, Mask

GENERATED = "Tq7" + "vLm2x9Rk"
CHOSEN = "hunter" + "22"
MARK = "[REDACTED:vault]"


# Values from the vault


@pytest.mark.parametrize(
    "value",
    [
        *["development", "PRODUCTION", "Jane Doe", "José García", "app_user", "shop-assets", "shop-static-assets"],
        *["web-prod-2", "eu-west-1", "europe-west4", "dev@example.org", "db.example.org:5432", "10.0.0.12"],
        *["https://api.example.org/v1", "/var/lib/shop", "2026-03-04"],
    ],
)
def test_a_name_from_the_vault_stays(value):
    spellings = [value, quote(value, safe=""), json.dumps(value)[1:-1]]
    text = " and ".join(spellings)
    assert Redactor(spellings).text(text) == text


@pytest.mark.parametrize(
    "value",
    [
        *[GENERATED, CHOSEN, "admin123", "blue-horse-9", "Summer2024!", "p@ss#W0rd", "supersecret", "48210937"],
        *["tangerine-walrus-river", "correcthorsebattery", "abcd efgh ijkl mnop", "REDACTED"],
        *[f"https://example.org/hook/{GENERATED}", f"redis://:{CHOSEN}@cache"],
    ],
)
@pytest.mark.parametrize("form", ["try §.", "tool -x§", r"log\n§", "a%3D§", "old_§", "密码是§"])
def test_a_secret_from_the_vault_goes(form, value):
    assert Redactor([value]).text(form.replace("§", value)) == form.replace("§", MARK)


def test_only_a_generated_value_goes_from_inside_a_word():
    redactor = Redactor([GENERATED, CHOSEN])
    assert redactor.text(f"head{CHOSEN} {CHOSEN}3 x{GENERATED}x") == f"head{CHOSEN} {CHOSEN}3 x{MARK}x"


def test_a_vault_value_goes_from_a_short_field():
    assert Redactor(["blue42"]).value({"title": "a blue42"}) == {"title": f"a {MARK}"}


def test_the_mark_allows_a_vault_value_on_its_line():
    allowed = f"{GENERATED} gitbrain:allow\n"
    assert Redactor([GENERATED]).text(allowed + GENERATED) == allowed + MARK


def test_structural_fields_keep_what_could_be_a_name():
    fields = {
        "author": CHOSEN,
        "refs": [f"{CHOSEN}/a.css"],
        "supersedes": ["k3x7m2qa"],
        "events": [{"by": CHOSEN, "undoes": "k3x7m2qa"}],
    }
    assert Redactor([CHOSEN, "k3x7m2qa"]).value(fields) == fields


def test_structural_fields_lose_what_cannot_be_a_name():
    clean = Redactor([GENERATED, CHOSEN]).value({"author": GENERATED, "refs": [f"https://example.org/?p={CHOSEN}"]})
    assert clean == {"author": MARK, "refs": [f"https://example.org/?p={MARK}"]}


def test_settings_in_the_vault_spoil_no_record(api, machine):
    api.text("config", "set", "author", "dev@example.org")
    old = api.remember("we deploy to eu-west-1")
    other = machine.project("web")
    for name, value in {"SMTP_USER": "dev@example.org", "BUCKET": "shop2024", "REGION": "eu-west-1"}.items():
        other.text("secret", "set", name, stdin=value.encode())
    (api.directory / "shop2024").mkdir()
    (api.directory / "shop2024/a.css").write_text("x")

    new = api.json("remember", "the css is generated", "--ref", "shop2024/a.css")
    assert not new["untrusted"]
    assert api.titles("recall", "--for", "shop2024/a.css") == ["the css is generated"]
    assert api.json("edit", old, "--tag", "ops")["title"] == "we deploy to eu-west-1"


# Patterns


@pytest.mark.parametrize("password", [GENERATED, CHOSEN])
@pytest.mark.parametrize(
    "form",
    [
        "We reset the staging password to §.",
        "The password for ci was changed to §",
        "the creds are deploy:§",
        "Credentials for staging: `me@example.org:§`",
        "Login: root / §",
        "log in with admin/§, then wait",
        "Password:\n§",
        "**Password:**\n\n```\n§\n```",
        "process.env.DB_PASSWORD ?? '§'",
        'ENV["DB_PASSWORD"] || "§"',
        'os.getenv("DB_PASSWORD") or "§"',
        'variable "db_password" {\n  type    = string\n  default = "§"\n}',
        "| user | Password | role |\n| --- | :-: | --- |\n| ann | none | web2024 |\n| bob | `§` | ops |",
        "user | password\n--- | ---\nbob | §",
        "Use docker login, and give it -p §",
        "Install mysql, then run mysql -p§",
    ],
)
def test_a_password_goes(form, password):
    assert redacted(form.replace("§", password)) == form.replace("§", "[REDACTED:password]")


@pytest.mark.parametrize("form", ["DB_PASSWORD=1990-03-04", "password: HOME-2024", "the wifi password: HOME-2024"])
def test_a_password_that_resembles_a_date_or_a_ticket_goes(form):
    assert redacted(form).endswith("[REDACTED:password]")


@pytest.mark.parametrize(
    "text",
    [
        "Changed the admin password: 2025-11-30",
        "Rotate the DB password: OPS-1234",
        "password: Argon2i",
        "password = 'pbkdf2-sha256'",
        "DB_PASSWORD=ssm:/shop/db2",
        "Do helm registry login and then mkdir -p build2024",
        "Send the password to server01",
        "Set the password to expire",
        "login: localhost:15432",
        "login: src/auth2.ts",
        "credentials: registry:build-2",
        "password:\n  minLength8: true",
        "if not password:\n    retry2()",
        "label = password || 'Required'",
        'variable "db_password" {}\nvariable "region" { default = "west2024" }',
        "| user | password |\n|---|---|\n| admin2024 | in 1Password |\n\n| a | build2024 |",
    ],
)
def test_what_is_said_about_a_password_stays(text):
    assert redacted(text) == text


@pytest.mark.parametrize(
    "unit", ["|password|\n|--|\n", "|--", "creds a:", 'password" {', "password:\n", "password set to "]
)
def test_time_grows_no_faster_than_the_text(unit):
    started = time.process_time()
    redacted(unit * (500_000 // len(unit)))
    assert time.process_time() - started < 20


# Masks


@pytest.mark.parametrize("outer", [quote, quote_plus, lambda text: quote(text, safe="!*'()")])
@pytest.mark.parametrize("inner", [quote, quote_plus, json.dumps, repr])
def test_an_escaped_value_is_masked_inside_a_url(inner, outer):
    value = 'canary"a/b (c)&é'
    mask = Mask(Forms({"KEY": value.encode()}))
    output = mask.feed(outer(inner(value)).encode()) + mask.feed(b"")
    assert b"[secret:KEY]" in output
    assert b"canary" not in output


# Prompts


@pytest.mark.parametrize(
    "prompt",
    [
        "Postinstall hook fails: node is missing",
        "Stop hook is slow: find out why",
        "System: Debian 12, and the linker crashes",
        "<stack_trace>line 3</stack_trace>",
        "<build-log>exit 2</build-log>\n\nwhy?",
        "<command-palette> opens twice",
    ],
)
def test_a_typed_prompt_is_kept_whole(prompt):
    assert typed_part(prompt) == prompt


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("PreToolUse:Bash hook blocking error: denied", ""),
        ("SessionStart:startup hook success: ready", ""),
        ("System: Potential loop detected. Details: none", ""),
        ("[System: the response was cut off]", ""),
        ("<environment_context><cwd>/a</cwd></environment_context>", ""),
        ("<command-name>/clear</command-name><command-args></command-args>", ""),
        ("<system-reminder>cut off", ""),
        ("<session_context>a</session_context>\n<error_log>b</error_log> why?", "<error_log>b</error_log> why?"),
        ("<attached_files>a</attached_files>\n<user_query>fix it</user_query>", "fix it"),
    ],
)
def test_what_a_host_adds_is_dropped(sent, typed):
    assert typed_part(sent) == typed


def test_a_vault_value_that_reads_as_a_name_goes_if_it_is_stored_as_a_password(api):
    api.text("secret", "set", "DB_PASSWORD", stdin=b"summer_time")
    api.text("secret", "set", "BUCKET", stdin=b"winter_time")
    assert api.json("remember", "try summer_time on winter_time")["title"] == f"try {MARK} on winter_time"
