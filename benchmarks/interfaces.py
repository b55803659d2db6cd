"""Time each feature through the library, the command and the server, with `small`.

python -m benchmarks.interfaces [PART...]

The recordings are joined from test clips in three languages. The library and the server have their models
loaded, and the command's times are of whole processes.
"""

import random
import time
from functools import cache, partial
from pathlib import Path

from benchmarks import runs
from benchmarks.parts import header, row, run_parts
from benchmarks.serving import Server
from benchmarks.shows import Show, corpus, join, read_table
from benchmarks.transcribe import EXAMPLE, warm
from diglot import Identifier, IdentifyOptions, Options, TextOptions, Transcriber, align, read_transcript
from diglot.adaptation.text import adapt_text
from diglot.alignment import align_to, script_of
from diglot.evaluation import evaluate
from diglot.formats import write_transcript

LANGUAGES = ["en", "es", "fr"]
KEYWORDS = ["Barcelona", "Marseille", "Cambridge"]
CLIP_S, SHOW_S, HOURS_S = 3, 300, 4 * 3600
PAUSE_S = 0.3  # about what `join` adds to a clip
HEADER = "Feature", "Library, s", "Command, s", "Server, s", "Command's peak, GB"


@cache
def recording(work: Path, seconds: int) -> Show:
    rows = read_table(corpus() / "languages.tsv")
    rows, rng, chosen = [one for one in rows if one["split"] == "test"], random.Random(0), []
    own = {language: [one for one in rows if one["language"] == language] for language in LANGUAGES}
    if seconds == CLIP_S:
        chosen = [min(own["en"], key=lambda one: abs(float(one["seconds"]) - seconds))]
    left = 0 if chosen else seconds
    while left > 0:
        chosen += (turn := rng.sample(own[rng.choice(LANGUAGES)], rng.randint(1, 4)))
        left -= sum(float(one["seconds"]) + PAUSE_S for one in turn)
    return join(work / f"{seconds}.wav", chosen)


def timed(work) -> str:
    start = time.perf_counter()
    work()
    return f"{time.perf_counter() - start:.2f}"


def command(output: Path, *arguments) -> tuple[str, str]:
    run = runs.run(output, runs.DIGLOT, *arguments)
    return f"{run.seconds:.2f}", f"{run.peak_gb:.2f}"


def post(server: Server, route: str, audio: Path, **fields) -> None:
    with audio.open("rb") as file:
        data = {"languages[]": LANGUAGES, **fields}
        server.http.post(
            f"/v1/audio/{route}", files={"file": file}, data=data, timeout=None
        ).raise_for_status()


def listening(work: Path, show: Show, features: tuple[str, ...]) -> None:
    """The features that need a model."""
    warm(work, "small", peer=False)
    audio, profile, names = show.audio, work / "profile", work / "names.txt"
    names.write_text("\n".join(KEYWORDS))
    plain = Transcriber("small")
    if "text" in features:
        adapt_text(sorted(corpus().glob("text/es-*.txt")), profile, model=plain.models, languages=["es"])
    for feature in features:
        taught = ["--profile", profile] if feature == "text" else []
        keywords = KEYWORDS * (feature == "keywords")
        models = plain.models.with_profile(profile if taught else None)
        verb, route, extra = (
            "transcribe",
            "transcriptions",
            [*taught, *["--keywords", names] * bool(keywords)],
        )
        if feature == "identify":
            verb, route = "identify", "identifications"
            call = partial(Identifier(models).identify, options=IdentifyOptions(LANGUAGES))
        else:
            call = partial(transcribed, Transcriber(models), Options(LANGUAGES, text=TextOptions(keywords)))
        call(EXAMPLE)
        ours = timed(partial(call, audio))
        arguments = [verb, audio, "-m", "small", "-l", ",".join(LANGUAGES), "-f", "json", *extra]
        seconds, peak = command(audio.with_suffix(f".{feature}.json"), *arguments)
        with Server(work, "--model", "small", "--max-duration", 2 * HOURS_S, *taught) as server:
            post(server, route, EXAMPLE)
            served = timed(partial(post, server, route, audio, **{"keywords[]": keywords}))
        row(feature, ours, seconds, served, peak)


def transcribed(transcriber: Transcriber, options: Options, audio: Path):
    return transcriber.transcribe(audio, options).transcript()


def aligning(work: Path, show: Show) -> None:
    script, transcriber = work / "script.txt", Transcriber("small")
    script.write_text(script_text(show), "utf-8")
    transcribed(transcriber, Options(), EXAMPLE)
    ours = timed(lambda: align(show.audio, script_text(show), transcriber, Options(LANGUAGES)))
    options = ["-m", "small", "-l", ",".join(LANGUAGES)]
    seconds, peak = command(work / "out", "align", show.audio, script, work / "aligned.json", *options)
    row("align", ours, seconds, "", peak)


def script_text(show: Show) -> str:
    return "\n".join(sentence["text"] for sentence in show.sentences)


def afterwards(work: Path, show: Show) -> None:
    """The features that work on a transcript."""
    path = show.audio.with_suffix(".transcribe.json")
    transcript, reference = read_transcript(path), read_transcript(show.reference)
    row(
        "align, given the words",
        timed(lambda: align_to(script_of(script_text(show)), transcript)),
        "",
        "",
        "",
    )
    seconds, peak = command(work / "out", "evaluate", show.reference, path)
    row("evaluate", timed(lambda: evaluate(reference, transcript)), seconds, "", peak)
    for extension in ("srt", "eaf", "html"):
        target = work / f"converted.{extension}"
        seconds, peak = command(work / "out", "convert", path, target)
        row(f"to {extension}", timed(partial(write_transcript, transcript, target)), seconds, "", peak)


def everything(work: Path, seconds: int) -> None:
    header(*HEADER)
    listening(work, recording(work, seconds), ("transcribe", "keywords", "text", "identify"))
    aligning(work, recording(work, seconds))
    afterwards(work, recording(work, seconds))


def clip(work: Path) -> None:
    """A clip of 3 s"""
    everything(work, CLIP_S)


def show(work: Path) -> None:
    """A show of five minutes"""
    everything(work, SHOW_S)


def hours(work: Path) -> None:
    """Four hours, transcribed by the command alone"""
    header(*HEADER)
    warm(work, "small", peer=False)
    long = recording(work, HOURS_S)
    options = ["-m", "small", "-l", ",".join(LANGUAGES), "-f", "json"]
    seconds, peak = command(long.audio.with_suffix(".transcribe.json"), "transcribe", long.audio, *options)
    row("transcribe", "", seconds, "", peak)
    afterwards(work, long)


def hours_of_everything(work: Path) -> None:
    """Four hours, which take nearly two to measure"""
    everything(work, HOURS_S)


if __name__ == "__main__":
    run_parts(__doc__, [clip, show, hours], [hours_of_everything])
