"""The tables that users write or send back, with the slips of typists and spreadsheets."""

from pathlib import Path

import pytest

PLAN = Path(__file__).parents[2] / "examples/dose/plan.csv"


def signature(tmp_path, *classes):
    rows = "".join(f"g{at},h{at},{name}\n" for at, name in enumerate(classes))
    (tmp_path / "pairs.csv").write_text("gene1,gene2,class\n" + rows, encoding="utf-8")
    return "genes", "import", "pairs.csv", "-o", "model.json"


def test_a_signatures_classes_ignore_letter_case(command, tmp_path):
    plain = command(*signature(tmp_path, "ill", "well", "ill", "ill"))
    assert command(*signature(tmp_path, "ILL", "well", "ill", "ill")).stdout == plain.stdout


@pytest.mark.parametrize("slip", ["ill.", "\uff49\uff4c\uff4c"])
def test_classes_that_look_alike_draw_a_warning(command, tmp_path, slip):
    said = command(*signature(tmp_path, slip, "well", "ill"), "--quiet").stderr
    assert "taken for two classes" in said
    assert command(*signature(tmp_path, "ER+", "ER-"), "--quiet").stderr == ""


def test_a_limit_may_have_an_exponent(command, tmp_path):
    rows = "structure,metric,limit,acceptable\nCTV,D95,>= 5.5e1 Gy,4.5E+01\n"
    (tmp_path / "protocol.csv").write_text(rows)
    (row,) = command("dose", "check", PLAN, "--protocol", "protocol.csv").rows
    assert row["verdict"] == "acceptable"


def test_a_result_comes_back_with_decimal_commas_and_points_after_whole_numbers(command, tmp_path):
    (tmp_path / "links.csv").write_text("a;b;dice\n0.0;7.0;0,95\n")
    (tmp_path / "map.csv").write_text("record,row,id\n0.0,3.0,007\n")
    (row,) = command("records", "resolve", "links.csv", "--map", "map.csv", "--side", "a").rows
    assert row == {"a": "0", "b": "7", "dice": "0.95", "a_row": "3", "a_id": "007"}


def test_a_spreadsheets_numbers_for_dates_draw_a_warning(command, tmp_path):
    rows = "".join(f"name{at},{20_000 + 397 * at},{30_000 + 91 * at}\n" for at in range(30))
    (tmp_path / "people.csv").write_text("surname,date_of_birth,zip\n" + rows)
    said = command("records", "schema", "people.csv", "-o", "schema.json").stderr
    assert (
        "'date_of_birth' seems to hold a spreadsheet's numbers" in said
        and "'zip' seems" not in said
    )
