"""The parts of a file that a memory speaks of: what it names, or else the lines that hold its rare words."""

import re
from collections import Counter
from collections.abc import Iterable

from gitbrain.cache.terms import STOP_WORDS
from gitbrain.projects.drift.blocks import COMMENT_MARKS, Outline
from gitbrain.projects.drift.definitions import Definition, definitions, is_code

_MOST_PARTS, _MOST_NAMESAKES, _MOST_LINES = 8, 6, 3
_MOST_WEIGHED = 200
_SHORT_BLOCK = 3
_MOST_TEXT, _WIDTH = 4000, 300
_STEM = 5
_NUMBER = r"(?<![\w.])\d+(?:\.\d+)*"
_NAME = r"[^\W\d][\w$]*(?:-[\w$]+)*"


class _Said:
    """A memory's title, or the rest of it."""

    def __init__(self, text: str) -> None:
        words = re.findall(_NAME, text)
        as_code = re.findall(rf"`([^`\n]+)`|({_NAME})[?!]?\(|({_NAME}(?:(?:\.|::|#){_NAME})+)", text)
        self.names = {name for found in as_code for name in re.findall(_NAME, " ".join(found))}
        """The words that are spelled as only a name is."""
        self.names |= {word for word in words if re.search(r"_|\w[A-Z]", word)}
        self.names |= set(re.findall(r"(?<=[a-z,] )[A-Z]\w+", text))
        self.first = next((word for word in words if word not in ("The", "A", "In")), "")
        self.plain = {word for word in words if word.lower() not in STOP_WORDS}
        runs = ("".join(words[start : start + size]) for size in (2, 3, 4) for start in range(len(words) - size + 1))
        self.phrases = set(map(_key, runs))

    def has_name(self, name: str) -> bool:
        return name in self.names or name.rpartition(".")[2] in self.names

    def has_words_of(self, name: str, *, in_any_case: bool) -> bool:
        if _key(name) in self.phrases or name in self.plain or name == self.first.lower() not in STOP_WORDS:
            return True
        return in_any_case and _key(name.rpartition(".")[2]) in map(_key, self.plain)


def parts_of(path: str, outline: Outline, title: str, rest: str) -> list[tuple[str, int]]:
    """Each part's name, and the place of the line that opens it."""
    # The file's own name says nothing of a part of it.
    unsaid = rf"\w+://\S+|[\w./-]*{re.escape(path.rpartition('/')[2])}\b"
    title, rest = (re.sub(unsaid, " ", text[:_MOST_TEXT]) for text in (title, rest))
    text, defined = f"{title}\n{rest}", list(definitions(path, outline))
    stems, numbers = _stems(text), set(re.findall(_NUMBER, text))
    named = _named(defined, outline, _Said(title), _Said(rest), is_code(path))
    words = _words(text)
    chosen = [one for name in dict.fromkeys(one.name for one in named) for one in _meant(name, named, outline, words)]
    bodies = [outline.extent(one.place) for one in chosen[:_MOST_WEIGHED] if one.is_function]
    chosen = [one for one in chosen if one.is_declared or not any(one.place in body for body in bodies)]
    # A class or a section that is named with one of its members only says which member is meant.
    owners = {word for one in chosen[:_MOST_WEIGHED] for word in _around(outline, one) - _words(one.name)}
    chosen = [one for one in chosen if not _words(one.name) <= owners] or chosen[-1:]
    blocks, names = [outline.extent(one.place) for one in chosen], {one.name for one in chosen}
    for one in defined if numbers else ():
        # A setting that has the memory's number, and a word of it: MAX_RETRIES = 3.
        line, is_inside = outline.lines[one.place][:_WIDTH], any(one.place in block for block in blocks)
        if not one.is_declared and not numbers.isdisjoint(re.findall(_NUMBER, line)):
            has_word = one.name not in names and not stems.isdisjoint(_stems(one.name))
            if (has_word and not is_inside) if is_code(path) else (has_word or is_inside):
                chosen.append(one)
    places = {one.place: one.name for one in chosen}
    parts = [
        (name, place)
        for place, name in list(places.items())[:_MOST_WEIGHED]
        if not any(other > place and other in outline.extent(place) for other in places)
    ]
    return parts[:_MOST_PARTS] or _lines_with_rare_words(outline, stems | numbers, _Said(text), is_code(path))


