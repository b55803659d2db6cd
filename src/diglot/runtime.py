"""The one place that starts ONNX Runtime."""

import ctypes
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

# Its official builds upload usage events unless this is set before the library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import joblib
import onnxruntime
from numpy.typing import NDArray

from diglot.errors import OptionError

onnxruntime.disable_telemetry_events()  # for a program that loaded it before us

Session: TypeAlias = onnxruntime.InferenceSession

_CUDA = "CUDAExecutionProvider"


@dataclass(frozen=True, slots=True)
class Device:
    kind: str = "cpu"
    number: int = 0

    @classmethod
    def named(cls, name: str) -> "Device":
        """`cpu`, `cuda` or `cuda:N`. One that is not there raises OptionError."""
        if not (match := re.fullmatch(r"cpu|(cuda)(?::(\d{1,3}))?", name.strip().lower())):
            raise OptionError(f"unknown device {name!r}; give cpu, cuda, or cuda:N for one of several GPUs")
        if not match[1]:
            return cls()
        if _CUDA not in onnxruntime.get_available_providers():
            raise OptionError(
                f"cannot use {name}: this ONNX Runtime has no CUDA; "
                "uninstall onnxruntime and install onnxruntime-gpu[cuda,cudnn]"
            )
        onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
        return cls("cuda", int(match[2] or 0))

    def put(self, array: NDArray[Any]) -> Any:
        return onnxruntime.OrtValue.ortvalue_from_numpy(array, self.kind, self.number)

    def __str__(self) -> str:
        return "cpu" if self.kind == "cpu" else f"{self.kind}:{self.number}"


CPU = Device()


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


def open_session(path: Path, threads: int, device: Device = CPU) -> Session:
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
    if device == CPU:
        return Session(str(path), options, providers=["CPUExecutionProvider"])
    # Windows differ in length, and an exhaustive search would time every convolution anew for each.
    settings = {"device_id": device.number, "cudnn_conv_algo_search": "HEURISTIC"}
    missing = f"cannot use {device}: no such GPU, or no driver or CUDA libraries for it"
    try:
        session = Session(str(path), options, providers=[(_CUDA, settings)], enable_fallback=False)
    except Exception as error:  # its errors share no narrower base
        raise OptionError(f"{missing} ({' '.join(str(error).split())[-300:]})") from error
    if _CUDA not in session.get_providers():  # it falls back to the CPU with only a log line
        raise OptionError(missing)
    return session
