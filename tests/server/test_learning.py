"""What learning is given. The page's tests run it whole."""

import numpy as np
import pytest
import soundfile
from serving import wav

from diglot.audio import open_audio
from diglot.formats.clips import Clip
from diglot.server.clipping import clips_of
from diglot.server.corrections import LABELS, Turn
from diglot.server.examining import Exam
from diglot.transcript import Segment


def test_clips_are_their_turns_sound_with_only_the_checked_labels(tmp_path):
    ramp = np.arange(10 * 16_000) / 160_000  # a sample is a tenth of its time
    turns = [
        Turn(Segment(1, 9, "Boas", "gl", speaker="Ana"), frozenset({"language", "speaker"}), 7),
        Turn(Segment(3.5, 4.5, "Hola", "es", speaker="Speaker 2"), LABELS, 8),
        Turn(Segment(9.5, 10.2, "Adeus", "gl", speaker="Ana"), frozenset({"speaker"}), 9),
    ]
    with open_audio(ramp) as recording:
        clips = sorted(
            clips_of(recording, turns, tmp_path / "clips", lambda: None), key=lambda clip: clip.path
        )

    labels = [(clip.language, clip.speaker, clip.text) for clip in clips]
    assert labels == [("gl", "Ana", None), ("es", None, "Hola"), (None, "Ana", None)]
    spans = [10 * soundfile.read(clip.path)[0][[0, -1]] for clip in clips]
    assert np.array(spans) == pytest.approx(np.array([[1, 9], [3.5, 4.5], [9.5, 10]]), abs=0.001)


def test_only_turns_that_the_profile_has_not_learned_are_held_back(tmp_path):
    (tmp_path / "1.wav").write_bytes(wav(np.zeros(160)))
    clips = [Clip(tmp_path / "1.wav", "gl", text=str(number)) for number in range(20)]

    assert [clip.text for clip in Exam(clips, clips[11:], None).held] == ["12", "15", "18"]
    assert Exam(clips, clips[12:], None).held == []
