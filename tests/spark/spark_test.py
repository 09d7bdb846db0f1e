"""Joins on Spark must give the pairs of `nearjoin join`. Run by scripts/test-spark."""

import contextlib
import csv
import gzip
import io
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import local_cluster
import pyarrow as pa
import pyarrow.parquet
import spark_join
from nearjoin_spark import Join
from pyspark.sql import SparkSession

BINARY = os.environ["NEARJOIN_BINARY"]
HASHES = int(os.environ["NEARJOIN_HASHES"])
PIECE_BYTES = 6000  # of the small inputs, so that each is cut

Pair = tuple[tuple[str, Any], ...]


def hashes(count: int, alike: int = 0) -> list[int]:
    """A tenth lie within 4 bits of an earlier one. The first `alike` have zeros for their top 24 bits."""
    dice = random.Random(count)
    made: list[int] = []
    for row in range(count):
        if made and dice.random() < 0.1:
            made.append(
                dice.choice(made) ^ sum(1 << bit for bit in dice.sample(range(64), dice.randrange(5)))
            )
        else:
            made.append(dice.getrandbits(40 if row < alike else 64))
    return made


def texts(count: int, parts: list[str], size: int, between: str) -> list[str]:
    """A third are an earlier one with a part replaced."""
    dice = random.Random(count)
    made: list[list[str]] = []
    for _ in range(count):
        is_near = made and dice.random() < 0.33
        made.append(
            list(dice.choice(made)) if is_near else dice.choices(parts, k=dice.randint(size, 2 * size))
        )
        made[-1][dice.randrange(len(made[-1]))] = dice.choice(parts)
    return [between.join(text) for text in made]


def pairs_in(text: str) -> list[Pair]:
    return sorted(tuple(sorted(json.loads(line).items())) for line in text.splitlines())


