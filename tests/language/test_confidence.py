import math

import numpy as np
import pytest
from scipy.stats import norm

from diglot.audio.phrases import Phrase
from diglot.language.confidence import Gate, Vote, detection_threshold, measures
from diglot.language.labels import Labelled, Rival


def test_the_three_measures_by_hand():
    scores = np.log([[0.1, 0.8, 0.05, 0.05]]) + 7  # a constant shared by all changes nothing

    best, average, posterior = measures(scores)[0]

    assert best == pytest.approx(math.log(8))
    assert average == pytest.approx((math.log(8) + 2 * math.log(16)) / 3)
    assert posterior == pytest.approx(math.log(0.8))


def test_votes_fuse_by_their_miss_and_false_alarm_rates():
    gate = Gate((Vote(1.0, 0.1, 0.05), Vote(5.0, 0.2, 0.4), Vote(-0.5, 0.3, 0.1)), threshold=0.0)
    values = np.array([[2.0, 4.0, -1.0], [0.5, 6.0, -1.0], [1.0, 5.0, -0.5]])

    # Yes weighs (1 - M) / F, and no weighs M / (1 - F).
    expected = [
        (0.9 / 0.05) * (0.2 / 0.6) * (0.3 / 0.9),
        (0.1 / 0.95) * (0.8 / 0.4) * (0.3 / 0.9),
        18 * 2 * 7,
    ]
    np.testing.assert_allclose(np.exp(gate.log_odds(values)), expected)
    assert gate.accepts(values).tolist() == [True, False, True]


def test_a_votes_rates_are_counted_with_half_a_result_added():
    right = np.array([True, True, True, False])

    assert Vote.at(2.0, np.array([3.0, 2.0, 1.0, 0.0]), right) == Vote(2.0, 1.5 / 4, 0.5 / 2)


def test_a_fitted_gate_keeps_its_precision_on_new_results():
    rng = np.random.default_rng(0)

    def results():
        right = rng.random(20_000) < 0.8
        return (3 * right + rng.normal(size=len(right)))[:, None] + rng.normal(size=(len(right), 3)), right

    gate = Gate.fit(*results(), precision=0.98)
    values, right = results()
    accepted = gate.accepts(values)

    assert right[accepted].mean() == pytest.approx(0.98, abs=0.005)
    assert accepted.mean() > 0.65


@pytest.mark.parametrize("rate", [0.001, 0.01, 0.2])
def test_the_detection_threshold_holds_its_rate_for_the_worst_rival(rate):
    separations = np.linspace(0.01, 30, 3000)
    alarms = norm.sf(detection_threshold(rate), -separations, np.sqrt(2 * separations))

    assert rate / 12 < alarms.max() < rate


def test_more_evidence_can_hand_a_phrase_to_its_rival():
    label = Labelled(Phrase(0, 0, 50), "nl", 0.6, "nl", Rival("fy", 0.3, "nl", enrolled=True), "Speaker 1")

    turned = label.weighed(-math.log(4))  # 2 : 1 becomes 1 : 2

    assert (turned.language, turned.enrolled, turned.speaker, turned.rival.language) == (
        "fy",
        True,
        "Speaker 1",
        "nl",
    )
    assert (turned.confidence, turned.rival.confidence) == pytest.approx((0.6, 0.3))
