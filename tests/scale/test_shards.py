"""--shard and finecomb merge."""

import os
import random
import shutil
from pathlib import Path

import numpy as np
import pytest


def make_shards(command, line, count, stem="part"):
    names = [f"{stem}{index}" for index in range(count)]
    for index, name in enumerate(names):
        assert command(*line, "--shard", f"{index}/{count}", "-o", name).stdout == ""
    return names


@pytest.mark.parametrize("count", [1, 2, 7])
def test_shards_in_any_order_give_the_bytes_of_a_plain_run(command, search, count):
    line = search().line
    parts = make_shards(command, line, count)
    random.Random(count).shuffle(parts)
    plain = command(*line)
    assert len(plain.rows) > 10
    assert command("merge", *parts).stdout == plain.stdout


def test_a_merge_names_what_is_missing_repeated_damaged_or_foreign(command, search, tmp_path):
    make_shards(command, search(seed=1).line, 3, "foreign")
    a, b, c = make_shards(command, search().line, 3)
    whole = (tmp_path / c).read_bytes()
    (tmp_path / "cut").write_bytes(whole[:-1])
    (tmp_path / "empty").write_bytes(b"")
    (tmp_path / "flipped").write_bytes(whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:])
    (tmp_path / "newer").write_bytes(whole.replace(b"finecomb part 1", b"finecomb part 2"))
    (tmp_path / "misnumbered").write_bytes(whole.replace(b'"shard":"2/3"', b'"shard":"1/3"'))
    (tmp_path / "table").write_text("a,b\n1,2\n")
    for parts, message in [
        ([a, b], "1 of the 3 shards is missing: 2/3"),
        ([b], "2 of the 3 shards are missing: 0/3, 2/3"),
        ([a, b, c, b], "part1 and part1 are both shard 1/3"),
        ([a, b, "cut"], "cut is damaged or cut short"),
        (["empty", a, b], "empty is damaged or cut short"),
        ([a, b, "flipped"], f"{tmp_path / 'flipped'} is damaged"),
        ([a, b, "misnumbered"], "misnumbered is damaged"),
        (["misnumbered", a, b], "misnumbered is damaged"),
        ([a, b, "newer"], "newer has format version 2"),
        ([a, b, "table"], "table is not a shard"),
        ([a, b, "foreign2"], "foreign2 was made from other input or with other options than part0"),
        (["foreign2", a, b], "part0 was made from other input or with other options than foreign2"),
        ([a, b, "absent"], "absent: No such file" if os.name == "posix" else "absent: "),
    ]:
        assert f"error: {message}" in command("merge", *parts, "-o", "out.csv", status=1).stderr
        assert not (tmp_path / "out.csv").exists()


def test_a_merge_checks_its_parts_before_the_input_and_the_input_against_them(command, tmp_path):
    (tmp_path / "x.txt").write_text("1 3 2 5 4 1 7")
    a, b = make_shards(command, ["series", "profile", "x.txt", "-m", 3], 2)
    (tmp_path / "x.txt").write_text("1 3 2 5 4 1 8")
    assert f"error: {tmp_path / a} was made from other" in command("merge", a, b, status=1).stderr
    (tmp_path / "x.txt").unlink()
    assert command("merge", a, status=1).stderr == "error: 1 of the 2 shards is missing: 1/2\n"


def test_a_merge_finds_its_input_after_a_move(command, tmp_path):
    (tmp_path / "x.txt").write_text("\n".join(str(t * t % 89) for t in range(200)))
    line = ["series", "profile", "x.txt", "-m", 8]
    parts, plain = make_shards(command, line, 2), command(*line).stdout
    (tmp_path / "moved").mkdir()
    shutil.move(tmp_path / "x.txt", tmp_path / "moved")
    assert "x.txt" in command("merge", *parts, status=1).stderr
    command("merge", *parts, "--inputs-in", "moved", "-o", "out.csv")
    assert (tmp_path / "out.csv").read_text() == plain


def test_a_shard_needs_files_and_replaces_no_input(command, tmp_path):
    (tmp_path / "x.txt").write_text("1 3 2 5 4 1 7")
    line = ["series", "profile", "-m", 3, "--shard"]
    assert "--output" in command(*line, "0/2", "x.txt", status=2).stderr
    assert "from 0 to 1" in command(*line, "2/2", "x.txt", "-o", "p", status=2).stderr
    assert "standard input" in command(*line, "0/2", "-", "-o", "p", status=2).stderr
    assert "also an input" in command(*line, "0/2", "x.txt", "-o", "x.txt", status=2).stderr
    command(*line, "0/1", "x.txt", "-o", "p.csv")
    assert "also an input" in command("merge", "p.csv", "-o", "p.csv", status=2).stderr


@pytest.mark.parametrize(
    "options", [[], ["--sides", "--kernel", "cuda-fp32"], ["--against", "y.npy"]]
)
def test_the_shards_of_a_gpu_prepare_enough_of_the_series(
    command, tmp_path, tensor_kernel, options
):
    x = np.random.default_rng(0).standard_normal(150_000).cumsum()
    x[[100, 70_000]], x[30_000:31_000] = (1e12, np.nan), 0
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", x[:50_000:-1])
    line = ["series", "profile", "x.npy", "-m", 64, "--device", "cuda", *options]
    command("merge", *make_shards(command, line, 5), "-o", "merged.csv")
    assert (tmp_path / "merged.csv").read_text() == command(*line).stdout


def test_shards_of_version_1_still_merge(command):
    folder = Path(__file__).parent / "version_1"
    searches = sorted(folder.glob("*.expected.csv"))
    assert searches
    for expected in searches:
        parts = folder.glob(expected.name.replace("expected.csv", "*.part"))
        assert command("merge", *parts, "--inputs-in", folder).stdout == expected.read_text()


@pytest.mark.parametrize("mode", ["one-to-one", "pairs"])
def test_three_parties_can_be_sharded(command, tmp_path, mode):
    random = np.random.default_rng(0)
    people = random.integers(256, size=(90, 32), dtype=np.uint8)
    for name, count in zip("abc", (90, 3, 50), strict=True):
        np.save(tmp_path / name, random.permutation(people)[:count])
    line = ["records", "link", "a.npy", "b.npy", "c.npy", "-t", 0.62, "--mode", mode]
    plain = command(*line)
    assert len(plain.rows) > 50
    assert command("merge", *make_shards(command, line, 5)).stdout == plain.stdout


@pytest.mark.parametrize("option", [["--permutations", 5], ["--top", 3]])
def test_shards_must_agree_in_options_but_not_in_how_they_ran(command, option):
    genes = Path(__file__).parents[2] / "examples" / "genes"
    line = [
        "genes",
        "pairs",
        genes / "counts.csv",
        "--labels",
        genes / "samples.csv",
        "--label",
        "tissue",
    ]
    command(*line, "--shard", "0/2", "-o", "a", "--threads", 1, "--quiet")
    command(*line, "--shard", "1/2", "-o", "b", *option)
    assert "other" in command("merge", "a", "b", status=1).stderr
    command(*line, "--shard", "1/2", "-o", "b", "--device", "cpu", "--checkpoint", "saved")
    assert command("merge", "a", "b").stdout == command(*line).stdout
