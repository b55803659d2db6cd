"""A real `diglot serve`, and a client of its live captions."""

import json
import re
import subprocess
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlencode

import httpx
import numpy as np
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from benchmarks.runs import DIGLOT

END = json.dumps({"type": "end"})


class Server:
    """On a free port of loopback, with its data and its log in `folder`."""

    def __init__(self, folder: Path, *options, key: str | None = None, port: int = 0) -> None:
        self.data, self._log = folder / "data", folder / "server.log"
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        command = [DIGLOT, "serve", "--port", port, "--data-dir", self.data, *options]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*map(str, command), *(["--api-key", key] if key else [])], stderr=log
            )
        while not (found := re.search(r"listening on (http://.*:(\d+))\n", self.log)):
            if self.process.poll() is not None:
                raise RuntimeError(self.log)
            time.sleep(0.05)
        self.url, self.port = found[1], int(found[2])
        self.http = httpx.Client(base_url=self.url, headers=self.headers, timeout=600, trust_env=False)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.http.close()
        self.process.kill()
        self.process.wait()

    @property
    def log(self) -> str:
        return self._log.read_text()

    def transcribe(self, content: bytes, name: str = "clip.wav", **fields) -> httpx.Response:
        return self.http.post("/v1/audio/transcriptions", files={"file": (name, content)}, data=fields)

    def metric(self, name: str, **labels) -> float:
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    def socket(self, headers=None, **query):
        address = f"{self.url.replace('http', 'ws')}/v1/audio/live?{urlencode(query, doseq=True)}"
        headers = self.headers if headers is None else headers
        return connect(address, additional_headers=headers, proxy=None, ping_interval=None, max_queue=None)

    def caption(self, pieces: Iterable[bytes], piece_s: float = 0.0, **query) -> list[dict]:
        """All events, each with the seconds from the start `at` which it came. Pieces last `piece_s`."""
        with self.socket(**query) as socket:
            events, began = [json.loads(socket.recv())], time.perf_counter()

            def send():
                for number, piece in enumerate(pieces, 1):
                    time.sleep(max(0, began + number * piece_s - time.perf_counter()))
                    socket.send(piece)
                socket.send(END)

            threading.Thread(target=send, daemon=True).start()
            return events + [json.loads(text) | {"at": time.perf_counter() - began} for text in socket]


def pcm(samples: np.ndarray) -> bytes:
    return (samples.clip(-1, 1) * 32767).astype("<i2").tobytes()


def pieces_of(content: bytes, size: int) -> list[bytes]:
    return [content[first : first + size] for first in range(0, len(content), size)]
