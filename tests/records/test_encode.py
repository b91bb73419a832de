import csv
import json
import os
import shutil
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from finecomb import FinecombWarning, records

SECRET = "an example secret, which protects nothing"
BIGRAMS = {"type": "ngram", "n": 2}


def schema_of(format=None, config=None, comparison=BIGRAMS, **hashing):
    hashing = {"comparison": comparison, "strategy": {"bitsPerToken": 3}} | hashing
    feature = {"identifier": "x", "format": format or {"type": "string"}, "hashing": hashing}
    config = {"l": 256, "kdf": {"type": "HKDF"}} | (config or {})
    return {"version": 3, "clkConfig": config, "features": [feature]}


def encode(cells, schema=None, **keywords):
    return records.encode([[cell] for cell in cells], schema or schema_of(), SECRET, **keywords)


@pytest.fixture
def run_encode(command, example):
    def run(people, *flags, output="out.json", secret=example / "secret.txt", **keywords):
        files = ("--schema", example / "schema.json", "--secret-file", secret, "-o", output)
        return command("records", "encode", people, *files, *flags, **keywords)

    return run


def test_two_custodians_link_their_shuffled_records(command, run_encode, example, tmp_path):
    ids, checks = [], set()
    for name in ("clinic", "registry"):
        done = run_encode(example / f"{name}.csv", "--map", f"{name}.csv", output=f"{name}.json")
        checks.add(done.stderr.partition("check is ")[2][:9])
        rows = pd.read_csv(tmp_path / f"{name}.csv")
        assert list(rows) == ["record", "row", "line", "id"]
        assert sorted(rows.row) == list(range(200)) != list(rows.row)
        assert list(pd.read_csv(example / f"{name}.csv").id[rows.line - 2]) == list(rows.id)
        ids.append(rows.id)
        for file in (f"{name}.csv", f"{name}.json") * (os.name == "posix"):
            assert (tmp_path / file).stat().st_mode & 0o077 == 0
    assert checks == {records.secret_check(SECRET)} != {records.secret_check(SECRET + " ")}
    links = command("records", "link", "clinic.json", "registry.json", "-t", 0.8).rows
    found = sorted((ids[0][int(link["a"])], ids[1][int(link["b"])]) for link in links)
    assert found == [(f"C{number:03}", f"R{number:03}") for number in range(80, 200)]


def test_what_custodians_have_stored_keeps_its_meaning(write, example):
    stored = '{"finecomb": {"bits":12,"fingerprint":"f","version":1}, "clks": ["gBA="]}'
    filters = records.load(write("v1.json", stored))
    assert (filters.bits, filters.fingerprint, filters.data.tolist()) == (12, "f", [[128, 16]])
    assert (
        records.encode([], example / "schema.json", SECRET).fingerprint
        == "fc3e7d0ec2a41ada99e03d7742bb8ea4"
    )
    assert records.secret_check(SECRET) == "1902-39f1"


def test_a_table_as_people_save_it_gives_the_same_filters(run_encode, example, write, tmp_path):
    text = (example / "clinic.csv").read_text()
    header, body = text.split("\n", 1)
    turned = "\n".join(";".join(row[::-1]) for row in csv.reader(text.splitlines()))
    expected = records.encode(example / "clinic.csv", example / "schema.json", SECRET)
    for content, flags in [
        (f"Patients\r\n\r\n{header.upper()}\r\n{body}".encode("utf-16"), []),
        (turned, []),
        (body, ["--header", "no"]),
        ("a,b,c,d,e,f\n" + body, ["--header", "ignore"]),
        (text.replace(",", " , "), ["--strip"]),
    ]:
        run_encode(write("people.csv", content), *flags)
        assert np.array_equal(records.load(tmp_path / "out.json"), expected), flags


def test_a_line_end_is_not_part_of_the_secret(run_encode, example, write):
    for content in (SECRET + "\n", (SECRET + "\r\n").encode("utf-8-sig")):
        said = run_encode(example / "clinic.csv", secret=write("secret", content)).stderr
        assert "final line end" in said
        assert records.secret_check(SECRET) in said
        assert SECRET not in said
    said = run_encode(example / "clinic.csv", secret=write("secret", "\n"), status=1).stderr
    assert "the secret is empty" in said


