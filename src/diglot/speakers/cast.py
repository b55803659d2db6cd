"""The voices and classes that a profile knows, and which set of adapters serves whom."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, Self

import msgspec
import numpy as np
from safetensors.numpy import load_file, save

from diglot.audio.speech import Floats
from diglot.speakers import prints
from diglot.speakers.classes import likeliest_class

PART = "voices"
VERSION = 1  # of these files, of the shipped voiceprints and of the adapters' layout

Audience = tuple[Literal["speaker", "class", "anyone"], str, str]  # kind, name, the model's language

_INDEX, _PRINTS = "voices.json", "voices.safetensors"
# Likenesses. At the first, one stranger's turn in 200 passes for a lone enrolled voice. A wrong set
# of adapters costs less than a wrong name, so it takes less.
_NAMED, _SERVED = 0.6, -0.3
_PER_VOICE = 0.5  # times the log of their number, since each is one more chance of a mistake


@dataclass(frozen=True, slots=True, eq=False)
class Voice:
    prints: Floats  # two: as it was enrolled, and through phone lines
    voice_class: str | None = None
    named: bool = True  # False for one that was found in clips with no speaker, and is known only for its set


@dataclass(frozen=True, slots=True)
class Identity:
    name: str | None = None
    voice_class: str | None = None
    voice: str | None = None  # the enrolled voice whose set suits


class _Index(msgspec.Struct):
    voices: dict[str, tuple[str | None, bool]]
    classes: list[str]
    served: list[tuple[Audience, str]]


@dataclass(frozen=True, eq=False)
class Cast:
    voices: Mapping[str, Voice] = field(default_factory=dict)
    classes: Mapping[str, Floats] = field(default_factory=dict)  # see `classes.fit_mixture`
    served: Mapping[Audience, str] = field(default_factory=dict)  # by which set
    sets: Mapping[str, Mapping[str, Floats]] = field(default_factory=dict)  # see `whisper.adapters`

    @classmethod
    def load(cls, folder: Path | None) -> Self:
        if folder is None:
            return cls()
        index = msgspec.json.decode((folder / _INDEX).read_bytes(), type=_Index)
        tensors, served = load_file(folder / _PRINTS), dict(index.served)
        return cls(
            {name: Voice(tensors[f"voice.{name}"], *rest) for name, rest in index.voices.items()},
            {name: tensors[f"class.{name}"] for name in index.classes},
            served,
            {name: load_file(folder / f"{name}.safetensors") for name in set(served.values())},
        )

    def save(self, folder: Path) -> None:
        voices = {name: (voice.voice_class, voice.named) for name, voice in self.voices.items()}
        index = _Index(voices, list(self.classes), list(self.served.items()))
        (folder / _INDEX).write_bytes(msgspec.json.format(msgspec.json.encode(index)))
        tensors = {f"voice.{name}": voice.prints for name, voice in self.voices.items()}
        tensors |= {f"class.{name}": rows for name, rows in self.classes.items()}
        (folder / _PRINTS).write_bytes(save(tensors))  # `save_file` would let only its owner read it
        for name in set(self.served.values()):
            (folder / f"{name}.safetensors").write_bytes(save(dict(self.sets[name])))

    def updated(self, newer: "Cast") -> "Cast":
        """With the other's voices, classes and sets, in place of any that they share."""
        served = {**self.served, **newer.served}
        useful = {name for kind, name, _ in served if kind == "speaker"}
        voices = {
            name: one for name, one in {**self.voices, **newer.voices}.items() if one.named or name in useful
        }
        return Cast(voices, {**self.classes, **newer.classes}, served, {**self.sets, **newer.sets})

    def summary(self) -> dict[str, object]:
        audiences: dict[str, list[str]] = {}
        for (kind, name, language), chosen in self.served.items():
            who = {"speaker": name, "class": f"class {name}", "anyone": "anyone"}[kind]
            audiences.setdefault(chosen, []).append(f"{who} in {language}")
        return {
            "speakers": [name for name, voice in self.voices.items() if voice.named],
            "classes": list(self.classes),
            "sets": [", ".join(served) for served in audiences.values()],
        }

    def identify(self, voiceprint: Floats) -> Identity:
        voice_class = likeliest_class(voiceprint, self.classes) if self.classes else None
        if not self.voices:
            return Identity(None, voice_class)
        enrolled = self._prints[:, int(prints.is_narrow(voiceprint[None])[0])]
        leads = prints.likeness(voiceprint[None], enrolled)[0] - _PER_VOICE * np.log(len(enrolled))
        alike = [name for lead, name in sorted(zip(leads, self.voices, strict=True))[::-1] if lead > _SERVED]
        sure = alike[: np.count_nonzero(leads > _NAMED)]
        name = next((name for name in sure if self.voices[name].named), None)
        stated = self.voices[name].voice_class if name else None
        return Identity(name, stated or voice_class, next(iter(alike), None))

    def called(self, name: str) -> Identity | None:
        """An enrolled speaker, by the name that a user gave."""
        return Identity(name, self.voices[name].voice_class, name) if name in self.voices else None

    def set_for(self, who: Identity, language: str) -> str | None:
        audiences: tuple[Audience, ...] = (
            ("speaker", who.voice or "", language),
            ("class", who.voice_class or "", language),
            ("anyone", "", language),
        )
        return next((self.served[audience] for audience in audiences if audience in self.served), None)

    @cached_property
    def _prints(self) -> Floats:
        return np.stack([voice.prints for voice in self.voices.values()])
