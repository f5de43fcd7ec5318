"""What a value looks like: random, a placeholder, an ordinary word, or code."""

import re

_PLACEHOLDER = (
    # References and templates: ${X}, $(x), {{x}}, #{x}, <x>, %s, %X%, $X, @x@, __X__.
    r"[\\$#%@]?[{<\[].*|\\?\$\(.*|.*(?:\$\{|\$\([a-z]|\{\{|#\{|\{[\w.]*\}|<[\w -]+>|\[REDACTED).*|%[\w(%]\w*%*|%\(.*"
    r"|\\?\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+[0-9]?|[a-z]+(?:[A-Z][a-z]+)+|[0-9]|env:\w+)|[@:][A-Za-z_]+@?|__\w+__"
    r"|\$[A-Za-z_]+\$|.*%s(?:\W.*)?|&(?:lt|quot|#\w+);.*|.*\\[xuU][0-9a-fA-F]{2}.*"
    # Masked or cut short.
    r"|[\W_]+|([A-Za-z])\1{7,}|.*(?:\.\.\.|…|\*\*\*|[xX]{5}).*|(?:.*[-_])?(?:[xX]{3,}|y{3,}|z{3,})"
    # A version, or the name of a variable, a flag, a file, or a place in a secret store.
    r"|v?[0-9]+(?:\.[0-9]+){2,}"
    r"|[A-Z][A-Z0-9]*(?:_[A-Z]+[0-9]?)+|--?[a-z][a-z-]*(?:=.*)?|[~.]*(?:/[a-z0-9_.-]+){2,}/?|[~.]+/.*|path/to.*"
    r"|[\w./~:-]+\.(?:json|pem|key|txt|ya?ml|p12|[jt]sx?|py|md|html|php|rb|go|env)"
    r"|(?:env|file|arn|vault|op|ssm|ssm-secure|secretsmanager|keychain|keyring):.*"
    r"|(?:[a-z]+://|/(?:home|Users|run|etc|var|tmp|dev)/).*|/[a-z/-]+"
    # The name of an algorithm.
    r"|(?i:argon2(?:id|i|d)?|md5|base64|aes-?(?:128|256)(?:-gcm|-cbc)?|pbkdf2"
    r"|(?:(?:scram|hmac|pbkdf2|bcrypt)[-_]){0,2}sha-?(?:1|256|384|512))"
)
_STAND_INS = (
    r"(?i)your|^enter|^insert|^replace|^some[-_ ]?(?:pass|pw|secret|token|key)|[-_ ]here$|change[-_ ]?(?:me|this|it$)"
    r"|placeholder|redacted|^generate|^(?:must|use)[-_]|^(?:example|sample|dummy|fake|mock)"
)
# Words that stand where a password could, in prose, types and settings.
_ORDINARY = frozenset(
    """true false null none nil undefined yes off empty blank unset unknown optional default auto same other pass
    passwd password passwords passphrase pwd secret secrets token tokens key apikey credential credentials str
    string text bytes byte char varchar int integer number bool boolean any object void array list dict map
    value val arg args argument option flag param parameter field input prompt stdin env environment variable
    data body config file path name user username login email type hash digest salt plain plaintext raw cipher
    argon bcrypt scrypt pbkdf sha base todo tbd wip done fail error okay broken hidden invalid wrong valid weak
    strong gone lost new old current reset see ask use set get must should can will may does has not now for and
    the this that with without from are was when then than only also each all one via into but its which instead
    await async function lambda self return def const var let required vault keychain above below later never
    always unchanged mandatory random manual secure private public test foo bar baz abc hashed encrypted masked
    incorrect missing expired short long too another actual real options flags switch requires takes prompts row
    item entry result hello port doppler infisical 1password bitwarden lastpass keepass passwort kennwort
    wachtwoord senha parola salasana heslo passord""".split()
)
_SECRET_WORD = r"(?i)pass|pw|secret|token|key|cred|hash"
_RARE_IN_WORDS = r"[jqvz][b-df-hj-np-tv-x]|[b-df-hj-mp-tvw][jqxz]|[fkw][bcdgmpv]|[b-df-hj-np-tv-xz]{6}|q[aeio]"
_PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+"


def pieces(name: str) -> list[str]:
    """The words and numbers of a name, in lower case: `dbPass2` has db, pass and 2."""
    return [piece.lower() for piece in re.findall(_PIECE, name)]


def is_placeholder(value: str) -> bool:
    if len(value) < 3 or value.lower() in _ORDINARY or value.lower() == "n/a":
        return True
    # A long value is judged by its start, which bounds the work.
    value = value[:200]
    if re.fullmatch(_PLACEHOLDER, value) or _describes_itself(value):
        return True
    return bool(re.search(_STAND_INS, value)) and not is_random(value)


