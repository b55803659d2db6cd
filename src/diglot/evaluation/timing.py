"""Errors measured in seconds: language confusion and diarisation."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, product

import numpy as np
from scipy.optimize import linear_sum_assignment

from diglot.errors import DiglotError
from diglot.evaluation.results import Diarisation, LanguageConfusion, Options
from diglot.languages import base_language
from diglot.switches import by_language
from diglot.transcript import Segment, Transcript

MAX_AT_ONCE = 100
MAX_SPEAKER_PAIRS = 25_000_000

Label = Callable[[Segment], str | None]
Span = tuple[float, float, str]
# The labels of the reference, those of the hypothesis, and whether the moment lies in a collar.
State = tuple[frozenset[str], frozenset[str], bool]


def language_of(segment: Segment) -> str | None:
    """The language without script or region: pt for pt-BR."""
    tag = (segment.language or "und").lower().replace("_", "-")
    primary = base_language(tag)
    if primary == "und":
        return None
    return tag if len(primary) == 1 else primary  # x-name is private use, and only the name tells


def speaker_of(segment: Segment) -> str | None:
    return segment.speaker


def spans(transcript: Transcript, label: Label) -> list[Span]:
    """The segments that have both a length and this label. For languages, each switch is one of its own."""
    segments: Iterable[Segment] = transcript.segments
    if label is language_of:
        segments = chain.from_iterable(map(by_language, segments))
    return [(s.start, s.end, name) for s in segments if s.end > s.start and (name := label(s))]


def _states(reference: Sequence[Span], hypothesis: Sequence[Span], collar_s: float) -> dict[State, float]:
    """How many seconds the recording spends in each state."""
    collars = [(edge - collar_s, edge + collar_s, "") for span in reference for edge in span[:2]]
    events = sorted(
        (time, step, track, name)
        for track, track_spans in enumerate((reference, hypothesis, collars))
        for start, end, name in track_spans
        if end > start
        for time, step in ((start, 1), (end, -1))
    )
    active: list[Counter[str]] = [Counter(), Counter(), Counter()]
    seconds: dict[State, float] = defaultdict(float)
    now = 0.0
    for time, step, track, name in events:
        if time > now:
            seconds[frozenset(active[0]), frozenset(active[1]), bool(active[2])] += time - now
            now = time
        active[track] += Counter({name: step})  # which drops a label whose count falls to zero
        if len(active[track]) > MAX_AT_ONCE:
            raise DiglotError(
                f"over {MAX_AT_ONCE} speakers or languages at once at {time:g} s; check the times"
            )
    return seconds


def language_confusion(pairs: Iterable[tuple[Transcript, Transcript]], options: Options) -> LanguageConfusion:
    table: dict[str, dict[str | None, float]] = defaultdict(lambda: defaultdict(float))
    for reference, hypothesis in pairs:
        states = _states(spans(reference, language_of), spans(hypothesis, language_of), options.collar_s)
        for (spoken, labelled, in_collar), seconds in states.items():
            if in_collar:
                continue
            for language in spoken:
                for label, share in _shares(language, spoken, labelled).items():
                    table[language][label] += share * seconds
    return LanguageConfusion(
        {
            language: dict(sorted(row.items(), key=lambda cell: cell[0] or ""))
            for language, row in sorted(table.items())
        }
    )


def _shares(language: str, spoken: frozenset[str], labelled: frozenset[str]) -> dict[str | None, float]:
    """What one spoken language was taken for. Giving more labels than there are languages earns less."""
    credit = min(1.0, len(spoken) / len(labelled)) if language in labelled else 0.0
    wrong: list[str | None] = [*(labelled - spoken)] or [None]
    shares = {language: credit, **dict.fromkeys(wrong, (1 - credit) / len(wrong))}
    return {label: share for label, share in shares.items() if share}


def diarisation(pairs: Iterable[tuple[Transcript, Transcript]], options: Options) -> Diarisation:
    """Errors as NIST's md-eval counts them. Names are matched anew in each recording."""
    totals = np.zeros(5)
    for reference, hypothesis in pairs:
        states = _states(spans(reference, speaker_of), spans(hypothesis, speaker_of), options.collar_s)
        mapping = _best_mapping(states)
        for (true, named, in_collar), seconds in states.items():
            overlap = len(true) if len(true) > 1 else 0
            if in_collar or (overlap and options.skip_overlap):
                continue
            right = sum(mapping.get(speaker) in named for speaker in true)
            both = min(len(true), len(named))
            totals += seconds * np.array(
                [len(true), overlap, len(true) - both, len(named) - both, both - right]
            )
    return Diarisation(*totals.tolist())


def _best_mapping(states: dict[State, float]) -> dict[str, str]:
    """Match speakers one to one so that they share the most time; like md-eval, collars included."""
    shared: dict[tuple[str, str], float] = defaultdict(float)
    for (true, named, _), seconds in states.items():
        for pair in product(true, named):
            shared[pair] += seconds
    speakers, rows = np.unique([speaker for speaker, _ in shared], return_inverse=True)
    names, columns = np.unique([name for _, name in shared], return_inverse=True)
    if len(speakers) * len(names) > MAX_SPEAKER_PAIRS:
        raise DiglotError(f"{len(speakers):,} speakers are too many to match with {len(names):,} names")
    table = np.zeros((len(speakers), len(names)))
    table[rows, columns] = list(shared.values())
    matched_rows, matched_columns = linear_sum_assignment(table, maximize=True)
    return dict(zip(speakers[matched_rows].tolist(), names[matched_columns].tolist(), strict=True))
