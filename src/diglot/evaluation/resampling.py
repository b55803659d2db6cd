"""How sure an error rate is. Errors come in bursts, so runs of words are resampled, not single words."""

import math
from collections.abc import Sequence

import numpy as np

from diglot.evaluation.alignment import Integers
from diglot.evaluation.results import Difference, Interval, Options

MIN_BLOCK_WORDS = 10
MIN_BLOCKS = 5


def cut_blocks(recordings: Sequence[Integers]) -> Integers:
    """Sum `Tally.counts` over runs of about √N words into `Evaluation.blocks`. No run spans recordings.

    The cuts depend on the references alone, so two systems' blocks pair up.
    """
    size = max(MIN_BLOCK_WORDS, math.isqrt(sum(map(len, recordings))))
    runs = [run for counts in recordings for run in np.array_split(counts, max(1, len(counts) // size))]
    sums = np.array([run.sum(axis=0) for run in runs], np.int64).reshape(-1, 2, 4)
    return np.stack([sums[..., 0], sums[..., 1:].sum(axis=-1)], axis=-1)


def interval(sizes: Integers, errors: Integers, options: Options) -> Interval | None:
    """The 95% percentile bootstrap interval of sum(errors) / sum(sizes)."""
    if np.count_nonzero(sizes) < MIN_BLOCKS:
        return None
    random = np.random.default_rng(options.seed)
    draws = (random.integers(len(sizes), size=len(sizes)) for _ in range(options.resamples))
    rates = [errors[draw].sum() / max(1, sizes[draw].sum()) for draw in draws]
    low, high = np.quantile(rates, [0.025, 0.975]).tolist()
    return low, high


def difference(sizes: Integers, excess: Integers, options: Options) -> Difference:
    """Judge `excess`, one system's errors minus the other's in each block.

    The p-value is the chance of a total this far from zero if the systems were swapped in random blocks.
    """
    rate = float(excess.sum() / sizes.sum()) if sizes.any() else None
    bounds = interval(sizes, excess, options)
    if bounds is None:
        return Difference(rate, None, None)
    random = np.random.default_rng(options.seed)
    totals = [excess @ random.choice([-1, 1], len(excess)) for _ in range(options.resamples)]
    as_far = int(np.count_nonzero(np.abs(totals) >= abs(excess.sum())))
    return Difference(rate, bounds, (as_far + 1) / (options.resamples + 1))
