"""The adaptation commands, each given the clips that suit it, and their reports in one shape."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from diglot.adaptation.language_examples import LEAST_CLIPS
from diglot.adaptation.languages import adapt_languages
from diglot.adaptation.text import adapt_text
from diglot.adaptation.voices import adapt_voices
from diglot.errors import DataError
from diglot.formats.clips import Clip
from diglot.languages import language_name
from diglot.pipeline.models import Models
from diglot.pipeline.sharing import Client
from diglot.profile.manifest import MANIFEST

_LISTED = 3


@dataclass(frozen=True, slots=True)
class Lesson:
    """`before` and `after` are shares, of what `measure` says. `kept` is None where nothing is taught."""

    title: str
    kept: bool | None = False
    note: str = ""
    measure: str = ""
    before: float | None = None
    after: float | None = None


@dataclass(frozen=True, slots=True)
class Classroom:
    loaded: Models
    profile: Path
    client: Client
    begin: Callable[[str], None]  # told of each step

    @property
    def models(self) -> Models:
        return self.loaded.with_profile(self.profile if (self.profile / MANIFEST).exists() else None)

    def progress(self, *done: object) -> None:
        """Lets other work go first, or raises to stop."""
        self.client.progress(0, None)


def lessons(clips: Sequence[Clip], room: Classroom) -> Iterator[Lesson]:
    for title, teach in (("Languages", _languages), ("Words", _words), ("Voices", _voices)):
        room.begin(title.lower())
        try:
            yield teach(title, clips, room)
        except DataError as error:
            yield Lesson(title, note=str(error))


def digest(clips: Sequence[Clip]) -> str:
    """The same for the same turns with the same labels."""
    said = sorted(repr((clip.path.name, clip.language, clip.speaker, clip.text)) for clip in clips)
    return hashlib.sha256("".join(said).encode()).hexdigest()[:16]


def _languages(title: str, clips: Sequence[Clip], room: Classroom) -> Lesson:
    counts = Counter(clip.language for clip in clips if clip.language)
    enough = [clip for clip in clips if clip.language and counts[clip.language] >= LEAST_CLIPS]
    few = ", ".join(
        f"{language_name(tag)} has {count}" for tag, count in counts.items() if count < LEAST_CLIPS
    )
    if len({clip.language for clip in enough}) < 2:
        return Lesson(
            title, note=f"It takes {LEAST_CLIPS} checked turns in each of two languages{few and '; '}{few}"
        )
    report = adapt_languages(enough, room.profile, model=room.models, progress=room.progress)
    note = "; ".join([*report.warnings, *([f"too few turns to use: {few}"] if few else [])])
    measure = f"Wrong, of {report.errors.count} held-back turns"
    return Lesson(title, report.kept, note, measure, report.errors.before, report.errors.after)


def _words(title: str, clips: Sequence[Clip], room: Classroom) -> Lesson:
    if not (written := [clip for clip in clips if clip.text and clip.language]):
        return Lesson(title, note="It takes turns whose text you have corrected or confirmed")
    report = adapt_text(written, room.profile, model=room.models, progress=room.progress)
    measure = "Unknown words in held-back sentences" if report.before is not None else ""
    return Lesson(title, report.kept, "", measure, report.before, report.after)


def _voices(title: str, clips: Sequence[Clip], room: Classroom) -> Lesson:
    can_fit = find_spec("torch") is not None
    notes = [] if can_fit else ["Fitting the model to voices needs torch: pip install 'diglot[adapt]'"]
    if not (heard := [clip for clip in clips if clip.speaker or (clip.text and can_fit)]):
        return Lesson(title, note="; ".join(["It takes speakers whom you have named", *notes]))
    try:
        report = adapt_voices(
            heard, room.profile, model=room.models, enrol_only=not can_fit, progress=room.progress
        )
    except DataError as error:
        return Lesson(title, note="; ".join([str(error), *notes]))
    known = [f"Knows {', '.join(report.enrolled)} by voice"] if report.enrolled else []
    note = "; ".join([*known, *(one.reason for one in report.left_out[:_LISTED]), *notes])
    measure = "Word errors in held-back turns" if report.before is not None else ""
    return Lesson(title, report.kept, note, measure, report.before, report.after)
