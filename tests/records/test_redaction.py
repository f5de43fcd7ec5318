import pytest
from support.repositories import all_bytes, assert_clean, git

from gitbrain.records.redact.redactor import Redactor, redacted

# Built from parts, so that no scanner takes this file for a leak.
RANDOM = "q7Zk2mXv9Lw4Rt8Bn5Hc3Jd6Fs1Gy0PaQeUi"
TOKEN = "ghp" + "_" + RANDOM
KEY = "-----BEGIN RSA " + "PRIVATE KEY-----"
WEAKER_FORMS = [
    "DB_PASSWORD_PROD={}",
    'os.environ["DB_PASSWORD"] = "{}"',
    'password: str = "{}"',
    r"{{\"password\": \"{}\"}}",
    'dbPass = "{}"',
    "pwd={}",
    "postgres://me@corp.example:{}@db/app",
    "curl -s -u admin:{} localhost",
    "mysql -u root -p{} app",
    "login --password {} now",
    "WITH PASSWORD '{}';",
    "<password>{}</password>",
    "ENV DB_PASSWORD {}",
    "app:{}@tcp(db:3306)/app",
    "- name: DB_PASSWORD\n  value: {}",
]
TOKEN_FORMS = [
    "API_KEY_PROD={}",
    "OPENAI_KEY={}",
    "The API key: {}.",
    "config['api_key'] = '{}'",
    'const apiKey: string = "{}"',
    "Authorization: Token {}",
    "run --token {}",
    "https://{}@example.com/repo.git",
]


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *(
            ("use {} here", prefix + RANDOM)
            for prefix in ["ghp_", "github_pat_", "glpat-", "sk-ant-api03-", "sk-proj-", "sk-", "hf_"]
        ),
        *(("({})", prefix + RANDOM) for prefix in ("xoxb-1234-", "sk_live_", "AIza", "npm_", "pypi-Ag", "ya29.")),
        ("id {}.", "AKIA" + "Q7ZK2MXV9LW4RT8B"),
        ("aws_secret_access_key = {}", RANDOM + "/+Ab"),
        ("jwt {}", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        ("a\n{}\nb", f"{KEY}\nProc-Type: 4,ENCRYPTED\n\n{RANDOM}\nAA==\n{KEY.replace('BEGIN', 'END')}"),
        ("cut short: {}\n\nand prose", f"{KEY}\n{RANDOM}\n{RANDOM}"),
        ("postgres://app:{}@db.example.com:5432/x", "p@ss/word"),
        ("redis://:{}@cache", "swordfish"),
        ("DB_PASSWORD={}", "swordfish"),
        ("password: {}", "swordfish"),
        ("the password: {} works", "hunter22"),
        ("**Password:** {}", "hunter22"),
        ('{{"clientSecret": "{}"}}', "abcdefghijk"),
        ("password = '{}'", "correct horse"),
        ("Server=x;Pwd={};Port=1", "swordfish"),
        ("https://example.com/?api_key={}&page=2", RANDOM),
        ("Authorization: Bearer {}", RANDOM),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("DefaultEndpointsProtocol=https;AccountKey={};x", RANDOM + "=="),
        *((template, "S3cretPw9") for template in WEAKER_FORMS),
        *((template, "5f4dcc3b5aa765d61d8327deb882cf99") for template in TOKEN_FORMS),
        *(("DB_PASSWORD={}", value) for value in ("SuperSecret", "mysecretpassword", "my_pass")),
        *(("password={}", value) for value in ("Xk9(mP2vL8q", "Hunter.Two", "hunter2")),
        ("POSTGRES_PASSWORD: {}", "MyStrongPassword"),
        ("AWS_SECRET_ACCESS_KEY={}", "/Jalr/K7MDENG/" + RANDOM),
        ("postgres://app:{}@db/app", "$3cretPw9"),
        ("https://hooks.slack.com/services/{}", "T0/B0/" + RANDOM),
    ],
)
def test_the_secret_goes_and_the_rest_stays(template, secret):
    redactor = Redactor()
    clean = redactor.text(template.format(secret))
    assert clean == template.format(f"[REDACTED:{redactor.found.pop()}]")
    assert redactor.text(clean) == clean
    assert not redactor.found


