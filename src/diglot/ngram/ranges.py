"""A back-off model arranged to give the probability of a whole range of symbols at once.

With words numbered in alphabetical order, a range is all the words that begin alike. A query is a few
binary searches, and needs no compiled code.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from diglot.ngram.arrays import Floats
from diglot.ngram.model import BackoffModel
from diglot.ngram.sequences import Alphabet
from diglot.ngram.trie import SYMBOL_BITS, SYMBOL_MASK, Trie, pack

Arrays = Mapping[str, NDArray[Any]]
# For each suffix of a history, its n-grams [first, last) and their weight; then the weight of the unigrams.
Context = tuple[tuple[tuple[int, int, float], ...], float]


class RangeModel:
    """P(w | h) is a sum over the suffixes of h: what each n-gram has beyond what backing off would give.

    A context's n-grams are neighbours, sorted by symbol, so running totals give the sum over any range.
    """

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays
        self.order, size = arrays["shape"].tolist()
        self.alphabet = Alphabet(size)
        # Items of a memoryview are plain numbers, which Python handles several times as fast as NumPy's.
        self._symbols, self._totals, self._children, self._backoffs = (
            arrays[name].data for name in ("symbols", "totals", "children", "backoffs")
        )

    @classmethod
    def of(cls, model: BackoffModel) -> Self:
        trie, first_bigram, contexts = model.trie, model.trie.starts[2], model.trie.starts[-2]
        probs, backoffs = (np.exp(logs, dtype=np.float64) for logs in (model.log_probs, model.log_backoffs))
        own = probs - _backed_off(trie, probs, backoffs)
        own[0] = 0
        children = np.searchsorted(trie.keys[first_bigram:] >> SYMBOL_BITS, np.arange(contexts + 1))
        return cls(
            {
                "shape": np.array([trie.order, trie.alphabet.size]),
                "symbols": (trie.keys & SYMBOL_MASK).astype(np.int32),
                "totals": np.append(0, np.cumsum(own)),
                "children": (first_bigram + children).astype(np.int32),
                "backoffs": backoffs[:contexts].astype(np.float32),
            }
        )

    def context(self, history: Sequence[int]) -> Context:
        """After these symbols, of which the first may be the mark of the start."""
        levels, weight = [], 1.0
        for first in range(max(0, len(history) - self.order + 1), len(history)):
            if node := self._node(history[first:]):
                levels.append((self._children[node], self._children[node + 1], weight))
                weight *= self._backoffs[node]
        return tuple(levels), weight

    def mass(self, context: Context, low: int, high: int, unigram_share: float = 1.0) -> float:
        """The probability of the symbols [low, high), counting only a share of the unigrams' part."""
        symbols, totals, (levels, weight) = self._symbols, self._totals, context
        mass: float = weight * unigram_share * (totals[high + 1] - totals[low + 1])
        for first, last, weight in levels:
            first = bisect_left(symbols, low, first, last)
            if first < last and symbols[first] < high:
                mass += weight * (totals[bisect_left(symbols, high, first, last)] - totals[first])
        return mass if mass > 0 else 0.0

    def _node(self, symbols: Sequence[int]) -> int:
        node = symbols[0] + 1
        for symbol in symbols[1:]:
            last = self._children[node + 1]
            node = bisect_left(self._symbols, symbol, self._children[node], last)
            if node == last or self._symbols[node] != symbol:
                return 0
        return node


def _backed_off(trie: Trie, probs: Floats, backoffs: Floats) -> Floats:
    """What each n-gram would get if the model lacked it. The compiled loops would be slow to import."""
    shares, suffixes = np.zeros(len(trie)), np.zeros(len(trie), np.int64)
    for order in range(2, trie.order + 1):
        nodes = np.arange(*trie.starts[order : order + 2])
        contexts, symbols, weights = trie.parents(order), trie.symbols(order), np.ones(len(nodes))
        while len(nodes):
            contexts, weights = suffixes[contexts], weights * backoffs[contexts]
            wanted = pack(contexts, symbols)
            found = np.searchsorted(trie.keys, wanted, "right") - 1
            suffixes[nodes], shares[nodes] = found, weights * probs[found]
            missed = trie.keys[found] != wanted
            nodes, contexts, symbols, weights = (each[missed] for each in (nodes, contexts, symbols, weights))
    return shares
