"""What adapting to voices gains, with `small`. Parts reuse the profiles and transcripts that are kept."""

import pickle
import random
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import accumulate, zip_longest
from pathlib import Path

from benchmarks.parts import run_parts
from benchmarks.shows import Show, corpus, join, read_table
from diglot import Options, Transcriber, Transcript, evaluation, read_transcript
from diglot.adaptation.text import adapt_text
from diglot.adaptation.voices import SecondPass, adapt_voices
from diglot.formats.clips import Clip
from diglot.pipeline.engine import Engine, read_now
from diglot.pipeline.models import Models
from diglot.speakers.cast import PART, VERSION, Cast
from diglot.speakers.options import SpeakerOptions
from diglot.text.options import TextOptions

Rows = list[dict[str, str]]

SCORING = evaluation.Options(ignore_accents=True)
BEAMS = 3  # the default for Czech, and kept for English too
MIXTURES = ("universal", "block", "commonest", "parallel", "oracle")
TOPICS = {"cs": "game", "en": "stories"}
SHOW_MINUTES = 0.8  # of each speaker
MODELS = Models("small")


def rows_of(split: str, minutes: float = 99, backwards: bool = False) -> Rows:
    """The first, or the last, so many minutes of each speaker. None has much more than seven."""
    rows, found = [row for row in read_table(corpus() / "voices.tsv") if row["split"] == split], []
    for speaker in dict.fromkeys(row["speaker"] for row in rows):
        own = [row for row in rows if row["speaker"] == speaker][:: -1 if backwards else 1]
        ends = accumulate(float(row["seconds"]) for row in own)
        found += [row for row, end in zip(own, ends, strict=True) if end <= 60 * minutes + 5]
    return found


def clips_of(rows: Rows) -> list[Clip]:
    return [Clip(corpus() / row["path"], row["language"], row["speaker"], row["text"]) for row in rows]


def in_turns(rows: Rows, seed: int = 0) -> Rows:
    """A block for each language. Its speakers take turns of one to three sentences."""
    rng, ordered = random.Random(seed), []
    for language in dict.fromkeys(row["language"] for row in rows):
        turns = []
        for speaker in dict.fromkeys(row["speaker"] for row in rows if row["language"] == language):
            own = [row for row in rows if (row["speaker"], row["language"]) == (speaker, language)]
            ends = [0, *accumulate(rng.randint(1, 3) for _ in own)]
            turns.append([own[first:last] for first, last in zip(ends, ends[1:], strict=False)])  # noqa: RUF007
        ordered += [
            row for one_each in zip_longest(*turns, fillvalue=[]) for turn in one_each for row in turn
        ]
    return ordered


def kept(path: Path, make: Callable[[], object]):
    if not path.exists():
        start = time.process_time()
        path.write_bytes(pickle.dumps((make(), time.process_time() - start)))
    return pickle.loads(path.read_bytes())


def fitted(work: Path, minutes: int) -> Path:
    """The profile, and beside it one for each rung of its universal set."""
    profile, rows = work / f"{minutes}-minutes", rows_of("train", minutes)
    rungs, times = {}, [time.process_time()]

    def watch(group, stage, model):
        if group == "universal":
            rungs[stage.height] = dict(model.adapters)
            times.append(time.process_time())

    def fit():
        start = time.perf_counter()
        report = adapt_voices(clips_of(rows), profile, model=MODELS, watch=watch)
        print(f"fitted in {time.perf_counter() - start:.0f} s by the clock")
        cast = Cast.load(MODELS.with_profile(profile).part(PART, VERSION))
        everyone = {("speaker", row["speaker"], row["language"]): "rung" for row in rows}
        for height, tensors in rungs.items():
            with MODELS.updating(f"{profile}-rung-{height}", "benchmark") as update:
                replace(cast, served=everyone, sets={"rung": tensors}).save(update.stage(PART, VERSION, {}))
        return report, times[-1] - times[0]

    (report, universal_s), seconds = kept(work / f"{minutes}-minutes.report", fit)
    audio_s = sum(float(row["seconds"]) for row in rows)
    print(f"{audio_s:.0f} s of audio: {universal_s:.0f} CPU s until the universal set, {seconds:.0f} in all")
    print(*report.sets, *report.left_out, sep="\n", flush=True)
    return profile


