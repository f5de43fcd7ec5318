"""Secrets that have no shape of their own, and are known only by the name that they are assigned to.

Redacting prose or code loses what the user meant to keep, so the weaker the name and the syntax,
the more the value must look like a secret.
"""

import re
from functools import cache

from gitbrain.records.redact import Span, Text, names, values, words_of

# How surely the syntax makes the value a literal.
_QUOTED = "quoted"
_SETTING = "setting"
"""Unquoted, in a form that code and prose seldom take: `NAME=value`, or a line of YAML."""
_LOOSE = "loose"
"""As likely a variable or the next word of a sentence."""

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
_AFTER_HINT = (
    r"""(?P<name>[\w.-]{0,60}+)(?:\\?["']\]?|\*\*|`|\[[0-9]*\])?(?P<operator>"""
    r"""(?:\s{1,40}|, ?)["']?[vV]alue["']?(?:=|: ?)"""
    # A fallback, the default of a Terraform variable, and a value on the line below.
    r"""|\)? ?(?:\|\||\?\?|\?:| or) ?(?=["'])|(?<=") \{[^{}]{0,300}?\bdefault {0,20}= ?(?=")"""
    r"|:(?:\*\*)? {0,4}(?:\r?\n){1,2}(?:```\w{0,9}\r?\n)?[ \t]{0,40}"
    r"|(?: ?: ?&?[A-Za-z]{3,9}(?= =)| string(?= =))?[ \t]{0,40}(?:[:?!]?=|===?|=>)[ \t]{0,20}"
    r"| ?:(?:\*\*|-| [|>]-?\n)?[ \t]{0,40}|, ?|[>(]| +\| +| (?:is|was|to):? |[ \t]{1,20})"
    r"""(?:[bru@N]?(?P<quote>\\?["'`])(?P<quoted>[^\s"'`][^\n]{0,500}?)(?P=quote)|(?=[^\s"'`=>]))"""
)
_BARE = r"""(?:[^\s"'`<&;,\\]|<(?!/)|[&;,](?![\w ]{1,30}=)|\\(?![nr"']))++"""


# Digests, public keys, and the keys of a cache, which are words and then a hash.
_NO_KEY = r"sha\d+[-:]|AAAA[BCE]|MFkw|MIIBIj|.*cache|(?:[A-Za-z]+[0-9]{0,2}[-:/.]){3}|(?:[A-Za-z]{4,}-){2}"
_WEAK_SIGNS = ("|", "is", "was", "to", "==", "===", "!=")
_FALLBACK_SIGNS = ("||", "??", "?:", "or")
_CHANGE = r"(?i)\b(?:chang(?:e|ed|ing)|(?:re)?set(?:ting)?|updated?|rotated?) (?:[\w'-]+ ){0,4}$"
_TICKET = r"[A-Z]{2,10}-[0-9]{1,6}|#[0-9]{1,6}"
# No name is looked for inside a rejected value that is longer than this, which keeps the work linear.
_LONG_VALUE = 100
# The first word of a path through objects, as in `settings.db`.
_OBJECTS = frozenset("self this args opts options config conf cfg settings env os var data form request user".split())

_compiled = cache(re.compile)


class _Assignment:
    """A name and its value, with what stands around them on the line."""

    __slots__ = ("following", "lead", "name", "operator", "quote", "value")

    def __init__(self, lead: str, name: str, operator: str, quote: str, value: str, following: str) -> None:
        self.lead, self.name, self.operator = lead, name, operator
        self.quote, self.value, self.following = quote, value, following


def find(text: Text) -> list[Span]:
    written = text.written
    spans: list[Span] = []
    done = 0
    for position in _hints(text):
        if position < done or not (match := _compiled(_AFTER_HINT).match(written, position)):
            continue
        done = match.end("name")
        lead, name = _whole_name(written[max(0, position - 80) : position], match["name"])
        if not names.meaning(name) or (match["operator"] == " " and not match["quote"] and _is_prose(lead, name)):
            continue
        start, end = match.span("quoted") if match["quote"] else _bare_span(written, match.end())
        quote, value = match["quote"] or "", written[start:end]
        following = written[end + len(quote) : end + 80].partition("\n")[0]
        assignment = _Assignment(lead, name, match["operator"], quote, value, following)
        if (syntax := _syntax(assignment)) and (kind := _judge(name, value, syntax)):
            spans.append((start, end, kind))
            done = end
        elif len(value) > _LONG_VALUE and not quote:
            done = end
    return spans


