"""The speakers of one recording, who keep their labels from one passage to the next."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from diglot.audio.speech import Floats
from diglot.speakers import prints
from diglot.speakers.cast import Cast, Identity
from diglot.speakers.clustering import Crowd, Likeness, cluster
from diglot.speakers.options import MOST_SPEAKERS

_ANONYMOUS = "Speaker"


@dataclass(frozen=True, slots=True, eq=False)
class Heard:
    """A piece of speech, or the sum of a speaker's."""

    voiceprint: Floats
    languages: Mapping[str, float]  # seconds of each
    lane: int = 0
    after_break: float = 1.0
    party: Hashable = None  # where the speaker is certain: a name that the user gave, or a channel's number

    def plus(self, others: Iterable["Heard"]) -> "Heard":
        voiceprint, languages = self.voiceprint, Counter(self.languages)
        for other in others:
            voiceprint = voiceprint + other.voiceprint
            languages.update(other.languages)
        return replace(self, voiceprint=voiceprint, languages=languages)


@dataclass(frozen=True, slots=True, eq=False)
class Person:
    label: str
    heard: Heard
    identity: Identity = field(default_factory=Identity)


@dataclass(frozen=True, slots=True)
class Company:
    """Who has spoken so far, the latest last. It never changes, so a guess can be made and then dropped."""

    cast: Cast
    likeness: Likeness = prints.likeness
    size: int | None = None  # the number of speakers, if it is given
    reserved: frozenset[str] = frozenset()  # the user's names, which no anonymous speaker may get
    people: tuple[Person, ...] = ()
    numbers: Mapping[str, int] = field(default_factory=dict)  # the highest so far, by a label's first word

    def after(self, pieces: Sequence[Heard], whole: bool = False) -> tuple["Company", list[Person]]:
        """The company once these pieces were spoken, and the speaker of each.

        A given number of speakers is an upper bound, unless the pieces are the `whole` recording.
        """
        groups: dict[Hashable, list[Heard]] = {}
        keys, numbers = self._keys(pieces, whole), dict(self.numbers)
        for key, piece in zip(keys, pieces, strict=True):
            groups.setdefault(key, []).append(piece)
        met = {
            key: self._met(key if isinstance(key, Person) else None, own, numbers)
            for key, own in groups.items()
        }
        silent = [person for person in self.people if person not in met]
        people = (*silent, *[met[key] for key in dict.fromkeys(keys[::-1])][::-1])[-MOST_SPEAKERS:]
        return replace(self, people=people, numbers=numbers), [met[key] for key in keys]

    def _keys(self, pieces: Sequence[Heard], whole: bool) -> list[Hashable]:
        """For each piece its speaker, if they spoke before, or else something that their pieces share."""
        parties = {person.heard.party: person for person in self.people if person.heard.party is not None}
        known = [person for person in self.people if person.heard.party is None]
        free, found = [piece for piece in pieces if piece.party is None], list[Hashable]()
        if free:
            certain = len({*parties, *(piece.party for piece in pieces)} - {None})
            size = self.size and max(1, self.size - certain)
            crowd = _crowd([person.heard for person in known], free)
            rows = cluster(crowd, self.likeness, size if size and whole else 1, size)
            found = [known[row] if row < len(known) else ("new", row) for row in rows.tolist()[::-1]]
        return [
            found.pop() if piece.party is None else parties.get(piece.party, piece.party) for piece in pieces
        ]

    def _met(self, before: Person | None, pieces: list[Heard], numbers: dict[str, int]) -> Person:
        heard = before.heard.plus(pieces) if before else pieces[0].plus(pieces[1:])
        if isinstance(heard.party, str):
            return Person(
                heard.party, heard, self.cast.called(heard.party) or self.cast.identify(heard.voiceprint)
            )
        if before and before.identity.name:
            return replace(before, heard=heard)
        identity = self.cast.identify(heard.voiceprint)
        label = identity.name or (before.label if before else self._numbered(identity.voice_class, numbers))
        return Person(label, heard, identity)

    def _numbered(self, voice_class: str | None, numbers: dict[str, int]) -> str:
        word, taken = voice_class or _ANONYMOUS, self.reserved.union(self.cast.voices)
        numbers[word] = next(n for n in count(numbers.get(word, 0) + 1) if f"{word} {n}" not in taken)
        return f"{word} {numbers[word]}"


def _crowd(known: Sequence[Heard], pieces: Sequence[Heard]) -> Crowd:
    rows = [*known, *pieces]
    tags = sorted({tag for row in rows for tag in row.languages})
    return Crowd(
        np.stack([row.voiceprint for row in rows]),
        np.array([[row.languages.get(tag, 0) + 1e-6 for tag in tags] for row in rows], np.float32),
        np.array([piece.after_break for piece in pieces], np.float32),
        np.array([row.lane for row in rows]),
    )
