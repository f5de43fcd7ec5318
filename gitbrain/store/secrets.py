"""Find credentials in text and replace them, before they can reach a file, a commit or a cache."""

import re
from functools import partial
from typing import Any

from gitbrain.store import assignments
from gitbrain.store.fields import FIELD_TYPES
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
        _KEY_HEADER + r"(?:(?=[^-]{0,200}?(?:[A-Za-z0-9+/]{16}|-Type:)|(?:\s|\\[rn])*+[\w+/=.]++(?:\n|\\n))"
        r"(?:[^-]++|-(?!----))*+-----END[A-Z0-9 ]{0,40}-----"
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
    ("token", ("authorization",), r"""(?i)authorization["']?[:=] *["']?(?:basic|token|apikey) +([\w+/-]{12,}=*)"""),
    # The last @ ends the password, which may hold one of its own.
    (
        "password",
        ("://",),
        r"://[^\s/:\[\]]{0,200}:(?![0-9]+[/?#]|[<{\[*]|\$[{(]|\$[A-Z_]+@|%[s(]|(?i:pass(?:word)?|pwd|secret)@)"
        r"""([^\s"'<>]{1,200})@(?!sha256:)(?=[\w\[$<{])""",
    ),
    ("token", ("://",), r"://((?=[A-Za-z]{0,99}[0-9])[A-Za-z0-9]{24,200})@"),
    ("password", ("@tcp(",), r"\w:(?![<{\[$%]|password\]?@)([^\s:]{3,200})@tcp\("),
    ("password", ("curl ",), r"""curl [^\n]{0,200}?(?<= )(?:-u|--user) ['"]?[^\s:]{1,99}:(?![<{\[$])([^\s'"]{3,})"""),
    ("password", ("mysql",), r"""mysql\w* [^\n]{0,200}?(?<= )-p['"]?(?![<{\[$])([^\s'"]{3,})"""),
)


def redact(text: str, found: set[str]) -> str:
    """Return `text` with each secret replaced by a mark, and add the kinds that it held to `found`."""
    original, lowered = text, text.lower()
    for kind, hints, pattern in _SHAPES:
        for hint in hints:
            if hint in lowered:
                text = re.sub(pattern, partial(_mask_shape, kind, found), text)
                break
    pieces, copied = [], 0
    for start, end, kind in assignments.find(text, lowered if text is original else text.lower()):
        found.add(kind)
        pieces += [text[copied:start], _MARK.format(kind)]
        copied = end
    return "".join([*pieces, text[copied:]])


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
    if name not in FIELD_TYPES and value is not None and (kind := assignments.judge(name, str(value), ":")):
        found.add(kind)
        return _MARK.format(kind)
    # No secret is this short, or a time, and most header values are one or the other.
    is_harmless = not isinstance(value, str) or len(value) <= 8 or not value.strip("0123456789-:TZ")
    return value if is_harmless else redact(value, found)


def _mask_shape(kind: str, found: set[str], match: re.Match[str]) -> str:
    found.add(kind)
    start, end = match.span(match.lastindex or 0)
    return match.string[match.start() : start] + _MARK.format(kind) + match.string[end : match.end()]
