"""A Ray cluster of two nodes that talks to nothing but this machine.

`python -m benchmarks.loopback` prints its address and keeps it up until standard input ends. Programs that
connect need ENVIRONMENT, with the same RAY_AUTH_TOKEN.
"""

import os
import secrets
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parent.parent
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, keeps Ray to the loopback address
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),  # or Ray would store one
}


@contextmanager
def two_nodes():
    """Yields the address of a cluster in a process of its own. Each node has one CPU."""
    paths = os.pathsep.join(map(str, (ROOT, ROOT / "tests")))
    with subprocess.Popen(
        [sys.executable, "-m", "benchmarks.loopback"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | ENVIRONMENT | {"PYTHONPATH": paths},
        text=True,
    ) as process:
        address = process.stdout.readline().strip()
        if not address:
            raise RuntimeError("the cluster did not start")
        yield address


def main() -> None:
    os.environ.update(ENVIRONMENT)
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # With the dashboard and usage statistics both off, this process still asks the metadata addresses of
    # three clouds where it is running. Nothing here needs it.
    assert callable(Node.start_api_server)
    Node.start_api_server = lambda self, **options: None
    with tempfile.TemporaryDirectory(prefix="ray") as folder:
        os.environ["RAY_TMPDIR"] = folder
        cluster = Cluster()
        try:
            node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "include_log_monitor": False}
            cluster.add_node(**node, include_dashboard=False, no_monitor=True)
            cluster.add_node(**node)
            print(cluster.address, flush=True)
            sys.stdin.read()
        finally:
            cluster.shutdown()


if __name__ == "__main__":
    main()