def _named(defined: list[Definition], outline: Outline, title: _Said, rest: _Said, in_code: bool) -> list[Definition]:
    """What the title names comes before what the rest does, which may only be mentioned."""

    def is_prominent(one: Definition) -> bool:
        return not in_code or one.is_declared or one.name.isupper() or not outline.indent(one.place)

    def is_titled(one: Definition) -> bool:
        return title.has_name(one.name) or (one.name == title.first and is_prominent(one))

    first, later = list(filter(is_titled, defined)), [one for one in defined if rest.has_name(one.name)]
    by_words = [one for one in defined if is_prominent(one) and title.has_words_of(one.name, in_any_case=not in_code)]
    if not in_code:
        spelled = first or later
        blocks = [outline.extent(one.place) for one in spelled[:_MOST_WEIGHED]]
        inside = [one for one in by_words + later if any(one.place in block[1:] for block in blocks)]
        is_container = all(one.is_declared or len(block) > 1 for one, block in zip(spelled, blocks, strict=False))
        return spelled + (inside if is_container else []) if spelled else by_words
    if any(map(is_prominent, first)):
        constants = (one for one in later if not one.is_declared and is_prominent(one))
        return first + [one for one in constants if len(outline.extent(one.place)) <= _SHORT_BLOCK]
    return first + ([one for one in later if is_prominent(one)] or by_words or later)


def _meant(name: str, named: list[Definition], outline: Outline, words: set[str]) -> list[Definition]:
    """Of a name's definitions, those whose surroundings the memory speaks of most, and has least left unsaid of."""

    def fit(one: Definition) -> tuple[int, int, int]:
        around, value = _around(outline, one), set() if one.is_declared else _words(outline.lines[one.place])
        return len(around & words), len(value & words), -len(around - words) if around & words else 0

    found = list(dict.fromkeys(one for one in named if one.name == name))
    found = [one for one in found if one.is_declared] or found
    if 1 < len(found) <= _MOST_WEIGHED:
        best = max(fits := list(map(fit, found)))
        found = [one for one, its in zip(found, fits, strict=True) if its == best]
    return found if len(found) <= _MOST_NAMESAKES else []


def _around(outline: Outline, one: Definition) -> set[str]:
    """The names of the blocks that it is in, and a Go method's receiver."""
    parents = (re.sub(r"(?<=\w)<[^>]*>", "", line.strip()) for line in outline.parents(one.place))
    parents = (re.split(r"\(|: |\b(?:extends|implements)\b|\s<", line)[0] for line in parents)
    return _words(" ".join([*parents, *re.findall(r"^func \(([^)]*)", outline.lines[one.place])]))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text[:_MOST_TEXT].lower()))


def _lines_with_rare_words(outline: Outline, words: set[str], said: _Said, in_code: bool) -> list[tuple[str, int]]:
    """A line of settings has fewer words than one of code, so its number or its value is enough."""
    held: dict[int, set[str]] = {}
    for place, whole in enumerate(outline.lines):
        line = whole[:_WIDTH]
        if outline.is_prose or not line.lstrip().startswith(COMMENT_MARKS):
            on_it = re.findall(_NAME, line)
            is_setting = not (in_code or outline.is_prose) and len(on_it) == 2
            exact = said.names.intersection(on_it) | said.plain.intersection(on_it[1:] if is_setting else ())
            held[place] = (words & (_stems(line) | set(re.findall(_NUMBER, line)))) | {f"`{name}" for name in exact}
    counts = Counter(word for found in held.values() for word in found)
    most = max(_MOST_LINES, len(held) // 100)
    scores = {place: sum(_worth(word) for word in found if counts[word] <= most) for place, found in held.items()}
    best = max(scores.values(), default=0)
    places = [place for place, score in scores.items() if score == best >= (3 if in_code or outline.is_prose else 2)][
        :_MOST_LINES
    ]
    return [(name, place) for place in places if (name := _telling_name(outline.lines[place][:_WIDTH], words))]


def _worth(word: str) -> int:
    """A name or a number says more than a word."""
    return 1 if word[0].isalpha() or len(word) == 1 else 2


def _telling_name(line: str, words: set[str]) -> str | None:
    names = re.findall(r"[^\W\d]\w{0,39}", line) or re.findall(r"\d{1,40}", line)
    return max(names, key=lambda name: len(words & _stems(name)), default=None)


def _stems(text: str) -> set[str]:
    words: Iterable[str] = map(str.lower, re.findall(r"[A-Z]{3,}(?![a-z])|[^\W\d_][^\W\d_A-Z]{2,}", text))
    return {word.removesuffix("s")[:_STEM] for word in words if word not in STOP_WORDS}


def _key(name: str) -> str:
    """The same for pool_size, poolSize and "pool size"."""
    return re.sub(r"[\W_]", "", name).lower()
