"""From labelled clips to the examples that language models learn from."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import joblib
import numpy as np

from diglot.audio import SAMPLE_RATE, open_audio
from diglot.audio.lines import Line
from diglot.audio.phrases import levelled
from diglot.audio.speech import Floats, passages
from diglot.errors import AudioError, DataError
from diglot.formats.clips import Clip
from diglot.language.features import Ears
from diglot.language.knowledge import Example
from diglot.language.pieces import LONGEST_S, faint_speech, pieces_of
from diglot.language.storage import MOST_EXAMPLES
from diglot.language.tokenisers import Codebook
from diglot.languages import language_name

LEAST_CLIPS = 5
MOST_LANGUAGES = 150

_LINES = 2  # copies of each wide-band piece go through simulated phone lines
_MUCH_S = 3000.0  # with more audio than this, one copy does
_MOST_PIECES = 30  # of one file
_CODEBOOK_S = 300.0
_ABOVE_THE_BAND = 3e-6  # of the power, above 5 kHz: a line leaves less
_VOICES = 8  # groups that stand in for a language's speakers, where the table names none


@dataclass(frozen=True, slots=True)
class Lesson:
    examples: list[Example]
    originals: list[bool]  # of each example: it went through no simulated line
    left_out: list[str]  # a message for each clip


def check_clips(clips: Sequence[Clip]) -> float:
    """Raise for what would spoil the work, before it starts. Returns the clips' length in seconds."""
    _check_counts(Counter(str(clip.language) for clip in clips), "")
    seconds = 0.0
    for clip in clips:
        try:
            with open_audio(clip.path) as recording:
                seconds += min(recording.duration or LONGEST_S, _MOST_PIECES * LONGEST_S)
        except AudioError as error:
            raise DataError(f"{clip.origin}: {error}" if clip.origin else str(error)) from error
    return seconds


def chosen_clips(clips: Sequence[Clip]) -> list[Clip]:
    """Each file once, and of a language no more than a profile keeps, spread evenly over its rows."""
    by_language, by_path = defaultdict(list), dict[Path, Clip]()
    for clip in clips:
        first = by_path.setdefault(clip.path.resolve(), clip)
        if clip.language is None or clip.language != first.language:
            cause = (
                f"is {clip.language} here but {first.language} before" if clip.language else "has no language"
            )
            raise DataError(f"{clip.origin or 'a clip'}: {clip.path} {cause}")
        if first is clip:
            by_language[clip.language].append(clip)
    return [clip for own in by_language.values() for clip in own[:: math.ceil(len(own) / MOST_EXAMPLES)]]


def fit_codebooks(ears: Ears, clips: Sequence[Clip]) -> tuple[Codebook, ...]:
    """On a few minutes drawn from all the clips, half of them through a line."""
    rng, sounds = np.random.default_rng(0), list[Floats]()
    for index in rng.permutation(len(clips)):
        if sum(map(len, sounds)) < _CODEBOOK_S * SAMPLE_RATE:
            for piece in _pieces(clips[index], 1):
                sounds.append(_copies(piece, len(sounds) % 2, rng)[-1])
    if not sounds:
        raise DataError("none of the clips holds speech")
    numbers = sorted(set(ears.token_layers))
    frames = ears.listen(sounds, lambda sound, layers, scores: [layers[number] for number in numbers])
    return tuple(
        Codebook.fit(number, np.concatenate(own))
        for number, own in zip(numbers, zip(*frames, strict=True), strict=True)
    )


