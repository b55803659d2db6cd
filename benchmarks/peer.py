"""faster-whisper as a process of its own, printing a transcript as JSON.

python -m benchmarks.peer CONVERTED_MODEL default|multilingual|batched|greedy AUDIO
"""

import json
import os
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import av
from faster_whisper import BatchedInferencePipeline, WhisperModel

if __name__ == "__main__":
    # It passes an option that PyAV 19 no longer has.
    av.open = lambda *given, metadata_errors, real=av.open, **options: real(*given, **options)
    folder, mode, audio = sys.argv[1:]
    model = WhisperModel(folder, compute_type="int8", cpu_threads=len(os.sched_getaffinity(0)))
    if beams := {"batched": 5, "greedy": 1}.get(mode):
        pipeline = BatchedInferencePipeline(model)
        segments, _ = pipeline.transcribe(audio, multilingual=True, batch_size=8, beam_size=beams)
    else:
        segments, _ = model.transcribe(audio, multilingual=mode == "multilingual")
    found = [{"start": one.start, "end": max(one.start, one.end), "text": one.text} for one in segments]
    json.dump({"segments": found}, sys.stdout)
