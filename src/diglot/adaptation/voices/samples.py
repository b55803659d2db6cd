"""Reading the rows' speech."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from diglot.adaptation.voices.report import LeftOut
from diglot.adaptation.voices.sources import Row
from diglot.audio import open_audio
from diglot.audio.phrases import Cutter, Phrase, sound_of, speech_runs, trimmed
from diglot.audio.speech import Floats, Passage, passages
from diglot.errors import AudioError
from diglot.formats.clips import Clip
from diglot.speakers.pieces import pieces_of, voiced_sound
from diglot.speakers.utterances import Utterance

MOST_S, MOST_PER_SPEAKER_S = 3 * 3600, 1800  # all of it is held in memory

_LATE_S = 0.5  # a turn may end this long after its recording


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """`clip.language` becomes the model's once the sample is screened."""

    clip: Clip
    speech: Passage  # one lane, with little silence at its ends

    @property
    def phrase(self) -> Phrase:
        return Phrase(0, 0, self.speech.speech.shape[1])

    @property
    def seconds(self) -> float:
        return self.phrase.seconds

    @property
    def utterance(self) -> Utterance:
        return Utterance(sound_of(self.speech, self.phrase), self.clip.text or "", self.clip.language or "")

    def pieces(self) -> list[Floats]:
        """As voiceprints are taken of a recording."""
        cutter = Cutter(self.speech)
        phrases = cutter.phrases(speech_runs(self.speech) or [self.phrase])
        return [voiced_sound(self.speech, piece) for phrase in phrases for piece in pieces_of(phrase, cutter)]


def read_samples(rows: Sequence[Row]) -> Iterator[Sample | LeftOut]:
    by_recording: dict[Path, list[Row]] = defaultdict(list)
    for row in rows:
        by_recording[row.clip.path].append(row)
    taken, told = defaultdict[str | None, float](float), Counter[str]()
    for path, own in by_recording.items():
        for found in _read(path, list(dict.fromkeys(own))):
            if isinstance(found, LeftOut):
                yield found
            elif reason := _enough(found.clip.speaker, taken):
                told[reason] += 1
                yield from [LeftOut(f"{found.clip.origin} and later ones", reason)] * (told[reason] == 1)
            else:
                taken[found.clip.speaker] += found.seconds
                yield found


def joined(samples: Sequence[Sample]) -> tuple[Passage, list[Phrase]]:
    """The samples as one passage, and where each is in it."""
    edges = np.cumsum([0, *(sample.phrase.last for sample in samples)]).tolist()
    sound = np.hstack([sample.speech.samples for sample in samples])
    passage = Passage(0.0, sound, np.hstack([sample.speech.speech for sample in samples]))
    return passage, [Phrase(0, first, last) for first, last in zip(edges, edges[1:], strict=False)]  # noqa: RUF007


def _enough(speaker: str | None, taken: dict[str | None, float]) -> str | None:
    if sum(taken.values()) > MOST_S:
        return f"only the first {MOST_S // 3600} hours of speech are used"
    if speaker and taken[speaker] > MOST_PER_SPEAKER_S:
        return f"only the first {MOST_PER_SPEAKER_S // 60} minutes of {speaker} are used"
    return None


def _read(path: Path, rows: list[Row]) -> Iterator[Sample | LeftOut]:
    """A row that spans passages gives a sample in each."""
    heard, end, fault = set[Row](), 0.0, None
    try:
        with open_audio(path) as recording:
            whole = [(row.start, row.end) for row in rows if row.end < np.inf]
            for passage in passages(recording.blocks(), whole=whole):
                end = passage.end
                for row in rows:
                    if row.start < end and row.end > passage.start and (speech := _speech_of(row, passage)):
                        heard.add(row)
                        yield Sample(row.clip, speech)
    except AudioError as error:
        fault = str(error)
    for row in rows:
        if row not in heard:
            late = row.start > max(0, end - _LATE_S)
            yield LeftOut(row.clip.origin, fault or ("the recording ends before it" if late else "no speech"))


def _speech_of(row: Row, passage: Passage) -> Passage | None:
    part = passage.part(max(0, passage.hop_at(row.start)), passage.hop_at(min(row.end, passage.end)))
    named = [lane for lane in range(len(part.speech)) if row.channel in (str(lane + 1), chr(ord("A") + lane))]
    lane = named[0] if named else int(part.speech.sum(axis=1).argmax())
    own = Passage(0.0, part.samples[lane : lane + 1], part.speech[lane : lane + 1])
    if not (runs := speech_runs(own)):
        return None
    span = trimmed(own, Phrase(0, runs[0].first, runs[-1].last))
    own = own.part(span.first, span.last)
    return Passage(0.0, own.samples.copy(), own.speech.copy())  # a view would hold on to the passage
