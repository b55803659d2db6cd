"""Where inputs and results lie: at a path, or at a URL of fsspec such as s3://bucket/calls."""

import os
import posixpath
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from stat import S_ISREG
from typing import Any, BinaryIO, NamedTuple

from diglot import files
from diglot.errors import DiglotError

_URL = re.compile(r"[A-Za-z][\w+.-]+://")
_READING_TIMES = ("atime", "time")  # change when a file is merely read


class Stamp(NamedTuple):
    """A file as it is now. Its `state` changes whenever the file does."""

    size: int
    state: str


class Local:
    def __init__(self, location: str) -> None:
        self.path = Path(location)
        self.location = str(self.path)

    def below(self, name: str) -> "Place":
        return Local(str(self.path / name))

    def stamp(self) -> Stamp | None:
        """None for what is missing, and for a pipe."""
        with suppress(OSError, ValueError):
            if S_ISREG((status := self.path.stat()).st_mode):
                return Stamp(status.st_size, f"{self.path.resolve()} {status.st_mtime_ns}")
        return None

    def read(self) -> bytes:
        return self.path.read_bytes()

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        yield self.path

    def prepare(self, inputs: Iterable["Place"]) -> None:
        """Fail now if this could not be written, or is one of the inputs."""
        files.prepare_destination(self.path, (each.path for each in inputs))

    @contextmanager
    def replacing(self) -> Iterator[BinaryIO]:
        with files.replacing(self.path) as file:
            yield file

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    def partial_files(self) -> list["Place"]:
        """Those in this folder."""
        return [Local(str(path)) for path in self.path.glob(files.PARTIAL)]


class Remote:
    """The same through fsspec, whose many kinds of error all become OSError."""

    def __init__(self, location: str) -> None:
        import fsspec

        self.location = location
        with self._errors():
            self._system, self._name = fsspec.url_to_fs(location)
        self.path = Path("/", self._name)  # says where it lies among its neighbours

    def below(self, name: str) -> "Place":
        return Remote(posixpath.join(self.location, name))

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except DiglotError:
            raise
        except FileNotFoundError as error:
            raise FileNotFoundError(error.errno, "no such file", self.location) from error
        except Exception as error:
            cause = getattr(error, "strerror", None) or " ".join(str(error).split()) or type(error).__name__
            raise OSError(getattr(error, "errno", None), cause, self.location) from error

    def files_below(self) -> list[str] | None:
        """Their relative names, or None if this is no folder."""
        with self._errors():
            if self._system.isfile(self._name) or not self._system.isdir(self._name):
                return None
            return sorted(
                posixpath.relpath(f"/{name}", f"/{self._name}") for name in self._system.find(self._name)
            )

    def stamp(self) -> Stamp | None:
        with suppress(OSError), self._errors():
            details: dict[str, Any] = self._system.info(self._name)
            lasting = sorted((key, str(value)) for key, value in details.items() if key not in _READING_TIMES)
            return Stamp(details["size"] or 0, repr(lasting))
        return None

    def read(self) -> bytes:
        with self._errors():
            return bytes(self._system.cat_file(self._name))

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """A copy under the same name, since containers need seeking and headerless audio its extension."""
        with tempfile.TemporaryDirectory(prefix="diglot-") as folder:
            copy = Path(folder, self.path.name)
            with self._errors():
                self._system.get_file(self._name, os.fspath(copy))
            yield copy

    def prepare(self, inputs: Iterable["Place"]) -> None:
        if any(each.location == self.location for each in inputs):
            raise files.overwriting(self.location)
        with self._beside() as partial:
            self._system.pipe_file(partial, b" ")
            self._system.rm_file(partial)

    @contextmanager
    def replacing(self) -> Iterator[BinaryIO]:
        with self._beside() as partial:
            with self._system.open(partial, "wb") as file:
                yield file
            self._system.mv(partial, self._name)

    @contextmanager
    def _beside(self) -> Iterator[str]:
        folder = posixpath.dirname(self._name)
        partial = posixpath.join(folder, files.partial_name())
        try:
            with self._errors():
                self._system.makedirs(folder, exist_ok=True)
                yield partial
        except BaseException:
            with suppress(OSError), self._errors():
                self._system.rm_file(partial)
            raise

    def remove(self) -> None:
        with suppress(FileNotFoundError), self._errors():
            self._system.rm_file(self._name)

    def partial_files(self) -> list["Place"]:
        with suppress(OSError), self._errors():
            names = map(posixpath.basename, self._system.ls(self._name, detail=False))
            return [self.below(name) for name in names if fnmatch(name, files.PARTIAL)]
        return []


Place = Local | Remote


def is_url(location: str) -> bool:
    return bool(_URL.match(location))


def place_at(location: str | os.PathLike[str]) -> Place:
    location = os.fspath(location)
    return Remote(location) if is_url(location) else Local(location)


def write(place: Place, content: bytes) -> None:
    with place.replacing() as file:
        file.write(content)
