"""The profile, and its motifs and discords."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

from finecomb._arrays import is_path
from finecomb._call import call
from finecomb.series import _inputs
from finecomb.series._frames import several
from finecomb.series._inputs import Reading, Series, Span
from finecomb.series._results import Discords, Motifs, Profile, _Labelled

if TYPE_CHECKING:
    from distributed import Client
    from typing_extensions import Unpack

__all__ = ["Discords", "Motifs", "Profile", "discords", "motifs", "profile", "profiles"]

Saved: TypeAlias = Profile | str | PathLike[str] | None
Method: TypeAlias = Literal["auto", "direct", "profile"]
_R = TypeVar("_R", bound=_Labelled)


def run(command: str, result: type[_R], given: Mapping[str, Any], **fields: Any) -> _R:
    """Run the `command` for a single series, with the `locals()` of its function."""
    keywords, reading = _inputs.keywords(given), given["reading"]
    needs_times = _inputs.needs_times(given)
    first = neighbors = _inputs.single(given["x"], "x", reading, None, needs_times)
    for name in ("against", "query"):
        if given.get(name) is not None:
            neighbors = _inputs.single(
                given[name], name, reading, given[f"{name}_column"], needs_times
            )
            keywords[name] = neighbors.value
    if isinstance(saved := given.get("profile"), Profile):
        keywords["profile"] = saved._record()
    answer = call(f"series {command}", keywords, x=first.value)
    fields["_writes_times"] = reading.get("resample") is not None
    return result._of(answer, _times=first.labels, _neighbor_times=neighbors.labels, **fields)


def profile(
    x: Series,
    m: Span | None = None,
    against: Series | None = None,
    *,
    k: int = 1,
    sides: bool = False,
    exclusion: Span | None = None,
    normalize: bool = True,
    noise_floor: float = 0.0,
    fraction: float = 1.0,
    seed: int = 0,
    method: Literal["auto", "pruned", "exhaustive"] = "auto",
    against_column: str | int | None = None,
    device: str = "auto",
    threads: int | None = None,
    kernel: str | None = None,
    checkpoint: str | PathLike[str] | None = None,
    client: Client | None = None,
    **reading: Unpack[Reading],
) -> Profile:
    """Find the `k` nearest neighbours of every subsequence of `m` points.

    Parameters
    ----------
    x
        The path of a file, an array-like or a data frame.
    m
        The window, in points or as a duration such as "1d". By default it is the series' period.
    against
        A second series, from which the neighbours come. Without it, they come from `x`.
    k
        The number of neighbours.
    sides
        Whether to add the best earlier and the best later neighbour.
    exclusion
        Neighbours up to this many points away are skipped. By default it is `ceil(m / 4)`.
    normalize
        Whether subsequences are z-normalised. If not, their level and scale count too.
    noise_floor
        A subsequence whose standard deviation is below this counts as constant.
    fraction
        A number below 1 searches only that share of the diagonals, for a quick approximation.
    seed
        It chooses those diagonals.
    method
        "pruned" skips most pairs by an index, and "exhaustive" visits them all. Both give the same
        result.
    against_column
        Its column, if that differs from `column`.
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
    Profile
        Each subsequence's distances and neighbours.

    References
    ----------
    Yeh and others (2016). Matrix Profile I: all pairs similarity joins for time series. IEEE ICDM.

    Examples
    --------
    >>> found = series.profile("examples/series/pump.csv", 24)
    >>> int(found.distance.argmax()), int(found.neighbor[0])
    (1091, 96)
    """
    return run(
        "profile", Profile, locals(), **({} if several(reading.get("by")) else {"_outcome": None})
    )


def profiles(
    series: Iterable[Series],
    m: Span,
    against: Series | None = None,
    *,
    k: int = 1,
    sides: bool = False,
    exclusion: Span | None = None,
    normalize: bool = True,
    noise_floor: float = 0.0,
    device: str = "auto",
    threads: int | None = None,
    kernel: str | None = None,
    **reading: Unpack[Reading],
) -> list[Profile]:
    """Compute the `profile` of each of many series, which is much faster than a loop over them.

    Parameters
    ----------
    series
        Paths, array-likes or data frames, of any lengths. A 2-D array has a series in each row.
    m
        The window, in points or as a duration such as "1d".
    against
        One second series for all. Without it, the neighbours in each series come from itself.
    k
        The number of neighbours.
    sides
        Whether to add the best earlier and the best later neighbour.
    exclusion
        Neighbours up to this many points away are skipped. By default it is `ceil(m / 4)`.
    normalize
        Whether subsequences are z-normalised. If not, their level and scale count too.
    noise_floor
        A subsequence whose standard deviation is below this counts as constant.
    device, threads, kernel
        Where to compute, which never changes the result. See `finecomb devices`.
    **reading
        How to read each series, as `finecomb.series` lists.

    Returns
    -------
    list of Profile
        One for each series, in their order.

    Examples
    --------
    >>> pump = pd.read_csv("examples/series/pump.csv").iloc[:, -1].to_numpy()
    >>> [len(found) for found in series.profiles([pump[:500], pump[500:800]], 24)]
    [477, 277]
    """
    keywords = _inputs.keywords(locals())
    if is_path(series) or hasattr(series, "columns") or several(reading.get("by")):
        raise ValueError("give a list of series; for the groups of one table, use profile with by=")
    needs_times = _inputs.needs_times({"m": m, "exclusion": exclusion, "reading": reading})
    each = [
        _inputs.single(x, f"series {number}", reading, None, needs_times)
        for number, x in enumerate(series)
    ]
    second = None
    if against is not None:
        second = _inputs.single(against, "against", reading, None, needs_times)
        keywords["against"] = second.value
    outcome, found = call("series profiles", keywords, series=[source.value for source in each])
    is_resampled = reading.get("resample") is not None
    return [
        Profile._of(
            (outcome, attributes),
            _outcome=None,
            _times=source.labels,
            _neighbor_times=(second or source).labels,
            _writes_times=is_resampled,
        )
        for source, attributes in zip(each, found["profiles"], strict=True)
    ]


def motifs(
    x: Series,
    m: Span | None = None,
    top: int = 3,
    *,
    min_correlation: float | None = None,
    matches: int = 10,
    method: Method = "auto",
    exclusion: Span | None = None,
    normalize: bool | None = None,
    noise_floor: float | None = None,
    profile: Saved = None,
    device: str = "auto",
    threads: int | None = None,
    kernel: str | None = None,
    **reading: Unpack[Reading],
) -> Motifs:
    """Find the `top` shapes that repeat most closely, with up to `matches` occurrences each.

    Parameters
    ----------
    x
        The path of a file, an array-like or a data frame.
    m
        The window, in points or as a duration such as "1d". By default it is the series' period.
    top
        The number of motifs.
    min_correlation
        The least correlation of an occurrence with the motif's first subsequence. By default,
        occurrences lie within twice the distance of the closest pair.
    matches
        The most occurrences of each motif.
    method
        "direct" searches only what the result needs, and "profile" computes the whole profile. Both
        give the same result.
    exclusion
        Neighbours up to this many points away are skipped. By default it is `ceil(m / 4)`.
    normalize
        Whether subsequences are z-normalised. If not, their level and scale count too.
    noise_floor
        A subsequence whose standard deviation is below this counts as constant.
    profile
        A result or a saved npz file of the same values. It spares the search, and supplies the
        options that are left out.
    device, threads, kernel
        Where to compute, which never changes the result. See `finecomb devices`.
    **reading
        How to read the series, as `finecomb.series` lists.

    Returns
    -------
    Motifs
        A row for each occurrence.

    References
    ----------
    Yeh and others (2016). Matrix Profile I: all pairs similarity joins for time series. IEEE ICDM.

    Examples
    --------
    >>> series.motifs("examples/series/pump.csv", 24, top=1, matches=3).index.tolist()
    [295, 583, 1202]
    """
    return run("motifs", Motifs, locals())


def discords(
    x: Series,
    m: Span | None = None,
    top: int = 3,
    *,
    against: Series | None = None,
    k: int = 1,
    sides: bool = False,
    left: bool = False,
    method: Method = "auto",
    exclusion: Span | None = None,
    normalize: bool | None = None,
    noise_floor: float | None = None,
    profile: Saved = None,
    against_column: str | int | None = None,
    device: str = "auto",
    threads: int | None = None,
    kernel: str | None = None,
    **reading: Unpack[Reading],
) -> Discords:
    """Find the `top` subsequences that are furthest from their nearest neighbour. No two overlap.

    Parameters
    ----------
    x
        The path of a file, an array-like or a data frame.
    m
        The window, in points or as a duration such as "1d". By default it is the series' period.
    top
        The number of discords.
    against
        A second series, from which the neighbours come.
    k
        They are ranked by their neighbour of this rank, among those that do not overlap.
    sides
        Whether to add the best earlier and the best later neighbour.
    left
        Whether only earlier subsequences count as neighbours.
    method
        "direct" searches only what the result needs, and "profile" computes the whole profile. Both
        give the same result.
    exclusion
        Neighbours up to this many points away are skipped. By default it is `ceil(m / 4)`.
    normalize
        Whether subsequences are z-normalised. If not, their level and scale count too.
    noise_floor
        A subsequence whose standard deviation is below this counts as constant.
    profile
        A result or a saved npz file of the same values. It spares the search, and supplies the
        options that are left out.
    against_column
        Its column, if that differs from `column`.
    device, threads, kernel
        Where to compute, which never changes the result. See `finecomb devices`.
    **reading
        How to read the series, as `finecomb.series` lists.

    Returns
    -------
    Discords
        The discords, the furthest first.

    References
    ----------
    Keogh, Lin and Fu (2005). HOT SAX: efficiently finding the most unusual time series subsequence.
    IEEE ICDM.

    Examples
    --------
    >>> series.discords("examples/series/pump.csv", 24, top=2).index.tolist()
    [1091, 420]
    """
    return run("discords", Discords, locals())
