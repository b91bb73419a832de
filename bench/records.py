"""Record linkage against anonlink, and encoding against clkhash, on made-up people."""

import argparse
import importlib
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from bench.harness import import_peer, report, report_peer, require, run_cases, timed
from finecomb import FinecombWarning, records

SECRET = "a secret for a benchmark"
THRESHOLD = 0.8
MODES: Final = ("best", "one-to-one")

# The number of different values of each column of words.
WORDS = {"given_name": 3000, "surname": 50_000, "street": 20_000, "town": 3000}
DIGITS = ("born", "postcode")

Rows = list[list[str]]


@cache
def people(size: int) -> tuple[Rows, Rows, NDArray[np.int64]]:
    """Return two tables that share half their people, and the row of `a` for each row of `b`.

    Some names are far commoner than others. Half of `b` has a typing error, and its rows are
    shuffled. A person who is not in `a` has a row beyond its end.
    """
    random, everyone = np.random.default_rng(0), size + size // 2
    ends = ("", "", "n", "r", "l", "s")
    syllables = [c + v + end for c in "bcdfghjklmnprstvwz" for v in "aeiou" for end in ends]
    columns = []
    for count in WORDS.values():
        parts = random.choice(syllables, (count, 4)).tolist()
        words = np.array(["".join(own[: random.integers(2, 5)]) for own in parts], object)
        weights = 1 / (np.arange(count) + 50)
        columns.append(random.choice(words, everyone, p=weights / weights.sum()))
    days = np.arange("1930-01-01", "2010-01-01", dtype="datetime64[D]").astype(str)
    columns.append(random.choice(np.char.replace(days, "-", "").astype(object), everyone))
    columns.append(random.choice(np.arange(1000, 10_000).astype(str).astype(object), everyone))
    table = np.column_stack(columns)
    origins = random.permutation(size) + size // 2
    b = table[origins].tolist()
    slips = zip(b[::2], random.integers(len(columns), size=size).tolist(), strict=False)
    for (row, column), place in zip(slips, random.random(size).tolist(), strict=False):
        cell, at = row[column], int(place * len(row[column]))
        row[column] = cell[:at] + ("0" if cell.isdigit() else "y") + cell[at + 1 :]
    return table[:size].tolist(), b, origins


