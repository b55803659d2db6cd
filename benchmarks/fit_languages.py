"""Fit the numbers that `identify` ships, on train clips that are in no show, and print them.

python -m benchmarks.fit_languages
"""

from itertools import compress

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from benchmarks.channels import clean
from benchmarks.language_data import ROWS, lesson, models, untaught
from diglot.adaptation.language_examples import digest
from diglot.adaptation.language_fitting import HeldBack, folds_of
from diglot.language.confidence import Gate
from diglot.language.scorers import vectors
from diglot.language.scores import OPEN_RARITY, Calibration, log_chances
from diglot.language.verdicts import Judge


def calibration(examples, known) -> list[float]:
    scores = vectors([one.heard for one in examples])[:, -len(known) :].astype(float)
    seconds, truth = [one.heard.seconds for one in examples], [known.index(one.language) for one in examples]

    def loss(x):
        evidence = Calibration((x[0],), (x[1],), OPEN_RARITY).evidence([scores], np.array(seconds))
        return -log_chances(evidence)[np.arange(len(truth)), truth].mean()

    return minimize(loss, [1, 0]).x.round(2).tolist()


def gate(examples) -> Gate:
    plain = untaught().blank(models().whisper, ())
    judge = Judge(plain, sorted({one.language for one in examples}))
    evidence = plain.evidence([one.heard for one in examples])
    right = np.equal(
        [verdict.language for verdict in judge.verdicts(evidence)], [one.language for one in examples]
    )
    inside = judge.inside(evidence)
    return Gate.fit(judge.measures(evidence[inside]), right[inside], precision=0.98)


def inside(examples) -> list[list[float]]:
    """Over profiles of a few of the languages, drawn at random, with all the others as strangers."""
    classes = tuple(dict.fromkeys(one.language for one in examples))
    everything = np.ones(len(examples), bool)
    held = HeldBack.of(
        untaught().blank(models().whisper, classes), examples, folds_of(examples)[0], everything
    )
    fused = held.fit_fusion(everything).log_likelihoods(held.features, held.seconds)
    rng, rows, truths, weights = np.random.default_rng(0), [], [], []
    for _ in range(60):
        allowed = rng.permutation(len(classes)) < rng.choice([2, 3, 5, 10, 16])
        share = allowed[held.labels].mean()
        for knowledge, indices in held.by_fold():
            rows.append(
                knowledge.inside_features([examples[i].heard for i in indices], fused[indices], allowed)
            )
            truths.append(allowed[held.labels[indices]])
            weights.append(np.where(truths[-1], 1 / share, 1 / (1 - share)))
    fitted = LogisticRegression(fit_intercept=False, C=100, max_iter=500, solver="newton-cholesky")
    return fitted.fit(*map(np.concatenate, (rows, truths, weights))).coef_.reshape(2, -1).round(2).tolist()


if __name__ == "__main__":
    allowed = {
        digest(row["path"].rpartition("/")[2].partition(".")[0])
        for row in ROWS["train"]
        if row["in_show"] == "no"
    }
    examples = [one for one in lesson(clean).examples if one.clip in allowed]
    known = list(models().whisper.vocabulary.languages)
    familiar = list(compress(examples, [one.language in known for one in examples]))
    originals = set(compress(lesson(clean).examples, lesson(clean).originals))
    print("CLIPS:", calibration([one for one in familiar if one in originals], known))
    print("GATE:", gate(familiar))
    print("INSIDE:", inside(examples))
