"""A transcript as the plain data that the page's script draws."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PureWindowsPath
from typing import Any

from diglot.languages import language_name
from diglot.switches import by_language, foreign, settled
from diglot.transcript import Segment, Transcript, Word

UNSURE_WORD = 0.5  # more likely wrong than right
UNSURE_LANGUAGE = 0.7
PARAGRAPH_CHARACTERS = 400
PARAGRAPH_PAUSE_S = 2.0

# Text between words, or [text, start, end] and then, as far as needed, the confidence if it is low and the
# language if it is not the paragraph's.
Piece = str | list[str | float | None]


def view_data(
    transcript: Transcript, audio_name: str | None = None, by_segment: bool = False
) -> dict[str, Any]:
    """What `mountReport` takes. A page gets passed around, so it holds no folder names.

    With `by_segment`, each segment is a paragraph of its own, as an editor needs.
    """
    segments = sorted(map(settled, transcript.segments), key=lambda segment: segment.start)
    title = audio_name or _last_part(transcript.audio)
    path = transcript.audio
    return {
        "title": title or "Transcript",
        "model": _last_part(transcript.model),
        "duration": max([transcript.duration or 0.0, *(segment.end for segment in segments)]),
        "warnings": [text.replace(path, title) if path else text for text in transcript.warnings],
        "languages": _languages(part for segment in segments for part in by_language(segment)),
        "paragraphs": list(map(_paragraph, ([each] for each in segments) if by_segment else _runs(segments))),
    }


def _last_part(path: str | None) -> str:
    return PureWindowsPath(path or "").name  # which splits at both kinds of slash


def _languages(segments: Iterable[Segment]) -> list[dict[str, Any]]:
    """Each language's time, the longest first. Two people who speak it at once count once."""
    seconds: dict[str | None, float] = defaultdict(float)
    reached: dict[str | None, float] = defaultdict(float)
    for segment in segments:
        tag = segment.language
        seconds[tag] += max(0.0, segment.end - max(segment.start, reached[tag]))
        reached[tag] = max(reached[tag], segment.end)
    total = sum(seconds.values()) or math.inf
    return [
        {
            "tag": tag,
            "name": language_name(tag) if tag else "No language",
            "seconds": time,
            "share": time / total,
        }
        for tag, time in sorted(seconds.items(), key=lambda item: -item[1])
    ]


def _labels(segment: Segment) -> dict[str, Any]:
    confidence = segment.language_confidence
    return {
        "language": segment.language,
        "speaker": segment.speaker,
        "topic": segment.topic,
        "unsure": confidence is not None and confidence < UNSURE_LANGUAGE,
        "mismatch": segment.mismatch,
        "decoded_as": segment.decoded_as and language_name(segment.decoded_as),
    }


def _runs(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    """Gather neighbours with the same labels into paragraphs."""
    run: list[Segment] = []
    length = 0
    for segment in segments:
        if run and (
            length > PARAGRAPH_CHARACTERS
            or segment.start - run[-1].end > PARAGRAPH_PAUSE_S
            or _labels(segment) != _labels(run[-1])
        ):
            yield run
            run, length = [], 0
        run.append(segment)
        length += len(segment.text)
    if run:
        yield run


def _paragraph(run: Sequence[Segment]) -> dict[str, Any]:
    pieces = [piece for segment in run for piece in (" ", *_pieces(segment))][1:]
    return {
        **_labels(run[0]),
        "start": run[0].start,
        "end": max(s.end for s in run),
        "direction": _direction("".join(segment.text for segment in run)),
        "pieces": pieces,
    }


def _direction(text: str) -> str:
    """That of most letters. A browser would go by the first, and an Arabic sentence may open with "BBC"."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


def _pieces(segment: Segment) -> list[Piece]:
    """Cut the text at its words. Without words, or if they no longer fit an edited text, it is one piece."""
    whole: list[Piece] = [[segment.text, segment.start, segment.end]]
    pieces: list[Piece] = []
    done = 0
    for word in segment.words:
        found = segment.text.find(word.text, done)
        if found < 0:
            return whole
        pieces += [segment.text[done:found], _word(word, foreign(word, segment))]
        done = found + len(word.text)
    return [piece for piece in (*pieces, segment.text[done:]) if piece] if pieces else whole


def _word(word: Word, language: str | None) -> Piece:
    low = round(word.confidence, 2) if word.confidence is not None and word.confidence < UNSURE_WORD else None
    marks = [low, language] if language else [] if low is None else [low]
    return [word.text, round(word.start, 3), round(word.end, 3), *marks]
