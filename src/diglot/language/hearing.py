"""What the listeners have heard of one passage. No phrase is given to a listener twice."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from diglot.audio.phrases import Phrase, sound_of
from diglot.audio.speech import Passage
from diglot.language import readings
from diglot.language.listeners import Listener
from diglot.language.scores import Scores, language_scores


class Hearing:
    def __init__(self, listeners: Sequence[Listener], languages: Sequence[str], passage: Passage) -> None:
        self.depth = len(listeners)
        self._listeners, self._languages, self._passage = listeners, languages, passage
        self._scores: dict[Phrase, list[Scores]] = defaultdict(list)  # [1, languages] from each listener
        self._read: dict[Phrase, Scores] = {}  # [languages], what its readings add

    def listen(self, phrases: Sequence[Phrase], depth: int) -> bool:
        """Have the first `depth` listeners hear the phrases. Returns whether any was new to one."""
        anything = False
        for turn, listener in enumerate(self._listeners[:depth]):
            new = [phrase for phrase in dict.fromkeys(phrases) if len(self._scores[phrase]) == turn]
            sounds = [sound_of(self._passage, phrase) for phrase in new]
            for phrase, row in zip(
                new, language_scores(listener.model, sounds, self._languages, listener.silence_s), strict=True
            ):
                self._scores[phrase].append(row[None])
                anything = True
        return anything

    def read(self, doubts: Mapping[Phrase, tuple[int, int]]) -> bool:
        """Have each phrase written down in its two languages. Returns whether any was new."""
        new = [phrase for phrase in doubts if phrase not in self._read]
        rivals = [(self._languages[doubts[phrase][0]], self._languages[doubts[phrase][1]]) for phrase in new]
        sounds = [sound_of(self._passage, phrase) for phrase in new]
        features = readings.reading_features(self._listeners[-1].model, sounds, rivals)
        for phrase, lead in zip(new, features @ readings.WEIGHTS[1:], strict=True):
            self._read[phrase] = np.zeros(len(self._languages))
            self._read[phrase][list(doubts[phrase])] = lead / 2, -lead / 2
        return bool(new)

    def evidence(
        self, phrases: Sequence[Phrase], depth: int | None = None, rarity: float | None = None
    ) -> Scores:
        """Calibrated log-likelihoods, from all who heard each phrase or the first `depth` of them."""
        rows = []
        for phrase in phrases:
            scores = self._scores[phrase][:depth]
            row = self._listeners[len(scores) - 1].calibration.evidence(
                scores, np.array([phrase.seconds]), rarity
            )
            if depth is None and phrase in self._read:
                row = readings.WEIGHTS[0] * row + self._read[phrase]
            rows.append(row)
        return np.concatenate(rows)
