"""Which sets to try, what each learns from, and what is held back to judge it."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from diglot.adaptation.voices.enrolling import Enrolment
from diglot.adaptation.voices.judging import words_of
from diglot.adaptation.voices.ladder import LADDER
from diglot.adaptation.voices.samples import Sample
from diglot.speakers.cast import Audience

Key = TypeVar("Key", bound=Hashable)

_HELD_SHARE, _LEAST_HELD_S, _MOST_HELD_S = 0.12, 15.0, 90.0  # of a speaker in a language
_LEAST_PANEL_S, _MOST_PANEL_S = 10.0, 240.0
_CROWD = 5  # from this many voices on, one in as many is held back whole
_OWN_SET_S = 120.0
_DISTINCT = 0.8  # a group with more of the speech than this is served by the universal set


@dataclass(frozen=True, slots=True)
class Panel:
    """Held-back speech in one language. A set that wins on it serves the `audiences`."""

    samples: tuple[Sample, ...]
    audiences: tuple[Audience, ...]
    strangers: bool


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    training: tuple[Sample, ...]
    panels: tuple[Panel, ...]

    @property
    def seconds(self) -> float:
        return seconds_of(self.training)

    @property
    def held(self) -> list[Sample]:
        return [sample for panel in self.panels for sample in panel.samples]


def seconds_of(samples: Iterable[Sample]) -> float:
    return sum(sample.seconds for sample in samples)


def groups_of(samples: Sequence[Sample], enrolment: Enrolment) -> list[Group]:
    """The universal group first, if there is enough for one; then classes, then speakers."""
    split = _Split(samples, enrolment)
    universal = split.group("universal", samples, ("anyone", ""))
    if universal.seconds < LADDER[0].least_s or not universal.panels:
        return []
    classes = _by(samples, lambda sample: sample.clip.voice_class)
    speakers = _by(samples, enrolment.speaker_of.__getitem__)
    groups = [
        split.group(f"class {name}", own, ("class", name))
        for name, own in classes.items()
        if name and len({enrolment.speaker_of[sample] for sample in own}) > 1
    ]
    groups += [split.group(f"speaker {name}", own, ("speaker", name)) for name, own in speakers.items()]
    largest = _DISTINCT * universal.seconds
    return [
        universal,
        *(group for group in groups if group.panels and _OWN_SET_S <= group.seconds <= largest),
    ]


class _Split:
    """The same clips are held back at every run and for every set, so that no set was taught its test."""

    def __init__(self, samples: Sequence[Sample], enrolment: Enrolment) -> None:
        self._speaker_of, self._enrolled = enrolment.speaker_of, enrolment.voices
        self._strangers, self._held = set[Sample](), set[Sample]()
        for spoken in _by(samples, lambda sample: sample.clip.language).values():
            voices = _by(spoken, self._speaker_of.__getitem__)
            for rank, name in enumerate(sorted(voices, key=lambda name: seconds_of(voices[name]))):
                own, length = voices[name], seconds_of(voices[name])
                if len(voices) >= _CROWD and rank % _CROWD == 1:
                    self._strangers.update(own)
                elif name in self._enrolled:
                    wanted = min(max(_HELD_SHARE * length, _LEAST_HELD_S), _MOST_HELD_S, length / 3)
                    self._held.update(_some(own, wanted))
        self._unseen = {_sentence(sample) for sample in self._held | self._strangers}
        if (
            seconds_of(sample for sample in samples if _sentence(sample) not in self._unseen)
            < seconds_of(samples) / 3
        ):
            self._unseen = set()  # everyone reads the same few sentences

    def group(self, name: str, samples: Sequence[Sample], audience: tuple[str, str]) -> Group:
        aside = self._held | self._strangers
        training = [
            sample for sample in samples if sample not in aside and _sentence(sample) not in self._unseen
        ]
        panels = []
        for language, own in _by(samples, lambda sample: sample.clip.language or "").items():
            names = [
                name
                for name in dict.fromkeys(map(self._speaker_of.__getitem__, own))
                if name in self._enrolled
            ]
            members: tuple[Audience, ...] = tuple(("speaker", name, language) for name in names)
            anyone: Audience = (
                ("class", audience[1], language) if audience[0] == "class" else ("anyone", "", language)
            )
            panels.append(
                Panel(_some([one for one in own if one in self._held], _MOST_PANEL_S), members, False)
            )
            if audience[0] != "speaker":
                panels.append(
                    Panel(
                        _some([one for one in own if one in self._strangers], _MOST_PANEL_S), (anyone,), True
                    )
                )
        return Group(
            name, tuple(training), tuple(one for one in panels if seconds_of(one.samples) >= _LEAST_PANEL_S)
        )


def _by(samples: Iterable[Sample], key: Callable[[Sample], Key]) -> dict[Key, list[Sample]]:
    groups: dict[Key, list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[key(sample)].append(sample)
    return groups


def _sentence(sample: Sample) -> int:
    return zlib.crc32(" ".join(words_of(sample)).encode())


def _some(samples: Sequence[Sample], seconds: float) -> tuple[Sample, ...]:
    """In an order that follows from their text alone, until there are this many seconds."""
    chosen = list[Sample]()
    for sample in sorted(samples, key=_sentence):
        if seconds_of(chosen) >= seconds:
            break
        chosen.append(sample)
    return tuple(chosen)
