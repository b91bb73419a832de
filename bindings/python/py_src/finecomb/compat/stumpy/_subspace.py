"""The dimensions that a match lies in: `subspace`, `mdl`, `mmotifs` and their raw forms."""

from collections.abc import Callable
from functools import cache
from statistics import NormalDist
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from finecomb._run import count, warn
from finecomb.compat.stumpy import _arguments
from finecomb.compat.stumpy._arguments import Floats, Indices
from finecomb.compat.stumpy._multi import Constants, constant_flags, included
from finecomb.compat.stumpy._search import match, padded, usual_limit, without_zones

_Discretizer: TypeAlias = Callable[[Floats], NDArray[Any]] | None
_Motifs: TypeAlias = tuple[Floats, Indices, list[Indices], list[Floats]]

_MAX_BITS = 20


class _Describer:
    """Compares windows of all dimensions by their samples' levels."""

    def __init__(
        self,
        T: ArrayLike,
        m: int,
        include: ArrayLike | None,
        discords: bool,
        discretize: _Discretizer,
        n_bit: int,
        p: float | None,
        constant: Constants,
    ) -> None:
        self.T = T = _arguments.several(T)
        self.m = m = _arguments.window(m, T.shape[1])
        self.first, self.discords = included(include, len(T)), discords
        self.bits, self.p = count(n_bit, "n_bit"), p
        if not 1 <= self.bits <= _MAX_BITS:
            raise ValueError(f"n_bit must be from 1 to {_MAX_BITS}, not {n_bit}")
        self.flags = constant_flags(T, m, constant if p is None else None)
        self.discretize = discretize or (self._normal_levels if p is None else self._even_levels())

    def subspace(self, i: int, j: int, k: int) -> tuple[Indices, Floats]:
        """Return the first k + 1 dimensions of two windows, and their levels' differences there."""
        differences = np.subtract(self._levels(i), self._levels(j), dtype=np.float64)
        distances = np.linalg.norm(differences, self.p or 2, axis=1)
        order = np.argsort(distances, kind="stable")[:: -1 if self.discords else 1]
        if self.first:
            is_first = np.isin(order, self.first)
            order = np.concatenate([order[is_first], order[~is_first]])
        return order[: k + 1], differences[order[: k + 1]]

    def lengths(self, i: ArrayLike, j: ArrayLike) -> tuple[Floats, list[Indices]]:
        """Return the bits and the subspace of the pair given for each number of dimensions."""
        pairs = np.ravel(i).tolist(), np.ravel(j).tolist()
        if any(len(indices) != len(self.T) for indices in pairs):
            raise ValueError(
                f"give an index and a neighbour for each of the {len(self.T)} dimensions"
            )
        found = [self.subspace(i, j, k) for k, (i, j) in enumerate(zip(*pairs, strict=True))]
        samples = np.array([differences.size for _, differences in found])
        distinct = np.array([len(np.unique(differences)) for _, differences in found])
        # In the subspace, the second window is a table of differences and a number a sample.
        plain = 2 * len(self.T) * self.m - samples + distinct
        return self.bits * plain + samples * np.log2(distinct), [order for order, _ in found]

    def _levels(self, index: int) -> NDArray[Any]:
        windows = self.T.shape[1] - self.m + 1
        if not -windows <= index < windows:
            raise ValueError(f"there is no window {index}; the last is {windows - 1}")
        index %= windows
        window = self.T[:, index : index + self.m]
        window = np.where(np.isfinite(window), window, 0)
        if self.p is None:
            window -= window[:, :1].copy()
            window -= window.mean(axis=1, keepdims=True)
            deviation = np.sqrt(np.square(window).mean(axis=1, keepdims=True))
            window /= np.where(deviation > 0, deviation, 1)
            if self.flags is not None:
                window[self.flags[:, index]] = 0
        return self.discretize(window)

    def _normal_levels(self, window: Floats) -> NDArray[Any]:
        return np.searchsorted(_quantiles(self.bits), window)

    def _even_levels(self) -> Callable[[Floats], Floats]:
        low, high = self.T.min(), self.T.max()
        if not np.isfinite(high - low):
            finite = self.T[np.isfinite(self.T)]
            low, high = (finite.min(), finite.max()) if finite.size else (0, 0)
        return lambda window: np.round((window - low) / (high - low or 1) * (2**self.bits - 1))


@cache
def _quantiles(bits: int) -> Floats:
    """Return the cuts between equally likely levels of a normal distribution."""
    return np.array([NormalDist().inv_cdf(level / 2**bits) for level in range(1, 2**bits)])


def subspace(
    T: ArrayLike,
    m: int,
    subseq_idx: int,
    nn_idx: int,
    k: int,
    include: ArrayLike | None = None,
    discords: bool = False,
    discretize_func: _Discretizer = None,
    n_bit: int = 8,
    normalize: bool = True,
    p: float = 2.0,
    T_subseq_isconstant: Constants = None,
) -> Indices:
    """Return the k + 1 dimensions in which two windows are closest, or with `discords` furthest."""
    power = _arguments.power(normalize, p)
    pairs = _Describer(T, m, include, discords, discretize_func, n_bit, power, T_subseq_isconstant)
    return pairs.subspace(subseq_idx, nn_idx, count(k, "k"))[0]


