"""What a caller can ask about speakers. This module is quick to import."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from diglot.errors import OptionError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from diglot.speakers.utterances import Utterance
    from diglot.whisper.model import Whisper

MOST_SPEAKERS = 300  # that a recording remembers; past this, whoever has been silent longest is forgotten


class Learner(Protocol):
    """`diglot.adaptation.voices.SecondPass` is one."""

    def learn(self, model: "Whisper", utterances: "Sequence[Utterance]") -> "Whisper":
        """The model as adapted to what one speaker said."""


@dataclass(frozen=True, slots=True)
class SpeakerOptions:
    """`label` says whether segments get speakers, and `count` how many there are, if that is known.

    `model` is an ONNX file that tells them apart in place of the shipped network.
    A `second_pass` learns each speaker's sure turns, and their unsure ones are then decoded again.
    """

    label: bool = True
    count: int | None = None
    model: str | os.PathLike[str] | None = None
    second_pass: Learner | None = None

    def __post_init__(self) -> None:
        if self.count is not None and not 1 <= self.count <= MOST_SPEAKERS:
            raise OptionError(f"the number of speakers must be 1 to {MOST_SPEAKERS}, not {self.count}")
        if self.model is not None and not os.path.isfile(self.model):  # noqa: PTH113 - never raises
            raise OptionError(f"{self.model}: no such file; a speaker model is an ONNX file")

    def settings(self) -> dict[str, object]:
        """What a transcript records of these."""
        return {
            "label_speakers": self.label,
            "speaker_count": self.count,
            "speaker_model": self.model and os.fspath(self.model),
            "second_pass": self.second_pass is not None,
        }
