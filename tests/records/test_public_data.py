"""FEBRL 4 as clkhash 0.18.3 encodes it and anonlink 0.15.3 links it."""

import base64
import gzip
import hashlib
import json
import re

import numpy as np
import pandas as pd
import pytest

from finecomb import records
from finecomb.compat import anonlink

pytestmark = pytest.mark.filterwarnings("ignore::finecomb.FinecombWarning")


@pytest.fixture(scope="module")
def folder(public_data):
    return public_data("link")


@pytest.fixture(scope="module")
def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.fixture(scope="module")
def paths(folder):
    return [folder / f"clks_{side}.json.gz" for side in "ab"]


@pytest.mark.parametrize("side", "ab")
def test_the_filters_bit_for_bit(command, folder, expected, tmp_path, side):
    files = ("--schema", folder / "schema.json", "--secret-file", folder / "secret.txt")
    command("records", "encode", folder / f"febrl4{side}.csv.gz", *files, "-o", "clks.json")
    clks = json.loads((tmp_path / "clks.json").read_text())["clks"]
    assert (
        clks == json.loads(gzip.decompress((folder / f"clks_{side}.json.gz").read_bytes()))["clks"]
    )
    digest = hashlib.sha256(records.load(tmp_path / "clks.json").data).hexdigest()
    assert digest == expected["sha256_of_raw_filters"][side]


def test_every_option_of_the_encoder(folder, expected):
    secret = (folder / "secret.txt").read_bytes()
    assert len(expected["encoder_vectors"]) == 20
    for vector in expected["encoder_vectors"]:
        filters = records.encode(vector["rows"], vector["schema"], secret).data
        assert [base64.b64encode(row).decode() for row in filters] == vector["clks"], vector["name"]


def test_the_candidates_and_links_at_every_threshold(folder, expected, paths):
    a, b = map(records.load, paths)
    people = [pd.read_csv(folder / f"febrl4{x}.csv.gz").rec_id.str.split("-").str[1] for x in "ab"]
    counts = records.thresholds(a, b).to_pandas().set_index("threshold")
    for threshold, known in expected["thresholds"].items():
        pairs, links = records.link(a, b, threshold, mode="pairs"), records.link(a, b, threshold)
        found = {
            "candidates": len(pairs),
            "candidates_exactly_on_threshold": np.sum(pairs.dice == float(threshold)),
            "records_of_a_with_a_candidate": len(records.link(a, b, threshold, mode="best")),
            "links": len(links),
            "true_links": np.sum(people[0].to_numpy()[links.a] == people[1].to_numpy()[links.b]),
        }
        assert found == {name: known[name] for name in found}
        assert counts.links[float(threshold)] == known["links"]


def test_the_files_byte_for_byte(command, folder, paths, tmp_path):
    def known(name):
        return gzip.decompress((folder / name).read_bytes()).decode()

    link = ("records", "link", *paths, "-t", 0.8)
    assert command(*link).stdout == known("links_0.8.csv.gz")
    done = command(*link, "--mode", "pairs", "--candidates", "pairs.bin")
    assert done.stdout == known("candidates_0.8.csv.gz")
    assert "warning" not in done.stderr
    assert (tmp_path / "pairs.bin").read_bytes() == (folder / "candidates_0.8.bin").read_bytes()


def test_every_kernel_gives_the_same_bytes(command, paths):
    lists = re.findall(r"^ +(?:records )?kernels: (.*)", command("devices").stdout, re.M)
    a, b = map(records.load, paths)
    for mode, threshold in [("pairs", 0.78), ("best", 0.7), ("one-to-one", 0.7)]:
        found = set()
        for kernel in ", ".join(lists).split(", "):
            links = records.link(a, b, threshold, mode=mode, kernel=kernel)
            assert links.kernel == kernel
            found.add((links.a.tobytes(), links.b.tobytes(), links.dice.tobytes(), links.ties))
        assert len(found) == 1


def test_the_drop_in_module(folder, expected, paths):
    datasets = [[row.tobytes() for row in records.load(path).data] for path in paths]

    def find(k):
        dice = anonlink.similarities.dice_coefficient
        return anonlink.candidate_generation.find_candidate_pairs(datasets, dice, 0.8, k)

    for k, count in expected["candidates_at_0.8_by_anonlink_k"].items():
        assert len(find(int(k))[0]) == count
    with (folder / "candidates_0.8.bin").open("rb") as file:
        candidates = anonlink.serialization.load_candidate_pairs(file)
    assert find(None) == candidates
    assert len(anonlink.solving.greedy_solve(candidates)) == expected["thresholds"]["0.8"]["links"]


def test_the_histogram_shows_where_records_without_a_partner_end(paths):
    a, b = (records.load(path).data for path in paths)
    links = records.link(a, b, 0.75)
    a, b = a[links.a[:3000]], b[links.b[1500:4500]]
    counts = records.thresholds(a, b).to_pandas().set_index("threshold")
    assert counts.links[0.75] > 2300
    assert counts.links[0.8] == pytest.approx(1500, abs=50)
    assert 0.79 <= counts.best_scores[0.76:0.9].idxmin() <= 0.84
