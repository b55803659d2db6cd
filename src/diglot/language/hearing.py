"""What the listeners have heard of one passage. No phrase is given to a listener twice."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from diglot.audio.phrases import Phrase, sound_of
from diglot.audio.speech import Passage
from diglot.language import readings
from diglot.language.listeners import Listener, Opinion
from diglot.language.scores import Scores
from diglot.language.voices import Voice


@dataclass(frozen=True, slots=True)
class Witness:
    """All that is known of a phrase. It outlives the phrase's audio."""

    seconds: float
    after_break: float
    voice: Voice
    evidence: Scores  # [languages], among named ones
    open_evidence: Scores  # where any may come


class Hearing:
    def __init__(self, listeners: Sequence[Listener], passage: Passage) -> None:
        self.depth = len(listeners)
        self._listeners, self._languages, self._passage = listeners, listeners[-1].languages, passage
        self._opinions: dict[Phrase, list[Opinion]] = defaultdict(list)  # from each listener
        self._read: dict[Phrase, Scores] = {}  # [languages], what its readings add
        self._voices: dict[Phrase, Voice] = {}

    def listen(self, phrases: Sequence[Phrase], depth: int) -> bool:
        """Have the first `depth` listeners hear the phrases. Returns whether any was new to one."""
        anything = False
        for turn, listener in enumerate(self._listeners[:depth]):
            new = [phrase for phrase in dict.fromkeys(phrases) if len(self._opinions[phrase]) == turn]
            opinions = listener.listen([sound_of(self._passage, phrase) for phrase in new])
            for phrase, opinion in zip(new, opinions, strict=True):
                self._opinions[phrase].append(opinion)
                anything = True
        return anything

    def read(self, doubts: Mapping[Phrase, tuple[int, int]]) -> bool:
        """Have each phrase written down in its two languages, if Whisper has both. Says whether any was."""
        model = self._listeners[-1].model.writer
        writable = len(model.vocabulary.languages)  # enrolled languages come after these
        new = [phrase for phrase, pair in doubts.items() if phrase not in self._read and max(pair) < writable]
        rivals = [(self._languages[doubts[phrase][0]], self._languages[doubts[phrase][1]]) for phrase in new]
        sounds = [sound_of(self._passage, phrase) for phrase in new]
        memories = [self._opinions[phrase][-1].memory for phrase in new]
        features = readings.reading_features(model, sounds, rivals, memories)
        for phrase, lead in zip(new, features @ readings.WEIGHTS[1:], strict=True):
            self._read[phrase] = np.zeros(len(self._languages))
            self._read[phrase][list(doubts[phrase])] = lead / 2, -lead / 2
        return bool(new)

    def evidence(
        self, phrases: Sequence[Phrase], depth: int | None = None, among_named: bool = True
    ) -> Scores:
        """Calibrated log-likelihoods, from all who heard each phrase or the first `depth` of them."""
        rows = []
        for phrase in phrases:
            opinions = self._opinions[phrase][:depth]
            row = self._listeners[len(opinions) - 1].evidence(opinions, phrase.seconds, among_named)
            if depth is None and phrase in self._read:
                row = readings.WEIGHTS[0] * row + self._read[phrase]
            rows.append(row)
        return np.concatenate(rows)

    def witnesses(self, phrases: Sequence[Phrase]) -> list[Witness]:
        for phrase in set(phrases) - self._voices.keys():
            self._voices[phrase] = Voice.of(sound_of(self._passage, phrase))
        rows = zip(phrases, self.evidence(phrases), self.evidence(phrases, among_named=False), strict=True)
        return [
            Witness(one.seconds, one.after_break, self._voices[one], *evidence) for one, *evidence in rows
        ]

    def conclude(self, phrases: Sequence[Phrase]) -> None:
        """Let the listeners learn from the passage's final phrases."""
        for turn, listener in enumerate(self._listeners):
            listener.learn([self._opinions[one][turn] for one in phrases if len(self._opinions[one]) > turn])
