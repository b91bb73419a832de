"""What shards and checkpoints cost, and one large profile. Each figure is a whole command's."""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from bench.harness import report, require, run_cases, timed
from bench.series.check import check
from bench.series.inputs import walk
from finecomb.series import Profile

SHARDS = 8
KILLS = 20


def stages_of(process: "subprocess.Popen[str]") -> str:
    """Wait for a command to succeed, and give the time of its stages."""
    said = process.communicate()[1]
    require(process.returncode == 0, said)
    stages = re.findall(r"time: (?!total)(.+?) +([\d.]+)\d s", said)
    return ", ".join([*map(" ".join, stages), *re.findall(r"which has [\d.]+%", said)])


class Job:
    """The profile of a random walk, in a folder of its own."""

    def __init__(self, folder: Path, exponent: int, options: argparse.Namespace) -> None:
        self.folder, self.x = folder, walk(1 << (options.exponent or exponent))
        np.save(folder / "x.npy", self.x)
        self.line = ["series", "profile", "x.npy", "-m", "128", "--device", options.device]
        self.line += ["--kernel", options.kernel]

    def start(self, *words: str) -> "subprocess.Popen[str]":
        line = [sys.executable, "-m", "finecomb", *words, "--timings"]
        return subprocess.Popen(line, cwd=self.folder, stderr=subprocess.PIPE, text=True)

    def run(self, label: str, *words: str) -> float:
        """Time a command, and print its stages."""
        process = self.start(*words)
        seconds, stages = timed(lambda: stages_of(process))
        report(label, seconds, stages)
        return seconds

    def saved_at(self, checkpoints: str) -> int | None:
        """When the checkpoint in this folder was written, if there is one."""
        file = self.folder / checkpoints / "checkpoint"
        return file.stat().st_mtime_ns if file.exists() else None

    def await_save(self, process: "subprocess.Popen[str]", checkpoints: str) -> bool:
        """Wait for the next checkpoint. False if the command ends first."""
        before = self.saved_at(checkpoints)
        while process.poll() is None and self.saved_at(checkpoints) == before:
            time.sleep(0.01)
        return process.returncode is None

    def require_same(self, first: str, second: str) -> None:
        a, b = (Profile.load(self.folder / name) for name in (first, second))
        same = np.array_equal(a.distance, b.distance) and np.array_equal(a.neighbor, b.neighbor)
        require(same, f"{second} differs from {first}")


@contextmanager
def prepared(exponent: int, options: argparse.Namespace) -> Iterator[Job]:
    with tempfile.TemporaryDirectory() as folder:
        yield Job(Path(folder), exponent, options)


def overhead(options: argparse.Namespace) -> None:
    """Eight shards against a plain run."""
    with prepared(23, options) as job:
        job.run("first, to fill the cache of kernels", *job.line, "-o", "plain.npz")
        plain = job.run(f"plain, n = {len(job.x)}", *job.line, "-o", "plain.npz")
        parts = [f"part{index}" for index in range(SHARDS)]
        shards = [
            job.run(f"shard {index}", *job.line, "--shard", f"{index}/{SHARDS}", "-o", part)
            for index, part in enumerate(parts)
        ]
        np.save(job.folder / "tiny.npy", job.x[:4096])
        tiny = ["tiny.npy" if word == "x.npy" else word for word in job.line]
        job.run("first, on 4096 points", *tiny, "-o", "tiny.npz")
        least = job.run("the least that a command takes", *tiny, "-o", "tiny.npz")
        merge = job.run("merge", "merge", *parts, "-o", "merged.npz")
        job.require_same("plain.npz", "merged.npz")
        spread = max(abs(seconds / np.mean(shards) - 1) for seconds in shards)
        print(
            f"  the shards take {sum(shards) / plain:.2f} times the plain run, and with the merge "
            f"{(sum(shards) + merge) / plain:.2f}; each is within {spread:.1%} of their mean"
        )
        print(f"  as many commands with nothing to do take {SHARDS * least / plain:.2f} times")


def large(options: argparse.Namespace) -> None:
    """A long run, plain and with checkpoints. 100 rows are checked."""
    with prepared(26, options) as job:
        every = ["--checkpoint-every", str(options.every)] if options.every else []
        plain = job.run(f"plain, n = {len(job.x)}", *job.line, "-o", "plain.npz")
        moments = [time.perf_counter()]
        with job.start(*job.line, "--checkpoint", "saved", *every, "-o", "large.npz") as process:
            while job.await_save(process, "saved"):
                moments.append(time.perf_counter())
            moments.append(time.perf_counter())
            saved = moments[-1] - moments[0]
            report("with checkpoints", saved, stages_of(process))
        job.require_same("plain.npz", "large.npz")
        print(
            f"  {len(moments) - 2} checkpoints cost {saved / plain - 1:.1%}; "
            f"a kill would lose {max(np.diff(moments)):.1f} s at most"
        )
        check(Profile.load(job.folder / "large.npz"), job.x, None, rows=100)
        print("  100 rows and the furthest are exact")


def kills(options: argparse.Namespace) -> None:
    """A run that is killed at random moments, each soon after a checkpoint, and resumed."""
    with prepared(24, options) as job:
        job.run(f"plain, n = {len(job.x)}", *job.line, "-o", "plain.npz")
        every, chance, said = options.every or 0.05, random.Random(0), ""
        line = [*job.line, "--checkpoint", "saved", "--checkpoint-every", str(every)]
        for kill in range(KILLS):
            with job.start(*line, "-o", "killed.npz") as process:
                require(job.await_save(process, "saved"), f"it ended after {kill} kills")
                time.sleep(chance.uniform(0, every))
                process.kill()
                said += process.communicate()[1]
        print("  resumed from", *re.findall(r"which has ([\d.]+%)", said))
        job.run(f"to the end after {KILLS} kills", *line, "-o", "killed.npz")
        job.require_same("plain.npz", "killed.npz")
        print("  the bytes are the same")


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench scale", description=__doc__)
    add = parser.add_argument
    add("--device", default="cuda:0", help="%(default)s")
    add("--kernel", default="auto", help="%(default)s")
    add("--exponent", type=int, help="the series has 2 to this power of points")
    add("--every", type=float, help="seconds between checkpoints")
    cases = {"overhead": overhead, "large": large, "kills": kills}
    run_cases(parser, cases, argv, default=["overhead"])
