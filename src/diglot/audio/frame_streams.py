"""Keeping time in MP3, AAC and the like: bare frames, with no stamps and only a short sync word."""

from __future__ import annotations

import av

from diglot.audio.timeline import Chunk

FRAME_STREAMS = {"mp3", "aac", "ac3", "eac3", "dts", "loas", "amr"}

_TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICS")
_FRAMES_TO_RESYNC = 3  # junk holds false sync words, but seldom several in a row that decode
# Layer III bit rates in kbit/s by the header's index, for MPEG-2 and for MPEG-1 (ISO 13818-3, 11172-3).
_MP3_KBITS = (
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)


class FrameClock:
    """Gives damaged bytes the time that they would have played for, and tags in mid-stream none."""

    def __init__(self, format_name: str) -> None:
        self._is_aac = format_name in ("aac", "loas")
        self._good_bytes, self._good_s, self._largest = 0, 0.0, 0
        self._frames_wanted = 0
        self._in_tag = False

    def can_count_undecoded(self, packet: av.Packet[av.AudioStream]) -> bool:
        """Not in the codec's lead-in, in junk, or in AAC, whose packets miss a change of rate."""
        settled = self._good_s > 0.5 and not self._frames_wanted
        return settled and packet.size <= self._largest and not self._is_aac

    def correct(self, packet: av.Packet[av.AudioStream], chunks: list[Chunk]) -> list[Chunk]:
        """The packet's chunks, or one without audio if it is part of junk."""
        failed = any(chunk.damaged for chunk in chunks)
        duration = sum(chunk.duration for chunk in chunks)
        if failed:
            if not self._frames_wanted:
                content = bytes(packet).lstrip(b"\0")
                self._in_tag = not content or content.startswith(_TAGS)
            self._frames_wanted = _FRAMES_TO_RESYNC
        elif self._frames_wanted:
            self._frames_wanted -= 1
        else:
            self._good_bytes += packet.size
            self._good_s += duration
            self._largest = max(self._largest, packet.size)
            return chunks
        if self._in_tag:
            duration = 0.0 if failed else duration
        elif self._good_bytes:
            duration = packet.size * self._good_s / self._good_bytes
        return [Chunk(None, duration, damaged=not self._in_tag)]


def is_amr_junk(packet: av.Packet[av.AudioStream]) -> bool:
    """Three bits of a frame's header are always 0 (RFC 4867). FFmpeg would play the frame all the same."""
    return bool(int.from_bytes(bytes(packet)[:1]) & 0x83)


def is_amr_pause(packet: av.Packet[av.AudioStream]) -> bool:
    """Phones send a pause as comfort noise or empty frames, which FFmpeg's decoders may reject."""
    return int.from_bytes(bytes(packet)[:1]) >> 3 in (8, 9, 14, 15)


def is_partial_mp3_frame(packet: av.Packet[av.AudioStream]) -> bool:
    """The decoder plays a frame that lacks its end without complaint."""
    header = bytes(packet)[:3]
    if len(header) < 3 or header[0] != 0xFF or header[1] & 0xE6 != 0xE2:
        return False
    bytes_per_s = _MP3_KBITS[header[1] >> 3 & 1][header[2] >> 4] * 125
    return packet.size < int((packet.duration or 0) * (packet.time_base or 0) * bytes_per_s)
