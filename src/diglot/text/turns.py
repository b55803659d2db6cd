"""What was written for a turn, as the text models see it."""

from collections.abc import Iterator
from dataclasses import dataclass

from diglot.text.conditions import Style

UNSURE = "_"  # stands for a word that Whisper doubted; no folded word has it


@dataclass(frozen=True, slots=True)
class Tag:
    topic: str | None = None
    style: Style | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Turn:
    """A sentence or so, by one party in one language. Times are seconds into the recording."""

    start: float
    end: float
    lane: int
    language: str
    sentences: tuple[str, ...]  # folded
    confident: tuple[str, ...]  # the same, with UNSURE for each doubted word
    after_break: float  # the chance, by the sound before it, that a new block starts here
    given: Tag = Tag()

    @property
    def letters(self) -> int:
        return sum(len(sentence) + 1 for sentence in self.sentences)

    def confident_runs(self) -> Iterator[str]:
        for sentence in self.confident:
            yield from filter(None, map(str.strip, sentence.split(UNSURE)))

    def confident_words(self) -> list[str]:
        return " ".join(self.confident_runs()).split()
