"""What a caller can ask of a transcription."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from diglot.audio import AudioOptions
from diglot.errors import OptionError
from diglot.languages import base_language, language_name, language_tag
from diglot.speakers.options import SpeakerOptions
from diglot.text.options import TextOptions
from diglot.transcript import Transcript

MAX_BEAMS = 16
_CLOSEST = {"nb": "no"}  # tags that Whisper knows under another code


@dataclass(frozen=True, slots=True)
class Options:
    """`languages` are the candidates, as codes or names; without any, diglot finds them itself.

    `beams` is the width of the search; by default it follows from the model and the languages.
    `turns` gives the cuts to transcribe within, with their languages and speakers as far as known.
    """

    languages: Sequence[str] = ()
    audio: AudioOptions = field(default_factory=AudioOptions)
    beams: int | None = None
    turns: Transcript | None = None
    text: TextOptions = field(default_factory=TextOptions)
    speakers: SpeakerOptions = field(default_factory=SpeakerOptions)

    def __post_init__(self) -> None:
        names = self.languages.split(",") if isinstance(self.languages, str) else self.languages
        tags = dict.fromkeys(language_tag(name) for name in names if name.strip())
        object.__setattr__(self, "languages", tuple(tags))
        if self.beams is not None and not 1 <= self.beams <= MAX_BEAMS:
            raise OptionError(f"the number of beams must be 1 to {MAX_BEAMS}, not {self.beams}")


def whisper_language(tag: str, known: Sequence[str]) -> str:
    """Which of a model's languages writes `tag`."""
    language = base_language(tag)
    language = _CLOSEST.get(language, language)
    if language not in known:
        has = "only English" if len(known) == 1 else "no such language; name the closest one that it has"
        raise OptionError(f"cannot transcribe {language_name(tag)} ({tag}): this model knows {has}")
    return language


def candidates(tags: Sequence[str], known: Sequence[str]) -> dict[str, str]:
    """The model's language for each tag, mapped to the tag that its segments get."""
    found: dict[str, str] = {}
    for tag in tags or (known if len(known) == 1 else ()):
        if found.setdefault(whisper_language(tag, known), tag) != tag:
            other = found[whisper_language(tag, known)]
            raise OptionError(f"{other} and {tag} are one language to the model; give one of them")
    return found
