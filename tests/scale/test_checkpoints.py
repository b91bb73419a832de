"""--checkpoint."""

import random
import re
import signal
import time

import numpy as np
import pytest

import finecomb

OFTEN = ["--checkpoint", "saved", "--checkpoint-every", 0.01]
KILLS = 20


@pytest.fixture
def kill_and_resume(command, start, tmp_path):
    """Kills a command soon after each of its checkpoints, and then lets it finish."""

    def run(*line):
        file, chance, shares = tmp_path / "saved/checkpoint", random.Random(0), []

        def saved_at():
            return file.stat().st_mtime_ns if file.exists() else None

        for _ in range(KILLS):
            before, process = saved_at(), start(*line, "-o", "out.csv")
            while process.poll() is None and before == saved_at():
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.02))
            process.kill()
            shares += map(float, re.findall(rb"has ([\d.]+)% of", process.communicate()[1]))
            if process.returncode == 0:
                break
        assert shares == sorted(shares) and any(0 < share < 100 for share in shares)
        finished = command(*line)
        assert {path.name for path in file.parent.iterdir()} <= {"checkpoint", "checkpoint.new"}
        return finished.stdout

    return run


def test_a_run_killed_again_and_again_gives_the_bytes_of_a_plain_run(
    command, search, kill_and_resume
):
    line = [*search(size=12).line, "--device", "cpu", "--threads", 1]
    assert kill_and_resume(*line, *OFTEN) == command(*line).stdout


@pytest.mark.parametrize("device", ["cpu", "opencl"])
def test_a_signal_saves_the_finished_work(command, search, start, tmp_path, request, device):
    if device == "opencl":
        device = request.getfixturevalue("opencl") if search().has_opencl else "cpu+cpu"
    line = search(size=12 if "cpu" in device else 6).line
    saving = [*line, "--device", device, "--threads", 1, "--checkpoint", "saved"]
    chance, folder, saves = random.Random(0), tmp_path / "saved", 0
    for number in range(KILLS):
        process = start(*saving, "-o", "out.csv")
        while process.poll() is None and not (folder / "checkpoint.lock").exists():
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.01 * 1.5**number))
        sent = [signal.SIGTERM, signal.SIGINT][number % 2]
        process.send_signal(sent)
        # A signal may also arrive while Python is ending.
        if process.wait() != 128 + sent:
            assert process.returncode in (0, -sent)
            break
        saves += (folder / "checkpoint").exists()
        (folder / "checkpoint.lock").unlink(missing_ok=True)
        assert not [*tmp_path.glob(".finecomb-*"), *folder.glob("*.new")]
    assert saves > 0
    assert command(*saving).stdout == command(*line).stdout
    assert {path.name for path in folder.iterdir()} <= {"checkpoint"}


@pytest.mark.parametrize("kernel", ["cuda-mma", "cuda-fp32"])
def test_a_signal_saves_the_work_of_a_gpu(command, start, tmp_path, tensor_kernel, kernel):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).standard_normal(5_000_000))
    line = ["series", "profile", "x.npy", "-m", 64]
    saving = [*line, "--kernel", kernel, "--checkpoint", "saved", "--checkpoint-every", 3]
    process = start(*saving, "-o", "none.npz")
    while process.poll() is None and not (tmp_path / "saved/checkpoint.lock").exists():
        time.sleep(0.001)
    time.sleep(1.5)
    process.terminate()
    assert process.wait() == 143
    resumed = command(*saving, "-o", "resumed.npz").stderr
    assert float(re.search(r"has ([\d.]+)% of", resumed)[1]) > 0
    command(*line, "-o", "plain.npz")
    ours, plain = (np.load(tmp_path / name) for name in ("resumed.npz", "plain.npz"))
    assert all(np.array_equal(ours[name], plain[name]) for name in ("distance", "neighbor"))


def test_two_searches_cannot_share_a_checkpoint(command, start, tmp_path):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).standard_normal(3_000_000))
    np.save(tmp_path / "y.npy", np.random.default_rng(0).standard_normal(300))
    flags = ["-m", 8, "--device", "cpu", "--threads", 1, *OFTEN]
    first = start("series", "profile", "x.npy", *flags)
    while first.poll() is None and not (tmp_path / "saved/checkpoint").exists():
        time.sleep(0.01)
    assert "in use" in command("series", "profile", "y.npy", *flags, status=1).stderr
    first.kill()
    first.wait()
    assert "other input" in command("series", "profile", "y.npy", *flags, status=1).stderr


def test_a_tensor_scan_that_is_larger_than_its_device_is_killed_and_resumed(
    command, tensor_kernel, kill_and_resume, monkeypatch, tmp_path
):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).standard_normal(500_000).cumsum())
    line = ["series", "profile", "x.npy", "-m", 64, "--kernel", tensor_kernel]
    plain = command(*line).stdout
    monkeypatch.setenv("FINECOMB_DEVICE_MB", "50")
    assert kill_and_resume(*line, *OFTEN) == plain


def test_a_tensor_scan_that_gives_way_leaves_its_part_to_the_recurrence(
    tensor_kernel, monkeypatch, tmp_path
):
    x = np.random.default_rng(0).standard_normal(30_000).cumsum()
    monkeypatch.setenv("FINECOMB_DEVICE_MB", "10")
    found = finecomb.series.profile(x, 64, kernel=tensor_kernel, checkpoint=tmp_path)
    assert found.kernel == "cuda-fp32"
    assert found.to_pandas().equals(finecomb.series.profile(x, 64, device="cpu").to_pandas())


def test_a_damaged_or_foreign_checkpoint_is_refused_and_kept(command, search, tmp_path):
    always = ["--checkpoint", "saved", "--checkpoint-every", 0]
    command(*search().line, *always)
    file = tmp_path / "saved/checkpoint"
    whole = file.read_bytes()
    refusal = command(*search(seed=1).line, *always, status=1).stderr
    assert "saved/checkpoint was made from other input" in refusal
    assert file.read_bytes() == whole
    file.write_bytes(whole[: len(whole) // 2])
    assert "saved/checkpoint is damaged" in command(*search().line, *always, status=1).stderr


def test_a_full_disk_is_an_error_that_keeps_the_earlier_checkpoint(command, search, tmp_path):
    line = [*search().line, "--checkpoint", "saved", "--checkpoint-every", 0]
    plain = command(*line).stdout
    (tmp_path / "saved/checkpoint.new").symlink_to("/dev/full")
    assert "cannot write the checkpoint: No space" in command(*line, status=1).stderr
    resumed = command(*line)
    assert "resuming" in resumed.stderr and resumed.stdout == plain


def test_shards_share_a_folder_of_checkpoints(command, search):
    line = search().line
    for index in 0, 1, 0:
        sharded = [*line, "--shard", f"{index}/2", "-o", f"part{index}"]
        last = command(*sharded, "--checkpoint", "saved", "--checkpoint-every", 0)
    assert "resuming from saved/checkpoint-0-of-2, which has 100.0%" in last.stderr
    assert command("merge", "part0", "part1").stdout == command(*line).stdout


def test_python_resumes_what_the_command_saved(command, search, tmp_path, caplog):
    job = search()
    command(*job.line, "--checkpoint", "saved", "--checkpoint-every", 0)
    with caplog.at_level("INFO", "finecomb"):
        resumed = job.call(checkpoint=tmp_path / "saved")
    assert "resuming" in caplog.text
    assert resumed.to_pandas().equals(job.call().to_pandas())
