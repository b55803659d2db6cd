"""Reading ARPA files, a whole section at a time."""

import math
import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from diglot.errors import FormatError
from diglot.ngram.arrays import Flags, Floats, Integers
from diglot.ngram.backoff import shorter_log_probs
from diglot.ngram.model import LOG_ZERO, BackoffModel
from diglot.ngram.splitting import WordList, number_words
from diglot.ngram.trie import MAX_ORDER, Trie, from_rows
from diglot.ngram.vocabulary import UNKNOWN, Vocabulary
from diglot.ngram.words import WordModel

_DATA = re.compile(rb"^[ \t]*\\data\\[ \t]*$", re.MULTILINE | re.IGNORECASE)
_HEADING = re.compile(rb"\n[ \t]*\\(?:(\d{1,9})-grams:|end\\)[ \t]*(?=\n|\Z)", re.IGNORECASE)
_COUNT = re.compile(rb"\s*ngram\s+(\d{1,9})\s*=\s*(\d{1,18})\s*", re.IGNORECASE)
_CUT_SHORT = "It was probably cut short; fetch or build it again."

_ABSENT = -100 * math.log(10)  # KenLM's score for <unk> in a file without it
_ROUNDING = 1e-3  # IRSTLM writes log-probabilities a little above zero


@dataclass(frozen=True, slots=True, eq=False)
class _Section:
    """The entries of one order. `fields` are numbers in `spellings`; each entry begins at `firsts`."""

    name: str
    order: int
    spellings: WordList
    fields: Integers
    firsts: Integers
    lengths: Integers
    lines: Integers

    def refuse(self, wrong: Flags, cause: str) -> None:
        if wrong.any():
            raise FormatError(f"{self.name}:{self.lines[wrong.argmax()]}: {cause}")

    def words(self) -> Integers:
        return np.asarray(self.fields[self.firsts[:, None] + np.arange(1, self.order + 1)])

    def logs(self, column: int) -> Floats:
        """A column in natural logarithms, with zero for the entries that lack it."""
        present = self.lengths > column
        fields = self.fields[self.firsts[present] + column]
        parsed, used = np.zeros(len(self.spellings)), np.flatnonzero(np.bincount(fields))
        spellings = self.spellings.words
        parsed[used] = [_number(spellings[field]) for field in used.tolist()]
        values = np.zeros(len(present))
        values[present] = parsed[fields]
        self.refuse(
            ~(values < 99), f"expected a log-probability, {self.order} words and perhaps a back-off weight"
        )
        return np.maximum(values * math.log(10), _ABSENT)


def parse_arpa(data: bytes, name: str) -> WordModel:
    """The model in UTF-8 text with `\\n` line ends. `name` is for messages."""
    sections = _sections(data, name)
    vocabulary, unknown = _vocabulary(sections[0])
    trie, nodes = from_rows(vocabulary.alphabet, [_symbols(part, vocabulary, unknown) for part in sections])
    log_probs, log_backoffs = np.full(len(trie), np.nan, np.float32), np.zeros(len(trie), np.float32)
    log_probs[: trie.starts[2]] = _ABSENT
    log_probs[vocabulary.alphabet.start + 1] = LOG_ZERO
    for section, own in zip(sections, nodes, strict=True):
        section.refuse(np.bincount(own)[own] > 1, "this n-gram is listed more than once")
        values = section.logs(0)
        section.refuse(values > _ROUNDING, "a log-probability cannot be above zero")
        log_probs[own], log_backoffs[own] = np.minimum(values, 0), section.logs(section.order + 1)
    return WordModel(vocabulary, _completed(trie, log_probs, log_backoffs))


def _completed(trie: Trie, log_probs: Floats, log_backoffs: Floats) -> BackoffModel:
    """Pruned files may lack an n-gram's context. It gets the probability that backing off gave it."""
    model = BackoffModel(trie, log_probs, log_backoffs)  # a view: it sees each order as that is filled in
    for order in range(2, trie.order + 1):
        own = log_probs[trie.level(order)]
        if (missing := np.isnan(own)).any():
            own[missing] = (log_backoffs[trie.parents(order)] + shorter_log_probs(model, order))[missing]
    return model


