"""Measure transcription beside faster-whisper, on the corpus that DIGLOT_CORPUS names.

python -m benchmarks.transcribe [PART...] [--keep FOLDER]
"""

import statistics
from pathlib import Path

import numpy as np

from benchmarks import runs
from benchmarks.parts import header, row, run_parts
from benchmarks.runs import run_diglot, run_peer, word_errors
from benchmarks.shows import Show, corpus, join, read_table, samples_of, shows_in, write_wav
from diglot import Options, Transcriber
from diglot.alignment import align_to, script_of
from diglot.audio import SAMPLE_RATE

EXAMPLE = Path(__file__).parent.parent / "examples" / "two-languages.opus"


def all_shows() -> list[Show]:
    return shows_in(corpus() / "shows")


def show_named(prefix: str) -> Show:
    return next(show for show in all_shows() if show.name.startswith(prefix))


def warm(work: Path, model: str, *, peer: bool = True) -> None:
    run_diglot(work / "warm.json", EXAMPLE, model)
    if peer:
        run_peer(work / "warm.json", EXAMPLE, model, "batched")


def side_by_side(work: Path, model: str, chosen: list[Show]) -> None:
    warm(work, model)
    header(
        "Show",
        "Word errors, %",
        "Peer's",
        "Language error, %",
        "Edges on time, %",
        "Stray s",
        "Aligned, %",
        "Seconds",
        "Peer's",
        "Peak GB",
    )
    seconds = np.zeros(2)
    for show in chosen:
        ours = run_diglot(work / f"{show.name}-{model}.json", show.audio, model, show.languages)
        peer = run_peer(work / f"{show.name}-{model}-peer.json", show.audio, model, "batched")
        seconds += ours.seconds, peer.seconds
        transcript = ours.transcript
        aligned = align_to(script_of("\n".join(sentence["text"] for sentence in show.sentences)), transcript)
        row(
            show.name,
            word_errors(show, transcript),
            word_errors(show, peer.transcript),
            100 * runs.score(show, transcript).languages.rate,
            runs.edges_on_time(show, transcript),
            runs.seconds_away_from_speech(show, transcript),
            runs.sentences_on_time(show, aligned),
            ours.seconds,
            peer.seconds,
            f"{ours.peak_gb:.2f}",
        )
    print(f"\n{seconds[0]:.1f} s against {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.2f} times as fast")


def shows(work: Path) -> None:
    """The shows with `small` and their languages given, beside the batched peer"""
    side_by_side(work, "small", all_shows())


def default_model(work: Path) -> None:
    """The news show with the default model, beside the batched peer"""
    side_by_side(work, "large-v3-turbo", [show_named("news")])


def no_candidates(work: Path) -> None:
    """The shows with `small` and no languages given"""
    header("Show", "Word errors, %", "Languages found")
    for show in all_shows():
        transcript = run_diglot(work / f"{show.name}-open.json", show.audio, "small").transcript
        row(
            show.name,
            word_errors(show, transcript),
            " ".join(sorted({one.language for one in transcript.segments})),
        )


def peer_modes(work: Path) -> None:
    """The peer's word errors in its slower modes, in percent"""
    modes = ("default", "multilingual")
    header("Show", *modes)
    for show in all_shows():
        found = (run_peer(work / f"{show.name}-{mode}.json", show.audio, "small", mode) for mode in modes)
        row(show.name, *(word_errors(show, one.transcript) for one in found))


def weak_language(work: Path) -> None:
    """The Czech test clips, joined, with `small`"""
    clips = [
        clip
        for clip in read_table(corpus() / "voices.tsv")
        if (clip["language"], clip["split"]) == ("cs", "test")
    ]
    show = join(work / "czech.wav", clips)
    ours = run_diglot(work / "czech.json", show.audio, "small", ["cs"])
    peer = run_peer(work / "czech-peer.json", show.audio, "small", "default")
    header("Word errors, %", "Peer's, in its default mode")
    row(word_errors(show, ours.transcript), word_errors(show, peer.transcript))


def start_up(work: Path) -> None:
    """Seconds to answer with warm caches, the median of three"""
    warm(work, "small")
    clip, output = work / "five-seconds.wav", work / "five-seconds.json"
    write_wav(clip, [samples_of(show_named("talk").audio)[: 5 * SAMPLE_RATE]])
    header("What", "Seconds")
    for name, command in {
        "5 s clip": lambda: run_diglot(output, clip, "small"),
        "5 s clip, peer batched": lambda: run_peer(output, clip, "small", "batched"),
        "5 s clip, peer default": lambda: run_peer(output, clip, "small", "default"),
        "`diglot --help`": lambda: runs.run(output, runs.DIGLOT, "--help"),
    }.items():
        row(name, f"{statistics.median(command().seconds for _ in range(3)):.2f}")


def int8(work: Path) -> None:
    """What int8 loses against float32, with `small` on the panel show"""
    show = show_named("panel")
    sound, log_probs = samples_of(show.audio), []
    sentences = [one for one in show.sentences if one["language"] == "fr"][:8]
    header("Precision", "Word errors, %", "Divergence per token, nats", "Same best token, %")
    for precision in ("float32", "int8"):
        transcriber = Transcriber("small", precision=precision)
        model, found = transcriber.whisper, []
        for one in sentences:
            clip = sound[int(float(one["start"]) * SAMPLE_RATE) : int(float(one["end"]) * SAMPLE_RATE)]
            tokens = model.vocabulary.prompt("fr") + model.vocabulary.encode(" " + one["text"])
            found.append(
                model.decoding(model.encode([clip])).read(np.array([tokens]), range(3, len(tokens)))[0][0]
            )
        log_probs.append(np.concatenate(found))
        exact, ours = log_probs[0], log_probs[-1]
        errors = word_errors(show, transcriber.transcribe(show.audio, Options(show.languages)).transcript())
        divergence = (np.exp(exact) * (exact - ours)).sum(axis=1).mean()
        row(
            precision,
            errors,
            f"{divergence:.4f}",
            100 * float((exact.argmax(axis=1) == ours.argmax(axis=1)).mean()),
        )


if __name__ == "__main__":
    run_parts(__doc__, [shows, default_model, start_up, no_candidates, weak_language, peer_modes, int8])
