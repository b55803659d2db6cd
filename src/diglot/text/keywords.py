"""A scorer that rewards the user's names and terms.

The reward is lent letter by letter, so that a name survives in the beam while Whisper doubts it, and is taken
back if the name is not finished. It is bounded, so a name that sounds unlike the speech cannot win.
"""

import math
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from diglot.text.folding import is_unspaced
from diglot.text.pieces import Pieces
from diglot.whisper.model import Integers
from diglot.whisper.search import Scorer

# Chosen on the tuning clips. The longer the list, the less likely is each of its names.
_REWARD, _PER_LOG_COUNT, _MOST = 8.9, 0.53, 7.5
_COMMON, _RARE = 7.0, 16.0  # Whisper needs no help with a common word, and help would plant it
_SHORT, _LONG = 1, 6  # bytes: a short word sounds like too many others
_PHRASE = 1.5  # how much more several words may earn than one
_AGAIN = 0.3  # of the reward; Whisper copies a name that it has written, and a full one would pay for a loop
_EARLY = 0.8  # the power of its share of a keyword by which a beginning is credited
_LONGEST_TOKEN = 16
_REMEMBERED = 2**15


class Match(NamedTuple):
    text: str = ""  # the beginning of a keyword
    kept: float = 0.0  # the reward of a shorter keyword that it starts with
    last: str = " "  # the latest character
    pending: bytes = b""
    said: frozenset[str] = frozenset()  # the keywords so far


class Keywords(Scorer):
    def __init__(self, terms: Sequence[str], pieces: Pieces) -> None:
        self._pieces = pieces
        self._most = min(_MOST, _REWARD - _PER_LOG_COUNT * math.log(len(terms)))
        self._rewards: dict[str, float] = {}
        for term in (part for whole in terms for part in _parts(unicodedata.normalize("NFC", whole))):
            if reward := min(_PHRASE * self._most, sum(map(self._reward, term.split()))):
                self._rewards |= dict.fromkeys(_spellings(term), reward)
        self._sorted = sorted(self._rewards)
        self._credit: Callable[[str], float] = lru_cache(_REMEMBERED)(self._find_credit)
        self._next: Callable[[str, bytes, bool], Integers] = lru_cache(_REMEMBERED)(self._find_next)

    def start(self) -> Match:
        return Match()

    def advance(self, state: Match, token: int) -> tuple[float, Match]:
        characters, pending = self._pieces.text(state.pending, token)
        text, kept, last, _, said = state
        gain = -kept - self.on_credit(state)
        for character in characters:
            if (parted := _parts_words(last, character)) and text in self._rewards:
                kept, said = max(kept, self._rewards[text] * (_AGAIN if text in said else 1)), said | {text}
            if text and token != self._pieces.vocabulary.end and self._credit(text + character):
                text += character
            else:
                gain, kept = gain + kept, 0.0
                text = character if parted and self._credit(character) else ""
            last = character
        after = Match(text, kept, last, pending, said)
        return gain + kept + self.on_credit(after), after

    def on_credit(self, state: Match) -> float:
        return max(0.0, self._credit(state.text) - state.kept) if state.text else 0.0

    def favoured(self, state: Match) -> Integers:
        starting = self._next("", state.pending, _parts_words(state.last, "a"))
        return np.union1d(self._next(state.text, state.pending, True), starting) if state.text else starting

    def _reward(self, word: str) -> float:
        rarity = min(
            self._pieces.rarity(f" {spelling}") for spelling in {word, _if_token(word, self._pieces)}
        )
        shares = (rarity - _COMMON) / (_RARE - _COMMON), (len(word.encode()) - _SHORT) / (_LONG - _SHORT)
        return self._most * min(1.0, max(0.0, min(shares)))

    def _beginning_with(self, text: str) -> list[str]:
        return self._sorted[bisect_left(self._sorted, text) : bisect_left(self._sorted, text + "\U0010ffff")]

    def _find_credit(self, text: str) -> float:
        terms = self._beginning_with(text)
        return max((self._rewards[term] * (len(text) / len(term)) ** _EARLY for term in terms), default=0.0)

    def _find_next(self, text: str, pending: bytes, unspaced: bool) -> Integers:
        """The tokens that go on from `text` to a keyword. A first one needs a space unless `unspaced`."""
        rests = [term[len(text) :] for term in self._beginning_with(text)]
        if not text:
            rests = [f" {rest}" for rest in rests] + [
                rest for rest in rests if unspaced or is_unspaced(rest[0])
            ]
        spelled = {rest.encode()[: len(pending) + _LONGEST_TOKEN] for rest in rests}
        pieces = {
            data[len(pending) : end]
            for data in spelled
            if data.startswith(pending)
            for end in range(len(pending) + 1, len(data) + 1)
        }
        tokens = self._pieces.tokens
        return np.array(sorted(tokens[piece] for piece in pieces if piece in tokens), np.int64)


class Together(Scorer):
    """Keywords beside a scorer that lends nothing."""

    def __init__(self, keywords: Keywords, other: Scorer) -> None:
        self._keywords, self._other = keywords, other

    def start(self) -> tuple[Match, Any]:
        return self._keywords.start(), self._other.start()

    def advance(self, state: tuple[Match, Any], token: int) -> tuple[float, tuple[Match, Any]]:
        (reward, match), (gain, other) = (
            self._keywords.advance(state[0], token),
            self._other.advance(state[1], token),
        )
        return reward + gain, (match, other)

    def on_credit(self, state: tuple[Match, Any]) -> float:
        return self._keywords.on_credit(state[0])

    def favoured(self, state: tuple[Match, Any]) -> Integers:
        return self._keywords.favoured(state[0])


def _parts(term: str) -> Iterator[str]:
    """The term, and the names in it: a surname is often said alone."""
    yield term
    if " " in term:
        yield from (word.strip(',;:()"') for word in term.split() if word[0].isupper() and len(word) > 3)


def _spellings(term: str) -> set[str]:
    """As given, and as it would start a sentence. A list in one letter case may be hiding names."""
    found = {term, term[0].upper() + term[1:]}
    if term.isupper() or term.islower():
        found.add(term.title())
    return found | {spelling.replace("’", "'") for spelling in found}


def _if_token(word: str, pieces: Pieces) -> str:
    """In lower case if Whisper has that as one token, for then it is also an everyday word."""
    return word.lower() if f" {word.lower()}".encode() in pieces.tokens else word


@cache
def _is_attached(character: str) -> bool:
    """Whether it makes one word with a neighbour of its kind. Korean joins particles to any name."""
    letter = unicodedata.category(character)[0] in "LMN"
    return letter and not is_unspaced(character) and not "가" <= character <= "힣"


def _parts_words(before: str, after: str) -> bool:
    return not (_is_attached(before) and _is_attached(after))
