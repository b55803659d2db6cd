"""A transcript in the shapes of OpenAI's reference, with diglot's labels beside OpenAI's fields."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel

from diglot.formats.characters import join_words
from diglot.languages import language_name
from diglot.transcript import Segment, Transcript, Word
from diglot.whisper.vocabulary import Vocabulary

_LEAST_CONFIDENCE = 0.0005  # what was rounded to zero


class Usage(BaseModel):
    type: Literal["duration"] = "duration"
    seconds: int


class Language(BaseModel):
    code: str


class Logprob(BaseModel):
    token: str
    logprob: float
    bytes: list[int]


class Plain(BaseModel):
    """The format `json`. `warnings` tell of damage to the recording."""

    text: str
    languages: list[Language]
    usage: Usage
    warnings: list[str]


class WithLogprobs(Plain):
    logprobs: list[Logprob]


class TimedWord(BaseModel):
    word: str
    start: float
    end: float
    confidence: float | None
    language: str | None


class Labelled(BaseModel):
    start: float
    end: float
    text: str
    language: str | None
    language_confidence: float | None
    decoded_as: str | None
    speaker: str | None
    topic: str | None
    channel: str | None


class VerboseSegment(Labelled):
    id: int
    seek: int
    tokens: list[int]
    temperature: float
    avg_logprob: float
    compression_ratio: float
    no_speech_prob: float = 0.0  # only what the speech detector passed is decoded


class Verbose(Plain):
    """The format `verbose_json`. `language` is the English name of the one spoken longest."""

    task: Literal["transcribe"] = "transcribe"
    language: str
    duration: float
    segments: list[VerboseSegment]
    words: list[TimedWord] | None


class DiarizedSegment(Labelled):
    type: Literal["transcript.text.segment"] = "transcript.text.segment"
    id: str
    speaker: str


class Diarized(Plain):
    """The format `diarized_json`."""

    task: Literal["transcribe"] = "transcribe"
    duration: float
    segments: list[DiarizedSegment]


def plain(transcript: Transcript) -> Plain:
    return Plain(
        text=join_words(segment.text for segment in transcript.segments),
        languages=[Language(code=tag) for tag in _languages(transcript.segments)],
        usage=Usage(seconds=math.ceil(transcript.duration or 0)),
        warnings=list(transcript.warnings),
    )


def with_logprobs(transcript: Transcript) -> WithLogprobs:
    return WithLogprobs(**dict(plain(transcript)), logprobs=logprobs(transcript.segments))


def logprobs(segments: Iterable[Segment]) -> list[Logprob]:
    """One for each word: the mean of its tokens'."""
    words = (word for segment in segments for word in segment.words)
    return [Logprob(token=w.text, logprob=_logprob(w), bytes=list(w.text.encode())) for w in words]


def verbose(transcript: Transcript, vocabulary: Vocabulary, temperature: float, words: bool) -> Verbose:
    segments = [
        VerboseSegment(
            **_labels(segment),
            id=index,
            seek=round(100 * segment.start),
            tokens=vocabulary.encode(f" {segment.text}"),
            temperature=temperature,
            avg_logprob=round(fmean(map(_logprob, segment.words)), 4) if segment.words else 0.0,
            compression_ratio=round(
                len(segment.text.encode()) / len(zlib.compress(segment.text.encode())), 3
            ),
        )
        for index, segment in enumerate(transcript.segments)
    ]
    timed = [
        TimedWord(
            word=w.text, start=w.start, end=w.end, confidence=w.confidence, language=w.language or s.language
        )
        for s in transcript.segments
        for w in s.words
    ]
    main = next(map(language_name, _languages(transcript.segments)), "unknown").lower()
    return Verbose(
        **dict(plain(transcript)),
        language=main,
        duration=transcript.duration or 0,
        segments=segments,
        words=timed if words else None,
    )


def diarized(transcript: Transcript, speakers: "SpeakerNames") -> Diarized:
    segments = [diarized_segment(index, each, speakers) for index, each in enumerate(transcript.segments)]
    return Diarized(**dict(plain(transcript)), duration=transcript.duration or 0, segments=segments)


def diarized_segment(index: int, segment: Segment, speakers: "SpeakerNames") -> DiarizedSegment:
    return DiarizedSegment(**_labels(replace(segment, speaker=speakers(segment))), id=f"seg_{index}")


class SpeakerNames:
    """OpenAI calls those whom it does not know A, B, ... in order of appearance."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str | None, str | None], int] = {}

    def __call__(self, segment: Segment) -> str:
        if segment.speaker and not re.fullmatch(r"Speaker \d+", segment.speaker):
            return segment.speaker
        who = (segment.speaker, None if segment.speaker else segment.channel)
        rounds, letter = divmod(self._numbers.setdefault(who, len(self._numbers)), 26)
        return chr(ord("A") + letter) * (rounds + 1)


def _labels(segment: Segment) -> dict[str, Any]:
    return {name: getattr(segment, name) for name in Labelled.model_fields}


def _languages(segments: Sequence[Segment]) -> list[str]:
    seconds = Counter[str]()
    for segment in segments:
        if segment.language:
            seconds[segment.language] += round(1000 * (segment.end - segment.start))
    return [tag for tag, _ in seconds.most_common()]


def _logprob(word: Word) -> float:
    return round(math.log(max(word.confidence or 0, _LEAST_CONFIDENCE)), 4)
