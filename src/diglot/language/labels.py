"""A phrase with the language that was decided for it."""

import math
from dataclasses import asdict, dataclass, replace

from diglot.audio.phrases import Phrase


@dataclass(frozen=True, slots=True)
class Rival:
    """The second likeliest language of a phrase."""

    language: str
    confidence: float
    decoded_as: str
    enrolled: bool = False


@dataclass(frozen=True, slots=True)
class Labelled:
    phrase: Phrase
    language: str  # the tag that its words get
    confidence: float
    decoded_as: str  # the model's language that writes it
    rival: Rival | None = None
    speaker: str | None = None
    enrolled: bool = False  # Whisper lacks the language

    def weighed(self, lead: float) -> "Labelled":
        """After more evidence, as the natural-log ratio by which it favours this language over the rival."""
        if self.rival is None:
            return self
        both = self.confidence + self.rival.confidence
        odds = math.log(self.confidence + 1e-300) - math.log(self.rival.confidence + 1e-300) + lead
        own = both * (1 + math.tanh(odds / 2)) / 2
        if odds >= 0:
            return replace(self, confidence=own, rival=replace(self.rival, confidence=both - own))
        beaten = Rival(self.language, own, self.decoded_as, self.enrolled)
        return replace(self, **asdict(replace(self.rival, confidence=both - own)), rival=beaten)
