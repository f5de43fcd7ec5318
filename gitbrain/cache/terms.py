"""How text becomes search terms. FTS5 then splits on punctuation and stems."""

import functools
import re
import sqlite3
import unicodedata
from _thread import allocate_lock  # threading's own, without the millisecond that it takes to load
from collections.abc import Collection, Iterable, Iterator
from operator import or_
from typing import NamedTuple

from gitbrain.base.text import fold

TOKENIZER = "porter unicode61 remove_diacritics 0 categories 'L* N* M* Co'"
MAX_QUERY_CHARACTERS = 10_000
_LONG_FROM = 20
"""A query of more distinct words than this is a report or a log, and no memory is expected to hold them all."""
_OPENING_WORDS, _OPENING_REPEATS = 8, 2
_MOST_REPEATS = 9

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can
    could did do does doing each for from had has have having he her here hers him his how i if in into is
    it its just me more most my no nor not of on once only or other our ours own same she should so some
    such than that the their theirs them then there these they this those through to too very was we were
    what when where which while who whom why will with would you your yours""".split()
)

# Patterns are compiled on first use: a plain English query needs few of them.
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]"  # noqa: E501
_HUMP = r"[A-Z](?:(?<=[a-z0-9].)|(?<=[A-Z].)(?=[a-z]{2}))"
_PREFIXES = ("re", "pre", "de", "un", "non", "sub", "e")
_ENDINGS = """e y s ed ing er ies ly al ally able ible ability ibility ance ence ancy ency ant ent ment ness ful ous ive
    ity ism ic ical ion ation ational ator ate ated ating ative ize ized izing izer ization ication""".split()
_LANGUAGE = r"(?<![\w+])([A-Za-z])(\+\+|#)(?![A-Za-z+#])"


_MOST_STEMS = 200_000
_stems: dict[str, str] = {}
_stemming = allocate_lock()


class Unfinished(str):
    """A query whose last word is still being typed."""


class Query(NamedTuple):
    terms: dict[str, int]
    """Each phrase to look for, with a bit for every word of the query that a match accounts for."""
    all_words: int
    """The bits of all the query's words."""
    stress: dict[str, float] | None = None
    """For a long query: how much it dwells on each term, from 1 up."""


def index_text(text: str) -> str:
    """The text as FTS5 should see it: identifiers both split and whole, unspaced scripts by character."""
    text = _spell_out(text)
    if not text.isascii():
        text = re.sub(_UNSPACED, r" \g<0> ", text)
    # OAuth2 is also OAuth, and re-index is also reindex.
    text += "".join([f" {word}" for word in _other_spellings(text)])
    # Mark each camelCase hump with \0. re.split returns a hump's capital as its own piece, so pairs are rejoined.
    first, *pieces = re.split(f"({_HUMP})", text)
    if not pieces:
        return text.casefold()
    marked = "\0".join([first, *map(str.__add__, pieces[::2], pieces[1::2])])
    humped = " ".join([chunk for chunk in marked.split() if "\0" in chunk])
    whole = " ".join([word for word in re.findall("[A-Za-z0-9\0]+", humped) if "\0" in word])
    return f"{marked.replace(chr(0), ' ')} {whole.replace(chr(0), '')}".casefold()


def _other_spellings(text: str) -> Iterator[str]:
    for match in re.finditer(r"[0-9](?<=[A-Za-z]{3}[0-9])[0-9]{0,2}(?![0-9A-Za-z])|-(?<=[ebn]-)(?=[a-z]{3})", text):
        before = re.split("[^A-Za-z0-9]", text[max(0, match.start() - 20) : match.start()])[-1]
        if match[0] != "-" and before.isalpha():
            yield before
        elif before.lower() in _PREFIXES:
            yield before + _split(text[match.end() : match.end() + 30])[0]


def words(text: str) -> list[str]:
    return _split(index_text(text))


def whole_words(text: str) -> list[str]:
    """Quicker than `words`, where identifiers need not be split."""
    return _split(text.lower()) if text.isascii() else words(text)


def in_sequence(text: str) -> str:
    """The words of a path or a command in the order of the index, less the spellings that it adds at the end."""
    return " ".join(_split(re.sub(_HUMP, r" \g<0>", _spell_out(text)).casefold()))


def gist(text: str) -> set[str]:
    """The stems of the words that carry meaning. Numbers count as equal, since they are what corrections change."""
    return gists([text])[0]


def gists(texts: Iterable[str]) -> list[set[str]]:
    """The same for many texts, with one call to the stemmer."""
    kept = [{"0" if word.isdigit() else word for word in words(text)} - STOP_WORDS for text in texts]
    stem_of = stems(set().union(*kept))
    return [{stem_of[word] for word in some} for some in kept]


def stems(some: Collection[str]) -> dict[str, str]:
    """Each word's stem, as FTS5 has it in the index."""
    with _stemming:
        if len(_stems) > _MOST_STEMS:
            _stems.clear()
        if new := [word for word in some if word not in _stems]:
            stemmer = _stemmer()
            stemmer.executemany("INSERT INTO words(rowid, word) VALUES (?, ?)", enumerate(new))
            found = dict(stemmer.execute("SELECT doc, term FROM terms"))
            stemmer.rollback()
            _stems.update((word, found.get(place, word)) for place, word in enumerate(new))
        return {word: _stems[word] for word in some}


