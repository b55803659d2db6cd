"""What a caller can ask about text. This module is quick to import."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TextOptions:
    def settings(self) -> dict[str, object]:
        """What a transcript records of these."""
        return {}
