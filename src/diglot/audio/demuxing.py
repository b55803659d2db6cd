"""The packets of one audio track, and what its container says about time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import av

from diglot.audio import ffmpeg_log
from diglot.audio.containers import choose_track, open_container
from diglot.audio.frame_streams import FRAME_STREAMS
from diglot.audio.options import AudioOptions
from diglot.audio.sources import ByteSource

_MOST_FAILED_READS = 100
_HARMLESS = "failed to create or replace stream"  # while measuring Ogg files that were joined end to end
_LOST_SYNC = ("Packet corrupt", "changing packet size")  # mere warnings, from MPEG streams
# Elsewhere stamps may restart or be guessed from the bit rate, so packets are counted up to the start.
_EXACT_SEEKERS = {"mov", "matroska", "flac"}
_PCM_SEEKERS = {"wav", "w64", "aiff", "au", "nistsphere"}
# FFmpeg takes these formats' length from whatever stamp comes last, so it proves nothing.
_NO_STATED_LENGTH = {"mpegts", "mpeg", "ogg"}


class Demuxer:
    """An open container. Times are seconds on a player's clock, which starts at 0.

    `stated_length` is what a header promises; `length` may be an estimate. `complained` is set when
    the demuxer reports damage, and is for the caller to clear.
    """

    def __init__(self, data: ByteSource, name: str, options: AudioOptions) -> None:
        with ffmpeg_log.listen() as messages:
            self._container = open_container(data, name, options)
        try:
            self.stream = choose_track(self._container, name, options.track)
        except BaseException:
            self.close()
            raise
        self._seekable = data.seekable()
        self._component = self._container.format.name
        self.format = self._component.partition(",")[0]
        self.tick = float(self.stream.time_base or 0)
        estimated = any("Estimating duration" in text for _, _, text in messages)
        self.complained = False
        self.take_note(messages)
        self._origin = self._find_origin()
        self.stated_length = None if estimated or self.format in _NO_STATED_LENGTH else self._track_length()
        self.length = self.stated_length or (self._container.duration or 0) / av.time_base or None
        self.packets = self._read()

    def close(self) -> None:
        self._container.close()

    def time_of(self, pts: int | None) -> float | None:
        """None also where FFmpeg makes stamps up: its guess goes wrong after damage or a change of rate."""
        return None if pts is None or self.format in FRAME_STREAMS else pts * self.tick - self._origin

    def take_note(self, messages: list[ffmpeg_log.Message]) -> None:
        """Look through FFmpeg's messages for signs of damage, and discard them."""
        for level, component, text in messages:
            lost_sync = self.format.startswith("mpeg") and text.startswith(_LOST_SYNC)
            error = level <= av.logging.ERROR and not text.startswith(_HARMLESS)
            self.complained |= component == self._component and (error or lost_sync)
        messages.clear()

    def can_seek(self) -> bool:
        pcm = self.format in _PCM_SEEKERS and self.stream.cctx.codec.name.startswith("pcm_")
        return self._seekable and (pcm or self.format in _EXACT_SEEKERS)

    def seek(self, time: float, latest: float) -> bool:
        """Aim for `time`. False unless audio follows from `latest` or earlier; the position is then lost."""
        with ffmpeg_log.listen():
            try:
                self._container.seek(int((self._origin + time) / self.tick), stream=self.stream)
            except (av.FFmpegError, OverflowError):
                return False
            first = next(self.packets, None)
        landed = self.time_of(first.pts) if first is not None and first.size else None
        if first is None or landed is None or landed > latest:
            return False
        self.packets = chain([first], self.packets)
        return True

    def _find_origin(self) -> float:
        first_stamp = (self._container.start_time or 0) / av.time_base
        lead_in = -0.5 < first_stamp < 0  # a codec's, which the decoder drops
        if self.format == "flac":  # frames are numbered from 0, except in a broadcast, which has no length
            opening_lost = first_stamp < (self.stream.duration or 0) * self.tick
        else:
            opening_lost = self.complained and self.format in ("ogg", "matroska") and 0 < first_stamp < 60
        return 0.0 if lead_in or opening_lost else first_stamp

    def _track_length(self) -> float | None:
        if self.stream.duration and self.format != "asf":  # ASF gives every track the longest one's
            return ((self.stream.start_time or 0) + self.stream.duration) * self.tick - self._origin
        if self._container.duration and len(self._container.streams) == 1:
            return self._container.duration / av.time_base - self._origin
        return None

    def _read(self) -> Iterator[av.Packet[av.AudioStream]]:
        """Ends with an empty packet, which flushes the decoder."""
        for _ in range(_MOST_FAILED_READS):
            try:
                yield from self._container.demux(self.stream)
            except av.FFmpegError:
                self.complained = True
            except IndexError:  # PyAV, at the end of a file in which a stream appeared midway
                return
            else:
                return
