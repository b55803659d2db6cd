"""Score one recording or many, and compare two systems."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from diglot.errors import OptionError
from diglot.evaluation import resampling, timing
from diglot.evaluation.alignment import Integers
from diglot.evaluation.results import Comparison, Errors, Evaluation, Options, TextErrors
from diglot.evaluation.text import tally
from diglot.transcript import Transcript

Pair = tuple[Transcript, Transcript]


def evaluate(reference: Transcript, hypothesis: Transcript, options: Options | None = None) -> Evaluation:
    """Score a transcript of one recording against its reference."""
    return evaluate_all({"": (reference, hypothesis)}, options)


def evaluate_all(recordings: Mapping[str, Pair], options: Options | None = None) -> Evaluation:
    """Score a (reference, hypothesis) pair for each named recording, and pool the counts."""
    if not recordings:
        raise OptionError("there is no recording to score")
    options = options or Options()
    pairs = recordings.values()
    tallies = [tally(*pair, options.ignore_accents) for pair in pairs]
    counts = np.concatenate([each.counts for each in tallies])
    segments = [segment for each in tallies for segment in each.segments]
    names = [name or None for name, each in zip(recordings, tallies, strict=True) for _ in each.segments]
    blocks = resampling.cut_blocks([each.counts for each in tallies])
    overall = _text_errors(counts.sum(axis=0))
    return Evaluation(
        words=overall.words,
        characters=overall.characters,
        word_interval=resampling.interval(blocks[:, 0, 0], blocks[:, 0, 1], options),
        character_interval=resampling.interval(blocks[:, 1, 0], blocks[:, 1, 1], options),
        by_language=_group(counts, [timing.language_of(segment) for segment in segments]),
        by_speaker=_group(counts, [segment.speaker for segment in segments]),
        by_topic=_group(counts, [segment.topic for segment in segments]),
        by_recording=_group(counts, names),
        languages=timing.language_confusion(pairs, options) if _timed(pairs, timing.language_of) else None,
        diarisation=timing.diarisation(pairs, options) if _timed(pairs, timing.speaker_of) else None,
        options=options,
        blocks=blocks,
    )


def compare(first: Evaluation, second: Evaluation) -> Comparison:
    """Compare two systems that were scored against the same references: the first minus the second."""
    if first.options != second.options or not np.array_equal(first.blocks[..., 0], second.blocks[..., 0]):
        raise OptionError("only evaluations of the same references with the same options can be compared")
    sizes, excess = first.blocks[..., 0], (first.blocks - second.blocks)[..., 1]
    return Comparison(
        *(resampling.difference(sizes[:, unit], excess[:, unit], first.options) for unit in (0, 1))
    )


def _text_errors(counts: Integers) -> TextErrors:
    return TextErrors(*(Errors(*unit) for unit in counts.tolist()))


def _group(counts: Integers, labels: Sequence[str | None]) -> dict[str | None, TextErrors]:
    """Sum the rows of each label, the group with the most words first."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    sums = np.zeros((len(numbers), *counts.shape[1:]), np.int64)
    np.add.at(sums, [numbers[label] for label in labels], counts)
    groups = [(label, _text_errors(sums[number])) for label, number in numbers.items() if sums[number].any()]
    return dict(sorted(groups, key=lambda group: -group[1].words.reference))


def _timed(pairs: Collection[Pair], label: timing.Label) -> bool:
    """Whether both sides give this label times. An empty hypothesis is not untimed: it missed everything."""
    references, hypotheses = zip(*pairs, strict=True)
    return any(timing.spans(each, label) for each in references) and (
        any(timing.spans(each, label) for each in hypotheses) or not any(each.segments for each in hypotheses)
    )
