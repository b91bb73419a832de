"""Profiles, motifs and discords of several series that share their times."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from finecomb._call import call
from finecomb.series import _inputs
from finecomb.series._inputs import Reading, Series, Span
from finecomb.series._results import _Labelled

if TYPE_CHECKING:
    from distributed import Client
    from matplotlib.axes import Axes
    from typing_extensions import Unpack

__all__ = [
    "MultiDiscords",
    "MultiMotifs",
    "MultiProfile",
    "multi_discords",
    "multi_motifs",
    "multi_profile",
]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _MultiResult(_Labelled):
    window: int
    """The number of points in a subsequence."""
    names: tuple[Hashable, ...]
    """The names of the columns, or else their numbers."""
    distance: NDArray[np.float64]
    """The mean of the distances in the columns of a subspace."""
    _bits: NDArray[np.uint8]
    normalize: bool

    @property
    def subspace(self) -> NDArray[np.bool_]:
        """For each `distance`, whether each column is one of those that it is the mean of."""
        bits = np.unpackbits(self._bits, axis=-1, count=len(self.names), bitorder="little")
        return bits.view(np.bool_)

    def plot(self, ax: Axes | None = None, *, column: Hashable = None) -> Axes:
        """Draw a column with its marked subsequences: by default, the first that has any."""
        if column is None:
            is_marked = self.subspace.reshape(-1, len(self.names)).any(axis=0)
            return self._draw(int(is_marked.argmax()), ax)
        if column not in self.names:
            raise ValueError(f"there is no column {column!r} among {self.names}")
        return self._draw(self.names.index(column), ax)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MultiProfile(_MultiResult):
    """A row a window. Column n of `distance` and `neighbor` is the profile in n + 1 dimensions."""

    neighbor: NDArray[np.int64]
    """The index of the nearest neighbour, or -1."""
    kernel: str

    def __len__(self) -> int:
        return len(self.distance)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MultiDiscords(_MultiResult):
    """The subsequences furthest from their nearest neighbour, furthest first."""

    index: NDArray[np.int64]
    """Where each discord starts."""
    neighbor: NDArray[np.int64]
    """The index of its nearest neighbour."""
    kernel: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MultiMotifs(_MultiResult):
    """A row for each occurrence of each motif, with its `distance` from the first."""

    motif: NDArray[np.int64]
    """The number of the motif, from 0."""
    index: NDArray[np.int64]
    """Where the occurrence starts."""


_R = TypeVar("_R", bound=_MultiResult)


def _run(command: str, result: type[_R], given: Mapping[str, Any]) -> _R:
    """Run the `command` for several columns, with the `locals()` of its function."""
    keywords, reading = _inputs.keywords(given), given["reading"]
    needs_times = _inputs.needs_times(given)
    table = neighbors = _inputs.columns(given["x"], reading, needs_times)
    if given.get("against") is not None:
        neighbors = _inputs.columns(given["against"], reading, needs_times, "against")
        keywords["against"] = neighbors.value
    answer = call(f"series {command}", keywords, x=table.value, several_columns=True)
    labels = {"_times": table.labels, "_neighbor_times": neighbors.labels}
    is_resampled = reading.get("resample") is not None
    return result._of(answer, names=table.names, _writes_times=is_resampled, **labels)


def multi_profile(
    x: Series,
    m: Span,
    against: Series | None = None,
    *,
    include: Sequence[Hashable] = (),
    furthest_first: bool = False,
    exclusion: Span | None = None,
    normalize: bool = True,
    noise_floor: float = 0.0,
    device: str = "auto",
    threads: int | None = None,
    kernel: str | None = None,
    checkpoint: str | PathLike[str] | None = None,
    client: Client | None = None,
    **reading: Unpack[Reading],
) -> MultiProfile:
    """Find every subsequence's nearest neighbour in 1, 2, ... of the columns of the table `x`.

    A pair's distance in n dimensions is its mean distance in n columns.

    Parameters
    ----------
    x
        A path, a data frame or an array, with a row for each time.
    m
        The window.
    against
        A second table with the same columns, from which the neighbours come.
    include
        Columns that are always among those compared.
    furthest_first
        Whether the other columns are taken from the most distant, and not from the closest.
    exclusion
        Neighbours up to this many points away are skipped. By default it is `ceil(m / 4)`.
    normalize
        Whether subsequences are z-normalised. If not, their level and scale count too.
    noise_floor
        A subsequence whose standard deviation is below this counts as constant.
    device, threads, kernel
        Where to compute, which never changes the result. See `finecomb devices`.
    checkpoint
        A folder from which a long run resumes.
    client
        A Dask client, whose cluster does the search.
    **reading
        How to read the series, as `finecomb.series` lists.

    Returns
    -------
    MultiProfile
        The distances and neighbours, with a column for each number of dimensions.

    References
    ----------
    Yeh, Kavantzas and Keogh (2017). Matrix Profile VI: meaningful multidimensional motif discovery.
    IEEE ICDM.

    Examples
    --------
    >>> mill = pd.read_csv("examples/series/mill.csv")
    >>> series.multi_profile(mill, 30).distance.shape
    (571, 3)
    """
    return _run("profile", MultiProfile, locals())


def multi_discords(
    x: Series,
    m: Span,
    top: int = 3,
    *,
    against: Series | None = None,
    dimensions: int = 1,
    include: Sequence[Hashable] = (),
    exclusion: Span | None = None,
    normalize: bool = True,
    noise_floor: float = 0.0,
    device: str = "auto",
    threads: int | None = None,
    kernel: str | None = None,
    **reading: Unpack[Reading],
) -> MultiDiscords:
    """Find the `top` subsequences of the table `x` furthest from any other. No two overlap.

    Parameters
    ----------
    x
        A path, a data frame or an array, with a row for each time.
    m
        The window.
    top
        The number of discords.
    against
        A second table with the same columns, from which the neighbours come.
    dimensions
        Two subsequences are compared in so many columns: those in which they differ most.
    include
        Columns that are always among those compared.
    exclusion
        Neighbours up to this many points away are skipped. By default it is `ceil(m / 4)`.
    normalize
        Whether subsequences are z-normalised. If not, their level and scale count too.
    noise_floor
        A subsequence whose standard deviation is below this counts as constant.
    device, threads, kernel
        Where to compute, which never changes the result. See `finecomb devices`.
    **reading
        How to read the series, as `finecomb.series` lists.

    Returns
    -------
    MultiDiscords
        The discords, with their columns.

    References
    ----------
    Yeh, Kavantzas and Keogh (2017). Matrix Profile VI: meaningful multidimensional motif discovery.
    IEEE ICDM.

    Examples
    --------
    >>> mill = pd.read_csv("examples/series/mill.csv")
    >>> series.multi_discords(mill, 30, top=1).index.tolist()
    [357]
    """
    return _run("discords", MultiDiscords, locals())


def multi_motifs(
    x: Series,
    m: Span,
    top: int = 3,
    *,
    dimensions: int | None = None,
    include: Sequence[Hashable] = (),
    min_correlation: float | None = None,
    matches: int = 10,
    exclusion: Span | None = None,
    normalize: bool = True,
    noise_floor: float = 0.0,
    device: str = "auto",
    threads: int | None = None,
    kernel: str | None = None,
    **reading: Unpack[Reading],
) -> MultiMotifs:
    """Find the `top` shapes that repeat most closely in `dimensions` of the columns of `x`.

    Parameters
    ----------
    x
        A path, a data frame or an array, with a row for each time.
    m
        The window.
    top
        The number of motifs.
    dimensions
        The number of columns. By default, each motif has the number in which its pair takes the
        fewest bits to describe.
    include
        Columns that are always among those compared.
    min_correlation
        The least correlation of an occurrence with the motif's first subsequence. By default,
        occurrences lie within twice the distance of the closest pair.
    matches
        The most occurrences of each motif.
    exclusion
        Neighbours up to this many points away are skipped. By default it is `ceil(m / 4)`.
    normalize
        Whether subsequences are z-normalised. If not, their level and scale count too.
    noise_floor
        A subsequence whose standard deviation is below this counts as constant.
    device, threads, kernel
        Where to compute, which never changes the result. See `finecomb devices`.
    **reading
        How to read the series, as `finecomb.series` lists.

    Returns
    -------
    MultiMotifs
        A row for each occurrence, with its columns.

    References
    ----------
    Yeh, Kavantzas and Keogh (2017). Matrix Profile VI: meaningful multidimensional motif discovery.
    IEEE ICDM.

    Examples
    --------
    >>> mill = pd.read_csv("examples/series/mill.csv")
    >>> series.multi_motifs(mill, 30, top=1, matches=2).index.tolist()
    [272, 492]
    """
    return _run("motifs", MultiMotifs, locals())
