"""Secrets that a fixed syntax gives away: URLs, HTTP headers, SQL, login calls and credential files."""

import binascii
import re
from collections.abc import Callable, Iterator

from gitbrain.records.redact import Span, Text, values

_QUOTED = r"""\\?["']([^\s"'\\][^\n"'\\]{0,200}+)\\?["']"""
_USER = r"""(?:["'][^\n"']{0,99}["']|[\w.$]{1,99})"""
# The last @ ends the password, which may hold one of its own.
_URL_PASSWORD = (
    r"""://[^\s/:\[\]"'<>]{0,200}+:(?![0-9]+[/?#,]|(?i:port)/|[<{\[*]|\$[{(]|\$[A-Z_]+@|%[s(])"""
    r"""([^\s"'<>`]{1,200})@(?!sha256:)(?=[\w\[$<{])"""
)
_PGPASS = r":(?<=[\w*]:)(?:[56]43[0-9]|\*):[\w*-]{1,63}+:[\w*.@-]{1,63}+:([^\s\"'`]{3,200})"
_COOKIE_HEADER = r"(?i)(?:cookie[\"']?: |--cookie )[^\n]{0,4000}"
_SESSION_COOKIE = r"(?i)(?:sess|sid\b|auth|token|jwt|remember|login)[\w.-]{0,40}+=([\w%+/.:=-]{16,}+)"
_MANIFEST_DATA = r"(?m)^ {0,20}(data|stringData):[ \t]*\r?\n((?: +[^\n]*\n?)+)"
_MANIFEST_ENTRY = r"""(?m)^ +([\w.-]+): +["']?([A-Za-z0-9+/]{6,}+=*)["']?\r?$"""
_AUTHORIZATION = r"""(?i)authorization\\?["']?\]? ?(?:=>|[:=,]) *\\?["']?"""
_NETRC = (
    r"machine [\w.:-]{1,99}\s{1,20}(?:(?:login|account|port) \S{1,99}\s{1,20}){0,3}password[ \t]+([^\s\"'`]{1,200})"
)
_PASSWORD_FOR = r"""(?i)password for [\w@. -]{1,40}?(?: is|:) ["'`]?([^\s"'`]{5,200}[^\s"'`.,;:)])"""
# Without its first letter, the word matches in either case and is still found by a fast literal search.
_CHANGED_TO = r"""assword (?:[\w@.-]{1,40} ){0,5}?(?:changed|reset|set) to ["'`]?([^\s"'`]{5,200}[^\s"'`.,;:)])"""
# A user and a password, as in "creds are admin:VALUE" or "login: admin / VALUE".
_PAIR = (
    r"(?:(?: for [\w. -]{1,30}?)?(?::|:\*\*| is| are)| with| as)? `?(?:[\w.@+-]{2,60}+(?::|`? / `?)|(?:admin|root)/)"
    r"""([^\s"'`/:]{5,200}[^\s"'`/.,;:)])(?=[.,;)]*+(?:[\s"'`]|$))"""
)
_PIPED = (
    r"""echo (?:-n )?["']?([^\s"'|]{3,200}+)["']? *\| *"""
    r"(?:sudo -S|[^\n|]{0,120}?(?:--password-stdin|--with-token|passwd --stdin|secrets? create))"
)
# In lower case or without quotes this is also English, so a user must come before it.
_IDENTIFIED_USER = (
    r"(?i)(?:(?:create|alter) user (?:if not exists )?|\* to )\S{1,99}\s+identified (?:with \S{1,40} )?by "
    r"""["']?([^\s"';]{3,200})"""
)


def _is_word_or_more(value: str) -> bool:
    return values.is_literal(value) and not values.is_ordinary_word(value)


def _is_mixed(value: str) -> bool:
    return values.is_mixed(value) and not values.is_placeholder(value) and not values.is_expression(value)


def _is_paired_password(value: str) -> bool:
    """The second half of a pair may also be a port, a tag or a scope, as in `db:15432` or `app:build-2`."""
    is_plain = re.fullmatch(r"[0-9]+|[a-z0-9]+(?:[-_.][a-z0-9]+)+", value)
    return _is_mixed(value) and not is_plain


