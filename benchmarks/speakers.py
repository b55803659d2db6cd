"""Who speaks: errors on the shows, enrolled voices and classes. `fit` rewrites the shipped network."""

import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import roc_curve

from benchmarks import voice_fit
from benchmarks.parts import run_parts
from benchmarks.runs import score
from benchmarks.shows import corpus, read_table, shows_in
from diglot import Options, Transcriber
from diglot.adaptation.voices import adapt_voices
from diglot.formats.clips import Clip
from diglot.pipeline.models import Models
from diglot.pipeline.speaking import Speaking
from diglot.speakers import prints
from diglot.speakers.cast import PART, VERSION, Cast
from diglot.speakers.clustering import Crowd, cluster
from diglot.speakers.features import NETWORK

CHANNELS = ("clean", "noisy line")


def shows(work: Path) -> None:
    """Speaker error with `small`, and the CPU time that finding the speakers takes"""
    transcriber, spent = Transcriber("small"), [0.0]

    def timed(method):
        def run(*arguments):
            spent[0] -= time.process_time()
            result = method(*arguments)
            spent[0] += time.process_time()
            return result

        return run

    Speaking.guess, Speaking.settle = timed(Speaking.guess), timed(Speaking.settle)
    for show in shows_in(corpus() / "shows"):
        start, spent[0] = time.process_time(), 0.0
        transcript = transcriber.transcribe(show.audio, Options(show.languages)).transcript()
        rest, scored = time.process_time() - start - spent[0], score(show, transcript)
        times, found = scored.diarisation, {segment.speaker for segment in transcript.segments}
        print(
            f"| {show.name} | {(times.miss_s + times.confusion_s) / times.speech_s:.1%} "
            f"| {len(found)} of {len({row['speaker'] for row in show.sentences})} | {spent[0] / rest:.1%} "
            f"| word errors {scored.words.rate:.1%}",
            flush=True,
        )


def enrolled(work: Path) -> None:
    """Single test clips, each judged alone: enrolled speakers named, strangers named, and classes"""
    readers, actors = (read_table(corpus() / name) for name in ("languages.tsv", "voices.tsv"))
    known = {row["speaker"] for row in actors}
    strangers = [row for row in readers if row["split"] == "test" and row["speaker"] not in known][::2]
    teachers = {row["speaker"]: row for row in voice_fit.tuning_rows() if row["gender"] in ("male", "female")}
    clips = [
        Clip(corpus() / row["path"], speaker=row["speaker"]) for row in actors if row["split"] == "train"
    ]
    clips += [Clip(corpus() / row["path"], voice_class=row["gender"]) for row in [*teachers.values()][::3]]
    adapt_voices(clips, work / "enrolled", model="small")
    cast = Cast.load(Models(profile=work / "enrolled").part(PART, VERSION))
    variants = [(channel, 100) for channel in CHANNELS]
    heard = voice_fit.hear_rows([row for row in actors if row["split"] == "test"] + strangers, variants)
    for variant in variants:
        pieces, tally = prints.projected(heard.features[variant], heard.seconds, prints.shipped()), {}
        for number, row in enumerate(heard.rows):
            who = cast.identify(pieces[heard.clip == number].sum(axis=0))
            if row["speaker"] in known:
                tally.setdefault("named rightly", []).append(who.name == row["speaker"])
            else:
                tally.setdefault("strangers named", []).append(who.name is not None)
                if row["gender"] in cast.classes:
                    tally.setdefault("class right", []).append(who.voice_class == row["gender"])
        print(
            variant[0],
            *(f"{name}: {np.mean(hits):.1%} of {len(hits)}" for name, hits in tally.items()),
            sep=" | ",
        )


def tuning(work: Path) -> None:
    """On the tuning clips, each fold projected by the others: embeddings, and shows of their pieces"""
    heard = voice_fit.hear_rows(voice_fit.tuning_rows())
    report_tuning(heard, voice_fit.fit(heard)[1])


def report_tuning(heard: voice_fit.Heard, unseen: dict[str, np.ndarray]) -> None:
    for channel, part in zip(CHANNELS, (prints.WIDE, prints.ROBUST), strict=True):
        own = prints.unit(heard.features[channel, 100][:, 769:1025]) * heard.seconds[:, None]
        errors = (_equal_error(heard, rows) for rows in (own, unseen[channel][:, part]))
        print(
            channel,
            "| equal error of the voice encoder alone, and of the prints |",
            *(f"{e:.1%}" for e in errors),
        )
        for kind, sizes in (("one speaker", (1, 0)), ("three", (3, 0)), ("dozens", (3, 40))):
            rng = np.random.default_rng(0)
            found = [
                _show_error(heard, unseen[channel], run % voice_fit.FOLDS, *sizes, rng) for run in range(12)
            ]
            print(f"{channel} | {kind} | speaker error {np.mean(found):.1%}")


def _equal_error(heard: voice_fit.Heard, pieces: np.ndarray) -> float:
    """Between single clips of one fold. A speaker's weight grows with their clips, not with their pairs."""
    numbers, firsts = np.unique(heard.clip, return_index=True)
    clips = prints.unit((heard.clip == numbers[:, None]) @ pieces)
    speakers, folds = heard.speaker[firsts], heard.fold[firsts]
    pairs, share = np.triu(folds[:, None] == folds, 1), np.bincount(speakers)[speakers] ** -0.5
    same = speakers[:, None] == speakers
    false, true, _ = roc_curve(
        same[pairs], (clips @ clips.T)[pairs], sample_weight=np.outer(share, share)[pairs]
    )
    return float(false[np.abs(1 - true - false).argmin()])


def _show_error(heard, pieces: np.ndarray, fold: int, talkative: int, brief: int, rng) -> float:
    """Clips in a random order, whose starts are known to be sentence breaks."""
    speakers = heard.speaker
    clips = dict(zip(heard.clip[heard.fold == fold], speakers[heard.fold == fold], strict=True))
    counts = Counter(clips.values())
    many, few = ([name for name in counts if (counts[name] >= 8) == wanted] for wanted in (True, False))
    cast = {*rng.permutation(many)[:talkative], *rng.permutation(few)[:brief]}
    order = rng.permutation([clip for clip, speaker in clips.items() if speaker in cast])[:80]
    rows = np.concatenate([np.flatnonzero(heard.clip == clip) for clip in order])
    crowd = Crowd(pieces[rows], heard.seconds[rows, None], heard.breaks[rows], np.zeros(len(rows), int))
    likeness = partial(prints.likeness, steadiness=prints.agreements(crowd.prints, crowd.breaks).mean(axis=0))
    shared = np.zeros((speakers.max() + 1, len(rows)))
    np.add.at(shared, (speakers[rows], cluster(crowd, likeness)), heard.seconds[rows])
    return 1 - shared[linear_sum_assignment(shared, maximize=True)].sum() / shared.sum()


def fit(work: Path) -> None:
    """Rebuild the shipped files. Profiles depend on them, so raise `speakers.cast.VERSION` with them"""
    from benchmarks.voice_network import build_network

    build_network(NETWORK / "voices.onnx")
    fitted, _ = voice_fit.fit(voice_fit.hear_rows(voice_fit.tuning_rows()))
    kinds = {name: np.float16 if name.endswith("projection") else np.float32 for name in fitted}
    tensors = {name: np.ascontiguousarray(values, kinds[name]) for name, values in fitted.items()}
    save_file(tensors, NETWORK / "prints.safetensors")


if __name__ == "__main__":
    run_parts(__doc__, [shows, enrolled, tuning], [fit])
