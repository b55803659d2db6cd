"""Reading recordings and finding the speech in them."""

from diglot.audio.blocks import SAMPLE_RATE, Block
from diglot.audio.discovery import find_recordings
from diglot.audio.options import AudioOptions
from diglot.audio.reading import AudioSource, Recording, open_audio

__all__ = [
    "SAMPLE_RATE",
    "AudioOptions",
    "AudioSource",
    "Block",
    "Recording",
    "find_recordings",
    "open_audio",
]
