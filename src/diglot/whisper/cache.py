"""Keeping built graphs on disk. A cache entry is either whole or absent."""

import json
import logging
import os
import shutil
import zlib
from collections.abc import Collection
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from diglot.errors import ModelError
from diglot.whisper.checkpoint import Checkpoint

_RECIPE = ("arithmetic.py", "builder.py", "features.py", "graphs.py")  # a change to these changes the graphs
_MANIFEST = "sizes.json"


def cache_folder() -> Path:
    return Path(os.environ.get("DIGLOT_CACHE") or user_cache_path("diglot"))


def cached_graphs(checkpoint: Checkpoint, precision: str, adapters: Collection[str] = ()) -> Path:
    """The folder with the checkpoint's graphs, built first if need be. See `build_graphs`."""
    root = cache_folder()
    recipe = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _RECIPE))
    recipe = zlib.crc32(" ".join(adapters).encode(), recipe)
    folder = root / f"{checkpoint.fingerprint()}-{precision}-{recipe:08x}"
    if _is_whole(folder):
        return folder
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not _is_whole(folder):  # another process may have built it while we waited
                _build(checkpoint, precision, folder, adapters)
    except OSError as error:
        raise ModelError(
            f"{root}: cannot store the model's graphs: {error.strerror}; DIGLOT_CACHE names another folder"
        ) from error
    return folder


def _sizes(folder: Path) -> dict[str, int]:
    return {
        path.name: path.stat().st_size for path in folder.iterdir() if path.suffix in (".onnx", ".weights")
    }


def _is_whole(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _MANIFEST).read_bytes()) == _sizes(folder))
    except (OSError, ValueError):
        return False


def _build(checkpoint: Checkpoint, precision: str, folder: Path, adapters: Collection[str]) -> None:
    from diglot.whisper.graphs import build_graphs  # imports onnx, which a warm start does without

    logging.getLogger("diglot").info("Preparing the model for this machine; that is done once.")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        build_graphs(checkpoint, precision, folder, adapters)
        for path in folder.iterdir():
            with path.open("ab") as file:
                os.fsync(file.fileno())
        (folder / _MANIFEST).write_text(json.dumps(_sizes(folder)))  # last: it marks the entry as whole
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
