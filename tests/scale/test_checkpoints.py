"""--checkpoint."""

import random
import re
import time

OFTEN = ["--checkpoint", "saved", "--checkpoint-every", 0.01]
KILLS = 20


def test_a_run_killed_again_and_again_gives_the_bytes_of_a_plain_run(
    command, start, search, tmp_path
):
    line = [*search(size=12).line, "--device", "cpu", "--threads", 1]
    plain, file, chance = command(*line).stdout, tmp_path / "saved/checkpoint", random.Random(0)
    shares = []
    for _ in range(KILLS):
        before = file.stat().st_mtime_ns if file.exists() else None
        process = start(*line, *OFTEN, "-o", "out.csv")
        while process.poll() is None and before == (
            file.stat().st_mtime_ns if file.exists() else None
        ):
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.02))
        process.kill()
        shares += map(float, re.findall(rb"has ([\d.]+)% of", process.communicate()[1]))
        if process.returncode == 0:
            break
    assert shares == sorted(shares) and any(0 < share < 100 for share in shares)
    assert command(*line, *OFTEN).stdout == plain
    assert {path.name for path in file.parent.iterdir()} <= {"checkpoint", "checkpoint.new"}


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
