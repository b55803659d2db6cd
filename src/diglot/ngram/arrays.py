"""Array types, and operations on runs of items that are stored end to end."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Scalar = TypeVar("Scalar", bound=np.generic)


def frozen(values: Any, dtype: type[Scalar]) -> NDArray[Scalar]:
    """A read-only view. Mapped files are read-only too, so Numba compiles one version for both."""
    view = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


def offsets_of(lengths: Any) -> Integers:
    """Where runs of these lengths start, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def positions_in(offsets: Integers, runs: Integers) -> tuple[Integers, Integers]:
    """The positions of the items of the chosen runs, and the offsets of those runs once gathered."""
    lengths = offsets[runs + 1] - offsets[runs]
    gathered = offsets_of(lengths)
    return np.arange(gathered[-1]) + np.repeat(offsets[runs] - gathered[:-1], lengths), gathered