def gather(ears: Ears, clips: Sequence[Clip], seconds: float, done: Callable[[], None]) -> Lesson:
    """`done` is called for each clip."""
    counts = Counter(clip.language for clip in clips)

    stems = Counter((clip.language, clip.path.stem) for clip in clips)
    # By its bare name a clip is known again after another codec, in another folder.
    names = [
        digest(clip.path.stem if stems[clip.language, clip.path.stem] == 1 else str(clip.path))
        for clip in clips
    ]

    def hear(index: int, clip: Clip) -> list[tuple[Example, bool]]:
        rng, most = np.random.default_rng(index), min(_MOST_PIECES, MOST_EXAMPLES // counts[clip.language])
        copies = [_copies(piece, _LINES if seconds < _MUCH_S else 1, rng) for piece in _pieces(clip, most)]
        heard = iter(ears.hear([sound for own in copies for sound in own]))
        speaker, name = digest(clip.speaker) if clip.speaker else "", names[index]
        return [
            (Example(next(heard), str(clip.language), speaker, name), not number)
            for own in copies
            for number in range(len(own))
        ]

    ears.model.expect_much()
    pool = joblib.Parallel(ears.model.workers, backend="threading", return_as="generator")
    lesson, spoken = Lesson([], [], []), Counter(dict.fromkeys(map(str, counts), 0))
    for clip, found in zip(
        clips, pool(joblib.delayed(hear)(*item) for item in enumerate(clips)), strict=True
    ):
        lesson.examples.extend(example for example, _ in found)
        lesson.originals.extend(original for _, original in found)
        spoken[str(clip.language)] += bool(found)
        if not found:
            lesson.left_out.append(
                f"{clip.origin or clip.path}: no speech found in {clip.path.name}; left out"
            )
        done()
    _check_counts(spoken, " with speech")
    return lesson


def with_speakers(lesson: Lesson, earlier: Sequence[Example]) -> list[Example]:
    """Clips with no speaker take that of an earlier clip of their name, or are grouped by their sound."""
    from scipy.cluster.hierarchy import fcluster, linkage

    speakers = {(one.language, one.clip): one.speaker for one in earlier if one.speaker}
    nameless: dict[str, dict[str, Floats]] = defaultdict(dict)
    for one in lesson.examples:
        if not one.speaker and (one.language, one.clip) not in speakers:
            nameless[one.language].setdefault(one.clip, one.heard.voice)
    for language, voices in nameless.items():
        points = np.stack(list(voices.values()))
        points = (points - points.mean(axis=0)) / (points.std(axis=0) + 1e-6)
        groups = fcluster(linkage(points, "ward"), _VOICES, "maxclust") if len(points) > 1 else [0]
        first: dict[int, str] = {}
        speakers |= {
            (language, clip): first.setdefault(group, clip)
            for clip, group in zip(voices, groups, strict=True)
        }
    return [replace(one, speaker=one.speaker or speakers[one.language, one.clip]) for one in lesson.examples]


def _check_counts(counts: Counter[str], kind: str) -> None:
    if len(counts) < 2:
        only = f"all the clips are {language_name(next(iter(counts)))}" if counts else "there are no clips"
        raise DataError(f"{only}; telling languages apart takes clips of two or more")
    if len(counts) > MOST_LANGUAGES:
        raise DataError(f"the clips are in {len(counts)} languages, and the limit is {MOST_LANGUAGES}")
    if few := [
        f"{language_name(tag)} ({tag}) has {count}" for tag, count in counts.items() if count < LEAST_CLIPS
    ]:
        raise DataError(
            f"too few clips{kind}: {', '.join(few)}; a language needs {LEAST_CLIPS}, and 30 serve well"
        )


def _pieces(clip: Clip, most: int) -> list[Floats]:
    def every() -> Iterator[Floats]:
        with open_audio(clip.path) as recording:
            for passage in passages(recording.blocks()):
                faint = faint_speech(passage)  # the label says that someone speaks
                yield from pieces_of(passage) or ([faint[0]] if faint else [])

    return list(islice(every(), most))


def _copies(piece: Floats, lines: int, rng: np.random.Generator) -> list[Floats]:
    """The piece, then copies through random lines unless it has been through one already."""
    power = np.abs(np.fft.rfft(piece * np.hanning(len(piece)))) ** 2
    wide = power[np.fft.rfftfreq(len(piece), 1 / SAMPLE_RATE) > 5000].sum() > _ABOVE_THE_BAND * power.sum()
    return [piece, *(levelled(Line.random(rng).transmit(piece, rng)) for _ in range(lines if wide else 0))]


def digest(name: str) -> str:
    """Profiles tell speakers and clips apart without holding their names."""
    return hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()[:12]
