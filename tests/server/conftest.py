import pytest

from benchmarks.serving import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """With the default limits and no key."""
    with Server(tmp_path_factory.mktemp("server"), "--model", "base") as running:
        yield running
        assert '  File "' not in running.log
        assert " 500 " not in running.log
