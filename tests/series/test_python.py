"""finecomb.series."""

import _thread
import dataclasses
import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import finecomb
from finecomb import series


def assert_nearest(distance, neighbor, matrix, k=1):
    order = np.argsort(matrix, axis=1)[:, :k]
    expected = np.take_along_axis(matrix, order, axis=1)
    order[np.isinf(expected)] = -1
    assert_allclose(distance, expected.squeeze(), rtol=0, atol=1e-9, strict=True)
    assert_array_equal(neighbor, order.squeeze(), strict=True)


@pytest.mark.parametrize(
    "options",
    [{}, {"exclusion": 40}, {"normalize": False}, {"against": np.sqrt(np.arange(50.0)) % 1}],
)
@pytest.mark.parametrize("k", [1, 3])
def test_each_option_reaches_the_search(walk, brute_force, options, k):
    found = series.profile(walk, 20, k=k, **options)
    assert_nearest(found.distance, found.neighbor, brute_force(walk, 20, **options), k)


def test_sides(walk, brute_force):
    found, matrix = series.profile(walk, 20, sides=True), brute_force(walk, 20)
    earlier = np.tri(len(matrix), dtype=bool)
    assert_nearest(found.left_distance, found.left_neighbor, np.where(earlier, matrix, np.inf))
    assert_nearest(found.right_distance, found.right_neighbor, np.where(earlier, np.inf, matrix))


def test_a_gap_warns_at_the_callers_line(walk, brute_force):
    masked = np.ma.array(walk, mask=np.arange(300) == 100)
    with pytest.warns(finecomb.FinecombWarning, match="gap") as caught:
        found = series.profile(masked, 20)
    assert caught[0].filename == __file__
    assert_nearest(found.distance, found.neighbor, brute_force(masked.filled(np.nan), 20))


def test_planted_motifs_and_discords_are_found():
    rng = np.random.default_rng(1)
    x, shape = rng.standard_normal(600), rng.standard_normal(30)
    for start, scale in (50, 1), (250, 3), (480, 0.5):
        x[start : start + 30] = scale * (shape + 0.01 * rng.standard_normal(30))
    found = series.motifs(x, 30, top=2, min_correlation=0.99)
    assert sorted(found.index) == [50, 250, 480] and not found.motif.any()
    assert set(series.motifs(x, 30, top=2).motif) == {0, 1}

    wave = np.sin(np.arange(600) / 5) + 0.01 * x
    wave[300] += 2
    assert 270 < series.discords(wave, 30, top=1).index[0] <= 300


def test_a_profile_is_reused_from_memory_or_a_file(walk, tmp_path):
    made = series.profile(walk, 20, k=2, sides=True, exclusion=7, normalize=False)
    made.save(tmp_path / "p.npz")
    loaded = series.Profile.load(tmp_path / "p.npz")
    assert repr(loaded) == repr(made) == repr(pickle.loads(pickle.dumps(made)))
    assert loaded.to_pandas().equals(made.to_pandas())
    for function, options in (series.motifs, {}), (series.discords, {"sides": True}):
        fresh = function(walk, 20, exclusion=7, normalize=False, **options).to_pandas()
        for saved in made, tmp_path / "p.npz":
            assert function(walk, profile=saved, **options).to_pandas().equals(fresh)


def test_a_profile_of_something_else_is_refused(walk):
    made = series.profile(walk, 20)
    for x, options, message in [
        (walk[::-1], {}, "other values"),
        (walk, {"m": 21}, "window 20"),
        (walk, {"normalize": False}, "with normalising"),
        (walk, {"exclusion": 1}, "exclusion"),
        (walk, {"sides": True}, "without sides"),
        (walk, {"against": walk}, "self-join"),
    ]:
        with pytest.raises(ValueError, match=message):
            series.discords(x, profile=made, **options)
    with pytest.raises(ValueError, match="do not agree"):
        series.motifs(walk, profile=dataclasses.replace(made, neighbor=made.neighbor + 300))


def test_a_pandas_index_becomes_the_times(walk):
    days = pd.date_range("2024-01-01", periods=300)
    table = series.profile(pd.Series(walk, days), 20, k=2, exclusion=200).to_pandas()
    assert list(table) == ["index", "time", "rank", "distance", "neighbor", "neighbor_time"]
    assert table["time"][3] == days[1]
    assert table["neighbor_time"][0] == days[table["neighbor"][0]]
    assert table["neighbor_time"].isna().equals(table["neighbor"] == -1)
    found = series.discords(pd.Series(walk, days), 20)
    assert str(days[found.index[0]]) in repr(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"m": 2}, "at least 3"),
        ({"m": -1}, "m is negative"),
        ({"m": 20.5}, "whole number"),
        ({"m": 301}, "longer than"),
        ({"x": []}, "empty"),
        ({"x": np.ones((9, 9))}, "1-dimensional"),
        ({"k": 0}, "at least 1"),
        ({"against": [1, 2, 3], "sides": True}, "self-joins"),
        ({"device": "tpu"}, "unknown device"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_input_is_a_value_error(walk, options, message):
    with pytest.raises(ValueError, match=message):
        series.profile(**{"x": walk, "m": 20} | options)


def test_other_failures_have_their_own_exceptions(walk, tmp_path):
    with pytest.raises(RuntimeError, match=r"(?i)cuda"):
        series.profile(walk, 20, device="cuda:99")
    with pytest.raises(finecomb.LimitError):
        series.profile(walk, 20, k=10**12)
    with pytest.raises(FileNotFoundError):
        series.discords(walk, profile=tmp_path / "none.npz")


def test_a_forced_kernel_is_reported(walk):
    assert series.profile(walk, 20, kernel="portable", threads=1).kernel == "portable"


def test_ctrl_c_stops_a_search_of_hours():
    x = np.random.default_rng(0).standard_normal(4_000_000)
    # The timer can only fire if the search has released the GIL.
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        series.profile(x, 8, device="cpu", threads=1)
