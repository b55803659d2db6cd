"""Recordings with references: the corpus's shows, and more joined from its clips.

python -m benchmarks.shows FOLDER    writes the tuning shows, on which diglot's defaults were chosen
"""

import csv
import os
import random
import sys
import wave
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from diglot.audio import SAMPLE_RATE, open_audio
from diglot.audio.lines import Line

# name: (languages with their share of the turns, signal-to-noise ratio in dB of a phone line)
TUNING_SHOWS = {
    "romance": ({"pt": 3, "it": 3, "fr": 3, "es": 1, "ro": 2}, None),
    "germanic": ({"nl": 3, "de": 2}, None),
    "slavic": ({"pl": 3, "cs": 3, "ru": 1}, None),
    "call": ({"zh": 1, "en": 1, "ru": 1}, 12),
    "romance-call": ({"it": 3, "es": 1, "fr": 3, "en": 3}, 25),
    "small": ({"tr": 1, "ja": 1, "cy": 1}, None),
    "german": ({"de": 1}, None),
    "mixed-call": ({"de": 1, "pt": 1, "pl": 1, "ja": 1}, 12),
    "lopsided": ({"eu": 4, "es": 1}, None),
}


@dataclass(frozen=True)
class Show:
    name: str
    audio: Path
    reference: Path

    @property
    def sentences(self) -> list[dict[str, str]]:
        return read_table(self.reference)

    @property
    def languages(self) -> list[str]:
        return sorted({sentence["language"] for sentence in self.sentences})


def corpus() -> Path:
    if "DIGLOT_CORPUS" not in os.environ:
        sys.exit("set DIGLOT_CORPUS to the corpus folder")
    return Path(os.environ["DIGLOT_CORPUS"])


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def shows_in(folder: Path) -> list[Show]:
    sounds = (path for path in sorted(folder.iterdir()) if path.suffix in (".wav", ".opus"))
    return [Show(path.stem, path, path.with_suffix(".tsv")) for path in sounds]


def samples_of(source) -> np.ndarray:
    with open_audio(source) as recording:
        return np.concatenate([block.samples.sum(axis=0) for block in recording.blocks()])


def write_wav(path: Path, parts: Iterable[np.ndarray]) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for part in parts:
            file.writeframes(_as_int16(part).tobytes())


def join(
    path: Path,
    clips: list[dict[str, str]],
    seed: int = 0,
    phone_snr_db: float | None = None,
    pauses: bool = True,
) -> Show:
    """Join clips of the corpus into a wav file. A third of the changes of speaker have no added pause.

    Without `pauses`, even the clips' quiet ends are cut off.
    """
    rng = random.Random(seed)
    parts, lines, at, speaker = [], ["start\tend\tspeaker\tlanguage\ttext"], 0, None
    for clip in clips:
        abrupt = clip["speaker"] != speaker and rng.random() < 1 / 3
        pause = np.zeros(0 if abrupt else int(rng.uniform(0.1, 0.6) * SAMPLE_RATE), np.float32)
        speech, speaker = samples_of(corpus() / clip["path"]), clip["speaker"]
        if not pauses:
            loud = np.flatnonzero(np.abs(speech) > 0.25 * np.abs(speech).max())
            pause, speech = pause[:0], speech[loud[0] : loud[-1]]
        parts += [pause, speech]
        start, at = at + len(pause), at + len(pause) + len(speech)
        times = (f"{sample / SAMPLE_RATE:.2f}" for sample in (start, at))
        lines.append("\t".join([*times, speaker, clip["language"], clip["text"]]))
    whole = np.concatenate(parts)
    write_wav(
        path, [whole if phone_snr_db is None else Line("gsm", snr_db=phone_snr_db).transmit(whole, seed)]
    )
    path.with_suffix(".tsv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return Show(path.stem, path, path.with_suffix(".tsv"))


def tuning_clips() -> list[dict[str, str]]:
    """Those that are in no test split and in no show of the corpus."""
    rows = read_table(corpus() / "languages.tsv") + read_table(corpus() / "voices.tsv")
    return [row for row in rows if row["split"] == "train" and row["in_show"] == "no"]


def tuning_shows(folder: Path) -> list[Show]:
    folder.mkdir(parents=True, exist_ok=True)
    allowed = tuning_clips()
    clips = [row for row in allowed if row["path"].startswith("languages/")]
    shows = [
        join(folder / f"{name}.wav", _turns(clips, shares, random.Random(seed)), seed, snr_db)
        for seed, (name, (shares, snr_db)) in enumerate(TUNING_SHOWS.items())
    ]
    actors = [row for row in allowed if row["path"].startswith("voices/")]
    shows.append(join(folder / "actors.wav", random.Random(0).sample(actors, 70)))
    turns = _turns(clips, {"de": 1, "fr": 1, "en": 1}, random.Random(0))
    return [*shows, join(folder / "breathless.wav", turns, pauses=False)]


def _turns(clips: list[dict[str, str]], shares: dict[str, int], rng: random.Random) -> list[dict[str, str]]:
    left = {language: [clip for clip in clips if clip["language"] == language] for language in shares}
    ordered = []
    while left := {language: rest for language, rest in left.items() if rest}:
        language = rng.choices(list(left), [shares[language] for language in left])[0]
        count = rng.choice((1, 1, 1, 2, 2, 3))
        ordered += left[language][:count]
        del left[language][:count]
    return ordered[:70]


def _as_int16(samples: np.ndarray) -> np.ndarray:
    return (np.clip(samples, -1, 1) * 32767).astype("<i2")


if __name__ == "__main__":
    for show in tuning_shows(Path(sys.argv[1])):
        print(show.audio)
