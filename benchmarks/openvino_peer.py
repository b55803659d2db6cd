"""OpenVINO GenAI as a process of its own, printing a transcript as JSON.

python benchmarks/openvino_peer.py CONVERTED_MODEL WAV
"""

import json
import sys
import wave

import numpy as np
from openvino_genai import WhisperPipeline

if __name__ == "__main__":
    folder, audio = sys.argv[1:]
    with wave.open(audio) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / np.float32(32768)
    pipeline = WhisperPipeline(folder, "CPU", CACHE_DIR=f"{folder}/compiled")
    (text,) = pipeline.generate(samples, return_timestamps=True).texts
    json.dump({"segments": [{"start": 0, "end": len(samples) / 16_000, "text": text}]}, sys.stdout)
