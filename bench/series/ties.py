"""Inputs that are rich in ties, and long lists, beside the same work on a random walk."""

import time
from argparse import Namespace
from functools import partial

import numpy as np

import finecomb
from bench.harness import report, timed
from bench.series.check import check
from bench.series.inputs import Values, noise, walk

WINDOW = 128


def ties(options: Namespace) -> None:
    """Ramps, a nearly exact period and a large k, on one thread, in CPU time."""
    n = options.size or 8192
    x, steps = walk(n), np.arange(n, dtype=float)

    def seconds(series: Values, against: Values | None = None, k: int = 1) -> float:
        run = partial(finecomb.series.profile, series, WINDOW, against=against, k=k)
        run = partial(run, device="cpu", threads=1, kernel=options.kernel)
        least, profile = timed(run, options.repeats, time.process_time)
        check(profile, series, against, options.rows)
        return least

    sine = np.sin(2 * np.pi * steps / 32) + 1e-6 * noise(n)
    ramps = {
        f"against a ramp of step {step}": seconds(x, step * steps) for step in (1, 0.1, 0.0731)
    }
    for label, usual, others in [
        ("against a walk", seconds(x, walk(n, seed=2)), ramps),
        ("k = 30", seconds(x, k=30), {"k = 300": seconds(x, k=300)}),
        ("walk", seconds(x), {"sine of period 32, noise of 1e-6": seconds(sine)}),
    ]:
        report(label, usual)
        for other, own in others.items():
            report(f"  {other}", own, f"{own / usual:.1f} times")
