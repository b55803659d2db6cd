"""The back-off weights that make every context's probabilities sum to one."""

import numpy as np

from diglot.ngram.arrays import Floats, Integers
from diglot.ngram.model import BackoffModel, log_of
from diglot.ngram.trie import Trie

# Probabilities are stored to about seven digits, so less than this is rounding and not probability.
LEAST_MASS = 1e-6


def shorter_log_probs(model: BackoffModel, order: int) -> Floats:
    """For each n-gram of this order, its last symbol's log-probability with one symbol less of context."""
    trie = model.trie
    return model.advance_arrays(trie.suffixes[trie.parents(order)], trie.symbols(order))[0]


def balanced(trie: Trie, log_probs: Floats, shorter: Integers | None = None) -> BackoffModel:
    """A model with these probabilities, where each context hands what they leave over to the shorter one.

    `shorter` may give each node's suffix, if all are in the trie. That saves looking them up.
    """
    log_probs, log_backoffs = log_probs.astype(np.float32), np.zeros(len(trie), np.float32)
    model = BackoffModel(trie, log_probs, log_backoffs)  # a view: it sees each order as that is finished
    for order in range(2, trie.order + 1):
        level, contexts = trie.level(order), trie.level(order - 1)
        lower = shorter_log_probs(model, order) if shorter is None else log_probs[shorter[level]]
        taken = trie.sum_by_parent(order, np.exp(log_probs[level], dtype=np.float64))
        room = 1 - trie.sum_by_parent(order, np.exp(lower, dtype=np.float64))
        # Where no symbol is left to take the remainder, the context's own n-grams share it.
        full = room < LEAST_MASS
        scaled = full | (taken > 1)
        log_probs[level] -= np.where(scaled, log_of(taken), 0)[trie.parents(order)]
        weights = np.maximum(1 - taken, LEAST_MASS * np.minimum(room, 1)) / np.maximum(room, LEAST_MASS)
        log_backoffs[contexts] = np.where(full, 0, log_of(weights))[contexts]
    return model
