"""The probability of any word, or of any beginning of one, after any words.

A model of words cannot rate half a word or a new one, and Whisper writes both. So a beginning gets the sum
over all the words that have it, and a model of letters takes the share that new words had in held-back text.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol, Self

import numpy as np

from diglot.ngram import Alphabet, BackoffModel, Sequences, Vocabulary, WordModel, train
from diglot.ngram.arrays import offsets_of
from diglot.ngram.ranges import Arrays, Context, RangeModel
from diglot.text.folding import STOP, may_be_hesitation
from diglot.text.options import MAX_ORDER

History = tuple[str, ...]  # the latest words of a sentence, after a STOP if it starts there

_LETTER_ORDER = 6
_LAST_CHARACTER = "\U0010ffff"
LONGEST_WORD = 40  # letters beyond these are free, or the probability would underflow
_REMEMBERED = 2**14
_EXPECTED = 1e-3  # a word that is likelier than this is meant, even if it looks like a hesitation
LEAST = 1e-300


class Rater(Protocol):
    """`new_words` scales the probability of words by their spelling alone."""

    def beginning(self, history: History, letters: str, new_words: float = 1.0) -> float:
        """The probability that the next word begins so."""

    def word(self, history: History, word: str, new_words: float = 1.0) -> float:
        """The probability of the next word."""


class Speller:
    """Rates strings of letters by how the known words are spelled."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays, self._model = arrays, RangeModel(arrays)
        self._numbers = {chr(code): number for number, code in enumerate(arrays["letters"].tolist())}
        self.beginning: Callable[[str], float] = lru_cache(4 * _REMEMBERED)(self._beginning)

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        codes = np.frombuffer("".join(words).encode("utf-32-le"), "<i4")
        letters, symbols = np.unique(codes, return_inverse=True)
        spellings = Sequences(symbols, offsets_of([len(word) for word in words]), Alphabet(len(letters)))
        return cls({**RangeModel.of(train(spellings, _LETTER_ORDER)).arrays, "letters": letters})

    def whole(self, word: str) -> float:
        return self.beginning(word) * self._next(word, self._model.alphabet.end)

    def _beginning(self, letters: str) -> float:
        if not letters:
            return 1.0
        last = self._numbers.get(letters[-1], self._model.alphabet.unknown)
        return self.beginning(letters[:-1]) * self._next(letters[:-1], last)

    def _next(self, letters: str, symbol: int) -> float:
        alphabet, number = self._model.alphabet, self._numbers.get
        history = [alphabet.start, *(number(letter, alphabet.unknown) for letter in letters[-_LETTER_ORDER:])]
        return max(self._model.mass(self._model.context(history), symbol, symbol + 1), 1e-7)


class Predictor:
    """`novelty` is the share of the unigrams' probability that goes to the `speller`."""

    def __init__(self, arrays: Arrays, speller: Speller | None = None, novelty: float = 0.0) -> None:
        self.arrays, self.speller, self.novelty = arrays, speller, novelty
        self._model = RangeModel(arrays)
        self._reach = self._model.order - 1
        self._words = arrays["words"].tobytes().decode().split()
        self._context: Callable[[History], Context] = lru_cache(_REMEMBERED)(self._find_context)

    @classmethod
    def of(cls, model: WordModel, speller: Speller | None = None, novelty: float = 0.0) -> Self:
        words = sorted(model.vocabulary.words)
        return cls(_arrays(words, model.under(Vocabulary.of(words)).model), speller, novelty)

    @classmethod
    def trained(cls, sentences: Sequence[str], order: int = 3) -> Self:
        """For a few folded sentences. It knows only their words."""
        split = [sentence.split() for sentence in sentences]
        numbers = {word: n for n, word in enumerate(sorted({word for words in split for word in words}))}
        symbols = np.array([numbers[word] for words in split for word in words])
        sequences = Sequences(symbols, offsets_of(list(map(len, split))), Alphabet(len(numbers)))
        return cls(_arrays(list(numbers), train(sequences, order)))

    def beginning(self, history: History, letters: str, new_words: float = 1.0) -> float:
        low = bisect_left(self._words, letters)
        high = bisect_left(self._words, letters + _LAST_CHARACTER, low)
        spelled = self.speller.beginning(letters[:LONGEST_WORD]) if self.speller else 0.0
        return self._mass(history, low, high, new_words * spelled)

    def word(self, history: History, word: str, new_words: float = 1.0) -> float:
        number = self._number(word)
        spelled = self.speller.whole(word[:LONGEST_WORD]) if self.speller else 0.0
        return self._mass(history, number, number + (number < len(self._words)), new_words * spelled)

    def _mass(self, history: History, low: int, high: int, spelled: float) -> float:
        context = self._context(history[-self._reach :] if self._reach else ())
        known = self._model.mass(context, low, high, 1 - self.novelty) if high > low else 0.0
        return known + context[1] * self.novelty * spelled

    def _find_context(self, history: History) -> Context:
        start = self._model.alphabet.start
        return self._model.context([start if word == STOP else self._number(word) for word in history])

    def _number(self, word: str) -> int:
        number = bisect_left(self._words, word)
        return number if self._words[number : number + 1] == [word] else self._model.alphabet.unknown


@dataclass(frozen=True, slots=True)
class Blend:
    """Raters with weights that sum to one. Each may have words of its own."""

    parts: tuple[tuple[float, Rater], ...]

    def beginning(self, history: History, letters: str, new_words: float = 1.0) -> float:
        return sum(weight * part.beginning(history, letters, new_words) for weight, part in self.parts)

    def word(self, history: History, word: str, new_words: float = 1.0) -> float:
        return sum(weight * part.word(history, word, new_words) for weight, part in self.parts)


def is_aside(rater: Rater, history: History, word: str) -> bool:
    """Whether the word is a hesitation or a repetition, after which the sentence goes on where it was."""
    if may_be_hesitation(word):
        return rater.word(history, word) < _EXPECTED
    return history[-1:] == (word,) and rater.word(history, word) <= rater.word((), word)


def followed_by(history: History, word: str) -> History:
    return (*history[2 - MAX_ORDER :], word)


def events(sentences: Iterable[str]) -> Iterator[tuple[History, str]]:
    """Each word of folded sentences with its history. A repeated word counts once."""
    for sentence in sentences:
        history: History = (STOP,)
        for word in sentence.split():
            if word != history[-1]:
                yield history, word
                history = followed_by(history, word)


def log_prob(rater: Rater, sentences: Iterable[str]) -> float:
    return sum(math.log(rater.word(*event) + LEAST) for event in events(sentences))


def _arrays(words: Sequence[str], model: BackoffModel) -> Arrays:
    return {**RangeModel.of(model).arrays, "words": np.frombuffer(" ".join(words).encode(), np.uint8)}
