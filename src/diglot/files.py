"""Writing files so that a reader sees the old content or the new, never a part."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content`. A failure, such as a full disk, raises OSError naming `path`."""
    if path.exists() and not path.is_file():  # a device or a pipe is written to, never replaced
        path.write_bytes(content)
        return
    with _file_beside(path) as partial:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def check_writable(path: Path) -> None:
    """Raise what `write_atomically` would for a folder that is read-only, full or no folder."""
    if not path.exists() or path.is_file():
        with _file_beside(path) as partial:
            partial.write_bytes(b" ")


@contextmanager
def _file_beside(path: Path) -> Iterator[Path]:
    partial = path.with_name(f".diglot-{secrets.token_hex(8)}.part")
    try:
        with suppress(FileExistsError):  # a file in the folder's place gets a clearer error below
            path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()
