"""Several columns, through the command and Python."""

import io

import numpy as np
import pandas as pd
import pytest

import finecomb
from finecomb.series import multi_discords, multi_motifs, multi_profile

COLUMNS = "--column", "a", "--column", "b", "--column", "c"


@pytest.fixture
def table(tmp_path):
    """Three noisy columns, also saved as table.csv. Two share a shape at 40, 150 and 260."""
    random = np.random.default_rng(0)
    values, shape = random.standard_normal((320, 3)), random.standard_normal((24, 2))
    for start in 40, 150, 260:
        values[start : start + 24, ::2] = shape + 0.01 * random.standard_normal((24, 2))
    times = pd.Index([f"2024-01-01 {at // 60:02}:{at % 60:02}" for at in range(320)], name="time")
    frame = pd.DataFrame(values, times, ["a", "b", "c"])
    frame.to_csv(tmp_path / "table.csv")
    return frame


def assert_same(done, result):
    written = pd.read_csv(io.StringIO(done.stdout), float_precision="round_trip")
    pd.testing.assert_frame_equal(written, result.to_pandas(), check_dtype=False, check_exact=True)


@pytest.mark.parametrize("furthest_first", [False, True])
def test_the_profile_is_exact_at_an_offset_and_after_a_spike(table, brute_force, furthest_first):
    values = table.to_numpy() + 1e9
    values[100, 1] = 1e12
    each = np.stack([brute_force(column - 1e9, 24) for column in values.T], axis=-1)
    ordered = np.sort(each)[..., :: -1 if furthest_first else 1]
    means = ordered.cumsum(axis=-1) / [1, 2, 3]
    found = multi_profile(values, 24, furthest_first=furthest_first)
    np.testing.assert_allclose(found.distance, means.min(axis=1), rtol=0, atol=1e-9)
    pairs = each[np.arange(len(found))[:, None], found.neighbor]
    np.testing.assert_allclose(pairs.mean(-1, where=found.subspace), found.distance, 0, 1e-9)


def test_the_command_writes_what_python_returns(command, table):
    def run(name, *flags):
        return command("series", name, "table.csv", "-m", 24, *COLUMNS, *flags)

    assert_same(run("profile"), multi_profile(table, 24))
    flags = "--include", "b", "--furthest-first", "--no-normalize"
    included = multi_profile(table, 24, include=["b"], furthest_first=True, normalize=False)
    assert_same(run("profile", *flags), included)
    assert included.subspace[:, :, 1].all()
    assert {row["dimensions"] for row in run("profile", "--dimensions", 2).rows} == {"2"}
    assert_same(run("motifs"), multi_motifs(table, 24))
    assert_same(run("discords", "--dimensions", 2), multi_discords(table, 24, dimensions=2))


def test_a_motif_finds_its_columns(table):
    found = multi_motifs(table, 24, top=1)
    assert sorted(found.index) == [40, 150, 260]
    assert set(found.to_pandas()["columns"]) == {"a+c"}
    assert multi_motifs(table, 24, top=1, dimensions=3).subspace.all()
    none = multi_motifs(table, 24, dimensions=3, min_correlation=0.999)
    assert (len(none), len(none.to_pandas())) == (0, 0)


def test_pictures_mark_a_motif_in_its_own_columns(command, table, tmp_path):
    found = multi_motifs(table, 24, top=1)
    panels = [len(found.plot(column=name).figure.axes) for name in (None, "a", "b", "c")]
    assert panels[0] == panels[1] == panels[3] > panels[2]
    assert len(multi_profile(table, 24).plot().figure.axes) == 3
    for name in "profile", "motifs", "discords":
        command("series", name, "table.csv", "-m", 24, *COLUMNS, "--report", f"{name}.html")
    assert "a+c" in (tmp_path / "motifs.html").read_text()


def test_a_gap_costs_only_its_column(table):
    table.iloc[200, 0] = np.nan
    with pytest.warns(finecomb.FinecombWarning, match="24 of the 297 windows"):
        found = multi_profile(table, 24)
    assert found.subspace[190, 1].tolist() == [False, True, True]
    assert (found.neighbor[190, 2], found.subspace[190, 2].any()) == (-1, False)


def test_neighbours_come_from_a_second_table_by_the_names_of_its_columns(
    command, table, tmp_path, brute_force
):
    first, second = table[:130], table[130:][["c", "a", "b"]]
    first.to_csv(tmp_path / "first.csv")
    second.to_csv(tmp_path / "second.csv")
    each = np.stack([brute_force(column, 24)[:107, 130:] for column in table.to_numpy().T], -1)
    means = np.sort(each).cumsum(axis=-1) / [1, 2, 3]
    found = multi_profile(first, 24, second)
    np.testing.assert_allclose(found.distance, means.min(axis=1), rtol=0, atol=1e-9)
    assert np.array_equal(found.neighbor, means.argmin(axis=1))
    line = "first.csv", "-m", 24, *COLUMNS, "--against", "second.csv"
    assert_same(command("series", "profile", *line), found)
    assert_same(command("series", "discords", *line), multi_discords(first, 24, against=second))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("profile", *COLUMNS, "-k", 2), 2, "single column"),
        (("profile", *COLUMNS, "--against", "table.csv", "--against-column", "a"), 2, "single"),
        (("profile", *COLUMNS, "--device", "opencl"), 2, "no kernel for OpenCL"),
        (("profile", *COLUMNS, "--column", "a"), 2, "named twice"),
        (("profile", *COLUMNS, "--column", "d"), 1, "no column 'd'"),
        (("profile", *COLUMNS, "--include", "d"), 2, "name it with --column too"),
        (("motifs", *COLUMNS, "--dimensions", 4), 2, "from 1 to the 3 columns"),
        (("discords", "--column", "a", "--dimensions", 1), 2, "twice or more"),
    ],
)
def test_the_command_refuses(command, table, arguments, status, message):
    assert message in command("series", *arguments, "table.csv", "-m", 24, status=status).stderr


def test_python_refuses(table):
    for call, message in [
        (lambda: multi_profile(table["a"], 24), "2-dimensional"),
        (lambda: multi_profile(table.to_numpy().T, 24), "longer than the series"),
        (lambda: multi_profile(table, 24, include=["d"]), "no column 'd'"),
        (lambda: multi_profile(table, 24, table[["a", "b"]]), "3 columns and the second series 2"),
        (lambda: multi_discords(table, 24, dimensions=0), "from 1 to the 3 columns"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
