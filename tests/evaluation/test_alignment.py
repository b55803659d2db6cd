import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from diglot.evaluation import alignment


def cost(reference, hypothesis):
    partner = alignment.align(np.array(reference, np.int64), np.array(hypothesis, np.int64)).partner
    pairs = [(token, hypothesis[j]) for token, j in zip(reference, partner, strict=True) if j >= 0]
    assert (np.diff(partner[partner >= 0]) > 0).all()
    return 4 * sum(a != b for a, b in pairs) + 3 * (len(reference) + len(hypothesis) - 2 * len(pairs))


def least_cost(reference, hypothesis):
    return Levenshtein.distance(reference, hypothesis, weights=(3, 3, 4))


tokens = st.lists(st.integers(0, 3), max_size=40)


@given(tokens, tokens, st.integers(1, 9))
def test_the_alignment_is_the_cheapest_whatever_the_block_size(reference, hypothesis, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(alignment, "BLOCK", block)

        assert cost(reference, hypothesis) == least_cost(reference, hypothesis)


@given(tokens, tokens, st.integers(1, 5), st.integers(1, 3))
def test_a_band_that_is_too_narrow_still_gives_an_alignment(reference, hypothesis, block, margin):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"BLOCK": block, "CELLS": 0, "MIN_MARGIN": margin}.items():
            patch.setattr(alignment, name, value)

        assert cost(reference, hypothesis) >= least_cost(reference, hypothesis)


@pytest.mark.parametrize("kept", [slice(1500, None), slice(0, 1500), slice(1000, 2000), slice(0, 3000, 2)])
@pytest.mark.parametrize("swap", [False, True])
def test_the_band_follows_gaps_far_longer_than_it_is_wide(monkeypatch, kept, swap):
    monkeypatch.setattr(alignment, "CELLS", 0)
    rng = random.Random(0)
    whole = [rng.randrange(5000) for _ in range(3000)]
    part = [token if rng.random() < 0.7 else rng.randrange(5000) for token in whole[kept]]
    pair = (part, whole) if swap else (whole, part)

    assert cost(*pair) == least_cost(*pair)
