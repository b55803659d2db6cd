"""All that one graph is built from."""

import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from diglot.whisper.checkpoint import Checkpoint
from diglot.whisper.shortcuts import Shortcut

_SOURCES = ("arithmetic.py", "builder.py", "features.py", "graphs.py", "thinning.py")


@dataclass(frozen=True, slots=True)
class Recipe:
    """The tensors that `adapters` names become inputs, so that one graph serves any number of sets."""

    checkpoint: Checkpoint
    precision: str
    part: Literal["encoder", "decoder"]
    adapters: tuple[str, ...] = ()
    shortcut: Shortcut | None = None

    def name(self) -> str:
        """Changes whenever the graph would."""
        code = zlib.crc32(" ".join(self.adapters).encode(), _source_code())
        if self.shortcut:
            code = zlib.crc32(self.shortcut.content(), code)
        return f"{self.checkpoint.fingerprint()}-{self.precision}-{self.part}-{code:08x}"


@cache
def _source_code() -> int:
    return zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _SOURCES))