@cache
def transcriber_for(profile: Path | None) -> Transcriber:
    return Transcriber(MODELS.with_profile(profile))


def heard(
    show: Show, profile: Path | None, name: str = "", engine: Engine = read_now, **options
) -> tuple[Transcript, float]:
    """The transcript, and the CPU seconds that it took with the graphs loaded."""
    path = show.audio.with_name(f"{show.name}.{profile.name if profile else 'plain'}.{name}.transcript")
    transcriber = transcriber_for(profile)
    for model in () if path.exists() else (MODELS.whisper, MODELS.whisper.adapted({})):
        model.load()
    chosen = Options(show.languages, **{"beams": BEAMS} | options)
    return kept(path, lambda: transcriber.transcribe(show.audio, chosen, engine=engine).transcript())


def compared(label: str, shows: list[Show], profile: Path | None, name: str = "", **options) -> None:
    """A line for each show, and one for all: errors without and with, and the paired interval."""
    runs = {show: (heard(show, None), heard(show, profile, name, **options)) for show in shows}
    for some in [[show] for show in shows] + [shows] * (len(shows) > 1):
        plain, adapted = (
            evaluation.evaluate_all(
                {show.name: (read_transcript(show.reference), runs[show][side][0]) for show in some}, SCORING
            )
            for side in (0, 1)
        )
        low, high = (bound / plain.words.rate for bound in evaluation.compare(adapted, plain).words.interval)
        seconds = [sum(runs[show][side][1] for show in some) for side in (0, 1)]
        print(
            f"| {label} | {'+'.join(show.name for show in some)} "
            f"| {plain.words.rate:.1%} | {adapted.words.rate:.1%} "
            f"| {adapted.words.rate / plain.words.rate - 1:+.1%} ({low:+.1%} to {high:+.1%}) "
            f"| {seconds[0]:.0f} s, {seconds[1]:.0f} s |",
            flush=True,
        )


def test_shows(work: Path) -> list[Show]:
    rows = in_turns(rows_of("test"))
    return [join(work / f"{tag}.wav", [row for row in rows if row["language"] == tag]) for tag in TOPICS]


def seven(work: Path) -> None:
    """All the training clips"""
    compared("7 minutes", test_shows(work), fitted(work, 7))


def rungs(work: Path) -> None:
    """The universal set after each rung, whether it was kept or not, on the Czech clips"""
    profile = fitted(work, 7)
    for height in (1, 2, 3):
        compared(f"rung {height}", test_shows(work)[:1], Path(f"{profile}-rung-{height}"))


def less(work: Path) -> None:
    """The first minute, and the first three, of each speaker"""
    for minutes in (1, 3):
        compared(f"{minutes} minutes", test_shows(work), fitted(work, minutes))


def others(work: Path) -> None:
    """Strangers in the profile's two languages and in a third"""
    known, rows = {row["speaker"] for row in rows_of("test")}, read_table(corpus() / "languages.tsv")
    rows = [row for row in rows if row["split"] == "test" and row["speaker"] not in known]
    counts = {"cs": 30, "en": 20, "pl": 10}
    chosen = [
        row for tag, count in counts.items() for row in [r for r in rows if r["language"] == tag][:count]
    ]
    compared("7 minutes", [join(work / "others.wav", chosen)], fitted(work, 7))


def text(work: Path) -> None:
    """Voices and text together, on the Czech clips"""
    czech = test_shows(work)[:1]
    for label, voices in (("text", None), ("voices and text", fitted(work, 7))):
        compared(label, czech, _with_text(work, "czech", voices, [], ["cs"]), beams=None)


