"""A join of generated people under a rule, at a size and at ten times that."""

import argparse
import csv
import datetime
import itertools
import json
import random
import string
from collections.abc import Iterator
from pathlib import Path

import debian
from programs import run_command, work_folder
from report import duration, figure, markdown_table, progress

GROWTH = 10
NEAR_SHARE = 0.1
FIELDS = ("email", "surname", "born", "phone", "street", "city")
BLANK_SHARES = {"email": 0.2, "phone": 0.2, "street": 0.05, "born": 0.0005}
RULE = {
    "any": [
        {"field": "email", "metric": "equal", "ignore": ["case"]},
        {
            "all": [
                {"field": "surname", "metric": "jaro_winkler", "similarity": 0.9},
                {"field": "born", "metric": "date", "radius": 1, "blank": "match"},
            ]
        },
        {
            "at_least": 5,
            "of": [
                {"field": "phone", "metric": "osa", "radius": 1, "weight": 3},
                {"field": ["street", "city"], "metric": "jaccard", "similarity": 0.6, "weight": 2},
            ],
        },
    ]
}


def add_options(_parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def people(count: int) -> Iterator[dict[str, str]]:
    """Names are the dictionary's capitalised words, by Zipf's law. A tenth are an earlier row, mistyped.

    Beside FIELDS, a row has its `given` name, and as its `entity` the number of the person's first row.
    """
    dice = random.Random(count)
    words = b"".join(debian.read_files("wamerican", "*/dict/american-english")).decode().split()
    names = [word for word in words if word.istitle() and word.isalpha()]
    dice.shuffle(names)
    sums = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(names))))
    made: list[dict[str, str]] = []
    for number in range(count):
        if made and dice.random() < NEAR_SHARE:
            person = dict(dice.choice(made))
            field = dice.choice(("email", "surname", "phone", "street"))
            at = dice.randrange(len(person[field]))
            person[field] = person[field][:at] + dice.choice(string.ascii_lowercase) + person[field][at + 1 :]
        else:
            given, surname, street, city = dice.choices(names, cum_weights=sums, k=4)
            person = {
                "entity": str(number),
                "given": given,
                "email": f"{given}.{surname}{number}@example.com",
                "surname": surname,
                "born": str(datetime.date(1930, 1, 1) + datetime.timedelta(dice.randrange(80 * 365))),
                "phone": f"0{dice.randrange(10**10):010}",
                "street": f"{dice.randint(1, 200)} {street} {dice.choice(('Road', 'Street', 'Lane'))}",
                "city": city,
            }
        made.append(person)
        yield person | {name: "" for name in FIELDS if dice.random() < BLANK_SHARES.get(name, 0)}


def write_people(path: Path, count: int) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, FIELDS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(people(count))


def run(options: argparse.Namespace) -> str:
    """A blank birth date matches every like surname, so under that setting the pairs grow with the square."""
    rules = {blank: json.dumps(RULE).replace('"match"', f'"{blank}"') for blank in ("differ", "match")}
    rows: list[dict[str, str]] = []
    first: dict[str, float] = {}
    for count in (max(options.records // GROWTH, 1), options.records):
        progress(f"{count:,} people")
        with work_folder() as folder:
            write_people(folder / "people.csv", count)
            for blank, rule in rules.items():
                (folder / "rule.json").write_text(rule)
                usage = run_command(folder, {"rule": folder / "rule.json"}, "join", folder / "people.csv")
                pairs = (folder / "answer").read_bytes().count(b"\n")
                growth = usage.seconds / max(first.setdefault(blank, usage.seconds), 0.01)
                rows.append(
                    {
                        "people": f"{count:,}",
                        "blank birth dates": blank,
                        "pairs": f"{pairs:,}",
                        "CPU time": f"{duration(usage.seconds)} ({figure(growth)}x)",
                        "peak memory": f"{figure(usage.peak / 2**20)} MiB",
                    }
                )
    return f"The command's join on one thread:\n\n{markdown_table(rows)}"
