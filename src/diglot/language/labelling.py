"""Weighing each phrase's language: its own sound, its neighbours and the recording as a whole."""

from collections.abc import Mapping, Sequence

import numpy as np

from diglot.audio.phrases import Cutter, Phrase
from diglot.audio.speech import Passage
from diglot.language import chain, recording, switches
from diglot.language.hearing import Hearing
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
_OPEN_RARITY = 0.3  # among all languages the rare ones are mostly mistakes, so they get less help


class Labeller:
    """Labels one recording's passages in order. With no candidates, it finds the languages itself."""

    def __init__(self, listeners: Sequence[Listener], candidates: Mapping[str, str]) -> None:
        self._listeners = listeners
        self._all = tuple(listeners[-1].model.vocabulary.languages)
        self._tags = candidates
        self._given = [self._all.index(language) for language in candidates]
        self._established: list[int] = []

    @property
    def models(self) -> list[Whisper]:
        """Those that it will run."""
        return [listener.model for listener in self._listeners if len(self._given) != 1]

    def label(self, passage: Passage, cutter: Cutter, runs: Sequence[Phrase]) -> list[Labelled]:
        """Cut the runs of speech into phrases of one language each."""
        phrases = cutter.phrases(runs)
        if not phrases or len(self._given) == 1:
            return [self._labelled(phrase, self._given, np.ones(1)) for phrase in phrases]
        hearing = Hearing(self._listeners, self._all, passage)
        hearing.listen(phrases, 1)
        columns = self._given or self._find_languages(hearing, phrases)
        posterior = np.ones((len(phrases), 1))
        if len(columns) > 1:
            phrases = _cut_at_switches(passage, cutter, hearing, phrases, columns)
            posterior = _settle(passage, hearing, phrases, columns, read=True)
        for column, seconds in zip(columns, _seconds(phrases) @ posterior, strict=True):
            if seconds > _ESTABLISHED_S and column not in self._established:
                self._established.append(column)
        if not self._given:
            posterior *= _chance_of_these(hearing.evidence(phrases, rarity=_OPEN_RARITY), columns)
        return [self._labelled(phrase, columns, row) for phrase, row in zip(phrases, posterior, strict=True)]

    def _labelled(self, phrase: Phrase, columns: list[int], posterior: Scores) -> Labelled:
        best, *others = (
            Rival(self._tags.get(language, language), float(chance), language)
            for chance, language in sorted(zip(posterior, (self._all[c] for c in columns), strict=True))[::-1]
        )
        return Labelled(phrase, best.language, best.confidence, best.decoded_as, next(iter(others), None))

    def _find_languages(self, hearing: Hearing, phrases: list[Phrase]) -> list[int]:
        """Take the main languages on the quick listener's word, and check every sign of another."""
        evidence, seconds = hearing.evidence(phrases, rarity=_OPEN_RARITY), _seconds(phrases)
        main = recording.support(evidence, seconds).sum(axis=0) > _ESTABLISHED_S
        explained = recording.chances(evidence)[:, main].sum(axis=1)
        hearing.listen([phrases[index] for index in np.flatnonzero(explained < _EXPLAINED)], hearing.depth)
        return recording.languages_present(
            hearing.evidence(phrases, rarity=_OPEN_RARITY), seconds, self._established
        )


def _cut_at_switches(
    passage: Passage, cutter: Cutter, hearing: Hearing, phrases: list[Phrase], columns: list[int]
) -> list[Phrase]:
    """A switch with no pause shows first as an unsure phrase, or as a switch at an unlikely break."""
    posterior = _settle(passage, hearing, phrases, columns)
    weak = switches.weak_switches(phrases, posterior.argmax(axis=1).tolist())
    suspects = {
        *weak,
        *(index - 1 for index in weak),
        *np.flatnonzero(posterior.max(axis=1) < _SURE).tolist(),
    }
    if (finer := switches.split_mixed(phrases, suspects, cutter, hearing, columns)) != phrases:
        phrases, posterior = finer, _settle(passage, hearing, finer, columns)
    labels = [columns[index] for index in posterior.argmax(axis=1)]
    return switches.move_switches(phrases, labels, cutter, hearing)


def _settle(
    passage: Passage, hearing: Hearing, phrases: list[Phrase], columns: list[int], read: bool = False
) -> Scores:
    """The posterior, once each unsure phrase has been heard by all and, if asked, read both ways."""
    breaks, seconds = np.array([phrase.after_break for phrase in phrases]), _seconds(phrases)
    changes = speaker_changes(passage, phrases)
    hearing.listen(phrases, 1)
    while True:
        evidence = hearing.evidence(phrases)[:, columns]
        posterior = chain.infer(evidence, changes, breaks).posterior
        for _ in range(_ROUNDS):
            leaning = recording.leaning(evidence, posterior, seconds)
            posterior = chain.infer(evidence - leaning, changes, breaks).posterior
        unsure = [phrases[index] for index in np.flatnonzero(posterior.max(axis=1) < _SURE)]
        if hearing.listen(unsure, hearing.depth):
            continue
        scarce = seconds @ posterior < _SCARCE_S
        doubts = {
            phrase: (columns[order[-1]], columns[order[-2]])
            for phrase, row, order in zip(phrases, posterior, np.argsort(posterior), strict=True)
            if read and (row.max() < _BEYOND_DOUBT or scarce[order[-1]])
        }
        if not hearing.read(doubts):
            return posterior


def _chance_of_these(evidence: Scores, columns: list[int]) -> float:
    """That the languages found explain the speech, not some other. Near 1 but for a few seconds of it."""
    others = np.delete(evidence, columns, axis=1).sum(axis=0)
    return float(recording.chances(np.append(evidence[:, columns].max(axis=1).sum(), others)[None])[0, 0])


def _seconds(phrases: Sequence[Phrase]) -> Scores:
    return np.array([phrase.seconds for phrase in phrases])
