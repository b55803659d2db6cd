"""The content of a text or ARPA file, compressed or not."""

import gzip
import os
import zlib
from pathlib import Path
from typing import BinaryIO, cast

import webencodings

from diglot.errors import FormatError, OptionError

LARGEST_FILE_BYTES = 2**30
_GZIP_MAGIC = b"\x1f\x8b"

PathLike = str | os.PathLike[str]


def read_utf8(path: PathLike, encoding: str = "utf-8") -> bytes:
    """A file as UTF-8 with `\\n` line ends. A byte order mark overrides `encoding`."""
    try:
        text: str = webencodings.decode(_content(Path(path)), encoding, errors="strict")[0]
    except LookupError as error:
        raise OptionError(f"unknown encoding {encoding!r}; try one like windows-1252") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FormatError(
            f"{path}:{line}: not {error.encoding.upper()} text; save it as UTF-8, or give --encoding"
        ) from error
    data = text.encode()
    if b"\0" in data:
        raise FormatError(f"{path}: has a zero byte, so is not text, or is UTF-16 with no byte order mark")
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _content(path: Path) -> bytes:
    too_large = FormatError(
        f"{path}: holds over {LARGEST_FILE_BYTES >> 20:,} MB, the limit for one file; split or prune it"
    )
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size > LARGEST_FILE_BYTES:
            raise too_large
        stream = cast(BinaryIO, gzip.GzipFile(fileobj=file)) if file.peek(2)[:2] == _GZIP_MAGIC else file
        data = bytearray()
        try:
            while len(data) <= LARGEST_FILE_BYTES and (piece := stream.read(2**20)):
                data += piece
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise FormatError(f"{path}: the gzip data is cut short or damaged; fetch it again") from error
    if len(data) > LARGEST_FILE_BYTES:
        raise too_large
    return bytes(data)
