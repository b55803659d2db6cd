"""The part of a source that resembles a condition, by cross-entropy difference (Moore and Lewis, 2010)."""

import math

import numpy as np

from diglot.errors import OptionError
from diglot.ngram.arrays import Flags, Floats
from diglot.ngram.sequences import Alphabet, Sequences
from diglot.ngram.smoothing import train

ORDER = 2


def cross_entropy_differences(source: Sequences, target: Sequences, order: int = ORDER) -> Floats:
    """For each source sequence, nats an event under a model of `target` less those under one of the source.

    Below zero, it is more like the target than like the rest of its source.
    """
    if source.alphabet != target.alphabet:
        raise OptionError("the source and the text that it should match have different alphabets")
    candidates = np.flatnonzero(source.lengths)
    if len(candidates) < 2:
        raise OptionError("a source needs two sentences or more to be filtered")
    # Symbols that the target has once stand for all that it lacks, so both models learn how often those come.
    frequencies = target.frequencies()
    common = frequencies > 1
    if frequencies[common].sum() * 2 < frequencies.sum():
        common = frequencies > 0  # too small a target to spare them
    alphabet = Alphabet(int(common.sum()))
    numbers = np.where(common, np.cumsum(common) - 1, alphabet.unknown)
    source, target = source.renumbered(numbers, alphabet), target.renumbered(numbers, alphabet)

    differences = -train(target, order).score(source)
    # A model would favour the sentences that it was trained on, so each half is scored by the other's.
    shuffled = np.random.default_rng(0).permutation(candidates)
    in_first = np.zeros(len(source), bool)
    in_first[shuffled[::2]] = True
    for scored, others in ((in_first, shuffled[1::2]), (~in_first, shuffled[::2])):
        enough = np.searchsorted(np.cumsum(source.lengths[others]), len(target.symbols)) + 1
        differences[scored] += train(source.take(others[:enough]), order).score(source.take(scored))
    return differences / (source.lengths + 1)


def matching(source: Sequences, target: Sequences, share: float | None = None, order: int = ORDER) -> Flags:
    """Mark the best `share` of the source's sequences, or else all that are more like the target."""
    if share is not None and not 0 < share <= 1:
        raise OptionError(f"the share to keep must be above 0 and at most 1, not {share}")
    differences = cross_entropy_differences(source, target, order)
    if share is None:
        return differences < 0
    chosen = np.zeros(len(source), bool)
    chosen[np.argsort(differences, kind="stable")[: math.ceil(round(share * len(source), 6))]] = True
    return chosen