def judge_field(name: str, value: str) -> str | None:
    """The kind of secret that the value of a field in structured data is, if any."""
    lowered = name.lower()
    return _judge(name, value, _QUOTED) if any(map(lowered.__contains__, names.HINTS)) else None


def judge_cell(heading: str, value: str) -> str | None:
    """The kind of secret that a table's cell is, if any. A cell may as well describe a secret as hold one."""
    return None if values.is_expression(value) or re.fullmatch(_TICKET, value) else _judge(heading, value, _LOOSE)


def _hints(text: Text) -> list[int]:
    """The places where a name could say something, in order."""
    positions = []
    lowered = text.lowered
    for hint in names.HINTS:
        position = lowered.find(hint) if hint in lowered else -1
        while position >= 0:
            if not lowered.startswith(names.FALSE_HINTS, position) and not _is_in_sentence(text.written, position):
                positions.append(position)
            position = lowered.find(hint, position + len(hint))
    # There are too many vendors to search for, so they are looked for only before what could be a key.
    for start, word in text.long_words.items():
        if "//" in word or word.count(".") > 2 or word.isalpha():
            continue
        just_before = lowered[max(0, start - 3) : start]
        if "=" in word or "=" in just_before or ":" in just_before:
            name_start = max(0, start - 30)
            name = lowered[name_start : start + word.find("=", 0, 60) + 1]
            positions += [name_start + name.rindex(vendor) for vendor in names.VENDORS.intersection(words_of(name))]
    positions.sort()
    return positions


def _is_in_sentence(text: str, position: int) -> bool:
    """A cheap test that skips prose such as "the key point" and "tests pass now", but not "the key is"."""
    if not text.startswith((" key ", " keys ", " pass ", " auth ", " tokens ", " secrets "), position - 1):
        return False
    next_word = text[position : position + 12].partition(" ")[2]
    return next_word[:3].replace(" ", "").isalpha() and not next_word.startswith(("is", "was", "to ", "value"))


def _whole_name(before: str, rest: str) -> tuple[str, str]:
    """The line before a name, and the whole name. `rest` starts at the hint, as PASSWORD does in DB_PASSWORD."""
    before = before.rpartition("\n")[2]
    lead = before.rstrip(_NAME_CHARACTERS)
    name = before[len(lead) :] + rest
    if lead.endswith("\\") and name.startswith("n"):
        return "", name[1:]
    if name.lower() == "key" and lead.endswith(" "):
        # "API key" is one name.
        name = f"{lead[:-1].rpartition(' ')[2]} {name}"
    return lead, name


def _bare_span(text: str, start: int) -> tuple[int, int]:
    """Up to a closing tag or the next parameter, and without the punctuation of a sentence."""
    match = _compiled(_BARE).match(text, start)
    value = match[0].rstrip(".,;:}]\\") if match else ""
    return start, start + len(value if "(" in value else value.rstrip(").,;"))


def _is_prose(lead: str, name: str) -> bool:
    is_bare_noun = name.lower() in ("password", "passphrase", "token", "api key")
    return not (is_bare_noun or "_" in name or "." in name[:-1] or _is_directive(lead, name))


def _is_directive(lead: str, name: str) -> bool:
    """Whether a space assigns: after a flag, in a Dockerfile, in a file of directives, or in `tool set NAME`."""
    if name.startswith("-"):
        return not lead.lower().endswith(("the ", " a ", " or ", " and ", "`"))
    if lead.endswith(("ENV ", " set ", "setx ", "setenv ", "/:")):
        return "_" in name or "." in name or name.isupper()
    is_directive = name in ("requirepass", "masterauth", "rootpw", "bindpw")
    return is_directive and lead.strip(" \t-").lower() in ("", "config set")


def _syntax(found: _Assignment) -> str | None:
    """How surely the value is a literal. None if nothing is assigned."""
    if found.operator.startswith(":") and found.operator.lstrip(":* ").startswith(("\r", "\n")):
        # The line below a colon may also start a block of code or YAML, but then it holds more than one plain value.
        is_code = not found.quote and (
            values.is_expression(found.value) or re.search(r"[:=].", found.value.rstrip("="))
        )
        return None if is_code or found.following.strip() else _LOOSE
    return _quoted_syntax(found) if found.quote else _bare_syntax(found)


