"""Runs a search here, or in shards on a Dask cluster."""

from __future__ import annotations

import importlib
import pickle
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from finecomb import FinecombWarning
from finecomb._run import Settings, ShardDone

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")

# More shards than workers even out their speeds, and a lost worker then loses less. But each
# shard prepares the input again.
SHARDS_PER_WORKER = 4


def search(
    native: Callable[..., T], arguments: tuple[Any, ...], settings: Settings, client: Client | None
) -> T:
    """Return `native(*arguments, settings)`, with any `client` doing the search."""
    if client is None:
        return native(*arguments, settings)
    if settings.checkpoint is not None:
        raise ValueError("give client or checkpoint, not both: Dask itself redoes a lost shard")
    count = SHARDS_PER_WORKER * max(len(client.nthreads()), 1)
    packed = _Call(native.__module__, native.__name__, pickle.dumps(arguments))
    # As a task, unlike scattered data, the input can be sent again when its worker is lost.
    call = client.submit(packed.itself, pure=False)
    shards = [
        client.submit(_Call.shard, call, settings._replace(shard=(index, count)), pure=False)
        for index in range(count)
    ]
    try:
        parts = client.gather(shards)
    finally:
        client.cancel([call, *shards])
    return native(*arguments, Settings(None, settings.threads, None, parts=parts))


@dataclass
class _Call:
    """A native function, by name since it cannot be pickled, and its arguments."""

    module: str
    name: str
    # Pickled here, because the arrays that Dask unpacks need not be aligned.
    arguments: bytes

    def itself(self) -> _Call:
        return self

    def shard(self, settings: Settings) -> bytes:
        field = getattr(importlib.import_module("finecomb._native"), self.module.split(".")[-1])
        # The merge gives the same warnings, where the user sees them.
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FinecombWarning)
            try:
                getattr(field, self.name)(*pickle.loads(self.arguments), settings)
            except ShardDone as done:
                return bytes(done.args[0])
        raise RuntimeError("the search ended without its shard")
