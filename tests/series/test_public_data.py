"""The command on public series, against results that were checked by brute force."""

import json

import numpy as np
import pytest


@pytest.mark.parametrize(
    "name",
    [
        "1024.tsb",
        "ETTh1.csv.gz",
        "earthquake.txt.gz",
        "ec2_disk_write_bytes_1ef3de.csv",
        "ecg_mitbih_208.csv.gz",
        "nyc_taxi.csv",
    ],
)
def test_expected_results(command, public_data, tmp_path, name):
    folder = public_data("profile")
    expected = json.loads((folder / "expected.json").read_text())[name]
    # Only this file has several numeric columns.
    source = [folder / name, "-m", expected["window"], *["--column", "OT"] * name.startswith("ETT")]
    command("series", "profile", *source, "-o", "p.npz")
    with np.load(tmp_path / "p.npz") as npz:
        distance = npz["distance"]
    assert len(distance) == expected["points"] - expected["window"] + 1
    assert distance.min() == pytest.approx(expected["motif"]["distance"], rel=0, abs=1e-9)
    if "profile_sum" in expected:
        assert distance.sum() == pytest.approx(expected["profile_sum"], rel=0, abs=1e-6)

    saved = ["--profile", "p.npz"]
    if pair := expected["motif"]["pair"]:
        rows = command("series", "motifs", *source, *saved, "--top", 1).rows
        assert [int(row["index"]) for row in rows[:2]] == pair

    rows = command("series", "discords", *source, *saved, "--top", 3).rows
    assert_discords(rows, expected)


def test_the_ecg_discords_straight_from_the_file(command, public_data):
    path = public_data("profile") / "ecg_mitbih_208.csv.gz"
    found = command("series", "discords", path, "-m", 360, "--top", 3)
    assert found.stdout.startswith("index,distance,neighbor\n")
    assert_discords(found.rows, json.loads(path.with_name("expected.json").read_text())[path.name])


def assert_discords(rows, expected):
    for row, discord in zip(rows, expected["discords"], strict=True):
        assert int(row["index"]) in discord.get("tied_indices", [discord["index"]])
        assert discord["neighbour"] in (None, int(row["neighbor"]))
        assert float(row["distance"]) == pytest.approx(discord["distance"], rel=0, abs=1e-9)
