"""Language identification with `small`, fitted on `train` and scored on `test` of languages.tsv.

python -m benchmarks.languages [PART...]
"""

import random
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks import runs
from benchmarks.channels import UNSEEN, clean, phone, radio
from benchmarks.language_data import ROWS, kept, lesson, models, test_clips, test_pieces, untaught
from benchmarks.shows import corpus, samples_of
from diglot import Options, Transcriber
from diglot.adaptation.languages import learn
from diglot.audio import SAMPLE_RATE
from diglot.language.confidence import MEASURES, Gate, detection_threshold
from diglot.language.knowledge import Knowledge
from diglot.language.online import Learner

TARGETS = ("zh", "en", "ru")
ORDERS = 10
PLOT = Path(__file__).parent.parent / "docs" / "languages.png"
LANGUAGES = list(dict.fromkeys(row["language"] for row in ROWS["test"]))


@kept
def adapted(channel):
    """The source models, from the clean train clips; or those after pass 1 on a channel."""
    old = untaught() if channel is clean else adapted(clean)
    new, report = learn(old, lesson(channel), models().whisper)
    print(f"pass 1 on {channel.__name__}: {report.errors}, kept: {report.kept}")
    return new if report.kept else old


@cache
def knowledge(channel) -> Knowledge:
    return adapted(channel).knowledge(models().whisper)


def known() -> list[str]:
    return [language for language in LANGUAGES if language in models().whisper.vocabulary.languages]


def no_profile(classes=()) -> Knowledge:
    return Knowledge.blank(untaught().ears(models().whisper), classes)


class Results:
    """A learner's verdicts on (language, observation) pairs. A clip with no speech found is an error."""

    def __init__(self, learner: Learner, clips) -> None:
        self.languages = np.array([language for language, _ in clips])
        heard = np.array([bool(seen.groups) for _, seen in clips])
        clear = np.array([seen.speech_chance for _, seen in clips])[heard]
        self.heard, self.judge = heard, learner.judge
        self.evidence = learner.recordings_evidence([seen.groups[0] for _, seen in clips if seen.groups])
        verdicts = learner.judge.verdicts(self.evidence)
        self.right, self.accepted, self.confidence = (
            np.zeros(len(clips), kind) for kind in (bool, bool, float)
        )
        self.right[heard] = [verdict.language for verdict in verdicts] == self.languages[heard]
        self.accepted[heard] = [verdict.accepted for verdict in verdicts] & (clear == 1)
        self.confidence[heard] = [verdict.confidence for verdict in verdicts] * clear

    def error(self, languages=LANGUAGES) -> float:
        return 100 * (1 - self.right[np.isin(self.languages, languages)].mean())

    def confidence_figures(self) -> str:
        bins = np.minimum(self.confidence * 10, 9).astype(int)
        gap = np.abs(np.bincount(bins, self.confidence - self.right)).sum() / len(bins)
        precision = self.right[self.accepted].mean()
        return f"ECE {gap:.1%}, accepted {self.accepted.mean():.1%}, right of those {precision:.1%}"


def taught(source: Knowledge, stream, candidates=LANGUAGES) -> Learner:
    learner = Learner(source, candidates)
    learner.learn([seen.groups[0] for _, seen in stream if seen.groups and seen.speech_chance == 1])
    learner.update()
    return learner


def shuffled(clips, seed):
    return random.Random(seed).sample(clips, len(clips))


def only(clips, languages):
    return [clip for clip in clips if clip[0] in languages]


def own_error(clips, candidates) -> float:
    """Of Whisper's bare scores, on our windows."""
    names = list(models().whisper.vocabulary.languages)
    columns = [names.index(language) - len(names) for language in candidates]
    return 100 * np.mean(
        [
            not seen.groups or candidates[seen.groups[0][0].vector[columns].argmax()] != language
            for language, seen in clips
        ]
    )


def accuracy() -> None:
    lacked = [language for language in LANGUAGES if language not in known()]
    for channel in (clean, phone):
        clips, familiar = test_clips(channel), only(test_clips(channel), known())
        fitted = Results(Learner(knowledge(clean), LANGUAGES), clips)
        print(f"{channel.__name__}: Whisper's scores {own_error(familiar, known()):.1f}")
        print(
            f"  profile: known {fitted.error(known()):.1f}, lacked {fitted.error(lacked):.1f}",
            fitted.confidence_figures(),
        )
        print("  by language:", {language: round(fitted.error([language])) for language in LANGUAGES})
        print(
            "  profile, the known as candidates:",
            Results(Learner(knowledge(clean), known()), familiar).error(),
        )
        for candidates in (known(), ()):
            plain = Results(Learner(no_profile(), candidates), familiar)
            own = own_error(only(clips, ["ca"]), list(candidates or no_profile().known))
            print(
                f"  no profile, {len(candidates) or 'all'} candidates: {plain.error():.1f}",
                plain.confidence_figures(),
                end="; ",
            )
            print(f"Catalan {plain.error(['ca']):.1f}, by Whisper's scores {own:.1f}")


