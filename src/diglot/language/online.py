"""Pass 2: learning from a stream of unlabelled sounds, at a cost for each that does not grow."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diglot.language.channel import Channel
from diglot.language.features import Heard
from diglot.language.knowledge import Example, Knowledge
from diglot.language.scores import Scores
from diglot.language.verdicts import Judge, Verdict, pooled

_FIRST_ROUND, _LONGEST_ROUND = 8, 64  # recordings between two updates
_KEPT = 200  # of each language's latest sounds, for saving
_HALF_MATURE = 100  # accepted sounds, in a stream with no source models
# Only a language that is this many times as common as the others counts as prevailing. Smaller differences
# are mostly Whisper's own leaning, and following them did harm.
_PREVAILING = 4.0
_IMAGINED, _SHARE_ROUNDS = 5.0, 5  # recordings that are spread evenly over the candidates; rounds of EM
_LEAN = 0.5  # how far verdicts follow the shares; all the way would hide the rare languages
_STILL_SURE = 0.9
_WEIGHT = 3.0  # as a labelled clip has, with its two copies


class Learner:
    """Judges recordings one after another, each given as its pieces. Threads must not share it."""

    def __init__(self, source: Knowledge, candidates: Sequence[str] = ()) -> None:
        self._from_nothing = not source.modelled.any()
        self.knowledge = replace(source, maturity=0.0) if self._from_nothing else source
        self._candidates, self._channel = candidates, Channel(source)
        self.judge = Judge(self.knowledge, candidates)
        self._counts = np.zeros(len(self.judge.columns))  # of recordings, by candidate
        self._round: list[tuple[Sequence[Heard], Scores, Verdict]] = []
        self._round_length, self._accepted = _FIRST_ROUND, 0
        self._kept: dict[str, deque[Example]] = defaultdict(lambda: deque(maxlen=_KEPT))

    def evidence(self, heard: Sequence[Heard]) -> Scores:
        """By the models as they are now."""
        return self.knowledge.evidence(self._channel.undone(heard))

    def learn(self, recordings: Sequence[Sequence[Heard]]) -> list[Scores]:
        """Each recording's evidence, as it stood on arrival. How a stream is divided changes nothing."""
        found: list[Scores] = []
        while part := recordings[len(found) : len(found) + self._round_length - len(self._round)]:
            evidence = self.recordings_evidence(part)
            self._round += zip(part, evidence, self.judge.verdicts(evidence), strict=True)
            found += list(evidence)
            if len(self._round) == self._round_length:
                self.update()
        return found

    def recordings_evidence(self, recordings: Sequence[Sequence[Heard]]) -> Scores:
        evidence = self.evidence([piece for pieces in recordings for piece in pieces])
        ends = np.cumsum([len(pieces) for pieces in recordings])[:-1]
        return np.stack([pooled(rows) for rows in np.split(evidence, ends)])

    def update(self) -> None:
        """Merge in the recordings since the last update."""
        if not self._round:
            return
        chances = self._by_shares(self.judge.chances(np.stack([evidence for _, evidence, _ in self._round])))
        self._channel.observe([pieces[0] for pieces, _, _ in self._round], chances)
        accepted = [
            Example(piece, verdict.language, weight=_WEIGHT)
            for (pieces, _, verdict), own in zip(self._round, chances, strict=True)
            if verdict.accepted
            and verdict.language in self.knowledge.classes
            and own[self.knowledge.languages.index(verdict.language)] >= _STILL_SURE
            for piece in pieces
        ]
        for example in accepted:
            self._kept[example.language].append(example)
        self._accepted += len(accepted)
        undone = self._channel.undone([example.heard for example in accepted])
        merged = self.knowledge.merged(
            [replace(one, heard=heard) for one, heard in zip(accepted, undone, strict=True)]
        )
        maturity = self._accepted / (self._accepted + _HALF_MATURE) if self._from_nothing else merged.maturity
        self.knowledge = replace(merged, maturity=maturity)
        self.judge = Judge(self.knowledge, self._candidates, _LEAN * np.log(_prevalence(self._counts)))
        self._round, self._round_length = [], min(2 * self._round_length, _LONGEST_ROUND)

    def _by_shares(self, chances: Scores) -> Scores:
        """The chances, given how common each language is in this stream.

        Where one language prevails, most of what passes for the others is a mistake.
        """
        columns, counts = self.judge.columns, np.zeros_like(self._counts)
        for _ in range(_SHARE_ROUNDS):
            factors = np.ones(chances.shape[1])
            factors[columns] = _prevalence(self._counts + counts)
            weighed = chances * factors / (chances @ factors)[:, None]
            counts = weighed[:, columns].sum(axis=0)
        self._counts += counts
        return np.asarray(weighed)

    @property
    def examples(self) -> list[Example]:
        """The latest accepted sounds of each language, as they were heard."""
        return [example for kept in self._kept.values() for example in kept]


def _prevalence(counts: Scores) -> Scores:
    """For each candidate, one or, if it prevails, by how much."""
    counts = counts + _IMAGINED / len(counts)
    others = (counts.sum() - counts + 1) / max(len(counts) - 1, 1)
    return np.asarray(np.maximum(counts / others / _PREVAILING, 1))
