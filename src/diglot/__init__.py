"""Transcribe recordings in which people switch language."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from diglot.errors import (
    AudioError,
    DataError,
    DiglotError,
    FormatError,
    ModelError,
    OptionError,
    ProfileError,
)
from diglot.transcript import Segment, Transcript, Word

if TYPE_CHECKING:
    from diglot.alignment import align
    from diglot.audio import AudioOptions
    from diglot.formats import read_transcript, write_transcript
    from diglot.pipeline.options import Options
    from diglot.pipeline.transcriber import Transcriber, Transcription, transcribe

# Loaded on first use, so that the command's help and the text tools start quickly.
_HOMES = {
    "AudioOptions": "audio",
    "Options": "pipeline.options",
    "Transcriber": "pipeline.transcriber",
    "Transcription": "pipeline.transcriber",
    "align": "alignment",
    "read_transcript": "formats",
    "transcribe": "pipeline.transcriber",
    "write_transcript": "formats",
}

__all__ = [
    "AudioError",
    "AudioOptions",
    "DataError",
    "DiglotError",
    "FormatError",
    "ModelError",
    "OptionError",
    "Options",
    "ProfileError",
    "Segment",
    "Transcriber",
    "Transcript",
    "Transcription",
    "Word",
    "align",
    "read_transcript",
    "transcribe",
    "write_transcript",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'diglot' has no attribute {name!r}")
        return getattr(import_module(f"diglot.{_HOMES[name]}"), name)
