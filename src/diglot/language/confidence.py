"""Three measures of confidence in the best language, and their Bayesian fusion (Zhong, Chen, Zhu and Liu)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from diglot.language.scores import Scores, log_chances

Flags = NDArray[np.bool_]

MEASURES = ("best", "average", "posterior")
PRECISION = 0.98  # of what the gate accepts, on held-back clips


def measures(scores: Scores) -> Scores:
    """[sounds, 3]: the best score's lead over the second, over the others' mean, and over the sum of all."""
    ranked = -np.sort(-scores, axis=1)
    best = ranked[:, 0]
    return np.column_stack(
        [best - ranked[:, 1], best - ranked[:, 1:].mean(axis=1), log_chances(ranked)[:, 0]]
    )


@dataclass(frozen=True, slots=True)
class Vote:
    """A measure votes that the result is right when it reaches the threshold."""

    threshold: float
    miss_rate: float
    false_alarm_rate: float

    @classmethod
    def at(cls, threshold: float, values: Scores, right: Flags) -> "Vote":
        """With the rates that these results show, kept off 0 and 1."""
        yes = values >= threshold
        missed, alarms = (~yes[right]).sum(), yes[~right].sum()
        return cls(
            float(threshold),
            float((missed + 0.5) / (right.sum() + 1)),
            float((alarms + 0.5) / ((~right).sum() + 1)),
        )

    def log_odds(self, values: Scores) -> Scores:
        miss, alarm = self.miss_rate, self.false_alarm_rate
        return np.asarray(
            np.where(values >= self.threshold, np.log((1 - miss) / alarm), np.log(miss / (1 - alarm)))
        )


@dataclass(frozen=True, slots=True)
class Gate:
    votes: tuple[Vote, ...]  # one for each measure
    threshold: float = 0.0

    @classmethod
    def at(cls, share: float, values: Scores, right: Flags) -> "Gate":
        """The gate whose measures each vote for this share of the results."""
        thresholds = np.quantile(values, 1 - share, axis=0)
        return cls(
            tuple(Vote.at(limit, column, right) for limit, column in zip(thresholds, values.T, strict=True))
        )

    @classmethod
    def fit(cls, values: Scores, right: Flags, precision: float = PRECISION) -> "Gate | None":
        """The gate that accepts most while it keeps to the precision, if there is one."""
        best, most = None, 0
        for share in np.linspace(0.05, 0.99, 95):
            gate = cls.at(share, values, right)
            odds = gate.log_odds(values)
            for level in np.unique(odds)[1:]:
                accepted = odds >= level
                if accepted.sum() > most and right[accepted].mean() >= precision:
                    best, most = cls(gate.votes, float(level) - 1e-6), accepted.sum()
        return best

    def log_odds(self, values: Scores) -> Scores:
        odds = [vote.log_odds(column) for vote, column in zip(self.votes, values.T, strict=True)]
        return np.asarray(np.sum(odds, axis=0))

    def accepts(self, values: Scores) -> Flags:
        return self.log_odds(values) >= self.threshold


def detection_threshold(false_alarm_rate: float) -> float:
    """The log-likelihood ratio that other languages pass at most this often, however close to the target.

    A calibrated ratio has a mean of one over the non-targets, so Markov's inequality gives the bound.
    """
    return -math.log(false_alarm_rate)
