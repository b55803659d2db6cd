"""From evidence for every language to a decision among the candidates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diglot.language.confidence import Flags, measures
from diglot.language.knowledge import Knowledge
from diglot.language.scores import Scores, log_chances

# Natural logs of how much likelier a candidate is thought to be than another language. The gate believes
# less of that than the confidence does: it must turn away a language that resembles a candidate.
_FAVOUR, _GATE_FAVOUR = 4.0, 1.5
_PIECES_POWER = 0.3  # pieces of one recording share their speaker, so n of them count as far fewer


@dataclass(frozen=True, slots=True)
class Verdict:
    language: str
    confidence: float
    accepted: bool
    chances: Mapping[str, float]  # of each candidate; what they leave is that of the other languages


class Judge:
    """`candidates` are among the knowledge's languages. With none, all of those are.

    `lean` is the natural log of how common each candidate is. The test for a target takes no notice of it.
    """

    def __init__(
        self, knowledge: Knowledge, candidates: Sequence[str] = (), lean: Scores | None = None
    ) -> None:
        self._gate, self._languages = knowledge.gate, knowledge.languages
        self.candidates = tuple(candidates or knowledge.languages)
        self.columns = [knowledge.languages.index(language) for language in self.candidates]
        self._is_candidate = np.isin(np.arange(len(knowledge.languages)), self.columns)
        tilt = knowledge.tilt - knowledge.tilt[self.columns].mean()
        self._tilt = tilt * self._is_candidate * bool(candidates)
        self._lean = np.zeros(len(self._tilt))
        if lean is not None:
            self._lean[self.columns] = lean - np.log(np.exp(lean).mean())

    def verdicts(self, evidence: Scores) -> list[Verdict]:
        chances = self.chances(evidence + self._lean)[:, self.columns]
        accepted = self.inside(evidence) & self._gate.accepts(self.measures(evidence))
        return [
            Verdict(
                self.candidates[row.argmax()],
                float(row.max()),
                bool(passed),
                dict(zip(self.candidates, row.tolist(), strict=True)),
            )
            for row, passed in zip(chances, accepted, strict=True)
        ]

    def chances(self, evidence: Scores) -> Scores:
        """[sounds, languages], with no lean."""
        return np.exp(log_chances(evidence + self._tilt + _FAVOUR * self._is_candidate))

    def inside(self, evidence: Scores) -> Flags:
        """Whether a candidate beats all other languages."""
        return np.asarray(self._is_candidate[self._gated(evidence).argmax(axis=1)])

    def measures(self, evidence: Scores) -> Scores:
        return measures(self._gated(evidence))

    def target_scores(self, evidence: Scores, target: str) -> Scores:
        """The natural-log likelihood ratio of the target to the other languages, candidates foremost."""
        column = self._languages.index(target)
        priors = np.exp(_FAVOUR * self._is_candidate)
        chances = self.chances(evidence)
        others = np.delete(chances, column, axis=1).sum(axis=1)
        return np.asarray(
            np.log(chances[:, column] / others) - math.log(priors[column] / (priors.sum() - priors[column]))
        )

    def _gated(self, evidence: Scores) -> Scores:
        return np.asarray(evidence + self._tilt + self._lean + _GATE_FAVOUR * self._is_candidate)


def pooled(evidence: Scores) -> Scores:
    """The evidence of several pieces of one recording, as one row."""
    return np.asarray(evidence.mean(axis=0) * len(evidence) ** _PIECES_POWER)