def strangers() -> None:
    """Speech outside the candidates, and the target mode."""
    for name, source in (("no profile", no_profile()), ("profile", knowledge(clean))):
        for candidates in (["ca", "es"], list(TARGETS)):
            found = Results(Learner(source, candidates), test_clips(clean))
            inside = np.isin(found.languages, candidates)
            print(
                f"{name}, {candidates}: accepts {found.accepted[inside].mean():.1%} of theirs,",
                f"{found.accepted[~inside].mean():.1%} of the others",
            )
        found = Results(Learner(source, source.classes), test_clips(phone))
        for rate in (0.01, 0.05):
            passed = np.array(
                [
                    found.judge.target_scores(found.evidence, target) >= detection_threshold(rate)
                    for target in TARGETS
                ]
            )
            own = np.equal.outer(TARGETS, found.languages[found.heard])
            print(
                f"  phone, targets at {rate}: detected {passed[own].mean():.1%},",
                f"false alarms {passed[~own].mean():.2%}",
            )


def passes() -> None:
    rows = []
    for channel in UNSEEN:
        clips = test_clips(channel)
        stages = [[Learner(knowledge(one), LANGUAGES)] for one in (clean, channel)]
        stages.append([taught(knowledge(channel), shuffled(clips, seed)) for seed in range(3)])
        stages.append([taught(knowledge(clean), shuffled(clips, 0))])
        found = [[Results(learner, clips) for learner in stage] for stage in stages]
        rows.append(
            [
                [np.mean([one.error(wanted) for one in stage]) for stage in found]
                for wanted in (LANGUAGES, TARGETS)
            ]
        )
        print(
            channel.__name__,
            "source, pass 1, both, pass 2 alone; all, then targets:",
            np.round(rows[-1], 1).tolist(),
        )
        print("  after both:", found[2][0].confidence_figures())
    means = np.mean(rows, axis=0)
    print(
        "mean:",
        means.round(1).tolist(),
        "removed:",
        (100 - 100 * means[:, 1:] / means[:, :1]).round().tolist(),
    )


