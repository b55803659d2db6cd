"""Writing down a passage's phrases in their languages, and once more where Whisper skipped one."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from diglot.audio.phrases import Phrase
from diglot.audio.speech import Passage
from diglot.language.labelling import Labelled
from diglot.pipeline.placing import PlacedWord, Reading, place, voiced
from diglot.pipeline.windows import Window, gather
from diglot.whisper.features import FRAME_S
from diglot.whisper.model import Tick, Whisper, no_tick
from diglot.whisper.search import Request, search
from diglot.whisper.timing import timed_words

_BATCH_WINDOWS = 12  # more would gain little speed for their memory
_LAST_WORD_S = 1.2  # the decoder's attention must come this near the end of the speech
_SKIPPED_S = 0.6
_GIBBERISH = -1.5  # a mean log-probability below which a second try is more likely invention than speech
_RETRIES = 2


@dataclass(frozen=True, slots=True)
class Spoken:
    label: Labelled
    words: tuple[PlacedWord, ...]


class Recogniser:
    def __init__(self, model: Whisper, passage: Passage, beams: int) -> None:
        self._model, self._passage, self._beams = model, passage, beams

    def recognise(self, labels: Sequence[Labelled], progress: Callable[[float], None]) -> list[Spoken]:
        """The words of each phrase. `progress` is told the share of the work that is done."""
        windows = _windows(labels)
        steps = iter(np.linspace(0, 1, 2 * len(windows) + 1)[1:].tolist())  # each is encoded, then decoded
        readings = self._read(labels, windows, lambda: progress(next(steps)))
        skipped = [label for label in labels if _was_skipped(readings[label])]
        for _ in range(_RETRIES):
            again = self._read(skipped, _windows(skipped))
            better = {
                label: reading for label, reading in again.items() if _is_fuller(reading, readings[label])
            }
            readings |= better
            # A phrase that was passed over beside others has had no fair try yet.
            helped = {label.language for label in better}
            skipped = [label for label in skipped if label.language in helped and not again[label].words]
        return [Spoken(label, readings[label].words) for label in labels]

    def _read(
        self, labels: Sequence[Labelled], windows: list[Window], tick: Tick = no_tick
    ) -> dict[Labelled, Reading]:
        readings: dict[Phrase, Reading] = {}
        batches = -(-len(windows) // _BATCH_WINDOWS)
        for batch in (windows[first::batches] for first in range(batches)):
            for window, found in zip(batch, self._decode(batch, tick), strict=True):
                readings |= dict(zip(window.clips, found, strict=True))
        return {label: readings[label.phrase] for label in labels}

    def _decode(self, windows: Sequence[Window], tick: Tick) -> list[list[Reading]]:
        model, passage = self._model, self._passage
        memory = model.encode([window.sound(passage) for window in windows], done=tick)
        hypotheses = search(model, memory, [self._request(window) for window in windows], self._beams, tick)
        return [
            place(timed_words(hypothesis, model.vocabulary, round(window.seconds / FRAME_S)), window, passage)
            for window, hypothesis in zip(windows, hypotheses, strict=True)
        ]

    def _request(self, window: Window) -> Request:
        _, end = voiced(self._passage, window.clips[-1], window.offsets[-1])[-1]
        return Request(window.language, speech_until=round((end - _LAST_WORD_S) / FRAME_S))


def _windows(labels: Sequence[Labelled]) -> list[Window]:
    clips = defaultdict(list)
    for label in labels:
        clips[label.language].append(label.phrase)
    return [window for language in clips for window in gather(language, clips[language])]


def _was_skipped(reading: Reading) -> bool:
    return reading.unheard_s >= _SKIPPED_S or (not reading.words and reading.voiced_s >= _SKIPPED_S / 2)


def _is_fuller(new: Reading, old: Reading) -> bool:
    log_probs = [value for word in new.words for value in word.log_probs]
    if not log_probs or np.mean(log_probs) < _GIBBERISH:
        return False
    return not old.words or new.unheard_s < old.unheard_s - _SKIPPED_S / 2
