"""The bytes of a recording, as the only thing that FFmpeg is allowed to read."""

import io
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from diglot.errors import AudioError

HEAD_BYTES = 4096
TAIL_BYTES = 1 << 16  # the longest Ogg page fits


class ByteSource:
    """A file or pipe from its present position on, whose first and last bytes can be inspected.

    It has no `name`, so FFmpeg judges it by content alone. A failed read looks like the end of the
    file and is kept in `failure`, since an exception that crosses FFmpeg is printed on the terminal.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._seekable = bool(getattr(file, "seekable", bool)())
        self._origin = file.tell() if self._seekable else 0
        self.failure: BaseException | None = None
        self.head = _read_fully(file, HEAD_BYTES)
        self._unread = b"" if self._seekable else self.head
        self.tail, self.size = self.head, len(self.head)  # of a pipe: what has arrived so far
        if self._seekable:
            self.size = file.seek(0, io.SEEK_END) - self._origin
            self.tail = self.peek(max(0, self.size - TAIL_BYTES), TAIL_BYTES)

    def peek(self, offset: int, size: int) -> bytes:
        """Bytes of a seekable source that FFmpeg is not in the middle of reading."""
        self.seek(offset)
        data = _read_fully(self._file, size)
        self.seek(0)
        return data

    def skip_to(self, signature: bytes, offset: int) -> bool:
        """Begin anew at the next `signature` from `offset` on, if the source can seek and has one."""
        while self._seekable and offset < self.size:
            found = self.peek(offset, TAIL_BYTES + len(signature)).find(signature)
            if found >= 0:
                self._origin += offset + found
                self.size -= offset + found
                self.head = self.peek(0, HEAD_BYTES)
                return True
            offset += TAIL_BYTES
        return False

    def read(self, size: int) -> bytes:
        if self._unread:
            data, self._unread = self._unread[:size], self._unread[size:]
            return data
        try:
            data = b"" if self.failure else bytes(self._file.read(size))
        except BaseException as error:  # Ctrl-C too, which PyAV would swallow
            self.failure = error
            return b""
        if not self._seekable:
            self.size += len(data)
            self.tail = (self.tail + data)[-TAIL_BYTES:]
        return data

    def raise_interruption(self) -> None:
        if self.failure is not None and not isinstance(self.failure, Exception):
            raise self.failure

    def seekable(self) -> bool:
        return self._seekable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        target = offset + (self.tell() if whence == io.SEEK_CUR else self.size if whence else 0)
        if target < 0:
            return -1
        try:
            return self._file.seek(self._origin + target) - self._origin
        except (OSError, OverflowError):  # a damaged index can point anywhere
            return -1

    def tell(self) -> int:
        return self._file.tell() - self._origin


def name_of(source: object) -> str:
    """What messages call a path or a file object."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if name in ("<stdin>", 0):
        return "standard input"
    return os.fsdecode(name) if isinstance(name, str | bytes | os.PathLike) else "audio stream"


def open_bytes(source: str | os.PathLike[str] | BinaryIO, name: str, stack: ExitStack) -> ByteSource:
    """Open a path or wrap a file object. `stack` closes what is opened here, and nothing of the caller's."""
    try:
        data = ByteSource(_as_file(source, name, stack))
    except FileNotFoundError as error:
        hint = "; diglot opens no addresses, so download it first" if "://" in name else ""
        raise AudioError(f"{name}: no such file{hint}") from error
    except (OSError, ValueError) as error:
        raise unreadable(name, error) from error
    if not data.head:
        raise AudioError(f"{name}: the file is empty")
    return _spool(data, name, stack) if not data.seekable() and _needs_seeking(data.head) else data


def _as_file(source: str | os.PathLike[str] | BinaryIO, name: str, stack: ExitStack) -> BinaryIO:
    if isinstance(source, str | os.PathLike):
        return stack.enter_context(Path(source).open("rb"))
    if isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
        raise AudioError(
            f"{name}: expected a path, a file opened in binary mode or an array, not {type(source).__name__}"
        )
    return source


def unreadable(name: str, error: BaseException) -> AudioError:
    return AudioError(f"{name}: cannot be read: {getattr(error, 'strerror', None) or error}")


def is_mp4(head: bytes) -> bool:
    return head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")


def _needs_seeking(head: bytes) -> bool:
    """MP4 and CAF may keep their index after the audio."""
    return is_mp4(head) or head.startswith(b"caff")


def _spool(pipe: ByteSource, name: str, stack: ExitStack) -> ByteSource:
    try:
        copy = stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        while data := pipe.read(TAIL_BYTES):
            while data:  # unbuffered, so that a full disk shows here and not on closing
                data = data[copy.write(data) :]
        copy.seek(0)
    except OSError as error:
        raise AudioError(f"{name}: cannot be copied to a temporary file: {error.strerror}") from error
    pipe.raise_interruption()
    if pipe.failure is not None:
        raise unreadable(name, pipe.failure)
    return ByteSource(copy)


def _read_fully(file: BinaryIO, size: int) -> bytes:
    data = b""
    while len(data) < size and (more := file.read(size - len(data))):
        data += more
    return data
