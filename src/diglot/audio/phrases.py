"""Where speech can be cut: runs of speech between pauses, and the likely breaks inside them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from diglot.audio.speech import HOP, HOP_S, Floats, Passage, hop_power

_SPEECH, _SILENCE = 0.5, 0.25  # a run needs a hop above the first, and lasts while above the second
_MIN_SPEECH_HOPS = 4
_LONG_PAUSE_HOPS = 25  # 0.8 s: always a break, and left out of what Whisper hears
_MARGIN_HOPS = 6  # kept on both sides of speech, for soft onsets and endings
MIN_PHRASE_HOPS = 16
_TELLING_HOPS = 35  # less than this says little about its language
_LONGEST_PHRASE_S = 5.0
_LIKELY, _POSSIBLE = 0.6, 0.1  # chances of a break: for cutting off a short phrase, and a longer one
_SPEECH_RMS = 0.07
_BANDS = np.unique(np.geomspace(3, HOP // 2, 28).astype(int))
_VOICE_HOPS = 50  # the voice on each side of a break is compared over this many
_BREAK_WEIGHTS = np.array([-6.4, 3.45, 2.94, 1.65])  # from `python -m benchmarks.fit`


@dataclass(frozen=True, slots=True)
class Phrase:
    """The hops [first, last) of one lane. Neighbours that no long pause parts touch each other."""

    lane: int
    first: int
    last: int
    after_break: float  # the probability that a sentence starts here

    @property
    def seconds(self) -> float:
        return (self.last - self.first) * HOP_S

    def touches(self, following: "Phrase") -> bool:
        return (self.lane, self.last) == (following.lane, following.first)


class Breaks:
    """The candidate breaks in a passage's speech, each with the probability that a sentence ends there."""

    def __init__(self, passage: Passage) -> None:
        self._runs: list[Phrase] = []
        self._found: list[tuple[NDArray[np.intp], NDArray[np.float64]]] = []
        for lane, (samples, speech) in enumerate(zip(passage.samples, passage.speech, strict=True)):
            self._runs += [Phrase(lane, first, last, 1.0) for first, last in _runs(speech)]
            hops, features = break_features(samples, speech)
            self._found.append((hops, 1 / (1 + np.exp(-features @ _BREAK_WEIGHTS))))

    def phrases(self) -> list[Phrase]:
        """All speech, lane after lane, in phrases that are unlikely to hold two sentences."""
        done, waiting = [], self._runs[::-1]
        while waiting:
            phrase = waiting.pop()
            halves = self.split(phrase, _LIKELY, MIN_PHRASE_HOPS) or self.split(phrase, _POSSIBLE, _TELLING_HOPS)
            if not halves and phrase.seconds > _LONGEST_PHRASE_S:
                halves = self.split(phrase, 0.0, _TELLING_HOPS) or _halves(phrase, (phrase.first + phrase.last) // 2, 0.0)
            if halves:
                waiting += halves[::-1]
            else:
                done.append(phrase)
        return done

    def split(self, phrase: Phrase, chance: float, shortest_hops: int) -> tuple[Phrase, Phrase] | None:
        """Cut at the best break that has at least this chance, if there is one."""
        hops, chances = self._found[phrase.lane]
        inside = slice(*np.searchsorted(hops, (phrase.first + shortest_hops, phrase.last - shortest_hops)))
        hops, chances = hops[inside], chances[inside]
        # Among breaks that are all unlikely, one near the middle helps most.
        merit = np.where(chances >= chance, chances * np.sqrt((hops - phrase.first) * (phrase.last - hops)), 0)
        if not merit.any():
            return None
        return _halves(phrase, int(hops[merit.argmax()]), float(chances[merit.argmax()]))


def _halves(phrase: Phrase, hop: int, chance: float) -> tuple[Phrase, Phrase]:
    return replace(phrase, last=hop), Phrase(phrase.lane, hop, phrase.last, chance)


def levelled(samples: Floats) -> Floats:
    """Speech at one loudness. Whisper skips a quiet speaker between loud ones."""
    scaled: Floats = samples * np.float32(_SPEECH_RMS / (samples.std() + 1e-9))
    return scaled


def sound_of(passage: Passage, phrase: Phrase) -> Floats:
    return levelled(passage.samples[phrase.lane, phrase.first * HOP : phrase.last * HOP])


def voiced_spans(speech: Floats) -> list[tuple[int, int]]:
    """The hops [first, last) that hold speech, with every pause left out, however short."""
    edges = np.flatnonzero(np.diff(speech > _SILENCE, prepend=False, append=False)).reshape(-1, 2)
    return [(first, last) for first, last in edges.tolist() if speech[first:last].max() > _SPEECH]


def _runs(speech: Floats) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for first, last in voiced_spans(speech):
        if runs and first - runs[-1][1] < _LONG_PAUSE_HOPS:
            first = runs.pop()[0]
        runs.append((first, last))
    return [
        (max(0, first - _MARGIN_HOPS), min(len(speech), last + _MARGIN_HOPS))
        for first, last in runs
        if np.count_nonzero(speech[first:last] > _SPEECH) >= _MIN_SPEECH_HOPS
    ]


def break_features(samples: Floats, speech: Floats) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The hops at which speech dips, and for each [1, length and depth of the dip, change of voice]."""
    if len(speech) < 2 * MIN_PHRASE_HOPS or speech.max() <= _SPEECH:
        return np.zeros(0, np.intp), np.zeros((0, 4))
    level_db = 10 * np.log10(hop_power(samples) + 1e-16)
    depth = np.clip(_largest_around(level_db, 30) - level_db, 0, 40) / 40
    # The detector reacts about a hop late.
    doubt = 1 - np.append(speech[1:], speech[-1])
    dip = np.convolve(doubt + depth, np.hanning(7)[1:-1], "same")
    hops = _one_per_pause(np.flatnonzero(dip == _largest_around(dip, 4)), doubt > 0.5)
    quiet = np.convolve(doubt, np.hanning(25), "same")[hops]
    deep = np.convolve(depth, np.ones(5) / 5, "same")[hops]
    change = _change_of_voice(samples, np.where(depth < 0.6, 1 - doubt, 0), hops)
    return hops, np.column_stack([np.ones(len(hops)), np.log(quiet + 0.02), deep, change])


def _largest_around(values: NDArray[np.floating], reach: int) -> NDArray[np.floating]:
    largest: NDArray[np.floating] = sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1).max(axis=1)
    return largest


def _one_per_pause(hops: NDArray[np.intp], paused: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Replace the dips in each pause by its middle."""
    edges = np.flatnonzero(np.diff(paused, prepend=False, append=False)).reshape(-1, 2)
    near_a_pause = _largest_around(paused.astype(np.float32), 3) > 0
    return np.sort(np.concatenate([hops[~near_a_pause[hops]], (edges.sum(axis=1) - 1) // 2]))


def _change_of_voice(samples: Floats, weight: NDArray[np.floating], hops: NDArray[np.intp]) -> NDArray[np.float64]:
    """How far the mean spectrum after each hop lies from that before it, as a log ratio to the usual."""
    frames = samples[: len(weight) * HOP].reshape(-1, HOP)
    taper = np.hanning(HOP).astype(np.float32)
    parts = (np.abs(np.fft.rfft(part * taper)) ** 2 for part in np.array_split(frames, 1 + len(frames) // 1024))
    bands = np.log(np.concatenate([np.add.reduceat(part, _BANDS[:-1], axis=1) for part in parts]) + 1e-12)
    steps = np.diff(bands, axis=1)  # the slope: free of loudness, and less correlated than the bands
    weight = weight + 1e-3
    steps = (steps - np.average(steps, axis=0, weights=weight)) * weight[:, None]
    steps /= np.sqrt((steps**2).mean(axis=0)) + 1e-6
    sums = np.cumsum(np.vstack([np.zeros(steps.shape[1] + 1), np.column_stack([steps, weight])]), axis=0)
    before = sums[hops] - sums[np.maximum(hops - _VOICE_HOPS, 0)]
    after = sums[np.minimum(hops + _VOICE_HOPS, len(weight))] - sums[hops]
    difference = before[:, :-1] / (before[:, -1:] + 5) - after[:, :-1] / (after[:, -1:] + 5)
    change: NDArray[np.float64] = np.log((difference**2).mean(axis=1) + 0.01)
    return change
