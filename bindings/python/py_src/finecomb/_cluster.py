"""Runs a call on a Dask cluster, one task at a time on each machine.

A search fills all the cores and GPUs that it is given, so two at once would only compete for them.
"""

from __future__ import annotations

import os
import pickle
import socket
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

from distributed import Client, Future, wait

from finecomb import FinecombWarning, _native
from finecomb._run import Settings, warn

# More shards than machines even out their speeds, and a lost worker then loses less. But each
# shard prepares the input again.
SHARDS_PER_MACHINE = 4


class _Machine(NamedTuple):
    """The workers that share a host and its cores, and the sum of their threads."""

    workers: list[str] | None = None
    threads: int | None = None


def in_shards(name: str, keywords: dict[str, Any], run: Settings, client: Client) -> Any:
    """Hand the next shard to each machine that is idle, and merge them all here."""
    count = SHARDS_PER_MACHINE * len(_machines(client))
    # As a task, unlike scattered data, the input can be sent again when its worker is lost.
    call = client.submit(_Call(name, pickle.dumps(keywords)).itself, pure=False)
    waiting, parts = [run._replace(shard=(index, count)) for index in range(count)], []
    running: dict[object, Future[Any]] = {}
    try:
        while waiting or running:
            for key, machine in _machines(client).items():
                if waiting and key not in running:
                    running[key] = _submit(client, _Call.shard, call, waiting.pop(0), machine)
            done = wait(list(running.values()), return_when="FIRST_COMPLETED").done
            parts += [running.pop(key).result() for key in list(running) if running[key] in done]
    finally:
        client.cancel([call, *running.values()])
    merging = Settings(None, run.threads, None, parts=[part for part, _ in parts])
    found, said = _with_warnings(name, keywords, merging)
    # Each shard and the merge give the warnings about the data, which the user needs once.
    for message in dict.fromkeys([*(it for _, messages in parts for it in messages), *said]):
        warn(message)
    return found


def whole(name: str, keywords: dict[str, Any], run: Settings, client: Client) -> Any:
    """Run a call that has no shards on the machine with the most threads."""
    machine = max(_machines(client).values(), key=lambda machine: machine.threads or 0)
    call = _Call(name, pickle.dumps(keywords))
    found, messages = _submit(client, _Call.whole, call, run, machine).result()
    for message in messages:
        warn(message)
    return found


def _with_warnings(name: str, keywords: dict[str, Any], run: Settings) -> tuple[Any, list[str]]:
    """Return the result of a call, and its warnings in place of giving them."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", FinecombWarning)
        found = _native.call(name, keywords, run)
    return found, [str(it.message) for it in caught if it.category is FinecombWarning]


def _machines(client: Client) -> dict[object, _Machine]:
    """Return the cluster's machines as they are now, or one to wait for if there is no worker."""
    threads, workers = client.nthreads(), dict[object, list[str]]()
    for worker, key in client.run(_hardware, on_error="ignore").items():
        if worker in threads:
            workers.setdefault(key, []).append(worker)
    machines = {key: _Machine(own, sum(map(threads.get, own))) for key, own in workers.items()}
    return machines or {None: _Machine()}


def _hardware() -> str:
    """Tell hosts apart, and also the jobs to which a batch system has given parts of one host."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    return f"{socket.gethostname()} {cores}"


def _submit(client: Client, task: Any, call: Any, run: Settings, machine: _Machine) -> Future[Any]:
    threads = machine.threads if run.threads is None else run.threads
    run = run._replace(threads=threads, folder=os.getcwd())
    place = {"workers": machine.workers, "allow_other_workers": machine.workers is not None}
    future: Future[Any] = client.submit(task, call, run, pure=False, **place)
    return future


@dataclass
class _Call:
    """A call on its way to the workers."""

    name: str
    # Pickled here, because the arrays that Dask unpacks need not be aligned.
    keywords: bytes

    def itself(self) -> _Call:
        return self

    def whole(self, run: Settings) -> tuple[Any, list[str]]:
        """Return the result and the warnings, which belong where the user sees them."""
        return _with_warnings(self.name, pickle.loads(self.keywords), run)

    def shard(self, run: Settings) -> tuple[bytes, list[str]]:
        """Like `whole`, for one shard."""
        part, messages = self.whole(run)
        if not isinstance(part, bytes):
            raise ValueError("this computation cannot be split into shards")
        return part, messages
