"""What every field's benchmark shares: choosing cases, timing and printing."""

import argparse
import importlib
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")
Case = Callable[[argparse.Namespace], None]


def run_cases(
    parser: argparse.ArgumentParser,
    cases: Mapping[str, Case],
    argv: Sequence[str],
    default: Sequence[str],
) -> None:
    """Parse `argv`, and run the cases that it names. A case's docstring is its title."""
    titles = {name: (case.__doc__ or "").partition("\n")[0] for name, case in cases.items()}
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "cases:\n" + "\n".join(f"  {name:12}{titles[name]}" for name in cases)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: {' '.join(default)}")
    options = parser.parse_intermixed_args(argv)
    if unknown := set(options.cases) - set(cases):
        parser.error(f"unknown case {unknown.pop()}; choose from {', '.join(cases)}")
    for name in options.cases or default:
        print(f"\n{name}: {titles[name]}", flush=True)
        cases[name](options)


def timed(
    work: Callable[[], T], repeats: int = 1, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, T]:
    """Return the least seconds of `repeats` calls, and the last result.

    For one thread, `clock=time.process_time` keeps other programs out of the figure.
    """
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return min(seconds), result


def report(label: str, seconds: float, remark: str = "") -> None:
    """Print one of our figures."""
    print(f"  {label:40}{seconds:9.3f} s  {remark}".rstrip(), flush=True)


def report_peer(name: str, seconds: float, ours: float) -> None:
    """Print a peer's figure below ours, with the ratio."""
    report(f"  {name}", seconds, f"{seconds / ours:.2f} times ours")


def import_peer(name: str) -> ModuleType | None:
    """Import a peer, or say that it is skipped."""
    try:
        return importlib.import_module(name)
    except ImportError:
        print(f"  skipped: {name}, which is not installed", flush=True)
        return None


def require(condition: object, failure: str) -> None:
    """End the benchmark if an answer is wrong."""
    if not condition:
        sys.exit(f"wrong answer: {failure}")


def cores() -> int:
    """Return the number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def describe_machine() -> str:
    """Return the processor and finecomb's devices."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    devices = subprocess.check_output([sys.executable, "-m", "finecomb", "devices"], text=True)
    return f"{next(models, platform.machine())}\n{devices}".rstrip()
