"""The GPU's kernels side by side: what `auto` gains or loses, and where the time goes."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

import finecomb
from bench.harness import import_peer, report, require, timed
from bench.series.check import check
from bench.series.inputs import DATA, Values, half_flat, noise, noisy_sine, walk, with_ten
from finecomb.series import Profile

KERNELS = ["cuda-fp64", "cuda-fp32", "cuda-mma", "cuda-wgmma"]
# Each file's header rows, and its column.
SAMPLES = {"ecg_mitbih_208.csv.gz": (1, -1), "earthquake.txt.gz": (0, 0), "ETTh1.csv.gz": (1, -1)}


def _inputs(options: Namespace) -> Iterator[tuple[str, Values, int]]:
    n = options.size or 1 << 21
    inputs = [
        (name, make(n), m) for name, make in (("noise", noise), ("walk", walk)) for m in (128, 1024)
    ]
    inputs += [
        ("noisy-periodic", noisy_sine(n), 128),
        ("half-flat", half_flat(walk(n)), 128),
        ("spikes", with_ten(1e12, walk(n)), 128),
    ]
    for name, (header, column) in SAMPLES.items():
        if (path := DATA / "profile" / name).exists():
            x = np.loadtxt(path, delimiter=",", skiprows=header, usecols=column)
            inputs += [(name, x, 128), (name, x, 512)]
        else:
            print(f"  skipped: {path}, which is missing")
    return (each for each in inputs if options.only is None or each[0] in options.only)


def bytes_of(profile: Profile) -> bytes:
    return profile.distance.tobytes() + profile.neighbor.tobytes()


def forced(options: Namespace) -> None:
    """Each kernel forced, and `auto`, which must all give the same bytes."""
    for name, x, m in _inputs(options):
        run = partial(finecomb.series.profile, x, m, device=options.device or "cuda:0")
        auto, chosen = timed(run, options.repeats)
        check(chosen, x, None, options.rows)
        report(f"{name}, m = {m}", auto, chosen.kernel)
        fastest = np.inf
        for kernel in [options.kernel] if options.kernel else KERNELS:
            seconds, profile = timed(partial(run, kernel=kernel), options.repeats)
            require(bytes_of(profile) == bytes_of(chosen), f"{kernel} differs on {name}")
            report(f"  {kernel}", seconds, profile.kernel if profile.kernel != kernel else "")
            fastest = min(fastest, seconds)
        print(f"    auto takes {auto / fastest:.2f} times the fastest", flush=True)


def shares(options: Namespace) -> None:
    """The time in each function on the GPU, by PyTorch's profiler."""
    if not (torch := import_peer("torch")):
        return
    n = options.size or 1 << 21
    for name, make, m, kernel in [
        ("walk", walk, 128, "cuda-wgmma"),
        ("noise", noise, 128, "cuda-wgmma"),
        ("noise", noise, 128, "cuda-mma"),
        ("noise", noise, 1024, "cuda-fp32"),
        ("noise", noise, 1024, "cuda-fp64"),
    ]:
        x = make(n)
        run = partial(finecomb.series.profile, x, m, kernel=kernel)
        seconds, profile = timed(run, options.repeats)
        check(profile, x, None, options.rows)
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as trace:
            run()
        spent = Counter({each.key: each.device_time_total / 1e6 for each in trace.key_averages()})
        report(f"{name}, m = {m}, {kernel}", seconds)
        for function, busy in spent.most_common(8):
            report(f"  {function:.34}", busy, f"{busy / seconds:.1%} of the run")
