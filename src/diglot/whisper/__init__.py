"""Whisper on ONNX Runtime: checkpoints, graphs, search and word times."""
