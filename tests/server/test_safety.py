"""Who may ask, and for how much."""

import json
import random
import socket
from contextlib import contextmanager

import httpx
import numpy as np
import pytest
from serving import eventually, wav
from speech import WEATHER, diglot, say, silence
from websockets.exceptions import InvalidStatus

from benchmarks.serving import END, Server, pcm
from diglot.errors import OptionError
from diglot.server.errors import explain
from diglot.server.settings import Settings
from diglot.server.uploads import plain_name

KEY = "a-key-for-the-tests"
LIMITS = "--max-upload-mb 1 --max-duration 8 --max-stream-duration 8 --max-requests 2 --max-streams 1"
PART = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.wav"\r\n\r\n'
FORM = {"Content-Type": "multipart/form-data; boundary=x"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    options = "--model", "tiny", "--allow-host", "captions.test", *LIMITS.split()
    with Server(tmp_path_factory.mktemp("guarded"), *options, key=KEY) as running:
        yield running


@pytest.fixture
def stranger(guarded):
    with httpx.Client(base_url=guarded.url, trust_env=False) as client:
        yield client


@contextmanager
def begun_upload(server, length):
    """A request that has sent only its opening."""
    headers = {"Host": "localhost", "Content-Length": length, **FORM, **server.headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"POST /v1/audio/transcriptions HTTP/1.1\r\n{head}\r\n".encode() + PART)
        yield connection


def refusal(server, **arguments):
    with pytest.raises(InvalidStatus) as raised, server.socket(**arguments):
        pass
    return raised.value.response


@pytest.mark.parametrize(
    "given", [{"host": "0.0.0.0"}, {"host": ""}, {"host": "::"}, {"allowed_hosts": ("a.test",)}]
)
def test_other_addresses_need_a_key(tmp_path, given):
    with pytest.raises(OptionError, match="needs a key"):
        Settings(tmp_path, **given)
    assert KEY not in repr(Settings(tmp_path, api_key=KEY, **given))


def test_a_second_server_leaves_the_first_ones_jobs_alone(guarded):
    result = diglot("serve", "--port", 0, "--data-dir", guarded.data, "--model", "tiny")

    assert (result.returncode, "another server keeps its jobs there" in result.stderr) == (1, True)


def test_the_key_guards_every_route_but_health(guarded, stranger):
    paths = guarded.http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths.keys() - {"/health"} for method in paths[path]]
    routes += [("GET", path) for path in ("/", "/docs", "/openapi.json", "/page/script.js")]

    assert len(routes) > 20
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        assert {stranger.request(*route, headers=headers).status_code for route in routes} == {401}
        assert refusal(guarded, headers=headers).status_code == 401
    assert stranger.get("/health").json() == {"status": "ok"}


def test_signing_in_gives_the_page_a_cookie_that_is_not_the_key(guarded, stranger):
    assert stranger.post("/session", data={"key": "wrong"}).status_code == 401
    cookie = stranger.post("/session", data={"key": KEY}).headers["set-cookie"]

    assert KEY not in cookie
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert stranger.get("/jobs").json() == []
    with guarded.socket(headers={"Cookie": cookie.partition(";")[0]}) as live:
        assert json.loads(live.recv())["type"] == "ready"
    eventually(lambda: guarded.metric("diglot_live_streams") == 0)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.test"},
        {"Host": "localhost.elsewhere.test", "Origin": "http://localhost.elsewhere.test"},
        {"Origin": "https://elsewhere.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(server, headers):
    assert server.http.post("/learning", headers=headers).status_code == 403
    assert server.http.get("/jobs", headers=headers).status_code == 403
    if "Host" not in headers:
        assert refusal(server, headers=headers).status_code == 403


def test_our_own_names_are_served(server, guarded):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    proxied = {"Host": "captions.test", "Origin": "https://captions.test"}

    assert server.http.get("/jobs", headers={"Origin": server.url}).status_code == 200
    assert server.http.get("/", headers=link).status_code == 200
    assert guarded.http.get("/jobs", headers=proxied).status_code == 200


def test_a_request_cannot_name_a_file(server, tmp_path):
    (tmp_path / "private.wav").write_bytes(wav(say(WEATHER)))
    path = str(tmp_path / "private.wav")

    as_text = server.http.post("/v1/audio/transcriptions", files={"file": (None, path)})
    as_name = server.transcribe(b"not sound at all", path)

    assert as_text.json()["error"]["message"].startswith("send the audio itself")
    assert as_name.json()["error"]["message"].startswith("private.wav: this is text")


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("../../a.wav", "a.wav"),
        ("C:\\x\\a.wav", "a.wav"),
        ("..", "recording"),
        ("a\r\n\0.wav", "a___.wav"),
        ("é" * 300 + ".ul", "é" * 78 + ".ul"),
    ],
)
def test_names_of_uploads(given, kept):
    assert plain_name(given) == kept


