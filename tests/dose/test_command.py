"""The `dose` commands."""

import math
import os
from pathlib import Path

import pytest
from pytest import approx

EXAMPLES = Path(__file__).parents[2] / "examples" / "dose"
EXPORT = "Dose [Gy],CTV [cc],Cord [cc]\n0,8,2\n30,8,0\n50,0,0\n"


def uniform_sdcp(gy, fractions=34, alpha=0.136, sf2=0.5197):
    """The closed form for a dose that leaves many clonogens alive."""
    beta = (-math.log(sf2) - 2 * alpha) / 4
    return (alpha * gy + beta * gy * gy / fractions) / math.log(1e9)


def column(done, name):
    return [float(row[name]) for row in done.rows]


@pytest.fixture
def cohort(write):
    """Case i gets 40 Gy from Base, and i Gy less from Low."""
    for case in range(1, 7):
        write(f"study/case_{case}_Base.csv", "40\n1\n")
        write(f"study/case_{case}_Low.csv", f"{40 - case}\n1\n")
    write("study/notes.md", "Not a histogram.")
    return "study"


def test_sdcp_prints_its_columns_and_its_parameters(command, write):
    done = command("dose", "sdcp", write("P1_Base.csv", "40\n1\n").name)
    assert done.stdout.startswith(
        "file,plan,structure,volume_cc,mean_gy,fractions,sdcp\nP1_Base.csv,Base,,,40.0,34.0,"
    )
    assert column(done, "sdcp") == approx([uniform_sdcp(40)], abs=1e-12)
    assert "alpha=0.136 sf2=0.5197 beta=0.0956" in done.stderr and "fractions=34 " in done.stderr


def test_every_model_flag_reaches_the_model(command):
    flags = "--alpha 0.2 --beta 0.02 --fractions 5 --num-mets 2.5 --frac-mets 0.4 --frac-clon 0.1"
    flags += " --min-detectable 20 --n-min 2 --n-max 4 --norm harmonic"
    done = command("dose", "sdcp", "-", *flags.split(), stdin="10\n1\n")
    terms = sum((1 - math.exp(-2.4)) ** n / n for n in (2, 3, 4))
    assert column(done, "sdcp") == approx([0.6 + 0.4 * terms / (137 / 60)], abs=1e-12)


def test_a_value_above_one_is_printed_with_a_warning(command):
    done = command("dose", "sdcp", "-", "--quiet", stdin="70\n1\n")
    assert column(done, "sdcp")[0] > 1.02
    assert done.stderr.startswith("warning") and "--norm harmonic" in done.stderr


def test_an_export_needs_its_fractions_wherever_they_matter(command, write):
    export = write("plan.csv", EXPORT)
    for arguments in ("sdcp", "metrics --metric EQD2:3", "sweep --vary sf2=0.5", "solve"):
        assert "--fractions" in command("dose", *arguments.split(), export, status=2).stderr
    done = command("dose", "metrics", export, "--metric", "D50", "--metric", "V40Gy_cc")
    assert [list(row.values())[2:] for row in done.rows] == [
        ["CTV", "40.0", "4.0"],
        ["Cord", "15.0", "0.0"],
    ]


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("sdcp - --alpha -1", "alpha must be"),
        ("sdcp - --sf2 0.9", "beta negative"),
        ("sdcp - --prescription -5", "prescription must be"),
        ("sdcp", "name a file"),
        ("metrics - --metric V20", "V20Gy"),
        ("sweep - --vary gamma=1", "unknown parameter"),
        ("solve", "--target"),
        ("solve --for sf2 --target 0.9", "--dose"),
    ],
)
def test_bad_usage_is_explained(command, arguments, cause):
    assert cause in command("dose", *arguments.split(), stdin="40\n1\n", status=2).stderr


def test_a_bad_file_is_named_and_skipped_only_on_request(command, cohort, write):
    write("study/case_7_Low.csv", "40\n-1\n")
    done = command("dose", "sdcp", cohort, status=1)
    assert "case_7_Low.csv" in done.stderr and "--skip-bad" in done.stderr and not done.stdout
    done = command("dose", "sdcp", cohort, "--skip-bad", "--quiet")
    assert "case_7_Low.csv" in done.stderr and len(done.rows) == 12


def test_the_output_never_replaces_a_file_of_the_cohort(command, cohort):
    assert (
        "also an input"
        in command("dose", "sdcp", cohort, "-o", "study/case_1_Low.csv", status=2).stderr
    )


