"""Where a sentence may end: at a dip in the speech, or where the voice changes with no pause at all."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from diglot.audio.speech import HOP, Floats, hop_power, largest_around, spans

Hops = NDArray[np.intp]
Numbers = NDArray[np.float64]

# Logistic weights of the features of `Candidates`, from `python -m benchmarks.fit`.
DIP_WEIGHTS = np.array([-5.69, 3.32, 1.62, 1.43])
CHANGE_WEIGHTS = np.array([-1.9, -0.44, -0.83, 1.19])

_BANDS = np.unique(np.geomspace(3, HOP // 2, 28).astype(int))
_VOICE_HOPS = 50  # the voice on each side of a break is compared over this many


@dataclass(frozen=True, slots=True)
class Candidates:
    hops: Hops
    features: Numbers  # a row each: 1, length of the dip, its depth, change of voice


def find_breaks(samples: Floats, speech: Floats) -> tuple[Hops, Numbers]:
    """One lane's candidate breaks in order, and the chance that a sentence ends at each."""
    dips, changes = candidates(samples, speech)
    hops = np.concatenate([dips.hops, changes.hops])
    odds = np.exp(np.concatenate([dips.features @ DIP_WEIGHTS, changes.features @ CHANGE_WEIGHTS]))
    order = np.argsort(hops)
    return hops[order], (odds / (1 + odds))[order]


def candidates(samples: Floats, speech: Floats) -> tuple[Candidates, Candidates]:
    """The dips, and the changes of voice that lie away from any pause."""
    if len(speech) < _VOICE_HOPS // 2 or speech.max() < 0.5:
        nothing = Candidates(np.zeros(0, np.intp), np.zeros((0, len(DIP_WEIGHTS))))
        return nothing, nothing
    level_db = 10 * np.log10(hop_power(samples) + 1e-16)
    depth = np.clip(largest_around(level_db, 30) - level_db, 0, 40) / 40
    doubt = 1 - np.append(speech[1:], speech[-1])  # the detector reacts a hop late
    change = _change_of_voice(samples, np.where(depth < 0.6, 1 - doubt, 0))
    length = np.log(np.convolve(doubt, np.hanning(25), "same") + 0.02)
    features = np.column_stack(
        [np.ones(len(speech)), length, np.convolve(depth, np.ones(5) / 5, "same"), change]
    )
    dip = np.convolve(doubt + depth, np.hanning(7)[1:-1], "same")
    in_speech = np.flatnonzero((dip == largest_around(dip, 4)) & (largest_around(doubt, 3) <= 0.5))
    pauses = np.array([(first + last - 1) // 2 for first, last in spans(doubt > 0.5)], np.intp)
    dips = np.concatenate([in_speech, pauses])
    changes = np.flatnonzero((change == largest_around(change, 25)) & (largest_around(doubt, 15) <= 0.5))
    return Candidates(dips, features[dips]), Candidates(changes, features[changes])


def _change_of_voice(samples: Floats, weight: Floats) -> Numbers:
    """For each hop, the log of how far the mean spectrum after it lies from that before it."""
    frames = samples[: len(weight) * HOP].reshape(-1, HOP)
    taper = np.hanning(HOP).astype(np.float32)
    powers = (
        np.abs(np.fft.rfft(part * taper)) ** 2 for part in np.array_split(frames, 1 + len(frames) // 1024)
    )
    bands = np.log(np.concatenate([np.add.reduceat(power, _BANDS[:-1], axis=1) for power in powers]) + 1e-12)
    slopes = np.diff(bands, axis=1)  # free of loudness, and less correlated than the bands
    weight = weight + 1e-3
    slopes = (slopes - np.average(slopes, axis=0, weights=weight)) * weight[:, None]
    slopes /= np.sqrt((slopes**2).mean(axis=0)) + 1e-6
    sums = np.cumsum(
        np.pad(np.column_stack([slopes, weight]), ((_VOICE_HOPS + 1, _VOICE_HOPS), (0, 0))),
        axis=0,
        dtype=float,
    )
    stretches = sums[_VOICE_HOPS:] - sums[:-_VOICE_HOPS]
    means = stretches[:, :-1] / (stretches[:, -1:] + 5)  # little speech says little
    difference = means[: len(weight)] - means[_VOICE_HOPS : _VOICE_HOPS + len(weight)]
    change: Numbers = np.log((difference**2).mean(axis=1) + 0.01)
    return change
