"""How many workers a machine gets, and how many cores each."""

import os
from contextlib import suppress
from pathlib import Path

from diglot.whisper.checkpoint import Checkpoint

CORES = 2  # for a worker, if memory allows: a model runs two batches at once, and more cores share those
_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_USABLE = 0.8  # of the memory


def worker_bytes(checkpoint: Checkpoint) -> float:
    """1.8 GB for `small` and 2.9 for `large-v3-turbo`, which is above their measured peaks."""
    sizes = checkpoint.dimensions
    encoder = 1.0e9 + 30 * sizes.encoder_layers * sizes.width**2
    return encoder + sizes.decoder_layers * sizes.width * 6e4


def local_memory() -> float:
    """Bytes: the machine's, or the container's limit if that is less."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError):  # Windows
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def workers_on(cores: int, memory_bytes: float, checkpoint: Checkpoint) -> int:
    return max(1, int(min(cores // CORES, _USABLE * memory_bytes / worker_bytes(checkpoint))))


def shares(cores: int, workers: int) -> list[int]:
    """Each worker's cores. None is left over, and no worker has none."""
    return [max(1, cores // workers + (index < cores % workers)) for index in range(workers)]