def _is_generated(value: str) -> bool:
    return values.is_random(value) and not values.is_placeholder(value)


def _is_encoded(value: str) -> bool:
    """Short text in base64 has few digits, but changes case more often than words do."""
    return _is_generated(value) or (value.endswith("=") and not values.is_placeholder(value))


def _is_basic(value: str) -> bool:
    """Whether a value is `user:password` in base64."""
    try:
        decoded = binascii.a2b_base64(value + "==").decode()
    except ValueError:
        return False
    return decoded.isprintable() and ":" in decoded


# By the lower-case text that must be present: (more such text, kind, test of the value, pattern).
# The pattern's group is the secret.
_STATEMENTS: dict[str, list[tuple[str, str, Callable[[str], bool], str]]] = {
    "@": [
        ("://", "password", values.is_literal, _URL_PASSWORD),
        ("://", "token", _is_generated, r"://([A-Za-z0-9]{24,200}+)(?::(?:x-oauth-basic)?)?@"),
        ("@tcp(", "password", values.is_literal, r":(?<=\w:)([^\s:]{3,200})@tcp\("),
        ("jdbc:oracle:", "password", values.is_literal, r"jdbc:oracle:\w+:\w{1,99}/([^\s@]{3,200})@"),
    ],
    ":": [(hint, "password", values.is_literal, _PGPASS) for hint in (":543", ":6432:", ":*:")],
    "|": [
        ("chpasswd", "password", values.is_literal, r"""\w:([^\s"':]{3,200})["']? *\| *(?:sudo )?chpasswd"""),
        ("echo ", "password", _is_word_or_more, _PIPED),
    ],
    "(": [
        ("credential", "password", values.is_literal, rf"Credential(?<=[kd]Credential)s?\({_USER}, ?{_QUOTED}\)"),
        ("getconnection(", "password", values.is_literal, rf"getConnection\({_USER}, ?{_USER}, ?{_QUOTED}\)"),
        ("new pdo(", "password", values.is_literal, rf"new PDO\({_USER}, ?{_USER}, ?{_QUOTED}"),
        ("mysqli", "password", values.is_literal, rf"mysqli(?:_connect)?\({_USER}, ?{_USER}, ?{_QUOTED}"),
        ("login(", "password", _is_mixed, rf"login\({_USER}, ?{_QUOTED}\)"),
    ],
    # Any tool that is given a user and then -p.
    " -u ": [(" -p ", "password", _is_generated, r""" -[uU] \S{1,99} -[pP] ["']?([^\s"'`/:]{6,200}+)(?![/:])""")],
    "--from-literal": [
        ("", "secret", _is_generated, r"""--from-literal[= ]["']?[\w.-]{1,99}=["']?([\w+/=.-]{16,}+)""")
    ],
    "bearer ": [("", "token", _is_generated, r"(?i)bearer +([\w.~+/%-]{12,}+=*)")],
    "auth": [
        ("auth=(", "password", values.is_literal, rf"auth=\({_USER}, ?{_QUOTED}\)"),
        ("basicauth(", "password", values.is_literal, rf"[bB]asicAuth\({_USER}, ?{_QUOTED}\)"),
        ("db.auth(", "password", values.is_literal, rf"db\.auth\({_USER}, ?{_QUOTED}\)"),
        ("authorization", "token", _is_encoded, _AUTHORIZATION + r"(?:[a-z-]{3,12} +)?([\w.+/-]{8,}+=*+)(?![(\w])"),
        ("basic ", "token", _is_basic, _AUTHORIZATION + r"basic +([\w+/]{8,}+=*)"),
        ('"auth"', "token", _is_basic, r""""auth": ?"([\w+/]{8,}+=*)"""),
        ("_auth", "token", _is_basic, r"""_auth ?= ?"?([\w+/]{8,}+=*)"""),
        # The command of Redis.
        ("auth ", "password", _is_mixed, r"(?m)AUTH(?<![^\n]AUTH)(?: \w{1,40})? (\S{6,200})$"),
        ("> auth ", "password", _is_mixed, r"(?m)> (?<=[0-9\]]> )(?:AUTH|auth)(?: \w{1,40})? (\S{6,200})$"),
    ],
    "cred": [("", "password", _is_paired_password, rf"[Cc](?i:red(?:ential)?s{_PAIR})")],
    "login": [("", "password", _is_paired_password, rf"[Ll](?i:ogin(?=:| is | with | as | for ){_PAIR})")],
    "log in ": [("", "password", _is_paired_password, rf"[Ll]og in(?= with | as ){_PAIR}")],
    "identified ": [
        ("", "password", values.is_literal, rf"IDENTIFIED (?:WITH \S{{1,40}} )?BY (?:PASSWORD )?{_QUOTED}"),
        ("identified by ", "password", _is_word_or_more, _IDENTIFIED_USER),
        ("identified with ", "password", _is_word_or_more, _IDENTIFIED_USER),
    ],
    "password": [
        (
            "set password",
            "password",
            values.is_literal,
            rf"(?i)set password (?:for \S{{1,99}} ?)?= ?(?:password\()?{_QUOTED}",
        ),
        ("password for ", "password", _is_mixed, _PASSWORD_FOR),
        (" to ", "password", _is_mixed, _CHANGED_TO),
        ("password</", "password", values.is_literal, r"(?i)password</key>\s{0,40}<string>([^\s<]{3,200})<"),
        ('password">', "password", _is_mixed, r"""(?i)password">([^\s<]{6,200})</(?:entry|prop|property|string)>"""),
        ("= password", "password", _is_mixed, rf"{_QUOTED} [!=]==? password"),
        ("machine ", "password", _is_word_or_more, _NETRC),
        ("default login ", "password", _is_word_or_more, r"default login \S{1,99}\s{1,20}password (\S{1,200})"),
    ],
}
# These hints are part of a long word, which spares searching the whole text for them.
_IN_LONG_WORDS = (
    ("accountkey=", "azure-key", _is_generated, r"(?i)AccountKey=([A-Za-z0-9+/]{30,}=*)"),
    ("sig=", "signature", _is_generated, r"(?i)[?&]sig=([\w%+/=-]{20,})"),
    ("signature=", "signature", _is_generated, r"(?i)[?&](?:x-amz-|x-goog-)?signature=([\w%+/=-]{20,})"),
    ("session=", "token", _is_generated, r"""session=(?<=[_"']session=)([\w%+/.=-]{20,}+)"""),
)