class SparkJoin(unittest.TestCase):
    spark: SparkSession
    root: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="nearjoin-spark-")))
        cls.spark = local_cluster.start(cls.root)
        cls.addClassCleanup(cls.spark.stop)

    def setUp(self) -> None:
        self.folder = self.root / self.id().rpartition(".")[2]
        self.folder.mkdir()
        self.output = self.folder / "pairs"
        self.spark.conf.set("spark.sql.files.maxPartitionBytes", PIECE_BYTES)

    def write(self, name: str, lines: list[str]) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines))
        return path

    def wrapper(self, script: str) -> Path:
        """A binary that runs some shell first. $2 is the step."""
        path = self.write("wrapper", ["#!/bin/sh", f"cd '{self.folder}'", script, f"exec '{BINARY}' \"$@\""])
        path.chmod(0o755)
        return path

    def arguments(self, *arguments: object) -> list[str]:
        return [f"--binary={BINARY}", f"--output={self.output}", "--reducers=3", *map(str, arguments)]

    def on_spark(self, *arguments: object) -> Join:
        return spark_join.run(self.spark, spark_join.parse(self.arguments(*arguments)))

    def failure_of(self, *arguments: object) -> str:
        with contextlib.redirect_stderr(io.StringIO()) as messages:
            self.assertEqual(spark_join.main(self.arguments(*arguments)), 1)
        self.assertEqual(list(self.output.glob("[!.]*")), [])
        return messages.getvalue().splitlines()[-1]

    def assert_pairs_of(self, *arguments: object) -> None:
        """The output holds the pairs that `nearjoin join` finds with these arguments, each as often."""
        command = [BINARY, "join", *map(str, arguments)]
        expected = pairs_in(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout)
        found = pairs_in("".join(part.read_text() for part in self.output.glob("*.json")))
        for part in self.output.glob("*.parquet"):
            found += [tuple(sorted(row.items())) for row in pyarrow.parquet.read_table(part).to_pylist()]
        self.assertGreater(len(expected), 50)
        self.assertEqual(sorted(set(found) ^ set(expected))[:5], [])
        self.assertTrue(sorted(found) == expected, f"{len(found)} pairs for {len(expected)}")

    def many_hashes(self) -> Path:
        path = self.write("hashes.txt", [f"{value:016x}" for value in hashes(HASHES)])
        self.spark.conf.set("spark.sql.files.maxPartitionBytes", path.stat().st_size // 4 + 1)
        return path

    @unittest.skipIf(HASHES < 1_000_000, "the same join is run with a killed executor")
    def test_hashes_and_their_shuffle(self) -> None:
        path = self.many_hashes()
        joined = self.on_spark(path, "--radius=3", "--algorithm=splitting", "--reducers=64")
        print(spark_join.summary(joined), file=sys.stderr)
        self.assert_pairs_of(path, "--radius=3")
        # A row goes only once to a reducer that has several of its four keys.
        self.assertEqual(joined.job["predicted_keys"], 4 * HASHES)
        self.assertAlmostEqual(joined.shuffled_rows.value / HASHES, 64 * (1 - (63 / 64) ** 4), delta=0.01)

    def test_with_an_executor_killed_in_a_reduce_task(self) -> None:
        path = self.many_hashes()
        binary = self.wrapper(
            'echo "$2 $3" >>steps\n'
            'if [ "$2 $3" = "reduce --reducer=1" ] && mkdir once 2>/dev/null; then\n'
            "  echo $$ >pid.new; mv pid.new pid\n"
            "  while [ -e pid ]; do sleep 0.1; done\n"
            "fi"
        )
        waiting = self.folder / "pid"
        with ThreadPoolExecutor() as threads:
            joined = threads.submit(self.on_spark, path, "--radius=3", f"--binary={binary}")
            while not waiting.exists() and not joined.done():
                time.sleep(0.05)
            if waiting.exists():
                try:
                    os.kill(local_cluster.executor_above(int(waiting.read_text())), signal.SIGKILL)
                finally:
                    waiting.unlink()
            joined.result()
        self.assertEqual((self.folder / "steps").read_text().count("reduce --reducer=1\n"), 2)
        self.assert_pairs_of(path, "--radius=3")

    def test_a_hot_key_in_a_folder_of_files(self) -> None:
        lines = [f"{value:x}" if row % 50 else "" for row, value in enumerate(hashes(900, alike=800))]
        lines[7::9] = [f"{line}  photo {row}.jpg" if line else "" for row, line in enumerate(lines[7::9])]
        self.write("parts/1.txt", lines[:700])
        self.write("parts/2.txt", lines[700:])
        joined = self.on_spark(self.folder / "parts", "--radius=3", "--algorithm=splitting", "--hot-rows=100")
        self.assertEqual(len(joined.job["hot_keys"]), 1)
        self.assert_pairs_of(self.write("whole.txt", lines), "--radius=3")

    def test_edits_across_two_tables(self) -> None:
        names = texts(700, list("abcdeéж中😀"), 5, "")
        left = self.write("left.csv", ["city;Name", *(f'x;"{name}"' for name in names[:600])])
        rows = (f'{name.upper()},"<{row}, ""q"">"' for row, name in enumerate(names[500:]))
        right = self.write("right.csv", ["name,id", *rows])
        options = ["--metric=levenshtein", "--radius=2", "--ignore=case", "--value-field=name"]
        self.on_spark(left, right, *options)
        self.assert_pairs_of(left, right, *options)

    def test_a_rule_on_a_table_and_on_parquet(self) -> None:
        names = texts(700, list("abcde"), 5, "")
        rows = [{"id": f"p{row}", "name": name, "town": "xy"[: row % 3]} for row, name in enumerate(names)]
        path = self.write("people.csv", ["id,name,town", *(",".join(row.values()) for row in rows)])
        town = {"field": "town", "metric": "equal", "blank": "match"}
        rule = self.write(
            "rule.json", [json.dumps({"all": [{"field": "name", "metric": "osa", "radius": 1}, town]})]
        )
        self.on_spark(path, f"--rule={rule}")
        self.assert_pairs_of(path, f"--rule={rule}")
        self.output = self.folder / "pairs-of-parquet"
        pyarrow.parquet.write_table(pa.Table.from_pylist(rows), self.folder / "people.parquet")
        self.on_spark(self.folder / "people.parquet", f"--rule={rule}")
        self.assert_pairs_of(path, f"--rule={rule}")

    def test_a_rule_with_a_score_on_parquet(self) -> None:
        names = texts(700, list("abcde"), 5, "")
        rows = [{"id": f"p{row}", "name": name, "town": "xyz"[row % 3]} for row, name in enumerate(names)]
        path = self.write("people.csv", ["id,name,town", *(",".join(row.values()) for row in rows)])
        pyarrow.parquet.write_table(pa.Table.from_pylist(rows), self.folder / "people.parquet")
        town = {"field": "town", "metric": "osa", "by_distance": [[0, 2], [1, -2]]}
        among = {"field": "name", "metric": "osa", "radius": 1}
        rule = self.write("rule.json", [json.dumps({"score": {"at_least": 1, "of": [town]}, "among": among})])
        self.on_spark(self.folder / "people.parquet", f"--rule={rule}")
        self.assert_pairs_of(path, f"--rule={rule}")

    def test_cells_with_line_ends(self) -> None:
        path = self.folder / "notes.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(
                [["value"], *([text] for text in texts(400, list("abcdef"), 4, "\r\n"))]
            )
        self.on_spark(path, "--metric=osa", "--radius=1")
        self.assert_pairs_of(path, "--metric=osa", "--radius=1")

    def test_a_folder_of_json_lines(self) -> None:
        names = texts(600, list("abcdef"), 4, "")
        lines = [json.dumps({"doc": {"name": name}}) if row % 40 else "" for row, name in enumerate(names)]
        self.write("parts/1", lines[:400])
        self.write("parts/2/below.jsonl", ["\ufeff" + lines[400], *lines[401:500]])
        (self.folder / "parts/3.json.gz").write_bytes(gzip.compress("\r".join(lines[500:]).encode()))
        self.write("parts/4.jsonl", lines[:9])
        options = ["--metric=osa", "--radius=1", "--value-field=doc.name"]
        self.on_spark(self.folder / "parts", *options)
        self.assert_pairs_of(self.write("whole.jsonl", lines + lines[:9]), *options)

    def test_titles_and_options_hold_for_every_piece(self) -> None:
        names = [name if row % 9 else "none" for row, name in enumerate(texts(900, list("abcdef"), 4, ""))]
        titled = ["\ufeffName;;\r", "\r", "n;name;city\r", *(f"1;{name};Graz\r" for name in names)]
        quoted = ["1\t2", *(f'"{name}\tx' for name in names[::-1])]
        paths = self.write("titled.csv", titled), self.write("quoted.txt", quoted[:200])
        options = ["--metric=osa", "--radius=1", "--value-field=name", "--missing=none"]
        options += ["--other-header=none", "--other-value-field=1", "--other-escape=none", "--other-missing="]
        self.on_spark(*paths, *options)
        self.assert_pairs_of(*paths, *options)

    def test_what_it_cannot_read_as_the_command_does_is_refused(self) -> None:
        (self.folder / "wide.txt").write_text("form\nfrom\n", encoding="utf-16")
        self.write("_hidden.txt", ["form", "from"])
        for name in "ab":
            self.write(f"arrays/{name}.json", ['["form", "from"]'])
        for name, cause in [
            ("wide.txt", "UTF-8"),
            ("_hidden.txt", "start with _"),
            ("arrays", "a row a line"),
        ]:
            with self.subTest(name):
                self.assertIn(cause, self.failure_of(self.folder / name, "--metric=osa", "--radius=1"))

    def test_sets_from_parquet_to_parquet(self) -> None:
        sets = [text.split() for text in texts(600, [f"w{n}" for n in range(300)], 6, " ")]
        table = pa.table({"value": [*sets[:300], None, *sets[300:]]})
        pyarrow.parquet.write_table(table, self.folder / "sets.parquet", row_group_size=150)
        options = ["--metric=jaccard", "--similarity=0.7"]
        self.on_spark(self.folder / "sets.parquet", *options, "--output-format=parquet")
        self.assert_pairs_of(
            self.write("sets.ndjson", [json.dumps(row) for row in table.to_pylist()]), *options
        )

    def test_a_bad_row_is_named_by_file_and_line(self) -> None:
        rows = [f"{value:016x}" for value in hashes(500)]
        rows[450] = "no hash"
        self.assertRegex(
            self.failure_of(self.write("bad.csv", ["value", *rows]), "--radius=3"), r"bad\.csv: .*line 452: "
        )

    def test_a_piece_presumes_no_decimal_point(self) -> None:
        path = self.write("prices.txt", ["1.234", *map(str, range(PIECE_BYTES)), "2,5"])
        self.assertRegex(self.failure_of(path, "--metric=numeric", "--radius=0"), "line 1: .*decimal")

    def test_a_wrong_option_is_named(self) -> None:
        self.assertIn("similarity", self.failure_of(self.write("in.txt", ["a"]), "--metric=jaccard"))

    def test_a_step_that_fails_after_its_output_fails_the_job(self) -> None:
        binary = self.wrapper(f"if [ $2 = reduce ]; then '{BINARY}' \"$@\"; exit 3; fi")
        path = self.write("hashes.txt", [f"{value:016x}" for value in hashes(300)])
        self.assertRegex(
            self.failure_of(path, "--radius=3", f"--binary={binary}"),
            "the reduce step failed .*exit status 3",
        )


if __name__ == "__main__":
    unittest.main(warnings="ignore")  # PySpark leaves its sockets to the garbage collector
