"""The one place that starts ONNX Runtime."""

import ctypes
import os
import platform
from pathlib import Path
from typing import TypeAlias

# Its official builds upload usage events unless this is set before the library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import joblib
import onnxruntime

onnxruntime.disable_telemetry_events()  # for a program that loaded it before us

Session: TypeAlias = onnxruntime.InferenceSession


# One arena for all graphs, which take turns: each would otherwise keep its own peak of memory.
onnxruntime.create_and_register_allocator(
    onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    ),
    onnxruntime.OrtArenaCfg({"arena_extend_strategy": 1}),
)


def returning_memory() -> onnxruntime.RunOptions:
    """Options for a run after which the arena gives back what it is not using."""
    options = onnxruntime.RunOptions()
    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    return options


def trim_heap() -> None:
    """Hand freed memory back to the system. glibc would keep each thread's, and it adds up over passages."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def allowed_cores() -> int:
    """As many as the process's affinity and its container's quota permit."""
    return int(joblib.cpu_count())


def open_session(path: Path, threads: int) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.use_env_allocators", "1")
    options.log_severity_level = 3
    # Our graphs are written as they should run. The rewrites took time, and moved transposes to slow places.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    # Shapes change at every call, so planned allocations would only pile up.
    options.enable_mem_pattern = False
    # One graph's idle threads must not spin while another graph needs the cores.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    return Session(str(path), options, providers=["CPUExecutionProvider"])
