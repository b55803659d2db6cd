"""Leaving out the encoder's idle neurons: those of a feed-forward block whose output hardly ever changes.

A checkpoint's table has, for each layer, the numbers of the neurons that stay (`LAYER.kept`), and what the
others add on average (`LAYER.shift`). `python -m benchmarks.thinning` makes it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diglot.whisper.weights import Floats

Table = Mapping[str, NDArray[Any]]

_NEURON_AXES = {"fc1.weight": 0, "fc1.bias": 0, "fc2.weight": 1}


def thinned(table: Table, name: str, tensor: Floats) -> Floats:
    """The checkpoint's tensor, for only the neurons that stay."""
    parts = name.split(".")
    layer, kind = ".".join(parts[:3]), ".".join(parts[3:])
    if f"{layer}.kept" not in table:
        return tensor
    if kind in _NEURON_AXES:
        return tensor.take(table[f"{layer}.kept"], _NEURON_AXES[kind])
    return tensor + table[f"{layer}.shift"].astype(np.float32) if kind == "fc2.bias" else tensor
