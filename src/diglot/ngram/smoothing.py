"""From counts to a model. Formulas follow Chen and Goodman's study of smoothing (1998)."""

from enum import StrEnum

import numpy as np

from diglot.errors import OptionError
from diglot.ngram.arrays import Floats, Integers
from diglot.ngram.backoff import LEAST_MASS, balanced
from diglot.ngram.counts import Counts, count
from diglot.ngram.model import BackoffModel, log_of
from diglot.ngram.sequences import Sequences
from diglot.ngram.trie import ROOT

MAX_EVENTS = 2**29
KATZ_LIMIT = 5  # Katz trusts counts above this as they are

# What is taken off counts of 0, 1, 2 and more, when the text is too small or too even to estimate it.
_FIXED_KNESER_NEY = np.array([0, 0.5, 1, 1.5])
_FIXED_KATZ = np.array([0, 0.5])


class Smoothing(StrEnum):
    KNESER_NEY = "kneser-ney"
    GOOD_TURING = "good-turing"


def train(sequences: Sequences, order: int = 3, smoothing: str = Smoothing.KNESER_NEY) -> BackoffModel:
    """Estimate a model in which every symbol of the alphabet, seen or not, has some probability."""
    if smoothing not in list(Smoothing):
        raise OptionError(f"unknown smoothing {smoothing!r}; choose {' or '.join(Smoothing)}")
    if not len(sequences.symbols):
        raise OptionError("there is nothing to train on: the text is empty")
    if len(sequences.symbols) + len(sequences) > MAX_EVENTS:
        raise OptionError(f"over {MAX_EVENTS:,} symbols to train on; train on parts, and mix the models")
    counts = count(sequences, order)
    return _kneser_ney(counts) if smoothing == Smoothing.KNESER_NEY else _katz(counts)


def kneser_ney_discounts(counts: Integers) -> Floats:
    """What to take off a count of 0, 1, 2, and 3 or more."""
    n = _counts_of_counts(counts, 4)
    if not n.all():
        return _FIXED_KNESER_NEY
    r = np.arange(1, 4)
    discounts = r - (r + 1) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return np.append(0, discounts) if (discounts > 0).all() else _FIXED_KNESER_NEY


def good_turing_discounts(counts: Integers) -> Floats:
    """What to take off a count of 0, 1, 2 ...; the last item serves for all higher counts.

    The limit comes down until every estimate lies between nothing and the whole count.
    """
    for limit in range(KATZ_LIMIT, 1, -1):
        n, r = _counts_of_counts(counts, limit + 1), np.arange(1, limit + 1)
        if not n.all() or (trusted := (limit + 1) * n[-1] / n[0]) >= 1:
            continue
        kept = ((r + 1) * n[1:] / n[:-1] - r * trusted) / (1 - trusted)
        if ((kept > 0) & (kept <= r)).all():
            return np.concatenate([[0], r - kept, [0]])
    return _FIXED_KATZ


def _counts_of_counts(counts: Integers, highest: int) -> Integers:
    """How many n-grams occur once, twice ... `highest` times."""
    return np.bincount(np.minimum(counts, highest + 1), minlength=highest + 2)[1:-1]


def _kneser_ney(counts: Counts) -> BackoffModel:
    """Interpolated, with three discounts for each order."""
    trie = counts.trie
    # A shorter n-gram counts the symbols seen before it. Nothing precedes the longest, or a start.
    predecessors = np.bincount(counts.suffixes, minlength=len(trie))
    adjusted = np.where(predecessors > 0, predecessors, counts.counts)
    probs, backoffs = np.empty(len(trie)), np.ones(len(trie))
    probs[ROOT] = 1 / trie.alphabet.start  # unigrams are interpolated with the uniform distribution
    for order in range(1, trie.order + 1):
        level, parents = trie.level(order), trie.parents(order)
        seen = adjusted[level]
        discounts = kneser_ney_discounts(seen).take(seen, mode="clip")
        totals = trie.sum_by_parent(order, seen)
        np.divide(trie.sum_by_parent(order, discounts), totals, out=backoffs[: len(totals)], where=totals > 0)
        probs[level] = (seen - discounts) / totals[parents] + backoffs[parents] * probs[
            counts.suffixes[level]
        ]
    probs[trie.alphabet.start + 1], backoffs[ROOT] = 0, 1
    return BackoffModel(trie, log_of(probs), log_of(backoffs))


def _katz(counts: Counts) -> BackoffModel:
    trie = counts.trie
    probs = np.ones(len(trie))
    for order in range(1, trie.order + 1):
        seen = counts.counts[trie.level(order)]
        discounts = good_turing_discounts(seen).take(seen, mode="clip")
        # A context with only trusted counts would leave nothing for new symbols, so it gets one more event.
        totals = trie.sum_by_parent(order, seen) + (trie.sum_by_parent(order, discounts) < LEAST_MASS)
        probs[trie.level(order)] = (seen - discounts) / totals[trie.parents(order)]
    unigrams = probs[trie.level(1)][: trie.alphabet.start]
    if (unseen := unigrams == 0).any():
        unigrams[unseen] = (1 - unigrams.sum()) / unseen.sum()
    else:
        unigrams /= unigrams.sum()
    return balanced(trie, log_of(probs), counts.suffixes)
