"""Outcomes put back in the order of the recordings, however they finish, and how far the job is."""

import pickle
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Self

from diglot.archive.places import Place
from diglot.archive.tables import Outcome, summary_rows, writing_table
from diglot.archive.tasks import TURN_COLUMNS
from diglot.pipeline.options import Progress

Turns = Callable[[], list[list[str]] | None]


class Listing:
    """Any thread may add to it. Turns wait on disk, since an archive's may not fit in memory."""

    def __init__(
        self,
        problems: Iterable[tuple[str, str]],
        on_outcome: Callable[[Outcome], None] | None,
        progress: Progress | None,
        with_turns: bool,
    ) -> None:
        self.outcomes: list[Outcome] = []
        self._on_outcome, self._progress = on_outcome, progress
        self._turns = tempfile.TemporaryFile() if with_turns else None  # noqa: SIM115 - closed on exit
        self._early: dict[int, tuple[Outcome, Turns | None]] = {}
        self._next = 0
        self._left: dict[int, int] = {}  # bytes, by recording
        self._sizes: Mapping[int, int] = {}
        self._done = self._total = 0
        self._lock = threading.Lock()
        for location, cause in problems:
            self._list(Outcome(location, error=cause), None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._turns:
            self._turns.close()

    def expect(self, sizes: Mapping[int, int]) -> None:
        self._sizes, self._left, self._total = sizes, dict(sizes), sum(sizes.values())

    def advance(self, number: int, share: float) -> None:
        with self._lock:
            if number in self._left and self._progress:
                left = round(self._sizes[number] * (1 - share))
                self._done += self._left[number] - left
                self._left[number] = left
                self._progress(self._done, self._total or None)

    def add(self, number: int, outcome: Outcome, turns: Turns | None = None) -> None:
        """`turns` fetches those that the outcome lacks."""
        self.advance(number, 1.0)
        with self._lock:
            self._early[number] = outcome, turns
            while self._next in self._early:
                self._next += 1
                self._list(*self._early.pop(self._next - 1))

    def write_tables(self, summary: Place | None, turns: Place | None) -> None:
        if summary:
            with writing_table(summary) as add:
                add(summary_rows(self.outcomes))
        if turns and self._turns:
            self._turns.seek(0)
            with writing_table(turns) as add:
                add([("path", *TURN_COLUMNS)])
                for outcome in self.outcomes:
                    add([outcome.location, *row] for row in pickle.load(self._turns))

    def _list(self, outcome: Outcome, turns: Turns | None) -> None:
        if self._turns:
            pickle.dump((turns() if turns else outcome.findings.turns) or [], self._turns)
        outcome = replace(outcome, findings=replace(outcome.findings, turns=None))
        if self._on_outcome:
            self._on_outcome(outcome)
            outcome = replace(outcome, content=None)
        self.outcomes.append(outcome)
