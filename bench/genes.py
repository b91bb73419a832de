"""Top-scoring triplets against a plain C loop, and at the scale of a transcriptome."""

import argparse
import gzip
import itertools
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.harness import report, require, run_cases, timed
from finecomb import genes

TOP = 100
SHARED = Path(__file__).parents[2] / "shared"

Data = tuple[NDArray[Any], NDArray[Any]]


def halves(samples: int) -> NDArray[np.bool_]:
    return np.arange(samples) < samples // 2


def noise(count: int, samples: int = 100) -> Data:
    """Independent normal values, so that no tile can be skipped."""
    return np.random.default_rng(0).normal(size=(samples, count)), halves(samples)


def flat_counts(count: int) -> Data:
    """Poisson counts of one mean, with a third zeros: ties everywhere, and nothing to skip."""
    return np.random.default_rng(0).poisson(np.log(3), (100, count)), halves(100)


def varied_counts(count: int) -> Data:
    """Poisson counts with a log-normal mean for each gene, and a third zeros."""
    random = np.random.default_rng(0)
    return random.poisson(random.lognormal(0.35, 1.6, count), (100, count)), halves(100)


def markers(count: int, samples: int) -> Data:
    """Genes of varied levels, of which 50 pairs separate the classes with any third gene."""
    random = np.random.default_rng(0)
    X, y = random.normal(size=(samples, count)) + random.normal(0, 3, count), halves(samples)
    X[:, :100] = np.repeat(np.arange(50), 2) + 20 + np.outer(y - 0.5, np.tile([0.1, -0.1], 50))
    return X, y


def public(options: argparse.Namespace, name: str) -> Data | None:
    """The Golub or the Pickrell data, if they are there."""
    folder = options.data
    if not folder.is_dir():
        print(f"  skipped: {name}, since {folder} is missing")
        return None
    if name == "Golub":
        with gzip.open(folder / "golub.gct.gz", "rt") as file:
            X = np.loadtxt(file, skiprows=3, usecols=range(2, 74), delimiter="\t")
        return X.T.copy(), np.array((folder / "golub.cls").read_text().splitlines()[2].split())
    sex = dict(line.split() for line in (folder / "pickrell_samples.tsv").read_text().splitlines())
    with gzip.open(folder / "pickrell_counts.tsv.gz", "rt") as file:
        y = np.array([sex[sample] for sample in file.readline().split()[1:]])
        return np.loadtxt(file, usecols=range(1, len(y) + 1)).T.copy(), y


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
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    check(data, found)
    report(label, seconds, f"{peak / 1e9:.2f} GB; {found.tied} tie; {found.kernel}")


def shuffled(options: argparse.Namespace) -> None:
    """Cross-validation on Golub with shuffled labels, which should give 0.5"""
    if (data := public(options, "Golub")) is None:
        return
    X, y = data
    orders = [np.random.default_rng(seed).permutation(y) for seed in range(100)]
    seconds, runs = timed(lambda: [genes.validate(X, labels, k=9, filter=100) for labels in orders])
    accuracies = np.array([run.performance.balanced_accuracy.value for run in runs])
    require(abs(accuracies.mean() - 0.5) < 0.05, "shuffled labels are predicted")
    spread = f"balanced accuracy {accuracies.mean():.3f}, standard deviation {accuracies.std():.3f}"
    report("100 shuffles, 9 pairs of 100 genes", seconds, spread)


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench genes", description=__doc__)
    add = parser.add_argument
    add("--device", default="cuda:0", help="for transcriptome and memory (%(default)s)")
    add("--kernel", help="force one of our kernels")
    add("--genes", type=int, default=60_000, help="for memory (%(default)s)")
    add("--data", type=Path, default=SHARED / "data" / "triplets", help="the public data's folder")
    add("--plain", type=Path, default=SHARED / "probes" / "triplets_plain.c", help="the plain loop")
    cases = {
        "one-thread": one_thread,
        "transcriptome": transcriptome,
        "memory": memory,
        "shuffled": shuffled,
    }
    run_cases(parser, cases, argv, default=["one-thread", "shuffled"])
