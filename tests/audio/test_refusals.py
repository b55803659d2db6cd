"""Input that is not a recording gets one line, and never makes diglot open anything else."""

import io
import socket

import av
import numpy as np
import pytest
from audio.media import VIDEO, Heard, Pipe, encode, encode_piped, ffmpeg, tune, voice

from diglot.audio import AudioOptions, open_audio
from diglot.errors import AudioError, OptionError


def refusal(source):
    with pytest.raises(AudioError) as caught:
        open_audio(source)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.mp4", "a.txt", "a"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        ("Bos días, ¿qué tal?\r\n".encode() * 200, "this is text"),
        (b"<html><body>404 Not Found</body></html>", "this is text"),
        (b"1\n00:00:01,000 --> 00:00:02,000\nHello\n", "this is text"),
        (np.random.default_rng(0).bytes(100_000), "not a known audio or video format"),
        (bytes(100_000), "not a known audio or video format"),
        (b"fLaC\0\0\0\x22\x10", "the file is damaged or cut short"),
    ],
    ids=["empty", "text", "html", "subtitles", "random", "zeros", "stub"],
)
def test_a_file_that_is_not_media(tmp_path, name, content, cause, capfd):
    (tmp_path / name).write_bytes(content)

    assert refusal(tmp_path / name).startswith(f"{tmp_path / name}: {cause}")
    assert refusal(Pipe(content)).startswith(f"audio stream: {cause}")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.gif"])
def test_an_image(tmp_path, name):
    ffmpeg(f"{VIDEO} -frames:v 1", tmp_path / name)

    assert "this is an image" in refusal(tmp_path / name)


def test_a_video_with_no_sound(tmp_path):
    ffmpeg(f"{VIDEO}:duration=1 -c:v mpeg4", tmp_path / "a.mp4")

    assert refusal(tmp_path / "a.mp4").endswith("the video has no audio track")


def test_a_header_with_no_samples(tmp_path):
    assert refusal(encode(tmp_path / "a.wav", np.zeros(0))).endswith("the audio track is empty")


def test_a_rate_beyond_the_limits(tmp_path):
    assert "at 10 Hz; diglot reads" in refusal(encode(tmp_path / "a.wav", tune(1), rate=10))


def test_what_cannot_be_opened(tmp_path):
    assert refusal(tmp_path / "a.wav") == f"{tmp_path / 'a.wav'}: no such file"
    assert "directory" in refusal(tmp_path)
    assert "null byte" in refusal("a\0.wav")
    assert "binary mode" in refusal(io.StringIO("RIFF"))
    assert "not bytes" in refusal(b"RIFF")


@pytest.mark.parametrize("muxer", ["mulaw", "alaw", "s16le", "gsm"])
@pytest.mark.parametrize("level", [0, 0.01, 1])
def test_headerless_audio_asks_for_its_format(muxer, level):
    data = encode_piped(level * voice(4), f"-ar 8000 -f {muxer}")

    assert "--raw-format" in refusal(io.BytesIO(data))


def test_ffmpegs_log_settings_are_left_as_they_were():
    before = av.logging.get_level(), av.logging.get_skip_repeated()
    refusal(io.BytesIO(bytes(100)))

    assert (av.logging.get_level(), av.logging.get_skip_repeated()) == before


class Listener:
    """A loopback port that shows whether anyone connected."""

    def __init__(self):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.socket.setblocking(False)
        self.port = self.socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/a.mp3"

    def was_called(self):
        try:
            self.socket.accept()[0].close()
        except BlockingIOError:
            return False
        return True


@pytest.fixture
def listener():
    listener = Listener()
    with listener.socket:
        yield listener


PLAYLISTS = {
    "m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST\n",
    "ffconcat": "ffconcat version 1.0\nfile '{target}'\n",
    "sdp": "v=0\no=- 0 0 IN IP4 127.0.0.1\ns=a\nc=IN IP4 127.0.0.1\nt=0 0\nm=audio {port} RTP/AVP 0\n",
    "mpd": (
        '<?xml version="1.0"?><MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static">'
        '<Period><AdaptationSet mimeType="audio/mp4"><Representation id="0" bandwidth="1">'
        "<BaseURL>{target}</BaseURL></Representation></AdaptationSet></Period></MPD>"
    ),
}


def test_the_listener_notices_an_unguarded_ffmpeg(listener, tmp_path):
    (tmp_path / "a.m3u8").write_text(PLAYLISTS["m3u8"].format(target=listener.url))
    with (tmp_path / "a.m3u8").open("rb") as file, pytest.raises(av.FFmpegError):
        av.open(file, timeout=0.3)

    assert listener.was_called()


@pytest.mark.parametrize("disguise", [None, "mp3"])
@pytest.mark.parametrize("kind", PLAYLISTS)
def test_a_playlist_opens_no_address_and_no_other_file(listener, tmp_path, monkeypatch, kind, disguise):
    monkeypatch.chdir(tmp_path)
    encode("private.mp3", tune(2))
    path = tmp_path / f"list.{disguise or kind}"
    for target in listener.url, "private.mp3":
        path.write_text(PLAYLISTS[kind].format(target=target, port=listener.port))
        with path.open("rb") as file:
            assert all("playlist" in refusal(source) for source in (path, file, Pipe(path.read_bytes())))

    assert not listener.was_called()


def test_a_path_is_never_an_address_or_a_protocol(listener, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encode("a.wav", tune(1))

    for name in listener.url, f"tcp://127.0.0.1:{listener.port}", "concat:a.wav|a.wav", "file:a.wav":
        assert refusal(name).startswith(f"{name}: no such file")
    assert not listener.was_called()


@pytest.mark.parametrize("name", ["call 12:30:05.wav", "concat:a.wav", "-ñ%03d?.wav", "latin-\udcf1.wav"])
def test_any_file_name_works(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    encode("plain.wav", tune(3)).rename(name)

    assert Heard(name).lateness(1) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": -1}, "start must be"),
        ({"start": float("nan")}, "start must be"),
        ({"start": 5, "end": 5}, "after the start"),
        ({"track": 0}, "counted from 1"),
        ({"channel_names": ("agent", " ")}, "name is empty"),
        ({"channel_names": "agent,customer"}, "tuple"),
        ({"raw_format": "mulow"}, "did you mean mulaw"),
        ({"raw_format": "concat"}, "unknown raw format"),
        ({"raw_format": "gsm", "raw_channels": 2}, "one channel"),
        ({"sample_rate": 8}, "whole number of Hz"),
        ({"raw_channels": 0}, "number of channels"),
    ],
)
def test_options_are_checked_when_made(options, message):
    with pytest.raises(OptionError, match=message):
        AudioOptions(**options)


@pytest.mark.parametrize("name", ["ULAW", "u-law", "µ-law", "μ-law", "PCMU", "pcm_mulaw", "G.711u", "mu_law"])
def test_the_usual_names_of_mulaw(name):
    # G.711 decodes the byte 0x80 to 32124.
    np.testing.assert_allclose(
        Heard(Pipe(b"\x80" * 8000), raw_format=name).lanes[0, 8000], 32124 / 32768, 1e-3
    )
