"""The command line of a benchmark that has parts, and the tables that they print."""

import argparse
import os
import platform
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

Part = Callable[[Path], None]  # takes a folder to work in, and prints its figures


def row(*cells) -> None:
    print(
        "|",
        " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def header(*cells: str) -> None:
    row(*cells)
    print("|" + "---|" * len(cells))


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    fields = {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    vectors = "AVX-512 VNNI" if "avx512_vnni" in fields.get("flags", "") else "no AVX-512 VNNI"
    return f"{fields.get('model name', platform.processor())}, family {fields.get('cpu family')}, {vectors}"


def run_parts(description: str, usual: Sequence[Part], on_request: Sequence[Part] = ()) -> None:
    parts = {part.__name__.replace("_", "-"): part for part in (*usual, *on_request)}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the work here")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    print(f"{cpu_name()}; {len(os.sched_getaffinity(0))} cores")
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.keep or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        for part in [parts[name] for name in arguments.parts] or usual:
            print(f"\n## {part.__doc__}\n", flush=True)
            part(work)
