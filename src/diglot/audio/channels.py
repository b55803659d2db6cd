"""From channels to lanes: each party in its own lane, and what channels share in one lane only."""

from collections.abc import Iterable, Iterator

import numpy as np

from diglot.audio.blocks import Block


def split_into_lanes(blocks: Iterable[Block], lanes: int) -> Iterator[Block]:
    """Yield the same stretch of time with `lanes` rows."""
    for block in blocks:
        rows = np.zeros((lanes, block.samples.shape[1]), np.float32)
        for index, row in enumerate(block.samples):
            kept = rows[0]
            if index == 0 or (kept @ row) ** 2 <= 0.5 * (kept @ kept) * (row @ row):
                rows[index % lanes] += row
        yield Block(block.start, rows)
