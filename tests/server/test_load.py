"""Several clients at once, clients that leave, and a server that is stopped."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from serving import add_job, eventually, finished, two_sentences, wav
from speech import MUSEUM, SCHOOL, WEATHER, say, silence
from websockets.exceptions import ConnectionClosed

from benchmarks.serving import Server, pcm, pieces_of

ROUTE = "/v1/audio/transcriptions"


def test_clients_at_once_get_what_each_gets_alone(server):
    asked = [
        (wav(say(WEATHER)), {"language": "en"}),
        (wav(say(WEATHER)), {"language": "en", "keywords[]": "Norrth"}),
        (wav(say(SCHOOL, "es")), {"languages[]": ["es", "en"]}),
        (wav(say(MUSEUM)), {"language": "en", "prompt": "OUR MUSEUM"}),
    ]

    def ask(request):
        return server.transcribe(request[0], response_format="verbose_json", **request[1]).json()["segments"]

    with ThreadPoolExecutor(len(asked)) as pool:
        assert list(pool.map(ask, asked)) == list(map(ask, asked))


def test_a_short_request_overtakes_a_long_one_whose_client_then_leaves(server):
    before = server.metric("diglot_audio_seconds_total")
    long = {"file": ("long.wav", wav(np.tile(two_sentences(), 100)))}

    with server.http.stream("POST", ROUTE, files=long, data={"language": "en", "stream": "true"}) as response:
        assert response.status_code == 200
        assert server.transcribe(wav(say(MUSEUM)), language="en").json()["text"] == MUSEUM
        assert server.metric("diglot_requests_in_flight") >= 1

    eventually(lambda: server.metric("diglot_requests_in_flight") == 0)
    assert server.metric("diglot_cancelled_total", kind="request") >= 1
    assert server.metric("diglot_audio_seconds_total") - before < 10


def test_a_stream_gives_finals_before_it_ends_and_is_dropped_with_its_client(server):
    with server.socket(languages="en,es") as live:
        for piece in pieces_of(pcm(np.concatenate([say(WEATHER), silence(1)])), 641):
            live.send(piece)
        events = map(json.loads, live)
        assert next(events) == {"type": "ready", "model": "base"}
        final = next(event for event in events if event["type"] == "final")

    assert "will be cold" in final["text"] and final["language"] == "en"
    eventually(lambda: server.metric("diglot_live_streams") == 0)


@pytest.mark.parametrize(
    ("query", "message", "cause"),
    [
        ({"raw_format": "mp3"}, b"", "unknown raw format"),
        ({"sample_rate": "x"}, b"", "sample_rate"),
        ({}, "hi", "binary"),
    ],
)
def test_a_stream_is_told_what_is_wrong(server, query, message, cause):
    events = []
    with server.socket(**query) as live, pytest.raises(ConnectionClosed) as closed:
        if message:
            live.send(message)
        events.extend(map(json.loads, live))

    assert closed.value.rcvd.code == 1008
    assert cause in events[-1]["error"]["message"]


def test_sigterm_finishes_requests_and_streams_and_a_kill_keeps_jobs(tmp_path):
    sound, asked = two_sentences(), {"language": "en"}
    with Server(tmp_path, "--model", "tiny") as first, first.socket(**asked) as live:
        live.send(pcm(sound[:-16_000]))
        assert any(json.loads(text)["type"] == "final" for text in live)
        job = add_job(first, wav(np.tile(sound, 3)), **asked)
        with first.http.stream(
            "POST", ROUTE, files={"file": wav(sound)}, data=asked | {"stream": 1}
        ) as answer:
            first.process.send_signal(signal.SIGTERM)
            assert "transcript.text.done" in answer.read().decode()
        *_, final, done = map(json.loads, live)
        assert first.process.wait() == 0
    assert ("museum" in final["text"], done["reason"]) == (True, "shutdown")

    with Server(tmp_path, "--model", "tiny") as second, second.socket(keep="talk", **asked) as live:
        turns = finished(second, job)["turns"]
        second.http.patch(f"{job}/turns/{turns[0]['id']}", json={"text": "Corrected."})
        recording = f"/jobs/{json.loads(live.recv())['job']}"
        live.send(pcm(sound))
        assert any("museum" in text and '"final"' in text for text in live)
        second.process.kill()

    with Server(tmp_path, "--model", "tiny") as third:
        assert [turn["text"] for turn in finished(third, job)["turns"]] == [
            "Corrected.",
            *(t["text"] for t in turns[1:]),
        ]
        assert finished(third, recording)["turns"][-1]["text"].endswith("every day of the week.")
    assert " ".join(turn["text"] for turn in turns).count("museum") == 3
