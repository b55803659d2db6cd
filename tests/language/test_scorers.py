"""Scorers, fusion and online learning, on made-up features whose truth is known."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diglot.language.discriminant import Discriminant, View
from diglot.language.features import POOLED, Ears, Heard
from diglot.language.fusion import fit_softmax
from diglot.language.knowledge import Example, Knowledge
from diglot.language.online import Learner
from diglot.language.pprlm import Phonotactics
from diglot.language.scorers import OwnScores
from diglot.language.storage import MOST_EXAMPLES, Learned

CLASSES = ("en", "es", "fy")


def heard(*vectors):
    return [Heard(3.0, np.array(vector, np.float32)) for vector in vectors]


def spoken(*sequences):
    return [Heard(3.0, np.zeros(1, np.float32), (np.array(symbols, np.int32),)) for symbols in sequences]


def test_a_discriminant_merges_means_by_their_weight():
    source = Discriminant.empty(View(slice(None), 0.0), 1, 1).merged(heard([1], [3]), np.array([0, 0]), 1.0)

    merged = source.merged(heard([10]), np.array([0]), 6.0)

    assert merged.means[0, 0] == pytest.approx(0.25 * 2 + 0.75 * 10)
    assert merged.scatter[0, 0] == pytest.approx(7**2 + 5**2 + 6 * 2**2)


@given(st.integers(0, 2**32 - 1), st.integers(1, 19))
def test_merging_in_two_steps_equals_merging_at_once(seed, cut):
    rng = np.random.default_rng(seed)
    sounds, labels = heard(*rng.normal(size=(20, 4))), rng.integers(3, size=20)
    empty = Discriminant.empty(View(slice(None), 0.1), 3, 4)

    stepwise = empty.merged(sounds[:cut], labels[:cut], 1.0).merged(sounds[cut:], labels[cut:], 1.0)

    np.testing.assert_allclose(
        stepwise.score(sounds), empty.merged(sounds, labels, 1.0).score(sounds), atol=2e-3
    )


def test_a_discriminant_ignores_the_direction_in_which_a_class_varies():
    rng = np.random.default_rng(0)
    labels = np.arange(4000) % 2
    points = (
        rng.normal(size=(4000, 1)) * [10, 10] + rng.normal(size=(4000, 2)) * 0.1 + labels[:, None] * [3, 0]
    )
    scorer = Discriminant.empty(View(slice(None), 0.0), 2, 2).merged(heard(*points), labels, 1.0)

    assert scorer.score(heard([20, 20], [-17, -20])).argmax(axis=1).tolist() == [0, 1]


def test_an_enrolled_language_scores_as_what_whisper_took_it_for():
    scorer = OwnScores.of(["en", "fy"], ["en", "nl", "de"])
    scorer = scorer.merged(heard(np.log([1e-9, 0.75, 0.25])), np.array([1]), 1.0)

    scores = scorer.score(heard(np.log([0.2, 0.4, 0.4]) + 3))

    np.testing.assert_allclose(np.exp(scores), [[0.2, 0.75 * 0.4 + 0.25 * 0.4]], rtol=1e-5)


def test_pprlm_tells_languages_by_the_order_of_their_symbols():
    scorer = Phonotactics.empty(0, 3, 2).merged(spoken([0, 1, 2] * 9, [2, 1, 0] * 9), np.array([0, 1]), 1.0)

    assert scorer.score(spoken([1, 2, 0, 1], [1, 0, 2, 1], [])).argmax(axis=1)[:2].tolist() == [0, 1]


def test_pprlm_merges_source_and_new_probabilities_linearly():
    source = Phonotactics.empty(0, 3, 1).merged(spoken([0, 1] * 5), np.array([0]), 1.0)
    merged = source.merged(spoken([0, 2] * 5), np.array([0]), 3.0)

    def chance(model):
        return math.exp(model.advance(model.advance(model.start(), 0)[1], 2)[0])

    background, old, new = map(chance, merged.model(0).models)
    assert new > 5 * old
    assert chance(merged.model(0)) == pytest.approx(
        0.3 * background + 0.7 * (0.25 * old + 0.75 * new), rel=1e-5
    )


def test_fitted_fusion_recovers_true_weights_and_silences_a_useless_scorer():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(4000, 5, 3)) * [1, 1, 50]
    labels = (features @ [2.0, 0.5, 0.0] + rng.gumbel(size=(4000, 5))).argmax(axis=1)

    weights, _ = fit_softmax(features, labels, np.ones(4000), (1.0, 1.0, 1.0), np.ones(3), range(3))

    assert weights[:2] == pytest.approx((2.0, 0.5), abs=0.1)
    assert 0 <= 50 * weights[2] < 0.05


def test_a_profile_thins_a_language_past_its_limit_and_keeps_the_others():
    many = [Example(heard([index])[0], "en") for index in range(3 * MOST_EXAMPLES)]

    kept = Learned().with_examples([*many, Example(heard([0])[0], "es")])

    assert [one.heard.vector[0] for one in kept.examples[:-1]] == list(range(0, 3 * MOST_EXAMPLES, 3))
    assert kept.classes == ("en", "es")


class World:
    """Three languages that only the layers tell apart, and a channel that pushes all towards the first."""

    def __init__(self, tiny):
        self.rng, width = np.random.default_rng(0), POOLED * tiny.dimensions.width
        self.means = np.pad(self.rng.normal(size=(3, width)) * 0.25, [(0, 0), (0, 99)])
        self.means[:, width:] = [20 * (name in CLASSES) for name in tiny.vocabulary.languages]
        self.shift = 0.8 * (self.means[0] - self.means[1])
        labels = np.arange(300) % 3
        examples = [
            Example(one, CLASSES[label]) for one, label in zip(self.sounds(labels), labels, strict=True)
        ]
        blank = Knowledge.blank(Ears(tiny), CLASSES)
        fusion = replace(
            blank.fusion, weights=(0, 0.3, 0.3, 0.3, 0.3, 0, 0, 0, 0), inside=(0, 0, 0, 0, 9) * 2
        )
        self.knowledge = replace(blank, fusion=fusion).merged(examples)

    def sounds(self, labels, shift=0):
        return heard(*(self.means[labels] + shift + self.rng.normal(size=(len(labels), self.means.shape[1]))))


@pytest.fixture(scope="module")
def world(tiny):
    return World(tiny)


def test_an_unlabelled_stream_teaches_the_channel(world):
    labels = np.arange(150) % 3
    recordings = [[one] for one in world.sounds(labels, world.shift)]
    learner = Learner(world.knowledge, CLASSES)

    def errors():
        verdicts = learner.judge.verdicts(learner.recordings_evidence(recordings))
        return sum(
            verdict.language != CLASSES[label] for verdict, label in zip(verdicts, labels, strict=True)
        )

    before = errors()
    learner.learn(recordings)
    learner.update()

    assert errors() < before / 2


def test_how_a_stream_is_divided_changes_nothing(world):
    recordings = [[one] for one in world.sounds(np.arange(30) % 3)]
    one_by_one = Learner(world.knowledge, CLASSES)

    apart = [one_by_one.learn([recording])[0] for recording in recordings]

    np.testing.assert_allclose(apart, Learner(world.knowledge, CLASSES).learn(recordings), atol=1e-3)
