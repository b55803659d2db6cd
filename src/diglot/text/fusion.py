"""Mixtures of words as a scorer of Whisper's tokens.

Whisper has a language model of its own, and a plain sum would count twice that a text is long or its words
are rare. So a word earns its log-probability less what such a word usually costs, which is nothing on
average. Letter case and punctuation are left to Whisper.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from diglot.text.folding import STOP, fold, one_number
from diglot.text.pieces import Pieces, token_rarity
from diglot.text.predictor import LEAST, LONGEST_WORD, History, Rater, followed_by, is_aside
from diglot.whisper.search import Scorer

# Fitted to the choices that the search faced on the tuning clips.
_LETTER_WORTH = 1.15  # times the usual cost of a letter
_RARITY_WORTH = 0.23
_FLOOR, _FORGIVEN = -5.0, 0.4  # this share of a loss beyond the floor, or foreign names would be bent

_ASIDE = -1.0
_CHANGE = 0.1  # the chance that the next sentence is of any condition
_OUT_OF_THE_RACE = 1e-3
_REMEMBERED = 2**13

Shares = tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Costs:
    """Nats for a letter or a space of the user's text."""

    usual: float  # by the mixture, on held-back text
    blind: float  # by how common each letter is
    rarity: float  # by `Pieces.rarity`


class State(NamedTuple):
    history: History
    shares: Shares  # how likely each contender is, given the words so far
    letters: str = ""  # of the unfinished word
    paid: float = 0.0  # for those letters
    pending: bytes = b""  # of the unfinished character


class Fusion(Scorer):
    """With several contenders this is their parallel decoding, done in one search.

    Each hypothesis is scored under all of them, and the best soon has all the say. `new_words` scales the
    probability of words that the text lacks.
    """

    def __init__(
        self, contenders: Sequence[Rater], costs: Costs, weight: float, new_words: float, pieces: Pieces
    ) -> None:
        self._contenders, self._costs, self._weight, self._pieces = contenders, costs, weight, pieces
        self._new_words = new_words
        self._ended: Callable[[History, Shares, str], tuple[float, History, Shares]]
        self._ended = lru_cache(_REMEMBERED)(self._end_word)  # alike for most candidates of one beam

    def start(self) -> State:
        return State((STOP,), (1 / len(self._contenders),) * len(self._contenders))

    def advance(self, state: State, token: int) -> tuple[float, State]:
        text, pending = self._pieces.text(state.pending, token)
        folded = fold(text)
        gain, after = self._read(state, folded, pending)
        if pending or folded.strip(" " + STOP):
            letters = len(folded.strip()) + folded.startswith(" ")
            gain += _RARITY_WORTH * (token_rarity(token) - self._costs.rarity * letters)
        return self._weight * gain, after

    def _read(self, state: State, folded: str, pending: bytes) -> tuple[float, State]:
        history, shares, gain, paid = state.history, state.shares, -state.paid, 0.0
        *words, letters = one_number(state.letters + folded).split(" ")
        for word in filter(None, words):
            earned, history, shares = self._ended(history, shares, word)
            gain += earned
        if letters:
            probability = sum(
                share * contender.beginning(history, letters, self._new_words)
                for share, contender in zip(shares, self._contenders, strict=True)
                if share > _OUT_OF_THE_RACE
            )
            paid = self._worth(probability, letters)
        return gain + paid, State(history, shares, letters, paid, pending)

    def _end_word(self, history: History, shares: Shares, word: str) -> tuple[float, History, Shares]:
        if word == STOP:
            return 0.0, (STOP,), tuple((1 - _CHANGE) * share + _CHANGE / len(shares) for share in shares)
        if is_aside(self._contenders[shares.index(max(shares))], history, word):
            return _ASIDE, history, shares
        joint = [
            share * contender.word(history, word, self._new_words) + LEAST
            for share, contender in zip(shares, self._contenders, strict=True)
        ]
        probability = sum(joint)
        shares = tuple(part / probability for part in joint)
        return self._worth(probability, word), followed_by(history, word), shares

    def _worth(self, probability: float, letters: str) -> float:
        usual = _LETTER_WORTH * self._costs.usual * (min(len(letters), LONGEST_WORD) + 1)
        worth = math.log(probability + LEAST) + usual
        return worth + _FORGIVEN * (math.log(math.exp(worth) + math.exp(_FLOOR)) - worth)
