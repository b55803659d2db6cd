"""Fits the shipped projection and calibration of voiceprints, on clips of no test split and no show."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, signal
from sklearn.linear_model import LogisticRegression

from benchmarks.shows import corpus, read_table
from diglot.audio import SAMPLE_RATE, open_audio
from diglot.audio.lines import Line
from diglot.audio.phrases import Cutter, speech_runs
from diglot.audio.speech import passages
from diglot.runtime import allowed_cores, open_session
from diglot.speakers import prints
from diglot.speakers.features import NETWORK, hear
from diglot.speakers.pieces import pieces_of, voiced_sound

# (channel, speed in percent). A voice at another speed counts as another speaker's.
VARIANTS = (
    *((channel, 100) for channel in ("clean", "room", "quiet line", "noisy line", "any line")),
    *((channel, speed) for channel in ("clean", "any line") for speed in (90, 110)),
)
LINES = {"quiet line": Line(band_hz=(60, 3900)), "noisy line": Line("gsm", snr_db=14)}
# Of each embedding: the channels across which a voice is to stay the same, and those that it is used on.
EMBEDDINGS = {
    "wide": (("clean", "room"), ("clean", "room")),
    "robust": (("clean", "quiet line", "noisy line", "any line"), ("quiet line", "noisy line", "any line")),
}
FOLDS = 3
_BLOCKS = (256, 512, 768, 1024, 1536)  # where one kind of feature ends and the next starts


@dataclass(frozen=True)
class Heard:
    rows: list[dict[str, str]]
    clip: np.ndarray  # of each piece, the number of its row
    seconds: np.ndarray
    breaks: np.ndarray
    features: dict[tuple[str, int], np.ndarray]  # [pieces, features] by variant

    @property
    def speaker(self) -> np.ndarray:
        """Of each piece."""
        return np.unique([row["speaker"] for row in self.rows], return_inverse=True)[1][self.clip]

    @property
    def fold(self) -> np.ndarray:
        """Of each piece. Folds share no speaker, and no language but those of bilingual speakers."""
        languages = np.unique([row["language"] for row in self.rows], return_inverse=True)[1][self.clip]
        return (
            languages[np.unique(self.speaker, return_index=True)[1]][
                np.unique(self.speaker, return_inverse=True)[1]
            ]
            % FOLDS
        )


def tuning_rows() -> list[dict[str, str]]:
    """Without the speakers of voices.tsv, so that they are as new to the projection as a user's are."""
    rows = read_table(corpus() / "languages.tsv")
    return [row for row in rows if row["split"] == "train" and row["in_show"] == "no"]


def hear_rows(rows: list[dict[str, str]], variants=VARIANTS) -> Heard:
    clips, sounds, breaks = [], [], []
    for number, row in enumerate(rows):
        with open_audio(corpus() / row["path"]) as recording:
            (passage,) = passages(recording.blocks())
        cutter = Cutter(passage)
        for phrase in cutter.phrases(speech_runs(passage)):
            for piece in pieces_of(phrase, cutter):
                clips.append(number)
                sounds.append(voiced_sound(passage, piece))
                breaks.append(piece.after_break)
    network, features = open_session(NETWORK / "voices.onnx", allowed_cores()), {}
    for seed, (channel, speed) in enumerate(variants):
        changed = [
            _through(channel, signal.resample_poly(sound, 100, speed), np.random.default_rng([seed, clip]))
            for sound, clip in zip(sounds, clips, strict=True)
        ]
        features[channel, speed] = hear(network, changed)
    seconds = np.array([len(sound) / SAMPLE_RATE for sound in sounds])
    return Heard(rows, np.array(clips), seconds, np.array(breaks), features)