def maamp_subspace(
    T: ArrayLike,
    m: int,
    subseq_idx: int,
    nn_idx: int,
    k: int,
    include: ArrayLike | None = None,
    discords: bool = False,
    discretize_func: _Discretizer = None,
    n_bit: int = 8,
    p: float = 2.0,
) -> Indices:
    """`subspace` without normalising."""
    return subspace(
        T, m, subseq_idx, nn_idx, k, include, discords, discretize_func, n_bit, False, p
    )


def mdl(
    T: ArrayLike,
    m: int,
    subseq_idx: ArrayLike,
    nn_idx: ArrayLike,
    include: ArrayLike | None = None,
    discords: bool = False,
    discretize_func: _Discretizer = None,
    n_bit: int = 8,
    normalize: bool = True,
    p: float = 2.0,
    T_subseq_isconstant: Constants = None,
) -> tuple[Floats, list[Indices]]:
    """Return, for the k-th pair of windows, the bits that describe it and its k + 1 dimensions."""
    power = _arguments.power(normalize, p)
    pairs = _Describer(T, m, include, discords, discretize_func, n_bit, power, T_subseq_isconstant)
    return pairs.lengths(subseq_idx, nn_idx)


def maamp_mdl(
    T: ArrayLike,
    m: int,
    subseq_idx: ArrayLike,
    nn_idx: ArrayLike,
    include: ArrayLike | None = None,
    discords: bool = False,
    discretize_func: _Discretizer = None,
    n_bit: int = 8,
    p: float = 2.0,
) -> tuple[Floats, list[Indices]]:
    """`mdl` without normalising."""
    return mdl(T, m, subseq_idx, nn_idx, include, discords, discretize_func, n_bit, False, p)


def mmotifs(
    T: ArrayLike,
    P: ArrayLike,
    I: ArrayLike,  # noqa: E741
    min_neighbors: int = 1,
    max_distance: Any = None,
    cutoffs: ArrayLike | None = None,
    max_matches: int | None = 10,
    max_motifs: int = 1,
    atol: float = 1e-8,
    k: int | None = None,
    include: ArrayLike | None = None,
    normalize: bool = True,
    p: float = 2.0,
    T_subseq_isconstant: Constants = None,
) -> _Motifs:
    """Return each motif's distances, indices, dimensions and bits, from the result of `mstump`.

    A motif has k + 1 dimensions, or without `k` the number that takes the fewest bits.
    """
    T, free = _arguments.several(T), _arguments.several(P, "P").copy()
    neighbors = np.atleast_2d(np.asarray(I, np.int64))
    if neighbors.shape != free.shape or len(free) != len(T):
        raise ValueError(f"P and I must both have {len(T)} rows, and as many columns")
    if k is not None and count(k, "k") >= len(T):
        raise ValueError(f"k must be below the {len(T)} dimensions, not {k}")
    if max_motifs < 1:
        warn("max_motifs is below 1, and counts as 1")
    m, power = T.shape[1] - free.shape[1] + 1, _arguments.power(normalize, p)
    pairs = _Describer(T, m, include, False, None, 8, power, T_subseq_isconstant)
    limits = np.broadcast_to([*map(usual_limit, free)] if cutoffs is None else cutoffs, len(T))
    if isinstance(max_distance, float):
        limits = np.minimum(limits, max_distance)
    found: list[tuple[Floats, Indices]] = []
    subspaces, lengths = [], []
    while len(found) < max(max_motifs, 1):
        starts = free.argmin(axis=1)
        bits, dimensions = pairs.lengths(starts, neighbors[np.arange(len(T)), starts])
        last = int(bits.argmin()) if k is None else k
        start, rows = starts[last], dimensions[last]
        if not np.isfinite(free[last, start]) or free[last, start] > limits[last]:
            break
        matches = match(
            T[rows, start : start + m],
            T[rows],
            max_distance=max_distance,
            max_matches=max_matches,
            atol=atol,
            query_idx=start,
            normalize=normalize,
            p=p,
            T_subseq_isconstant=None if pairs.flags is None else pairs.flags[rows],
            Q_subseq_isconstant=None if pairs.flags is None else pairs.flags[rows, start, None],
        ).reshape(-1, 2)
        if len(matches) > min_neighbors:
            found.append((matches[:, 0].astype(np.float64), matches[:, 1].astype(np.int64)))
            subspaces.append(rows)
            lengths.append(bits)
        without_zones(free, [start, *matches[:, 1]], m)
    if not found:
        return np.empty((1, 0)), np.empty((1, 0), np.int64), [], []
    return *padded(found), subspaces, lengths


def aamp_mmotifs(
    T: ArrayLike,
    P: ArrayLike,
    I: ArrayLike,  # noqa: E741
    min_neighbors: int = 1,
    max_distance: Any = None,
    cutoffs: ArrayLike | None = None,
    max_matches: int | None = 10,
    max_motifs: int = 1,
    atol: float = 1e-8,
    k: int | None = None,
    include: ArrayLike | None = None,
    p: float = 2.0,
) -> _Motifs:
    """`mmotifs` without normalising."""
    limits = min_neighbors, max_distance, cutoffs, max_matches, max_motifs, atol
    return mmotifs(T, P, I, *limits, k, include, False, p)
