"""A back-off model over integer symbols. Logarithms are natural everywhere but in ARPA files."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from diglot.errors import OptionError
from diglot.ngram.arrays import Floats, Integers, frozen
from diglot.ngram.sequences import Alphabet, Sequences
from diglot.ngram.trie import ROOT, Trie, kernels

LOG_ZERO = -99 * math.log(10)  # as ARPA files write it; finite, so that sums and differences stay numbers


def log_of(probs: Floats) -> Floats:
    return np.log(np.maximum(probs, math.exp(LOG_ZERO), dtype=np.float64))


@dataclass(frozen=True, eq=False)
class BackoffModel:
    """P(w | h) is stored for the n-grams of the trie; for others it is backoff(h) · P(w | h less its first).

    A state is a plain `int`. It is only meaningful to the model that gave it.
    """

    trie: Trie
    log_probs: Floats  # by node
    log_backoffs: Floats  # zero at the root

    def __post_init__(self) -> None:
        object.__setattr__(self, "log_probs", frozen(self.log_probs, np.float32))
        object.__setattr__(self, "log_backoffs", frozen(self.log_backoffs, np.float32))

    @property
    def alphabet(self) -> Alphabet:
        return self.trie.alphabet

    @property
    def order(self) -> int:
        return self.trie.order

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of unigrams (with the three marks), of bigrams, and so on."""
        return tuple(np.diff(self.trie.starts[1:]).tolist())

    def unigram_probs(self) -> Floats:
        """By symbol, marks included."""
        return np.exp(self.log_probs[self.trie.level(1)], dtype=np.float64)

    def start(self) -> int:
        """The state at the start of a sequence."""
        return self.alphabet.start + 1 if self.order > 1 else ROOT

    def no_context(self) -> int:
        """The state in the middle of a sequence of which nothing is known."""
        return ROOT

    def advance(self, state: int, symbol: int) -> tuple[float, int]:
        """The symbol's log-probability, and the state after it."""
        if not 0 <= symbol < self._width:
            raise self._outside()
        result: tuple[float, int] = kernels().step(self._tables, int(state), int(symbol))
        return result

    def advance_many(self, state: int | Integers, symbols: ArrayLike) -> tuple[Floats, list[int]]:
        """`advance` for each of several candidates, from one state or from an array of one state each."""
        scores, states = self.advance_arrays(state, symbols)
        return scores, states.tolist()

    def advance_arrays(self, state: int | Integers, symbols: ArrayLike) -> tuple[Floats, Integers]:
        """`advance_many`, with the new states left in an array."""
        states, candidates = np.array(state, np.int64, ndmin=1), np.array(symbols, np.int64, ndmin=1)
        if len(states) not in (1, len(candidates)):
            raise OptionError(f"{len(states)} states cannot be paired with {len(candidates)} symbols")
        scores, after, valid = kernels().step_each(self._tables, states, candidates, self._width)
        if not valid:
            raise self._outside()
        return scores, after

    def finish(self, state: int) -> float:
        """The log-probability of ending here."""
        return self.advance(state, self.alphabet.end)[0]

    def event_log_probs(self, sequences: Sequences) -> Floats:
        """The log-probability of each of `sequences.events()`."""
        if sequences.alphabet != self.alphabet:
            raise OptionError(
                f"the model has {self.alphabet.size:,} symbols and the sequences {sequences.alphabet.size:,}"
            )
        scores: Floats = kernels().walk(self._tables, self.order, sequences.events(), self.alphabet.end)
        return scores

    def score(self, sequences: Sequences) -> Floats:
        """The log-probability of each sequence, its end included."""
        return sequences.totals(self.event_log_probs(sequences))

    @cached_property
    def _width(self) -> int:
        return self.alphabet.width

    @cached_property
    def _tables(self) -> tuple[Any, ...]:
        trie = self.trie
        return trie.keys, trie.slots, trie.suffixes, self.log_probs, self.log_backoffs, trie.starts[-2]

    def _outside(self) -> OptionError:
        return OptionError(f"a symbol lies outside the model's alphabet of {self.alphabet.size:,}")
