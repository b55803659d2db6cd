"""Opening a container without letting it open anything else, and choosing its audio track."""

import re
from pathlib import PurePath

import av
from av.container import InputContainer
from av.stream import Discard, Disposition

from diglot.audio.headers import has_audio_header, wav_length_is_unreliable
from diglot.audio.options import (
    CODED_RAW_FORMATS,
    MAX_CHANNELS,
    RAW_EXTENSIONS,
    SAMPLE_RATES,
    AudioOptions,
    parse_raw_format,
)
from diglot.audio.sources import ByteSource, is_mp4, unreadable
from diglot.errors import AudioError

# Only formats that hold their own audio. This leaves out playlists, and the many game and headerless
# formats whose weak signatures would turn arbitrary bytes into noise.
_DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,dv,eac3,flac,flv,ilbc,ircam,live_flv,loas,matroska,mov,"
    "mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,qcp,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wtv,wv,xwma"
)
_PLAYLIST = re.compile(rb"#EXTM3U|ffconcat|\[playlist\]|^v=0\s|<MPD|<asx|<playlist", re.IGNORECASE)
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff[\xe0-\xef\xdb]|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*", re.DOTALL)
_NEVER_IN_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1a\x7f\xff]")


def open_container(data: ByteSource, name: str, options: AudioOptions) -> InputContainer:
    """FFmpeg sees no path and may use no protocol, so it can read `data` and nothing else."""
    raw_format = _raw_format(data, name, options)
    demuxer, settings = None, {"format_whitelist": _DEMUXERS}
    if raw_format is not None:
        demuxer, settings = _raw_settings(raw_format, options)
    elif wav_length_is_unreliable(data):
        settings["ignore_length"] = "1"
    try:
        return av.open(
            data,
            "r",
            format=demuxer,
            container_options={"protocol_whitelist": "none", **settings},
        )
    except av.FFmpegError as error:
        raise not_media(data, name) from error


def not_media(data: ByteSource, name: str) -> AudioError:
    """The error for bytes from which no audio comes, naming what they seem to be."""
    data.raise_interruption()
    if data.failure is not None:
        return unreadable(name, data.failure)
    head = data.head
    if is_mp4(head):
        cause = "the MP4 index is missing or damaged; the recording or its download was probably cut short"
    elif _IMAGE.match(head):
        cause = "this is an image, not audio or video"
    elif has_audio_header(head):
        cause = "the file is damaged or cut short before any audio"
    elif _PLAYLIST.search(head):
        cause = "this is a playlist, which diglot does not follow; give the media files themselves"
    elif _is_text(head):
        cause = "this is text, not audio or video"
    else:
        cause = (
            "not a known audio or video format; if it is audio without a header, "
            "name its encoding, such as --raw-format mulaw"
        )
    return AudioError(f"{name}: {cause}")


def choose_track(container: InputContainer, name: str, track: int | None) -> av.AudioStream:
    """Return the numbered track, or the one that a player would pick, and have the rest skipped."""
    tracks = container.streams.audio
    if not tracks:
        raise AudioError(f"{name}: the {'video' if container.streams.video else 'file'} has no audio track")
    if track is None:
        # A broadcast may announce a track that it never sends.
        stream = max(tracks, key=lambda s: (_has_sound(s), bool(s.disposition & Disposition.default)))
    elif track <= len(tracks):
        stream = tracks[track - 1]
    else:
        listing = ", ".join(f"{number} ({_describe(s)})" for number, s in enumerate(tracks, 1))
        raise AudioError(f"{name}: there is no audio track {track}; the file has {listing}")
    if stream.cctx is None:
        raise AudioError(f"{name}: the audio is in a codec that diglot cannot decode")
    decoder = stream.cctx
    if _has_sound(stream) and not is_plausible(decoder.sample_rate, decoder.layout):
        raise AudioError(
            f"{name}: the audio has {decoder.layout.nb_channels} channels at {decoder.sample_rate} Hz; "
            f"diglot reads up to {MAX_CHANNELS} channels at {SAMPLE_RATES[0]} to {SAMPLE_RATES[-1]} Hz"
        )
    for other in container.streams:
        if other.index != stream.index:
            other.discard = Discard.all
    return stream


def is_plausible(sample_rate: int, layout: av.AudioLayout) -> bool:
    return sample_rate in SAMPLE_RATES and 0 < layout.nb_channels <= MAX_CHANNELS


def _is_text(head: bytes) -> bool:
    """Quiet A-law has no control characters either, but it has no spaces, and its silence is UUUU."""
    return not _NEVER_IN_TEXT.search(head) and (b" " in head or (head.isascii() and b"UUUU" not in head))


def _has_sound(stream: av.AudioStream) -> bool:
    return stream.cctx is not None and bool(stream.cctx.sample_rate)


def _describe(stream: av.AudioStream) -> str:
    codec = (
        f"{stream.cctx.codec.canonical_name} {stream.cctx.layout.name}"
        if _has_sound(stream)
        else "unreadable"
    )
    labels = [stream.language, stream.metadata.get("title"), codec]
    return ", ".join(
        label if label.isprintable() else repr(label) for label in labels if label and label != "und"
    )


def _raw_format(data: ByteSource, name: str, options: AudioOptions) -> str | None:
    """A header outranks the option and the extension, so that one call can read files of both kinds."""
    if has_audio_header(data.head):
        return None
    extension = PurePath(name).suffix.lower()
    return options.raw_format or (
        extension if extension in RAW_EXTENSIONS and not _is_text(data.head) else None
    )


def _raw_settings(raw_format: str, options: AudioOptions) -> tuple[str, dict[str, str]]:
    demuxer, usual_rate = parse_raw_format(raw_format)
    settings = {"sample_rate": str(int(options.sample_rate or usual_rate))}
    if demuxer not in CODED_RAW_FORMATS:
        settings["ch_layout"] = f"{options.raw_channels} channels"
    return demuxer, settings
