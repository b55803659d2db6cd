"""The figures of docs/server.md and docs/live.md, each from a real `diglot serve`.

python -m benchmarks.server [PART...]
"""

import io
import itertools
import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.parts import run_parts
from benchmarks.runs import sentence_spans
from benchmarks.serving import Server, pcm, pieces_of
from benchmarks.shows import Show, corpus, read_table, samples_of
from benchmarks.transcribe import show_named
from diglot import Segment, Transcript, evaluation, read_transcript
from diglot.audio import SAMPLE_RATE

SHOWS = "news-ca-es", "panel-es-pt-it-fr", "call-zh-en-ru", "one-voice-en-es", "talk-en"
PIECE_S = 0.1


def _wav(samples: np.ndarray) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, samples, SAMPLE_RATE, format="WAV")
    return file.getvalue()


def _clips(count: int) -> list[np.ndarray]:
    rows = [row for row in read_table(corpus() / "languages.tsv") if row["split"] == "test"]
    chosen = random.Random(0).sample([row for row in rows if row["language"] in ("en", "es", "fr")], count)
    return [samples_of(corpus() / row["path"]) for row in chosen]


def _megabytes(server: Server) -> int:
    return round(server.metric("process_resident_memory_bytes") / 1e6)


def live_latency(folder: Path, trials=((SHOWS[1:2], 55), (SHOWS[:3], 110))) -> None:
    """From the end of each reference sentence to the last final with a word in it. Streams start apart."""

    def stream(show: Show, seconds: int, delay: float) -> tuple[list[float], list[dict]]:
        pieces = pieces_of(
            pcm(samples_of(show.audio)[: seconds * SAMPLE_RATE]), round(2 * SAMPLE_RATE * PIECE_S)
        )
        time.sleep(delay)
        events = server.caption(pieces, PIECE_S, languages=show.languages)
        finals = [event for event in events if event["type"] == "final"]
        delays = []
        for start, end in sentence_spans(show):
            own = [
                f["at"] for f in finals if any(start <= (w["start"] + w["end"]) / 2 < end for w in f["words"])
            ]
            delays += [max(own) - end] if own and end < seconds - 1 else []
        return delays, events

    with Server(folder, "--model", "small") as server, ThreadPoolExecutor(3) as pool:
        for names, seconds in trials:
            before = server.metric("process_cpu_seconds_total")
            runs = list(pool.map(stream, map(show_named, names), itertools.repeat(seconds), (0, 0.7, 1.4)))
            cores = (server.metric("process_cpu_seconds_total") - before) / seconds
            rows = {name: delays for name, (delays, _) in zip(names, runs, strict=True)}
            for name, delays in (rows | {"all": np.concatenate(list(rows.values()))}).items():
                median, late = np.percentile(delays, (50, 95))
                print(
                    f"{len(names)} at once, {name}: {len(delays)} sentences, {median:.2f} s, p95 {late:.2f} s"
                )
            kinds = [event["type"] for _, events in runs for event in events]
            print(
                {kind: kinds.count(kind) for kind in ("provisional", "final", "behind")}, f"{cores:.2f} cores"
            )


def live_errors(folder: Path, seconds: int = 150) -> None:
    """On each show's first sentences. The finals do not depend on the pace, so the sound is sent at once."""

    def transcript(segments: list[dict]) -> Transcript:
        return Transcript(tuple(Segment(s["start"], s["end"], s["text"], s["language"]) for s in segments))

    pairs = {"file": {}, "live": {}}
    with Server(folder, "--model", "small") as server:
        for show in map(show_named, SHOWS):
            spoken = tuple(each for each in read_transcript(show.reference).segments if each.end < seconds)
            sound, asked = (
                samples_of(show.audio)[: round(spoken[-1].end * SAMPLE_RATE)],
                {"languages": show.languages},
            )
            file = server.transcribe(_wav(sound), response_format="verbose_json", **asked).json()["segments"]
            events = server.caption(pieces_of(pcm(sound), 32_000), provisional=False, **asked)
            for kind, found in zip(pairs, (file, [e for e in events if e["type"] == "final"]), strict=True):
                pairs[kind][show.name] = Transcript(spoken), transcript(found)
    results = [
        evaluation.evaluate_all(each, evaluation.Options(ignore_accents=True)) for each in pairs.values()
    ]
    for kind, result in zip(pairs, results, strict=True):
        rates = {name: round(100 * errors.words.rate, 1) for name, errors in result.by_recording.items()}
        print(kind, rates, f"all {result.words.reference} words: {result.words.rate:.1%}")
    print("live less file:", evaluation.compare(*results[::-1]).words)


