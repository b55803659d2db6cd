"""Whole archives: many recordings, on all of a machine's cores or on a cluster, and never twice."""

from diglot.archive.identifying import Identify
from diglot.archive.inputs import Inputs, Recording, find_inputs
from diglot.archive.job import Job
from diglot.archive.tables import Outcome
from diglot.archive.tasks import Findings, ModelChoice, Task
from diglot.archive.transcribing import Transcribe

__all__ = [
    "Findings",
    "Identify",
    "Inputs",
    "Job",
    "ModelChoice",
    "Outcome",
    "Recording",
    "Task",
    "Transcribe",
    "find_inputs",
]
