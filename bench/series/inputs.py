"""Seeded series."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.harness import cores

Values = NDArray[np.float64]
DATA = Path(os.environ.get("FINECOMB_DATA", Path(__file__).parents[3] / "shared/data"))


def noise(n: int, seed: int = 1) -> Values:
    return np.random.default_rng(seed).standard_normal(n)


def walk(n: int, seed: int = 1) -> Values:
    steps = noise(n, seed)
    return np.cumsum(steps, out=steps)


def noisy_sine(n: int) -> Values:
    values: Values = np.sin(0.0617 * np.arange(n)) + 0.3 * noise(n)
    return values


def with_ten(value: float, x: Values) -> Values:
    """Put `value` at ten random places."""
    x[np.random.default_rng(2).choice(len(x), 10, replace=False)] = value
    return x


def half_flat(x: Values) -> Values:
    start = len(x) // 4
    x[start : start + len(x) // 2] = x[start]
    return x


def periodic(n: int, phase: int = 0) -> Values:
    """Repeat 250 points of a walk exactly."""
    return np.resize(np.roll(walk(250), phase), n)


def counter(n: int) -> Values:
    """Count up, and miss one step in 200."""
    return np.cumsum(np.random.default_rng(1).random(n) > 0.005, dtype=float)


def charging(n: int) -> Values:
    """Rise along the same curve every 1,000 points, from another level each time."""
    levels = np.repeat(np.random.default_rng(1).uniform(0.5, 1, n // 1000 + 1), 1000)[:n]
    values: Values = 1 - levels * np.exp(-(np.arange(n) % 1000) / 300)
    return values


def replayed_ecg(n: int) -> Values:
    """Loop a recording at a speed that changes by up to 15% every 5,000 points, with 2% noise."""
    path, stretch, stretches = DATA / "profile/ecg_mitbih_208.csv.gz", 5000, 100
    recording, x = np.loadtxt(path, delimiter=",", skiprows=1, usecols=-1), np.empty(n)
    speeds = np.random.default_rng(1).uniform(0.85, 1.15, n // stretch + 1)
    starts = stretch * (np.cumsum(speeds) - speeds)

    def fill(first: int) -> None:
        own, part = slice(first, first + stretches), x[first * stretch :][: stretches * stretch]
        times = (starts[own, None] + speeds[own, None] * np.arange(stretch)).ravel()[: len(part)]
        part[:] = np.interp(times % (len(recording) - 1), np.arange(len(recording)), recording)
        part += 0.02 * recording.std() * noise(len(part), seed=2 + first)

    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(fill, range(0, len(speeds), stretches)))
    return x
