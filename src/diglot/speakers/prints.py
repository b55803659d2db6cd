"""Voiceprints, and the evidence that two of them are of one speaker.

A voiceprint is a row of numbers, and that of several sounds is the sum of theirs: the seconds, those of
them that came through a phone line, and two embeddings weighted by the seconds. The first embedding is for
full-band sound. The second ignores what a line changes, and is used when either side came through one.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from safetensors.numpy import load_file

from diglot.audio import SAMPLE_RATE
from diglot.audio.speech import Floats
from diglot.runtime import Session, open_session
from diglot.speakers.features import NETWORK, hear

SIZE = 256
WIDE, ROBUST = slice(2, 2 + SIZE), slice(2 + SIZE, 2 + 2 * SIZE)
LENGTH = ROBUST.stop

_HALF_RELIABLE_S = 2.5
_GOES_ON = 0.3  # the chance of a sentence break

Fitted = dict[str, Floats]


@cache
def shipped() -> Fitted:
    """Each embedding's mean, projection and calibration, from `python -m benchmarks.speakers fit`."""
    return {
        name: values.astype(np.float32) for name, values in load_file(NETWORK / "prints.safetensors").items()
    }


@cache
def _network() -> Session:
    return open_session(NETWORK / "voices.onnx", threads=1)


def voiceprints(sounds: Sequence[Floats]) -> Floats:
    """[sounds, LENGTH], for 16 kHz sounds of a few seconds."""
    if not sounds:
        return np.zeros((0, LENGTH), np.float32)
    seconds = np.array([len(sound) / SAMPLE_RATE for sound in sounds], np.float32)
    return projected(hear(_network(), sounds), seconds, shipped())


def projected(heard: Floats, seconds: Floats, fitted: Fitted) -> Floats:
    embeddings = (
        unit((heard[:, 1:] - fitted[f"{kind}.mean"]) @ fitted[f"{kind}.projection"])
        for kind in ("wide", "robust")
    )
    return np.asarray(
        np.column_stack([np.ones(len(heard)), heard[:, 0], *embeddings]) * seconds[:, None], np.float32
    )


def likeness(first: Floats, second: Floats, steadiness: Floats | None = None) -> Floats:
    """[first, second]: the natural-log ratio by which each pair of prints favours one speaker over two."""
    weights, trust = shipped(), reliability(first, second)
    wide, robust = (
        calibrated(cosines(first, second, part, steadiness), trust, weights[f"{kind}.calibration"])
        for kind, part in (("wide", WIDE), ("robust", ROBUST))
    )
    return np.where(is_narrow(first)[:, None] | is_narrow(second), robust, wide)


def cosines(first: Floats, second: Floats, part: slice, steadiness: Floats | None = None) -> Floats:
    """Given a recording's `steadiness`, no print is scaled up by more than one speaker's would need.

    In a sum of several voices all cancels but what their line or room adds. Scaled to full length, any two
    such sums would look alike, and one would swallow every speaker.
    """
    steady = 0.0 if steadiness is None else max(0.0, float(steadiness[part].sum()))

    def scaled(rows: Floats) -> Floats:
        least = np.sqrt(steady * rows[:, 0] ** 2 + (1 - steady) * rows[:, 0] * np.minimum(rows[:, 0], 1))
        lengths = np.maximum(np.linalg.norm(rows[:, part], axis=1), least * bool(steady))
        return np.asarray(rows[:, part] / (lengths[:, None] + 1e-9), np.float32)

    return scaled(first) @ scaled(second).T


def agreements(pieces: Floats, breaks: Floats) -> Floats:
    """For each piece that goes on from the one before, the product of their prints per second.

    The mean of these rows is the steadiness: over an embedding, it sums to the cosine within one voice.
    """
    per_second = pieces / pieces[:, :1]
    return np.asarray((per_second[1:] * per_second[:-1])[breaks[1:] < _GOES_ON])


def calibrated(cosines: Floats, trust: Floats, weights: Sequence[float] | Floats) -> Floats:
    """The longer two prints are, the closer they must be."""
    return np.asarray(weights[0] + weights[1] * trust + weights[2] * cosines, np.float32)


def reliability(first: Floats, second: Floats) -> Floats:
    """[first, second], from 0 to 1: how little of each pair's difference is the chance of what was said."""
    one, other = (np.sqrt(prints[:, 0] / (prints[:, 0] + _HALF_RELIABLE_S)) for prints in (first, second))
    return np.outer(one, other)


def is_narrow(prints: Floats) -> np.ndarray[tuple[int, ...], np.dtype[np.bool_]]:
    return prints[:, 1] > prints[:, 0] / 2


def unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9), np.float32)
