"""Builders of test recordings, and ways to look at what was read. They need the ffmpeg and sox commands."""

import io
import subprocess
from pathlib import Path

import numpy as np
from scipy.signal import correlate, hilbert

from diglot.audio import SAMPLE_RATE, AudioOptions, open_audio

VIDEO = "-f lavfi -i color=size=32x32:rate=5"


def tune(seconds, rate=SAMPLE_RATE, start=0.0, seed=0):
    """Eight notes a second that never repeat, so any excerpt shows where it came from, at any rate."""
    time = start + np.arange(round(seconds * rate)) / rate
    note, phase = np.divmod(time * 8, 1)
    pitches = np.random.default_rng(seed).uniform(300, 1200, int(note[-1]) + 1)
    notes = np.sin(2 * np.pi * pitches[note.astype(int)] * phase / 8) * np.sin(np.pi * phase) ** 2
    return (0.4 * notes).astype(np.float32)


def voice(seconds, seed=0, pitch=120):
    """A sentence's worth of vowel-like syllables at 16 kHz: harmonics that glide under moving formants."""
    rng = np.random.default_rng(seed)
    syllables, length = [], round(seconds * SAMPLE_RATE)
    while sum(map(len, syllables)) < length:
        count = rng.integers(2200, 4200)
        f0 = pitch * rng.uniform(0.8, 1.25) * np.linspace(1, rng.uniform(0.85, 1.15), count)
        harmonics = np.arange(1, int(3600 / f0.max()))[:, None]
        formants = rng.uniform([300, 900, 2200], [850, 2200, 3200])
        gains = (1 / (1 + ((harmonics * f0.mean() - formants) / 120) ** 2)) @ [1, 0.5, 0.2]
        phases = harmonics * np.cumsum(f0) * 2 * np.pi / SAMPLE_RATE + rng.uniform(0, 7, harmonics.shape)
        syllables.append(gains @ np.sin(phases.astype(np.float32)) * np.hanning(count) ** 0.7)
    sound = np.concatenate(syllables)[:length]
    return (0.05 * sound / sound.std()).astype(np.float32)


def place(seconds, *clips):
    """A track of `seconds` with each (time, samples) added in."""
    track = np.zeros(round(seconds * SAMPLE_RATE), np.float32)
    for time, samples in clips:
        room = track[round(time * SAMPLE_RATE) :][: len(samples)]
        room += samples[: len(room)]
    return track


def ffmpeg(arguments, *more, stdin=b""):
    """Run ffmpeg with a string of arguments, then paths or the like, and return its standard output."""
    command = ["ffmpeg", "-v", "error", "-y", *arguments.split(), *map(str, more)]
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def encode(path, samples, arguments="", rate=SAMPLE_RATE):
    """Write samples, shaped [n] or [channels, n], in the format of the extension. Returns the path."""
    rows = np.atleast_2d(samples).astype("<f4")
    ffmpeg(f"-f f32le -ar {rate} -ac {len(rows)} -i - {arguments}", f"file:{path}", stdin=rows.T.tobytes())
    return Path(path)


def encode_piped(samples, arguments, rate=SAMPLE_RATE):
    """The bytes that ffmpeg writes to a pipe, where it cannot go back to fill in a length."""
    rows = np.atleast_2d(samples).astype("<f4")
    return ffmpeg(f"-f f32le -ar {rate} -ac {len(rows)} -i - {arguments} -", stdin=rows.T.tobytes())


def encode_video(path, samples, arguments="", rate=SAMPLE_RATE):
    """Like `encode`, with a picture."""
    codec = "libvpx" if Path(path).suffix == ".webm" else "mpeg4"
    seconds = np.shape(samples)[-1] / rate
    return encode(path, samples, f"{VIDEO}:duration={seconds} -c:v {codec} {arguments}", rate)


def encode_with_sox(path, samples, arguments="", rate=SAMPLE_RATE):
    """Like `encode`, for what Debian's ffmpeg cannot write: AMR and NIST SPHERE."""
    rows = np.atleast_2d(samples).astype("<f4")
    command = f"sox -V1 -D -t f32 -r {rate} -c {len(rows)} - {arguments}".split()
    subprocess.run([*command, str(path)], input=rows.T.tobytes(), check=True)
    return Path(path)


def cut_short(path, fraction):
    """Keep the first `fraction` of a file's bytes."""
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * fraction)])
    return path


def overwrite(path, start, stop, zeros=False):
    """Replace the bytes between two fractions of a file's length with random ones, or zeros."""
    data = bytearray(path.read_bytes())
    first, last = int(len(data) * start), int(len(data) * stop)
    data[first:last] = bytes(last - first) if zeros else np.random.default_rng(0).bytes(last - first)
    path.write_bytes(data)
    return path


class Pipe(io.RawIOBase):
    """Bytes that cannot be sought in and arrive a few at a time, like standard input."""

    def __init__(self, data):
        self.source = io.BytesIO(data)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.source.readinto(memoryview(buffer)[:1500])


class Heard:
    """All of a recording: `lanes` is [lanes, n] from time 0, with zeros where no block lay."""

    def __init__(self, source, **options):
        with open_audio(source, AudioOptions(**options)) as recording:
            self.blocks = list(recording.blocks())
        self.duration, self.warnings = recording.duration, recording.warnings
        self.start, self.end = self.blocks[0].start, self.blocks[-1].end

    @property
    def lanes(self):
        lanes = np.zeros((len(self.blocks[0].samples), self.blocks[-1].stop), np.float32)
        for block in self.blocks:
            lanes[:, block.first : block.stop] = block.samples
        return lanes

    def excerpt(self, time, seconds):
        """The sum of the lanes from `time` on."""
        clips = []
        for block in self.blocks:
            skipped = max(0, round(time * SAMPLE_RATE) - block.first)
            clips.append((max(0, block.start - time), block.samples[:, skipped:].sum(axis=0)))
        return place(seconds, *clips)

    def lateness(self, time, tune_time=None, seed=0):
        """Seconds by which the tune's second at `tune_time` comes later than `time`. Fails if absent."""
        wanted = tune(1, start=time if tune_time is None else tune_time, seed=seed)
        since = max(0, time - 1.5)
        around = self.excerpt(since, 4)
        match = np.abs(hilbert(correlate(around, wanted, mode="full", method="fft"))) / (wanted @ wanted)
        assert 0.6 < match.max() < 1.3, f"the tune is heard at {match.max():.2f} of its level near {time} s"
        return since + (np.argmax(match) - len(wanted) + 1) / SAMPLE_RATE - time
