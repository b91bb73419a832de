"""Top-scoring triplets against a plain C loop, and at the scale of a transcriptome."""

import argparse
import itertools
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.genes.inputs import Data, flat_counts, markers, noise, peak_bytes, public, varied_counts
from bench.harness import report, require, timed
from finecomb import genes

TOP = 100


def scores(data: Data, triplets: NDArray[Any]) -> NDArray[np.float64]:
    """Score triplets by the definition."""
    X, y = data
    orders = itertools.permutations(X[:, triplets].transpose(2, 0, 1))
    holds = np.array([(low <= middle) & (middle <= high) for low, middle, high in orders])
    weights, first = holds / holds.sum(axis=0), y == y[0]
    difference = weights[:, first].mean(axis=1) - weights[:, ~first].mean(axis=1)
    return np.asarray(abs(difference).sum(axis=0))


def check(data: Data, found: genes.Triplets) -> None:
    """The scores are right, and no triplet made of two listed genes and any third is missing."""
    require(np.allclose(found.score, scores(data, found.genes), atol=1e-12), "a score is wrong")
    listed, count = {tuple(row) for row in found.genes}, data[0].shape[1]
    for pair in itertools.combinations(found.genes[0], 2):
        near = np.sort([[*pair, third] for third in range(count) if third not in pair])
        better = near[scores(data, near) > found.score[-1] + 1e-9]
        require(all(tuple(row) in listed for row in better), "a better triplet is missing")


def measure(label: str, data: Data | None, peer_rate: float = 0, **where: Any) -> None:
    """Time one search from arrays to the top 100: in CPU time on one thread, else in wall time."""
    if data is None:
        return
    one_thread = where.get("threads") == 1
    # On a GPU, the first of two runs compiles the kernel and opens the device.
    seconds, found = timed(
        lambda: genes.triplets(*data, TOP, **where),
        repeats=2 if where["device"] != "cpu" else 1,
        clock=time.process_time if one_thread else time.perf_counter,
    )
    check(data, found)
    rate = found.searched / seconds
    ratio = f", {rate / peer_rate:.0f} times the plain loop" if peer_rate else ""
    report(label, seconds, f"{rate:.2e}/s{ratio}; {found.tied} tie; {found.kernel}")


def plain_rate(source: Path) -> float:
    """Build and run the plain loop, which prints its triplets a second."""
    if not source.is_file():
        print(f"  skipped: the plain loop, since {source} is missing")
        return 0
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "plain"
        subprocess.run(["cc", "-O2", source, "-o", program], check=True)
        rate = max(float(subprocess.check_output([program])) for _ in range(3))
    print(f"  the plain loop scores {rate:.2e} triplets a second")
    return rate


def one_thread(options: argparse.Namespace) -> None:
    """One CPU thread against a plain C loop"""
    rate, where = (
        plain_rate(options.plain),
        {"device": "cpu", "threads": 1, "kernel": options.kernel},
    )
    measure("noise, 1,500 x 100", noise(1500), rate, **where)
    measure("counts of one mean, 1,500 x 100", flat_counts(1500), rate, **where)
    measure("Golub, 7,129 x 72", public(options, "Golub"), rate, **where)


def transcriptome(options: argparse.Namespace) -> None:
    """Whole transcriptomes on one device"""
    where = {"device": options.device, "kernel": options.kernel}
    measure("noise, 20,000 x 100", noise(20_000), **where)
    measure("noise, 20,000 x (37 + 63)", (noise(20_000)[0], np.arange(100) < 37), **where)
    measure("counts of one mean, 20,000 x 100", flat_counts(20_000), **where)
    measure("counts of varied means, 20,000 x 100", varied_counts(20_000), **where)
    measure("Golub, 7,129 x 72", public(options, "Golub"), **where)
    measure("Pickrell, 52,580 x 69", public(options, "Pickrell"), **where)
    measure("noise, 5,000 x 1,000", noise(5000, 1000), **where)
    measure("noise, 5,000 x 10", noise(5000, 10), **where)


def memory(options: argparse.Namespace) -> None:
    """The peak host memory of this process, with millions of triplets tied"""
    label = f"markers, {options.genes:,} x 200"
    data = markers(options.genes, 200)
    seconds, found = timed(
        lambda: genes.triplets(*data, TOP, device=options.device, kernel=options.kernel)
    )
    peak = peak_bytes()
    check(data, found)
    report(label, seconds, f"{peak / 1e9:.2f} GB; {found.tied} tie; {found.kernel}")
