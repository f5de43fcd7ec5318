"""Secrets that are known by their own format, wherever they stand."""

import re
from collections.abc import Iterator
from functools import cache

from gitbrain.records.redact import Span, Text, values, words_of

_ALNUM = "[A-Za-z0-9]"
_BASE64 = "[A-Za-z0-9+/]"
_URL_SAFE = "[A-Za-z0-9_-]"
_HEX = "[0-9a-fA-F]"

# (kind, prefixes, what follows the prefix)
_PREFIXED = (
    ("private-key", "AGE-SECRET-KEY-1", "[A-Z0-9]{50,}"),
    # A key in PEM form that was encoded again, as in a kubeconfig.
    ("private-key", "LS0tLS1CRUdJTi", rf"(?={_BASE64}{{0,24}}(?:UFJJVkFURS|BSSVZBVEUg|QUklWQVRF)){_BASE64}{{60,}}=*"),
    ("aws-key", "AKIA ASIA ABIA ACCA", f"[A-Z0-9]{{16}}(?!{_ALNUM})"),
    ("aws-key", "A3T", f"[A-Z0-9]{{17}}(?!{_ALNUM})"),
    ("aws-key", "ABSK", _BASE64 + "{100,}=*"),
    ("aws-key", "bedrock-api-key-", _BASE64 + "{28,}=*"),
    ("google-key", "AIza", _URL_SAFE + "{30,}"),
    ("google-key", "ya29. GOCSPX-", rf"(?:[a-z]\.)?{_URL_SAFE}{{20,}}"),
    ("google-key", "1//0", _URL_SAFE + "{40,}"),
    ("github-token", "ghp_ gho_ ghu_ ghs_ ghr_", rf"[A-Za-z0-9_]{{36,}}|{_ALNUM}{{20,}}"),
    ("github-token", "github_pat_", "[A-Za-z0-9_]{20,}"),
    (
        "gitlab-token",
        "glpat- gldt- glrt- glptt- glcbt- glffct- glft- glimt- glagent- gloas- glsoat- GR1348941",
        rf"{_URL_SAFE}{{20,}}(?:\.{_URL_SAFE}+)*",
    ),
    ("slack-token", "xoxe.xoxb- xoxe.xoxp- xoxb- xoxc- xoxe- xoxo- xoxp- xoxs- xapp-", "[0-9][A-Za-z0-9-]{9,}"),
    ("slack-token", "xoxa- xoxr-", "(?![a-z-]+$)[A-Za-z0-9-]{8,}"),
    ("stripe-key", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_", _ALNUM + "{12,}"),
    ("api-key", "sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or- sk-lf-", _URL_SAFE + "{20,}"),
    ("api-key", "sk-", f"(?<![_-]sk-){_ALNUM}{{20,}}"),
    ("api-key", "npm_ hf_ api_org_ gsk_ xai- r8_ pplx- pnu_ ntn_ rdme_ ico- p8e- pul- sbp_ CLOJARS_", _ALNUM + "{30,}"),
    ("api-key", "dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ lin_api_ rubygems_ sntryu_", _ALNUM + "{32,}"),
    ("api-key", "squ_ sqp_ sqa_ shippo_live_ shippo_test_ s-s4t2ud- s-s4t2af- dp.pt. dp.ct. dp.sa.", _ALNUM + "{40,}"),
    ("api-key", "sm_aat_ sm_pat_ sm_sat_", _ALNUM + "{16,}"),
    ("api-key", "pypi-Ag dckr_pat_ hvs. hvb. hvr. glsa_ sgp_ sb_secret_ tskey- lsv2_ tvly- figd_", _URL_SAFE + "{24,}"),
    ("api-key", "sq0atp- sq0csp- NRAK- NRII- NRJS- PMAK- xkeysib- tk-us- HRKU- sha256~ fo1_", _URL_SAFE + "{19,}"),
    (
        "api-key",
        "pscale_tkn_ pscale_oauth_ pscale_pw_ duffel_test_ duffel_live_ fio-u- tfp_ dnkey- ATATT3 dt0c01. dp.st.",
        r"[A-Za-z0-9_=.-]{32,}",
    ),
    ("api-key", "ops_eyJ sntrys_ glc_ fm1a_ fm1r_ fm2_ eyJrIjoi", rf"{_BASE64}{{32,}}=*(?:_{_BASE64}{{40,}})?"),
    ("api-key", "FLWSECK_TEST- FLWSECK- FLWPUBK_TEST-", f"{_ALNUM}{{12,}}(?:-X)?"),
    ("api-key", "SG.", rf"{_URL_SAFE}{{16,64}}\.{_URL_SAFE}{{30,}}"),
    ("api-key", "A3-", "[A-Z0-9]{6}-[A-Z0-9-]{11,12}(?:-[A-Z0-9]{5}){3}"),
    ("api-key", "API-", rf"[A-Z0-9]{{26,34}}(?!{_URL_SAFE})"),
    ("api-key", "key-", f"(?<![_-]key-)[0-9a-f]{{32}}(?!{_URL_SAFE})"),
    ("api-key", "v1.0-", f"{_HEX}{{24}}-{_HEX}{{146}}"),
    ("api-key", "pat. sat.", rf"{_URL_SAFE}{{22}}\.{_ALNUM}{{24}}\.{_ALNUM}{{20}}"),
    ("api-key", "dapi", rf"{_HEX}{{32}}(?:-[0-9])?(?!{_ALNUM})"),
    ("api-key", "pat", rf"{_ALNUM}{{14}}\.{_HEX}{{64}}"),
    ("api-key", "SK AC", f"{_HEX}{{32}}(?!{_ALNUM})"),
    ("api-key", "AP", f"[0-9A-F](?=[A-Z0-9]{{0,9}}[a-z]){_ALNUM}{{22,26}}+(?![A-Za-z0-9_+/=-])"),
    ("api-key", "LTAI", f"{_ALNUM}{{20}}(?!{_BASE64})"),
    ("api-key", "AKC cmVmd EZAK EZTK", f"{_ALNUM}{{54,70}}(?!{_BASE64})"),
    ("api-key", "EAAM EAAC", f"{_ALNUM}{{100,}}+(?!{_BASE64})"),
    ("api-key", "EAAA AQVN", f"(?!.{{0,56}}AAAA){_URL_SAFE}{{22,60}}+(?![A-Za-z0-9_+/=-])"),
    ("api-key", "4b1d", f"(?!{_HEX}{{38}}){_ALNUM}{{38}}(?!{_BASE64})"),
    ("api-key", "sl.", r"(?:u\.)?[A-Za-z0-9_=-]{130,}"),
    ("api-key", "s.", rf"(?={_ALNUM}{{0,23}}[0-9]){_ALNUM}{{24}}(?![\w(])"),
    (
        "api-key",
        "sc_ ext_ scauth_ authress_",
        rf"{_ALNUM}{{5,30}}\.{_ALNUM}{{4,6}}\.acc[_-][A-Za-z0-9-]{{10,32}}\.[A-Za-z0-9+/_=-]{{30,}}",
    ),
    ("jwt", "eyJ", rf"(?<![_-]eyJ){_URL_SAFE}{{8,}}+\.{_URL_SAFE}{{8,}}+(?:\.{_URL_SAFE}*+){{1,3}}(?<!\.)"),
    ("jwt", "ZXlK", rf"(?<![+/]ZXlK){_BASE64}{{48,}}=*"),
)
# These prefixes also start ordinary names, or lines of encoded data, so the rest must look generated.
_DOUBTFUL = frozenset(
    """s. AP glsa_ sgp_ sb_secret_ tskey- lsv2_ tvly- figd_ tk-us- fo1_ tfp_ dnkey- duffel_test_ duffel_live_
    pscale_oauth_ pscale_pw_ pscale_tkn_ dp.st. glc_ API- hvs. sk- sk-ant- sk-or- sk-proj- sk-admin- npm_""".split()
)

# (kind, text that a long word must hold, pattern). The group is the secret.
_INFIXED = (
    ("api-key", ".atlasv1.", rf"\b({_ALNUM}{{14}}\.atlasv1\.[A-Za-z0-9_=-]{{60,}})"),
    ("api-key", "_mmk", rf"\b({_ALNUM}{{6}}_{_ALNUM}{{29}}_mmk)\b"),
    ("api-key", "-us", r"\b([0-9a-z]{32}-us[0-9]{1,2})\b"),
    ("azure-key", "Q~", r"(?<![\w~.-])([\w~.]{3}[0-9]Q~[\w~.-]{31,34})(?![\w~-])"),
    ("token", ":A", rf"(?<![0-9])([0-9]{{5,16}}:A{_URL_SAFE}{{34}})(?!{_URL_SAFE})"),
    ("token", "|", rf"\b([0-9]{{15,16}}\|{_URL_SAFE}{{27,40}})"),
    ("webhook", "hooks.slack.com/", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/+]{20,})"),
    ("webhook", "/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/([\w/-]{40,})"),
    ("webhook", "/IncomingWebhook/", r"/IncomingWebhook/([0-9a-z]{32}/[\w/-]{36,})"),
    ("token", "softlayer.com/soap/", r"/soap/v3(?:\.1)?/([0-9a-z]{64})"),
)
_DISCORD_TOKEN = rf"(?<![\w.-])([MNO]{_URL_SAFE}{{23,27}}\.{_URL_SAFE}{{6}}\.{_URL_SAFE}{{27,40}})(?!{_URL_SAFE})"
_PEM_KEY = (
    r"-----BEGIN[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?=[^-]{0,200}?(?:[A-Za-z0-9+/]{16}|-Type:)|(?:\s|\\[rn])*+[\w+/=.]++(?:\n|\\n))"
    r"(?:[^-]++|-(?!----))*+-----END[A-Z0-9 ]{0,40}-----"
    r"|(?:(?:\s|\\[rn])++(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): \S++))++(?:\n[A-Za-z0-9+/]*+=++)?)"
)
_OTHER_KEYS = (
    r"Private-Lines: [0-9]+\s+([A-Za-z0-9+/=]{16,}+(?:\s+[A-Za-z0-9+/=]++(?=\s))*+)"
    r"|BEGIN SSH2 ENCRYPTED PRIVATE KEY ----\s+(?:Comment: [^\n]{0,200}\s+)?([A-Za-z0-9+/=]{16,}+(?:\s+[\w+/=]++)*+)"
)