def encoding_once() -> Engine:
    """For one profile. The ways to choose a mixture differ in the search, and mostly share their windows."""
    memories = {}
    return lambda jobs, tick: read_now([replace(job, encoded=memories) for job in jobs], tick)


def table(work: Path) -> None:
    """Word errors for five ways to choose a mixture, without and with adapted voices"""
    partitions = {  # name: the show's clips, and the minutes that were trained on
        "test-clips": (rows_of("test", SHOW_MINUTES), 7),
        "last-clips": (rows_of("train", SHOW_MINUTES, backwards=True), 3),
    }
    pairs = {(mixture, adapted): {} for mixture in MIXTURES for adapted in (False, True)}
    for name, (rows, minutes) in partitions.items():
        taught = {row["text"] for row in rows_of("train", minutes)}
        rows = [row for row in rows if row["text"] not in taught]
        show = join(work / f"{name}.wav", in_turns(rows))
        reference = read_transcript(show.reference)
        blocks = replace(
            reference, segments=tuple(replace(one, topic=TOPICS[one.language]) for one in reference.segments)
        )
        for adapted, voices in enumerate((None, fitted(work, minutes))):
            profile, engine = _with_text(work, name, voices, rows, list(TOPICS)), encoding_once()
            for mixture in MIXTURES:
                steering = TextOptions(mixture=mixture, blocks=blocks, stories=False)
                pairs[mixture, bool(adapted)][name] = (
                    reference,
                    heard(show, profile, mixture, engine, text=steering)[0],
                )
    for mixture in MIXTURES:
        found = [evaluation.evaluate_all(pairs[mixture, adapted], SCORING).words for adapted in (False, True)]
        print(f"| {mixture} | {found[0].rate:.1%} | {found[1].rate:.1%} | {found[0].reference} words")


def second_pass(work: Path) -> None:
    """The second pass, with no profile"""
    compared(
        "second pass", test_shows(work)[:1], None, "again", speakers=SpeakerOptions(second_pass=SecondPass())
    )


def speed(work: Path) -> None:
    """Seconds by the clock for a short show, without and with the universal set, in turn"""
    show = join(work / "speed.wav", in_turns(rows_of("test", SHOW_MINUTES)))
    transcribers = [transcriber_for(None), transcriber_for(Path(f"{fitted(work, 7)}-rung-3"))]
    for _ in range(3):  # the first round loads the graphs
        for transcriber in transcribers:
            start = time.perf_counter()
            transcriber.transcribe(show.audio, Options(show.languages)).transcript()
            print(f"{time.perf_counter() - start:.2f}", end=" ", flush=True)
        print()


def _with_text(work: Path, name: str, voices: Path | None, unseen: Rows, languages: list[str]) -> Path:
    """A profile with the corpus's text, less every line that shares a sentence with the `unseen` clips."""
    profile = work / f"{name}-text-{voices.name if voices else 'only'}"
    if not profile.exists():
        if voices:
            shutil.copytree(voices, profile)
        banned = [" ".join(evaluation.words(row["text"])) for row in unseen]
        for language in languages:
            (source,) = (corpus() / "text").glob(f"{language}-*.txt")
            lines = {
                line: " ".join(evaluation.words(line)) for line in source.read_text("utf-8").splitlines()
            }
            clean = [
                line
                for line in source.read_text("utf-8").splitlines()
                if not any(f" {sentence} " in f" {lines[line]} " for sentence in banned)
            ]
            (work / source.name).write_text("\n".join(clean), "utf-8")
            adapt_text(
                work / source.name, profile, model=MODELS, languages=[language], topic=TOPICS[language]
            )
    return profile


if __name__ == "__main__":
    run_parts(__doc__, [seven, rungs, less, others, text, table, second_pass, speed])
