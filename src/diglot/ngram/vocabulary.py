"""The words of a model, and their numbers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from diglot.errors import OptionError
from diglot.ngram.arrays import Floats, Integers, offsets_of
from diglot.ngram.sequences import Alphabet, Sequences
from diglot.ngram.splitting import WordList, number_words

UNKNOWN, END, START = MARKS = ("<unk>", "</s>", "<s>")  # in the alphabet's order


def as_lines(sentences: Iterable[str]) -> bytes:
    """One line for each sentence, whatever line breaks it has inside."""
    if isinstance(sentences, str):
        raise OptionError("expected a list of sentences, not one string")
    lines = [sentence.replace("\n", " ") for sentence in sentences]
    return "\n".join([*lines, ""]).encode(errors="replace")


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Word `i` is symbol `i`. The three marks follow the words, and are not counted among them."""

    entries: WordList

    @classmethod
    def of(cls, words: Iterable[str]) -> "Vocabulary":
        """Number these words in order, leaving out repeats and marks."""
        distinct = [word for word in dict.fromkeys(words) if word not in MARKS]
        entries, _, lines = number_words(as_lines([*distinct, *MARKS]))
        if entries.words[: -len(MARKS)] != distinct or (np.diff(lines) != 1).any():
            raise OptionError("a word of a vocabulary cannot be empty or have a space in it")
        return cls(entries)

    def __len__(self) -> int:
        return len(self.entries) - len(MARKS)

    def __contains__(self, word: str) -> bool:
        return self.number(word) < len(self)

    @property
    def alphabet(self) -> Alphabet:
        return Alphabet(len(self))

    @property
    def words(self) -> list[str]:
        return self.entries.words[: len(self)]

    def number(self, word: str) -> int:
        """The symbol of a word or a mark; that of `<unk>` for any other."""
        found, _ = self.entries.look_up(word.encode(errors="replace"))
        return int(found[0]) if len(found) == 1 and found[0] >= 0 else len(self)

    def numbers_of(self, other: "Vocabulary") -> Integers:
        """The symbol here of each word of another vocabulary."""
        found = self.entries.look_up(other.entries.letters.tobytes())[0][: len(other)]
        return np.where(found < 0, len(self), found)

    def encode(self, sentences: Iterable[str]) -> Sequences:
        """A sequence for each sentence, split at white space. `<s>` and `</s>` in it are left out."""
        numbers, offsets = self.entries.look_up(as_lines(sentences))
        numbers[numbers < 0] = len(self)
        return without_marks(numbers, offsets, self.alphabet)

    def best(self, scores: Floats | Integers, size: int) -> "Vocabulary":
        """The `size` words of highest score. Of equals, the earlier stay."""
        if size < 1:
            raise OptionError(f"a vocabulary needs one word or more, not {size}")
        chosen, words = np.sort(np.argsort(-scores[: len(self)], kind="stable")[:size]), self.words
        return Vocabulary.of(words[number] for number in chosen.tolist())


def joined(vocabularies: Iterable[Vocabulary]) -> Vocabulary:
    """The words that any of them has."""
    return Vocabulary.of(word for vocabulary in vocabularies for word in vocabulary.words)


def without_marks(numbers: Integers, offsets: Integers, alphabet: Alphabet) -> Sequences:
    """Text prepared for other toolkits has its starts and ends written out, but here lines imply them."""
    is_word = numbers <= alphabet.unknown
    if not is_word.all():
        numbers, offsets = numbers[is_word], offsets_of(is_word)[offsets]
    return Sequences(numbers, offsets, alphabet)
