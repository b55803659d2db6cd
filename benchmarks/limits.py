"""How near each stage of a transcription comes to what one core can compute and read.

python -m benchmarks.limits

A stage's least time is its matrix products at the core's best rates, or for the decoder its weights and
memory at the best rate of reading. Softmax, GELU and all else that goes number by number count as free.
"""

import time
from collections import defaultdict
from functools import cache
from pathlib import Path
from timeit import repeat
from unittest.mock import patch

import numpy as np

from benchmarks.parts import header, row, run_parts
from benchmarks.transcribe import EXAMPLE, show_named
from diglot import Options, Transcriber
from diglot.runtime import open_session
from diglot.speakers import prints
from diglot.speakers.features import CHUNK, _chunks
from diglot.whisper.builder import Builder
from diglot.whisper.decoding import HostDecoding
from diglot.whisper.model import Whisper
from diglot.whisper.shortcuts import weights_of

SIDE = 2048
VOCABULARY = 51_865
# For each spectrum: three recurrent layers of 256, and the two convolutions of `base`.
SPEAKER_PRODUCTS = 4 * 256 * (40 + 5 * 256) + 3 * 512 * (80 + 512 // 2)


def product_rate(work: Path, kind: str, rows, weight) -> float:
    """Multiplications a second, in one large product."""
    graph = Builder(work / f"{kind}.onnx")
    graph.output("y", graph.op(kind, graph.input("x", rows, [SIDE, SIDE]), np.ones((SIDE, SIDE), weight)))
    graph.save()
    session, feeds = open_session(work / f"{kind}.onnx", 1), {"x": np.ones((SIDE, SIDE), rows)}
    return SIDE**3 / min(repeat(lambda: session.run(None, feeds), number=1, repeat=8))


@cache
def neurons(model: Whisper) -> list[int]:
    weights, layers = weights_of(model.checkpoint, model.shortcut), range(model.dimensions.encoder_layers)
    return [len(weights[f"encoder.layers.{index}.fc1.bias"]) for index in layers]


def encoder_products(model: Whisper, frames: int) -> np.ndarray:
    """[int8, float32] for one window."""
    size, width = model.dimensions, model.dimensions.width
    whole = model.shortcut.layers if model.shortcut else size.encoder_layers
    rows = np.array([frames] * whole + [frames // model.merge] * (size.encoder_layers - whole))
    projections = width**2 * (3 * frames + 4 * rows.sum() + 2 * size.decoder_layers * frames // model.merge)
    projections += 2 * width * rows @ neurons(model)
    return np.array([projections, 2 * width * (rows**2).sum() + 6 * size.mel_bins * width * frames])


def decoder_bytes(decoding: HostDecoding) -> int:
    layers, _, heads, head_size, _ = decoding._keys.shape
    weights = heads * head_size * (14 * layers * heads * head_size + VOCABULARY)
    return weights + 2 * decoding._keys.nbytes + sum(part.nbytes for part in decoding._memory.values())


def stages(work: Path) -> None:
    """The panel show with `small`, on one core"""
    rates = np.array(
        [
            product_rate(work, "MatMulInteger", np.uint8, np.int8),
            product_rate(work, "MatMul", *[np.float32] * 2),
        ]
    )
    data = np.ones(1 << 26)
    reading = data.nbytes / min(repeat(data.view(np.int64).max, number=1, repeat=5))
    print(
        f"int8 {rates[0] / 5e8:.0f} GOP/s, float32 {rates[1] / 5e8:.0f} GFLOP/s, {reading / 1e9:.0f} GB/s\n"
    )
    spent = defaultdict(lambda: np.zeros(2))

    def watched(owner, name, least):
        real = getattr(owner, name)

        def timed(*arguments):
            start, result = time.perf_counter(), real(*arguments)
            stage, least_s = least(*arguments)
            spent[stage] += time.perf_counter() - start, least_s
            return result

        return patch.object(owner, name, timed)

    def encoder(model, windows, layers, frames):
        stage = "Quick listener" if model.dimensions.width < 768 else "Careful listener"
        stage = "Encoder" if frames >= model.frames_for(0) else stage
        return stage, len(windows) * (encoder_products(model, frames) / rates).sum()

    def speakers(network, sounds):
        chunks = sum(1 for sound in sounds for _ in _chunks(sound))
        return "Speaker network", chunks * CHUNK * SPEAKER_PRODUCTS / rates[1]

    show, transcriber = show_named("panel"), Transcriber("small", threads=1)
    transcriber.transcribe(EXAMPLE).transcript()
    with (
        watched(Whisper, "encode_with_layers", encoder),
        watched(HostDecoding, "step", lambda decoding, *_: ("Decoder", decoder_bytes(decoding) / reading)),
        watched(prints, "hear", speakers),
    ):
        start = time.perf_counter()
        transcriber.transcribe(show.audio, Options(show.languages)).transcript()
        total = time.perf_counter() - start
    header("Stage", "Seconds", "Least", "Of the limit, %")
    for stage, (seconds, least) in spent.items():
        row(stage, seconds, least, round(100 * least / seconds))
    row("All else", total - sum(seconds for seconds, _ in spent.values()), "", "")


if __name__ == "__main__":
    run_parts(__doc__, [stages])