def find(text: Text) -> list[Span]:
    lowered = text.lowered
    spans: list[Span] = []
    for hint in _STATEMENTS:
        if hint in lowered:
            for further_hint, kind, test, pattern in _STATEMENTS[hint]:
                if further_hint in lowered:
                    spans += _matches(kind, test, pattern, text.written)
    if "=" in text.long_text:
        long_text = text.long_text.lower()
        for hint, kind, test, pattern in _IN_LONG_WORDS:
            if hint in long_text:
                spans += _matches(kind, test, pattern, text.written)
        if "cookie" in lowered:
            spans += _cookies(text.written)
    if ":" in lowered and "kind: secret" in lowered:
        spans += _manifests(text.written)
    return spans


def _matches(kind: str, test: Callable[[str], bool], pattern: str, text: str, offset: int = 0) -> Iterator[Span]:
    for match in re.finditer(pattern, text):
        group = match.lastindex or 0
        if test(match[group]):
            yield offset + match.start(group), offset + match.end(group), kind


def _cookies(text: str) -> Iterator[Span]:
    for header in re.finditer(_COOKIE_HEADER, text):
        yield from _matches("token", _is_generated, _SESSION_COOKIE, header[0], header.start())


def _manifests(text: str) -> Iterator[Span]:
    """The encoded values of each Kubernetes Secret, whatever their names."""
    offset = 0
    for document in text.split("\n---"):
        if re.search(r"(?m)^ *kind: Secret\s*$", document):
            for data in re.finditer(_MANIFEST_DATA, document):
                yield from _matches("secret", _is_encoded, _MANIFEST_ENTRY, data[2], offset + data.start(2))
        offset += len(document) + len("\n---")
