"""What a caller can ask about text. This module is quick to import."""

from collections.abc import Sequence
from dataclasses import dataclass

from diglot.errors import OptionError

MAX_KEYWORDS = 100_000
LONGEST_KEYWORD = 200  # characters
MAX_TEMPERATURE = 2.0


@dataclass(frozen=True, slots=True)
class TextOptions:
    """`keywords` are names and terms, spelled as they should come out.

    `prompt` is text that Whisper takes to precede the speech. A `temperature` above zero samples the
    words, with a fixed seed, in place of the beam search.
    """

    keywords: Sequence[str] = ()
    prompt: str = ""
    temperature: float = 0.0

    def __post_init__(self) -> None:
        if isinstance(self.keywords, str):
            raise OptionError("keywords must be a list of names and terms, not one string")
        if len(self.keywords) > MAX_KEYWORDS:
            raise OptionError(f"over {MAX_KEYWORDS:,} keywords; give such a list to `diglot adapt text`")
        terms = dict.fromkeys(" ".join(term.split()) for term in self.keywords if term.strip())
        if long := next((term for term in terms if len(term) > LONGEST_KEYWORD), None):
            raise OptionError(f"a keyword has at most {LONGEST_KEYWORD} characters, unlike {long[:40]!r}...")
        object.__setattr__(self, "keywords", tuple(terms))
        if not 0 <= self.temperature <= MAX_TEMPERATURE:
            raise OptionError(f"the temperature must be 0 to {MAX_TEMPERATURE:g}, not {self.temperature}")

    def settings(self) -> dict[str, object]:
        """What a transcript records of these."""
        chosen = {"keywords": len(self.keywords), "prompt": self.prompt, "temperature": self.temperature}
        return {name: value for name, value in chosen.items() if value}
