"""Sequences of integer symbols: sentences of words, of sub-word tokens, or a clip's codebook entries."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from diglot.errors import OptionError
from diglot.ngram.arrays import Flags, Floats, Integers, frozen, offsets_of, positions_in

MAX_ALPHABET = 100_000_000


@dataclass(frozen=True, slots=True)
class Alphabet:
    """The symbols `0 .. size - 1`. Three marks follow them, so a caller's numbers are used as they are."""

    size: int

    def __post_init__(self) -> None:
        if not 0 <= self.size <= MAX_ALPHABET:
            raise OptionError(f"an alphabet has 0 to {MAX_ALPHABET:,} symbols, not {self.size:,}")

    @property
    def unknown(self) -> int:
        return self.size

    @property
    def end(self) -> int:
        return self.size + 1

    @property
    def start(self) -> int:
        """Only ever a context, so the symbols that can be predicted are `range(start)`."""
        return self.size + 2

    @property
    def width(self) -> int:
        """The number of symbols and marks."""
        return self.size + 3


@dataclass(frozen=True, slots=True, eq=False)
class Sequences:
    """Sequence `i` is `symbols[offsets[i]:offsets[i + 1]]`, without marks for its start and end."""

    symbols: Integers
    offsets: Integers
    alphabet: Alphabet

    def __post_init__(self) -> None:
        symbols, offsets = np.asarray(self.symbols), frozen(self.offsets, np.int64)
        if symbols.ndim != 1 or (symbols.size and symbols.dtype.kind not in "iu"):
            raise OptionError("a sequence must be a flat list of integers")
        if symbols.size and not 0 <= symbols.min() <= symbols.max() <= self.alphabet.unknown:
            raise OptionError(
                f"symbols run from {symbols.min()} to {symbols.max()}, "
                f"outside an alphabet of {self.alphabet.size:,}"
            )
        if offsets[:1].tolist() != [0] or offsets[-1] != len(symbols) or (np.diff(offsets) < 0).any():
            raise OptionError("offsets must rise from 0 to the number of symbols")
        object.__setattr__(self, "symbols", frozen(symbols, np.int32))
        object.__setattr__(self, "offsets", offsets)

    @classmethod
    def of(cls, sequences: Iterable[ArrayLike], size: int) -> "Sequences":
        """Gather lists or arrays of integers in `range(size)`; `size` itself stands for an unknown symbol."""
        arrays = [np.atleast_1d(sequence) for sequence in sequences]
        symbols = np.concatenate([array for array in arrays if array.size] or [np.empty(0, np.int32)])
        return cls(symbols, offsets_of([len(array) for array in arrays]), Alphabet(size))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    def take(self, chosen: Integers | Flags) -> "Sequences":
        """The sequences with these indices, or under this mask."""
        positions, offsets = positions_in(self.offsets, np.arange(len(self))[chosen])
        return Sequences(self.symbols[positions], offsets, self.alphabet)

    def renumbered(self, numbers: Integers, alphabet: Alphabet) -> "Sequences":
        """Replace each symbol `s` with `numbers[s]`. An unknown symbol stays unknown."""
        table = np.append(numbers[: self.alphabet.size], alphabet.unknown).astype(np.int32)
        return Sequences(table[self.symbols], self.offsets, alphabet)

    def frequencies(self) -> Integers:
        """How often each symbol of the alphabet occurs."""
        return np.bincount(self.symbols, minlength=self.alphabet.width)[: self.alphabet.size]

    def events(self) -> Integers:
        """What a model predicts: each sequence's symbols, and then its end."""
        return np.insert(self.symbols, self.offsets[1:], self.alphabet.end)

    def totals(self, per_event: Floats) -> Floats:
        """Add up a value of each event, by sequence."""
        return np.add.reduceat(per_event, self.offsets[:-1] + np.arange(len(self)), dtype=np.float64)
