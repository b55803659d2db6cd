"""What a caller can ask of a transcription."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from diglot.audio import AudioOptions
from diglot.errors import OptionError
from diglot.languages import base_language, language_name, language_tag
from diglot.speakers.options import SpeakerOptions
from diglot.text.options import TextOptions
from diglot.transcript import Transcript

Progress = Callable[[float, float | None], None]  # the work done, and all of it if that is known

MAX_BEAMS = 16
_CLOSEST = {"nb": "no"}  # tags that Whisper knows under another code


@dataclass(frozen=True, slots=True)
class Options:
    """`languages` are the candidates, as codes or names; without any, diglot finds them itself.

    `beams` is the width of the search; by default it follows from the model and the languages.
    `turns` gives the cuts to transcribe within, with their languages and speakers as far as known.
    If `online`, the language models learn from the recording as it goes. `decode_as` names the language
    that writes an enrolled one, in place of the profile's choice.
    """

    languages: Sequence[str] = ()
    audio: AudioOptions = field(default_factory=AudioOptions)
    beams: int | None = None
    turns: Transcript | None = None
    text: TextOptions = field(default_factory=TextOptions)
    speakers: SpeakerOptions = field(default_factory=SpeakerOptions)
    online: bool = False
    decode_as: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "languages", language_tags(self.languages))
        object.__setattr__(
            self, "decode_as", {language_tag(a): language_tag(b) for a, b in self.decode_as.items()}
        )
        if self.beams is not None and not 1 <= self.beams <= MAX_BEAMS:
            raise OptionError(f"the number of beams must be 1 to {MAX_BEAMS}, not {self.beams}")


def language_tags(names: Sequence[str]) -> tuple[str, ...]:
    """From codes or names, in a list or between commas."""
    names = names.split(",") if isinstance(names, str) else names
    return tuple(dict.fromkeys(language_tag(name) for name in names if name.strip()))


def whisper_language(tag: str, known: Sequence[str]) -> str:
    """Which of a model's languages writes `tag`."""
    language = base_language(tag)
    language = _CLOSEST.get(language, language)
    if language not in known:
        has = (
            "only English"
            if len(known) == 1
            else "no such language; name the closest one that it has, or enrol it in a profile"
        )
        raise OptionError(f"cannot use {language_name(tag)} ({tag}): this model knows {has}")
    return language


def candidates(tags: Sequence[str], known: Sequence[str], learned: Collection[str] = ()) -> dict[str, str]:
    """The model's or the profile's language for each tag, mapped to the tag that its segments get.

    A language of which the profile has `learned` only dialects stands for those.
    """
    found: dict[str, str] = {}
    for tag in tags or (known if len(known) == 1 else ()):
        if tag in learned:
            found[tag] = tag
        elif dialects := [name for name in learned if base_language(name) == tag]:
            found |= {name: name for name in dialects}
        elif (other := found.setdefault(whisper_language(tag, known), tag)) != tag:
            raise OptionError(f"{other} and {tag} are one language to the model; give one of them")
    return found
