from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diglot.language.chain import forward_backward, infer
from diglot.language.recording import languages_present, leaning


@given(st.integers(0, 10_000))
def test_the_chain_agrees_with_summing_over_every_path(seed):
    rng = np.random.default_rng(seed)
    evidence, redraw, shares = rng.normal(0, 2, (4, 3)), rng.random(4), rng.dirichlet([1, 1, 1])
    joint = np.zeros((4, 3))
    for path in product(range(3), repeat=4):
        steps = [redraw[i] * shares[path[i]] + (1 - redraw[i]) * (path[i] == path[i - 1]) for i in (1, 2, 3)]
        joint[range(4), path] += shares[path[0]] * np.prod(steps) * np.exp(evidence[range(4), path].sum())

    inference = forward_backward(evidence, redraw, shares)

    np.testing.assert_allclose(inference.posterior, joint / joint[0].sum())
    assert inference.log_likelihood == pytest.approx(np.log(joint[0].sum()))


@pytest.mark.parametrize(("middle", "expected"), [(1.0, 0), (15.0, 1)])
def test_a_switch_in_mid_sentence_takes_strong_evidence(middle, expected):
    evidence = np.array([[6, 0], [0, middle], [6, 0]])
    no_break = np.array([1.0, 0, 0])

    assert infer(evidence, no_break, no_break).posterior.argmax(axis=1).tolist() == [0, expected, 0]


def test_a_planted_leaning_is_recovered():
    truth = np.eye(2)[np.arange(400) % 2]

    found = leaning(3.5 * truth + [1.5, 0], truth, np.full(400, 3.0))

    assert found[0] - found[1] == pytest.approx(1.5, abs=0.03)


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ([[0, 3, -9]] * 3, [0]),  # a close relative wins a few phrases narrowly
        ([[0, 3, -9]] * 20, [0, 1]),  # or many
        ([[0, -9, 9]], [0, 2]),  # one phrase that nothing else explains
    ],
)
def test_which_languages_a_recording_holds(others, expected):
    evidence = np.array([[5, 0, -9]] * 50 + others, float)

    assert languages_present(evidence, np.full(len(evidence), 3.0), known=[]) == expected


@pytest.mark.parametrize(("english", "expected"), [(3, [0, 1]), (8, [0])])
def test_one_clear_phrase_brings_its_language_into_a_short_recording(english, expected):
    evidence = np.array([[5, 0]] * english + [[0, 3]], float)

    assert languages_present(evidence, np.full(len(evidence), 3.0), known=[]) == expected
