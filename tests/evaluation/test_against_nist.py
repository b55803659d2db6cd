"""The counts of NIST's own scorers, from Debian's sctk, are the expected values here."""

import random
import re
import shutil
import subprocess

import pytest

from diglot.evaluation import Options, alignment, evaluate, words
from diglot.transcript import Segment, Transcript

pytestmark = pytest.mark.skipif(not shutil.which("sctk"), reason="sctk is not installed")


def sctk(*arguments):
    return subprocess.run(["sctk", *map(str, arguments)], capture_output=True, text=True, check=True).stdout


def sclite(folder, pairs):
    """Substitutions, deletions and insertions for each pair of token lists."""
    for side, name in enumerate(("ref", "hyp")):
        lines = [f"{' '.join(pair[side])} (s_{number:05})\n" for number, pair in enumerate(pairs)]
        (folder / name).write_text("".join(lines), encoding="utf-8")
    files = "-r", folder / "ref", "trn", "-h", folder / "hyp", "trn"
    output = sctk("sclite", *files, "-i", "spu_id", "-e", "utf-8", "-s", "-o", "pra", "stdout")
    found = re.findall(r"Scores: \(#C #S #D #I\) \d+ (\d+) (\d+) (\d+)", output)
    assert len(found) == len(pairs)
    return [tuple(map(int, counts)) for counts in found]


def score(reference, hypothesis):
    sides = (Transcript((Segment(0, 0, " ".join(side)),)) for side in (reference, hypothesis))
    return evaluate(*sides, Options(resamples=100))


def counts(errors):
    return errors.substitutions, errors.deletions, errors.insertions


def misheard(tokens, rate, rng):
    """Single slips, and the longer drops and loops of a real recogniser."""
    heard, index = [], 0
    while index < len(tokens):
        slip = rng.random() / rate
        if slip < 0.01:
            index += rng.randrange(30)
        elif slip < 0.02:
            heard += heard[-3:] * rng.randrange(8)
        elif slip < 0.2:
            heard.append(rng.choice(tokens))
            continue
        elif slip > 0.4:
            heard.append(tokens[index] if slip > 1 else rng.choice(tokens))
        index += 1
    return heard


def test_random_strings_full_of_ties_count_as_in_sclite(tmp_path):
    rng = random.Random(0)
    alphabets = [rng.choice(["ab", "abc", "abcde", "abcdefghij"]) for _ in range(1500)]
    pairs = [[rng.choices(letters, k=rng.randint(least, 30)) for least in (1, 0)] for letters in alphabets]

    assert [counts(score(*pair).words) for pair in pairs] == sclite(tmp_path, pairs)


def test_sclites_weights_are_not_levenshteins(tmp_path):
    pair = list("abxyz"), list("pqrab")  # five substitutions would be fewer errors, but cost 20, not 18

    assert counts(score(*pair).words) == sclite(tmp_path, [pair])[0] == (0, 3, 3)


@pytest.mark.parametrize("banded", [False, True])
def test_misheard_shows_count_as_in_sclite(corpus, tmp_path, monkeypatch, banded):
    if banded:  # search short texts as ten hours are searched, in a narrower band still
        monkeypatch.setattr(alignment, "CELLS", 0)
        monkeypatch.setattr(alignment, "BLOCK", 16)
    rng = random.Random(1)
    pairs = []
    for show, rate in zip(sorted(corpus.glob("shows/*.tsv")), (0.5, 0.3, 0.1, 0.7, 0.5), strict=True):
        rows = show.read_text(encoding="utf-8").splitlines()[1:]
        spoken = words(" ".join(row.split("\t")[-1] for row in rows))
        pairs += [(part, misheard(part, rate, rng)) for part in (spoken, spoken[:150])]
    results = [score(*pair) for pair in pairs]
    letters = [[list("".join(side)) for side in pair] for pair in pairs[1::2]]

    assert [counts(result.words) for result in results] == sclite(tmp_path, pairs)
    assert [counts(result.characters) for result in results[1::2]] == sclite(tmp_path, letters)


def conversation(rng, names):
    segments = []
    for name in names:
        time = rng.uniform(0, 10)
        while time < 90:
            end = time + rng.uniform(0.3, 8)
            segments.append(Segment(round(time, 3), round(end, 3), "", speaker=name))
            time = end + rng.choice([0, rng.uniform(0.1, 25), rng.uniform(0.1, 25)])
    return Transcript(tuple(sorted(segments, key=lambda segment: segment.start)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("collar", "skip_overlap"), [(0, False), (0.25, False), (0.25, True)])
def test_diarisation_error_is_md_evals(tmp_path, seed, collar, skip_overlap):
    rng = random.Random(seed)
    sides = {"ref": conversation(rng, "ABC"), "hyp": conversation(rng, "wxyz"[: 2 + seed])}
    for name, side in sides.items():
        line = "SPEAKER f 1 {:.3f} {:.3f} <NA> <NA> {} <NA>\n"
        (tmp_path / name).write_text(
            "".join(line.format(s.start, s.end - s.start, s.speaker) for s in side.segments)
        )
    (tmp_path / "uem").write_text("f 1 0 200\n")
    files = "-r", tmp_path / "ref", "-s", tmp_path / "hyp", "-u", tmp_path / "uem"
    output = sctk("md-eval", *files, "-c", collar, *["-1"] * skip_overlap)
    labels = "SCORED SPEAKER", "MISSED SPEAKER", "FALARM SPEAKER", "SPEAKER ERROR"
    expected = [float(re.search(label + r" TIME = *([\d.]+)", output)[1]) for label in labels]

    found = evaluate(*sides.values(), Options(collar_s=collar, skip_overlap=skip_overlap)).diarisation

    seconds = [found.speech_s, found.miss_s, found.false_alarm_s, found.confusion_s]
    assert seconds == pytest.approx(expected, abs=0.011)
