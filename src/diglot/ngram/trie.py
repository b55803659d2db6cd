"""Which n-grams a model has, as one sorted array.

Every n-gram is a node. Node 0 is the empty context, node `s + 1` is the unigram of symbol `s`, and the higher
orders follow in turn. A node's key packs its parent (the n-gram without its last symbol) with that symbol.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from diglot.errors import OptionError
from diglot.ngram.arrays import Flags, Integers, frozen, offsets_of
from diglot.ngram.sequences import Alphabet

ROOT = 0
SYMBOL_BITS = 32
SYMBOL_MASK = (1 << SYMBOL_BITS) - 1
MAX_NODES = 2**30
MAX_ORDER = 32


@cache
def kernels() -> Any:
    """The compiled look-ups. Numba takes a while to import, and training has no use for it."""
    from diglot.ngram import walking

    return walking


def pack(parents: Integers, symbols: Integers) -> Integers:
    return parents.astype(np.int64) << SYMBOL_BITS | symbols


@dataclass(frozen=True, eq=False)
class Trie:
    alphabet: Alphabet
    keys: Integers
    starts: tuple[int, ...]  # the n-grams of order n are the nodes starts[n] .. starts[n + 1] - 1

    @classmethod
    def of(cls, alphabet: Alphabet, higher: Sequence[Integers]) -> "Trie":
        """From the sorted keys of the bigrams, the trigrams and so on. Every symbol has a unigram."""
        levels = [np.array([ROOT]), np.arange(alphabet.width), *higher]
        starts = tuple(offsets_of([len(level) for level in levels]).tolist())
        if starts[-1] > MAX_NODES:
            raise OptionError(f"a model holds at most {MAX_NODES:,} n-grams; use a lower order")
        return cls(alphabet, frozen(np.concatenate(levels), np.int64), starts)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def order(self) -> int:
        return len(self.starts) - 2

    def level(self, order: int) -> slice:
        return slice(self.starts[order], self.starts[order + 1])

    def parents(self, order: int) -> Integers:
        return self.keys[self.level(order)] >> SYMBOL_BITS

    def symbols(self, order: int) -> Integers:
        return self.keys[self.level(order)] & SYMBOL_MASK

    def sum_by_parent(self, order: int, values: Any) -> Any:
        """Add up a value of each n-gram of this order, by context. The result is indexed by node."""
        sums = np.bincount(self.parents(order), values, self.starts[order])
        return sums.astype(np.float64, copy=False)

    @cached_property
    def slots(self) -> Integers:
        """A hash table from key to node, under half full."""
        return frozen(kernels().index(self.keys, self.starts[2]), np.int32)

    @cached_property
    def suffixes(self) -> Integers:
        """For each node, the longest shorter n-gram that ends alike: where it backs off to."""
        return frozen(kernels().link(self.keys, self.slots, self.starts[2]), np.int32)


def from_rows(alphabet: Alphabet, rows: Sequence[Integers]) -> tuple[Trie, list[Integers]]:
    """A trie of these n-grams and all their prefixes, and each row's node. `rows[i]` has `i + 1` columns."""
    nodes = [table[:, 0].astype(np.int64) + 1 for table in rows]
    higher, first = [], alphabet.width + 1
    for column in range(1, len(rows)):
        parts = [pack(nodes[i], rows[i][:, column]) for i in range(column, len(rows))]
        keys, nodes[column:] = _number(parts, first)
        higher.append(keys)
        first += len(keys)
    return Trie.of(alphabet, higher), nodes


def union(tries: Sequence[Trie]) -> Trie:
    """The n-grams that any of these tries has. They share one alphabet."""
    alphabet = tries[0].alphabet
    moved = [np.arange(len(trie)) for trie in tries]
    higher, first = [], alphabet.width + 1
    for order in range(2, max(trie.order for trie in tries) + 1):
        deep = [(trie, to) for trie, to in zip(tries, moved, strict=True) if trie.order >= order]
        keys, nodes = _number(
            [pack(to[trie.parents(order)], trie.symbols(order)) for trie, to in deep], first
        )
        for (trie, to), found in zip(deep, nodes, strict=True):
            to[trie.level(order)] = found
        higher.append(keys)
        first += len(keys)
    return Trie.of(alphabet, higher)


def rebuilt(trie: Trie, keep: Flags, numbers: Integers, alphabet: Alphabet) -> tuple[Trie, Integers]:
    """Keep some nodes and give symbol `s` the number `numbers[s]`, or drop it where that is negative.

    Whatever extends a dropped node goes with it. Also returns each old node's new number, or -1.
    """
    moved = np.full(len(trie), -1)
    moved[trie.level(1)] = np.where(numbers < 0, -1, numbers + 1)
    moved[ROOT] = ROOT
    higher, first = [], alphabet.width + 1
    for order in range(2, trie.order + 1):
        parents, symbols = moved[trie.parents(order)], numbers[trie.symbols(order)]
        kept = keep[trie.level(order)] & (parents >= 0) & (symbols >= 0)
        keys, (nodes,) = _number([pack(parents[kept], symbols[kept])], first)
        moved[trie.level(order)][kept] = nodes
        higher.append(keys)
        first += len(keys)
    return Trie.of(alphabet, higher), moved


def _number(parts: list[Integers], first: int) -> tuple[Integers, list[Integers]]:
    """The distinct keys in order, and the node of each given key when they are numbered from `first`."""
    keys, inverse = np.unique(np.concatenate(parts), return_inverse=True)
    return keys, np.split(inverse + first, np.cumsum([len(part) for part in parts])[:-1])
