"""What shards and checkpoints cost, and one large profile. Each figure is a whole command's."""

import argparse
import random
import re
import shutil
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


class Commands:
    """Runs commands in a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def start(self, *words: str) -> "subprocess.Popen[str]":
        line = [sys.executable, "-m", "finecomb", *words, "--timings"]
        return subprocess.Popen(line, cwd=self.folder, stderr=subprocess.PIPE, text=True)

    def run(self, label: str, *words: str) -> float:
        """Time a command, and print its stages."""
        process = self.start(*words)
        seconds, stages = timed(lambda: stages_of(process))
        report(label, seconds, stages)
        return seconds

    def saved_at(self) -> int | None:
        """When the checkpoint was written, if there is one."""
        file = self.folder / "saved/checkpoint"
        return file.stat().st_mtime_ns if file.exists() else None

    def await_save(self, process: "subprocess.Popen[str]") -> bool:
        """Wait for the next checkpoint. False if the command ends first."""
        before = self.saved_at()
        while process.poll() is None and self.saved_at() == before:
            time.sleep(0.01)
        return process.returncode is None

    def run_saving(self, plain: float, every: float | None, *words: str) -> None:
        """Time a command with checkpoints, against the `plain` seconds that it takes without."""
        shutil.rmtree(self.folder / "saved", ignore_errors=True)
        interval = ["--checkpoint-every", str(every)] if every else []
        moments = [time.perf_counter()]
        with self.start(*words, "--checkpoint", "saved", *interval) as process:
            while self.await_save(process):
                moments.append(time.perf_counter())
            moments.append(time.perf_counter())
            report("with checkpoints", moments[-1] - moments[0], stages_of(process))
        print(
            f"  {len(moments) - 2} checkpoints cost {(moments[-1] - moments[0]) / plain - 1:.1%}; "
            f"the longest time without one was {max(np.diff(moments)):.1f} s"
        )


class Job(Commands):
    """The profile of a random walk, in a folder of its own."""

    def __init__(self, folder: Path, exponent: int, options: argparse.Namespace) -> None:
        super().__init__(folder)
        self.x = walk(1 << (options.exponent or exponent))
        np.save(folder / "x.npy", self.x)
        self.line = ["series", "profile", "x.npy", "-m", "128", "--device", options.device]
        self.line += ["--kernel", options.kernel]

    def warm_up(self) -> None:
        """Fill the cache of kernels."""
        np.save(self.folder / "first.npy", self.x[: 1 << 18])
        self.run("first, on fewer points", *self.line_for("first.npy"), "-o", "first.npz")

    def line_for(self, file: str) -> list[str]:
        return [file if word == "x.npy" else word for word in self.line]

    def require_same(self, first: str, second: str) -> None:
        a, b = (Profile.load(self.folder / name) for name in (first, second))
        same = np.array_equal(a.distance, b.distance) and np.array_equal(a.neighbor, b.neighbor)
        require(same, f"{second} differs from {first}")


@contextmanager
def prepared(exponent: int, options: argparse.Namespace) -> Iterator[Job]:
    with tempfile.TemporaryDirectory() as folder:
        job = Job(Path(folder), exponent, options)
        job.warm_up()
        yield job


def overhead(options: argparse.Namespace) -> None:
    """Eight shards against a plain run."""
    with prepared(23, options) as job:
        plain = job.run(f"plain, n = {len(job.x)}", *job.line, "-o", "plain.npz")
        parts = [f"part{index}" for index in range(SHARDS)]
        shards = [
            job.run(f"shard {index}", *job.line, "--shard", f"{index}/{SHARDS}", "-o", part)
            for index, part in enumerate(parts)
        ]
        np.save(job.folder / "tiny.npy", job.x[:4096])
        tiny = job.line_for("tiny.npy")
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
        plain = job.run(f"plain, n = {len(job.x)}", *job.line, "-o", "plain.npz")
        job.run_saving(plain, options.every, *job.line, "-o", "large.npz")
        job.require_same("plain.npz", "large.npz")
        check(Profile.load(job.folder / "large.npz"), job.x, None, rows=100)
        print("  100 rows and the furthest are exact")


def kills(options: argparse.Namespace) -> None:
    """A run that is killed at random moments after a checkpoint, and resumed."""
    with prepared(24, options) as job:
        plain = job.run(f"plain, n = {len(job.x)}", *job.line, "-o", "plain.npz")
        every, chance, killed, said = options.every or 0.25, random.Random(0), 0, ""
        line = [*job.line, "--checkpoint", "saved", "--checkpoint-every", str(every)]
        while killed < KILLS:
            with job.start(*line, "-o", "killed.npz") as process:
                job.await_save(process)
                time.sleep(chance.uniform(0, plain / 6))
                process.kill()
                said += process.communicate()[1]
            require(process.returncode <= 0, said)
            killed += process.returncode < 0
            if process.returncode == 0:
                job.require_same("plain.npz", "killed.npz")
                shutil.rmtree(job.folder / "saved", ignore_errors=True)
                require(killed > 0, "the run is too short to be killed")
        print("  resumed from", *re.findall(r"which has ([\d.]+%)", said))
        job.run(f"to the end after {KILLS} kills", *line, "-o", "killed.npz")
        job.require_same("plain.npz", "killed.npz")
        print("  the bytes are the same")


def links(options: argparse.Namespace) -> None:
    """Links of random filters, half of which have a match, plain and with checkpoints."""
    chance, size = np.random.default_rng(0), 1 << (options.exponent or 23)
    with tempfile.TemporaryDirectory() as name:
        a, b = (chance.integers(256, size=(size, 128), dtype=np.uint8) for _ in "ab")
        b[::2, :100] = a[1::2, :100]
        np.save(Path(name, "a.npy"), a)
        np.save(Path(name, "b.npy"), b)
        _compare(Path(name), f"{size} a side", "records link a.npy b.npy -t 0.8", options)


def triplets(options: argparse.Namespace) -> None:
    """Triplets of noise, plain and with checkpoints."""
    genes = np.random.default_rng(0).standard_normal((1 << (options.exponent or 15), 100))
    rows = [["gene", *(f"s{sample}" for sample in range(100))]]
    rows += ([f"g{gene}", *map(str, row)] for gene, row in enumerate(genes.round(4).tolist()))
    labels = [f"s{sample},{'ab'[sample % 2]}" for sample in range(100)]
    with tempfile.TemporaryDirectory() as name:
        Path(name, "genes.csv").write_text("\n".join(map(",".join, rows)))
        Path(name, "labels.csv").write_text("\n".join(["sample,label", *labels]))
        line = "genes triplets genes.csv --labels labels.csv"
        _compare(Path(name), f"{len(genes)} x 100", line, options)


def _compare(folder: Path, size: str, line: str, options: argparse.Namespace) -> None:
    commands = Commands(folder)
    words = [*line.split(), "--device", options.device, "--kernel", options.kernel, "-o"]
    commands.run("first, one shard", *words, "first.part", "--shard", "0/1000")
    plain = commands.run(f"plain, {size}", *words, "plain.csv")
    commands.run_saving(plain, options.every, *words, "saved.csv")
    same = (folder / "plain.csv").read_bytes() == (folder / "saved.csv").read_bytes()
    require(same, "checkpoints change the result")


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench scale", description=__doc__)
    add = parser.add_argument
    add("--device", default="cuda:0", help="%(default)s")
    add("--kernel", default="auto", help="%(default)s")
    add("--exponent", type=int, help="2 to this power of points, records a side or genes")
    add("--every", type=float, help="seconds between checkpoints")
    cases = {
        "overhead": overhead,
        "large": large,
        "kills": kills,
        "links": links,
        "triplets": triplets,
    }
    run_cases(parser, cases, argv, default=["overhead"])
