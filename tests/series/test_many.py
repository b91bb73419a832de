"""Many small series at once: `profiles`, and the batches that a GPU makes of them."""

import numpy as np
import pandas as pd
import pytest

from finecomb import FinecombWarning, series


@pytest.fixture
def many():
    """Walks of many lengths, among them one with a flat stretch and one that repeats exactly."""
    chance = np.random.default_rng(0)
    each = [chance.standard_normal(length).cumsum() for length in chance.integers(30, 1500, 40)]
    each[3][10:25], each[7] = 2.0, np.resize(each[7][:9], 1400)
    return each


@pytest.fixture(params=["auto", "cuda"])
def device(request, command):
    if request.param == "cuda" and "cuda:0" not in command("devices").stdout:
        pytest.skip("there is no CUDA GPU")
    return request.param


@pytest.mark.parametrize(
    "options",
    [{}, {"sides": True}, {"k": 2}, {"normalize": False}, {"against": np.arange(99) % 17}],
)
def test_each_profile_is_that_of_its_series_alone(many, device, options):
    found = series.profiles(many, 12, device=device, **options)
    assert len(found) == len(many)
    for x, ours in zip(many, found, strict=True):
        alone = series.profile(x, 12, device="cpu", **options)
        assert ours.to_pandas().equals(alone.to_pandas())
        assert ours.fingerprint == alone.fingerprint
    if device == "cuda" and not options:
        assert found[0].kernel == "cuda-batch"


def test_groups_give_the_same_table_on_any_device(many, device):
    table = pd.concat(pd.DataFrame({"sensor": f"s{at}", "x": x}) for at, x in enumerate(many))
    table = table.reset_index(drop=True)
    ours, plain = (series.profile(table, 12, by="sensor", device=it) for it in (device, "cpu"))
    assert ours.to_pandas().equals(plain.to_pandas())


def test_files_rows_and_labels(tmp_path, many):
    np.savetxt(tmp_path / "x.txt", many[0])
    dated = pd.Series(many[1], pd.date_range("2024-01-01", periods=len(many[1]), freq="h"))
    from_file, labelled = series.profiles([tmp_path / "x.txt", dated], 12)
    assert np.array_equal(from_file.distance, series.profile(many[0], 12).distance)
    assert labelled.to_pandas()["time"][1] == pd.Timestamp("2024-01-01 01:00")
    assert len(series.motifs(many[0], profile=from_file, top=1).index) >= 2
    rows = np.stack([x[:30] for x in many[:3]])
    assert [len(found) for found in series.profiles(rows, 12)] == [19] * 3
    assert series.profiles([], 12) == []


def test_a_message_names_its_series(many):
    many[2][5] = np.nan
    with pytest.warns(FinecombWarning, match="series 2: 6 of the .* touch a gap"):
        series.profiles(many, 12)
    with pytest.raises(ValueError, match=r"series 1: .* longer than the series"):
        series.profiles([many[0], many[1][:5]], 12)
    with pytest.raises(ValueError, match="use profile with by="):
        series.profiles(pd.DataFrame({"x": many[0]}), 12)