class _Prefixes:
    """The table of prefixes, arranged so that a text need not be searched for each of them."""

    def __init__(self) -> None:
        self.rules = {prefix: (kind, rest) for kind, prefixes, rest in _PREFIXED for prefix in prefixes.split()}
        # A prefix either runs on into the token, or has a head that a separator ends, as "ghp" in "ghp_".
        self._run_on = [prefix for prefix in self.rules if prefix.isalnum()]
        self._run_on_starts = {prefix[:2] for prefix in self._run_on}
        self._by_head: dict[str, list[str]] = {}
        for prefix in self.rules:
            self._by_head.setdefault(words_of(prefix)[0], []).append(prefix)

    def present_in(self, long_words: str) -> list[str]:
        """The prefixes that start a word, unlike the "s." in "os.path"."""
        present: set[str] = set()
        for word in set(words_of(long_words.replace("%3D", " "))):
            if word in self._by_head:
                present.update(prefix for prefix in self._by_head[word] if prefix in long_words)
            if word[:2] in self._run_on_starts and (len(word) > 10 or not word.islower()):
                present.update(filter(word.startswith, self._run_on))
        return sorted(present)


_prefixes = cache(_Prefixes)


def find(text: Text) -> list[Span]:
    spans = list(_private_keys(text.written)) if "private" in text.lowered else []
    if text.long_words:
        for prefix in _prefixes().present_in(text.long_text):
            spans += _prefixed(text, prefix)
        for kind, hint, pattern in _INFIXED:
            if hint in text.long_text:
                spans += _infixed(text, kind, hint, pattern)
        if any(_has_discord_lengths(word) for word in text.long_words.values() if len(word) > 58):
            spans += _infixed(text, "token", ".", _DISCORD_TOKEN)
    return spans


