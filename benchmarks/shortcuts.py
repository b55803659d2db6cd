"""Measure what the shortcut in `small`'s encoder loses, and fit its correction.

python -m benchmarks.shortcuts [loss] [fit]

The correction is distilled: the checkpoint on a full window teaches its own shortcut on a cut one. The
clips are the tuning clips, and their texts only lead the decoder along; nothing is learned from a label.
"""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save
from scipy import signal
from torch.nn.functional import kl_div, layer_norm

from benchmarks import channels
from benchmarks.parts import header, row, run_parts
from benchmarks.shows import corpus, samples_of, tuning_clips
from diglot.adaptation.voices.network import Network
from diglot.audio import SAMPLE_RATE
from diglot.audio.lines import Line
from diglot.audio.phrases import levelled
from diglot.language.scores import token_scores
from diglot.whisper.features import FRAME_SAMPLES, LONGEST_S
from diglot.whisper.model import Whisper
from diglot.whisper.shortcuts import MERGE

HELD_BACK = ("de", "es", "it", "pl", "pt", "ru")  # the correction is not fitted on these
STEPS, RANK, RATE = 360, 8, 1e-3
SHARES = (0.15, 0.2, 0.25, 0.4)  # of scraps, sentences, half-full windows and full ones
LANGUAGE_WEIGHT = 0.03
TRUST = 0.7  # the share of what was learned that is kept; chosen on the languages held back
SINK_NORM = 200  # a few rows grow huge and only soak up attention; which ones is of no account
BLOCKS = ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.out_proj", "fc1", "fc2")


@dataclass(frozen=True)
class Example:
    sound: np.ndarray
    tokens: list[int]  # only the start, for a scrap
    log_probs: np.ndarray  # the teacher's
    rows: np.ndarray  # its last layer


@cache
def speech(path: str) -> np.ndarray:
    return levelled(samples_of(corpus() / path))


def utterance(clips, kind: int, rng) -> tuple[np.ndarray, str, str]:
    """Clips of one language at another speed, and nearly half the time through a line."""
    language = rng.choice(sorted({clip["language"] for clip in clips}))
    longest_s, speed = (0, 0, rng.uniform(7, 20), LONGEST_S)[kind], rng.integers(17, 23)
    parts, texts = [], []
    for clip in rng.permutation([clip for clip in clips if clip["language"] == language]):
        sound = np.pad(signal.resample_poly(speech(clip["path"]), speed, 20), (rng.integers(6000), 0))
        if parts and sum(map(len, parts)) + len(sound) > longest_s * SAMPLE_RATE:
            break
        parts.append(sound.astype(np.float32))
        texts.append(clip["text"])
    sound, chance = np.concatenate(parts), rng.random()
    if chance < 0.45:
        line = Line.random(rng).transmit if chance < 0.3 else rng.choice(channels.UNSEEN)
        sound = line(sound, rng)
    if not kind:
        length = int(rng.uniform(1, 3.5) * SAMPLE_RATE)
        sound, texts = sound[rng.integers(max(1, len(sound) - length)) :][:length], []
    return levelled(sound.astype(np.float32)), str(language), " ".join(texts)


def examples(teacher: Whisper, clips, kinds, rng) -> list[Example]:
    vocabulary = teacher.vocabulary

    def teach(said) -> Example:
        sound, language, text = said
        memory, (rows,) = teacher.encode_with_layers([sound], [teacher.dimensions.encoder_layers])
        if language not in vocabulary.languages:
            language = list(vocabulary.languages)[token_scores(teacher, memory).argmax()]
        tokens = (vocabulary.prompt(language) + vocabulary.encode(f" {text}"))[: 300 if text else 1]
        return Example(sound, tokens, read(teacher, memory, tokens), rows[0])

    teacher.expect_much()
    return teacher.map(teach, [utterance(clips, kind, rng) for kind in kinds])


def read(model: Whisper, memory, tokens) -> np.ndarray:
    return model.decoding(memory).read(np.array([tokens]), range(len(tokens)))[0][0]