def _describes_itself(value: str) -> bool:
    """Such as new_password or my-secret-pw."""
    words = set(re.split("[-_]", value.lower()))
    is_about_a_secret = not words.isdisjoint(("password", "secret", "token"))
    return is_about_a_secret and words - {"my", "db", "pw", "a", "api", "access"} <= _ORDINARY


def is_literal(value: str) -> bool:
    """Whether a value can be a password, given that it stands where only a password does."""
    is_label = value.isalpha() and value.isupper()
    return not (is_label or is_placeholder(value))


def is_ordinary_word(value: str) -> bool:
    """Whether a word is more likely English or a type than a password."""
    word = value.lower().rstrip("!?")
    is_inflected = (
        word.endswith(("ed", "ing", "ly", "tion", "able", "less", "ment")) and word.replace("-", "").isalpha()
    )
    return is_inflected or word in _ORDINARY or not word.isascii()


def is_random(value: str) -> bool:
    """Whether some part of a value reads as generated, and not as words and numbers."""
    value = value[:200]
    runs = re.findall(r"[A-Za-z0-9]{8,}", value)
    # The dashes and underscores of a generated value may cut it into short runs.
    is_long_and_choppy = len(value) >= 24 and len(re.findall(r"[0-9][A-Za-z]", value)) >= 4
    return is_long_and_choppy or any(map(_is_random_run, runs))


def _is_random_run(run: str) -> bool:
    parts = re.findall(_PIECE, run)
    numbers = sum(map(str.isdigit, parts))
    mean_length = len(run) / len(parts)
    if run.isdigit():
        return False
    if mean_length < (2.7 if numbers else 2.3) or (numbers >= 3 and mean_length < 5):
        return True
    if numbers and re.fullmatch(r"[0-9a-f]+|[0-9A-F]+", run):
        return True
    return len(run) >= 12 and len(re.findall(_RARE_IN_WORDS, " ".join(parts).lower())) >= 2


def is_mixed(value: str) -> bool:
    """Whether a value mixes letters with digits or symbols, as a chosen password does and a word does not."""
    if len(value) < 6 or " " in value or not value.isascii() or value.lower() in _ORDINARY:
        return False
    # Algorithms, types, amounts and ranges: sha256, argon2id, uint32, 12-character, 8-64, 12+chars.
    if re.fullmatch(r"(?i)(?:argon|pbkdf|sha|md|base|aes|utf|u?int|oauth|ntlm|scram|v)[-_]?(?:sha-?)?[0-9].*", value):
        return False
    if re.fullmatch(r"[0-9]+[-+][a-z-]+|[0-9]+(?:[-./:][0-9]+)+|[0-9]+(?:px|ms|chars?)|#[0-9a-f]{6}", value):
        return False
    if re.fullmatch(r"[0-9]+\.[0-9]+m?s|[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+Z?", value):
        return False
    return bool(re.search(r"[0-9]|\w[!@#$%^&*+]+\w", value)) or is_random(value)


def is_expression(value: str) -> bool:
    """Whether an unquoted value is a call, an index, a generic type, a link, or a path through objects."""
    if value.startswith(("(", ")", "}", ":", "\\", "|", "?", ">", "=")) or "](" in value:
        return True
    # Some keys are a short tag, a dot and a long generated part.
    if re.fullmatch(r"\w{1,4}\.[\w.=-]{30,}", value) and is_random(value):
        return False
    if re.match(r"[a-z_][a-z0-9_]{0,11}\.[A-Za-z_]{3}", value):
        return True
    match = re.match(r"[!&*@$+-]*([A-Za-z_]\w*)(?:[!?]?\.[A-Za-z_$#]|[!?]?[(\[<{]|\)[.)]|->|::|\\[A-Z])", value)
    if not match:
        return False
    # A generated password may hold such symbols too, but what comes before them does not read as a name.
    head = match[1]
    is_name = re.fullmatch(r"[A-Za-z_]+(?:[0-9]{1,3}[A-Za-z_]{3,}|(?<=[a-z]{3})[0-9]+)?", head) and not is_random(head)
    is_scrap = len(head) <= 4 and re.search(r"[0-9][A-Za-z].*[0-9]", value) and is_random(re.sub(r"\W", "", value))
    return bool(is_name and not is_scrap)


def is_identifier(value: str) -> bool:
    return bool(re.fullmatch(r"[!&*@$:]*[A-Za-z_]\w*[!?]?", value)) and not is_random(value)


def names_a_secret(value: str) -> bool:
    """Whether a value speaks of a secret, as the name of a variable or a label does."""
    return bool(re.search(_SECRET_WORD, value))
