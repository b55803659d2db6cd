"""Where a line may break, and how much each break hurts the reader."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import regex
from wcwidth import wcwidth

from diglot.formats.characters import UNSPACED
from diglot.formats.subtitles.function_words import ABBREVIATIONS, function_words

# Costs, from the best break to the worst.
SENTENCE, CLAUSE, BEFORE_CONJUNCTION, BEFORE_PHRASE, PLAIN, IN_PHRASE, IN_WORD = 0, 2, 4, 7, 11, 50, 100

# Unicode's line-breaking classes that may not start a line (closing marks, small kana) or end one.
_NO_START = regex.compile(
    r"[\p{lb=CL}\p{lb=CP}\p{lb=EX}\p{lb=IS}\p{lb=NS}\p{lb=CJ}\p{lb=IN}\p{Pf}\p{M}%％ๆฯะาำ]"
)
_NO_END = regex.compile(r"[\p{lb=OP}\p{Pi}เแโใไ]")
_CLOSERS = "\"'”’»」』)）]】》"
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_AFTER_WIDE_MARK = regex.compile(r"[。！？，、；：…။។\u200b་]")
_MODELS = (
    ("thai", r"\p{Thai}"),
    ("japanese", r"[\p{Hiragana}\p{Katakana}]"),
    ("simplified_chinese", r"\p{Han}"),
)


class Piece(NamedTuple):
    """Text that stays on one line, as offsets, and the cost of a break after it."""

    start: int
    end: int
    cost: int


_character_width = lru_cache(maxsize=None)(wcwidth)


def width(text: str) -> int:
    """In columns: two for a wide character, none for a combining mark."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


@cache
def _phrase_model(name: str) -> Any:
    import budoux

    return getattr(budoux, f"load_default_{name}_parser")()


def _phrase_ends(token: str, language: str) -> Iterator[int]:
    """Offsets between the phrases of text that has no spaces."""
    yield from (mark.end() for mark in _AFTER_WIDE_MARK.finditer(token))
    name = next((name for name, script in _MODELS if regex.search(script, token)), None)
    if name == "simplified_chinese" and language.startswith(("ja", "zh-Hant", "zh-TW", "zh-HK", "yue")):
        name = "japanese" if language.startswith("ja") else "traditional_chinese"
    if name:
        for end in accumulate(map(len, _phrase_model(name).parse(token))):
            if _UNSPACED.search(token[end - 1 : end + 1]):  # not inside a Latin word or a number
                yield end


def _may_break(text: str, end: int, start: int) -> bool:
    """Whether a line may end before `end` and the next begin at `start`."""
    if text[end:start] == " " and text[start : start + 2][-1].isalnum() and text[end - 2 : end - 1].isalnum():
        return True  # a mark that clings to a word is on its right side, whichever way its quotes face
    return not (_NO_END.match(text, end - 1) or _NO_START.match(text, start))


def _spans(text: str, language: str) -> list[tuple[int, int]]:
    """Words, or phrases where there are no spaces. Punctuation stays with what it opens or closes."""
    spans: list[tuple[int, int]] = []
    for token in regex.finditer(r"[^ ]+", text):
        inner = _phrase_ends(token[0], language) if _UNSPACED.search(token[0]) else ()
        for start, end in pairwise(token.start() + offset for offset in sorted({0, *inner, len(token[0])})):
            if spans and not _may_break(text, spans[-1][1], start):
                start = spans.pop()[0]
            spans.append((start, end))
    return spans


@lru_cache(maxsize=65536)
def _cost(before: str, after: str, language: str) -> int:
    mark = before.rstrip(_CLOSERS + " \xa0\u202f")[-1:]
    word, following = before.lower().lstrip("¿¡(«“\"'"), after.lower()
    if mark == "." and (word[:-1] in ABBREVIATIONS or (len(word) == 2 and before[0].isupper())):
        return IN_PHRASE
    if mark and mark in ".?!…。？！؟।။។":
        if after[0].islower():
            return PLAIN if "." in word.strip(".") else CLAUSE  # "Ph.D. from" goes on
        return SENTENCE
    if (mark and mark in ",;:–—，、；：،؛") or after[0] in "¿¡(«“（「":
        return CLAUSE
    conjunctions, leaders = function_words(language)
    if word in leaders or word in conjunctions or word[-1:].isdigit() or before in ("-", "–"):
        return IN_PHRASE
    if after[0] in "的了们們":  # Chinese particles lean on what precedes them
        return IN_PHRASE
    if following in conjunctions:
        return BEFORE_CONJUNCTION
    if before[0].isupper() and after[0].isupper():
        return IN_PHRASE - 1  # probably one name
    return BEFORE_PHRASE if following in leaders else PLAIN


def _fragments(text: str, piece: Piece, line_length: int) -> Iterator[Piece]:
    """A piece too wide for any line, in whole characters."""
    start = piece.start
    for character in regex.compile(r"\X").finditer(text, piece.start, piece.end):
        at = character.start()
        full = width(text[start : character.end()]) > line_length
        if at > start and text[at - 1] == " ":
            yield Piece(start, at - 1, IN_WORD)
            start = at
        elif at > start and character[0] != " " and (full or _may_break(text, at, at)):
            yield Piece(start, at, IN_PHRASE if text[at - 1] in "-/" else IN_WORD)
            start = at
    yield Piece(start, piece.end, piece.cost)


def pieces_of(text: str, language: str | None, line_length: int) -> list[Piece]:
    """Cut a line of text, with single spaces, at every place where it may break."""
    language = language or ""
    spans = _spans(text, language)
    words = [text[start:end] for start, end in spans]
    costs = [*(_cost(before, after, language) for before, after in pairwise(words)), SENTENCE]
    pieces: list[Piece] = []
    for (start, end), word, cost in zip(spans, words, costs, strict=False):
        if cost == PLAIN and text[end] == " " and _UNSPACED.match(word[-1]):
            cost = CLAUSE  # where words have no spaces between them, a space is punctuation
        piece = Piece(start, end, cost)
        pieces += _fragments(text, piece, line_length) if width(word) > line_length else [piece]
    return pieces
