"""The two tables of a whole job: a row for each recording, and a row for each turn."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from diglot.archive.places import Place
from diglot.archive.tasks import Findings
from diglot.formats.characters import one_line
from diglot.formats.grid import as_text

AddRows = Callable[[Iterable[Sequence[str]]], None]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one recording."""

    location: str
    findings: Findings = field(default_factory=Findings)
    output: str | None = None  # where its result lies
    content: bytes | None = None  # the result itself, in a job that has no output folder
    error: str | None = None
    skipped: bool = False  # an earlier run did it

    @property
    def shares(self) -> Mapping[str, float]:
        """Of the speech, by language, the largest first."""
        total = sum(self.findings.seconds.values())
        ranked = sorted(self.findings.seconds.items(), key=lambda pair: (-pair[1], pair[0]))
        return {language: seconds / total for language, seconds in ranked if seconds}


@contextmanager
def writing_table(place: Place) -> Iterator[AddRows]:
    """CSV, or TSV if it is named so, like those of a single transcript. It appears when the block ends."""
    tabs = place.path.suffix.lower() == ".tsv"
    with place.replacing() as file:

        def add(rows: Iterable[Sequence[str]]) -> None:
            text = io.StringIO()
            # A file name that is not valid Unicode holds lone surrogates.
            rows = ([cell.encode(errors="backslashreplace").decode() for cell in row] for row in rows)
            if tabs:
                text.writelines("\t".join(as_text(one_line(cell)) for cell in row) + "\n" for row in rows)
            else:
                csv.writer(text).writerows(map(as_text, row) for row in rows)
            file.write(text.getvalue().encode())

        file.write(b"" if tabs else "\ufeff".encode())
        yield add


def summary_rows(outcomes: Sequence[Outcome]) -> Iterator[list[str]]:
    """With a column for each language's share, the one with the most speech first."""
    totals = Counter[str]()
    for outcome in outcomes:
        totals.update(outcome.findings.seconds)
    languages = [language for language, _ in totals.most_common()]
    head = ["path", "status", "duration", "speech", "language"]
    yield [*head, *(f"share_{language}" for language in languages), "output", "problem"]
    for outcome in outcomes:
        found, shares = outcome.findings, outcome.shares
        seconds = (found.duration_s, sum(found.seconds.values()))
        figures = [
            *(f"{each or 0:.2f}" for each in seconds),
            next(iter(shares), ""),
            *(f"{shares.get(language, 0):.3f}" for language in languages),
        ]
        if outcome.error:
            yield [outcome.location, "failed", *[""] * len(figures), "", outcome.error]
        else:
            yield [outcome.location, "done", *figures, outcome.output or "", "; ".join(found.warnings)]
