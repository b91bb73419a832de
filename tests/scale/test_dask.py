"""client=, on a real cluster of processes."""

import os
import signal

import pytest
from distributed import Client, LocalCluster, WorkerPlugin


def die_once(marker):
    """A plugin that kills the first worker that has finished a shard, and with it that shard."""

    # Workers cannot import this file, and a local class is sent to them whole.
    class DieOnce(WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if (start, finish) == ("executing", "memory") and key.startswith("shard"):
                try:
                    marker.touch(exist_ok=False)
                except FileExistsError:
                    return
                os.kill(os.getpid(), signal.SIGKILL)

    return DieOnce()


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def test_a_cluster_gives_the_bytes_of_a_plain_run(client, search):
    call = search().call
    assert call(client=client).to_pandas().equals(call().to_pandas())


def test_a_killed_worker_changes_nothing(client, search, tmp_path):
    call, marker = search().call, tmp_path / "killed"
    client.wait_for_workers(2)
    client.register_plugin(die_once(marker), name="die-once")
    assert call(client=client).to_pandas().equals(call().to_pandas())
    assert marker.exists()


def test_a_workers_error_reaches_the_caller(client, search, tmp_path):
    call = search().call
    with pytest.raises(RuntimeError, match=r"CUDA GPU|cuda:999"):
        call(client=client, device="cuda:999")
    with pytest.raises(ValueError, match="not both"):
        call(client=client, checkpoint=tmp_path)
