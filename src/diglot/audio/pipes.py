"""A pipe that may carry a whole recording, or sound as it happens."""

import io
import os
import threading
import time
from collections.abc import Iterator
from queue import Empty, Queue
from typing import Any

from diglot.audio.arriving import SAMPLE_BYTES, RawDecoder, wav_samples
from diglot.audio.headers import has_audio_header
from diglot.audio.options import AudioOptions, parse_raw_format
from diglot.audio.sources import HEAD_BYTES

_PIECE_BYTES = 1 << 14
_MOST_PIECES = 4096  # read ahead: a recorder drops what nobody takes from it, as while a model loads
_SIGNATURE_BYTES = 12
_WATCH_S = 1.0
_LIVE_SPEED = 3.0  # times real time; a recorder sends its first buffers in a burst


class Pipe(io.RawIOBase):
    """Reads a file descriptor in a thread of its own. What was looked at is read again."""

    def __init__(self, descriptor: int, name: str) -> None:
        self.name = name
        self._arrived: Queue[bytes | OSError] = Queue(_MOST_PIECES)
        self._seen = bytearray()
        self._ended = self._stopped = False
        threading.Thread(target=self._pump, args=[descriptor], daemon=True).start()

    def plain_samples(self, options: AudioOptions) -> tuple[int, AudioOptions] | None:
        """If it carries samples with no container, or in a WAV: where they begin, and what they are."""
        while len(self._seen) < _SIGNATURE_BYTES and self._look():
            pass
        if not has_audio_header(bytes(self._seen[:HEAD_BYTES])):
            plain = options.raw_format and parse_raw_format(options.raw_format)[0] in SAMPLE_BYTES
            return (0, options) if plain else None
        while not (found := wav_samples(bytes(self._seen[:HEAD_BYTES]), options)):
            if len(self._seen) >= HEAD_BYTES or not self._look():
                return None
        return found

    def is_live(self, options: AudioOptions) -> bool:
        """Whether the samples come no faster than they are spoken. A file pours in, and ends."""
        most = _LIVE_SPEED * _WATCH_S * RawDecoder(options).bytes_per_second
        while not self._ended and len(self._seen) < _MOST_PIECES * _PIECE_BYTES:
            before, deadline = len(self._seen), time.monotonic() + _WATCH_S
            while len(self._seen) - before < most and self._look(max(0, deadline - time.monotonic())):
                pass
            if len(self._seen) - before < most:
                return not self._ended
        return False

    def pieces(self, skip: int = 0) -> Iterator[bytes]:
        """The bytes as they arrive, until the end or `stop`."""
        del self._seen[:skip]
        while not self._ended or self._seen:
            piece, self._seen = bytes(self._seen), bytearray()
            yield piece
            self._look(_WATCH_S)
            self._ended |= self._stopped and self._arrived.empty()

    def stop(self) -> None:
        """Take what has arrived for all there is. A signal handler may call it."""
        self._stopped = True

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._seen:
            self._look()
        count = min(len(buffer), len(self._seen))
        buffer[:count] = self._seen[:count]
        del self._seen[:count]
        return count

    def _look(self, timeout: float | None = None) -> bool:
        """Wait for another piece. False if none came."""
        try:
            piece = b"" if self._ended else self._arrived.get(timeout=timeout)
        except Empty:
            return False
        self._ended = not piece or isinstance(piece, OSError)
        if isinstance(piece, OSError):
            raise piece
        self._seen += piece
        return bool(piece)

    def _pump(self, descriptor: int) -> None:
        try:
            while not self._stopped and (piece := os.read(descriptor, _PIECE_BYTES)):
                self._arrived.put(piece)
            self._arrived.put(b"")
        except OSError as error:
            self._arrived.put(error)
