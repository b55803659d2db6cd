"""Learning voices: who they are, and sets of adapters that hear them better. Only fitting imports torch."""

from diglot.adaptation.voices.adapting import adapt_voices
from diglot.adaptation.voices.learner import SecondPass
from diglot.adaptation.voices.report import LeftOut, Rung, SetReport, Verdict, VoicesReport

__all__ = ["LeftOut", "Rung", "SecondPass", "SetReport", "Verdict", "VoicesReport", "adapt_voices"]