def divergences(model: Whisper, example: Example, logits: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """From the teacher, summed over the text's tokens, and of the language."""
    taught, languages = torch.from_numpy(example.log_probs), list(model.vocabulary.languages.values())
    text, language = (
        kl_div(logits[part].log_softmax(-1), taught[part].log_softmax(-1), reduction="sum", log_target=True)
        for part in (slice(3, None), (0, languages))
    )
    return text, language


def frames_with(example: Example, silence_s: float) -> int:
    return min(len(example.rows), int(len(example.sound) + silence_s * SAMPLE_RATE) // FRAME_SAMPLES) & -MERGE


def blank_updates(model: Whisper) -> dict[str, torch.Tensor]:
    dimensions, random, updates = model.dimensions, torch.Generator().manual_seed(0), {}
    upper = range(model.shortcut.layers, dimensions.encoder_layers)
    names = [f"encoder.layers.{index}.{block}" for index in upper for block in BLOCKS]
    names += [
        f"decoder.layers.{index}.encoder_attn.{kind}_proj"
        for index in range(dimensions.decoder_layers)
        for kind in "kv"
    ]
    for name in names:
        inputs, outputs = (dimensions.width * (4 if name.endswith(end) else 1) for end in ("fc2", "fc1"))
        updates[f"{name}.down"] = torch.randn(inputs, RANK, generator=random) * inputs**-0.5
        updates[f"{name}.up"] = torch.zeros(RANK, outputs)
    return {name: tensor.requires_grad_() for name, tensor in updates.items()}


def row_error(rows: torch.Tensor, example: Example) -> torch.Tensor:
    taught = torch.from_numpy(example.rows[: MERGE * len(rows)]).reshape(len(rows), MERGE, -1).mean(dim=1)
    usual = torch.maximum(taught.norm(dim=1), rows.norm(dim=1)) < SINK_NORM / MERGE
    ours, theirs = (layer_norm(x[usual], x.shape[1:]) for x in (rows, taught))
    return (ours - theirs).square().mean()


def fit(work: Path) -> None:
    """Fitting the correction, into the package"""
    teacher, rng = Whisper("small"), np.random.default_rng(0)
    student = teacher.taking(replace(teacher.quick.shortcut, correction=None, thinning=None))
    network, updates = Network(student), blank_updates(student)
    optimiser = torch.optim.Adam(updates.values(), RATE, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 10, 1.2 * (1 - step / STEPS), 1)
    )
    clips = [clip for clip in tuning_clips() if clip["language"] not in HELD_BACK]
    for kinds in rng.choice(4, (STEPS // 20, 20), p=SHARES):
        for example in examples(teacher, clips, kinds, rng):
            lower = network.lower(example.sound, frames_with(example, rng.choice((0.4, 1, 1, 1.5, 3))))
            rows = network.upper(lower, updates)
            text, language = divergences(teacher, example, network.logits(rows, example.tokens, updates))
            per_token = text / (len(example.tokens) + 20)
            (per_token + LANGUAGE_WEIGHT * language + row_error(rows, example)).backward()
            torch.nn.utils.clip_grad_norm_(updates.values(), 0.5)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    kept = {key: x.detach().half() * (TRUST if key.endswith(".up") else 1) for key, x in updates.items()}
    teacher.quick.shortcut.correction.write_bytes(save(kept))


def loss(work: Path) -> None:
    """Divergence in nats from the exact encoder on 30 s, with 1 s of silence, in the languages held back"""
    clips = [clip for clip in tuning_clips() if clip["language"] in HELD_BACK]
    teacher, rng = Whisper("small"), np.random.default_rng(1)
    sets = [examples(teacher, clips, [kind] * count, rng) for kind, count in ((0, 30), (1, 30), (3, 12))]
    bare = teacher.taking(replace(teacher.quick.shortcut, correction=None))
    header("Encoder", "A scrap's language", "A sentence's tokens", "A full window's tokens")
    for name, model in {
        "exact": teacher,
        "safe": teacher.quick.safe,
        "quick, uncorrected": bare,
        "quick": teacher.quick,
    }.items():

        def measure(example, model=model):
            memory = model.encode([example.sound], frames_with(example, 1))
            logits = torch.from_numpy(read(model, memory, example.tokens))
            return *divergences(model, example, logits), len(example.tokens) - 3

        scraps, *texts = (np.mean(model.map(measure, own), axis=0) for own in sets)
        row(name, f"{scraps[1]:.3f}", *(f"{text / tokens:.3f}" for text, _, tokens in texts))


if __name__ == "__main__":
    run_parts(__doc__, [loss], [fit])
