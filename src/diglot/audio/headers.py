"""What a file's first and last bytes say about its length, where FFmpeg does not pass it on."""

import re

from diglot.audio.sources import ByteSource, is_mp4

_MAGIC = re.compile(
    rb"(RIFF|RIFX|RF64|BW64)....(WAVE|AVI )|riff\.\x91|FORM....AIF|OggS\0|fLaC|ID3[\2-\4]\0|#!AMR|NIST_1A"
    rb"|\x1aE\xdf\xa3|....ftyp|caff\0|\.snd\0|0&\xb2u\x8ef",
    re.DOTALL,
)
_SLACK_BYTES = 64  # writers disagree on whether a length counts the header and the padding
_PLACEHOLDER_LENGTHS = (range(64), range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 1 << 32))
_LONG_LENGTH_AT = {b"riff": 16, b"RF64": 20, b"BW64": 20}
# An MP3's first frame: its header, empty side information, the tag, flags, and counts of frames and bytes.
_XING = re.compile(rb"\xff...\0{9,32}(?:Xing|Info)\0\0\0[\3\7\x0b\x0f]....(....)", re.DOTALL)
_OGG_HEADER_BYTES = 27
_TS_PACKET_BYTES = 188


def has_audio_header(head: bytes) -> bool:
    """Whether the file opens with a signature too long to occur in headerless audio by chance."""
    return _MAGIC.match(head) is not None


def wav_length_is_unreliable(data: ByteSource) -> bool:
    """Whether a WAV's audio may run past its stated length: it was piped, or its recorder crashed."""
    if data.head[:4] not in (b"RIFF", b"RF64") or data.head[8:12] != b"WAVE":
        return False
    stated = _stated_size(data.head)
    if stated is None:
        return True
    if not data.seekable() or data.size <= stated + _SLACK_BYTES:
        return False
    return not re.search(rb"ID3|id3 |TAG|LIST|RIFF", data.peek(stated - 8, _SLACK_BYTES))


def is_cut_short(data: ByteSource) -> bool:
    """Whether a source that was read to its end stops in the middle of what its format had begun."""
    head = data.head
    if head.startswith(b"OggS"):
        return _ends_inside_page(data.tail)
    if is_mp4(head):
        return _has_broken_fragments(data)
    if head[: 3 * _TS_PACKET_BYTES : _TS_PACKET_BYTES] == b"GGG" and head[1:2] == b"@":
        return data.tail[-_TS_PACKET_BYTES:][:1] != b"G"
    stated = _stated_size(head)
    return stated is not None and data.size < stated - _SLACK_BYTES


def _stated_size(head: bytes) -> int | None:
    """The file's size in bytes according to its header."""
    magic = head[:4]
    if magic in (b"RIFF", b"RIFX", b"FORM"):
        length = int.from_bytes(head[4:8], "little" if magic == b"RIFF" else "big")
        return None if any(length in lengths for lengths in _PLACEHOLDER_LENGTHS) else length + 8
    if offset := _LONG_LENGTH_AT.get(magic):
        length = int.from_bytes(head[offset : offset + 8], "little")
        return length if 0 < length < 1 << 62 else None
    xing = _XING.search(head)
    return int.from_bytes(xing[1], "big") if xing else None


def _has_broken_fragments(data: ByteSource) -> bool:
    """A fragmented MP4 states no length, and FFmpeg stops quietly at the first box that it cannot follow."""
    offset, fragmented = 0, False
    while offset + 8 <= data.size:
        box = data.peek(offset, 16)
        size, kind = int.from_bytes(box[:4], "big"), box[4:8]
        size = {0: data.size - offset, 1: int.from_bytes(box[8:], "big")}.get(size, size)
        if size < 8 or not kind.strip().isalnum():
            return fragmented
        fragmented |= kind == b"moof"
        offset += size
    return fragmented and offset > data.size


def _ends_inside_page(tail: bytes) -> bool:
    """RFC 3533: a page's header ends with the number of its segments, and their sizes follow."""
    page = tail[max(0, tail.rfind(b"OggS\0")) :]
    if len(page) < _OGG_HEADER_BYTES:
        return True
    body = _OGG_HEADER_BYTES + page[_OGG_HEADER_BYTES - 1]
    size = body + sum(page[_OGG_HEADER_BYTES:body])
    return len(page) < size or (len(page) > size and b"OggS".startswith(page[size:]))
