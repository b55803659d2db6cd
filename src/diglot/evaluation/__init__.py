"""Score transcripts against references: words, characters, languages and speakers."""

from diglot.evaluation.pairing import pair_files
from diglot.evaluation.plain import from_plain_text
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
from diglot.evaluation.summary import as_data, as_text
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
    "as_data",
    "as_text",
    "compare",
    "evaluate",
    "evaluate_all",
    "from_plain_text",
    "pair_files",
    "words",
]
