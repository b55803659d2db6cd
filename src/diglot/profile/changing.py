"""Updating a profile, so that a kill at any moment leaves the old one or the new one."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock
from msgspec.structs import replace

from diglot.errors import ProfileError
from diglot.profile.manifest import (
    MANIFEST,
    PARTS,
    VERSION,
    Manifest,
    Part,
    State,
    digest,
    read_manifest,
    write_manifest,
)
from diglot.profile.reading import Profile, check_files, open_profile

UNDO_STEPS = 5

_LOCK = "profile.lock"
_PART_FOLDER = re.compile(r"[a-z]+-[0-9a-f]{16}")


class Update:
    """`current` is the profile as it stands, or None if there is none yet."""

    def __init__(self, folder: Path, current: Profile | None) -> None:
        self.current = current
        self._folder = folder
        self._staged: dict[str, tuple[Path, int, dict[str, Any]]] = {}

    def stage(self, name: str, version: int, summary: Mapping[str, Any]) -> Path:
        """An empty folder. The files put into it replace the part `name` when the update ends."""
        folder = self._folder / PARTS / f"{name}-{secrets.token_hex(8)}"
        folder.mkdir(parents=True)
        self._staged[name] = folder, version, dict(summary)
        return folder

    def _parts(self) -> dict[str, Part]:
        parts = {}
        for name, (folder, version, summary) in self._staged.items():
            files = sorted(folder.iterdir())
            for path in files:
                with path.open("ab") as file:
                    os.fsync(file.fileno())
            parts[name] = Part(folder.name, version, {path.name: digest(path) for path in files}, summary)
        return parts


@contextmanager
def updating(folder: str | os.PathLike[str], model: str, weights: str, change: str) -> Iterator[Update]:
    """Hold the profile's lock, and commit what was staged unless the block raises. Readers do not wait.

    `weights` is the identity of the `model`'s. `change` tells the user what an undo would take back.
    """
    folder = Path(folder)
    if not (folder / MANIFEST).exists():
        _check_unused(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        current = open_profile(folder) if (folder / MANIFEST).exists() else None
        if current:
            current.check_weights(model, weights)
        manifest = current.manifest if current else Manifest(VERSION, model, weights, State())
        update = Update(folder, current)
        try:
            yield update
            if not (parts := update._parts()) and not current:
                write_manifest(folder, manifest)  # so that a script can go on to use it
            elif parts:
                state = State(
                    manifest.state.parts | parts, change, datetime.now(UTC).isoformat("T", "seconds")
                )
                earlier = (manifest.state, *manifest.earlier)[:UNDO_STEPS]
                write_manifest(folder, replace(manifest, version=VERSION, state=state, earlier=earlier))
        finally:
            _remove_unused_parts(folder)


def undo(folder: str | os.PathLike[str]) -> str:
    """Take back the latest change, and say what it was."""
    folder = Path(folder)
    read_manifest(folder)  # so that a folder with no profile gets no lock file
    with FileLock(folder / _LOCK):
        manifest = read_manifest(folder)
        if not manifest.earlier:
            raise ProfileError(f"{folder}: nothing to undo; a profile keeps its last {UNDO_STEPS} changes")
        restored = replace(manifest, state=manifest.earlier[0], earlier=manifest.earlier[1:])
        check_files(Profile(folder, restored))
        write_manifest(folder, restored)
        _remove_unused_parts(folder)
    return manifest.state.change


def _check_unused(folder: Path) -> None:
    if folder.exists() and any(
        path.name not in (_LOCK, PARTS) and not path.name.startswith(".") for path in folder.iterdir()
    ):
        raise ProfileError(f"{folder}: not a profile, and not empty; name a new folder")


def _remove_unused_parts(folder: Path) -> None:
    """Those of states that are forgotten, and of updates that were killed."""
    manifest = read_manifest(folder) if (folder / MANIFEST).exists() else None
    states = (manifest.state, *manifest.earlier) if manifest else ()
    used = {part.folder for state in states for part in state.parts.values()}
    for path in (folder / PARTS).glob("*"):
        if path.name not in used and _PART_FOLDER.fullmatch(path.name):
            shutil.rmtree(path, ignore_errors=True)
