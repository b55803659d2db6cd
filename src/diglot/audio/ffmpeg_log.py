"""Listening to FFmpeg's log, the only place where its demuxers say that they skipped damaged bytes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import av.logging

Message = tuple[int, str, str]  # level, component, text


class _Switch:
    """PyAV's log settings belong to the whole process, so they are changed only while someone listens."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listeners = 0
        self._before: tuple[int | None, bool] = (None, True)

    def on(self) -> None:
        with self._lock:
            self._listeners += 1
            if self._listeners == 1:
                self._before = av.logging.get_level(), av.logging.get_skip_repeated()
                av.logging.set_level(av.logging.WARNING)
                av.logging.set_skip_repeated(False)

    def off(self) -> None:
        with self._lock:
            self._listeners -= 1
            if self._listeners == 0:
                av.logging.set_level(self._before[0])
                av.logging.set_skip_repeated(self._before[1])


_SWITCH = _Switch()


@contextmanager
def listen() -> Iterator[list[Message]]:
    """Collect this thread's warnings and errors instead of printing them. Do not yield from inside."""
    with av.logging.Capture() as messages:
        _SWITCH.on()
        try:
            yield messages
        finally:
            _SWITCH.off()
