"""Writing down a passage's phrases in their languages, and once more where Whisper skipped one."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from diglot.audio.phrases import Phrase, trimmed
from diglot.audio.speech import Passage
from diglot.language.labels import Labelled
from diglot.pipeline.engine import Engine
from diglot.pipeline.placing import PlacedWord, Reading, place, voiced
from diglot.pipeline.windows import Window, gather
from diglot.whisper.batch import Job
from diglot.whisper.features import FRAME_S, WINDOW_FRAMES
from diglot.whisper.model import Whisper, no_tick
from diglot.whisper.search import Request, Scorer
from diglot.whisper.timing import timed_words

LONE_S = 15.0  # a shorter recording gets a whole window: it is cheap enough, and errs less

_LAST_WORD_S = 1.2  # the decoder's attention must come this near the end of the speech
_SKIPPED_S = 0.6
_GIBBERISH = -1.5  # a mean log-probability below which a second try is more likely invention than speech
_LETTERS_PER_S = 35  # nobody speaks so fast: the decoder has repeated itself, which also makes it sure
_BEAMS, _FEW_BEAMS = 3, 2
_WEAK_SHARE = 1 / 3
_SHORT_S = 60.0
_SMALL_WIDTH = 768
_SILENCE_S = 5.0  # at the end of a short window
_BATCH_STEP = 100  # frames: few lengths of memory, so that recordings can share batches
_STRIDE_S = 1.4  # the attention moves no farther from one token to the next, even over a window's pauses
_PROMPT_SHARE = 3  # a prompt may take one in so many of the decoder's tokens

ModelFor = Callable[[Labelled], Whisper]  # the model as adapted to a phrase's voice
ScorerFor = Callable[[Labelled], Scorer | None]


@dataclass(frozen=True, slots=True)
class Steering:
    """What the user's text adds to the search. Phrases share a window only if they share a scorer."""

    scorer_for: ScorerFor = lambda label: None
    beams: int = _BEAMS  # where there is a scorer
    prompt: str = ""
    temperature: float = 0.0


@dataclass(frozen=True, slots=True)
class Spoken:
    label: Labelled
    words: tuple[PlacedWord, ...]
    topic: str | None = None
    style: Literal["planned", "spontaneous"] | None = None


def recognise(
    engine: Engine,
    model_for: ModelFor,
    passage: Passage,
    labels: Sequence[Labelled],
    beams: int | None,
    progress: Callable[[float], None],
    short: bool = False,
    steering: Steering | None = None,
) -> list[Spoken]:
    """The words of each phrase. `progress` is told the share of the work that is done."""
    if not labels:
        return []
    beams = beams or beams_for(model_for(labels[0]), labels)
    lone = not short and passage.end - passage.start < LONE_S
    hard = lone or _in_weak_languages(model_for(labels[0]), labels)
    chosen = (lambda label: model_for(label).careful) if hard else model_for
    reader = _Reader(engine, chosen, passage, beams, steering or Steering(), short, lone)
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


def beams_for(model: Whisper, labels: Sequence[Labelled]) -> int:
    """A second beam mends one error in fifteen. A third pays only if the decoder errs much or is quick."""
    shallow = model.dimensions.decoder_layers < model.dimensions.encoder_layers
    quick = shallow or sum(label.phrase.seconds for label in labels) < _SHORT_S
    return _BEAMS if quick or _in_weak_languages(model, labels) else _FEW_BEAMS


def _in_weak_languages(model: Whisper, labels: Sequence[Labelled]) -> bool:
    weak_s = sum(one.phrase.seconds for one in labels if not model.vocabulary.knows_well(one.decoded_as))
    return weak_s > _WEAK_SHARE * sum(one.phrase.seconds for one in labels)


