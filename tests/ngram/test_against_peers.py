"""KenLM and IRSTLM, written by others, judge our files and our reading of theirs."""

import math
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ngram.builders import prose

from diglot.ngram import Text, WordMixture, WordModel, load, normalised, perplexity, save

IRSTLM = Path("/usr/lib/irstlm/bin")
needs_irstlm = pytest.mark.skipif(not IRSTLM.exists(), reason="Debian's irstlm is not installed")

TRAINING, TEST = prose(3000, 0, 9000), [*prose(200, 1, 9000), "w1 never seen w2"]


def trained(sentences=TRAINING, order=3, smoothing="kneser-ney"):
    return WordModel.train(Text.of(sentences), order, smoothing)


MODELS = {
    "bigram": lambda: trained(order=2),
    "5-gram": lambda: trained(order=5),
    "good-turing": lambda: trained(smoothing="good-turing"),
    "pruned": lambda: trained(order=4, smoothing="good-turing").pruned(3e-5),
    "limited": lambda: trained().limited(200),
    "with unknown words": lambda: WordModel.train(
        Text.of(TRAINING), vocabulary=Text.of(TRAINING).commonest(200)
    ),
    "merged": lambda: WordMixture.of([trained(), trained(prose(500, 2, 3000), 2)], [2, 1]).merged(),
    "one line": lambda: trained(["w0 w1"] * 100, smoothing="good-turing"),
    "four sentences": lambda: trained(TRAINING[:4]),
}


def log10_scores(model, sentences):
    return model.model.event_log_probs(model.vocabulary.encode(sentences)) / math.log(10)


def assert_kenlm_agrees(model, path, sentences):
    theirs = pytest.importorskip("kenlm").Model(str(path))
    expected = [score for sentence in sentences for score, _, _ in theirs.full_scores(sentence)]
    np.testing.assert_allclose(log10_scores(model, sentences), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("kind", MODELS)
def test_kenlm_gives_our_files_our_scores(tmp_path, kind):
    model = MODELS[kind]()
    save(model, tmp_path / "m.arpa")
    assert_kenlm_agrees(model, tmp_path / "m.arpa", TEST + TRAINING[:50])


def test_kenlm_agrees_on_galician(tmp_path, corpus):
    model = WordModel.train(Text.read(corpus / "text" / "gl-tv-news.txt", normalise=True), 4)
    save(model, tmp_path / "m.arpa")
    lines = (corpus / "text" / "gl-parliament.txt").read_text(encoding="utf-8").splitlines()
    assert_kenlm_agrees(model, tmp_path / "m.arpa", list(map(normalised, lines[:2000])))


def irstlm(folder, program, *arguments):
    done = subprocess.run(
        [IRSTLM / program, *arguments], cwd=folder, capture_output=True, text=True, check=True
    )
    return done.stdout


def irstlm_model(folder, *options):
    (folder / "train").write_text("".join(f"<s> {sentence} </s>\n" for sentence in TRAINING))
    irstlm(folder, "tlm", "-tr=train", "-n=3", "-o=m.arpa", *options)
    return load(folder / "m.arpa")


def assert_irstlm_agrees(model, folder):
    (folder / "test").write_text("".join(f"<s> {sentence} </s>\n" for sentence in TEST))
    # IRSTLM shares <unk> among the words up to --dub, so room for only one more leaves it whole.
    room = f"--dub={model.model.sizes[0] + 1}"
    output = irstlm(folder, "compile-lm", "m.arpa", "--eval=test", "--debug=2", room)
    expected = [float(score) for score in re.findall(r"\[\d-gram\]\s+(\S+)", output)]
    ours = log10_scores(model, TEST)

    np.testing.assert_allclose(ours, expected, rtol=0, atol=0.00501)  # it prints two decimals
    assert 10 ** -ours.mean() == pytest.approx(float(re.search(r" PP=(\S+)", output)[1]), abs=0.006)


@needs_irstlm
@pytest.mark.parametrize("options", [["-lm=wb"], ["-lm=ikn", "-ps=no"], ["-lm=sb", "-bo=yes"]], ids=" ".join)
def test_we_read_irstlm_and_agree_with_it(tmp_path, options):
    assert_irstlm_agrees(irstlm_model(tmp_path, *options), tmp_path)


@needs_irstlm
@pytest.mark.parametrize("kind", ["5-gram", "pruned", "merged"])
def test_irstlm_reads_our_files(tmp_path, kind):
    model = MODELS[kind]()
    save(model, tmp_path / "m.arpa")
    assert_irstlm_agrees(model, tmp_path)


@needs_irstlm
def test_our_kneser_ney_predicts_as_well_as_irstlm(tmp_path):
    theirs, test = irstlm_model(tmp_path, "-lm=ikn", "-ps=no"), Text.of(TEST)
    assert perplexity(trained(), test).value <= perplexity(theirs, test).value