def _through(channel: str, sound: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if channel == "clean":
        return sound
    if channel != "room":
        return (LINES.get(channel) or Line.random(rng)).transmit(sound, rng)
    # Another microphone, some echo and some noise.
    tone = signal.firwin2(129, [0, 0.03, 0.08, 0.2, 0.4, 0.7, 1], 10 ** rng.normal(0, 0.15, 7))
    echo = rng.normal(size=4000) * np.exp(-np.arange(4000) / rng.uniform(200, 900))
    echo *= rng.uniform(0, 0.5) / np.linalg.norm(echo)
    echo[0] = 1
    noise_level, noise_pole = 10 ** -rng.uniform(0.8, 1.8), rng.uniform(0.5, 0.98)
    coloured = signal.fftconvolve(sound, np.convolve(tone, echo))[: len(sound)]
    noise = signal.lfilter([1], [1, -noise_pole], rng.normal(size=len(sound)))
    return (coloured + noise * noise_level * coloured.std() / noise.std()).astype(np.float32)


def fit(heard: Heard) -> tuple[prints.Fitted, dict[str, np.ndarray]]:
    """What to ship, and each channel's prints as projected by the folds that did not hear them."""
    unseen = {channel: np.zeros((len(heard.clip), prints.LENGTH), np.float32) for channel, _ in VARIANTS}
    for fold in range(FOLDS):
        own, fitted = heard.fold == fold, _projections(heard, heard.fold != fold)
        for channel, rows in unseen.items():
            rows[own] = prints.projected(heard.features[channel, 100][own], heard.seconds[own], fitted)
    return _projections(heard, heard.fold >= 0) | calibrations(heard, unseen), unseen


def _projections(heard: Heard, chosen: np.ndarray) -> prints.Fitted:
    fitted = {}
    for kind, (across, used_on) in EMBEDDINGS.items():
        variants = [variant for variant in VARIANTS if variant[0] in across]
        rows = np.concatenate([heard.features[variant][chosen, 1:] for variant in variants])
        voices = np.concatenate([heard.speaker[chosen] * 1000 + speed for _, speed in variants])
        fitted[f"{kind}.projection"] = _discriminant(rows, voices)
        usual = np.mean([heard.features[channel, 100][chosen, 1:] for channel in used_on], axis=0)
        fitted[f"{kind}.mean"] = _means(usual, heard.speaker[chosen])[0].mean(axis=0)
    return fitted


def _means(rows: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each group's mean, and each row's difference from its group's."""
    groups = np.unique(groups, return_inverse=True)[1]
    means = np.stack([rows[groups == group].mean(axis=0) for group in range(groups.max() + 1)])
    return means, rows - means[groups]


def _discriminant(rows: np.ndarray, voices: np.ndarray) -> np.ndarray:
    scale = np.concatenate([1 / (block + block.mean() / 2) for block in np.split(rows.std(axis=0), _BLOCKS)])
    means, residues = _means(rows * scale, voices)
    within = residues.T @ residues / (len(rows) - len(means))
    within[np.diag_indices(len(within))] += 2.3 * within.diagonal().mean()
    between = np.cov(means, rowvar=False, dtype=np.float32)
    spreads, directions = linalg.eigh(
        between, within, subset_by_index=(len(within) - prints.SIZE, len(within) - 1)
    )
    # Left as they are, a few directions such as pitch would decide every cosine.
    weights = np.sqrt(spreads / ((spreads + 1) * (spreads + 0.3)))
    return (scale[:, None] * directions * weights)[:, ::-1].astype(np.float32)


def calibrations(heard: Heard, unseen: dict[str, np.ndarray]) -> prints.Fitted:
    """Logistic weights from pairs of pieces, of clips and of several clips, each pair on one channel."""
    groups, speakers = _groups(heard)
    folds = heard.fold[groups.argmax(axis=1)]
    clips = groups @ (heard.clip[:, None] == np.arange(len(heard.rows))).astype(np.float32)
    usable = np.triu((clips @ clips.T == 0) & (folds[:, None] == folds))
    same = speakers[:, None] == speakers
    usable &= same | (np.random.default_rng(0).random(same.shape) < 0.05)
    share = np.bincount(speakers)[speakers] ** -0.6  # or a few talkative speakers would decide
    fitted = {}
    for kind, part, channels in (("wide", prints.WIDE, ["clean"]), ("robust", prints.ROBUST, list(LINES))):
        trials = []
        for channel in channels:
            rows = groups @ unseen[channel]
            cosines, trust = prints.cosines(rows, rows, part), prints.reliability(rows, rows)
            trials.append(np.column_stack([trust[usable], cosines[usable]]))
        answers, weights = same[usable], np.outer(share, share)[usable]
        # Each range of lengths gets even odds, so that the result is a likelihood ratio.
        cells = 2 * (trust[usable] * 8).astype(int) + answers
        weights = weights / np.bincount(cells, weights)[cells]
        model = LogisticRegression(C=1e3, tol=1e-6).fit(
            np.concatenate(trials), np.tile(answers, len(channels)), np.tile(weights, len(channels))
        )
        fitted[f"{kind}.calibration"] = np.append(model.intercept_, model.coef_).astype(np.float32)
    return fitted


def _groups(heard: Heard) -> tuple[np.ndarray, np.ndarray]:
    """[groups, pieces]: every other piece alone, and each speaker's clips in ones, threes and eights."""
    groups, speakers = list(np.eye(len(heard.clip), dtype=bool)[::2]), heard.speaker
    for speaker in np.unique(speakers):
        own = np.unique(heard.clip[speakers == speaker])
        for size in (1, 3, 8):
            groups += [
                np.isin(heard.clip, own[first : first + size])
                for first in range(0, len(own) - size + 1, size)
            ]
    return np.array(groups, np.float32), speakers[np.argmax(groups, axis=1)]
