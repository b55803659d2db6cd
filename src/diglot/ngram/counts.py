"""Counting n-grams, with one sort for each order."""

from dataclasses import dataclass

import numpy as np

from diglot.errors import OptionError
from diglot.ngram.arrays import Integers
from diglot.ngram.sequences import Sequences
from diglot.ngram.trie import MAX_ORDER, ROOT, Trie, pack


@dataclass(frozen=True, slots=True, eq=False)
class Counts:
    trie: Trie
    counts: Integers  # by node
    suffixes: Integers  # by node: the n-gram without its first symbol


def count(sequences: Sequences, order: int) -> Counts:
    """Count the n-grams up to `order`, with one mark before each sequence and one after it."""
    if not 1 <= order <= MAX_ORDER:
        raise OptionError(f"the order must be from 1 to {MAX_ORDER}, not {order}")
    alphabet = sequences.alphabet
    firsts = sequences.offsets[:-1] + np.arange(len(sequences))
    stream = np.insert(sequences.events(), firsts, alphabet.start)
    unigrams = np.bincount(stream + 1, minlength=alphabet.width + 1)
    unigrams[alphabet.start + 1] = 0

    higher, counts, suffixes = [], [unigrams], [np.full(len(unigrams), ROOT, np.int32)]
    nodes = stream + 1  # of the n-gram that ends at each position; ROOT where none fits
    for _ in range(order - 1):
        ends = np.flatnonzero((nodes[:-1] != ROOT) & (stream[1:] != alphabet.start)).astype(np.int32) + 1
        keys = pack(nodes[ends - 1], stream[ends])
        by_key = np.argsort(keys)
        keys, ends = keys[by_key], ends[by_key]
        is_new = np.diff(keys, prepend=-1) != 0
        new = np.flatnonzero(is_new)
        first = sum(map(len, counts))
        higher.append(keys[new])
        counts.append(np.diff(new, append=len(keys)))
        suffixes.append(nodes[ends[new]])
        nodes = np.full_like(nodes, ROOT)
        nodes[ends] = np.cumsum(is_new, dtype=np.int32) + (first - 1)
    return Counts(Trie.of(alphabet, higher), np.concatenate(counts), np.concatenate(suffixes))
