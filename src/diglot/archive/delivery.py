"""Taking each recording's result, or its failure, to the output folder and to the listing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from diglot.archive.inputs import Inputs
from diglot.archive.listing import Listing
from diglot.archive.places import Place, place_at
from diglot.archive.receipts import Results
from diglot.archive.tables import Outcome
from diglot.archive.tasks import Findings, Result
from diglot.files import cause_of


@dataclass(frozen=True, slots=True)
class Delivery:
    """Recordings go by their number among the inputs. No result may replace a file that is `kept`."""

    inputs: Inputs
    listing: Listing
    results: Results | None
    kept: Sequence[Place] = ()
    may_replace: Callable[[Place], bool] = lambda old: True

    def admit(self, number: int) -> bool:
        """No work is spent on a result that cannot be written."""
        recording = self.inputs.recordings[number]
        try:
            if self.results:
                self.results.prepare(recording.name, [place_at(recording.location), *self.kept])
                if not self.may_replace(old := self.results.place(recording.name)):
                    raise FileExistsError(f"{old.location}: holds another kind of result; use another folder")
        except OSError as error:
            self.fail(number, cause_of(error))
            return False
        return True

    def store(self, number: int, result: Result, made_from: str | None = None, skipped: bool = False) -> None:
        outcome = self.outcome(number, result.findings, skipped)
        try:
            if self.results:
                self.results.store(self.inputs.recordings[number].name, result, made_from)
        except OSError as error:
            self.fail(number, cause_of(error))
        else:
            self.listing.add(number, outcome if self.results else replace(outcome, content=result.content))

    def fail(self, number: int, cause: str) -> None:
        recording = self.inputs.recordings[number]
        cause = f"{recording.row}: {cause}" if recording.row else cause
        self.listing.add(number, Outcome(recording.location, error=cause))

    def outcome(self, number: int, findings: Findings, skipped: bool) -> Outcome:
        recording = self.inputs.recordings[number]
        output = self.results.place(recording.name).location if self.results else None
        return Outcome(recording.location, findings, output, skipped=skipped)
