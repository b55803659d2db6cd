"""Splitting UTF-8 into lines of numbered words. Words end at ASCII white space, as in other toolkits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from diglot.ngram.arrays import Bytes, Integers, frozen, offsets_of

_PIECE_BYTES = 2**16  # the work on one piece stays in the processor's cache


@cache
def kernels() -> Any:
    """The compiled loops over bytes, imported when words are first handled."""
    from diglot.ngram import spelling

    return spelling


@dataclass(frozen=True, eq=False)
class WordList:
    """Distinct words with a hash table over them, as three arrays that can be mapped from a file."""

    letters: Bytes
    offsets: Integers
    slots: Integers

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def words(self) -> list[str]:
        return self.letters.tobytes().decode(errors="replace").split("\n")[:-1]

    def look_up(self, data: bytes) -> tuple[Integers, Integers]:
        """Each word's number, or -1 if it is not in the list; and the offsets of the lines."""
        return _split(data, lambda *piece: kernels().look_up(self.letters, self.offsets, self.slots, *piece))


def number_words(data: bytes) -> tuple[WordList, Integers, Integers]:
    """The distinct words in order of appearance, each word's number, and the offsets of the lines."""
    table = _GrowingList()
    numbers, lines = _split(data, table.enter)
    return table.finished(), numbers, lines


class _GrowingList:
    count: int
    letters: Bytes
    offsets: Integers
    slots: Integers

    def __init__(self) -> None:
        self._allot(words=1, letters=1)

    def enter(self, data: Bytes, edges: Integers) -> Integers:
        words, letters = self.count + len(edges) // 2, int(self.offsets[self.count]) + len(data)
        if words >= len(self.offsets) or letters > len(self.letters):
            known = self.finished().letters
            self._allot(words + self.count, 2 * letters)
            self.enter(known, kernels().find_words(known)[0])
        numbers, self.count = kernels().enter(self.letters, self.offsets, self.slots, self.count, data, edges)
        return np.asarray(numbers)

    def finished(self) -> WordList:
        return WordList(
            frozen(self.letters[: self.offsets[self.count]], np.uint8),
            frozen(self.offsets[: self.count + 1], np.int64),
            frozen(self.slots, np.int32),
        )

    def _allot(self, words: int, letters: int) -> None:
        self.count = 0
        self.letters, self.offsets = np.empty(letters, np.uint8), np.zeros(words + 1, np.int64)
        self.slots = np.full(2 << words.bit_length(), -1, np.int32)


def _split(data: bytes, number: Callable[[Bytes, Integers], Integers]) -> tuple[Integers, Integers]:
    numbers, lengths = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    for piece in _pieces(data):
        edges, lines = kernels().find_words(piece)
        numbers.append(number(piece, edges))
        lengths.append(np.diff(lines, prepend=0))
    return np.concatenate(numbers), offsets_of(np.concatenate(lengths))


def _pieces(data: bytes) -> Iterator[Bytes]:
    """Runs of whole lines, each ended by a line feed."""
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + _PIECE_BYTES) + 1 or len(data)
        piece = data[start:end]
        yield np.frombuffer(piece if piece.endswith(b"\n") else piece + b"\n", np.uint8)
        start = end
