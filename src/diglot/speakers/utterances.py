"""Speech with its text: what a model learns a voice from."""

from dataclasses import dataclass

from diglot.audio import SAMPLE_RATE
from diglot.audio.speech import Floats


@dataclass(frozen=True, slots=True, eq=False)
class Utterance:
    sound: Floats  # at the loudness of `audio.phrases.sound_of`, and short enough for a window
    text: str
    language: str  # the model's

    @property
    def seconds(self) -> float:
        return len(self.sound) / SAMPLE_RATE