def test_no_error_quotes_a_person(run_encode, write, tmp_path):
    header, person = (
        "id,given_name,surname,born,town,postcode\n",
        "1,Private,Private,{},Private,{}\n",
    )
    good = person.format("1980-01-02", "0800")
    for content, message in [
        (
            header + good * 12_000 + person.format("1980-Private", "Private") * 2,
            'record 12000 (line 12002), column "born": the cell is not a date in the given format. '
            'Invalid cells: 2 in "born", 2 in "postcode"',
        ),
        (header + person.format(" 1980-01-02", "0800"), "has white space round it"),
        (header + person.format("1980-01-02", ""), "the cell is empty"),
        (good * 3, "the header lacks the schema's 'given_name'"),
        (header + good + "2,Private\n" + good, "line 3: the row has 2 cells"),
    ]:
        said = run_encode(write("people.csv", content), status=1).stderr
        assert "people.csv" in said
        assert message in said
        assert "Private" not in said
        assert not (tmp_path / "out.json").exists()


def test_the_report_counts_cells(run_encode, write):
    rows = "id,given_name,surname,born,town,postcode\n1,Ada,,,x,12\n\n2,ada,,1980-1-2,x,0012\n"
    done = run_encode(write("people.csv", rows), "--skip-checks")
    counts = ["given_name,0,0,1", "surname,2,0,0", "born,1,0,0", "town,0,0,0", "postcode,0,1,0"]
    assert done.stdout.splitlines() == ["column,missing,invalid,upper_case", *counts]
    assert "1 of 2 cells fail the schema's checks" in done.stderr
    assert "1 empty rows are skipped" in done.stderr
    assert run_encode(write("people.csv", rows.partition("\n")[0])).rows[0]["missing"] == "0"


def test_link_refuses_other_options_and_warns_of_another_secret(
    command, run_encode, example, write
):
    run_encode(example / "clinic.csv", output="a.json")
    run_encode(example / "registry.csv", "--normalize", output="b.json")
    link = ("records", "link", "a.json", "b.json", "-t", 0.8)
    assert "different schemas or options" in command(*link, status=1).stderr
    run_encode(example / "registry.csv", output="b.json", secret=write("secret", SECRET[::-1]))
    assert "look differently encoded" in command(*link).stderr


def test_the_output_replaces_no_input(run_encode, example, tmp_path):
    shutil.copy(example / "clinic.csv", tmp_path)
    assert "also an input" in run_encode("clinic.csv", "--map", "clinic.csv", status=2).stderr
    assert "two outputs" in run_encode("clinic.csv", "--map", "out.json", status=2).stderr


@pytest.mark.parametrize(
    ("cell", "schema", "warning"),
    [
        (" a", schema_of(), "white space round them"),
        ("Zoe\u0308", schema_of(), "separate accents"),
        ("a", schema_of(config={"xorFolds": 1}), "xorFolds, which has no effect"),
        ("NA", schema_of(missingValue={"sentinel": "NA"}), "hold the sentinel"),
        ("0800", schema_of({"type": "integer"}), "lose their leading zeros"),
        ("0999", schema_of({"type": "date", "format": "%Y"}), "year below 1000"),
        ("a", schema_of(hash={"type": "doubleHash"}), "published attacks"),
        ("abc", schema_of(strategy={"bitsPerFeature": 3}), "last tokens set no bits"),
        ("", schema_of(), "1 of 1 filters are empty"),
        ("abc", schema_of(strategy={"bitsPerToken": 999}), "nearly full"),
        (
            "1.5",
            schema_of(comparison={"type": "numeric", "thresholdDistance": 4, "resolution": 1}),
            "lose their decimals",
        ),
    ],
)
def test_each_quirk_draws_a_warning(cell, schema, warning):
    with pytest.warns(FinecombWarning, match=warning):
        encode([cell], schema)


