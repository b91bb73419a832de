"""Writes clinic.csv and registry.csv: 200 made-up people each, of whom 120 are in both."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

COLUMNS = ["id", "given_name", "surname", "born", "town", "postcode"]


def word() -> str:
    syllables = (random.choice("bdfgklmnprstvz") + random.choice("aeiou") for _ in range(4))
    return "".join(syllables)[: random.randint(5, 8)].title()


def person(towns: list[tuple[str, str]]) -> list[str]:
    born = date(1935, 1, 1) + timedelta(random.randrange(27_000))
    return [word(), word(), born.isoformat(), *random.choice(towns)]


def retyped(cells: list[str]) -> list[str]:
    """Return the cells with, half of the time, a letter dropped or a town left out."""
    column = random.choice([0, 1, 3] * 2 + [-1] * 6)
    cell, at = cells[column], random.randrange(1, 4)
    slip = "" if column == 3 else cell[:at] + cell[at + 1 :]
    return [slip if number == column else own for number, own in enumerate(cells)]


def write(name: str, rows: list[list[str]]) -> None:
    random.shuffle(rows)
    with Path(__file__).with_name(name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([COLUMNS, *rows])


random.seed(1)
places = [(word(), f"{random.randrange(10_000):04}") for _ in range(40)]
everyone = [person(places) for _ in range(280)]
write("clinic.csv", [[f"C{number:03}", *everyone[number]] for number in range(200)])
write("registry.csv", [[f"R{number:03}", *retyped(everyone[number])] for number in range(80, 280)])
