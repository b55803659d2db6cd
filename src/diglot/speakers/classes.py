"""The detector of the user's classes of speakers: a Gaussian mixture for each, over voiceprints."""

from collections.abc import Mapping

import numpy as np

from diglot.audio.speech import Floats
from diglot.speakers import prints

_SIZE = 32
# All components share a diagonal covariance. The first directions of a print are those in which groups of
# people differ, and the later ones tell individuals apart: a class is allowed more room along them.
_SCALE = (np.arange(1, _SIZE + 1) ** -0.5 / 0.08).astype(np.float32)
_SPEAKERS_PER_COMPONENT = 8
_MOST_COMPONENTS = 4


def fit_mixture(speakers: Floats) -> Floats:
    """From a print of each of a class's speakers, a row for each component: its weight, then its mean."""
    from sklearn.mixture import GaussianMixture

    points = _points(speakers)
    count = min(_MOST_COMPONENTS, len(points) // _SPEAKERS_PER_COMPONENT)
    if count < 2:
        return np.append(1, points.mean(axis=0))[None].astype(np.float32)
    mixture = GaussianMixture(count, covariance_type="spherical", reg_covar=0.1, random_state=0).fit(points)
    return np.column_stack([mixture.weights_, mixture.means_]).astype(np.float32)


def likeliest_class(voiceprint: Floats, mixtures: Mapping[str, Floats]) -> str | None:
    """A lone class competes with people at large, whose mean is zero."""
    rivals: dict[str | None, Floats] = {**mixtures}  # type: ignore[dict-item]
    if len(rivals) < 2:
        rivals[None] = np.eye(1, 1 + _SIZE, dtype=np.float32)
    point = _points(voiceprint[None])
    return max(rivals, key=lambda name: _log_likelihood(point, rivals[name]))


def _log_likelihood(point: Floats, mixture: Floats) -> float:
    from scipy.special import logsumexp  # slow to import, and only a profile with classes needs it

    return float(logsumexp(-((point - mixture[:, 1:]) ** 2).sum(axis=1) / 2, b=mixture[:, 0]))


def _points(voiceprints: Floats) -> Floats:
    return prints.unit(voiceprints[:, prints.ROBUST])[:, :_SIZE] * _SCALE
