"""Weights that turn the scorers' scores into calibrated log-likelihoods, and how they are fitted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from diglot.language.scorers import Labels
from diglot.language.scores import Scores, log_chances, log_length

Features = NDArray[np.float64]  # [sounds, classes, features]

_OFFSET_PULL = 15.0  # in sounds: how hard a class's offset is held to zero


@dataclass(frozen=True, slots=True)
class Fusion:
    weights: tuple[float, ...]  # of each scorer, then of being enrolled
    offsets: tuple[float, ...] = ()  # by class
    length: tuple[float, float] = (1.0, 0.0)  # the scale of it all, and its growth with the log of the length
    # The log-odds that a sound is in one of the classes: see `Knowledge.inside_features`.
    inside: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)

    def log_likelihoods(self, features: Features, seconds: Scores) -> Scores:
        scale = self.length[0] + self.length[1] * log_length(seconds)
        return np.asarray((features @ self.weights + (self.offsets or 0)) * scale[:, None])


def fit_softmax(
    features: Features,
    labels: Labels,
    sound_weights: Scores,
    prior: tuple[float, ...],
    pull: Scores,
    positive: range = range(0),
    offsets: bool = False,
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The weights, and offsets by class, that make the labels likeliest.

    Each weight is held to its `prior` by `pull`. Those in `positive` cannot fall below zero.
    """
    from scipy.optimize import minimize  # slow to import, and only fitting needs it

    _, classes, count = features.shape
    centre = np.append(prior, np.zeros(classes))
    stiffness = np.append(pull, np.full(classes, _OFFSET_PULL))
    truth = np.eye(classes)[labels] * sound_weights[:, None]
    # Unscaled, the features with the widest range would take all the optimiser's steps.
    scale = np.append(features.std(axis=1).mean(axis=0) + 0.1, np.ones(classes))

    def loss(scaled: Scores) -> tuple[float, Scores]:
        x = scaled / scale
        logs = log_chances(features @ x[:count] + x[count:])
        excess = np.exp(logs) * sound_weights[:, None] - truth
        slope = np.append(np.tensordot(excess, features, 2), excess.sum(axis=0)) + stiffness * (x - centre)
        return float(stiffness @ (x - centre) ** 2 / 2 - (truth * logs).sum()), slope / scale

    bounds = [(0 if index in positive else None, None) for index in range(count)]
    fixed = [(None, None) if offsets else (0, 0)] * classes
    found = minimize(loss, centre * scale, jac=True, bounds=[*bounds, *fixed]).x / scale
    return tuple(found[:count].tolist()), tuple(found[count:].tolist())
