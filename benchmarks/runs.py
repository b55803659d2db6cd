"""Running diglot and its peer as whole processes, and scoring what they print."""

import os
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from benchmarks.shows import Show
from diglot import Transcript, evaluation, read_transcript

DIGLOT = Path(sys.executable).with_name("diglot")
CORES = len(os.sched_getaffinity(0))
PEER_MODELS = user_cache_path("diglot-benchmarks")
COLLAR_S = 0.3
_COPIED = ("preprocessor_config.json", "tokenizer.json")


@dataclass(frozen=True)
class Run:
    output: Path
    seconds: float
    peak_gb: float

    @property
    def transcript(self) -> Transcript:
        return read_transcript(self.output)


def run(output: Path, *command, env=None) -> Run:
    with output.open("wb") as file:
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=file, env=env)
        peaks = [0]
        threading.Thread(target=_watch, args=(process, peaks), daemon=True).start()
        if process.wait():
            sys.exit(f"failed: {command}")
    return Run(output, time.perf_counter() - start, max(peaks) * 1024 / 1e9)


def _watch(process: subprocess.Popen, peaks: list[int]) -> None:
    """The kernel's own figure for a child's peak is never below that of its parent."""
    with suppress(OSError):
        while process.returncode is None:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peaks += map(int, re.findall(r"VmHWM:\s*(\d+)", status))
            time.sleep(0.1)


def run_diglot(output: Path, audio: Path, model: str, languages=()) -> Run:
    return run(output, DIGLOT, "transcribe", audio, "-f", "json", "-m", model, "-l", ",".join(languages))


def run_peer(output: Path, audio: Path, model: str, mode: str) -> Run:
    return run(output, sys.executable, "-m", "benchmarks.peer", converted(model), mode, audio)


def converted(model: str) -> Path:
    """The same weights in the peer's format."""
    folder = PEER_MODELS / model
    if not (folder / "tokenizer.json").exists():
        converter = Path(sys.executable).with_name("ct2-transformers-converter")
        options = ["--force", "--quantization=int8", "--copy_files", *_COPIED]
        subprocess.run(
            [converter, "--model", f"openai/whisper-{model}", "--output_dir", folder, *options], check=True
        )
    return folder


def score(show: Show, transcript: Transcript) -> evaluation.Evaluation:
    options = evaluation.Options(ignore_accents=True)
    return evaluation.evaluate(read_transcript(show.reference), transcript, options)


def word_errors(show: Show, transcript: Transcript) -> float:
    return 100 * score(show, transcript).words.rate


def sentence_spans(show: Show) -> np.ndarray:
    return np.array([(float(sentence["start"]), float(sentence["end"])) for sentence in show.sentences])


def edges_on_time(show: Show, transcript: Transcript) -> float:
    """Percent of the sentences' first words' starts, and last words' ends, that lie within the collar."""
    words = np.array([(word.start, word.end) for segment in transcript.segments for word in segment.words])
    hits = []
    for start, end in sentence_spans(show):
        own = words[(words.mean(axis=1) >= start) & (words.mean(axis=1) < end)]
        hits += [
            len(own) > 0 and abs(own[0, 0] - start) <= COLLAR_S,
            len(own) > 0 and abs(own[-1, 1] - end) <= COLLAR_S,
        ]
    return 100 * float(np.mean(hits))


def sentences_on_time(show: Show, aligned: Transcript) -> float:
    """Percent of the aligned sentences whose start and end both lie within the collar."""
    spans = np.array([(segment.start, segment.end) for segment in aligned.segments])
    return 100 * float((np.abs(spans - sentence_spans(show)) <= COLLAR_S + 1e-6).all(axis=1).mean())


def seconds_away_from_speech(show: Show, transcript: Transcript) -> float:
    """Of segments that lie more than half a second from any sentence, as over music."""
    times = np.concatenate([np.arange(segment.start, segment.end, 0.01) for segment in transcript.segments])
    starts, ends = sentence_spans(show).T
    return 0.01 * int((np.maximum(starts - times[:, None], times[:, None] - ends).min(axis=1) > 0.5).sum())
