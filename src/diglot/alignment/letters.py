"""Texts as strings of comparable letters, and the letters of a recognised transcript in time."""

from collections.abc import Sequence

import numpy as np

from diglot import evaluation
from diglot.pipeline.spelling import simplified
from diglot.transcript import Segment


def comparable(word: str) -> str:
    """Without case, accents and punctuation, and in one Chinese script."""
    return "".join(evaluation.words(simplified(word), ignore_accents=True))


class Heard:
    """Each array has an entry for every letter."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self.segments = segments
        words = [
            (index, word, key)
            for index, segment in enumerate(segments)
            for word in segment.words
            if (key := comparable(word.text))
        ]
        self.words = [key for _, _, key in words]
        self.languages = [word.language for _, word, _ in words]  # of the words
        self.text = "".join(self.words)
        lengths = np.array([len(key) for key in self.words], np.intp)
        self.word = np.repeat(np.arange(len(words)), lengths)
        self.segment = np.array([index for index, _, _ in words], np.intp)[self.word]
        start = np.array([word.start for _, word, _ in words])[self.word]
        pace = (np.array([word.end for _, word, _ in words])[self.word] - start) / lengths[self.word]
        self.start = start + pace * (np.arange(len(self.word)) - (np.cumsum(lengths) - lengths)[self.word])
        self.end = self.start + pace
        # Before each letter, and after the last: how much it sounds like the gap between two sentences.
        gaps = (
            np.clip(self.start[1:] - self.end[:-1], 0, 0.5)
            + 0.3 * (np.diff(self.segment) > 0)
            + 0.1 * np.diff(self.word)
        )
        self.parting = np.concatenate([[1], gaps, [1]])
