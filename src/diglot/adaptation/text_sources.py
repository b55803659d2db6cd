"""Reading the user's text: plain, as subtitles or transcripts, or as a model of n-grams."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from diglot import ngram
from diglot.errors import DataError, FormatError, OptionError
from diglot.formats import Format, format_of, read_transcript
from diglot.formats.clips import Clip
from diglot.ngram.mapped import is_mapped
from diglot.ngram.reading import read_utf8
from diglot.text.conditions import Condition, Source
from diglot.text.folding import sentences
from diglot.text.foreign import folded_model
from diglot.transcript import Segment

MOST_BYTES = 200 * 2**20  # of a profile's text: about 30 million words

_LONGEST_WORDS = 80  # of a sentence; text with no punctuation is cut, so that some can be held back
_ARPA = re.compile(rb"^\\data\\\s*^\s*ngram\s", re.MULTILINE)
_WRAPPED = re.compile(r"(?<=[^\s.!?])[ \t]*\n[ \t]*(?=(\w))")
_NOT_SPOKEN = re.compile(r"\[[^\[\]]{0,80}\]|\([^()]{0,80}\)")  # as captions mark sounds and speakers
_STORY_GAP_S = 5.0
_SHARED_WORDS = 5  # a run this long marks a sentence as one that a clip speaks


def read_sources(path: Path, labels: Condition, encoding: str) -> list[Source]:
    """`labels` may lack languages, a topic or a style. A transcript fills those in from its own."""
    if (
        path.is_file()
        and path.stat().st_size > MOST_BYTES
        and not path.name.endswith((".arpa", ".safetensors"))
    ):
        raise DataError(f"{path}: holds over {MOST_BYTES >> 20} MB, the limit for a profile's text")
    if format := _transcript_format(path):
        sources = _of_transcript(path, format, labels, encoding)
    elif is_mapped(path) or _ARPA.search(data := read_utf8(path, encoding), 0, 2**16):
        sources = [Source(path.name, labels, model=folded_model(ngram.load(path, encoding), str(path)))]
    else:
        sources = [Source(path.name, labels, _folded(_unwrapped(data.decode()).split("\n")))]
    if not (sources := [source for source in sources if source.text or source.model]):
        raise DataError(f"{path}: there are no words in it")
    if not all(source.condition.languages for source in sources):
        raise OptionError(f"{path}: say which language this is in, as --language gl")
    return sources


def clip_sources(clips: Sequence[Clip], labels: Condition) -> list[Source]:
    """What is said in the clips, a source for each language."""
    texts = defaultdict(list)
    for clip in clips:
        if languages := (clip.language,) if clip.language else labels.languages:
            texts[replace(labels, languages=languages)].append(clip.text or "")
    sources = (Source("transcribed clips", condition, _folded(own)) for condition, own in texts.items())
    return [source for source in sources if source.text]


def without_sentences_of(sources: Sequence[Source], texts: Iterable[str]) -> list[Source]:
    """Leave out each sentence that is a part of one of the texts, or shares a run of words with one.

    Captions cut and reword speech a little, so equality would miss many.
    """
    runs: set[tuple[str, ...]] = set()
    for text in texts:
        runs |= {tuple(sentence.split()) for sentence in sentences(text)}
        words = " ".join(sentences(text)).split()
        runs |= {run for length in range(3, _SHARED_WORDS + 1) for run in _runs(words, length)}

    def is_spoken(words: list[str]) -> bool:
        return bool(words) and not runs.isdisjoint(_runs(words, min(len(words), _SHARED_WORDS)))

    kept = (
        replace(
            source, text="\n".join(line for line in source.text.split("\n") if not is_spoken(line.split()))
        )
        for source in sources
    )
    return [source for source in kept if source.sentences or source.model]


def _runs(words: Sequence[str], length: int) -> Iterator[tuple[str, ...]]:
    return zip(*(words[offset:] for offset in range(length)), strict=False)


def _transcript_format(path: Path) -> Format | None:
    try:
        format = format_of(path)
    except FormatError:
        return None
    if format.name == "html":
        raise DataError(f"{path}: a web page is mostly markup; save its text as a .txt file")
    return format if format.readable else None


def _of_transcript(path: Path, format: Format, labels: Condition, encoding: str) -> list[Source]:
    def condition_of(segment: Segment) -> Condition:
        own = (segment.language,) if segment.language else labels.languages
        # In a file that has one language only, the label may be no more than a tool's default.
        languages = labels.languages if labels.languages and len(spoken) == 1 else own
        return Condition(languages, labels.topic or segment.topic, labels.style or segment.style)

    segments = read_transcript(os.fspath(path), format, encoding=encoding).segments
    segments = tuple(segment for segment in segments if segment.text.strip())
    spoken, lines = {segment.language for segment in segments}, defaultdict[Condition, list[str]](list)
    for condition, run in groupby(segments, condition_of):
        lines[condition] += [*_lines(list(run), format.subtitles), ""]
    return [Source(path.name, condition, _folded(own)) for condition, own in lines.items()]


def _lines(segments: Sequence[Segment], are_cues: bool) -> list[str]:
    """Sentences run on from one cue to the next. A long silence ends a story."""
    parts = []
    for before, segment in zip([segments[0], *segments], segments, strict=False):
        gap = "\n\n" if segment.start - before.end > _STORY_GAP_S else " " if are_cues else "\n"
        text = " ".join(segment.text.split())
        parts += [gap, _NOT_SPOKEN.sub(" ", text) if are_cues else text]
    text = "".join(parts)
    return (text if are_cues else _unwrapped(text)).split("\n")


def _unwrapped(text: str) -> str:
    """Join lines that were broken in mid-sentence. With few full stops, lines are the sentences."""
    if 10 * sum(map(text.count, ".!?")) < text.count("\n"):
        return text
    return _WRAPPED.sub(lambda found: " " if found[1].islower() else "\n", text)


def _folded(lines: Iterable[str]) -> str:
    found: list[str] = []
    for line in lines:
        if not line.strip() and found and found[-1]:
            found.append("")
        for sentence in sentences(line):
            words = sentence.split()
            found += (
                " ".join(words[at : at + _LONGEST_WORDS]) for at in range(0, len(words), _LONGEST_WORDS)
            )
    return "\n".join(found).strip()