def _quoted_syntax(found: _Assignment) -> str | None:
    lead, name, sign, following = found.lead, found.name, found.operator.strip(), found.following
    # In `"Password: " + x + "!"`, what lies between the quotes is code, not a string.
    if following[:1].isalnum() or following.lstrip().startswith(("+", ". $", ".$")):
        return None
    if sign.lstrip(") ") in _FALLBACK_SIGNS:
        # An environment variable falls back on a real value. Other names often fall back on a label.
        return _QUOTED if name.isupper() and found.operator != " or " else _LOOSE
    if sign.startswith("{"):
        return _QUOTED if lead.endswith('variable "') else None
    if sign == "(":
        if not following.startswith(")") or names.meaning(name) == names.LIKE_TOKEN:
            return None
        is_setter = re.search(r"(?i)(?:^|\.)(?:set|with)\w+$|\.password$", name)
        return _QUOTED if is_setter else _LOOSE
    if sign == ",":
        # The two arguments of a call such as define or getenv.
        if not lead.endswith(("('", '("', "( '", '( "')) or not following.lstrip().startswith((")", ", true")):
            return None
        return _QUOTED if name.isupper() else _LOOSE
    if not sign:
        is_sql = name == "PASSWORD" or lead.lower().endswith(("with ", "encrypted ", "login "))
        return _QUOTED if found.quote != "`" and (is_sql or _is_directive(lead, name)) else _LOOSE
    # Backticks usually hold a name or a command, and `a ? "pass" : "fail"` assigns nothing.
    is_weak = found.quote == "`" or sign.rstrip(":") in _WEAK_SIGNS or lead.endswith(('? "', "? '"))
    return _LOOSE if is_weak else _QUOTED


def _bare_syntax(found: _Assignment) -> str | None:
    lead, operator, value = found.lead, found.operator, found.value
    sign = operator.strip()
    if len(value) < 3 or sign in (",", "(", "==", "===", "!="):
        return None
    # "Changed the password to" gives a value, and "send the password to" gives a place.
    if sign == "to" and not re.search(_CHANGE, lead):
        return None
    if sign == ">":
        return _SETTING if lead.endswith("<") and found.following.startswith("</") else None
    if operator == "=" or (operator == ":-" and lead.endswith("${")):
        return _joined_syntax(found)
    # Part of an address, or a scope such as id-token:write.
    is_part_of_a_word = operator == ":" and lead and not lead.endswith((" ", '"', "'"))
    if is_part_of_a_word or values.is_expression(value) or _is_variable(found) or _is_remark(found):
        return None
    # With only a space between them, "password reset#12" is a phrase.
    if not sign and not _is_directive(lead, found.name):
        stands_out = values.is_random(value) or (value[0].isupper() and "_" not in value)
        return _LOOSE if stands_out else None
    is_setting = _is_config_line(found) if sign else _is_argument_of_directive(found)
    return _SETTING if is_setting else _LOOSE


def _joined_syntax(found: _Assignment) -> str | None:
    """`name=value` is a setting of a shell, a URL or a connection string, unless it is an argument of a call."""
    value = found.value
    is_argument = found.following.startswith((",", ")")) and not found.name.isupper()
    if _is_variable(found):
        return None
    if values.is_expression(value):
        head, _, tail = value.partition(".")
        is_two_words = head.isalpha() and tail.isalnum() and head.lower() not in _OBJECTS
        return _SETTING if is_two_words and not (is_argument or values.names_a_secret(value)) else None
    return _LOOSE if is_argument else _SETTING


def _is_variable(found: _Assignment) -> bool:
    """Whether the value is a variable, as in `password=db_password`. `password1` is one only amid other code."""
    value = found.value
    if found.name.isupper() or not values.names_a_secret(value) or not values.is_identifier(value):
        return False
    is_in_code = found.following.startswith((",", ")", " }")) or " =" in found.operator
    return is_in_code or not values.is_mixed(value)


def _is_remark(found: _Assignment) -> bool:
    """Whether a date or a ticket follows a sentence about a secret, as in "Reset password: OPS-12"."""
    if found.operator.strip() != ":" or names.OWNERS.issuperset(set(values.pieces(found.lead)) - {"the", "my", "our"}):
        return False
    return bool(re.fullmatch(rf"{_TICKET}|[0-9]{{4}}-[0-9]{{2}}(?:-[0-9]{{2}})?", found.value))


def _is_argument_of_directive(found: _Assignment) -> bool:
    if found.operator != " " or not _is_directive(found.lead, found.name) or values.is_ordinary_word(found.value):
        return False
    rest = found.following.strip()
    # What follows is the rest of a command, and not of a sentence.
    return not rest or rest.startswith(("-", "\\", "`", "http")) or (" -" in found.lead and " " not in rest)