def schema(bits: int) -> dict[str, Any]:
    """Return a schema that sets about half of the bits."""

    def feature(name: str) -> dict[str, Any]:
        comparison = {"type": "ngram", "n": 2 if name in WORDS else 1, "positional": name in DIGITS}
        hashing = {"comparison": comparison, "strategy": {"bitsPerFeature": bits * 120 // 1024}}
        return {"identifier": name, "format": {"type": "string"}, "hashing": hashing}

    features = [feature(name) for name in (*WORDS, *DIGITS)]
    return {"version": 3, "clkConfig": {"l": bits, "kdf": {"type": "HKDF"}}, "features": features}


def filters(size: int, bits: int) -> list[NDArray[np.uint8]]:
    sides = [records.encode(rows, schema(bits), SECRET).data for rows in people(size)[:2]]
    density = np.unpackbits(sides[0][:1000]).mean()
    print(f"  {size} x {size} filters of {bits} bits, {density:.0%} full", flush=True)
    return sides


def check(links: records.Links, a: NDArray[np.uint8], b: NDArray[np.uint8], mode: str) -> None:
    """Hold the links against the truth, and a few rows of `best` against NumPy."""
    found = np.count_nonzero(people(len(a))[2][links.b] == links.a)
    require(found > 0.99 * max(len(a) // 2, len(links)), f"{found} of {len(links)} links are true")
    if mode != "best":
        return

    def ones(array: NDArray[np.uint8]) -> Any:
        return np.bitwise_count(array.view(np.uint64)).sum(axis=-1)

    for row in (0, len(a) - 1):
        dice = 2 * ones(b & a[row]) / (ones(b) + ones(a[row]))
        expected = [(dice.argmax(), dice.max())] * int(dice.max() >= THRESHOLD)
        own = links.a == row
        require(list(zip(links.b[own], links.dice[own], strict=True)) == expected, f"row {row}")


def time_kernels(options: argparse.Namespace, size: int, device: str) -> None:
    for bits in options.bits:
        a, b = filters(size, bits)
        for mode in MODES:
            first = None
            for kernel in options.kernels or [None]:
                link: Any = partial(records.link, mode=mode, device=device, kernel=kernel)
                link(a[:1000], b[:1000], THRESHOLD)
                seconds, links = timed(partial(link, a, b, THRESHOLD), options.repeats)
                if first is None:
                    check(first := links, a, b, mode)
                same = all(
                    np.array_equal(vars(links)[x], vars(first)[x]) for x in ("a", "b", "dice")
                )
                require(same, f"{links.kernel} differs from {first.kernel}")
                report(f"  {mode}, {links.kernel}", seconds, f"{size**2 / seconds:.2e} pairs/s")


def gpu(options: argparse.Namespace) -> None:
    """A million by a million on one GPU, from arrays to links, warm."""
    time_kernels(options, options.size or 1_000_000, options.device)


def all_cores(options: argparse.Namespace) -> None:
    """100,000 by 100,000 on all cores."""
    time_kernels(options, options.size or 100_000, "cpu")


def one_thread(options: argparse.Namespace) -> None:
    """One-to-one links on one thread against anonlink, in CPU time."""
    size, anonlink = options.size or 16_000, import_peer("anonlink")
    for bits in options.bits:
        a, b = filters(size, bits)
        link = partial(records.link, a, b, THRESHOLD, device="cpu", threads=1)
        for kernel in options.kernels or [None]:
            ours, links = timed(partial(link, kernel=kernel), options.repeats, time.process_time)
            check(links, a, b, "one-to-one")
            report(f"  {links.kernel}", ours, f"{size**2 / ours:.2e} pairs/s")
        if anonlink:
            peer = partial(link_with_anonlink, anonlink, [as_bitarrays(a), as_bitarrays(b)])
            seconds, pairs = timed(peer, options.repeats, time.process_time)
            require(pairs == list(zip(links.a, links.b, strict=True)), "anonlink has other links")
            report_peer("  anonlink", seconds, ours)


def as_bitarrays(array: NDArray[np.uint8]) -> list[Any]:
    bitarray = importlib.import_module("bitarray").bitarray
    return [bitarray(buffer=row.tobytes()) for row in array]


def link_with_anonlink(anonlink: Any, sets: list[list[Any]]) -> list[tuple[int, int]]:
    dice = anonlink.similarities.dice_coefficient_accelerated
    candidates = anonlink.candidate_generation.find_candidate_pairs(sets, dice, THRESHOLD)
    return sorted(anonlink.solving.pairs_from_groups(anonlink.solving.greedy_solve(candidates)))


def encoding(options: argparse.Namespace) -> None:
    """Rows of strings to filters on one thread against clkhash, in CPU time."""
    rows, clkhash = people(options.size or 30_000)[0], import_peer("clkhash.clk")
    for bits in options.bits:
        encode = partial(records.encode, rows, schema(bits), SECRET, threads=1)
        ours, encoded = timed(encode, options.repeats, time.process_time)
        report(f"{len(rows)} people, {bits} bits", ours, f"{len(rows) / ours:.0f} people/s")
        if clkhash:
            peer_schema = importlib.import_module("clkhash.schema").from_json_dict(schema(bits))
            peer = partial(clkhash.generate_clks, rows, peer_schema, SECRET, max_workers=1)
            # Once only: its caches would hold every whole cell the second time.
            seconds, clks = timed(peer, 1, time.process_time)
            same = b"".join(clk.tobytes() for clk in clks) == encoded.data.tobytes()
            require(same, "clkhash has other filters")
            report_peer("clkhash", seconds, ours)


PEAK = """
import sys, numpy, finecomb
a, b = numpy.load(sys.argv[1])
links = finecomb.records.link(a, b, 0.5, mode=sys.argv[2], device="cpu")
print(len(links), open("/proc/self/status").read())
"""


def memory(options: argparse.Namespace) -> None:
    """The peak memory of a process, at a threshold of 0.5 that most pairs pass (Linux)."""
    size = options.size or 50_000
    for bits in options.bits:
        a, b = filters(size, bits)
        passing = len(records.link(a[:500], b[:500], 0.5, mode="pairs")) / len(a[:500]) ** 2
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "filters.npy"), [a, b])
            for mode in MODES:
                line = [sys.executable, "-W", "ignore", "-c", PEAK, str(path), mode]
                seconds, output = timed(partial(subprocess.check_output, line, text=True))
                require(int(output.split()[0]) > 0.99 * size, "records are left without a link")
                peak = int(re.findall(r"VmHWM:\s*(\d+)", output)[0]) * 1024 / 1e6
                report(f"  {mode}", seconds, f"{peak:.0f} MB; {passing:.0%} of pairs pass")


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench records", description=__doc__)
    add = parser.add_argument
    add("--size", type=int, help="records a side (each case has its own)")
    add("--device", default="cuda:0", help="for gpu (%(default)s)")
    add("--bits", type=lambda text: [int(x) for x in text.split(",")], default="1024,4096")
    add("--kernels", type=lambda text: text.split(","), help="a list (the fastest)")
    add("--repeats", type=int, default=2, help="runs to take the best of (%(default)s)")
    cases = {
        "gpu": gpu,
        "one-thread": one_thread,
        "all-cores": all_cores,
        "encoding": encoding,
        "memory": memory,
    }
    warnings.filterwarnings("ignore", "a tie decided", FinecombWarning)
    run_cases(parser, cases, argv, default=["one-thread", "encoding", "memory"])
