"""One input for each search, as a command line and as a Python call."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import finecomb


def series(folder, size, seed):
    x = np.random.default_rng(seed).standard_normal(3000 * size).cumsum()
    x[[100, 2000]], x[500:700] = (1e12, np.nan), 0
    np.save(folder / "input.npy", x)
    line = ["series", "profile", "input.npy", "-m", 128, "-k", 2, "--sides"]
    return line, partial(finecomb.series.profile, x, 128, k=2, sides=True)


@pytest.fixture(params=[series])
def search(request, tmp_path):
    """Writes an input to `tmp_path`. `size` makes it longer, and `seed` different."""

    def prepare(size=1, seed=0):
        line, call = request.param(tmp_path, size, seed)
        return SimpleNamespace(line=line, call=call)

    return prepare


@pytest.fixture
def opencl(command, skip):
    """The name of an OpenCL device."""
    if "opencl:0" not in command("devices").stdout:
        skip("there is no OpenCL device (PoCL is one)")
    return "opencl:0"