def _is_config_line(found: _Assignment) -> bool:
    """Whether a plain word after `name:` or `name =` is the value of a setting, and not code or prose."""
    sign, value, rest = found.operator.strip(), found.value, found.following.strip()
    if (rest and not rest.startswith("#")) or values.is_ordinary_word(value):
        return False
    if sign in ("=", ":=", "?="):
        # Code is indented, or assigns to an attribute or from a variable. An INI file does none of these.
        return not found.lead and "." not in found.name and value.isalpha() and value.islower()
    if not sign.startswith(":") and "value" not in sign.lower():
        return False
    is_type = value.rstrip("!?").endswith(("Str", "String", "Type", "Field", "Input", "Text", "Value"))
    words = values.pieces(found.lead)
    is_beside_a_user = found.lead.lower().lstrip("-* ").startswith(("user:", "username:", "login:"))
    return not is_type and (not words or words[-1] in names.OWNERS or words == ["name"] or is_beside_a_user)


def _judge(name: str, value: str, syntax: str) -> str | None:
    meaning = names.meaning(name)
    if not meaning or len(value) < 3:
        return None
    if meaning in (names.PASSWORD, names.LIKE_PASSWORD):
        kind, is_secret = "password", _is_password(name, value, syntax)
    else:
        kind, is_secret = "secret", _is_key(name, value, syntax)
    return kind if is_secret and not values.is_placeholder(value) else None


def _is_password(name: str, value: str, syntax: str) -> bool:
    if name == "PASS" and (syntax == _LOOSE or value.startswith("Test") or "/" in value):
        # A line of test output.
        return False
    # PWD is also the working folder, but that is a path.
    is_short_name = name.lower() in ("pwd", "pw") and syntax != _LOOSE and "/" not in value and "\\" not in value
    if names.meaning(name) == names.LIKE_PASSWORD and not is_short_name:
        if syntax != _LOOSE and name.lower().endswith(("password", "pass")):
            return values.is_mixed(value) and not value.isdigit() and not values.names_a_secret(value)
        return " " not in value and values.is_random(value)
    if syntax == _LOOSE:
        return values.is_mixed(value) and not (values.is_identifier(value) and "_" in value and value.islower())
    if " " in value:
        # A passphrase, unless it is a label, a message or a rule.
        is_phrase = re.fullmatch(r"[a-z]+(?: [a-z]+){1,5}", value) and not values.names_a_secret(value)
        return bool(is_phrase) and not any(map(values.is_ordinary_word, value.split()))
    is_rule = re.search(r"required|\|\w+:|^\^|\\[sdw]|\[\^", value)
    has_foreign_letters = not value.isascii() and not values.is_mixed(re.sub(r"[^!-~]", "a", value))
    return values.is_literal(value) and not (_repeats_name(name, value) or is_rule or has_foreign_letters)


def _is_key(name: str, value: str, syntax: str) -> bool:
    meaning = names.meaning(name)
    if len(value) < 8 or " " in value or "://" in value or not value.isascii():
        return False
    if meaning == names.LIKE_TOKEN:
        if len(value) < 14 or not re.fullmatch(r"[\w+/=.:%~-]+", value) or re.match(_NO_KEY, value):
            return False
        # A bare `key` is any key of a map, which is often a hash or a UUID.
        is_id = name.lower().rpartition(" ")[2] in ("key", "keys") and re.fullmatch(r"[0-9a-f-]+", value)
        return _is_generated(value) and not (is_id and syntax != _SETTING)
    if _is_generated(value) and (syntax != _LOOSE or len(value) >= 11):
        return True
    if syntax == _LOOSE or value.isdigit() or _repeats_name(name, value):
        return False
    if meaning == names.SECRET and (name.isupper() or syntax == _QUOTED):
        # Words joined by dashes are how a cluster or a vault names a secret that it keeps.
        return value.isalnum() or values.is_mixed(value) or name.isupper()
    is_number = re.fullmatch(r"(?:0x)?[0-9a-fA-F]+", value)
    return values.is_mixed(value) and value.isalnum() and not (is_number or values.names_a_secret(value))


def _is_generated(value: str) -> bool:
    """The address of a contract and the id of a GPG key are generated too, but public."""
    return values.is_random(value) and not re.fullmatch(r"0x[0-9a-fA-F]{8,40}|[0-9A-F]{16}", value)


def _repeats_name(name: str, value: str) -> bool:
    """Such as CLIENT_SECRET = "clientSecret", which names a field."""
    words = values.pieces(value)
    return words == values.pieces(name)[-len(words) :]
