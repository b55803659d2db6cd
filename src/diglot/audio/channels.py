"""From channels to lanes: each party in its own lane, and what channels share in one lane only.

For each pair of channels, every 20 ms is in one of three states: both are kept, or one is folded
into the other. The best path through the states is found over a window of about 24 seconds.
Changing state has a price, lowest in pauses, so that sentences stay whole.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
import numpy.typing as npt

from diglot.audio.blocks import Block, Samples
from diglot.audio.curves import running_max, running_mean
from diglot.audio.likeness import HOP, Spectra, loudness, repetition

States = npt.NDArray[np.intp]
_BOTH, _FIRST, _SECOND = range(3)  # which channels are kept

_BLOCKS_PER_WINDOW = 4  # with one more on each side as context
# Prices are in frames of sure evidence.
_PRICE_IN_PAUSE, _PRICE_IN_SPEECH = 3.0, 7.0
_PRICE_OF_SECOND = 2.0  # all else being equal, shared sound goes to the earlier lane
# A party's soft first and last sounds, and its short pauses, show nothing but the other party's echo.
_MARGIN_FRAMES, _BRIDGED_FRAMES = 6, 30


def split_into_lanes(blocks: Iterable[Block], lanes: int) -> Iterator[Block]:
    """Yield the same stretches of time with `lanes` rows, reading up to five blocks ahead."""
    history: dict[tuple[int, int], States] = {}
    for window, span in _windows(blocks):
        if span.start == 0:
            history.clear()
        rows = window.samples if len(window.samples) == 1 else _unshare(window.samples, span, history)
        yield Block.at(window.first + span.start, _fit(rows[:, span], lanes))


def _windows(blocks: Iterable[Block]) -> Iterator[tuple[Block, slice]]:
    """Yield contiguous audio and the part of it to decide. The rest is context."""
    before: list[Block] = []
    held: list[Block] = []
    for block in blocks:
        if held and not block.continues(held[-1]):
            yield _window(before, held, [])
            before, held = [], []
        if len(block.samples) == 1:
            yield _window([], [block], [])
            continue
        if len(held) == _BLOCKS_PER_WINDOW:
            yield _window(before, held, [block])
            before, held = held[-1:], []
        held.append(block)
    if held:
        yield _window(before, held, [])


def _window(before: list[Block], middle: list[Block], after: list[Block]) -> tuple[Block, slice]:
    blocks = [*before, *middle, *after]
    window = Block(blocks[0].start, np.concatenate([block.samples for block in blocks], axis=1))
    return window, slice(middle[0].first - window.first, middle[-1].stop - window.first)


def _fit(rows: Samples, lanes: int) -> Samples:
    """Keep the number of lanes when the number of channels changes midway."""
    fitted = np.zeros((lanes, rows.shape[1]), np.float32)
    for index, row in enumerate(rows):
        fitted[index % lanes] += row
    return fitted


def _unshare(samples: Samples, span: slice, history: dict[tuple[int, int], States]) -> Samples:
    """Fold copies into their sources. `history` carries each pair's past states to the next window."""
    rows = samples.copy()
    spectra = {channel: Spectra.of(row) for channel, row in enumerate(rows) if row.any()}
    first, stop = span.start // HOP, -(-span.stop // HOP)
    kept = np.ones((len(rows), -(-rows.shape[1] // HOP)), bool)
    earlier = history.copy()
    history.clear()
    for a, b in combinations(spectra, 2):
        # Only what is still there can take in a copy, so every sound survives in some lane.
        undecided = kept[a] & kept[b]
        if not undecided.any():
            continue
        past = earlier[a, b][-first:] if (a, b) in earlier else np.zeros(0, np.intp)
        states = _decide(spectra[a], spectra[b], past)
        history[a, b] = states[:stop]
        undecided &= ~_protected(states)
        for source, copy, state in ((a, b, _FIRST), (b, a, _SECOND)):
            folded = undecided & (states == state)
            if folded.any():
                _fold(rows[source], rows[copy], folded)
                kept[copy] &= ~folded
    return rows


def _decide(first: Spectra, second: Spectra, past: States) -> States:
    """The state of each frame, of which the earliest were settled in the previous window."""
    prices = _PRICE_IN_PAUSE + (_PRICE_IN_SPEECH - _PRICE_IN_PAUSE) * loudness(first, second)
    frames = np.stack([*repetition(first, second), prices], axis=1)[len(past) :]
    totals = [0.0, 0.0, -_PRICE_OF_SECOND]
    if len(past):
        totals = [0.0 if state == past[-1] else -np.inf for state in range(3)]
    return np.concatenate([past, _best_path(frames.tolist(), totals)])


def _best_path(frames: list[list[float]], totals: list[float]) -> list[int]:
    """Viterbi search. A frame holds the gains of _FIRST and _SECOND, and the price of a change."""
    both, first, second = totals
    origins = []
    for first_gain, second_gain, price in frames:
        moved, leader = max((both, _BOTH), (first, _FIRST), (second, _SECOND))
        moved -= price
        origins.append(
            (
                _BOTH if both >= moved else leader,
                _FIRST if first >= moved else leader,
                _SECOND if second >= moved - _PRICE_OF_SECOND else leader,
            )
        )
        both = max(both, moved)
        first = max(first, moved) + first_gain
        second = max(second, moved - _PRICE_OF_SECOND) + second_gain
    path = [int(np.argmax([both, first, second]))]
    for origin in reversed(origins[1:]):
        path.append(origin[path[-1]])
    return path[::-1]


def _protected(states: States) -> npt.NDArray[np.bool_]:
    """Frames in or next to a stretch in which both channels are kept."""
    reach = _BRIDGED_FRAMES // 2
    widened = running_max((states == _BOTH).astype(np.float32), reach)
    return running_max(1 - widened, reach - _MARGIN_FRAMES) < 1


def _fold(source: Samples, copy: Samples, folded: npt.NDArray[np.bool_]) -> None:
    """In the `folded` frames, silence `copy` and mix it into `source`, in place.

    It is mixed in as far as its waveform agrees: centred stereo becomes the usual mono downmix, an
    inverted copy cannot cancel, and a late echo is left out. The shared sound keeps its level.
    """
    starts = np.arange(0, len(source), HOP)
    cross, power = (running_mean(np.add.reduceat(source * row, starts), 25) for row in (copy, source))
    agreement = np.clip(cross / np.maximum(power, 1e-30), -1, 1)
    gain = _per_sample(np.where(folded, agreement, 0), len(source))
    source[:] = (source + gain * copy) / (1 + gain * gain)
    copy *= _per_sample((~folded).astype(np.float32), len(source))


def _per_sample(values: Samples, count: int) -> Samples:
    """Glide from each frame's value to the next one's, since a step would click."""
    steps = np.diff(values, append=values[-1:])
    glide: Samples = np.outer(steps, np.linspace(0, 1, HOP, endpoint=False, dtype=np.float32))
    glide += values[:, None]
    return glide.ravel()[:count]
