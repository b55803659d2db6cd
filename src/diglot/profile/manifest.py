"""`profile.json`, the one file that an update replaces. It names folders that never change once written."""

import hashlib
from pathlib import Path
from typing import Annotated, Any

import msgspec

from diglot.errors import ProfileError
from diglot.files import write_atomically

VERSION = 1
MANIFEST = "profile.json"
PARTS = "parts"

_Name = Annotated[str, msgspec.Meta(pattern=r"^[^./\\][^/\\]*$")]


class Part(msgspec.Struct, frozen=True):
    """What one kind of adaptation learned: `languages`, `text` or `voices`."""

    folder: _Name  # under `parts`
    version: int  # of its files and of the features that they were fitted to
    files: dict[_Name, str]  # SHA-256 by name
    summary: dict[str, Any]  # for people


class State(msgspec.Struct, frozen=True):
    parts: dict[str, Part] = {}
    change: str = ""  # what led to it
    time: str = ""  # ISO 8601


class Manifest(msgspec.Struct, frozen=True):
    version: int
    model: str
    weights: str
    state: State
    earlier: tuple[State, ...] = ()  # the latest first


class _Versioned(msgspec.Struct):
    version: int


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise ProfileError(f"{folder}: no profile there; `diglot adapt` makes one")
    content = path.read_bytes()
    try:
        if (version := msgspec.json.decode(content, type=_Versioned).version) > VERSION:
            raise newer(folder, f"format {version}")
        return msgspec.json.decode(content, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise damaged(folder, f"{MANIFEST}: {error}") from None


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_atomically(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(folder: Path, cause: str) -> ProfileError:
    return ProfileError(f"{folder}: the profile is damaged ({cause}); restore a copy, or adapt a new one")


def newer(folder: Path, what: str) -> ProfileError:
    return ProfileError(f"{folder}: the profile is from a newer version of diglot ({what}); upgrade diglot")
