"""Find credentials in text and replace them, before they can reach a file, a commit or a cache."""

import re
from functools import partial
from typing import Any

from gitbrain.store.record import Record

_MARK = "[REDACTED:{}]"
_START = r"(?<![A-Za-z0-9])"
_KEY_HEADER = r"-----BEGIN[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"

# (kind, lower-case text that must be present, pattern). The hint spares compiling and running nearly
# every pattern on ordinary text. Where a pattern has a group, only the group is the secret.
_SHAPES: tuple[tuple[str, tuple[str, ...], str], ...] = (
    (
        "private-key",
        ("private key",),
        _KEY_HEADER + r"(?:(?:[^-]++|-(?!----))*+-----END[A-Z0-9 ]{0,40}-----"
        r"|(?:(?:\s|\\[rn])++(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): \S++))++(?:\n[A-Za-z0-9+/]*+=++)?)",
    ),
    ("private-key", ("age-secret-key-1",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    (
        "aws-key",
        ("akia", "asia", "abia", "acca"),
        _START + r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    ),
    ("google-key", ("aiza", "ya29.", "gocspx-"), _START + r"(?:AIza[\w-]{30,}|(?:ya29\.|GOCSPX-)[\w-]{20,})"),
    ("azure-key", ("accountkey=",), r"(?i)AccountKey=([A-Za-z0-9+/]{30,}=*)"),
    ("signature", ("sig=", "signature="), r"(?i)[?&](?:sig|(?:x-amz-|x-goog-)?signature)=([\w%+/=-]{20,})"),
    ("github-token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), _START + r"gh[pousr]_[A-Za-z0-9]{20,}"),
    ("github-token", ("github_pat_",), r"github_pat_\w{20,}"),
    ("gitlab-token", ("glpat-", "gldt-", "glrt-", "glptt-"), r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.[\w-]+)*"),
    ("slack-token", ("xox", "xapp-"), _START + r"(?:xox[abeprs]|xapp)-[0-9][A-Za-z0-9-]{9,}"),
    ("webhook", ("hooks.slack.com/",), r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    ("webhook", ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/([\w/-]{40,})"),
    ("api-key", ("sk-",), r"(?<![\w-])sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
    (
        "stripe-key",
        ("k_live_", "k_test_", "whsec_"),
        _START + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    ),
    (
        "api-key",
        ("npm_", "hf_", "gsk_", "xai-", "r8_"),
        _START + r"(?:npm_|hf_|gsk_|xai-|r8_)[A-Za-z0-9]{30,}",
    ),
    ("api-key", ("pypi-ag", "dckr_pat_", "hvs."), _START + r"(?:pypi-Ag|dckr_pat_|hvs\.)[\w-]{24,}"),
    ("api-key", ("_v1_", "shpat_", "lin_api_"), _START + r"(?:do[opr]_v1_|shpat_|lin_api_)[A-Za-z0-9]{32,}"),
    ("api-key", ("sg.",), _START + r"SG\.[\w-]{16,64}\.[\w-]{30,}"),
    ("jwt", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]{8,}+(?:\.[\w-]*+){1,3}(?<!\.)"),
    ("token", ("bearer ",), r"(?i)\bbearer +((?=[\w.~+/-]{0,64}[0-9])[\w.~+/-]{16,}=*)"),
    ("password", ("basic ",), r"(?i)authorization[\"']?[:=] *[\"']?basic +([A-Za-z0-9+/]{8,}=*)"),
    # The last @ ends the password, which may hold one of its own.
    (
        "password",
        ("@",),
        r"://[^\s/:@\[\]]{0,200}:(?![0-9]+[/?#])(?![$<{\[*]|%[s(])([^\s\"'<>]{1,200})@(?=[\w\[$<{])",
    ),
)

_NAME_HINTS = ("pass", "pwd", "secret", "token", "key", "credential")
_NAME = (
    r"(?P<password>pass(?:word|wd|phrase)|(?<=_)(?:pass|pwd)|(?<=;)pwd)"
    r"|secret(?:[_-]?key(?:[_-]?base)?)?|token|credentials?"
    r"|(?:api|access|private|auth|signing|encryption|master|license)[_ .-]?key"
)
_ASSIGNMENT_HINT = r"(?:word|wd|phrase|pass|secret|token|key|base|credentials?)[\"'*`]{0,2}[ \t]{0,20}[:=]"
_ASSIGNMENT = (
    rf"(?i)(?:{_NAME})[\"'*`]{{0,2}}(?P<operator>[ \t]{{0,20}}(?::=|=>|=(?!=)|:(?!:))\*{{0,2}}[ \t]{{0,20}})"
    r"(?:(?P<quote>[\"'`])(?P<quoted>[^\n]{1,500}?)(?P=quote)|(?P<bare>[^\s\"'`]++))"
)
_PLACEHOLDER = (
    r"(?i).*\[REDACTED.*|\$[{(].*|\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+)|[<{].*|%[s(].*|%\w+%|[*x.…•#_-]+|(?:~|\.\.?)?/[\w.-]+/.*"
    r"|your[_ -].*|true|false|null|none|nil|yes|no|str|string|required|optional|empty|unset|unknown|missing"
    r"|invalid|incorrect|expired|hidden|redacted|password|secret|token|todo|tbd|n/a"
)
_CODE = r"[A-Za-z_][\w.]*[(\[].*|[A-Za-z_]+(?:\.[A-Za-z_]+)+|[A-Z]+(?:_[A-Z]+)+|(?i:\w*(?:password|secret|token|key))"


def redact(text: str, found: set[str]) -> str:
    """Return `text` with each secret replaced by a mark, and add the kinds that it held to `found`."""
    lowered = text.lower()
    for kind, hints, pattern in _SHAPES:
        for hint in hints:
            if hint in lowered:
                text = re.sub(pattern, partial(_mask_shape, kind, found), text)
                break
    if any(map(lowered.__contains__, _NAME_HINTS)) and re.search(_ASSIGNMENT_HINT, lowered):
        text = _redact_assignments(text, found)
    return text


class _Clean(Record):
    """Has been redacted, and need not be again. A copy made by `updated` is a plain record."""

    __slots__ = ()


def redact_record(record: Record, found: set[str]) -> Record:
    if isinstance(record, _Clean):
        return record
    return _Clean(redact_value(record.fields, found), redact(record.body, found))


def redact_value(value: Any, found: set[str], name: str = "") -> Any:
    """Redact all the text in nested data. A value's key counts as the name that it is assigned to."""
    if isinstance(value, dict):
        return {
            key if key.isalpha() and key.islower() else redact(key, found): redact_value(item, found, key)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [redact_value(item, found, name) for item in value]
    if name.lower().endswith((*_NAME_HINTS, "word", "wd", "phrase", "credentials")):
        named = re.search(rf"(?i)(?:{_NAME})$", name)
        if named and (kind := _judge(str(value), bool(named["password"]), literal=True)):
            found.add(kind)
            return _MARK.format(kind)
    # No secret is this short, or a time, and most header values are one or the other.
    is_harmless = not isinstance(value, str) or len(value) <= 8 or not value.strip("0123456789-:TZ")
    return value if is_harmless else redact(value, found)


def _mask_shape(kind: str, found: set[str], match: re.Match[str]) -> str:
    found.add(kind)
    start, end = match.span(match.lastindex or 0)
    return match.string[match.start() : start] + _MARK.format(kind) + match.string[end : match.end()]


def _redact_assignments(text: str, found: set[str]) -> str:
    pattern = re.compile(_ASSIGNMENT)
    pieces = []
    copied = position = 0
    while match := pattern.search(text, position):
        group = "quoted" if match["quoted"] else "bare"
        value = match[group]
        if group == "bare":
            # Stop at the next parameter of a URL or connection string, and leave a sentence its punctuation.
            value = re.split(r"[&;,](?=[\w ]{1,30}=)", value[:4000], maxsplit=1)[0].rstrip(".,;:)}")
        start = match.start(group)
        end = start + len(value)
        ends_line = not text[end : end + 80].partition("\n")[0].strip()
        literal = group == "quoted" or match["operator"] == "=" or (ends_line and bool(match["password"]))
        is_code = group == "bare" and re.fullmatch(_CODE, value)
        if not is_code and (kind := _judge(value, bool(match["password"]), literal)):
            found.add(kind)
            pieces += [text[copied:start], _MARK.format(kind)]
            copied = position = end
        else:
            # What was passed over may itself hold an assignment, as in "token: password=...".
            position = start if len(match[0]) < 200 else match.end()
    return "".join([*pieces, text[copied:]])


def _judge(value: str, is_password: bool, literal: bool) -> str | None:
    """Name the kind of secret that an assigned value is, or None for a placeholder or prose."""
    if len(value) < 3 or re.fullmatch(_PLACEHOLDER, value):
        return None
    has_letter = any(character.isalpha() for character in value)
    has_digit = any(character.isdigit() for character in value)
    if is_password:
        unlike_a_word = has_digit or re.search(r"[!@#$%^&*+]", value)
        return "password" if literal or (unlike_a_word and len(value) >= 6) else None
    if " " in value or "://" in value or not has_letter:
        return None
    looks_random = has_digit or (len(value) >= 20 and not value.islower())
    return "secret" if len(value) >= 8 and (literal or looks_random) else None
