"""Finding the candidate pairs of several datasets."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from finecomb import records
from finecomb.compat.anonlink._pairs import (
    CandidatePairs,
    Columns,
    as_candidates,
    ranking,
    without_warnings,
)
from finecomb.compat.anonlink.similarities import Similarities, dice_coefficient

__all__ = ["find_candidate_pairs"]

_Datasets = Sequence[Sequence[Any]]
_Blocking = Callable[[int, int, Any], Iterable[Hashable]]


def find_candidate_pairs(
    datasets: _Datasets,
    similarity_f: Callable[..., Similarities],
    threshold: float,
    k: int | None = None,
    blocking_f: _Blocking | None = None,
) -> CandidatePairs:
    """Return the passing pairs of each two datasets: scores, datasets and records, best first.

    With `k`, a pair stays only if it is among the first k of both its records. `blocking_f(dataset
    number, record number, record)` gives a record's blocks; only records that share one are
    compared.
    """
    blocks = None if blocking_f is None else _numbered_blocks(datasets, blocking_f)
    if similarity_f is dice_coefficient and k is None and len(datasets) > 1 and 0 <= threshold <= 1:
        return as_candidates(_all_at_once(datasets, threshold, blocks))

    found: list[Columns] = [[np.empty(0), *np.empty((4, 0), np.int64)]]
    for numbers, members in _comparisons(datasets, blocks):
        sides = [[datasets[x][i] for i in own] for x, own in zip(numbers, members, strict=True)]
        scores, places = similarity_f(sides, threshold, k=k)
        rows = [np.take(own, np.asarray(at, int)) for own, at in zip(members, places, strict=True)]
        found.append([np.asarray(scores), *(np.full(len(scores), x) for x in numbers), *rows])
    columns = [np.concatenate(parts) for parts in zip(*found, strict=True)]
    order = ranking(columns)
    columns = [column[order] for column in columns]
    kept = _earlier_equals(columns[1:]) == 0
    columns = [column[kept] for column in columns]
    if k is not None:
        kept = np.maximum(*(_earlier_equals([*columns[1:3], own]) for own in columns[3:])) < k
        columns = [column[kept] for column in columns]
    return as_candidates(columns)


def _numbered_blocks(datasets: _Datasets, blocking_f: _Blocking) -> list[list[set[int]]]:
    numbers: dict[Hashable, int] = {}
    return [
        [
            {numbers.setdefault(block, len(numbers)) for block in blocking_f(dataset, row, record)}
            for row, record in enumerate(own)
        ]
        for dataset, own in enumerate(datasets)
    ]


def _all_at_once(
    datasets: _Datasets, threshold: float, blocks: list[list[set[int]]] | None
) -> Columns:
    sets = [
        records.Filters(own, blocks=blocks[x] if blocks else None) for x, own in enumerate(datasets)
    ]
    with without_warnings():
        pairs = records.candidates(sets, threshold)
    return pairs.dice, pairs.a_dataset, pairs.b_dataset, pairs.a, pairs.b


def _comparisons(
    datasets: _Datasets, blocks: list[list[set[int]]] | None
) -> Iterator[tuple[tuple[int, int], tuple[list[int], list[int]]]]:
    """Yield two datasets and their records, for each block in which both have some."""
    members: dict[int, list[list[int]]] = defaultdict(lambda: [[] for _ in datasets])
    for dataset, own in enumerate(datasets):
        for row in range(len(own)):
            for block in blocks[dataset][row] if blocks else [0]:
                members[block][dataset].append(row)
    for rows in members.values():
        for x, y in combinations(range(len(datasets)), 2):
            if rows[x] and rows[y]:
                yield (x, y), (rows[x], rows[y])


def _earlier_equals(keys: Columns) -> NDArray[np.intp]:
    """Return, for each row, how many earlier rows have the same keys."""
    order, places = np.lexsort(keys), np.arange(len(keys[0]))
    starts_run = np.any([np.diff(key[order], prepend=-1) != 0 for key in keys], axis=0)
    counts = np.empty_like(places)
    counts[order] = places - np.maximum.accumulate(np.where(starts_run, places, 0))
    return counts