@pytest.mark.parametrize(
    ("format", "good", "bad"),
    [
        ({"type": "string", "pattern": r"a|(?!x)\w\d"}, "b1", "ab"),
        ({"type": "string", "case": "upper"}, "É1", "Éa"),
        ({"type": "string", "case": "lower"}, "é1", "É"),
        ({"type": "string", "minLength": 2, "maxLength": 2}, "éé", "é"),
        ({"type": "integer", "minimum": -1, "maximum": 9}, "-1", "9" * 50),
        ({"type": "enum", "values": ["F", "M"], "description": "sex"}, "F", "f"),
    ],
)
def test_checks_stop_the_run_unless_they_are_skipped(format, good, bad):
    with pytest.raises(ValueError, match='record 1, column "x": the cell'):
        encode([good, bad], schema_of(format))
    with pytest.warns(FinecombWarning, match="fail the schema's checks"):
        assert encode([good, bad], schema_of(format), skip_checks=True).columns[0].invalid == 1


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        (schema_of() | {"version": 4}, "version must be from 1 to 3"),
        (schema_of(config={"l": 1000}), "power of two"),
        (schema_of(config={"l": 1 << 17}), "l must be from 1 to 65536"),
        (schema_of(config={"xor_folds": 99}), "xor_folds must be"),
        (schema_of(config={"kdf": {"type": "HKDF", "keySize": 65}}), "at most 64"),
        (schema_of() | {"features": schema_of()["features"] * 64}, "with 64 features, keySize"),
        (schema_of() | {"features": [{"identifier": "x", "ignored": True}]}, "every feature"),
        (schema_of({"type": "string", "maxlength": 3}), "unknown field `maxlength`"),
        (schema_of({"type": "string", "pattern": "("}), "the pattern is invalid"),
        (schema_of(strategy={"bitsPerToken": 0}), 'feature "x": the number of bits'),
        (
            schema_of(comparison={"type": "numeric", "thresholdDistance": 0.4, "resolution": 1}),
            "thresholdDistance",
        ),
    ],
)
def test_an_invalid_schema_says_why(schema, message):
    with pytest.raises(ValueError, match=message):
        encode(["a"], schema)


def test_older_schemas_mean_the_same():
    def older(version, config, **hashing):
        schema = schema_of(config=config) | {"version": version}
        schema["features"][0]["hashing"] = {"ngram": 2, "positional": True} | hashing
        return schema

    def newest(**strategy):
        return schema_of(comparison=BIGRAMS | {"positional": True}, strategy=strategy)

    for old, new in [
        (older(1, {"k": 5, "hash": {"type": "blakeHash"}}, weight=0.5), newest(bitsPerToken=2)),
        (older(2, {}, strategy={"k": 7}), newest(bitsPerToken=7)),
        (older(2, {"k": "unused"}, strategy={"numBits": 30}), newest(bitsPerFeature=30)),
    ]:
        first, second = encode(["anna"], old), encode(["anna"], new)
        assert np.array_equal(first, second)
        assert first.fingerprint == second.fingerprint != encode(["anna"]).fingerprint


def test_normalize_folds_case_accents_and_spaces():
    folded = encode([" Zoë  STRAUẞ", "ｚoé\tStrauß "], normalize=True)  # noqa: RUF001
    assert np.array_equal(folded, encode(["zoe strauss"] * 2))


def test_python_tables_give_the_filters_of_their_text(example):
    schema = json.loads((example / "schema.json").read_text())
    rows = [["", "Ada", "", "1980-01-02", "Ulm", "1234"], ["", "Bo", "Li", "", "", "4321"]]
    typed = {
        "postcode": [1234.0, 4321.0],
        "given_name": ["Ada", "Bo"],
        "surname": [None, "Li"],
        "born": [date(1980, 1, 2), None],
        "town": ["Ulm", None],
    }
    expected = records.encode(rows, schema, SECRET.encode(), threads=1)
    frame = pd.DataFrame(typed)
    for people in (frame, frame.convert_dtypes(), frame.to_dict("records"), pl.DataFrame(typed)):
        assert np.array_equal(records.encode(people, schema, SECRET), expected)
    shuffled = records.encode(rows * 20, schema, SECRET, shuffle=True)
    assert np.array_equal(shuffled, expected.data[shuffled.rows % 2])
    with pytest.raises(ValueError, match="lacks the schema's 'town'"):
        records.encode(frame.drop(columns="town"), schema, SECRET)
    with pytest.raises(ValueError, match="record 1: there are 2 cells"):
        records.encode([rows[0], ["", "Ada"]], schema, SECRET)
