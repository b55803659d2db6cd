"""Writing down a passage's phrases in their languages, and once more where Whisper skipped one."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from diglot.audio.phrases import Phrase, trimmed
from diglot.audio.speech import Passage
from diglot.language.labelling import Labelled
from diglot.pipeline.placing import PlacedWord, Reading, place, voiced
from diglot.pipeline.windows import Window, gather
from diglot.whisper.features import FRAME_S, WINDOW_FRAMES
from diglot.whisper.model import Tick, Whisper, no_tick
from diglot.whisper.search import Request, search
from diglot.whisper.timing import timed_words

_BATCH_WINDOWS = 8  # more would gain little speed for their memory
_LAST_WORD_S = 1.2  # the decoder's attention must come this near the end of the speech
_SKIPPED_S = 0.6
_GIBBERISH = -1.5  # a mean log-probability below which a second try is more likely invention than speech
_BEAMS = 3
_BEST_TRAINED = 10  # languages, which come first among Whisper's tokens
_WEAK_SHARE = 1 / 3
_SHORT_S = 60.0
_SMALL_WIDTH = 768
_SILENCE_S = 5.0  # at the end of a short window


@dataclass(frozen=True, slots=True)
class Spoken:
    label: Labelled
    words: tuple[PlacedWord, ...]


def recognise(
    model: Whisper,
    passage: Passage,
    labels: Sequence[Labelled],
    beams: int | None,
    progress: Callable[[float], None],
) -> list[Spoken]:
    """The words of each phrase. `progress` is told the share of the work that is done."""
    reader = _Reader(model, passage, beams or _beams_for(model, labels))
    readings = reader.read(labels, progress)
    skipped = [label for label in labels if _was_skipped(readings[label])]
    for alone in (False, True):  # first together, which is cheaper
        again = replace(reader, short=True, alone=alone).read(skipped)
        readings |= {label: new for label, new in again.items() if _is_fuller(new, readings[label])}
        shared = Counter(label.language for label in skipped)
        skipped = [
            label for label in skipped if shared[label.language] > 1 and _is_mostly_unheard(readings[label])
        ]
    return [Spoken(label, readings[label].words) for label in labels]


def _beams_for(model: Whisper, labels: Sequence[Labelled]) -> int:
    """Beams double the decoder's time and mend a tenth of its errors: worth it if it errs or is quick."""
    strong = list(model.vocabulary.languages)[:_BEST_TRAINED]
    total_s = sum(label.phrase.seconds for label in labels)
    weak_s = sum(label.phrase.seconds for label in labels if label.language not in strong)
    quick = model.dimensions.decoder_layers < model.dimensions.encoder_layers or total_s < _SHORT_S
    return _BEAMS if quick or weak_s > _WEAK_SHARE * total_s else 1


@dataclass(frozen=True, slots=True)
class _Reader:
    model: Whisper
    passage: Passage
    beams: int
    short: bool = False  # windows only as long as needed: quicker, and a little less accurate
    alone: bool = False  # a window for each phrase, so that Whisper cannot pass over it to another

    def read(
        self, labels: Sequence[Labelled], progress: Callable[[float], None] | None = None
    ) -> dict[Labelled, Reading]:
        clips, groups = (
            {label: trimmed(self.passage, label.phrase) for label in labels},
            defaultdict(list),
        )
        for label, clip in clips.items():
            groups[label.language, clip if self.alone else None].append(clip)
        windows = [window for (language, _), own in groups.items() for window in gather(language, own)]
        windows.sort(key=lambda window: -window.seconds)
        workers = self.model.workers
        count = min(len(windows), -(-len(windows) // (_BATCH_WINDOWS * workers)) * workers)
        steps = iter(np.linspace(0, 1, 2 * len(windows) + 1)[1:].tolist())  # each is encoded, then decoded
        tick = (lambda: progress(next(steps))) if progress else no_tick
        frames = WINDOW_FRAMES
        if (
            self.short and windows and self.model.dimensions.width <= _SMALL_WIDTH
        ):  # larger models loop on them
            frames = min(frames, round(math.ceil(windows[0].seconds + _SILENCE_S) / FRAME_S))
        readings: dict[Phrase, Reading] = {}
        for found in self.model.map(
            lambda batch: self._decode(batch, frames, tick), [windows[i::count] for i in range(count)]
        ):
            readings |= found
        return {label: readings[clip] for label, clip in clips.items()}

    def _decode(self, windows: Sequence[Window], frames: int, tick: Tick) -> dict[Phrase, Reading]:
        sounds = [window.sound(self.passage) for window in windows]
        memory = self.model.encode(sounds, frames, self._merge, tick)
        hypotheses = search(
            self.model, memory, [self._request(window) for window in windows], self.beams, tick
        )
        readings: dict[Phrase, Reading] = {}
        for window, hypothesis in zip(windows, hypotheses, strict=True):
            words = timed_words(hypothesis, self.model.vocabulary, window.seconds, self._merge * FRAME_S)
            readings.update(zip(window.clips, place(words, window, self.passage), strict=True))
        return readings

    @property
    def _merge(self) -> int:
        """Averaging pairs of frames halves what the decoder reads. Only this size is known to take it."""
        return 2 if self.model.dimensions.width == _SMALL_WIDTH else 1

    def _request(self, window: Window) -> Request:
        _, end = voiced(self.passage, window.clips[-1], window.offsets[-1])[-1]
        return Request(window.language, speech_until=round((end - _LAST_WORD_S) / (self._merge * FRAME_S)))


def _was_skipped(reading: Reading) -> bool:
    return reading.unheard_s >= _SKIPPED_S or (not reading.words and reading.voiced_s >= _SKIPPED_S / 2)


def _is_mostly_unheard(reading: Reading) -> bool:
    return not reading.words or reading.unheard_s > reading.voiced_s / 2


def _is_fuller(new: Reading, old: Reading) -> bool:
    log_probs = [value for word in new.words for value in word.log_probs]
    if not log_probs or np.mean(log_probs) < _GIBBERISH:
        return False
    return not old.words or new.unheard_s < old.unheard_s - _SKIPPED_S / 2
