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
    from diglot.language.identification import Identification
    from diglot.pipeline.identifier import Identifier, IdentifyOptions, identify
    from diglot.pipeline.live import LiveStream
    from diglot.pipeline.options import Options
    from diglot.pipeline.transcriber import Transcriber, Transcription, transcribe
    from diglot.speakers.options import SpeakerOptions
    from diglot.text.options import TextOptions

# Loaded on first use, so that the command's help and the text tools start quickly.
_HOMES = {
    "AudioOptions": "audio",
    "Identification": "language.identification",
    "Identifier": "pipeline.identifier",
    "IdentifyOptions": "pipeline.identifier",
    "LiveStream": "pipeline.live",
    "Options": "pipeline.options",
    "SpeakerOptions": "speakers.options",
    "TextOptions": "text.options",
    "Transcriber": "pipeline.transcriber",
    "Transcription": "pipeline.transcriber",
    "align": "alignment",
    "identify": "pipeline.identifier",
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
    "Identification",
    "Identifier",
    "IdentifyOptions",
    "LiveStream",
    "ModelError",
    "OptionError",
    "Options",
    "ProfileError",
    "Segment",
    "SpeakerOptions",
    "TextOptions",
    "Transcriber",
    "Transcript",
    "Transcription",
    "Word",
    "align",
    "identify",
    "read_transcript",
    "transcribe",
    "write_transcript",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'diglot' has no attribute {name!r}")
        return getattr(import_module(f"diglot.{_HOMES[name]}"), name)
