"""What a caller can ask about text. This module is quick to import."""

from collections.abc import Sequence
from dataclasses import dataclass

from diglot.errors import OptionError
from diglot.transcript import Transcript

MAX_KEYWORDS = 100_000
LONGEST_KEYWORD = 200  # characters
MAX_TEMPERATURE = 2.0
MAX_WEIGHT = 2.0
MAX_ORDER = 8
MIXTURES = ("parallel", "universal", "block", "commonest", "oracle")


@dataclass(frozen=True, slots=True)
class TextOptions:
    """`keywords` are names and terms, spelled as they should come out.

    `prompt` is text that Whisper takes to precede the speech. A `temperature` above zero samples the
    words, with a fixed seed, in place of the beam search.

    The rest is about a profile's text. `mixture` is the way of choosing among its mixtures, and `blocks`
    gives topics and styles with their times. `weight` replaces the one that diglot would find. `stories`
    allows the second pass.
    """

    keywords: Sequence[str] = ()
    prompt: str = ""
    temperature: float = 0.0
    mixture: str = MIXTURES[0]
    blocks: Transcript | None = None
    weight: float | None = None
    stories: bool = True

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
        if self.mixture not in MIXTURES:
            raise OptionError(f"unknown mixture {self.mixture!r}; choose from {', '.join(MIXTURES)}")
        if self.weight is not None and not 0 <= self.weight <= MAX_WEIGHT:
            raise OptionError(f"the text's weight must be 0 to {MAX_WEIGHT:g}, not {self.weight}")

    def settings(self) -> dict[str, object]:
        """What a transcript records of these: what differs from the defaults."""
        usual = TextOptions()._recorded()
        return {name: value for name, value in self._recorded().items() if value != usual[name]}

    def _recorded(self) -> dict[str, object]:
        return {
            "keywords": len(self.keywords),
            "prompt": self.prompt,
            "temperature": self.temperature,
            "mixture": self.mixture,
            "given_blocks": self.blocks is not None,
            "text_weight": self.weight,
            "stories": self.stories,
        }


@dataclass(frozen=True, slots=True)
class Recipe:
    """How a profile's mixtures are built. The order defaults to 3, or to 4 for scripts without spaces."""

    order: int | None = None
    smoothing: str = "kneser-ney"
    vocabulary_size: int | None = None
    prune: float = 2.5e-8

    def __post_init__(self) -> None:
        if self.order is not None and not 1 <= self.order <= MAX_ORDER:
            raise OptionError(f"the order must be 1 to {MAX_ORDER}, not {self.order}")
