"""Languages over time as a hidden Markov chain.

At each break the language is drawn anew, from the recording's shares, with a chance that depends on
whether the speaker changes and whether a sentence ends. Otherwise it stays.
"""

from dataclasses import dataclass

import numpy as np

from diglot.language.scores import Scores

_SHARE_PRIOR = 3.0  # imagined turns in each language, so that a rare one is not estimated away
# How often (a new speaker, a new sentence) draws anew. The pair that fits the passage best is used.
_RESTLESSNESS = ((0.8, 0.1), (0.4, 0.05), (0.15, 0.02), (0.2, 0.7))
_LEAST_CHANCE = 0.02  # people also switch in mid-sentence


@dataclass(frozen=True, slots=True)
class Inference:
    posterior: Scores  # probabilities, not logs
    log_likelihood: float


def infer(evidence: Scores, changes: Scores, breaks: Scores) -> Inference:
    """Weigh each phrase's evidence with its neighbours', given the chances of a new speaker and sentence.

    The languages' shares, and how often they change, are estimated from the same evidence.
    """
    redraws = [np.maximum(a * changes + b * breaks, _LEAST_CHANCE) for a, b in _RESTLESSNESS]
    turns = np.zeros(evidence.shape[1])
    for choices in (redraws[:1], redraws[:1], redraws):
        shares = (turns + _SHARE_PRIOR) / (turns + _SHARE_PRIOR).sum()
        tried = (forward_backward(evidence, redraw, shares) for redraw in choices)
        inference = max(tried, key=lambda inference: inference.log_likelihood)
        turns = redraws[0] @ inference.posterior
    return inference


def forward_backward(evidence: Scores, redraw: Scores, shares: Scores) -> Inference:
    peak = evidence.max(axis=1)
    likelihood = np.exp(evidence - peak[:, None])
    forward, backward = np.empty_like(likelihood), np.ones_like(likelihood)
    belief, total = shares, float(peak.sum())
    for index, chance in enumerate(redraw):
        belief = ((1 - chance) * belief + chance * shares) * likelihood[index]
        total += float(np.log(belief.sum()))
        belief = forward[index] = belief / belief.sum()
    for index in range(len(redraw) - 1, 0, -1):
        ahead = likelihood[index] * backward[index]
        message = (1 - redraw[index]) * ahead + redraw[index] * (shares @ ahead)
        backward[index - 1] = message / message.sum()
    joint = forward * backward
    return Inference(joint / joint.sum(axis=1, keepdims=True), total)
