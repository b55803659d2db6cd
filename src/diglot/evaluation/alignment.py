"""The alignment of two token sequences that NIST's sclite finds, at the speed of bit arithmetic.

sclite minimises 4 * substitutions + 3 * (insertions + deletions), which is to maximise
3 * matches + substitutions. Spell every token t as (guard, t, t): that score is then the length of the
longest common subsequence of the spellings, and a row of its table fits in one integer, with a zero bit
wherever the score rises. Only one row in BLOCK is kept; the way back computes the others again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

Integers = NDArray[np.int64]

BLOCK = 256  # rows that share one range of columns
CELLS = 200_000_000  # a larger table is searched in a band of about twice as many cells
MIN_MARGIN = 256


@dataclass(frozen=True, slots=True)
class Alignment:
    """Both arrays have an entry for each reference token."""

    partner: Integers  # index of the hypothesis token, or -1 for a deletion
    position: Integers  # how many hypothesis tokens come before it


@dataclass(frozen=True, slots=True)
class _Block:
    """The rectangle of the table that is searched for some consecutive reference tokens."""

    rows: range
    columns: range


def align(reference: Integers, hypothesis: Integers, guide: Integers | None = None) -> Alignment:
    """Align two sequences of non-negative token numbers.

    Up to CELLS pairs of tokens the whole table is searched. Beyond that, the search stays within
    CELLS / len(reference) tokens of `guide`, a rough `Alignment.position`; by default Levenshtein's.
    """
    margin = max(MIN_MARGIN, CELLS // max(1, len(reference)))
    if margin >= len(hypothesis) or not len(reference):
        guide = np.zeros_like(reference)
    elif guide is None:
        guide = _levenshtein_positions(reference, hypothesis)
    blocks = _band(guide, len(hypothesis), margin)
    return _trace_back(reference, hypothesis, blocks, _first_rows(reference, hypothesis, blocks))


def _levenshtein_positions(reference: Integers, hypothesis: Integers) -> Integers:
    # RapidFuzz is several times faster on bytes, and the rare false match does a guide no harm.
    steps = Levenshtein.opcodes(reference.astype(np.uint8).tobytes(), hypothesis.astype(np.uint8).tobytes())
    spanning = [step for step in steps if step.src_end > step.src_start]
    starts = [(step.src_start, step.dest_start) for step in spanning]
    ends = [(step.src_end - 0.5, step.dest_end) for step in spanning]
    rows, columns = np.array(sorted(starts + ends)).reshape(-1, 2).T
    return np.interp(np.arange(len(reference)), rows, columns).astype(np.int64)


def _band(guide: Integers, width: int, margin: int) -> list[_Block]:
    """Cover every cell within `margin` rows or columns of the guide."""
    blocks = []
    for top in range(0, len(guide), BLOCK):
        bottom = min(top + BLOCK, len(guide))
        above = guide[top - margin] if top > margin else 0
        below = guide[bottom + margin] if bottom + margin < len(guide) else width
        left = max(0, min(guide[top] - margin, above))
        right = min(width, max(guide[bottom - 1] + margin, below))
        blocks.append(_Block(range(top, bottom), range(left, right)))
    return blocks


def _flat(columns: int) -> int:
    """A row over which the score never rises."""
    return (1 << 3 * columns) - 1


def _match_masks(tokens: Integers, window: Integers) -> list[int]:
    """For each token, the bits of the window's spelling that equal it."""
    distinct, inverse = np.unique(tokens, return_inverse=True)
    slots = np.searchsorted(distinct, window).clip(max=len(distinct) - 1)
    found = np.flatnonzero(distinct[slots] == window)
    table = np.zeros((len(distinct), 3 * len(window) // 8 + 1), np.uint8)
    for bits in (3 * found + 1, 3 * found + 2):
        np.bitwise_or.at(table, (slots[found], bits >> 3), (1 << (bits & 7)).astype(np.uint8))
    masks = [int.from_bytes(line.tobytes(), "little") for line in table]
    return [masks[index] for index in inverse.tolist()]


def _fill(reference: Integers, hypothesis: Integers, block: _Block, row: int) -> list[int]:
    """The rows of a block, starting with the given one, which lies just above it."""
    tokens = reference[block.rows.start : block.rows.stop]
    window = hypothesis[block.columns.start : block.columns.stop]
    flat = _flat(len(window))
    guards = flat // 7  # binary 001001...001
    rows = [row]
    for mask in _match_masks(tokens, window):
        for symbol in (guards, mask, mask):
            matches = row & symbol
            row = (row + matches) | (row ^ matches)
        row &= flat
        rows.append(row)
    return rows


def _first_rows(reference: Integers, hypothesis: Integers, blocks: Sequence[_Block]) -> list[int]:
    """The row just above each block, over that block's columns."""
    rows = [_flat(len(block.columns)) for block in blocks[:1]]
    for block, following in pairwise(blocks):
        last = _fill(reference, hypothesis, block, rows[-1])[-1]
        rises = (last ^ _flat(len(block.columns))) >> 3 * (following.columns.start - block.columns.start)
        rows.append(rises ^ _flat(len(following.columns)))
    return rows


def _trace_back(
    reference: Integers, hypothesis: Integers, blocks: Sequence[_Block], first_rows: Sequence[int]
) -> Alignment:
    """Walk back from the end. Among equal steps sclite takes a pair, then an insertion, then a deletion."""
    partner = np.full(len(reference), -1, np.int64)
    position = np.zeros(len(reference), np.int64)
    column = len(hypothesis)
    for block, first_row in zip(reversed(blocks), reversed(first_rows), strict=True):
        rows = _fill(reference, hypothesis, block, first_row)
        top, left = block.rows.start, block.columns.start
        tokens = reference[top : block.rows.stop].tolist()
        window = hypothesis[left : block.columns.stop].tolist()
        i, j = len(tokens), min(column - left, len(window))
        while i:
            if j and (tokens[i - 1] == window[j - 1] or _score(rows[i], j) == _score(rows[i - 1], j - 1) + 1):
                j -= 1
                partner[top + i - 1] = left + j
            elif j and rows[i] >> 3 * (j - 1) & 7 == 7:
                j -= 1
                continue
            i -= 1
            position[top + i] = left + j
        column = left + j
    return Alignment(partner, position)


def _score(row: int, columns: int) -> int:
    """How much the score rises over the first columns of a row."""
    return 3 * columns - (row & _flat(columns)).bit_count()
