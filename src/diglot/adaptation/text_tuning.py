"""Choosing the weight of the fusion on the user's transcribed clips."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from diglot import evaluation
from diglot.audio import SAMPLE_RATE, open_audio
from diglot.audio.phrases import Cutter, speech_runs
from diglot.audio.speech import Floats, Passage, passages
from diglot.errors import AudioError, DataError
from diglot.formats.clips import Clip
from diglot.language.labels import Labelled
from diglot.pipeline.engine import Engine, read_now
from diglot.pipeline.models import Models
from diglot.pipeline.options import Options
from diglot.pipeline.segments import segments_of
from diglot.pipeline.transcriber import Transcriber
from diglot.pipeline.writing import Writers
from diglot.text.library import Library
from diglot.text.options import TextOptions
from diglot.text.scorers import default_weight
from diglot.whisper.memory import Memory

MOST_S = 480.0  # of a language's clips
LONGEST_CLIP_S = 3600.0

_FACTORS = (1.0, 0.0, 0.5, 1.5, 2.0)  # of the default weight, which comes first
_PAUSE = np.zeros(SAMPLE_RATE // 2, np.float32)


@dataclass(frozen=True, slots=True)
class Tuning:
    language: str
    words: int  # in the clips that were used
    errors: dict[float, float]  # the share of word errors at each weight; 0 is without the text
    weight: float


@dataclass(frozen=True, slots=True)
class Sample:
    """Some clips of one language, joined."""

    language: str
    clips: Sequence[Clip]
    sound: Floats


def sample_of(language: str, clips: Sequence[Clip]) -> Sample:
    """Clips drawn from all over the list, up to MOST_S."""
    sounds, seconds = dict[int, Floats](), 0.0
    for index in np.random.default_rng(0).permutation(len(clips)).tolist():
        if seconds < MOST_S:
            sounds[index] = _samples(clips[index])
            seconds += len(sounds[index]) / SAMPLE_RATE
    order = sorted(sounds)
    joined = np.concatenate([part for index in order for part in (sounds[index], _PAUSE)])
    return Sample(language, [clips[index] for index in order], joined)


def tune(models: Models, library: Library, sample: Sample, progress: Callable[[float], None]) -> Tuning:
    """The default stands unless another weight beats it by more than chance often would."""
    decoded_as = Transcriber(models).decoded_as(sample.language)
    weights = [round(factor * default_weight(models.whisper, decoded_as), 3) for factor in _FACTORS]
    writers, written = Writers(models, library), {weight: list[str]() for weight in weights}
    models.whisper.expect_much()
    with open_audio(sample.sound) as recording:
        for passage in passages(recording.blocks()):
            engine, labels = remembering_engine(), _labels(passage, sample.language, decoded_as)
            for done, weight in enumerate(weights, 1):
                writer = writers.start(Options(text=TextOptions(weight=weight, stories=False)), engine)
                spoken = writer.write(passage, labels, lambda label: models.whisper, lambda share: None)
                written[weight] += [segment.text for segment in segments_of(spoken, passage.start)]
                heard_s = passage.start + (passage.end - passage.start) * done / len(weights)
                progress(heard_s * SAMPLE_RATE / len(sample.sound))
    said = evaluation.words(" ".join(clip.text or "" for clip in sample.clips))
    errors = {w: Levenshtein.distance(said, evaluation.words(" ".join(own))) for w, own in written.items()}
    margin = math.sqrt(errors[weights[0]]) / 3
    best = min(weights, key=lambda weight: errors[weight] + margin * (weight != weights[0]))
    return Tuning(sample.language, len(said), {w: errors[w] / len(said) for w in sorted(weights)}, best)


def _labels(passage: Passage, language: str, decoded_as: str) -> list[Labelled]:
    phrases = Cutter(passage).phrases(speech_runs(passage))
    return [Labelled(phrase, language, 1.0, decoded_as) for phrase in phrases]


def _samples(clip: Clip) -> Floats:
    try:
        with open_audio(clip.path) as recording:
            if (recording.duration or 0) > LONGEST_CLIP_S:
                raise AudioError(f"{clip.path}: a clip to tune on lasts at most an hour")
            return np.concatenate([block.samples.sum(axis=0) for block in recording.blocks()])
    except AudioError as error:
        raise DataError(f"{clip.origin}: {error}" if clip.origin else str(error)) from error


def remembering_engine() -> Engine:
    """Encodes each window once, however often it is decoded. It holds some 15 MB for each."""
    encoded: dict[Hashable, Memory] = {}
    return lambda jobs, tick: read_now([replace(job, encoded=encoded) for job in jobs], tick)