@dataclass(frozen=True, slots=True)
class _Reader:
    engine: Engine
    model_for: ModelFor
    passage: Passage
    beams: int
    steering: Steering
    short: bool = False  # windows only as long as needed: quicker, and a little less accurate
    whole: bool = False  # windows of 30 s, unless they are `short`
    alone: bool = False  # a window for each phrase, so that Whisper cannot pass over it to another

    def read(
        self, labels: Sequence[Labelled], progress: Callable[[float], None] | None = None
    ) -> dict[Labelled, Reading]:
        clips, groups = (
            {label: trimmed(self.passage, label.phrase) for label in labels},
            defaultdict(list),
        )
        for label, clip in clips.items():
            how = self.model_for(label), self.steering.scorer_for(label)
            groups[how, label.decoded_as, clip if self.alone else None].append(clip)
        windows = [
            (how, window)
            for (how, language, _), own in groups.items()
            for window in gather(language, own, how[0].longest_s)
        ]
        longest_s = max((window.seconds for _, window in windows), default=0.0)
        jobs = [self._job(*how, window, longest_s) for how, window in windows]
        steps = iter(np.linspace(0, 1, 2 * len(jobs) + 1)[1:].tolist())  # each is encoded, then decoded
        hypotheses = self.engine(jobs, (lambda: progress(next(steps))) if progress else no_tick)
        readings: dict[Phrase, Reading] = {}
        for (_, window), job, hypothesis in zip(windows, jobs, hypotheses, strict=True):
            words = timed_words(hypothesis, job.model.vocabulary, window.seconds, job.model.merge * FRAME_S)
            readings.update(zip(window.clips, place(words, window, self.passage), strict=True))
        return {label: readings[clip] for label, clip in clips.items()}

    def _job(self, model: Whisper, scorer: Scorer | None, window: Window, longest_s: float) -> Job:
        frames = model.frames_for(window.seconds)
        batch_frames = -(-model.frames_for(longest_s) // _BATCH_STEP) * _BATCH_STEP
        if self.whole:
            frames = batch_frames = WINDOW_FRAMES
        if self.short and model.dimensions.width <= _SMALL_WIDTH:  # larger models loop on short windows
            frames = min(frames, round(math.ceil(window.seconds + _SILENCE_S) / FRAME_S))
            batch_frames = min(batch_frames, round(math.ceil(longest_s + _SILENCE_S) / FRAME_S))
        _, end = voiced(self.passage, window.clips[-1], window.offsets[-1])[-1]
        steering, row_s = self.steering, model.merge * FRAME_S
        request = Request(
            window.language,
            speech_until=round((end - _LAST_WORD_S) / row_s),
            scorer=scorer,
            before=_prompt_tokens(model, steering.prompt),
            temperature=steering.temperature,
            longest_stride=round(_STRIDE_S / row_s),
        )
        beams = 1 if steering.temperature else steering.beams if scorer else self.beams
        return Job(model, window.sound(self.passage), frames, batch_frames, beams, request)


def _prompt_tokens(model: Whisper, prompt: str) -> tuple[int, ...]:
    """The end of the prompt, which leaves the decoder room for a dense window."""
    most = model.dimensions.max_tokens // _PROMPT_SHARE
    words = " ".join(prompt[-32 * most :].split())
    return tuple(model.vocabulary.encode(f" {words}")[-most:]) if words else ()


def _was_skipped(reading: Reading) -> bool:
    return reading.unheard_s >= _SKIPPED_S or (not reading.words and reading.voiced_s >= _SKIPPED_S / 2)


def _is_mostly_unheard(reading: Reading) -> bool:
    return not reading.words or reading.unheard_s > reading.voiced_s / 2


def _is_fuller(new: Reading, old: Reading) -> bool:
    log_probs = [value for word in new.words for value in word.log_probs]
    if not log_probs or np.mean(log_probs) < _GIBBERISH:
        return False
    if sum(len(word.text) for word in new.words) > _LETTERS_PER_S * (new.voiced_s + _SKIPPED_S):
        return False
    return not old.words or new.unheard_s < old.unheard_s - _SKIPPED_S / 2
