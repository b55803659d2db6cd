"""Small things that the tests of the server and of live audio share."""

import io
import time

import numpy as np
import soundfile
from speech import MUSEUM, WEATHER, say, silence


def wav(*parts, rate=16_000, format="WAV", subtype=None):
    file = io.BytesIO()
    soundfile.write(file, np.concatenate(parts), rate, subtype, format=format)
    return file.getvalue()


def two_sentences():
    return np.concatenate([silence(0.5), say(WEATHER), silence(1), say(MUSEUM), silence(1)])


def eventually(condition):
    """The first true value. The limit only ends a test that would hang."""
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def add_job(server, content, name="clip.wav", **fields):
    response = server.http.post("/jobs", files={"file": (name, content)}, data=fields)
    assert response.status_code == 202, response.text
    return f"/jobs/{response.json()['id']}"


def finished(server, path):
    return eventually(lambda: (job := server.http.get(path).json())["status"] in ("done", "failed") and job)
