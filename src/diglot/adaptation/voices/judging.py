"""How well a model hears samples, measured on the graphs that will do the recognition."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from diglot.adaptation.voices.lessons import lessons
from diglot.adaptation.voices.samples import Sample, joined
from diglot.evaluation import words
from diglot.language.labels import Labelled
from diglot.pipeline.engine import read_now
from diglot.pipeline.recognition import recognise
from diglot.pipeline.spelling import respell
from diglot.whisper.model import Whisper

Hearers = Callable[[Sample], Whisper]


class Judge:
    """Remembers what it measured, since each set is compared with the one before."""

    def __init__(self) -> None:
        self._losses: dict[tuple[Whisper, tuple[Sample, ...]], list[float]] = {}
        self._errors: dict[tuple[Whisper, Sample], int] = {}

    def loss(self, hearers: Hearers, samples: Sequence[Sample]) -> float:
        losses = []
        for key in _grouped(hearers, samples):
            if key not in self._losses:
                self._losses[key] = list(_word_losses(*key))
            losses += self._losses[key]
        return float(np.mean(losses))

    def errors(self, hearers: Hearers, samples: Sequence[Sample]) -> int:
        for model, own in _grouped(hearers, samples):
            new = [sample for sample in own if (model, sample) not in self._errors]
            for sample, text in zip(new, written(model, new), strict=True):
                self._errors[model, sample] = Levenshtein.distance(words_of(sample), words(text))
        return sum(self._errors[hearers(sample), sample] for sample in samples)


def words_of(sample: Sample) -> list[str]:
    return words(sample.clip.text or "")


def written(model: Whisper, samples: Sequence[Sample]) -> list[str]:
    """What the model makes of each sample, in gathered windows and with one beam."""
    if not samples:
        return []
    passage, phrases = joined(samples)
    languages = [sample.clip.language or "" for sample in samples]
    labels = [Labelled(phrase, tag, 1.0, tag) for phrase, tag in zip(phrases, languages, strict=True)]
    return [
        "".join(word.text for word in respell(item.words, item.label.language))
        for item in recognise(read_now, lambda label: model, passage, labels, 1, lambda share: None)
    ]


def _grouped(hearers: Hearers, samples: Sequence[Sample]) -> list[tuple[Whisper, tuple[Sample, ...]]]:
    groups: dict[tuple[Whisper, str | None], list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[hearers(sample), sample.clip.language].append(sample)
    return [(model, tuple(own)) for (model, _), own in groups.items()]


def _word_losses(model: Whisper, samples: Sequence[Sample]) -> Iterator[float]:
    """Punctuation is left out: learning a writer's commas is no better hearing."""
    for lesson in lessons(model, [sample.utterance for sample in samples]):
        decoding = model.decoding(model.encode([lesson.sound], lesson.frames(model)))
        log_probs, _ = decoding.read(
            np.array([lesson.given]), range(len(lesson.prompt) - 1, len(lesson.given))
        )
        for token, row in zip(lesson.answer[:-1], log_probs[0], strict=False):
            spelling = model.vocabulary.spell(token).decode(errors="replace")
            if any(letter.isalnum() or letter == "\N{REPLACEMENT CHARACTER}" for letter in spelling):
                yield -float(row[token])
