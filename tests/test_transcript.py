import math
from dataclasses import FrozenInstanceError

import pytest

from diglot.transcript import Section, Segment, Word

RECORDS = [lambda *span: Word(*span, "si"), lambda *span: Segment(*span, "si"), Section]


@pytest.mark.parametrize("record", RECORDS)
@pytest.mark.parametrize("span", [(-0.1, 1), (2, 1), (0, math.inf), (math.nan, 1), (0, math.nan)])
def test_an_impossible_span_is_refused(record, span):
    with pytest.raises(ValueError, match="start <= end"):
        record(*span)


@pytest.mark.parametrize("record", RECORDS)
def test_a_record_may_last_no_time_and_cannot_be_changed(record):
    instant = record(1.5, 1.5)

    with pytest.raises(FrozenInstanceError):
        instant.end = 2
    assert instant.start == instant.end == 1.5
