"""Giving samples their language, and leaving out those whose text is not what they say."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import median

import numpy as np
from rapidfuzz.distance import Levenshtein

from diglot.adaptation.voices.judging import words_of, written
from diglot.adaptation.voices.lessons import fits
from diglot.adaptation.voices.report import LeftOut
from diglot.adaptation.voices.samples import Sample, joined
from diglot.audio.phrases import Cutter
from diglot.audio.speech import PASSAGE_S
from diglot.errors import OptionError
from diglot.evaluation import words
from diglot.language.labelling import Labeller
from diglot.pipeline.options import Options
from diglot.pipeline.spelling import simplified
from diglot.pipeline.transcriber import Transcriber
from diglot.whisper.features import LONGEST_S
from diglot.whisper.model import Whisper

# Shares of a text's letters that differ from what the model wrote. Another sentence differs in about 0.8.
_ABOVE_USUAL, _AT_MOST = 0.3, 0.6
_SLACK = 3  # letters, so that one misheard word does not condemn a short clip


def screened(
    transcriber: Transcriber, samples: Sequence[Sample], options: Options, done: Callable[[float], None]
) -> Iterator[Sample | LeftOut]:
    """A sample whose text cannot be used, but is not wrong, stays without it. `done` is told seconds."""
    usable, labeller = list[Sample](), transcriber.labeller(options)
    for batch in _batches([sample for sample in samples if words_of(sample)]):
        for sample in _with_languages(labeller, batch):
            try:
                usable.append(_checked(transcriber, sample))
            except OptionError as error:
                yield LeftOut(sample.clip.origin, f"only its voice is used: {error}")
                yield _changed(sample, text=None)
    yield from (_changed(sample, text=None) for sample in samples if not words_of(sample))
    heard: dict[str | None, list[tuple[Sample, str]]] = defaultdict(list)
    for batch in _batches(sorted(usable, key=lambda sample: sample.clip.language or "")):
        for sample, text in zip(batch, written(transcriber.whisper, batch), strict=True):
            heard[sample.clip.language].append((sample, text))
        done(sum(sample.seconds for sample in batch))
    for pairs in heard.values():
        limit = min(_AT_MOST, median(_difference(*pair) for pair in pairs) + _ABOVE_USUAL)
        yield from (_verdict(transcriber.whisper, sample, text, limit) for sample, text in pairs)


def _verdict(model: Whisper, sample: Sample, heard: str, limit: float) -> Sample | LeftOut:
    if _difference(sample, heard) > limit:  # its words may have been placed in a neighbour
        (heard,) = written(model, [sample])
    if _difference(sample, heard) <= limit:
        return sample
    reason = f"the text does not match the audio, which sounds like {heard.strip()[:60]!r}"
    return LeftOut(sample.clip.origin, reason)


def _batches(samples: Sequence[Sample]) -> Iterator[list[Sample]]:
    numbers = np.cumsum([sample.seconds for sample in samples]) // PASSAGE_S
    for number in np.unique(numbers):
        yield [samples[index] for index in np.flatnonzero(numbers == number).tolist()]


def _with_languages(labeller: Labeller, samples: list[Sample]) -> list[Sample]:
    if not (unknown := [sample for sample in samples if not sample.clip.language]):
        return samples
    passage, phrases = joined(unknown)
    labels, found = labeller.label(passage, Cutter(passage), phrases), {}
    for sample, phrase in zip(unknown, phrases, strict=True):
        own = (label for label in labels if phrase.first <= label.phrase.first < phrase.last)
        found[sample] = _changed(sample, language=max(own, key=lambda label: label.phrase.seconds).language)
    return [found.get(sample, sample) for sample in samples]


def _checked(transcriber: Transcriber, sample: Sample) -> Sample:
    sample = _changed(sample, language=transcriber.decoded_as(sample.clip.language or ""))
    if not fits(transcriber.whisper, sample.utterance):
        raise OptionError(f"it is too long for a window of {LONGEST_S:.0f} s; `diglot align` can divide it")
    return sample


def _changed(sample: Sample, **cells: str | None) -> Sample:
    return replace(sample, clip=replace(sample.clip, **cells))  # type: ignore[arg-type]


def _difference(sample: Sample, heard: str) -> float:
    given, found = ("".join(words(simplified(text), True)) for text in (sample.clip.text or "", heard))
    slack = _SLACK if given.isascii() or len(given.encode()) < 3 * len(given) else 1  # ideographs say more
    return max(0, Levenshtein.distance(given, found) - slack) / max(len(given), len(found), 1)
