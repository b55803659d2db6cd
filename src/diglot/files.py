"""Writing files so that a reader sees the old content or the new, never a part."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from diglot.errors import OptionError

PARTIAL = ".diglot-*.part"  # the names of files that are being written


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content`. A failure, such as a full disk, raises OSError naming `path`."""
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends well."""
    if path.exists() and not path.is_file():  # a device or a pipe is written to, never replaced
        with path.open("wb") as device:
            yield device
        return
    with _file_beside(path) as partial:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def check_writable(path: Path) -> None:
    """Raise what `write_atomically` would for a folder that is read-only, full or no folder."""
    if not path.exists() or path.is_file():
        with _file_beside(path) as partial:
            partial.write_bytes(b" ")


def prepare_destination(destination: Path | None, inputs: Iterable[Path | None]) -> None:
    """Fail now, not after the work, if the result could not be written or would replace an input."""
    if destination is None:
        return
    if destination.exists() and any(path and path.exists() and destination.samefile(path) for path in inputs):
        raise overwriting(destination)
    check_writable(destination)


def overwriting(destination: object) -> OptionError:
    return OptionError(f"{destination}: that would overwrite the input; choose another name")


def cause_of(error: Exception) -> str:
    """The error in words, which for the system's own means without its number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def partial_name() -> str:
    return PARTIAL.replace("*", secrets.token_hex(8))


@contextmanager
def _file_beside(path: Path) -> Iterator[Path]:
    partial = path.with_name(partial_name())
    try:
        with suppress(FileExistsError):  # a file in the folder's place gets a clearer error below
            path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()
