"""Weighing each phrase's language: its own sound, its neighbours and the recording as a whole."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np

from diglot.audio.phrases import Cutter, Phrase
from diglot.audio.speech import Passage
from diglot.language import chain, recording, switches
from diglot.language.hearing import Hearing, Witness
from diglot.language.labels import Labelled, Rival
from diglot.language.listeners import Listener
from diglot.language.scores import Scores
from diglot.language.voices import speaker_changes
from diglot.whisper.model import Whisper

_SURE = 0.98  # below this, the careful listener hears the phrase too
_BEYOND_DOUBT = 0.95  # below this, it is also decoded in its two likeliest languages
_SCARCE_S = 8.0  # so is every phrase of a language that the passage holds less of
_ROUNDS = 3  # of estimating the leaning from the labels, and the labels from it
_ESTABLISHED_S = 15.0  # of speech: the language is taken for granted from then on
_EXPLAINED = 0.7
_SHORT_S, _REMEMBERED = (
    45.0,
    60,
)  # a passage with less speech is weighed together with this many earlier phrases


class Labeller:
    """Labels one recording's passages in order. With no candidates, it finds the languages itself.

    `candidates` maps the listeners' languages to the tags that their phrases get. Unless they are
    `exclusive`, other languages are found as well. `decoded_as` names what writes each enrolled language.
    """

    def __init__(
        self,
        listeners: Sequence[Listener],
        candidates: Mapping[str, str],
        decoded_as: Mapping[str, str],
        exclusive: bool = True,
    ) -> None:
        self._listeners, self._tags, self._decoded_as = listeners, candidates, decoded_as
        self._all = tuple(listeners[-1].languages)
        self._established = [self._all.index(language) for language in candidates]
        self._given = list(self._established) if exclusive else []
        self._earlier: deque[Witness] = deque(maxlen=_REMEMBERED)

    @property
    def models(self) -> list[Whisper]:
        """Those that it will run."""
        return [listener.model for listener in self._listeners if len(self._given) != 1]

    def label(self, passage: Passage, cutter: Cutter, runs: Sequence[Phrase]) -> list[Labelled]:
        """Cut the runs of speech into phrases of one language each."""
        phrases = cutter.phrases(runs)
        if not phrases or len(self._given) == 1:
            return [self._labelled(phrase, self._given, np.ones(1)) for phrase in phrases]
        earlier = list(self._earlier) if sum(phrase.seconds for phrase in phrases) < _SHORT_S else []
        weighing = _Weighing(Hearing(self._listeners, passage), earlier)
        weighing.hearing.listen(phrases, 1)
        columns = self._given or weighing.find_languages(phrases, self._established)
        posterior = np.ones((len(earlier) + len(phrases), 1))
        if len(columns) > 1:
            phrases = weighing.cut_at_switches(cutter, phrases, columns)
            posterior = weighing.settle(phrases, columns, read=True)
        witnesses = weighing.witnesses(phrases)
        for column, seconds in zip(columns, _seconds(witnesses) @ posterior, strict=True):
            if seconds > _ESTABLISHED_S and column not in self._established:
                self._established.append(column)
        if not self._given:
            posterior *= _chance_of_these(_open_evidence(witnesses), columns)
        self._earlier += witnesses[len(earlier) :]
        weighing.hearing.conclude(phrases)
        return [
            self._labelled(phrase, columns, row)
            for phrase, row in zip(phrases, posterior[len(earlier) :], strict=True)
        ]

    def _labelled(self, phrase: Phrase, columns: list[int], posterior: Scores) -> Labelled:
        best, *others = (
            self._choice(columns[index], posterior[index]) for index in np.argsort(-posterior)[:2]
        )
        return Labelled(phrase, **asdict(best), rival=next(iter(others), None))

    def _choice(self, column: int, chance: float) -> Rival:
        language = self._all[column]
        decoded_as = self._decoded_as.get(language, language)
        return Rival(self._tags.get(language, language), float(chance), decoded_as, decoded_as != language)


class _Weighing:
    """The decisions on one passage. Posteriors have a row for each `earlier` phrase, then for its own."""

    def __init__(self, hearing: Hearing, earlier: Sequence[Witness]) -> None:
        self.hearing, self._earlier = hearing, earlier

    def witnesses(self, phrases: Sequence[Phrase]) -> list[Witness]:
        return [*self._earlier, *self.hearing.witnesses(phrases)]

    def find_languages(self, phrases: list[Phrase], established: Sequence[int]) -> list[int]:
        """Take the main languages on the quick listener's word, and check every sign of another."""
        witnesses = self.witnesses(phrases)
        evidence, seconds = _open_evidence(witnesses), _seconds(witnesses)
        main = recording.support(evidence, seconds).sum(axis=0) > _ESTABLISHED_S
        explained = recording.chances(evidence)[len(self._earlier) :, main].sum(axis=1)
        self.hearing.listen(
            [phrases[index] for index in np.flatnonzero(explained < _EXPLAINED)], self.hearing.depth
        )
        return recording.languages_present(_open_evidence(self.witnesses(phrases)), seconds, established)

    def cut_at_switches(self, cutter: Cutter, phrases: list[Phrase], columns: list[int]) -> list[Phrase]:
        """A switch with no pause shows first as an unsure phrase, or as a switch at an unlikely break."""
        posterior = self.settle(phrases, columns)[len(self._earlier) :]
        weak = switches.weak_switches(phrases, posterior.argmax(axis=1).tolist())
        suspects = {
            *weak,
            *(index - 1 for index in weak),
            *np.flatnonzero(posterior.max(axis=1) < _SURE).tolist(),
        }
        if (finer := switches.split_mixed(phrases, suspects, cutter, self.hearing, columns)) != phrases:
            phrases, posterior = finer, self.settle(finer, columns)[len(self._earlier) :]
        labels = [columns[index] for index in posterior.argmax(axis=1)]
        return switches.move_switches(phrases, labels, cutter, self.hearing)

    def settle(self, phrases: list[Phrase], columns: list[int], read: bool = False) -> Scores:
        """The posterior, once each unsure phrase has been heard by all and, if asked, read both ways."""
        self.hearing.listen(phrases, 1)
        while True:
            witnesses = self.witnesses(phrases)
            posterior = _posterior(witnesses, columns)
            own = posterior[len(self._earlier) :]
            unsure = [phrases[index] for index in np.flatnonzero(own.max(axis=1) < _SURE)]
            if self.hearing.listen(unsure, self.hearing.depth):
                continue
            scarce = _seconds(witnesses) @ posterior < _SCARCE_S
            doubts = {
                phrase: (columns[order[-1]], columns[order[-2]])
                for phrase, row, order in zip(phrases, own, np.argsort(own), strict=True)
                if read and (row.max() < _BEYOND_DOUBT or scarce[order[-1]])
            }
            if not self.hearing.read(doubts):
                return posterior


def _posterior(witnesses: Sequence[Witness], columns: list[int]) -> Scores:
    evidence = np.stack([witness.evidence[columns] for witness in witnesses])
    after_breaks = [witness.after_break for witness in witnesses]
    breaks, changes = np.array(after_breaks), speaker_changes([one.voice for one in witnesses], after_breaks)
    posterior = chain.infer(evidence, changes, breaks).posterior
    for _ in range(_ROUNDS):
        leaning = recording.leaning(evidence, posterior, _seconds(witnesses))
        posterior = chain.infer(evidence - leaning, changes, breaks).posterior
    return posterior


def _chance_of_these(evidence: Scores, columns: list[int]) -> float:
    """That the languages found explain the speech, not some other. Near 1 but for a few seconds of it."""
    others = np.delete(evidence, columns, axis=1).sum(axis=0)
    return float(recording.chances(np.append(evidence[:, columns].max(axis=1).sum(), others)[None])[0, 0])


def _seconds(witnesses: Sequence[Witness]) -> Scores:
    return np.array([witness.seconds for witness in witnesses])


def _open_evidence(witnesses: Sequence[Witness]) -> Scores:
    return np.stack([witness.open_evidence for witness in witnesses])