def load(folder: Path) -> None:
    """Each client sends its next clip when the last is answered. Every row does the same clips."""
    clips = _clips(16)
    seconds = sum(map(len, clips)) / SAMPLE_RATE

    def ask(clip: np.ndarray) -> float:
        start = time.perf_counter()
        server.transcribe(_wav(clip)).raise_for_status()
        return time.perf_counter() - start

    with Server(folder, "--model", "small") as server:
        ask(clips[0])
        for clients in (1, 4, 8, 16):
            start, batches = time.perf_counter(), server.metric("diglot_batch_windows_count")
            with ThreadPoolExecutor(clients) as pool:
                median, late = np.percentile(list(pool.map(ask, clips)), (50, 95))
            speed = seconds / (time.perf_counter() - start)
            batches = server.metric("diglot_batch_windows_count") - batches
            print(
                f"{clients} clients: {median:.2f} s, p95 {late:.2f} s, "
                f"{speed:.1f}x real time, {batches:.0f} batches"
            )
        long = {"files": {"file": show_named("talk-en").audio.read_bytes()}, "data": {"language": "en"}}
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(server.http.post, "/v1/audio/transcriptions", **long)
            time.sleep(2)
            beside = [ask(clip) for clip in itertools.takewhile(lambda _: not running.done(), clips[:5])]
        print(f"beside a long request: {np.round(beside, 2)} s")


def soak(folder: Path) -> None:
    """With `tiny`: eight clients, of whom most misbehave."""
    clips = [_wav(clip) for clip in _clips(20)]
    long = _wav(samples_of(show_named("talk-en").audio)[: 40 * SAMPLE_RATE])

    def leave_while_sending(rng: random.Random) -> None:
        head = "POST /v1/audio/transcriptions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999\r\n"
        head += "Content-Type: multipart/form-data; boundary=x\r\n\r\n--x\r\n"
        head += 'Content-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(head.encode() + long)

    def leave_while_waiting(rng: random.Random) -> None:
        with server.http.stream("POST", "/v1/audio/transcriptions", files={"file": long}, data={"stream": 1}):
            time.sleep(rng.random() / 10)

    def leave_a_stream(rng: random.Random) -> None:
        with server.socket() as live:
            live.send(rng.choice(clips))

    def send_damage(rng: random.Random) -> None:
        content = rng.choice([rng.randbytes(2000), rng.choice(clips)[: rng.randrange(60)], b"#EXTM3U\n"])
        assert server.transcribe(content).status_code in (200, 400)

    def behave(rng: random.Random) -> None:
        index = rng.randrange(len(clips))
        answer = server.transcribe(clips[index], response_format="verbose_json").json()
        assert answers.setdefault(index, answer) == answer

    def act(seed: int) -> None:
        kinds = [leave_while_sending, leave_while_waiting, leave_a_stream, send_damage, send_damage, behave]
        kinds[seed % len(kinds)](random.Random(seed))

    answers = {}
    with Server(folder, "--model", "tiny", "--max-streams", 32) as server, ThreadPoolExecutor(8) as pool:
        for first in range(0, 600, 150):
            list(pool.map(act, range(first, first + 150)))
            while server.metric("diglot_requests_in_flight") + server.metric("diglot_live_streams"):
                time.sleep(0.1)
            threads = len(list(Path(f"/proc/{server.process.pid}/task").iterdir()))
            files, faults = (
                server.metric("process_open_fds"),
                server.log.count('  File "'),
            )
            print(
                f"{first + 150} calls: {_megabytes(server)} MB, {files:.0f} files, "
                f"{threads} threads, {faults} lines of traceback"
            )


def live_memory(folder: Path) -> None:
    """With `tiny`, as fast as it goes: three hours, with a sentence every half minute over faint noise."""
    clips, rng = itertools.cycle(_clips(40)), np.random.default_rng(0)

    def sound():
        for half_minute in range(1, 361):
            samples, clip = rng.normal(0, 1e-4, 30 * SAMPLE_RATE), next(clips)
            samples[: len(clip)] += clip
            yield pcm(samples)
            if half_minute % 60 == 0:
                print(f"{half_minute // 2} minutes: {_megabytes(server)} MB", flush=True)

    with Server(folder, "--model", "tiny") as server:
        events = server.caption(sound())
        print(
            f"at the end: {_megabytes(server)} MB, {sum(event['type'] == 'final' for event in events)} finals"
        )


if __name__ == "__main__":
    run_parts(__doc__, [live_latency, live_errors, load, soak, live_memory])
