"""A GPU on the questions beyond the plain profile, and the planner's choice at each window."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bench.harness import report, require, timed
from bench.series.check import check
from bench.series.inputs import charging, counter, noise, replayed_ecg, walk
from bench.series.kernels import bytes_of
from finecomb import series

FIELDS = ("index", "distance", "neighbor", "area")


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, list):
        return all(map(_same, first, second))
    return all(np.array_equal(getattr(first, it, 0), getattr(second, it, 0)) for it in FIELDS)


def many(options: Namespace) -> None:
    """Several columns and many searches on a GPU, beside all cores."""
    columns = np.stack([walk(1 << 18, seed) for seed in range(4)], axis=1)
    jobs: dict[str, Callable[..., Any]] = {
        "four columns of 2^18": partial(series.multi_profile, columns, 128),
        "1,000 series of 2^14": partial(
            series.profiles, [walk(1 << 14, it) for it in range(1000)], 128
        ),
        "consensus of 8 x 2^18": partial(
            series.consensus, [walk(1 << 18, it) for it in range(8)], 256
        ),
        "snippets of 2^17": partial(series.snippets, walk(1 << 17), 128),
    }
    for name, job in jobs.items():
        seconds, found = timed(partial(job, device=options.device or "cuda:0"), options.repeats)
        report(name, seconds)
        if options.rows:
            on_cpu, expected = timed(partial(job, device="cpu"))
            require(_same(found, expected), f"{name} differs on the CPU")
            report("  on the CPU", on_cpu, f"{on_cpu / seconds:.1f} times as long")


def questions(options: Namespace) -> None:
    """A GPU's profile with other options, and of series that are rich in ties."""
    n = options.size or 1 << 21
    jobs: list[tuple[str, Any, int, dict[str, Any]]] = [
        ("not normalised", walk(n), 128, {"normalize": False}),
        ("not normalised, noise", noise(n), 128, {"normalize": False}),
        ("k = 10", walk(n), 128, {"k": 10}),
        ("m = 4096", walk(n), 4096, {}),
        ("noise, m = 1024", noise(n), 1024, {}),
        ("counter", counter(n), 128, {}),
        ("charging", charging(n), 128, {}),
        ("k = 30, n / 16", walk(n // 16), 128, {"k": 30}),
        ("k = 300, n / 16", walk(n // 16), 128, {"k": 300}),
    ]
    for name, x, m, keywords in jobs:
        run = partial(series.profile, x, m, device=options.device or "cuda:0", **keywords)
        seconds, profile = timed(run, options.repeats)
        check(profile, x, None, options.rows)
        report(name, seconds, profile.kernel)


def planner(options: Namespace) -> None:
    """`auto` against the faster of two forced kernels, on an ECG at windows from 128 to 512."""
    x = replayed_ecg(options.size or 1 << 21)
    for m in range(128, 513, 32):
        run = partial(series.profile, x, m, device=options.device or "cuda:0")
        seconds, chosen = timed(run, options.repeats)
        forced = [
            timed(partial(run, kernel=it), options.repeats) for it in ("cuda-wgmma", "cuda-fp32")
        ]
        require(all(bytes_of(it) == bytes_of(chosen) for _, it in forced), f"m = {m} differs")
        times = " and ".join(f"{it:.3f}" for it, _ in forced)
        ratio = seconds / min(it for it, _ in forced)
        report(f"m = {m}, {chosen.kernel}", seconds, f"{ratio:.2f} times the faster of {times}")
