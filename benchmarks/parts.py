"""The command line of a benchmark that has parts."""

import argparse
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

Part = Callable[[Path], None]  # takes a folder to work in, and prints its figures


def run_parts(description: str, usual: Sequence[Part], on_request: Sequence[Part] = ()) -> None:
    parts = {part.__name__.replace("_", "-"): part for part in (*usual, *on_request)}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the work here")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        work = arguments.keep or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        for part in [parts[name] for name in arguments.parts] or usual:
            print(f"\n## {part.__doc__}\n", flush=True)
            part(work)
