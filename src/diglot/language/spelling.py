"""What written words say about their language."""

import threading
from functools import lru_cache

import numpy as np
import regex

from diglot.language.scores import Scores
from diglot.languages import base_language, script_of

_TEXT_CODES = {"fil": "tl"}
_COMPOSED_SCRIPTS = {"Hans": "Han", "Hant": "Han", "Jpan": "Han Hiragana Katakana", "Kore": "Hangul Han"}
_LETTER = regex.compile(r"\p{L}")
_EDGES = regex.compile(r"^\W+|\W+$")
_OTHER_SCRIPT = 15.0  # natural log, against a word in a script that its language does not use
_WORD_WEIGHT, _WORD_LIMIT = 0.35, 2.5  # the classifier is far too sure of a single word
_LOADING = threading.Lock()


def looks_like(text: str, first: str, second: str) -> float:
    """From 1, for text that is plainly in the first language, to -1."""
    one, other = (_text_scores(text.lower()).get(_code(language)) for language in (first, second))
    return 0.0 if one is None or other is None else float(np.tanh((one - other) / 20))


def word_evidence(word: str, languages: tuple[str, ...], by_script_alone: bool) -> Scores:
    """Log-likelihoods, at most 0."""
    if not _LETTER.search(word):
        return np.zeros(len(languages))
    fitting = np.array([bool(_script(language).search(word)) for language in languages])
    evidence = -_OTHER_SCRIPT * (fitting.any() & ~fitting)
    if fitting.sum() > 1 and not by_script_alone:
        known = _text_scores(f" {_EDGES.sub('', word.lower())} ")
        scores = np.array([known.get(_code(language), np.nan) for language in languages])
        if (rated := fitting & ~np.isnan(scores)).sum() > 1:
            behind = np.minimum(_WORD_WEIGHT * (scores[rated].max() - scores), _WORD_LIMIT)
            evidence[fitting] = -np.where(rated, behind, behind[rated].max())[fitting]
    return np.asarray(evidence)


def load() -> None:
    """Load the classifier now, not at its first use."""
    _text_scores("")


@lru_cache(maxsize=1024)
def _text_scores(text: str) -> dict[str, float]:
    import py3langid  # loads a model, which a recording in one language does without

    with _LOADING:  # or a second thread would load it again
        return dict(py3langid.rank(text))


def _code(language: str) -> str:
    return _TEXT_CODES.get(base_language(language), base_language(language))


@lru_cache(maxsize=256)
def _script(language: str) -> regex.Pattern[str]:
    """Matches a letter of the language's usual script, or any letter if that is not known."""
    script = script_of(language)
    try:
        return regex.compile(
            "|".join(rf"\p{{Script={name}}}" for name in _COMPOSED_SCRIPTS.get(script, script).split())
        )
    except regex.error:
        return _LETTER
