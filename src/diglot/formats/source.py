"""What every reader shares: the file's bytes, its text, and errors that know their line."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from diglot.errors import FormatError, OptionError

LARGEST_FILE_BYTES = 256 * 2**20
_NO_LANGUAGE = {"", "und", "unknown", "none", "n/a", "-", "?"}


@dataclass(frozen=True, slots=True)
class Source:
    """A file that is being read."""

    path: Path
    data: bytes
    encoding: str = "utf-8"  # of a text file with no byte order mark
    tiers: tuple[
        str, ...
    ] = ()  # of an ELAN or Praat file, those that hold the speech; all that may, if empty

    @classmethod
    def load(cls, path: str | os.PathLike[str], encoding: str = "utf-8") -> "Source":
        with Path(path).open("rb") as file:
            # A pipe has no size to ask for, so the read is bounded too.
            size = os.fstat(file.fileno()).st_size
            data = file.read(LARGEST_FILE_BYTES + 1) if size <= LARGEST_FILE_BYTES else b""
        if max(size, len(data)) > LARGEST_FILE_BYTES:
            raise FormatError(
                f"{path}: larger than {LARGEST_FILE_BYTES >> 20} MB, the limit for a transcript"
            )
        return cls(Path(path), data, encoding)

    def text(self) -> str:
        """The content, with every line ended by a line feed alone."""
        import webencodings

        try:
            text: str = webencodings.decode(self.data, self.encoding, errors="strict")[0]
        except LookupError as error:
            raise OptionError(f"unknown encoding {self.encoding!r}; try one like windows-1252") from error
        except UnicodeDecodeError as error:
            raise self.error(
                error.object.count(b"\n", 0, error.start) + 1,
                f"not {error.encoding.upper()} text; save it as UTF-8, or name its encoding (as in "
                "`diglot convert --encoding windows-1252`)",
            ) from error
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise self.error(line, "has a zero byte, so is not text, or is UTF-16 with no byte order mark")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def lines(self) -> list[tuple[int, str]]:
        """Each line's number and its stripped text."""
        return [(number, line.strip()) for number, line in enumerate(self.text().split("\n"), 1)]

    def error(self, line: int | None, cause: str) -> FormatError:
        return FormatError(f"{self.path}:{line or 1}: {' '.join(cause.split())}")

    @contextmanager
    def at(self, line: int | None) -> Iterator[None]:
        """Blame this line for any ValueError."""
        try:
            yield
        except ValueError as error:
            raise self.error(line, str(error)) from error


def read_text(path: str | os.PathLike[str], encoding: str = "utf-8") -> str:
    """A file's text with `\\n` line ends. A byte order mark (UTF-8 or UTF-16) overrides `encoding`."""
    return Source.load(path, encoding).text()


@lru_cache(maxsize=256)
def parse_language(label: str | None) -> str | None:
    """The BCP 47 tag of a code or a name in a file, or None if it says that the language is unknown."""
    if label is None or label.strip().lower() in _NO_LANGUAGE:
        return None
    from diglot.languages import language_tag

    return language_tag(label.strip())
