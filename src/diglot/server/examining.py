"""What learning did to a whole transcription: the checked turns are heard again, before it and after."""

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
_CAVEAT = "It has learned from these turns, so new recordings will gain less."


class Exam:
    """Of turns spread evenly over those with checked words or, if there are none, a checked language."""

    def __init__(self, clips: Sequence[Clip], room: Classroom) -> None:
        labelled = [clip for clip in clips if clip.language]
        chosen = [clip for clip in labelled if clip.text] or labelled
        self._room = room
        self._sound, self._reference = _joined(chosen[:: 1 + len(chosen) // (_MOST_TURNS + 1)])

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
        rows, turns = [], f"{len(self._reference.segments)} of your turns"
        if before.words.reference:
            rows.append(
                Lesson("Word errors", None, _CAVEAT, f"In {turns}", before.words.rate, after.words.rate)
            )
        if before.languages and after.languages:
            rates = before.languages.rate, after.languages.rate
            rows.append(
                Lesson("Language errors", None, "" if rows else _CAVEAT, f"By time, in {turns}", *rates)
            )
        return rows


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
