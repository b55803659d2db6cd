"""Detecting speech, and dividing a recording into passages that are worked on one at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from diglot.audio.blocks import SAMPLE_RATE, Block
from diglot.runtime import Session, open_session, returning_memory

Floats = NDArray[np.float32]

HOP = 512  # samples per verdict of the detector
HOP_S = HOP / SAMPLE_RATE
PASSAGE_S = 330.0

_EAGER_S = 60.0
_SLACK = 0.2  # of a passage: where its end is sought, and how far the last one may run over
_CONTEXT = 64  # samples before each hop that the detector also hears
_HOPS_PER_CALL = 1024
_LOUD_RMS = 0.1  # the level that the loudest moments of quiet audio are raised to
_MAX_GAIN = 1e4
_GAIN_HOPS = int(3 / HOP_S)


@dataclass(frozen=True, slots=True)
class Passage:
    """A few minutes of a recording, which end in a pause."""

    start: float
    samples: Floats  # [lanes, samples]
    speech: Floats  # [lanes, hops], the probability of speech

    @property
    def end(self) -> float:
        return self.start + int(self.samples.shape[1]) / SAMPLE_RATE

    def hop_at(self, time: float) -> int:
        """The hop boundary nearest to a time in the recording. It may lie outside the passage."""
        return round((time - self.start) / HOP_S)

    def part(self, first: int, last: int) -> "Passage":
        """The hops [first, last)."""
        samples = self.samples[:, first * HOP : last * HOP]
        return Passage(self.start + first * HOP_S, samples, self.speech[:, first:last])

    def then(self, following: "Passage") -> "Passage":
        """With the passage that follows it directly."""
        samples = np.concatenate([self.samples, following.samples], axis=1)
        return Passage(self.start, samples, np.concatenate([self.speech, following.speech], axis=1))


def passages(
    blocks: Iterable[Block],
    length_s: float = PASSAGE_S,
    whole: Sequence[tuple[float, float]] = (),
    eager: bool = False,
) -> Iterator[Passage]:
    """Lazily divide the blocks into passages of about `length_s`, holding little more than one.

    The spans in `whole`, in seconds, are not divided where that can be helped. If `eager`, the first
    is short and each is twice as long as the last, for someone who waits to see results.
    """
    longest_s, length_s = length_s, min(length_s, _EAGER_S) if eager else length_s
    held: list[Floats] = []
    start = end = 0.0
    for block in blocks:
        if held and block.start > end + HOP_S and block.start - start > length_s:
            yield _detect(start, np.concatenate(held, axis=1))
            held = []
        if not held:
            start = end = block.start
        elif (gap := round((block.start - end) * SAMPLE_RATE)) > 0:
            held.append(np.zeros((len(block.samples), gap), np.float32))
        held.append(block.samples)
        end = block.start + block.samples.shape[1] / SAMPLE_RATE
        while end - start > length_s * (1 + _SLACK):
            samples = np.concatenate(held, axis=1)
            held.clear()
            passage = _up_to_a_pause(_detect(start, samples[:, : int(length_s * SAMPLE_RATE)]), whole)
            held, start = [samples[:, passage.samples.shape[1] :].copy()], passage.end
            length_s = min(2 * length_s, longest_s)
            yield passage
    if held:
        samples = np.concatenate(held, axis=1)
        held.clear()
        yield _detect(start, samples)


class StreamDetector:
    """The detector for one lane of audio that is still arriving, and whose future it cannot hear."""

    def __init__(self) -> None:
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
        self._before = np.zeros(_CONTEXT, np.float32)
        self._power = np.zeros(_GAIN_HOPS, np.float32)

    def hear(self, samples: Floats) -> Floats:
        """The probability of speech in each hop of the next samples, which are whole hops."""
        power, heard = hop_power(samples), np.concatenate([self._before, samples])
        self._power, self._before = np.append(self._power[-_GAIN_HOPS:], power), heard[-_CONTEXT:]
        if not self._power.any():
            return power
        hops = sliding_window_view(heard, _CONTEXT + HOP)[::HOP] * _gain(self._power.max(keepdims=True))
        feeds = {"input": hops, "h": self._hidden, "c": self._cell}
        found, self._hidden, self._cell = _detector().run(["speech_probs", "hn", "cn"], feeds)
        speech: Floats = found.ravel()
        return speech


def hop_power(samples: Floats) -> Floats:
    hops = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    power: Floats = np.einsum("ij,ij->i", hops, hops) / HOP
    return power


def largest_around(values: NDArray[np.floating], reach: int) -> NDArray[np.floating]:
    largest: NDArray[np.floating] = sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1).max(
        axis=1
    )
    return largest


def spans(flags: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Each stretch [first, last) of true flags."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _up_to_a_pause(passage: Passage, whole: Sequence[tuple[float, float]]) -> Passage:
    anyone = passage.speech.max(axis=0)
    first = int(len(anyone) * (1 - _SLACK))
    width = min(int(1 / HOP_S), len(anyone) - first)
    cost = np.convolve(anyone, np.hanning(width) ** 2, "same")
    for start, end in whole:
        cost[max(0, passage.hop_at(start) + 1) : max(0, passage.hop_at(end))] += width
    cut = first + int(cost[first : len(cost) - width // 2].argmin())
    return passage.part(0, cut)


def _detect(start: float, samples: Floats) -> Passage:
    return Passage(start, samples, np.stack([_speech_probability(lane) for lane in samples]))


def _speech_probability(samples: Floats) -> Floats:
    power = hop_power(samples)
    speech = np.zeros(len(power), np.float32)
    if not power.any():
        return speech
    gain = _gain(largest_around(power, _GAIN_HOPS))
    hops = sliding_window_view(np.pad(samples, (_CONTEXT, 0)), _CONTEXT + HOP)[::HOP]
    between_passages = returning_memory()  # or blocks of ever new sizes pile up over hours
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    for first in range(0, len(power), _HOPS_PER_CALL):
        part = slice(first, first + _HOPS_PER_CALL)
        if power[part].any():
            feeds = {"input": hops[part] * gain[part, None], "h": hidden, "c": cell}
            found, hidden, cell = _detector().run(["speech_probs", "hn", "cn"], feeds, between_passages)
            speech[part] = found.ravel()
    return speech


def _gain(loudest: NDArray[np.floating]) -> Floats:
    """Raises a quiet stretch, given the power of the loudest moment near it."""
    gain: Floats = np.clip(_LOUD_RMS / np.sqrt(loudest + 1e-20), 1, _MAX_GAIN)
    return gain


@cache
def _detector() -> Session:
    return open_session(Path(__file__).parent / "silero" / "silero_vad_16k_sequence.onnx", threads=1)
