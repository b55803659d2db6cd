"""Fitting adapters by gradient descent, near where they started, with checkpoints to resume from."""

import hashlib
import itertools
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from diglot.adaptation.voices.ladder import Stage
from diglot.adaptation.voices.lessons import Lesson, lessons
from diglot.adaptation.voices.network import Network
from diglot.errors import OptionError
from diglot.files import write_atomically
from diglot.runtime import CPU, allowed_cores
from diglot.speakers.utterances import Utterance
from diglot.whisper.adapters import rungs
from diglot.whisper.model import Floats, Whisper

SAVE_EVERY_S = 15.0

# Chosen on the training clips of two Czech speakers, with `small`.
_RATES = {"up": 1.5e-3, "down": 4e-4, "gain": 5e-4, "shift": 5e-4}
_DECODER_SHARE = 0.5  # of those rates: the decoder soon learns the few sentences by heart
_WARM_UP_STEPS = 4
_DECAY = 1.0  # times the rate, towards the start at each step: a Gaussian prior
_TRUST = 0.6  # of the way from the start to where the descent ends
_MOMENTS = ("exp_avg", "exp_avg_sq")


class Trainer:
    """Holds the checkpoint's weights a second time, for torch."""

    def __init__(self, model: Whisper) -> None:
        torch.set_num_threads(allowed_cores())  # it would count the host's, in a container
        if model.device != CPU and not torch.cuda.is_available():
            raise OptionError(f"cannot train on {model.device}: this torch has no CUDA, or finds no GPU")
        self._model, self._network = model.safe, Network(model.safe, device=str(model.device))

    def fit(
        self,
        start: Whisper,
        stage: Stage,
        utterances: Sequence[Utterance],
        folder: Path | None = None,
        stepped: Callable[[], None] = lambda: None,
    ) -> dict[str, Floats]:
        """The tensors of `start` after training. A fit that left a checkpoint in `folder` goes on from it."""
        steps = stage.steps(sum(utterance.seconds for utterance in utterances))
        descent = _Descent(_prior(start, stage), set().union(*rungs(start.dimensions)[: stage.height]))
        path = folder and folder / f"{_digest(start, stage, utterances)}.safetensors"
        done, saved = descent.restore(path) if path else 0, time.monotonic()
        for step, lesson in enumerate(itertools.islice(_course(start, utterances, stage.height), steps)):
            if step >= done:
                descent.step(self._loss(lesson, descent.adapters()), _pace(step, steps))
                if path and (step + 1 == steps or time.monotonic() - saved >= SAVE_EVERY_S):
                    descent.store(path, step + 1)
                    saved = time.monotonic()
            stepped()
        return {name: tensor.numpy(force=True) for name, tensor in descent.adapters(_TRUST).items()}

    def _loss(self, lesson: Lesson, adapters: Mapping[str, Tensor]) -> Tensor:
        lower = self._network.lower(lesson.sound, lesson.frames(self._model))
        logits = self._network.logits(self._network.upper(lower, adapters), lesson.given, adapters)
        return torch.nn.functional.cross_entropy(
            logits[len(lesson.prompt) - 1 :], torch.tensor(lesson.answer, device=logits.device)
        )


class _Descent:
    """What is trained is each tensor's distance from its prior, so that weight decay pulls towards that."""

    def __init__(self, prior: Mapping[str, Tensor], trained: set[str]) -> None:
        self._prior = prior
        self._changes = {
            name: torch.zeros_like(prior[name], requires_grad=True) for name in prior if name in trained
        }
        self._rates = [
            _RATES[name.rpartition(".")[2]] * (_DECODER_SHARE if name.startswith("decoder") else 1)
            for name in self._changes
        ]
        groups = [{"params": [change]} for change in self._changes.values()]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.8, 0.98), weight_decay=_DECAY)

    def adapters(self, trust: float = 1.0) -> dict[str, Tensor]:
        moved = {
            name: self._prior[name] + change * (1 if name.endswith(".down") else trust)
            for name, change in self._changes.items()
        }
        return {**self._prior, **moved}

    def step(self, loss: Tensor, pace: float) -> None:
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self._changes.values(), 1.0)
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * pace
        self._optimiser.step()
        self._optimiser.zero_grad()

    def store(self, path: Path, steps: int) -> None:
        state = self._optimiser.state
        moments = {
            f"{name}.{kind}": state[own][kind] for name, own in self._changes.items() for kind in _MOMENTS
        }
        write_atomically(path, save({"steps": torch.tensor(steps), **self._changes, **moments}))

    def restore(self, path: Path) -> int:
        """The number of steps that were done."""
        with suppress(FileNotFoundError, SafetensorError):
            stored = load_file(path)
            for name, change in self._changes.items():
                change.data.copy_(stored[name])
                moments = {kind: stored[f"{name}.{kind}"].to(change.device, copy=True) for kind in _MOMENTS}
                self._optimiser.state[change] = {"step": stored["steps"].float(), **moments}
            return int(stored["steps"])
        return 0


def _prior(start: Whisper, stage: Stage) -> dict[str, Tensor]:
    """The start's tensors. A new low-rank update starts as a random projection down, and zeros up."""
    random, prior = torch.Generator().manual_seed(0), {}
    for height, rung in enumerate(rungs(start.dimensions), 1):
        had = any(start.adapters[name].any() for name in rung) if start.adapters else False
        for name, shape in rung.items():
            if had:
                prior[name] = torch.tensor(start.adapters[name])
            elif height <= stage.height:
                spread = shape[0] ** -0.5 * name.endswith(".down")
                prior[name] = torch.randn(shape, generator=random) * spread
    return {name: tensor.to(str(start.device)) for name, tensor in prior.items()}


def _course(model: Whisper, utterances: Sequence[Utterance], seed: int) -> Iterator[Lesson]:
    rng = np.random.default_rng(seed)
    while True:
        yield from lessons(model, utterances, rng)


def _pace(step: int, steps: int) -> float:
    return min((step + 1) / _WARM_UP_STEPS, 1.3 * (1 - step / steps), 1)


def _digest(start: Whisper, stage: Stage, utterances: Sequence[Utterance]) -> str:
    """Of all that a fit depends on."""
    found = hashlib.sha256(
        f"{start.checkpoint.fingerprint()}{start.safe.shortcut}{stage}{rungs(start.dimensions)}".encode()
    )
    found.update(Path(__file__).read_bytes())
    for tensor in start.adapters.values():
        found.update(tensor.tobytes())
    for utterance in utterances:
        found.update(utterance.sound.tobytes() + f"{utterance.language}{utterance.text}".encode())
    return found.hexdigest()[:24]
