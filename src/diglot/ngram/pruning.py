"""Making a model smaller: fewer n-grams, by relative entropy (Stolcke, 1998), or other symbols."""

import numpy as np

from diglot.errors import OptionError
from diglot.ngram.arrays import Floats, Integers
from diglot.ngram.backoff import LEAST_MASS, balanced, shorter_log_probs
from diglot.ngram.model import BackoffModel, log_of
from diglot.ngram.sequences import Alphabet
from diglot.ngram.trie import rebuilt

THRESHOLD = 2.5e-8  # that of the Transcrigal system


def prune(model: BackoffModel, threshold: float = THRESHOLD) -> BackoffModel:
    """Drop each n-gram whose loss alone would raise the model's own perplexity by less than this share."""
    if not threshold >= 0:
        raise OptionError(f"the pruning threshold must be zero or more, not {threshold}")
    trie = model.trie
    keep = relative_entropies(model) >= np.log1p(threshold)
    for order in range(trie.order, 1, -1):
        # What stays needs its context. Its suffix stays too, as KenLM has little room to put those back.
        kept = keep[trie.level(order)]
        keep[trie.parents(order)[kept]] = True
        keep[trie.suffixes[trie.level(order)][kept]] = True
    smaller, moved = rebuilt(trie, keep, np.arange(trie.alphabet.width), trie.alphabet)
    return balanced(smaller, model.log_probs[moved >= 0])


def relative_entropies(model: BackoffModel) -> Floats:
    """By node, how far the model would move, in nats, without that n-gram. Unigrams get infinity."""
    trie, alphabet = model.trie, model.alphabet
    entropies, histories = np.full(len(trie), np.inf), np.ones(len(trie))
    histories[trie.level(1)] = model.unigram_probs()
    histories[alphabet.start + 1] = histories[alphabet.end + 1]  # sequences start as often as they end
    for order in range(2, trie.order + 1):
        level, parents = trie.level(order), trie.parents(order)
        own, lower = model.log_probs[level].astype(np.float64), shorter_log_probs(model, order)
        probs, lower_probs = np.exp(own), np.exp(lower)
        left = np.maximum(1 - trie.sum_by_parent(order, probs), 0)[parents]
        room = np.maximum(1 - trie.sum_by_parent(order, lower_probs), 0)[parents]
        left[room < LEAST_MASS] = 0
        backoff = log_of(left + probs) - log_of(room + lower_probs)
        change = probs * (backoff + lower - own) + left * (backoff - model.log_backoffs[parents])
        entropies[level] = np.maximum(-histories[parents] * change, 0)
        histories[level] = histories[parents] * probs
    return entropies


def renumber(model: BackoffModel, numbers: Integers, alphabet: Alphabet) -> BackoffModel:
    """Move a model to another alphabet, where its symbol `s` is `numbers[s]`, or `alphabet.unknown` if gone.

    Symbols that go add their probability to the unknown symbol's. New ones take equal shares of what it had.
    """
    old = model.alphabet
    gone = numbers == alphabet.unknown
    table = np.append(np.where(gone, -1, numbers), [alphabet.unknown, alphabet.end, alphabet.start])
    trie, moved = rebuilt(model.trie, np.ones(len(model.trie), bool), table, alphabet)
    shares = alphabet.size - np.count_nonzero(~gone) + 1

    probs = np.exp(model.log_probs, dtype=np.float64)
    for_new_symbols = probs[old.unknown + 1] / shares
    for order in range(1, model.order + 1):
        own, symbols = probs[model.trie.level(order)], model.trie.symbols(order)
        lost = model.trie.sum_by_parent(order, own * (table[symbols] < 0))
        unknown = symbols == old.unknown
        own[unknown] = own[unknown] / shares + lost[model.trie.parents(order)[unknown]]

    new_probs = np.full(len(trie), for_new_symbols)
    new_probs[moved[moved >= 0]] = probs[moved >= 0]
    return balanced(trie, log_of(new_probs))