@pytest.mark.parametrize(
    "text",
    [
        "The password is in the vault; the token: expires hourly",
        "max_tokens=4096 and token_count: 123456789",
        "password=$DB_PASSWORD, token=${TOKEN}, secret: <your secret>, password=****",
        "password = os.environ['X']; token = get_token(); api_key=settings.api_key",
        "Password: must have twelve characters",
        "password: required",
        "SyntaxError: Unexpected token: 'function'",
        'fetch(url, {credentials: "same-origin"})',
        "connect(user=user, password=db_pass) and next_page_token=next_cursor",
        "password: SecretStr",
        "first_pass=compile and allow_empty_password=off",
        "The API key: `STRIPE_API_KEY`. The DB password: `DB_PASSWORD` env var",
        'existingSecret: "postgres-auth"',
        "GOOGLE_APPLICATION_CREDENTIALS=keys/sa.json",
        "Access token: 15-minute lifetime. Encryption key: AES-256-GCM from KMS",
        "Hash the password: argon2id with 64MB",
        "Reset password: `npm run reset-password`",
        "Set the token: `X-CSRF-Token` header. Design token: `color-primary-500`",
        "docker://node:20@sha256:abcdef0123456789 and postgres://user:password@localhost/db",
        f"It opens with {KEY} and, some lines on, ends with {KEY.replace('BEGIN', 'END')}",
        "cache key: 3f786850e387550fdab836ed7e6dc881de23001b, and the tests passed: 1234567",
        "password=example gitbrain:allow",
        "if password == expected:",
        "postgres://app:${PASSWORD}@db and https://example.com:8080/@user and git@example.com:a/b",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b on task-abcdefghijklmnopqrstuvwxyz",
        f"files start with {KEY} and hold a key",
        "private_key: /etc/ssl/server1.pem",
        "session credentials: software.amazon.SdkClientException: failed",
    ],
)
def test_prose_and_code_are_left_alone(text):
    assert redacted(text) == text


@pytest.mark.parametrize(
    "unit", ["password=", "token: ", "://a:", "eyJaaaaaaaaa.", KEY, "sk-", "bearer ", "secret='", "@://"]
)
def test_a_megabyte_of_near_misses_is_handled(unit):
    assert redacted(unit * (1_000_000 // len(unit)))


def test_a_secret_reaches_no_file_object_name_or_cache(api):
    reply = api.text(
        "remember", f"token {TOKEN}", *(w for o in ("body", "why", "source", "tag") for w in (f"--{o}", TOKEN))
    )
    assert "redacted" in reply

    id = api.remember("plain")
    assert api.json("edit", id, "--body", TOKEN)["redacted"] == ["github-token"]
    api.text("retract", id, "--why", TOKEN)
    assert api.load([{"title": TOKEN, "extra": {"a": [TOKEN], "password": RANDOM}, TOKEN: 1}])["redacted"]
    assert RANDOM.lower().encode() not in all_bytes(api.home).lower()
    api.text("doctor")


@pytest.mark.parametrize(
    "text", [f"pool {TOKEN}", f"---\ntitle: pool # {TOKEN}\n---\n", f"---\ntitle: pool\npassword: {RANDOM}\n---\n"]
)
def test_a_secret_typed_into_a_file_is_flagged_and_goes_no_further(api, text):
    file = api.memories / "a.md"
    file.write_text(text)
    result = api.run("--json", "recall", "pool")
    assert "pool" in result.out
    assert RANDOM not in result.out
    assert "holds a secret" in result.err

    api.remember("other")
    assert api.run("doctor", "--fix").status == 1
    assert file.read_text() == text
    assert "a.md" in git(api.brain, "status", "--porcelain")
    assert api.error("edit", api.recall("pool")[0], "--tag", "x", status=3)["code"] == "holds-secret"

    file.write_text("pool")
    api.text("doctor", "--fix")
    assert RANDOM.lower().encode() not in all_bytes(api.home).lower()
    assert_clean(api.brain)


def test_a_secret_in_a_broken_file_or_a_name_is_not_committed(api):
    (api.memories / "a.md").write_text(f"---\na: b: {TOKEN}\n---\n")
    (api.memories / f"{TOKEN}.md").write_text("x")
    result = api.run("doctor", "--fix")
    assert result.out.count("problem (files)") == 2
    assert RANDOM not in result.out
    assert RANDOM not in git(api.brain, "log", "-p")