def harm() -> None:
    """Pass 2 against none, over seeded orders. The streams hold each clip twice, with fresh noise."""
    both = test_clips(radio) + test_clips(radio, 2)
    candidates = [language for index, language in enumerate(LANGUAGES) if index % 3 != 1]

    def lopsided(clips, seed):
        main = only(clips, [known()[seed]]) * 6
        return main + shuffled([clip for clip in clips if clip[0] != main[0][0]], seed)[: len(main) // 19]

    for name, source, wanted in (("profile", knowledge(radio), LANGUAGES), ("no profile", None, known())):
        fewer = [language for language in wanted if language in candidates]
        streams = {
            "even": (wanted, lambda seed, wanted=wanted: only(both, wanted)),
            "95% one language": (wanted, lambda seed, wanted=wanted: lopsided(only(both, wanted), seed)),
            "a third outside": (fewer, lambda seed, wanted=wanted: only(both, wanted)),
        }
        for kind, (named, stream_of) in streams.items():
            changes, start = [], source or no_profile(named)
            for seed in range(ORDERS):
                stream = shuffled(stream_of(seed), seed)
                after, before = (
                    Results(taught(start, part, named), only(stream, named)).error() for part in (stream, [])
                )
                changes.append(after - before)
            margin = stats.t.ppf(0.975, ORDERS - 1) * stats.sem(changes)
            print(f"{name}, {kind}: {np.mean(changes):+.1f} ± {margin:.1f} points")


def error_curve(values, right):
    """Miss and false-alarm rates as the threshold rises."""
    thresholds = np.append(np.unique(values), np.inf)[:, None]
    return (values[right] < thresholds).mean(axis=1), (values[~right] >= thresholds).mean(axis=1)


def curves(found: Results) -> dict:
    """Of each measure, and of their fusion, whose three thresholds move together."""
    values, right = found.judge.measures(found.evidence), found.right[found.heard]
    result = {name: error_curve(column, right) for name, column in zip(MEASURES, values.T, strict=True)}
    accepted = np.array([Gate.at(share, values, right).accepts(values) for share in np.linspace(1, 0, 200)])
    return result | {"fusion": (1 - accepted[:, right].mean(axis=1), accepted[:, ~right].mean(axis=1))}


def pieces() -> None:
    import matplotlib.pyplot as plt

    figure, (det, learning) = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
    source = knowledge(radio)
    for seconds in (3, 10, 35):
        clips = test_pieces(radio, seconds)
        before = [Results(Learner(knowledge(one), LANGUAGES), clips) for one in (clean, radio)]
        print(
            f"{seconds} s, {len(clips)} pieces: detection",
            [round(100 - float(one.error()), 1) for one in before],
        )
        if before[1].right[before[1].heard].all():
            continue  # with no wrong result there is nothing for a measure to find
        for index, (name, (misses, alarms)) in enumerate(curves(before[1]).items()):
            votes = [
                vote
                if index in (number, len(MEASURES))
                else replace(vote, miss_rate=0.5, false_alarm_rate=0.5)
                for number, vote in enumerate(source.gate.votes)
            ]
            gate = source.gate if name == "fusion" else Gate(tuple(votes))
            after = Results(taught(replace(source, gate=gate), shuffled(clips, 0)), clips)
            equal = np.abs(misses - alarms).argmin()
            print(
                f"  {name}: after pass 2 {100 - after.error():.1f}, EER {50 * (misses + alarms)[equal]:.1f}"
            )
            if seconds == 3:
                det.plot(stats.norm.ppf(alarms), stats.norm.ppf(misses), label=name)
    ticks = [2, 5, 10, 20, 40, 60]
    for axis, limit in ((det.xaxis, det.set_xlim), (det.yaxis, det.set_ylim)):
        axis.set_ticks(stats.norm.ppf(np.divide(ticks, 100)), ticks)
        limit(stats.norm.ppf([0.015, 0.7]))
    det.set(xlabel="Wrong results accepted, %", ylabel="Right results refused, %", title="3 s pieces")
    clips, lengths = test_clips(radio), [0, 50, 100, 200, 400, 690, 1380]
    stream = shuffled(clips, 0) + shuffled(test_clips(radio, 2), 1)
    for name, channel in (("from the source models", clean), ("after pass 1", radio)):
        errors = [Results(taught(knowledge(channel), stream[:length]), clips).error() for length in lengths]
        learning.plot(lengths, errors, "o-", label=name)
    learning.set(xlabel="Clips streamed", ylabel="Error, %", title="Pass 2")
    for axes in (det, learning):
        axes.legend()
        axes.grid(alpha=0.3)
    figure.savefig(PLOT, dpi=80)


def spliced(
    pairs=(("en", "es"), ("de", "fr"), ("it", "pt"), ("ru", "en")), each=6, split="test", transcriber=None
) -> float:
    """The first 60% of a sentence, then at once the last 60% of one in another language."""
    transcriber, right = transcriber or Transcriber(models()), []
    for pair in pairs:
        sides = (
            [row for row in ROWS[split] if row["language"] == one and float(row["seconds"]) > 3.5]
            for one in pair
        )
        for rows in list(zip(*sides, strict=False))[:each]:
            first, second = (samples_of(corpus() / row["path"]) for row in rows)
            sound = np.concatenate([first[: len(first) * 6 // 10], second[len(second) * 4 // 10 :]])
            switch = len(first) * 0.6 / SAMPLE_RATE
            words = [
                word for segment in transcriber.transcribe(sound, Options(pair)) for word in segment.words
            ]
            right += [word.language == pair[(word.start + word.end) / 2 > switch] for word in words]
    print(f"{np.mean(right):.1%} of {len(right)} words have the language that was spoken at their time")
    return float(np.mean(right))


def speed() -> None:
    """The peer pads every clip to 30 s, so each takes it as long: it is timed on every twentieth."""
    from faster_whisper import WhisperModel, decode_audio

    paths = [corpus() / row["path"] for row in ROWS["test"]]
    peer = WhisperModel(str(runs.converted("small")), compute_type="int8", cpu_threads=runs.CORES)
    start = time.perf_counter()
    for path in paths[::20]:
        peer.detect_language(decode_audio(str(path)))
    theirs = (time.perf_counter() - start) / len(paths[::20]) * len(paths)
    with tempfile.TemporaryDirectory() as folder:
        ours = runs.run(Path(folder, "out"), runs.DIGLOT, "identify", *paths, "-m", "small").seconds
    print(
        f"{len(paths)} clips: {ours:.1f} s as a whole process, peer {theirs:.0f} s: {theirs / ours:.1f} times"
    )


def adapting() -> None:
    """The whole command, on the train and test clips together for their length alone."""
    rows = ROWS["train"] + ROWS["test"]
    rows = rows[: np.searchsorted(np.cumsum([float(row["seconds"]) for row in rows]), 3600)]
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "clips.csv")
        table.write_text(
            "path,language\n" + "".join(f"{corpus() / row['path']},{row['language']}\n" for row in rows)
        )
        run = runs.run(
            Path(folder, "out"),
            runs.DIGLOT,
            "adapt",
            "languages",
            table,
            "--profile",
            Path(folder, "p"),
            "-m",
            "small",
        )
    print(f"an hour in {len(rows)} clips: {run.seconds:.0f} s, {run.peak_gb:.2f} GB")


PARTS = {
    part.__name__: part for part in (accuracy, strangers, passes, harm, pieces, spliced, speed, adapting)
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        print(f"== {name}")
        PARTS[name]()
