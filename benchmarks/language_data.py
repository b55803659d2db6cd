"""The corpus's language clips as the encoder hears them. That takes long, so it is kept on disk.

Delete the folder `diglot-benchmarks/languages` in your cache after a change to the features.
"""

import tempfile
import zlib
from dataclasses import replace
from functools import cache, wraps
from pathlib import Path

import joblib
import numpy as np
from platformdirs import user_cache_path

from benchmarks import channels
from benchmarks.shows import corpus, read_table, samples_of, write_wav
from diglot import Identifier, IdentifyOptions
from diglot.adaptation import language_examples
from diglot.audio import SAMPLE_RATE, AudioOptions
from diglot.formats.clips import Clip
from diglot.language.storage import Learned
from diglot.pipeline.models import Models

FOLDER = user_cache_path("diglot-benchmarks") / "languages"
ROWS = {
    split: [row for row in read_table(corpus() / "languages.tsv") if row["split"] == split]
    for split in ("train", "test")
}


@cache
def models() -> Models:
    return Models("small")


def kept(function):
    @cache
    @wraps(function)
    def cached(*arguments):
        names = (getattr(argument, "__name__", str(argument)) for argument in arguments)
        path = FOLDER / "-".join([function.__name__, *names])
        if not path.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            joblib.dump(function(*arguments), path)
        return joblib.load(path)

    return cached


def clips(rows) -> list[Clip]:
    return [Clip(corpus() / row["path"], row["language"], row["speaker"]) for row in rows]


def through(channel, samples, *seeds) -> np.ndarray:
    rng = np.random.default_rng([zlib.crc32(channel.__name__.encode()), *seeds])
    return np.asarray(channel(samples, rng), np.float32)


@kept
def untaught() -> Learned:
    """Codebooks alone, from the rows that defaults may be fitted on."""
    allowed = clips(row for row in ROWS["train"] if row["in_show"] == "no")
    return Learned(codebooks=language_examples.fit_codebooks(Learned().ears(models().whisper), allowed))


@kept
def lesson(channel):
    """What `adapt languages` takes from the train clips, sent through a channel."""
    given = clips(ROWS["train"])
    with tempfile.TemporaryDirectory() as folder:
        for index, clip in enumerate(given if channel is not channels.clean else ()):
            given[index] = replace(clip, path=Path(folder, f"{clip.path.stem}.wav"))
            write_wav(given[index].path, [through(channel, samples_of(clip.path), 0, index)])
        seconds = language_examples.check_clips(given)
        return language_examples.gather(untaught().ears(models().whisper), given, seconds, lambda: None)


def observe(sounds) -> list:
    identifier = Identifier(models())
    identifier.listeners.learned = untaught()
    stream = identifier.stream(IdentifyOptions(audio=AudioOptions(sample_rate=SAMPLE_RATE), timeline=False))
    models().whisper.expect_much()
    return models().whisper.map(stream.observe, sounds)


@kept
def test_clips(channel, noise_seed=1):
    """(language, observation) of each test clip."""
    rows = ROWS["test"]
    sounds = [
        through(channel, samples_of(corpus() / row["path"]), noise_seed, i) for i, row in enumerate(rows)
    ]
    return list(zip((row["language"] for row in rows), observe(sounds), strict=True))


@kept
def test_pieces(channel, seconds):
    """Each language's test clips joined, speaker by speaker, and cut into pieces of this length."""
    found, length = [], seconds * SAMPLE_RATE
    for number, language in enumerate(dict.fromkeys(row["language"] for row in ROWS["test"])):
        rows = sorted(
            (row for row in ROWS["test"] if row["language"] == language), key=lambda row: row["speaker"]
        )
        whole = np.concatenate([samples_of(corpus() / row["path"]) for row in rows])
        pieces = whole[: len(whole) // length * length].reshape(-1, length)
        sounds = [through(channel, piece, 9, number, index) for index, piece in enumerate(pieces)]
        found += [(language, observation) for observation in observe(sounds)]
    return found
