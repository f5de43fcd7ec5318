"""Passwords on the command lines of common tools, where a short flag or a position says what they are."""

import re
from collections.abc import Iterator

from gitbrain.records.redact import Span, Text, values, words_of

# A command ends with its line, unless that is continued, or at a pipe, a separator or a closing backtick.
_ARGUMENTS = r"""(?:"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|\\\r?\n|(?<=\S)[&;|](?=[^\s&|])|[^\n|;&`])*+"""
_VALUE = r"""(?:"(?P<double>[^"\n]{1,200})"|'(?P<single>[^'\n]{1,200})'|(?P<bare>[^\s"'`\\-][^\s"'`\\]{0,200}+))"""
_AFTER_USER = r"""["']?[^\s:%"']{0,99}[:%](?P<bare>[^\s"'`\\]{1,200}+)"""
_UP_TO_A_FLAG = r"(?s:.{0,400}?)"
_NOT_A_FLAG = r"[^\s-]\S{0,200}+"


def _flag(names: str) -> str:
    """The value of a flag of one letter may be joined to it."""
    return rf"\s(?:{names})(?:[ =]|(?<=\s-\w)(?!assword)){_VALUE}"


# (tools, a word that the command must hold, the pattern of the password among the arguments).
# Flags that say what they take, such as --password, are assignments, and need no entry.
_COMMANDS = (
    (
        "docker podman buildah skopeo nerdctl helm oras crane oc az cf fly",
        " login",
        rf"^(?: [\w-]+){{0,2}} login\b{_UP_TO_A_FLAG}{_flag('-p')}",
    ),
    (
        "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlsh mariadb",
        "",
        rf"\s-p(?!(?:rint0?|ath|rune|erm|ort)\b){_VALUE}",
    ),
    ("mysqladmin", " password ", rf"\spassword {_VALUE}"),
    ("mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh", "", _flag("-p")),
    ("cypher rabbitmqadmin influx", "", _flag("-p|-password")),
    # Only the first flags belong to sshpass. A later -p is the port of ssh.
    ("sshpass", "", rf"^(?: -[ve])* -p ?{_VALUE}"),
    ("redis valkey keydb", "-cli", _flag("-a")),
    ("sqlcmd bcp osql isql mosquitto ipmitool", "", _flag("-P")),
    ("ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd", "", _flag("-w")),
    ("ldappasswd slappasswd", "", _flag("-s")),
    ("7z 7za rar unrar", "", rf"\s-p{_VALUE}"),
    ("mc", " alias set ", rf"^ alias set (?:{_NOT_A_FLAG} ){{3}}{_VALUE}"),
    ("zip unzip", "", _flag("-P")),
    ("keygen", "", _flag("-N|-P")),
    ("security", "-password", _flag("-w")),
    ("keytool jarsigner", "", _flag("-(?:src|dest)?(?:store|key)pass|-new")),
    ("openssl apksigner", "", r"""\s["']?pass:(?P<bare>[^\s"'`]{1,200}+)"""),
    ("openssl", " -k ", _flag("-k(?= )")),
    ("curl", "", rf"\s(?:-[sSLfkvi]*[uU]|--user|--proxy-user)[ =]?{_AFTER_USER}"),
    ("http https xh", " -a ", rf"^ (?:\S+ ){{0,5}}?-a {_AFTER_USER}"),
    ("smbclient rpcclient", "", rf"\s-U ?{_AFTER_USER}"),
    ("lftp", "", r"""\s-u [^\s,]{1,99},(?P<bare>[^\s"'`]{1,200}+)"""),
    ("sqlplus expdp impdp", "", r"""\s\w{1,99}/(?P<bare>[^\s"'`@/]{1,200}+)(?=[@\s]|$)"""),
    (
        "htpasswd",
        "",
        rf"^(?=.{{0,20}} -\w*b| -\w*b)(?: -C ?[0-9]+| -\w+)+(?: {_NOT_A_FLAG}){{1,2}} {_VALUE}(?= *$| *[>)])",
    ),
    ("rabbitmqctl", "", rf"\s(?:add_user|change_password|authenticate_user) {_NOT_A_FLAG} {_VALUE}"),
    ("vault", " login", rf"^ login (?=\S{{0,99}}[0-9])(?![^\s=]{{0,99}}=){_VALUE}"),
    ("az", " secret set", _flag("--value")),
    ("aws", " secretsmanager", _flag("--secret-string")),
    ("aws", "SecureString", _flag("--value")),
    ("gh", " secret set", _flag("-b|--body")),
    ("convertto", "-SecureString", rf"""^(?: -String)? (?=["']){_VALUE}"""),
)
_RULES: dict[str, list[tuple[str, str]]] = {}
for _tools, _required, _pattern in _COMMANDS:
    for _tool in _tools.split():
        _RULES.setdefault(_tool, []).append((_required, _pattern))
