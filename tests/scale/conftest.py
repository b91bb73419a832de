"""One input for each search, as a command line and as a Python call."""

import warnings
from functools import partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import finecomb


def series(folder, size, seed):
    x = np.random.default_rng(seed).standard_normal(3000 * size).cumsum()
    x[[100, 2000]], x[500:700] = (1e12, np.nan), 0
    np.save(folder / "input.npy", x)
    line = ["series", "profile", "input.npy", "-m", 128, "-k", 2, "--sides"]
    return line, partial(finecomb.series.profile, x, 128, k=2, sides=True)


def columns(folder, size, seed):
    x = np.random.default_rng(seed).standard_normal((1000 * size, 2)).cumsum(axis=0)
    x[100, 0], x[500:700, 1] = np.nan, 0
    np.save(folder / "input.npy", x)
    line = ["series", "profile", "input.npy", "-m", 32, "--column", 0, "--column", 1]
    return line, partial(finecomb.series.multi_profile, x, 32)


def genes(folder, size, seed):
    count = int(100 * size**1.3)
    X = np.random.default_rng(seed).poisson(4, (40, count))
    y = ["case", "control"] * 20
    matrix = pd.DataFrame(X.T, index=[f"g{gene}" for gene in range(count)]).add_prefix("s")
    matrix.to_csv(folder / "input.csv")
    pd.DataFrame({"sample": matrix.columns, "label": y}).to_csv(folder / "labels.csv", index=False)
    line = ["genes", "triplets", "input.csv", "--labels", "labels.csv", "--top", 30]
    return line, partial(finecomb.genes.triplets, X, y, 30)


@pytest.fixture(autouse=True)
def gaps_and_ties_are_meant():
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* touch a gap|a tie decided")
        yield


def records(folder, size, seed):
    """So low a threshold makes one-to-one links scan again after the main search."""
    random = np.random.default_rng(seed)
    a, b = (random.integers(256, size=(count * size, 128), dtype=np.uint8) for count in (700, 600))
    b[:200] = a[100:300] ^ (random.random((200, 128)) < 0.3)
    np.save(folder / "a.npy", a)
    np.save(folder / "b.npy", b)
    line = ["records", "link", "a.npy", "b.npy", "-t", 0.5]
    return line, partial(finecomb.records.link, a, b, 0.5)


@pytest.fixture(params=[series, columns, records, genes])
def search(request, tmp_path):
    """Writes an input to `tmp_path`. `size` makes it longer, and `seed` different."""

    def prepare(size=1, seed=0):
        line, call = request.param(tmp_path, size, seed)
        return SimpleNamespace(line=line, call=call, has_opencl=request.param is not columns)

    return prepare


@pytest.fixture
def opencl(command, skip):
    """The name of an OpenCL device."""
    if "opencl:0" not in command("devices").stdout:
        skip("there is no OpenCL device (PoCL is one)")
    return "opencl:0"


@pytest.fixture
def tensor_kernel(command):
    """The name of a kernel of the profile that runs on tensor cores."""
    if "cuda-mma" not in command("devices").stdout:
        pytest.skip("there is no CUDA GPU with tensor cores")
    return "cuda-mma"
