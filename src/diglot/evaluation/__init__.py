"""Score transcripts against references: words, characters, languages and speakers."""

from diglot.evaluation.results import (
    Comparison,
    Diarisation,
    Difference,
    Errors,
    Evaluation,
    LanguageConfusion,
    Options,
    TextErrors,
)
from diglot.evaluation.scoring import compare, evaluate, evaluate_all
from diglot.evaluation.tokens import words

__all__ = [
    "Comparison",
    "Diarisation",
    "Difference",
    "Errors",
    "Evaluation",
    "LanguageConfusion",
    "Options",
    "TextErrors",
    "compare",
    "evaluate",
    "evaluate_all",
    "words",
]