def _private_keys(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        for match in re.finditer(_PEM_KEY, text):
            if not ("..." in match[0] or "XXXX" in match[0]) or values.is_random(match[0]):
                yield *match.span(), "private-key"
    if "Private-Lines:" in text or "BEGIN SSH2" in text:
        for match in re.finditer(_OTHER_KEYS, text):
            yield *match.span(match.lastindex or 0), "private-key"


def _prefixed(text: Text, prefix: str) -> Iterator[Span]:
    kind, rest = _prefixes().rules[prefix]
    pattern = re.compile(f"(?:(?<!{_ALNUM})|(?<=%3D)){re.escape(prefix)}({rest})")
    # Some prefixes turn up by chance in encoded data, such as a certificate or an image.
    may_be_chance = prefix.isalnum() and (kind == "api-key" or prefix == "ZXlK")
    for offset, word in text.long_words.items():
        for match in pattern.finditer(word) if prefix in word else ():
            if _is_stand_in(match[1]) or (prefix in _DOUBTFUL and not values.is_random(match[1])):
                continue
            if not (may_be_chance and _continues_encoded_data(text.written, offset + match.start())):
                yield offset + match.start(), offset + match.end(), kind


def _continues_encoded_data(text: str, start: int) -> bool:
    before = text[max(0, start - 41) : start]
    return before.endswith(("+", "/", "\n")) and bool(re.fullmatch(_BASE64 + "{40}.", before, re.DOTALL))


def _infixed(text: Text, kind: str, hint: str, pattern: str) -> Iterator[Span]:
    for offset, word in text.long_words.items():
        for match in re.finditer(pattern, word) if hint in word and len(word) > 34 else ():
            if values.is_random(match[1]) and not _is_stand_in(match[1]):
                yield offset + match.start(1), offset + match.end(1), kind


def _has_discord_lengths(word: str) -> bool:
    """Such a token has no fixed text, only three parts of known lengths."""
    parts = word.rstrip(".").rsplit(".", 2)
    return len(parts) == 3 and len(parts[0]) >= 24 and len(parts[1]) == 6 and len(parts[2]) >= 27


def _is_stand_in(value: str) -> bool:
    lowered = value.lower()
    return "xxxxxxxx" in lowered or "your_" in lowered or "your-" in lowered
