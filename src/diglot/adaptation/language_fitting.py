"""Fitting the fusion and the gate, on examples whose speakers the scorers have not heard."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from diglot.language import shipped
from diglot.language.confidence import Flags, Gate
from diglot.language.fusion import Features, Fusion, fit_softmax
from diglot.language.knowledge import Example, Knowledge
from diglot.language.scorers import Labels
from diglot.language.scores import Scores, log_length
from diglot.language.verdicts import Judge

FOLDS = 4

_NEVER = -1  # the fold of examples that labelled themselves
_PULL = 20.0  # towards the shipped weights, in sounds
_OTHER_LANGUAGES = 0.7  # together as likely to come as this many classes: a large profile leaves little out
_GATE_MISTAKES = 30  # with fewer to fit it on, the shipped gate is the better one


def folds_of(examples: Sequence[Example]) -> tuple[Labels, set[str]]:
    """Each example's fold, and the languages with too few speakers to hold any back."""
    clips: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for example in examples:
        if example.speaker:
            clips[example.language][example.speaker].add(example.clip)
    folds, lonely = dict[tuple[str, str], int](), set[str]()
    for turn, (language, speakers) in enumerate(clips.items()):
        groups, loads = sorted(map(sorted, speakers.values()), key=len, reverse=True), [0] * FOLDS
        if sum(map(len, groups[1:])) < max(FOLDS, len(groups[0]) / 4):
            lonely.add(language)
            groups = [[clip] for group in groups for clip in group]
        for group in groups:
            fold = min(range(FOLDS), key=lambda fold: (loads[fold], (fold + turn) % FOLDS))
            loads[fold] += len(group)
            folds |= {(language, clip): fold for clip in group}
    return np.array([folds[one.language, one.clip] if one.speaker else _NEVER for one in examples]), lonely


@dataclass(frozen=True, slots=True)
class HeldBack:
    """Examples, each scored by the knowledge that its fold was kept out of."""

    examples: Sequence[Example]
    folds: Labels
    knowledge: list[Knowledge]  # by fold
    features: Features

    @classmethod
    def of(cls, blank: Knowledge, examples: Sequence[Example], folds: Labels, taught: Flags) -> "HeldBack":
        """Only the `taught` examples are learned from."""
        knowledge = [
            blank.merged(list(compress(examples, taught & (folds != fold)))) for fold in range(FOLDS)
        ]
        held = list(compress(examples, folds != _NEVER))
        result = cls(
            held,
            folds[folds != _NEVER],
            knowledge,
            np.zeros((len(held), len(blank.classes), len(blank.fusion.weights))),
        )
        for own, rows in result.by_fold():
            if own.modelled.any():
                result.features[rows] = own.features([held[row].heard for row in rows], every=True)
        return result

    @property
    def labels(self) -> Labels:
        return self.knowledge[0].labels(self.examples)

    def evidence(self, fusions: Sequence[Fusion]) -> Scores:
        """With a fusion for each fold."""
        evidence = np.zeros((len(self.examples), len(self.knowledge[0].languages)))
        for own, rows in self.by_fold():
            fusion = fusions[self.folds[rows[0]]]
            fused = fusion.log_likelihoods(self.features[rows], self.seconds[rows])
            heard = [self.examples[row].heard for row in rows]
            evidence[rows] = replace(own, fusion=fusion).combined(heard, fused)
        return evidence

    def fit_fusion(self, used: Flags) -> Fusion:
        """A class with none of the `used` examples is taken to have one speaker."""
        if not used.any():
            return replace(shipped.FUSION, inside=self._inside)
        present, labels = np.unique(self.labels[used], return_inverse=True)
        features, weights = self.features[used][:, present], self._weights(used)
        prior, count = shipped.FUSION.weights, len(shipped.FUSION.weights)
        # Whisper's own scores may weigh below zero: the discriminants hold them already.
        found = fit_softmax(
            features, labels, weights, prior, np.full(count, _PULL), range(1, count - 1), True
        )
        fused = Fusion(*found).log_likelihoods(features, self.seconds[used])
        by_length = np.stack([fused, fused * log_length(self.seconds[used])[:, None]], axis=2)
        (scale, growth), _ = fit_softmax(by_length, labels, weights, (1.0, 0.0), np.full(2, _PULL * 5))
        offsets = np.full(self.features.shape[1], shipped.ONE_SPEAKER_OFFSET)
        offsets[present] = found[1]
        length = scale, float(np.clip(growth, 0, scale / 3))
        return Fusion(found[0], tuple(offsets.tolist()), length, self._inside)

    def fit_gate(self, evidence: Scores, used: Flags) -> Gate:
        knowledge = self.knowledge[0]
        judge = Judge(knowledge, knowledge.classes)
        inside = used & judge.inside(evidence)
        right = evidence[inside][:, judge.columns].argmax(axis=1) == self.labels[inside]
        gate = Gate.fit(judge.measures(evidence[inside]), right) if (~right).sum() >= _GATE_MISTAKES else None
        return gate or shipped.GATE

    def _weights(self, used: Flags) -> Scores:
        """Each class counts alike, so that the fusion leans to none."""
        weights = np.array([example.weight for example in self.examples])[used]
        totals = Counter[int]()
        for label, weight in zip(self.labels[used].tolist(), weights, strict=True):
            totals[label] += weight
        balanced = weights / [totals[label] for label in self.labels[used].tolist()]
        return np.asarray(balanced / balanced.mean())

    @property
    def _inside(self) -> tuple[float, ...]:
        prior = math.log(len(self.knowledge[0].classes) / _OTHER_LANGUAGES)
        return tuple(weight for *rest, one in shipped.INSIDE for weight in (*rest, one + prior))

    @property
    def seconds(self) -> Scores:
        return np.array([example.heard.seconds for example in self.examples])

    def by_fold(self) -> list[tuple[Knowledge, Labels]]:
        pairs = ((own, np.flatnonzero(self.folds == fold)) for fold, own in enumerate(self.knowledge))
        return [(own, rows) for own, rows in pairs if len(rows)]
