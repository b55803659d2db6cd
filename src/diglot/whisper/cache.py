"""Keeping built graphs on disk. A cache entry is either whole or absent."""

import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from diglot.errors import ModelError
from diglot.whisper.recipes import Recipe

_GRAPH = "graph.onnx"
_MANIFEST = "sizes.json"


def cache_folder() -> Path:
    return Path(os.environ.get("DIGLOT_CACHE") or user_cache_path("diglot"))


def cached_graph(recipe: Recipe) -> Path:
    """The graph's file, built first if need be."""
    folder = cache_folder() / recipe.name()
    if not _is_whole(folder):
        with storing(), FileLock(folder.with_suffix(".lock")):
            if not _is_whole(folder):  # another process may have built it while we waited
                _build(recipe, folder)
    return folder / _GRAPH


@contextmanager
def storing() -> Iterator[None]:
    """For writing into the cache."""
    root = cache_folder()
    try:
        root.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise ModelError(
            f"{root}: cannot store the model's graphs: {error.strerror}; DIGLOT_CACHE names another folder"
        ) from error


def _sizes(folder: Path) -> dict[str, int]:
    return {
        path.name: path.stat().st_size for path in folder.iterdir() if path.suffix in (".onnx", ".weights")
    }


def _is_whole(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / _MANIFEST).read_bytes()) == _sizes(folder))
    except (OSError, ValueError):
        return False


@cache
def _announce() -> None:
    logging.getLogger("diglot").info("Preparing the model for this machine; that is done once.")


def _build(recipe: Recipe, folder: Path) -> None:
    from diglot.whisper.graphs import build_graph  # imports onnx, which a warm start does without

    _announce()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        build_graph(recipe, folder / _GRAPH)
        for path in folder.iterdir():
            with path.open("ab") as file:
                os.fsync(file.fileno())
        (folder / _MANIFEST).write_text(json.dumps(_sizes(folder)))  # last: it marks the entry as whole
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
