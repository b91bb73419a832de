"""The stand-in for STUMPY beside STUMPY, function by function. `live` has the remaining ones.

STUMPY is warm, except in `start`, and has as many threads as we do. Each case checks our answer
against STUMPY's.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from bench.harness import import_peer, report, report_peer, require, run_cases, timed
from bench.live import STUMPY_ERROR, WINDOW, noise, race, walk
from finecomb.compat import stumpy

FIRST_RESULT = """
import numpy as np
{}
print(stumpy.stump(np.random.default_rng(0).standard_normal(10_000).cumsum(), 100).P_.sum())
"""


def compare(
    options: argparse.Namespace,
    label: str,
    work: Callable[[ModuleType], Any],
    read: Callable[[Any], Any] = lambda result: result,
    repeats: int = 2,
    tolerance: float = STUMPY_ERROR,
) -> None:
    """Race `work` on both modules. What `read` takes from the two results must agree."""

    def agree(*results: Any) -> bool:
        ours, theirs = (np.asarray(read(result), float) for result in results)
        return ours.shape == theirs.shape and np.allclose(ours, theirs, 0, tolerance, True)

    race(options, label, lambda module: partial(work, module), agree, repeats)


def call(name: str, *arguments: Any, **keywords: Any) -> Callable[[ModuleType], Any]:
    """Return the call of a module's function."""
    return lambda module: getattr(module, name)(*arguments, **keywords)


def warm(name: str, *arguments: Any) -> None:
    """Let STUMPY compile a function on a small input."""
    if peer := import_peer("stumpy"):
        getattr(peer, name)(*arguments)


def stump(options: argparse.Namespace) -> None:
    """Profiles with windows of 128 points."""
    race_once = partial(compare, options, read=lambda profile: profile.P_, repeats=1)
    warm("stump", walk(500), WINDOW)
    for name, signal in ("walk", walk), ("noise", noise):
        race_once(f"stump, {name} of 65,536", call("stump", signal(2**16), WINDOW))
    x = walk(2**15)
    race_once("stump, 16,384 against 16,384", call("stump", x[: 2**14], WINDOW, x[2**14 :], False))
    race_once("stump, 16,384, k = 4", call("stump", x[: 2**14], WINDOW, k=4))
    race_once("stump, 1,000", call("stump", x[:1000], WINDOW), repeats=20)
    warm("aamp", walk(500), WINDOW)
    for p in 2.0, 1.0, 1.5:
        race_once(f"aamp, 8,192, p = {p}", call("aamp", x[: 2**13], WINDOW, p=p))


def mass(options: argparse.Namespace) -> None:
    """Distance profiles, matches and motifs in a random walk."""
    x = walk(2**20)
    sizes = (150, 30), (1000, 50), (2**20, 16), (2**20, 128), (2**20, 1024), (2**16, 16_384)
    for points, m in sizes:
        label, query = f"{points:,} points, query of {m:,}", walk(2, m)[1] + noise(m)
        repeats = 2 if points > 1000 else 50
        compare(options, f"mass, {label}", call("mass", query, x[:points]), repeats=repeats)
    x, query = x[: 2**18], x[5000 : 5000 + WINDOW] + noise(WINDOW)
    for p in 2.0, 1.0, 1.5:
        compare(
            options, f"mass, 262,144, raw, p = {p}", call("mass", query, x, normalize=False, p=p)
        )
    for name in "match", "aamp_match":
        compare(
            options, f"{name}, 262,144", call(name, query, x, max_distance=np.inf, max_matches=10)
        )
    x = x[: 2**15]
    for name, profile in ("motifs", stumpy.stump), ("aamp_motifs", stumpy.aamp):
        work = call(
            name, x, profile(x, WINDOW).P_, max_distance=np.inf, cutoff=np.inf, max_motifs=5
        )
        compare(options, f"{name}, 32,768", work, lambda found: found[0])


def neighbors(options: argparse.Namespace) -> None:
    """What comes from the neighbours of 65,536 points."""
    mp = stumpy.stump(walk(2**16), WINDOW)
    left, right = mp.left_I_, mp.right_I_
    compare(options, "allc", call("allc", left, right), lambda found: found[1])
    starts = range(0, len(left), 10)
    compare(options, "atsc, 6,541 calls", lambda s: [s.atsc(left, right, j)[-1] for j in starts])
    # STUMPY's ideal curve is fitted to random draws.
    compare(
        options, "fluss", call("fluss", mp.I_, WINDOW, 3), lambda found: found[0], tolerance=0.1
    )


def summaries(options: argparse.Namespace) -> None:
    """MPdist, consensus motifs, snippets and pan profiles of random walks."""
    several, x = walk(8, 4096), walk(2**13)
    for name in "mpdist", "aampdist":
        compare(options, f"{name}, 4,096 and 4,096", call(name, *several[:2], WINDOW))
    for name in "ostinato", "aamp_ostinato":
        work = call(name, list(several[:, :2048]), WINDOW)
        compare(options, f"{name}, 8 of 2,048", work, lambda found: found[0])
    for name in "snippets", "aampdist_snippets":
        for points, share in (2**13, 1.0), (2**11, 0.5):
            work = call(name, x[:points], WINDOW, 3, share)
            compare(options, f"{name}, {points:,}, share {share}", work, lambda found: found[2])
    for name in "stimp", "aamp_stimp":
        # Ours are exact, and STUMPY's lie above.
        race(
            options,
            f"{name}, 8,192, 3 lengths",
            partial(pan, name, x),
            lambda a, b: (a <= b + STUMPY_ERROR).all(),
        )


def pan(name: str, signal: Any, module: ModuleType) -> Callable[[], Any]:
    """Prepare the first three updates of a pan profile."""

    def work() -> Any:
        profiles = getattr(module, name)(signal, 50, 400)
        for _ in range(3):
            profiles.update()
        return np.concatenate(profiles.P_[:3])

    return work


def start(options: argparse.Namespace) -> None:
    """From starting Python to the first profile of 10,000 points."""

    def first_result(source: str) -> tuple[float, float]:
        line = [sys.executable, "-c", FIRST_RESULT.format(source)]
        before = sum(os.times()[2:4])
        seconds, printed = timed(lambda: subprocess.check_output(line))
        return sum(os.times()[2:4]) - before if options.cpu_time else seconds, float(printed)

    seconds, ours = first_result("from finecomb.compat import stumpy")
    report("import and stump", seconds)
    if import_peer("stumpy"):
        peer_seconds, theirs = first_result("import stumpy")
        require(abs(ours - theirs) < 1e-3, "the first profile differs from STUMPY's")
        report_peer("stumpy", peer_seconds, seconds)


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("python -m bench stumpy_peer", description=__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="count all threads' CPU seconds")
    cases = {case.__name__: case for case in (stump, mass, neighbors, summaries, start)}
    run_cases(parser, cases, argv, list(cases))