def test_a_large_upload_is_refused_before_it_has_been_sent(guarded):
    with begun_upload(guarded, 10**10) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    unstated = guarded.http.post("/jobs", headers=FORM, content=iter([PART, *[bytes(100_000)] * 30]))

    assert (unstated.status_code, unstated.json()["error"]["code"]) == (413, "file_too_large")
    assert guarded.http.post("/jobs/a/turns/1/split", json="x" * 2**20).status_code == 413


def test_long_audio_is_refused_whatever_its_header_says(guarded):
    stated = wav(silence(20), format="FLAC")
    unstated = stated[:21] + bytes([stated[21] & 0xF0, 0, 0, 0, 0]) + stated[26:]  # the count of samples

    for content in (stated, unstated):
        assert guarded.transcribe(content).json()["error"]["code"] == "audio_too_long"
    assert guarded.transcribe(wav(silence(8))).json()["text"] == ""
    assert "limit is 8" in guarded.transcribe(wav(np.zeros((800, 9)))).json()["error"]["message"]


def test_a_full_queue_says_when_to_retry_and_frees_the_places_of_those_who_leave(guarded):
    with begun_upload(guarded, 5000), begun_upload(guarded, 5000):
        eventually(lambda: guarded.metric("diglot_requests_in_flight") == 2)
        full = guarded.transcribe(wav(silence(1)))

    assert (full.status_code, full.headers["retry-after"]) == (429, "5")
    eventually(lambda: guarded.metric("diglot_requests_in_flight") == 0)


def test_limits_of_streams(guarded):
    with guarded.socket(language="en") as live:
        full = refusal(guarded)
        live.send(pcm(np.concatenate([silence(4), say(WEATHER), silence(2)])))
        *_, final, done = map(json.loads, live)

    assert (full.status_code, full.headers["retry-after"]) == (429, "5")
    assert "tomorrow" in final["text"]
    assert done["reason"] == "limit"


def test_broken_uploads_never_get_a_500(server):
    rng, sound = random.Random(0), np.random.default_rng(0).normal(0, 0.01, 4000)
    whole = [wav(sound, format=format) for format in ("WAV", "FLAC", "OGG", "AIFF", "MP3")]
    cut = [content[: rng.randrange(120)] for content in whole * 2]
    scrambled = [
        content[:at] + rng.randbytes(12) + content[at + 12 :] for content in whole for at in (8, 20, 40)
    ]
    forms = [b"", PART, PART + b"x\r\n--x", b"--x\r\nno header\r\n\r\n\r\n--x--", rng.randbytes(99)]

    statuses = {server.transcribe(content, language="en").status_code for content in cut + scrambled}
    statuses |= {server.http.post("/jobs", headers=FORM, content=form).status_code for form in forms}

    assert {400} <= statuses <= {200, 400, 413}


def test_the_log_and_the_metrics_hold_no_text(server, caplog):
    assert "windy" in server.transcribe(wav(say(WEATHER)), "windy.wav", prompt="windy", language="en").text
    with server.socket(keywords="windy", prompt="windy") as live:
        live.send(END)
        list(live)
    server.http.get("/jobs/windy?windy")
    explain(KeyError("windy"))

    assert "POST /v1/audio/transcriptions 200" in server.log
    assert "KeyError" in caplog.text
    assert "windy" not in server.log + server.http.get("/metrics").text + caplog.text
