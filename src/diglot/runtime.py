"""The one place that starts ONNX Runtime."""

import os
from pathlib import Path
from typing import TypeAlias

# Its official builds upload usage events unless this is set before the library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import joblib
import onnxruntime

onnxruntime.disable_telemetry_events()  # for a program that loaded it before us

Session: TypeAlias = onnxruntime.InferenceSession


def open_session(path: Path, threads: int | None = None) -> Session:
    """Load a graph. By default it runs on every core that affinity and container quota allow."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or joblib.cpu_count()
    options.log_severity_level = 3
    # Our graphs are written as they should run. The rewrites took time, and moved transposes to slow places.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Shapes change at every call, so planned allocations would only pile up.
    options.enable_mem_pattern = False
    # One graph's idle threads must not spin while another graph needs the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    return Session(str(path), options, providers=["CPUExecutionProvider"])
