"""Time `small` beside the other programs that run its weights, each at its quickest: int8 and one beam.

python -m benchmarks.peers [PART...]

PATH must lead to `whisper-cli` and `whisper-quantize`, and to the `optimum-cli` of an environment that has
optimum-intel, nncf and openvino-genai. These two peers are handed the sound already decoded. Build
whisper.cpp for the machine: a generic build, without AVX2, is many times slower.
"""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import runs
from benchmarks.ggml import write_ggml
from benchmarks.parts import header, row, run_parts
from benchmarks.shows import samples_of, write_wav
from benchmarks.transcribe import EXAMPLE, all_shows, show_named, warm
from diglot import Segment, Transcript, write_transcript
from diglot.whisper.checkpoint import find_checkpoint


def program(name: str) -> Path:
    return Path(shutil.which(name) or sys.exit(f"{name} is not on the PATH"))


def as_wav(work: Path, audio: Path) -> Path:
    write_wav(work / "plain.wav", [samples_of(audio)])
    return work / "plain.wav"


@cache
def ours(work: Path, show) -> runs.Run:
    return runs.run_diglot(work / f"{show.name}.json", show.audio, "small", show.languages)


def beside(work: Path, peer, shows=None) -> None:
    warm(work, "small", peer=False)
    peer(EXAMPLE)
    header("Show", "Word errors, %", "Peer's", "Seconds", "Peer's")
    rows = []
    for show in shows or all_shows():
        both = ours(work, show), peer(show.audio)
        rows.append(
            [*(runs.word_errors(show, one.transcript) for one in both), *(one.seconds for one in both)]
        )
        row(show.name, *rows[-1])
    errors, seconds = np.mean(rows, axis=0)[:2], np.sum(rows, axis=0)[2:]
    row("All", *errors, *seconds)
    print(f"\n{seconds[1] / seconds[0]:.2f} times as fast")


def one_beam(work: Path) -> None:
    """faster-whisper's batched pipeline with one beam"""
    beside(work, lambda audio: runs.run_peer(work / "peer.json", audio, "small", "greedy"))


def openvino(work: Path) -> None:
    """OpenVINO GenAI"""
    home, folder, converter = runs.PEER_MODELS / "home", runs.PEER_MODELS / "openvino", program("optimum-cli")
    (home / "intel").mkdir(parents=True, exist_ok=True)
    (home / "intel" / "openvino_telemetry").write_text("0")  # its record of an opt-out
    quiet = os.environ | {"HOME": str(home)}
    if not (folder / "openvino_detokenizer.xml").exists():
        options = ["--task=automatic-speech-recognition-with-past", "--weight-format=int8"]
        model = find_checkpoint("small").folder
        subprocess.run(
            [converter, "export", "openvino", "-m", model, *options, folder], env=quiet, check=True
        )
    command = [converter.with_name("python"), Path(__file__).with_name("openvino_peer.py"), folder]
    beside(work, lambda audio: runs.run(work / "peer.json", *command, as_wav(work, audio), env=quiet))


def whisper_cpp(work: Path) -> None:
    """whisper.cpp, with q8_0 weights, on the one show that has a single language"""
    model = runs.PEER_MODELS / "small-q8_0.bin"
    if not model.exists():
        write_ggml(find_checkpoint("small"), work / "small.bin")
        command = [program("whisper-quantize"), work / "small.bin", model, "q8_0"]
        subprocess.run(command, check=True, capture_output=True)
    options = f"-t {runs.CORES} -l auto -bs 1 -bo 1 -nf -nt -np".split()

    def peer(audio: Path) -> runs.Run:
        run = runs.run(work / "peer.json", program("whisper-cli"), "-m", model, *options, as_wav(work, audio))
        text = " ".join(run.output.read_text(errors="replace").split())
        write_transcript(Transcript((Segment(0, 1, text),)), run.output)
        return run

    beside(work, peer, [show_named("talk")])


if __name__ == "__main__":
    run_parts(__doc__, [one_beam, openvino, whisper_cpp])