def test_a_cohort_table_gives_each_row_its_settings(command, write):
    write("data/secret.csv", EXPORT)
    table = "Case;Plan;File;Structure;Fractions;Prescription\n"
    table += "A;x;secret.csv;CTV;20;40\nB;x;secret.csv;;;\n"
    flags = ["--cohort", write("data/cohort.csv", table), "--structure", "Cord", "--fractions", 10]
    done = command("dose", "sdcp", *flags)
    assert done.stdout.startswith("case,plan,structure,") and "secret" not in done.stdout
    assert column(done, "sdcp") == approx([uniform_sdcp(40, 20), uniform_sdcp(15, 10)], abs=1e-12)
    done = command("dose", "metrics", *flags, "--prescription", 15, "--metric", "V100%")
    assert column(done, "V100%") == [50, 50]


def test_a_cohort_table_picks_one_of_a_files_plans(command, write):
    write("both.csv", "plan,dose,volume\nx,10,1\ny,20,1\n")
    table = write("cohort.csv", "case,plan,file\nA,y,both.csv\n")
    assert column(command("dose", "metrics", "--cohort", table), "mean") == [20]
    table = write("cohort.csv", "case,plan,file\nA,z,both.csv\n")
    assert (
        "the plans are 'x', 'y'" in command("dose", "metrics", "--cohort", table, status=1).stderr
    )


def test_compare_pairs_files_by_their_names(command, cohort, write):
    write("study/lonely_Low.csv", "1\n1\n")
    done = command(
        "dose", "compare", cohort, "--baseline", "Base", "--metric", "mean", "--metric", "sdcp"
    )
    assert done.stdout.startswith(
        "plan,metric,n,mean_difference,low,high,p,p_holm\nLow,mean,6,-3.5,"
    )
    assert column(done, "p") == [1 / 32] * 2 and column(done, "p_holm") == [1 / 16] * 2
    assert "lonely" in done.stderr


def test_file_names_outrank_the_plan_names_inside_if_they_hold_the_baseline(command, write):
    files = [
        write(f"A_{name}.csv", f"plan,dose,volume\nHN{gy},{gy},1\n")
        for name, gy in (("x", 10), ("y", 12))
    ]
    done = command("dose", "compare", *files, "--baseline", "x", "--metric", "mean")
    assert done.stdout.endswith("\ny,mean,1,2.0,,,1.0,1.0\n")


def test_sweep_gives_plans_and_differences_or_each_value(command, cohort):
    flags = ["dose", "sweep", "--cohort", cohort, "--vary", "sf2=0.5:0.54:3"]
    base = [uniform_sdcp(40, sf2=sf2) for sf2 in (0.5, 0.52, 0.54)]
    done = command(*flags, "--baseline", "Base", "--level", 0.5)
    assert [(row["plan"], row["minus"]) for row in done.rows] == [
        ("Base", ""),
        ("Low", ""),
        ("Low", "Base"),
    ]
    assert column(done, "low")[0] == approx((base[1] + base[2]) / 2, abs=1e-12)
    assert "sf2" not in done.stderr and "alpha=0.136" in done.stderr
    done = command(*flags, "--by", "histogram", "--each")
    assert list(done.rows[12].items())[:3] == [("draw", "1"), ("sf2", "0.52"), ("case", "case_1")]
    assert column(done, "sdcp")[::12] == approx(base, abs=1e-12)


def test_a_sweep_shows_its_progress_on_a_terminal(start, monkeypatch):
    pty = pytest.importorskip("pty")
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    flags = ["--vary", "sf2=normal:0.52:0.02", "--draws", 1_000_000]
    start("dose", "sweep", EXAMPLES / "cohort", *flags, stderr=terminal)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        text = b""
        while b" left" not in text:
            text += shown.read(4096)
    assert b"%" in text


def test_solve_finds_the_dose_or_the_sf2(command, write):
    def solve(arguments, name):
        return column(command("dose", "solve", *arguments.split()), name)

    assert solve(f"--target {uniform_sdcp(40, 20)} --fractions 20", "dose_gy") == approx([40])
    assert solve(f"--target {uniform_sdcp(40, 20)} --fraction-dose 2", "fractions") == approx([20])
    target = uniform_sdcp(40, 20, sf2=0.6)
    assert solve(f"--for sf2 --target {target} --dose 40 --fraction-dose 2", "sf2") == approx([0.6])
    write("a.csv", "40\n1\n")
    assert solve(f"a.csv --for sf2 --target {target} --fractions 20", "sf2") == approx([0.6])
    assert solve("a.csv", "dose_gy") == approx([40])
    assert "runs from" in command("dose", "solve", "--target", 1.5, status=1).stderr


def test_compat_leaves_out_the_first_term(command, write):
    files = write("b.csv", "20,\n1,\n"), write("a.csv", "0\n1\n")
    value = uniform_sdcp(20) - (1 - 1e9 ** -uniform_sdcp(20)) / math.log(1e9)
    assert command("compat", "sdcp", *files).stdout == f"Results: [ {value:e} {0:e} ]\n"
    assert "missing.csv" in command("compat", "sdcp", "missing.csv", status=1).stderr
