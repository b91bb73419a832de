"""OpenCL, mixed devices, little device memory, timings, and compat mp-host."""

import re

import numpy as np
import pytest

import finecomb


def test_opencl_alone_or_beside_the_cpu_gives_the_same_bytes(command, search, opencl):
    line = search().line
    if not search().has_opencl:
        assert "no kernel for OpenCL" in command(*line, "--device", opencl, status=2).stderr
        return
    plain = command(*line, "--device", "cpu").stdout
    for device in opencl, f"{opencl},0+cpu":
        assert command(*line, "--device", device).stdout == plain
    assert search().call(device=opencl).kernel == "opencl"


@pytest.mark.parametrize("noise", [1e-3, 0.02, 0.04, 0.1])
def test_each_opencl_precision_gives_the_same_bytes_however_close_the_matches(opencl, noise):
    x = np.sin(0.3 * np.arange(30_000)) + noise * np.random.default_rng(0).standard_normal(30_000)
    expected = finecomb.series.profile(x, 24, device="cpu").to_pandas()
    for kernel in "opencl", "opencl-fp32", "opencl-fp64":
        found = finecomb.series.profile(x, 24, device=opencl, kernel=kernel)
        assert found.kernel == kernel
        assert found.to_pandas().equals(expected)


@pytest.mark.parametrize("device", ["opencl:0", "cuda:0"])
@pytest.mark.parametrize("options", [{}, {"sides": True}, {"normalize": False, "k": 2}, None])
def test_a_series_larger_than_the_device_goes_through_in_parts(
    command, opencl, monkeypatch, device, options
):
    if device not in command("devices").stdout:
        pytest.skip("there is no CUDA GPU")
    x = np.random.default_rng(0).standard_normal(12_000).cumsum()
    x[[100, 4000]], x[5000:8000] = 1e12, np.resize(x[10:47], 3000)
    options = {"against": x[:2500:-1]} if options is None else options
    expected = finecomb.series.profile(x, 20, device="cpu", **options).to_pandas()
    monkeypatch.setenv("FINECOMB_DEVICE_MB", "1.5")
    assert finecomb.series.profile(x, 20, device=device, **options).to_pandas().equals(expected)
    monkeypatch.setenv("FINECOMB_DEVICE_MB", "0.1")
    with pytest.raises(finecomb.LimitError, match="too little free memory"):
        finecomb.series.profile(x, 20, device=device, **options)


@pytest.mark.parametrize("options", [{}, {"sides": True}, None])
def test_the_tensor_bound_goes_through_a_large_series_in_parts(tensor_kernel, monkeypatch, options):
    x = np.random.default_rng(0).standard_normal(400_000).cumsum()
    options = {"against": x[:90_000:-1]} if options is None else options
    expected = finecomb.series.profile(x, 64, kernel="cuda-fp64", **options).to_pandas()
    monkeypatch.setenv("FINECOMB_DEVICE_MB", "50")
    found = finecomb.series.profile(x, 64, kernel=tensor_kernel, **options)
    assert found.kernel == tensor_kernel
    assert found.to_pandas().equals(expected)


@pytest.mark.parametrize("options", [{}, {"k": 3, "sides": True}, {"normalize": False}, None])
def test_the_recurrence_skips_only_rows_that_are_left_out(command, options):
    if "cuda:0" not in command("devices").stdout:
        pytest.skip("there is no CUDA GPU")
    random = np.random.default_rng(0)
    x = random.standard_normal(200_000).cumsum()
    # Gaps and flat stretches, from too short to be skipped to longer than a warp's rows.
    for start in random.integers(len(x), size=300):
        x[start : start + int(2 ** random.uniform(0, 12))] = random.choice([np.nan, 3.0])
    options = {"against": x[:90_000:-1]} if options is None else options
    with pytest.warns(finecomb.FinecombWarning, match="touch a gap"):
        expected = finecomb.series.profile(x, 50, device="cpu", **options).to_pandas()
        for kernel in "cuda-fp32", "cuda-fp64":
            found = finecomb.series.profile(x, 50, kernel=kernel, **options)
            assert found.to_pandas().equals(expected)


@pytest.mark.parametrize("device", ["opencl:0", "cuda:0"])
def test_records_larger_than_the_device_go_through_in_parts(command, opencl, monkeypatch, device):
    if device not in command("devices").stdout:
        pytest.skip("there is no CUDA GPU")
    a, b = np.random.default_rng(0).integers(256, size=(2, 3000, 128), dtype=np.uint8)
    b[::2, :100] = a[1::2, :100]
    expected = finecomb.records.link(a, b, 0.8, device="cpu").to_pandas()
    monkeypatch.setenv("FINECOMB_DEVICE_MB", "0.8")
    assert len(expected) == 1500
    assert finecomb.records.link(a, b, 0.8, device=device).to_pandas().equals(expected)


def test_timings_name_each_stage(command, search):
    stages = re.findall(
        r"^time: (.+?) +[\d.]+ s$", command(*search().line, "--timings").stderr, re.M
    )
    expected = {"read", "open devices", "prepare", "load devices", "search", "merge", "finish"}
    assert set(stages) == expected | {"output", "total"}


@pytest.fixture
def host(command, tmp_path):
    """Runs mp-host on a series, and checks its two files."""
    x = np.random.default_rng(1).random(700)
    x.astype("<f8").tofile(tmp_path / "in.tsb")
    expected = finecomb.series.profile(x, 32, exclusion=7)

    def run(*args):
        done = command("compat", "mp-host", "-i", "in.tsb", "-o", "out.v1", *args)
        assert (tmp_path / "out.v1.mpb").read_bytes() == expected.distance.astype("<f8").tobytes()
        assert (tmp_path / "out.v1.mpib").read_bytes() == expected.neighbor.astype("<i4").tobytes()
        return done

    return run


def test_mp_host_writes_the_originals_files(command, host, tmp_path):
    assert "time: search" in host("--verbose").stderr
    assert finecomb.__version__ in command("compat", "mp-host", "-v").stdout
    assert "--output" in command("compat", "mp-host", "-i", "in.tsb", status=2).stderr
    (tmp_path / "odd.tsb").write_bytes(bytes(801))
    assert "801 bytes" in command("compat", "mp-host", "-i", "odd.tsb", "-o", "o", status=1).stderr


def test_mp_host_loads_a_prebuilt_binary_unless_it_is_damaged(command, host, opencl, tmp_path):
    command("compat", "mp-host", "--save-binary", "kernel.bin")
    assert "kernel opencl" in host("-b", "kernel.bin").stderr
    whole = (tmp_path / "kernel.bin").read_bytes()
    for content, message in (
        (whole[: len(whole) // 2], "cut short"),
        (b"xclbin2\0", "not a program"),
    ):
        (tmp_path / "bad.bin").write_bytes(content)
        line = ["compat", "mp-host", "-b", "bad.bin", "-i", "in.tsb", "-o", "none"]
        assert message in command(*line, status=1).stderr
        assert not (tmp_path / "none.mpb").exists()
