"""What a recording as a whole says: which languages it holds, and which way Whisper leans between them."""

from collections.abc import Sequence

import numpy as np

from diglot.language.scores import Scores, log_chances

_TELLING_S = 1.5  # shorter phrases are too often names and numbers
_DECISIVE_LEAD, _DECISIVE_CHANCE = 5.0, 0.85  # of the tuning shows' mistakes, none reached both
_DECISIVE_SHARE = 0.004  # of the speech: rare mistakes add up in a long recording
_LEAST_SUPPORT_S = (2.5, 5.0)
_FAIR_SHARE = 0.2  # of the speech: in a short recording, this sets the least support within those bounds
_RELATIVE_SUPPORT = 0.2  # mistakes for a close relative reached 0.12 of the true language's support
_LEANING_PRIOR = 2.0  # imagined phrases that show no leaning


def chances(evidence: Scores) -> Scores:
    return np.exp(log_chances(evidence))


def support(evidence: Scores, seconds: Scores) -> Scores:
    """[phrases, languages]: the seconds of speech that point clearly to each language."""
    clear: Scores = (
        np.clip((chances(evidence) - 0.5) / 0.4, 0, 1) * (seconds * (seconds >= _TELLING_S))[:, None]
    )
    return clear


def languages_present(evidence: Scores, seconds: Scores, known: Sequence[int]) -> list[int]:
    """The columns of `evidence` that the phrases call for, after those `known` from earlier passages.

    A language is added for one phrase that nothing else explains, or for many that prefer it.
    """
    clear, chance = support(evidence, seconds), chances(evidence)
    totals = clear.sum(axis=0)
    present = list(known) or [int((seconds @ chance + totals).argmax())]
    least_s = np.clip(_FAIR_SHARE * seconds.sum(), *_LEAST_SUPPORT_S)
    for column in np.argsort(-totals)[: np.count_nonzero(totals)].tolist():
        if column in present:
            continue
        lead = evidence[:, column] - evidence[:, present].max(axis=1)
        decisive = clear[(lead > _DECISIVE_LEAD) & (chance[:, column] > _DECISIVE_CHANCE), column].sum()
        relative = present[(clear[:, column] @ evidence[:, present]).argmax()]
        if decisive > max(_TELLING_S, _DECISIVE_SHARE * seconds.sum()) or totals[column] > max(
            least_s, _RELATIVE_SUPPORT * totals[relative]
        ):
            present.append(column)
    return present


def leaning(evidence: Scores, posterior: Scores, seconds: Scores) -> Scores:
    """Per language, how much Whisper favours it on this recording, in the units of `evidence`.

    Without a leaning, A's phrases would beat B by as much as B's phrases beat A.
    """
    weight = posterior * (seconds >= _TELLING_S)[:, None]
    counts = weight.sum(axis=0) + 1e-9
    means = weight.T @ evidence / counts[:, None]
    margins = np.diag(means)[:, None] - means
    distance = (margins + margins.T) / 2
    # Two groups that barely differ may be one language, and between distant ones a leaning does no harm.
    pairs = np.interp(distance, (1.5, 3, 4, 8), (0, 1, 1, 0.1)) / (1 / counts[:, None] + 1 / counts)
    system = np.diag(pairs.sum(axis=1) + _LEANING_PRIOR) - pairs
    return np.linalg.solve(system, (pairs * (margins - margins.T) / 2).sum(axis=1))
