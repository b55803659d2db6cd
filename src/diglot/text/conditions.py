"""What a text is like, in the user's labels, and which texts share a mixture."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from diglot.languages import base_language
from diglot.ngram import WordModel

Style = Literal["planned", "spontaneous"]

LEAST_WORDS = 500  # fewer cannot fit a mixture's weights
MOST_CONDITIONS = 12  # each adds to the time of a parallel decoding


@dataclass(frozen=True, slots=True)
class Condition:
    languages: tuple[str, ...]
    topic: str | None = None
    style: Style | None = None

    def __str__(self) -> str:
        return " ".join(filter(None, (",".join(self.languages), self.topic, self.style)))

    def speaks(self, *tags: str) -> bool:
        """Whether it has any of these languages, in whatever dialect."""
        return not set(map(base_language, tags)).isdisjoint(map(base_language, self.languages))

    def joined(self, other: "Condition") -> "Condition":
        """With the languages of both, and the labels that they share."""
        return Condition(
            tuple(sorted({*self.languages, *other.languages})),
            self.topic if self.topic == other.topic else None,
            self.style if self.style == other.style else None,
        )


@dataclass(frozen=True, slots=True)
class Source:
    """A file's text of one condition, or a model that the user trained elsewhere. Both are folded."""

    name: str
    condition: Condition
    text: str = ""  # a sentence a line; an empty line ends a story
    model: WordModel | None = None

    @property
    def sentences(self) -> list[str]:
        return [line for line in self.text.split("\n") if line]

    @property
    def words(self) -> int:
        """A model counts as a word for each of its n-grams."""
        if self.model:
            return len(self.model.vocabulary) + sum(self.model.model.sizes[1:])
        return sum(line.count(" ") + 1 for line in self.sentences)


def merged(words: Mapping[Condition, int]) -> dict[Condition, Condition]:
    """For each condition, the one whose mixture it gets.

    One with too little text joins the closest of its language. A full one keeps its labels, and two sparse
    ones keep those that they share. Across languages only sparse ones of one topic or style are joined.
    """
    homes, sizes, alone = {condition: condition for condition in words}, dict(words), set[Condition]()
    while waiting := [each for each in sizes if each not in alone]:
        small = min(waiting, key=sizes.__getitem__)
        if sizes[small] >= LEAST_WORDS and len(sizes) <= MOST_CONDITIONS:
            break
        others = [other for other in sizes if other != small and _may_join(small, other, sizes[other])]
        if not others:
            alone.add(small)
            continue
        other = max(others, key=lambda other: (_likeness(small, other), -sizes[other]))
        home = other if sizes[other] >= LEAST_WORDS else small.joined(other)
        total = sizes.pop(small) + sizes.pop(other)
        sizes[home] = sizes.get(home, 0) + total
        homes = {own: home if now in (small, other) else now for own, now in homes.items()}
    return homes


def _may_join(small: Condition, other: Condition, other_words: int) -> bool:
    if all(other.speaks(tag) for tag in small.languages):
        return True
    shared = small.joined(other)
    return other_words < LEAST_WORDS and bool(shared.topic or shared.style or other.speaks(*small.languages))


def _likeness(one: Condition, other: Condition) -> tuple[bool, ...]:
    """Of two that are equally unlike, the one with no topic will tag nothing wrongly."""
    return (
        one.topic == other.topic,
        other.speaks(*one.languages),
        other.topic is None,
        one.style == other.style,
    )
