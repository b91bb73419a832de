"""Anomalies, and the matrix profile against pyscamp, STUMPY and pyattimo."""

import argparse
from collections.abc import Sequence

from bench.harness import run_cases
from bench.series import anomalies, cases, direct, kernels, long, memory, questions, ties


def _points(text: str) -> int:
    base, _, exponent = text.partition("^")
    return int(int(base) ** int(exponent or 1))


def _names(text: str) -> list[str]:
    return [name for name in text.split(",") if name != "none"]


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m bench series", description=__doc__)
    add = parser.add_argument
    add(
        "--peers",
        type=_names,
        default="pyscamp,stumpy,pyattimo",
        help="a list, or none (%(default)s)",
    )
    add("--size", type=_points, help="points, such as 2^18 (each case has its own)")
    add("--device", help="each case has its own")
    add("--threads", type=int, help="for the cases from cliffs to memory (all cores)")
    add("--kernel", help="force one of our kernels")
    add("--only", type=_names, help="inputs to keep, by the first word of their line")
    add("--repeats", type=int, default=2, help="runs to take the best of (%(default)s)")
    add("--lengths", type=int, default=64, help="consecutive windows to try (%(default)s)")
    add("--rows", type=int, default=8, help="rows to check by brute force (%(default)s)")
    by_name = {
        "accuracy": anomalies.accuracy,
        "anomalies": anomalies.anomalies,
        "fleet": anomalies.fleet,
        "watch": anomalies.watch,
        "gpu": cases.gpu,
        "forced": kernels.forced,
        "shares": kernels.shares,
        "questions": questions.questions,
        "many": questions.many,
        "planner": questions.planner,
        "one-thread": cases.one_thread,
        "all-cores": cases.all_cores,
        "cliffs": cases.cliffs,
        "ties": ties.ties,
        "direct": direct.direct,
        "lengths": direct.lengths,
        "pruned": direct.pruned,
        "worst": direct.worst,
        "long": long.long,
        "memory": memory.memory,
        "agreement": cases.agreement,
    }
    run_cases(parser, by_name, argv, default=["one-thread", "cliffs"])
