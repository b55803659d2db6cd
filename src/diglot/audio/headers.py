"""What a file's first and last bytes say about its length, where FFmpeg does not pass it on."""

import re

from diglot.audio.sources import ByteSource

_MAGIC = re.compile(
    rb"(RIFF|RIFX|RF64|BW64)....(WAVE|AVI )|riff\.\x91|FORM....AIF|OggS\0|fLaC|ID3[\2-\4]\0|#!AMR|NIST_1A"
    rb"|\x1aE\xdf\xa3|....ftyp|caff\0|\.snd\0|0&\xb2u\x8ef",
    re.DOTALL,
)
_SLACK_BYTES = 64  # writers disagree on whether a length counts the header and the padding
_PLACEHOLDER_LENGTHS = (range(64), range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 1 << 32))
_OGG_HEADER_BYTES = 27


def has_audio_header(head: bytes) -> bool:
    """Whether the file opens with a signature too long to occur in headerless audio by chance."""
    return _MAGIC.match(head) is not None


def wav_length_is_unreliable(data: ByteSource) -> bool:
    """Whether a WAV's audio may run past its stated length: it was piped, or its recorder crashed."""
    if data.head[:4] != b"RIFF" or data.head[8:12] != b"WAVE":
        return False
    stated = _stated_size(data.head)
    if stated is None:
        return True
    if not data.seekable() or data.size <= stated + _SLACK_BYTES:
        return False
    return not re.search(rb"ID3|id3 |TAG|LIST|RIFF", data.peek(stated - 8, _SLACK_BYTES))


def is_cut_short(data: ByteSource) -> bool:
    """Whether a source that was read to its end stops inside a WAV, AVI or AIFF body, or an Ogg page."""
    if data.head.startswith(b"OggS"):
        return _ends_inside_page(data.tail)
    stated = _stated_size(data.head)
    return stated is not None and data.size < stated - _SLACK_BYTES


def _stated_size(head: bytes) -> int | None:
    if head[:4] not in (b"RIFF", b"RIFX", b"FORM"):
        return None
    length = int.from_bytes(head[4:8], "little" if head[:4] == b"RIFF" else "big")
    return None if any(length in lengths for lengths in _PLACEHOLDER_LENGTHS) else length + 8


def _ends_inside_page(tail: bytes) -> bool:
    """RFC 3533: a page's header ends with the number of its segments, and their sizes follow."""
    page = tail[max(0, tail.rfind(b"OggS\0")) :]
    if len(page) < _OGG_HEADER_BYTES:
        return True
    body = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
    size = body + sum(page[_OGG_HEADER_BYTES:body])
    return len(page) < size or (len(page) > size and b"OggS".startswith(page[size:]))
