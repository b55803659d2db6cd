"""Finding a Whisper checkpoint in Hugging Face format, on disk or on the hub."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rapidfuzz import process

from diglot.errors import ModelError

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_SIZES = "tiny tiny.en base base.en small small.en medium medium.en large-v2 large-v3 large-v3-turbo"
SHORT_NAMES = {
    **{name: f"openai/whisper-{name}" for name in _SIZES.split()},
    "large": "openai/whisper-large-v3",
    "large-v1": "openai/whisper-large",
    "turbo": "openai/whisper-large-v3-turbo",
}

# In order of preference. An index names the shards of a large checkpoint.
_WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_SMALL_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "vocab.json",
    "merges.txt",
    "added_tokens.json",
)


@dataclass(frozen=True, slots=True)
class Dimensions:
    mel_bins: int
    width: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    max_tokens: int


@dataclass(frozen=True, slots=True)
class Checkpoint:
    folder: Path
    weight_files: tuple[Path, ...]
    dimensions: Dimensions
    alignment_heads: tuple[tuple[int, int], ...]  # (decoder layer, head) whose attention follows time
    suppressed_tokens: tuple[int, ...]

    def fingerprint(self) -> str:
        """Changes whenever a file that the graphs are built from does, without reading the weights."""
        files = [
            (str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in self.weight_files
        ]
        return hashlib.sha256(repr((files, self.dimensions, self.alignment_heads)).encode()).hexdigest()[:20]


def hub_id(model: str | os.PathLike[str]) -> str | None:
    """The repository that `model` names, or None if it is a folder."""
    name = os.fspath(model)
    if (Path(name) / "config.json").is_file():
        return None
    if name.lower() in SHORT_NAMES:
        return SHORT_NAMES[name.lower()]
    if Path(name).is_dir():
        return None
    if name.count("/") == 1 and not name.startswith((".", "/", "~")) and not Path(name).parent.is_dir():
        return name
    close = process.extractOne(name.lower(), list(SHORT_NAMES), score_cutoff=75)
    hint = (
        f"did you mean {close[0]}?"
        if close and "/" not in name
        else "give a short name, a hub id or a folder"
    )
    raise ModelError(f"{name}: no such model or folder; {hint}")


def find_checkpoint(model: str | os.PathLike[str]) -> Checkpoint:
    """Open a checkpoint by short name, hub id or folder. Only a missing download uses the network."""
    repository = hub_id(model)
    return _read(Path(model) if repository is None else _downloaded(repository) or _download(repository))


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        raise ModelError(
            f"{path.parent}: not a Whisper checkpoint in Hugging Face format: no {path.name}"
        ) from None
    except ValueError as error:
        raise ModelError(f"{path}: damaged ({error}); fetch the checkpoint again") from None


def _read(folder: Path) -> Checkpoint:
    config = read_json(folder / "config.json")
    if config.get("model_type") != "whisper":
        raise ModelError(f"{folder}: not a Whisper checkpoint in Hugging Face format")
    weight_files = _weight_files(folder)
    if not weight_files:
        raise ModelError(
            f"{folder}: the weights are missing: no complete model.safetensors or pytorch_model.bin"
        )
    try:
        dimensions = Dimensions(
            mel_bins=config["num_mel_bins"],
            width=config["d_model"],
            heads=config["decoder_attention_heads"],
            encoder_layers=config["encoder_layers"],
            decoder_layers=config["decoder_layers"],
            max_tokens=config["max_target_positions"],
        )
    except KeyError as error:
        raise ModelError(f"{folder / 'config.json'}: lacks {error}") from None
    generation_file = folder / "generation_config.json"
    generation = read_json(generation_file) if generation_file.exists() else {}
    suppressed = generation.get("suppress_tokens") or config.get("suppress_tokens") or ()
    return Checkpoint(
        folder, weight_files, dimensions, _alignment_heads(generation, dimensions), tuple(suppressed)
    )


def _alignment_heads(generation: dict[str, Any], dimensions: Dimensions) -> tuple[tuple[int, int], ...]:
    layers = dimensions.decoder_layers
    listed = tuple((layer, head) for layer, head in generation.get("alignment_heads") or ())
    # Distilled models often keep their teacher's list, which names layers that they lack.
    if listed and all(layer < layers and head < dimensions.heads for layer, head in listed):
        return listed
    return tuple((layer, head) for layer in range(layers // 2, layers) for head in range(dimensions.heads))


def _shards(index: Path) -> list[str]:
    return sorted({Path(name).name for name in read_json(index)["weight_map"].values()})


def _weight_files(folder: Path) -> tuple[Path, ...]:
    for name in _WEIGHT_FILES:
        if (folder / name).is_file():
            files = tuple(
                folder / file for file in (_shards(folder / name) if name.endswith(".json") else [name])
            )
            if all(file.is_file() for file in files):
                return files
    return ()


def _downloaded(repository: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(repository, "config.json")
    except ValueError:
        raise ModelError(f"{repository}: no such folder, and not a valid hub id") from None
    if not isinstance(config, str):
        return None
    folder = Path(config).parent
    has_vocabulary = (folder / "tokenizer.json").exists() or (folder / "merges.txt").exists()
    return folder if has_vocabulary and _weight_files(folder) else None


def _download(repository: str) -> Path:
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError

    try:
        available = {file.rfilename for file in HfApi().model_info(repository, timeout=30).siblings or ()}
        weights = next((name for name in _WEIGHT_FILES if name in available), None)
        if weights is None or "config.json" not in available:
            raise ModelError(f"{repository}: not a Whisper checkpoint in Hugging Face format")
        if read_json(Path(hf_hub_download(repository, "config.json"))).get("model_type") != "whisper":
            raise ModelError(f"{repository}: not a Whisper checkpoint")
        for name in available.intersection(_SMALL_FILES):
            hf_hub_download(repository, name)
        # The weights come last, so that their presence means a finished download.
        path = Path(hf_hub_download(repository, weights))
        for name in _shards(path) if weights.endswith(".json") else ():
            hf_hub_download(repository, name)
    except ModelError:
        raise
    except HfHubHTTPError as error:
        status = error.response.status_code
        cause = "no such model, or no access to it" if status in (401, 403, 404) else "the hub failed"
        raise ModelError(f"{repository}: cannot download: {cause} (HTTP {status})") from error
    except Exception as error:  # the hub's HTTP client, and so its errors, differ between versions
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0] or type(error).__name__
        raise ModelError(f"{repository}: not on this machine, and cannot download it: {cause}") from error
    return path.parent
