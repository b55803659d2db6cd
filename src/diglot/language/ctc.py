"""A CTC model of the wav2vec 2.0 family as a tokeniser: its letters or phones are the symbols."""

import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np

from diglot.errors import ModelError
from diglot.language.tokenisers import Layers, Symbols, without_repeats
from diglot.runtime import Session, open_session
from diglot.whisper.checkpoint import read_json
from diglot.whisper.identity import identity_of
from diglot.whisper.model import Floats
from diglot.whisper.weights import Weights

_WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
_LEAST_SAMPLES = 1600


class CtcTokeniser:
    """`name` is a hub id or a folder. The model is loaded at its first use, and must have these weights."""

    def __init__(self, name: str, identity: str, size: int) -> None:
        self.name, self.identity, self.size = name, identity, size
        self._loaded: tuple[Session, int] | None = None
        self._lock = threading.Lock()

    @classmethod
    def named(cls, name: str) -> "CtcTokeniser":
        config, weights = _fetch(name)
        stored = str(Path(name).resolve()) if Path(name).is_dir() else name
        return cls(stored, identity_of(weights), config["vocab_size"])

    def logits(self, sound: Floats) -> Floats:
        """[frames, symbols]"""
        sound = np.pad(sound, (0, max(0, _LEAST_SAMPLES - len(sound))))
        scaled = (sound - sound.mean()) / np.sqrt(sound.var() + np.float32(1e-7))
        logits: Floats = self._load()[0].run(None, {"sound": scaled[None, None]})[0][0]
        return logits

    def tokenise(self, sound: Floats, layers: Layers) -> Symbols:
        symbols = without_repeats(self.logits(sound).argmax(axis=1))
        spoken: Symbols = symbols[symbols != self._load()[1]]
        return spoken

    def _load(self) -> tuple[Session, int]:
        """The graph, and the blank symbol."""
        from diglot.language.wav2vec import build_graph  # imports onnx, which most runs do without

        with self._lock:
            if self._loaded is None:
                config, weights = _fetch(self.name)
                if identity_of(weights) != self.identity:
                    raise ModelError(f"{self.name}: not the weights that the profile's tokeniser had")
                with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                    build_graph(config, weights, Path(folder, "ctc.onnx"))
                    self._loaded = open_session(Path(folder, "ctc.onnx"), 1), config.get("pad_token_id", 0)
            return self._loaded


def _fetch(name: str) -> tuple[dict[str, Any], Weights]:
    config = read_json(_file(name, ("config.json",)))
    if config.get("model_type") != "wav2vec2" or "lm_head.weight" not in (
        weights := Weights([_file(name, _WEIGHT_FILES)])
    ):
        raise ModelError(f"{name}: not a wav2vec 2.0 model with a CTC head")
    return config, weights


def _file(model: str, names: tuple[str, ...]) -> Path:
    """The first of these files that the model has, downloaded only if none is at hand."""
    from huggingface_hub import hf_hub_download

    cause = f"no {names[0]}"
    for local in (True, False):
        for name in names:
            if Path(model, name).is_file():
                return Path(model, name)
            if not Path(model).is_dir():
                try:
                    return Path(hf_hub_download(model, name, local_files_only=local))
                except Exception as error:  # the hub's errors differ between versions
                    cause = str(error).partition("\n")[0]
    raise ModelError(f"{model}: cannot get the CTC model: {cause}")
