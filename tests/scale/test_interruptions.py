"""A signal at any moment ends each long command, and leaves its outputs whole or absent."""

import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")

EXAMPLES = Path(__file__).parents[2] / "examples"
SIGNALS = 20

# It says when Python has started, so that the signals fall within the command.
ANNOUNCED = """
import sys
from finecomb.__main__ import main
print(flush=True)
sys.exit(main())
"""

SERIES = "in/x.npy -m 32"
GENES = "in/genes/counts.csv --labels in/genes/samples.csv --label tissue"
PEOPLE = "in/records/clinic.csv --schema in/records/schema.json"
OUTCOMES = "in/cases --outcomes in/outcomes.csv --outcome event"
LINES = [
    f"series profile {SERIES} --report out.html",
    "series profile in/wide.csv -m 16 --column a --column b",
    "series profile in/long.csv -m 16 --by sensor",
    f"series motifs {SERIES}",
    f"series discords {SERIES}",
    "series lengths in/x.npy -m 16:32:4",
    "series anomalies in/x.npy",
    f"series segment {SERIES}",
    f"series chains {SERIES}",
    "series snippets in/wide.csv -m 16 --column a",
    "series consensus in/long.csv -m 16 --by sensor",
    f"series mpdist in/x.npy {SERIES}",
    f"series search {SERIES} --at 5",
    f"series stream {SERIES} --history 1000",
    "merge in/0.part in/1.part --inputs-in .",
    f"records encode {PEOPLE} --secret-file in/records/secret.txt --map map.csv",
    "records link in/a.npy in/a.npy -t 0.6",
    "records dedupe in/a.npy -t 0.6",
    "records thresholds in/a.npy in/a.npy",
    f"genes pairs {GENES} --permutations 200",
    f"genes triplets {GENES}",
    f"genes train {GENES}",
    f"genes validate {GENES}",
    "dose sweep in/dose/cohort --baseline Standard --vary sf2=normal:0.52:0.02 --draws 300",
    f"dose fit {OUTCOMES} --model lkb",
    f"dose scan {OUTCOMES}",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("long") / "in", np.random.default_rng(0)
    (folder / "cases").mkdir(parents=True)
    for domain in "genes", "records", "dose":
        (folder / domain).symlink_to(EXAMPLES / domain)
    x = chance.standard_normal(6000).cumsum()
    np.save(folder / "x.npy", x)
    np.save(folder / "a.npy", chance.integers(256, size=(2000, 128), dtype=np.uint8))
    pd.DataFrame({"a": x[:1500], "b": x[-1500:]}).to_csv(folder / "wide.csv", index=False)
    pd.DataFrame({"sensor": np.repeat([*"abcd"], 1500), "x": x}).to_csv(
        folder / "long.csv", index=False
    )
    doses, highest = np.linspace(0, 80, 81), chance.uniform(20, 70, 30)
    for case, dose in enumerate(highest):
        curve = {"Dose [Gy]": doses, "Lung [%]": np.clip(100 - 100 * doses / dose, 0, 100)}
        pd.DataFrame(curve).to_csv(folder / f"cases/case{case}_plan.csv", index=False)
    events = {
        "case": [f"case{it}" for it in range(30)],
        "event": highest > chance.normal(45, 15, 30),
    }
    pd.DataFrame(events).astype({"event": int}).to_csv(folder / "outcomes.csv", index=False)
    for index in 0, 1:
        line = f"series profile {SERIES} --shard {index}/2 -o in/{index}.part".split()
        subprocess.run([sys.executable, "-m", "finecomb", *line], cwd=folder.parent, check=True)
    return folder


def name_of(line):
    return "-".join(word for word in line.split()[:2] if "/" not in word)


@pytest.mark.parametrize("line", LINES, ids=name_of)
def test_twenty_signals_leave_no_stray_or_partial_file(inputs, tmp_path, line):
    (tmp_path / "in").symlink_to(inputs)
    (tmp_path / "temporary").mkdir()
    output = "out.json" if name_of(line) in ("genes-train", "records-encode") else "out.csv"

    def run(sent=None, after=0):
        """The exit status, the seconds that the command took, and the files that it has left."""
        with subprocess.Popen(
            [sys.executable, "-c", ANNOUNCED, *line.split(), "-o", output],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(tmp_path / "temporary")},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            process.stdout.readline()
            began = time.perf_counter()
            if sent:
                time.sleep(after)
                process.send_signal(sent)
            said = process.communicate()[1].decode()
        assert "panicked" not in said and "error:" not in said, said
        assert not list((tmp_path / "temporary").iterdir())
        files = {it.name: it.read_bytes() for it in tmp_path.iterdir() if it.is_file()}
        for name in files:
            (tmp_path / name).unlink()
        return process.returncode, time.perf_counter() - began, files

    status, seconds, whole = run()
    assert status == 0
    chance = random.Random(0)
    for number in range(SIGNALS):
        sent = [signal.SIGTERM, signal.SIGINT][number % 2]
        status, _, files = run(sent, chance.uniform(0, seconds))
        # Before the command has begun and after it has ended, a signal has its usual effect.
        assert status in (0, 128 + sent, -sent)
        assert files.keys() <= whole.keys() and (status != 0 or files.keys() == whole.keys())
        if output in files:
            assert files[output] == whole[output]
