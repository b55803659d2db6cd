"""Sentences as sequences of numbered words."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from diglot.errors import FormatError
from diglot.ngram.arrays import Flags, Integers, positions_in
from diglot.ngram.reading import PathLike, read_utf8
from diglot.ngram.sequences import Sequences
from diglot.ngram.splitting import number_words
from diglot.ngram.vocabulary import MARKS, Vocabulary, as_lines, without_marks


@dataclass(frozen=True, slots=True, eq=False)
class Text:
    """Sentences that each have a word or more."""

    vocabulary: Vocabulary
    sequences: Sequences
    lines: Integers  # where each sentence stood in what was given, from 0, empty lines included

    @classmethod
    def of(cls, sentences: Iterable[str], normalise: bool = False) -> "Text":
        """Split at white space. With `normalise`, take the words of `normalised` instead."""
        return cls.from_utf8(as_lines(sentences), normalise)

    @classmethod
    def read(cls, *paths: PathLike, normalise: bool = False, encoding: str = "utf-8") -> "Text":
        """Read files that have a sentence on each line, gzipped or not."""
        return cls.from_utf8(b"".join(read_sentences(path, encoding) for path in paths), normalise)

    @classmethod
    def from_utf8(cls, data: bytes, normalise: bool = False) -> "Text":
        found, numbers, offsets = number_words(data)
        if normalise:
            # Each distinct spelling is normalised once, into any number of words.
            found, parts, spans = number_words(as_lines(map(normalised, found.words)))
            positions, gathered = positions_in(spans, numbers)
            numbers, offsets = parts[positions], gathered[offsets]
        vocabulary = Vocabulary.of(found.words)
        symbols = vocabulary.entries.look_up(found.letters.tobytes())[0][numbers]
        sequences = without_marks(symbols, offsets, vocabulary.alphabet)
        filled = sequences.lengths > 0
        ends = np.append(0, sequences.offsets[1:][filled])
        return cls(
            vocabulary, Sequences(sequences.symbols, ends, vocabulary.alphabet), np.flatnonzero(filled)
        )

    def __len__(self) -> int:
        return len(self.sequences)

    def take(self, chosen: Integers | Flags) -> "Text":
        """The sentences with these indices, or under this mask. The vocabulary keeps only their words."""
        sequences = self.sequences.take(chosen)
        words = self.vocabulary.words
        own = Vocabulary.of(words[number] for number in np.flatnonzero(sequences.frequencies()).tolist())
        return Text(
            own, sequences.renumbered(own.numbers_of(self.vocabulary), own.alphabet), self.lines[chosen]
        )

    def under(self, vocabulary: Vocabulary) -> Sequences:
        """The sentences in the symbols of another vocabulary."""
        if vocabulary is self.vocabulary:
            return self.sequences
        return self.sequences.renumbered(vocabulary.numbers_of(self.vocabulary), vocabulary.alphabet)

    def commonest(self, size: int) -> Vocabulary:
        return self.vocabulary.best(self.sequences.frequencies(), size)


def read_sentences(path: PathLike, encoding: str = "utf-8") -> bytes:
    """A file's lines as UTF-8, each ended by a line feed."""
    data = read_utf8(path, encoding)
    if not data or data.isspace():
        raise FormatError(f"{path}: the file is empty; it needs a sentence on each line")
    return data if data.endswith(b"\n") else data + b"\n"


def normalised(text: str) -> str:
    """Lower-case words without punctuation, with a space between them. `<unk>` and the like stay.

    Apostrophes, hyphens and middle dots inside a word stay. In scripts without spaces, a letter is a word.
    """
    invisible, word = _patterns()
    plain = unicodedata.normalize("NFKC", text).lower().replace("’", "'").replace("\u2010", "-")
    return " ".join(word.findall(invisible.sub("", plain)))


@cache
def _patterns() -> tuple[Any, Any]:
    import regex

    unspaced = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
    run = rf"(?:[\p{{L}}\p{{N}}--{unspaced}]\p{{M}}*)+"
    word = rf"{'|'.join(MARKS)}|{run}(?:(?:['·-]|(?<=\d)[.,:](?=\d)){run})*|[\p{{L}}\p{{N}}]\p{{M}}*"
    return regex.compile(r"[\p{Cf}--\u200b]", regex.V1), regex.compile(word, regex.V1)
