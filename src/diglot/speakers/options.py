"""What a caller can ask about speakers. This module is quick to import."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class SpeakerOptions:
    def settings(self) -> dict[str, object]:
        """What a transcript records of these."""
        return {}
