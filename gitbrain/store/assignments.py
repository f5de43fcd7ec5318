"""Secrets that have no shape of their own, and are known only by the name that they are assigned to.

Redacting prose or code loses what the user meant to keep, so the weaker the name and the syntax,
the more the value must look like a secret.
"""

import re
from collections.abc import Iterator

ALLOW_MARK = "gitbrain:allow"

_HINTS = ("pass", "pwd", "secret", "token", "key", "credential")
_KEYWORD = "|".join(_HINTS)
_NAME_END = r"[\w.-]{0,60}+"
_AFTER_NAME = (
    r"""(?:\\?["']\]?|\*\*|`)?(?P<operator>"""
    r"(?:[ \t]?:[ \t]?[A-Za-z]{3,9}(?=[ \t]=))?[ \t]{0,20}(?::=|=>|=(?!=))[ \t]{0,20}"
    r"|[ \t]?:(?!:)(?:\*\*)?[ \t]{0,20}|\s{1,40}value:[ \t]|>| )"
    r"""(?:(?P<quote>\\?["'`])(?P<quoted>[^\s"'`][^\n]{0,500}?)(?P=quote)|(?P<bare>[^\s"'`]{1,4000}))"""
)
_KEY_KINDS = ("api", "access", "secret", "private", "auth", "signing", "encryption", "master", "license")
_PLACEHOLDER = (
    r"(?i).*\[REDACTED.*|\$[{(].*|\$(?-i:[A-Z_][A-Z0-9_]*|[a-z_]+)|[<{].*|%[s(].*|%\w+%|[*x.…•#_-]+|your[_ -].*"
    r"|true|false|null|none|nil|yes|no|on|off|(?:secret)?str(?:ing)?|text|required|optional|empty|unset|unknown"
    r"|missing|invalid|incorrect|expired|hidden|redacted|pass(?:word)?|pwd|secret|token|todo|tbd|n/a"
    r"|argon2i?d?|[bs]crypt|pbkdf2|sha-?\d+|md5|base64"
    r"|(?-i:[A-Z]+(?:_[A-Z]+)+|[~.]*(?:/[a-z0-9_.-]+){2,}|[\w./~-]+\.(?:json|pem|key|txt|ya?ml|p12))"
)
_CALL = r"\(.*|[A-Za-z_][\w.]*(?:[(\[]|[(\[].*[)\]]|\([A-Za-z_.,]*)"
_VARIABLE = r"_*[a-z]+(?:[._]+[A-Za-z]+)+|[a-z]+(?:Password|Secret|Token|Key)"
# Words and numbers with separators between them, such as AES-256-GCM or same-origin.
_WORDY = r"(?:(?:[A-Z]?[a-z]+(?:[A-Z][a-z]{2,})*+|[A-Z]+)[0-9]{0,2}+|[0-9]+)"


def find(text: str, lowered: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and kind of each assigned secret."""
    if not any(map(lowered.__contains__, _HINTS)):
        return
    # A few characters, such as İ, change length in lower case.
    keywords = re.finditer(_KEYWORD, lowered) if len(lowered) == len(text) else re.finditer(f"(?i){_KEYWORD}", text)
    rest = re.compile(f"({_NAME_END}){_AFTER_NAME}")
    done = 0
    for keyword in keywords:
        if keyword.start() < done or not (match := rest.match(text, keyword.start())):
            continue
        before = text[max(0, keyword.start() - 40) : keyword.start()]
        if match["operator"] == " " and not (match["quote"] or match[1].isupper() or "--" in before):
            continue
        group = "quoted" if match["quoted"] else "bare"
        value = match[group]
        if group == "bare":
            # Stop at a closing tag or the next parameter, and leave a sentence its punctuation.
            value = re.split(r"</|[&;,](?=[\w ]{1,30}=)", value, maxsplit=1)[0].rstrip(".,;:}\\")
            value = value if "(" in value else value.rstrip(")")
        start, end = match.start(group), match.start(group) + len(value)
        following = text[end : end + 200].partition("\n")[0]
        # "API key" is one name; otherwise a name starts after the last space.
        name = re.split(r"[^\w -]" if match[1].lower() == "key" else r"[^\w-]", before)[-1] + match[1]
        kind = judge(name, value, match["operator"], match["quote"] or "", ends_line=not following.strip())
        if kind and ALLOW_MARK not in following:
            yield start, end, kind
            done = end
        elif len(value) > 100:
            done = end


def judge(name: str, value: str, operator: str = "=", quote: str = '"', *, ends_line: bool = True) -> str | None:
    """Name the kind of secret that a value is, or None for a placeholder, code or prose."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
    if len(value) < 3 or not words or re.fullmatch(_PLACEHOLDER, value):
        return None
    is_constant = name.isupper()
    if operator == " " and not (quote or is_constant or name.startswith("--")):
        return None
    if not quote and (re.fullmatch(_CALL, value) or (not is_constant and re.fullmatch(_VARIABLE, value))):
        return None
    # Backticks usually hold a name or a command, and a space is the weakest of operators.
    is_assignment = (
        quote != "`"
        and operator != " "
        and (operator in ("=", ">") or is_constant or ("=" in operator and bool(quote)))
    )
    is_plain = quote != "`" and operator != " "
    last = words[-1]
    if last.endswith(("password", "passwd", "passphrase")) or (is_constant and last == "pass"):
        if is_assignment or (is_plain and (quote or ends_line)) or (len(value) >= 6 and _is_mixed(value)):
            return "password"
        return None
    if " " in value or "://" in value:
        return None
    if {"password", "passwd", "pass", "pwd"} & set(words):
        is_connection_string = name == "Pwd" and operator == "="
        return "password" if is_connection_string or (len(value) >= 8 and _is_random(value)) else None
    is_strong = last.endswith(("secret", "token", "apikey", "credential", "credentials")) or (
        last == "key" and len(words) > 1 and words[-2] in _KEY_KINDS
    )
    if is_strong and len(value) >= 8 and not value.isdigit():
        is_one_long_run = is_plain and value.isalnum() and len(value) >= (11 if quote else 20)
        is_stated = is_assignment and bool(quote or is_constant)
        return "secret" if is_stated or is_one_long_run or _is_random(value) else None
    is_weak = bool({"secret", "token"} & set(words)) or ("key" in words and (is_constant or "api" in words))
    return "secret" if is_weak and len(value) >= 20 and _is_random(value) and last not in ("id", "arn") else None


def _is_mixed(value: str) -> bool:
    return bool(re.search(r"[0-9!@#$%^&*+]", value)) and " " not in value and not re.fullmatch(r"\d+-[a-z]+", value)


def _is_random(value: str) -> bool:
    return not re.fullmatch(rf"{_WORDY}(?:[-_./:]++{_WORDY})*+", value)
