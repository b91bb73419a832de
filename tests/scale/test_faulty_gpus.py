"""GPUs that are full, refuse the code or fail, and drivers that do not fit, with a mock driver."""

import pickle
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import finecomb

# The first call opens the GPU, after which `auto` takes it even for a short job.
WITH_AN_OPEN_GPU = """
import pickle, sys, warnings
call = pickle.load(sys.stdin.buffer)
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    try:
        call(device="cuda")
        sys.exit("a GPU that was asked for by name must not be left out")
    except (RuntimeError, ValueError, MemoryError):
        found = call(threads=1)
messages = [str(it.message) for it in caught if "GPU" in str(it.message)]
pickle.dump((found.to_pandas(), found.kernel, messages), sys.stdout.buffer)
"""

FAULTS = {
    "full": ({"MOCK_FREE": "100000", "MOCK_ALLOCATE": "2"}, ("memory", "is free")),
    "filled meanwhile": ({"MOCK_ALLOCATE": "2"}, ("out of memory",)),
    "refused code": ({"MOCK_LOAD": "200"}, ("for CUDA 12.8, refuses the code of NVRTC",)),
    "failed launch": ({}, ("launch failure",)),
}


@pytest.fixture(scope="module")
def libraries(skip, tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        skip("the mock driver needs Linux and a C compiler")
    folder, source = tmp_path_factory.mktemp("driver"), Path(__file__).with_name("mock_driver.c")
    for name, kind in ("libcuda.so.1", "DRIVER"), ("libcuda.so", "STUB"), ("nvrtc.so", "NVRTC"):
        line = ["cc", "-shared", "-fPIC", f"-D{kind}", "-o", folder / name, source]
        subprocess.run(line, check=True)
    return folder


@pytest.fixture(autouse=True)
def mock_driver(libraries, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libraries))


@pytest.fixture(params=FAULTS)
def goes_on(request, monkeypatch):
    """Checks that a call gives one warning and the CPU's result, whatever the fault."""
    settings, causes = FAULTS[request.param]
    for name, value in settings.items():
        monkeypatch.setenv(name, value)

    def check(call):
        line = [sys.executable, "-c", WITH_AN_OPEN_GPU]
        printed = subprocess.check_output(line, input=pickle.dumps(call))
        (table, kernel, (message,)), plain = pickle.loads(printed), call(device="cpu")
        assert message.startswith("a GPU is left out") and any(it in message for it in causes)
        assert table.equals(plain.to_pandas())
        assert kernel.endswith(plain.kernel)

    return check


def test_auto_goes_on_without_a_faulty_gpu(search, goes_on):
    goes_on(search(size=10).call)


def test_anomalies_go_on_without_a_faulty_gpu(goes_on):
    x = np.random.default_rng(0).standard_normal(40_000)
    x[9000:9100] += 9
    goes_on(partial(finecomb.series.anomalies, x))


def test_snippets_go_on_without_a_faulty_gpu(goes_on):
    x = np.random.default_rng(0).standard_normal(4000).cumsum()
    goes_on(partial(finecomb.series.snippets, x, 32))


def test_a_batch_goes_on_without_a_faulty_gpu(goes_on):
    x = np.random.default_rng(0).standard_normal(30_000).cumsum()
    goes_on(partial(finecomb.series.profile, x, 32))


def test_a_stub_does_not_hide_the_driver(command):
    listing = command("devices").stdout
    assert "Mock, sm_80" in listing and "driver: for CUDA 12.8" in listing


def test_a_stub_alone_is_no_gpu(command, monkeypatch):
    monkeypatch.setenv("MOCK_INIT", "34")
    assert "no GPU was found" in command("devices").stdout


def test_an_old_driver_gets_its_remedy(command, monkeypatch):
    monkeypatch.setenv("MOCK_VERSION", "11080")
    assert "for CUDA 11.8, and finecomb needs 12.0; update it" in command("devices").stdout


def test_a_compiler_must_suit_the_driver(command, libraries, monkeypatch):
    monkeypatch.setenv("FINECOMB_NVRTC", str(libraries / "nvrtc.so"))
    assert "NVRTC 13.0 is too new for the NVIDIA driver" in command("devices").stdout
    monkeypatch.setenv("MOCK_VERSION", "13000")
    assert "compiler: NVRTC 13.0" in command("devices").stdout


def test_selftest_fails_on_a_faulty_gpu(command):
    done = command("selftest", "--device", "cuda", status=1)
    assert all("FAILED" in line for line in done.stdout.splitlines()) and "failed" in done.stderr