@functools.cache
def _stemmer() -> sqlite3.Connection:
    """FTS5 offers its stemmer only through an index, so words are put into one that is never committed."""
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.execute(f"""CREATE VIRTUAL TABLE words USING fts5(word, tokenize="{TOKENIZER}", content='', columnsize=0)""")
    db.execute("CREATE VIRTUAL TABLE terms USING fts5vocab(words, instance)")
    return db


@functools.lru_cache(8, typed=True)
def parse_query(text: str) -> Query:
    """Turn any text into terms. Nothing in it is syntax."""
    if isinstance(text, Unfinished):
        return _with_completions(str(text[:MAX_QUERY_CHARACTERS]))
    text = text[:MAX_QUERY_CHARACTERS]
    chunks = _spell_out(text).split()
    # In "who owns IT", the capitals say that it is no stop word.
    acronyms = {word.lower() for word in re.findall(r"\b[A-Z]{2,}\b", text) if not text.isupper()}
    return _query(chunks, STOP_WORDS - (acronyms - {"and", "or", "not"})) or _query(chunks, frozenset()) or Query({}, 0)


def _with_completions(text: str) -> Query:
    """The last word also matches as a prefix, and as the stem that it will have once it has its ending."""
    query, last = parse_query(text), re.search(r"\w{1,40}\Z", text)
    if query.stress or not last or not (typed := "".join(_split(in_sequence(last[0]))[-1:])):
        return query
    bit = query.terms.get(typed) or query.all_words + 1
    endings = (ending[cut:] for ending in _ENDINGS for cut in range(len(ending)) if typed.endswith(ending[:cut]))
    whole = {typed + ending for ending in [*endings, f"{typed[-1]}ing"]}
    shorter = {stem: word for word, stem in sorted(stems(whole).items()) if not stem.startswith(typed)}
    return Query(query.terms | dict.fromkeys([f"{typed}*", *shorter.values()], bit), query.all_words | bit)


def _query(chunks: list[str], skipped: frozenset[str]) -> Query | None:
    bits: dict[str, int] = {}
    terms: dict[str, int] = {}
    said: list[str] = []

    def add(phrase: str, parts: list[str]) -> None:
        covers = sum(bits.setdefault(part, 1 << len(bits)) for part in dict.fromkeys(parts) if part not in skipped)
        if phrase not in skipped:
            terms[phrase] = terms.get(phrase, 0) | covers
            if covers:
                said.append(phrase)

    for chunk in chunks:
        if not chunk.isascii():
            for run in re.findall(_UNSPACED + "+", chunk):
                for start in range(max(1, len(run) - 1)):
                    pair = " ".join(run[start : start + 2])
                    add(pair, [pair])
            chunk = re.sub(_UNSPACED, " ", chunk)
        sequence = []
        found = _split(chunk)
        if len(found) > 1 and all(map(str.isdigit, found)):
            # 3.11 is one word. Its parts alone make a loose match.
            terms |= {part: terms.get(part, 0) for part in found}
            add(" ".join(found), [" ".join(found)])
            continue
        for word in found:
            parts = [word] if word.islower() and word.isascii() else re.sub(_HUMP, r" \g<0>", word).casefold().split()
            for part in parts if parts != [word.casefold()] else ():
                add(part, [part])
            add(word.casefold(), parts)
            sequence += parts
        if len(found) > 1:
            # ADR-016 or src/a.py: the exact sequence beats the same words apart.
            add(" ".join(sequence), [])
    if len(bits) > _LONG_FROM:
        return _long_query(said, terms)
    return Query(terms, sum(bits.values())) if bits else None


def _long_query(said: list[str], covers: dict[str, int]) -> Query:
    """One term for each stem, stressed by how often it is said. A report's opening words are its subject."""
    stem_of = stems([phrase for phrase in covers if " " not in phrase])
    first_spelling: dict[str, str] = {}
    terms: dict[str, int] = {}
    repeats: dict[str, int] = {}
    for place, phrase in enumerate(said):
        term = first_spelling.setdefault(stem_of.get(phrase, phrase), phrase)
        terms[term] = terms.get(term, 0) | covers[phrase]
        repeats[term] = repeats.get(term, _OPENING_REPEATS if place < _OPENING_WORDS else 0) + 1
    stress = {term: count * _MOST_REPEATS / (count + _MOST_REPEATS - 1) for term, count in repeats.items()}
    return Query(terms, functools.reduce(or_, terms.values()), stress)


def _spell_out(text: str) -> str:
    """Keep what punctuation would destroy: don't is one word, and C++ is not C."""
    text = fold(text)
    if "'" in text:
        text = re.sub(r"'(?<=\w')(?:s\b|(?=(?:t|d|m|ll|re|ve)\b))", "", text)
    if "," in text:
        text = re.sub(r",(?<=[0-9],)(?=[0-9]{3}(?![0-9]))", "", text)
    if "++" in text or "#" in text:
        text = re.sub(_LANGUAGE, lambda m: m[1].lower() + ("sharp " if m[2] == "#" else "plusplus "), text)
    return text


def _split(text: str) -> list[str]:
    if text.isascii():
        return re.findall("[A-Za-z0-9]+", text)
    # \w leaves out the vowel signs of Indic scripts, which the tokenizer keeps.
    return "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in text).split()
