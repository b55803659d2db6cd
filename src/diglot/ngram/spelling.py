"""Compiled loops over the bytes of words. Python's own strings cost more than all the counting does.

A list of words is one run of UTF-8, each word followed by a line feed, with an array of offsets into it.
"""

import numpy as np

from diglot.ngram.arrays import Bytes, Floats, Integers
from diglot.ngram.compiled import inlined, kernel, load_eight
from diglot.ngram.trie import MAX_ORDER, ROOT, SYMBOL_BITS, SYMBOL_MASK

_TAB, _LINE_FEED, _RETURN, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n\r -.0"
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_ALL_BITS, _HALF = np.uint64(2**64 - 1), np.uint64(32)
_DECIMALS = 6
NUMBER_BYTES = 16
EMPTY = -1


@kernel
def find_words(data: Bytes) -> tuple[Integers, Integers]:
    """Where words start and end, in turn, and how many precede each line feed. `data` ends with one."""
    edges, lines = np.empty(len(data) + 1, np.int32), np.empty(len(data) + 1, np.int32)
    edge_count, line_count, was_space = 0, 0, True
    # Always writing, and only sometimes moving on, leaves the processor no branch to mispredict.
    for i in range(len(data)):
        byte = data[i]
        is_space = (byte == _SPACE) | ((byte >= _TAB) & (byte <= _RETURN))
        edges[np.uint64(edge_count)] = i
        edge_count += is_space != was_space
        lines[np.uint64(line_count)] = edge_count >> 1
        line_count += byte == _LINE_FEED
        was_space = is_space
    return edges[:edge_count], lines[:line_count]


@inlined
def _eight(data: Bytes, at: int, length: int) -> np.uint64:
    """The first eight of `length` bytes as one number. Most words fit, and then no loop is mispredicted."""
    bits = np.uint64(4 * min(max(length, 0), 8))
    return load_eight(data, at) & ~(_ALL_BITS << bits << bits)


@inlined
def _slot(letters: Bytes, offsets: Integers, slots: Integers, data: Bytes, start: int, end: int) -> int:
    """The slot that holds the word `data[start:end]`, or else the empty one where it belongs."""
    mask, length = len(slots) - 1, end - start
    head, rest = _eight(data, start, length), _eight(data, start + 8, length - 8)
    mixed = head * _MULTIPLIER + rest
    for i in range(16, length, 8):
        mixed = (mixed ^ mixed >> _HALF) * _MULTIPLIER + _eight(data, start + i, length - i)
    slot = int(np.int64((mixed ^ mixed >> _HALF) * _MULTIPLIER >> _HALF)) & mask
    for _ in range(len(slots)):
        word = slots[slot]
        if word == EMPTY:
            break
        at = offsets[word]
        unlike = np.uint64(offsets[word + 1] - at - 1 - length)
        unlike |= head ^ _eight(letters, at, length) | rest ^ _eight(letters, at + 8, length - 8)
        for i in range(16, length, 8):
            unlike |= _eight(letters, at + i, length - i) ^ _eight(data, start + i, length - i)
        if not unlike:
            break
        slot = (slot + 1) & mask
    return slot


@kernel
def look_up(letters: Bytes, offsets: Integers, slots: Integers, data: Bytes, edges: Integers) -> Integers:
    """Each word's number in the list, or EMPTY."""
    numbers = np.empty(len(edges) // 2, np.int32)
    for i in range(len(numbers)):
        numbers[i] = slots[_slot(letters, offsets, slots, data, edges[2 * i], edges[2 * i + 1])]
    return numbers


@kernel
def enter(
    letters: Bytes, offsets: Integers, slots: Integers, count: int, data: Bytes, edges: Integers
) -> tuple[Integers, int]:
    """Like `look_up`, but add new words to the `count` in the list, which has room. Returns the new count."""
    numbers = np.empty(len(edges) // 2, np.int32)
    for i in range(len(numbers)):
        start, end = edges[2 * i], edges[2 * i + 1]
        slot = _slot(letters, offsets, slots, data, start, end)
        if slots[slot] == EMPTY:
            at = _copy(letters, offsets[count], data, start, end)
            letters[at] = _LINE_FEED
            slots[slot], offsets[count + 1] = count, at + 1
            count += 1
        numbers[i] = slots[slot]
    return numbers, count


@inlined
def _copy(out: Bytes, at: int, data: Bytes, start: int, end: int) -> int:
    for i in range(end - start):
        out[np.uint64(at + i)] = data[np.uint64(start + i)]
    return at + end - start


@inlined
def _write_number(out: Bytes, at: int, value: float) -> int:
    units = np.uint64(abs(value) * 10**_DECIMALS + 0.5)
    if value < 0 and units:
        out[at] = _MINUS
        at += 1
    length, whole = _DECIMALS + 2, units // np.uint64(10 ** (_DECIMALS + 1))
    while whole:
        length, whole = length + 1, whole // np.uint64(10)
    for place in range(length):
        if place == _DECIMALS:
            out[at + length - 1 - place] = _POINT
        else:
            out[at + length - 1 - place] = _ZERO + np.int64(units % np.uint64(10))
            units //= np.uint64(10)
    return at + length


@kernel
def write_entries(
    letters: Bytes, offsets: Integers, keys: Integers, first: int, numbers: Floats, out: Bytes
) -> tuple[int, int]:
    """Write ARPA lines for the nodes from `first` on. A row of `numbers` is a probability and a back-off.

    Stops when `out` is full. Returns how many lines and how many bytes were written.
    """
    at, symbols = 0, np.empty(MAX_ORDER, np.int64)
    for row in range(len(numbers)):
        node, order, needed = first + row, 0, 2 * NUMBER_BYTES
        while node != ROOT:
            symbols[order], node = keys[node] & SYMBOL_MASK, keys[node] >> SYMBOL_BITS
            needed += offsets[symbols[order] + 1] - offsets[symbols[order]]
            order += 1
        if at + needed > len(out):
            return row, at
        at = _write_number(out, at, numbers[row, 0])
        for i in range(order - 1, -1, -1):
            out[at] = _TAB if i == order - 1 else _SPACE
            at = _copy(out, at + 1, letters, offsets[symbols[i]], offsets[symbols[i] + 1] - 1)
        if not np.isnan(numbers[row, 1]):
            out[at] = _TAB
            at = _write_number(out, at + 1, numbers[row, 1])
        out[at] = _LINE_FEED
        at += 1
    return len(numbers), at
