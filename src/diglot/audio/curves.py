"""Small operations on values that change from frame to frame."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diglot.audio.blocks import Samples


def ramp(values: Samples, zero: float, one: float) -> Samples:
    """0 at `zero` and beyond, 1 at `one` and beyond, and a straight line between."""
    return np.clip((values - zero) / (one - zero), 0, 1)


def delayed(values: Samples, frames: int) -> Samples:
    return np.take(values, np.arange(len(values)) - frames, axis=0, mode="clip")


def running_max(values: Samples, reach: int) -> Samples:
    result: Samples = _neighbourhoods(values, reach).max(axis=1)
    return result


def running_mean(values: Samples, reach: int) -> Samples:
    result: Samples = _neighbourhoods(values, reach).mean(axis=1)
    return result


def _neighbourhoods(values: Samples, reach: int) -> Samples:
    return sliding_window_view(np.pad(values, reach, mode="edge"), 2 * reach + 1)