def _sections(data: bytes, name: str) -> list[_Section]:
    if not data or data.isspace():
        raise FormatError(f"{name}: the file is empty")
    if not (start := _DATA.search(data)):
        raise FormatError(f"{name}: not a language model: an ARPA file has a line `\\data\\`")
    if data[: start.start()].split()[:1] in ([b"iARPA"], [b"qARPA"]):
        raise FormatError(f"{name}: this is IRSTLM's own format; convert it with `compile-lm --text=yes`")
    headings = []
    for heading in _HEADING.finditer(data, start.end()):
        headings.append(heading)
        if not heading[1]:
            break
    else:
        line = _line_at(data, len(data) - 1)
        raise FormatError(f"{name}:{line}: the file ends before `\\end\\`. {_CUT_SHORT}")

    declared = _declared(data[start.end() : headings[0].start()], name, _line_at(data, start.end()))
    bodies: dict[int, tuple[int, int, int]] = {}
    for heading, following in pairwise(headings):
        order, line = int(heading[1]), _line_at(data, heading.end())
        if order in bodies or not 1 <= order <= len(declared):
            raise FormatError(f"{name}:{line}: the header does not declare this section of {order}-grams")
        bodies[order] = heading.end(), following.start(), line
    sections = []
    for order, count in enumerate(declared, 1):
        first, last, line = bodies.get(order, (0, 0, 1))
        sections.append(_section(data[first:last], name, order, line, count))
    return sections


def _declared(header: bytes, name: str, first_line: int) -> list[int]:
    counts: list[int] = []
    for number, line in enumerate(header.split(b"\n"), first_line):
        if line.strip():
            match = _COUNT.fullmatch(line)
            if not match or int(match[1]) != len(counts) + 1:
                raise FormatError(f"{name}:{number}: expected `ngram {len(counts) + 1}=COUNT`")
            counts.append(int(match[2]))
    if not counts or not counts[0]:
        raise FormatError(f"{name}:{first_line}: the header declares no words")
    if len(counts) > MAX_ORDER:
        raise FormatError(f"{name}:{first_line}: the order is {len(counts)}, and the limit is {MAX_ORDER}")
    return counts


def _section(body: bytes, name: str, order: int, first_line: int, declared: int) -> _Section:
    spellings, fields, offsets = number_words(body)
    lengths = np.diff(offsets)
    filled = np.flatnonzero(lengths)
    if len(filled) != declared:
        raise FormatError(
            f"{name}:{first_line}: the header declares {declared:,} {order}-grams, "
            f"but there are {len(filled):,}. Correct the header, or build the file again."
        )
    section = _Section(name, order, spellings, fields, offsets[filled], lengths[filled], filled + first_line)
    section.refuse(
        (section.lengths <= order) | (section.lengths > order + 2),
        f"expected a log-probability, {order} words and perhaps a back-off weight",
    )
    return section


def _vocabulary(unigrams: _Section) -> tuple[Vocabulary, str]:
    """The words, and how this file spells the unknown one."""
    spellings = unigrams.spellings.words
    words = [spellings[field] for field in unigrams.words()[:, 0].tolist()]
    unknown = UNKNOWN if UNKNOWN in words else UNKNOWN.upper()
    return Vocabulary.of(word for word in words if word != unknown), unknown


def _symbols(section: _Section, vocabulary: Vocabulary, unknown: str) -> Integers:
    numbers, _ = vocabulary.entries.look_up(section.spellings.letters.tobytes())
    (field,), _ = section.spellings.look_up(unknown.encode())
    if field >= 0:
        numbers[field] = vocabulary.alphabet.unknown
    symbols = numbers[section.words()]
    section.refuse(symbols.min(axis=1) < 0, "this n-gram has a word that is not among the 1-grams")
    return symbols


def _number(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        return math.nan


def _line_at(data: bytes, position: int) -> int:
    return data.count(b"\n", 0, position) + 1
