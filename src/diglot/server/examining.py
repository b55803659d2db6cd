"""What learning did to a whole transcription: checked turns are heard again, before it and after."""

from collections.abc import Sequence

import numpy as np
import soundfile

from diglot.audio import SAMPLE_RATE
from diglot.audio.speech import Floats
from diglot.evaluation import Evaluation, evaluate
from diglot.formats.clips import Clip
from diglot.pipeline.options import Options
from diglot.pipeline.transcriber import Transcriber
from diglot.server.lessons import Classroom, Lesson
from diglot.speakers.options import SpeakerOptions
from diglot.transcript import Segment, Transcript

_MOST_TURNS = 40
_MOST_S = 300.0
_GAP = SAMPLE_RATE
_HELD_EVERY, _LEAST_TO_HOLD = 3, 9
_CAVEAT = f"It has learned these very turns; others will gain far less. A fair test takes {_LEAST_TO_HOLD}."


class Exam:
    """Text models know a sentence again at once, so the words of some new turns are `held` back until after.

    With too few for that, it is of the turns that are learned from. `new` ones are not in the profile yet.
    """

    def __init__(self, clips: Sequence[Clip], new: Sequence[Clip], room: Classroom) -> None:
        written = [clip for clip in new if clip.language and clip.text]
        labelled = [clip for clip in clips if clip.language]
        self.held = _spread(written[1::_HELD_EVERY]) if len(written) >= _LEAST_TO_HOLD else []
        chosen = self.held or _spread([clip for clip in labelled if clip.text] or labelled)
        self._room, (self._sound, self._reference) = room, _joined(chosen)

    def take(self, step: str) -> Evaluation | None:
        """With the profile as it is now."""
        if not self._reference.segments:
            return None
        self._room.begin(step)
        transcriber, client = Transcriber(self._room.models), self._room.client
        spoken = {segment.language for segment in self._reference.segments}
        tags = [tag for tag in transcriber.languages if tag in spoken]
        # With one candidate no label could be wrong.
        options = Options(tags if len(tags) > 1 else (), speakers=SpeakerOptions(label=False))
        found = transcriber.transcribe(self._sound, options, client.progress, client)
        return evaluate(self._reference, found.transcript())

    def results(self, before: Evaluation | None, after: Evaluation | None) -> list[Lesson]:
        if before is None or after is None:
            return []
        turns = len(self._reference.segments)
        note = "" if self.held else _CAVEAT
        measure = f"In {turns} held-back turns" if self.held else f"In {turns} of your turns"
        if before.words.reference:
            return [Lesson("Word errors", None, note, measure, before.words.rate, after.words.rate)]
        rates = (each.languages.rate if each.languages else None for each in (before, after))
        return [Lesson("Language errors", None, note, measure, *rates)]


def _spread(clips: list[Clip]) -> list[Clip]:
    return clips[:: 1 + len(clips) // (_MOST_TURNS + 1)]


def _joined(clips: Sequence[Clip]) -> tuple[Floats, Transcript]:
    parts, segments, at = [np.zeros(0, np.float32)], [], 0
    for clip in clips:
        samples, _ = soundfile.read(clip.path, dtype="float32")
        start, end = at / SAMPLE_RATE, (at + len(samples)) / SAMPLE_RATE
        if end <= _MOST_S:
            parts.append(np.pad(samples, (0, _GAP)))
            segments.append(Segment(start, end, clip.text or "", clip.language))
            at += len(parts[-1])
    return np.concatenate(parts), Transcript(tuple(segments))