_TOOLS = frozenset(_RULES)
_NEED_NO_FLAG = ("mysqladmin", "rabbitmqctl", "sqlplus", "vault", "mc")
# What follows a tool's word in the name of its program, as in redis-cli or mosquitto_pub.
_PROGRAM_ENDS = (" ", "-cli ", "-shell ", "-dump ", "-admin ", "-securestring ", "_pub ", "_sub ", ".exe ")
_REACH_OF_FIRST_FLAG = 120
# Where a sentence goes on after the name of a tool, and some commands whose -p takes no password.
_NEXT_CLAUSE = r"\w[,.] | (?:then|and|before|after) "
_OTHER_COMMAND = r"\s(?:mkdir|cp|ssh|scp|psql|docker run)\s"
_PORTS = r"(?:[0-9.]+:)?[0-9]+:[0-9]+(?:/tcp)?|[0-9]{2,5}"


def find(text: Text) -> list[Span]:
    spans: list[Span] = []
    for tool in _tools_in(text.lowered):
        for required, pattern in _RULES[tool]:
            for start, arguments in _arguments(text, tool, required):
                spans += _passwords(tool, pattern, arguments, start)
    return spans


def _tools_in(lowered: str) -> set[str]:
    """Most tools matter only before a flag, so only the words near one are looked up."""
    tools = set()
    for tool in _NEED_NO_FLAG:
        if tool in lowered:
            tools.add(tool)
    if " -" in lowered:
        pieces = lowered.replace(" - ", "   ").split(" -")
        before_flags = " ".join([piece[-_REACH_OF_FIRST_FLAG:] for piece in pieces[:-1]])
        tools.update(_TOOLS.intersection(words_of(before_flags)))
    return tools


def _arguments(text: Text, tool: str, required: str) -> Iterator[tuple[int, str]]:
    """The start and the text of the arguments of each command that runs the tool and holds the required word."""
    if required not in text.written:
        return
    end = 0
    while (start := text.lowered.find(tool, end)) >= 0:
        end = start + len(tool)
        before = text.lowered[max(0, start - 4) : start]
        # /var/lib/mysql is a folder.
        starts_word = not before[-1:].isalnum() and (not before.endswith("/") or before.endswith(("bin/", "./")))
        if starts_word and text.lowered.startswith(_PROGRAM_ENDS, end):
            first_space = text.written.index(" ", end)
            arguments = re.compile(_ARGUMENTS).match(text.written, first_space)
            end = arguments.end() if arguments else end
            if required in text.written[start:end]:
                yield first_space, text.written[first_space:end]


def _passwords(tool: str, pattern: str, arguments: str, offset: int) -> Iterator[Span]:
    for match in re.finditer(pattern, arguments):
        group = match.lastgroup or 0
        value = match[group]
        if group == "bare":
            value = value.rstrip(".,;)")
            if values.is_ordinary_word(value) or re.fullmatch(_PORTS, value):
                continue
        start = match.start(group)
        if values.is_literal(value) and _belongs_to(tool, arguments[max(0, start - 400) : start], value):
            yield offset + start, offset + start + len(value), "password"


def _belongs_to(tool: str, before: str, value: str) -> bool:
    """In prose, a flag may be another command's, as in "run docker login, then mkdir -p out"."""
    between = re.sub(r""""[^"]*"|'[^']*'""", "", before.lower().rpartition(f"{tool} ")[2])
    if not (clause := re.search(_NEXT_CLAUSE, between)):
        return True
    return values.is_mixed(value) and not re.search(_OTHER_COMMAND, between[clause.start() :])
