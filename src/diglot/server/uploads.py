"""An uploaded recording: a file on disk that is known only by its content, and its limits."""

import re
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import Any, BinaryIO, cast

from diglot.audio import AudioOptions, open_audio
from diglot.audio.timeline import format_time
from diglot.pipeline.sharing import Client
from diglot.server.errors import ApiError
from diglot.server.settings import MAX_CHANNELS, Limits

_NAME_BYTES = 160
_SLACK_S = 0.5  # codecs pad the end


class Upload:
    """`name` is for messages, and for the extension of audio with no header. Nothing is opened by it."""

    def __init__(self, file: BinaryIO, name: str | None) -> None:
        self.name, self._file = plain_name(name), file

    def __getattr__(self, method: str) -> Any:
        return getattr(self._file, method)

    def rewound(self) -> BinaryIO:
        self._file.seek(0)
        return cast(BinaryIO, self)

    def probe(self, options: AudioOptions, limits: Limits) -> float | None:
        """Its length, if its header tells. Raises unless it holds audio within the limits."""
        with open_audio(self.rewound(), options) as recording:
            if recording.lanes > MAX_CHANNELS:
                message = f"{self.name}: has {recording.lanes} channels; the limit is {MAX_CHANNELS}"
                raise ApiError(400, "invalid_audio", message, "file")
            check_duration(recording.duration or 0, limits.duration_s)
            return recording.duration


def plain_name(name: str | None) -> str:
    """A client's name for a file, without folders or anything that a file system or a header objects to."""
    last = re.sub(r'[\0-\x1f\x7f-\x9f<>:"|?*]', "_", PureWindowsPath(name or "").name)
    return last.encode(errors="replace")[-_NAME_BYTES:].decode(errors="ignore").strip(". ") or "recording"


def check_duration(seconds: float, most_s: float) -> None:
    if seconds > most_s + _SLACK_S:
        raise ApiError(413, "audio_too_long", f"the audio is over the limit of {format_time(most_s)}", "file")


def limited_progress(client: Client, limits: Limits) -> Callable[[float, float | None], None]:
    """A header may understate a length, or state none, so the limit is also held while reading."""

    def progress(done: float, total: float | None) -> None:
        check_duration(done, limits.duration_s)
        client.progress(done, total)

    return progress
