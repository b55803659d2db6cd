"""How this package compiles its loops. Only modules that are themselves imported on demand import this."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic

from diglot.ngram.arrays import Bytes

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk.

    Bounds are checked because a mapped file is used without being read through, so it may be damaged.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, boundscheck=True)(function))


def inlined(function: Function) -> Function:
    """A part of a kernel that allocates nothing. Counting references to its arrays would triple its time."""
    options: dict[str, Any] = {"forceinline": True, "boundscheck": True, "_nrt": False}
    return cast(Function, numba.njit(**options)(function))


def _load_eight(_: Any, data: Any, at: Any) -> tuple[Any, Any]:
    """`data[at:at + 8]` as one little-endian number. Bytes that lie outside the array are zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils: Any = numba.core.cgutils
        array, start = context.make_array(data)(context, builder, arguments[0]), arguments[1]
        whole = context.get_value_type(numba.uint64)
        inside = builder.icmp_unsigned("<", start, array.nitems)
        left = builder.select(inside, builder.sub(array.nitems, start), whole(0))
        source, result = builder.gep(array.data, [start]), cgutils.alloca_once(builder, whole)
        with builder.if_else(builder.icmp_unsigned(">=", left, whole(8)), likely=True) as (usually, at_end):
            with usually:
                cgutils.raw_memcpy(builder, result, source, whole(8), 1)
            with at_end:
                builder.store(whole(0), result)
                cgutils.raw_memcpy(builder, result, source, left, 1)
        return builder.load(result)

    return numba.uint64(data, numba.int64), generate


load_eight = cast(Callable[[Bytes, int], np.uint64], intrinsic(_load_eight))
