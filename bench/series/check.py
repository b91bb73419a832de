"""Checks sampled rows of a profile by brute force in NumPy."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bench.harness import cores, require
from bench.series.inputs import Values
from finecomb.series import Profile

CHUNK_VALUES = 1 << 18
ROWS_AT_ONCE = 34
# A matrix product ranks all windows roughly; this many more than k are then measured directly.
SHORTLIST = 32


def check(profile: Profile, x: Values, against: Values | None, rows: int) -> None:
    """End the benchmark unless `rows` random rows, and the furthest, are exact."""
    if rows == 0:
        return
    distance, neighbor = (a.reshape(len(profile), -1) for a in (profile.distance, profile.neighbor))
    furthest = np.argmax(np.where(np.isfinite(distance[:, 0]), distance[:, 0], 0))
    sample = np.append(np.random.default_rng(3).integers(len(profile), size=rows), furthest)
    queries = _prepared(sliding_window_view(x, profile.window)[sample], profile)
    windows = sliding_window_view(x if against is None else against, profile.window)

    def check_row(row: int, query: Values, rough: Values) -> None:
        if profile.exclusion is not None:
            rough[max(row - profile.exclusion, 0) : row + profile.exclusion + 1] = np.inf
        lists = [(distance[row], neighbor[row], 0, len(rough))]
        for side, start, end in ("left", 0, row), ("right", row, len(rough)):
            if (found := getattr(profile, f"{side}_neighbor")) is not None:
                reported = getattr(profile, f"{side}_distance")
                lists.append((reported[[row]], found[[row]], start, end))
        for reported, found, start, end in lists:
            allowed = start + np.flatnonzero(np.isfinite(rough[start:end]))
            kept = min(len(found) + SHORTLIST, len(allowed))
            shortlist = allowed[np.argpartition(rough[allowed], kept - 1)[:kept]]
            best = np.sort(_distances(query, windows, shortlist, profile))[: len(found)]
            real = found[found >= 0]
            require(len(set(real)) == len(best), f"row {row} has the wrong number of neighbours")
            in_range = np.all((start <= real) & (real < end) & np.isfinite(rough[real]))
            require(in_range, f"row {row} has a neighbour that is not allowed")
            true = _distances(query, windows, real, profile)
            if profile.normalize:
                error, loss = np.full_like(true, 1e-9), (true**2 - best**2) / (2 * profile.window)
            else:
                error, loss = 1e-12 * true, (true - best) / np.maximum(best, np.finfo(float).tiny)
            require(np.all(abs(reported[found >= 0] - true) <= error), f"row {row}'s distance")
            require(np.all(loss <= 1e-12), f"row {row} has a nearer neighbour")

    with ThreadPoolExecutor(cores()) as pool:
        for start in range(0, len(sample), ROWS_AT_ONCE):
            batch = slice(start, start + ROWS_AT_ONCE)
            ranked = _rough(queries[batch], windows, profile)
            list(pool.map(check_row, sample[batch].tolist(), queries[batch], ranked))


def _prepared(windows: Values, profile: Profile) -> Values:
    """Return windows as they are compared. A constant one normalises to zeros."""
    if not profile.normalize:
        return np.ascontiguousarray(windows)
    centred = windows - windows[:, :1]
    centred -= centred.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.einsum("ij,ij->i", centred, centred) / profile.window)
    centred /= np.where(spread > 0, spread, 1)[:, None]
    return centred


def _distances(
    query: Values, windows: Values, chosen: NDArray[np.intp], profile: Profile
) -> Values:
    distances: Values = np.linalg.norm(_prepared(windows[chosen], profile) - query, axis=1)
    return distances


def _rough(queries: Values, windows: Values, profile: Profile) -> Values:
    """Return each query's squared distance to every window, less the query's own square."""
    rough = np.empty((len(queries), len(windows)))
    step = max(CHUNK_VALUES // profile.window, 1)

    def fill(start: int) -> None:
        chunk = _prepared(windows[start : start + step], profile)
        rough[:, start : start + step] = np.einsum("ij,ij->i", chunk, chunk) - 2 * queries @ chunk.T

    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(fill, range(0, len(windows), step)))
    return rough
