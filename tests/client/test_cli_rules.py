"""Rules in the nearjoin command: on files, in the steps of map-reduce, and with a server."""

import json
import random
import struct
from collections import defaultdict

from harness import PATIENCE, ApiTest
from test_cli import Cli, rows_in
from test_rules import as_table, brute_force, ends_of, meets, random_row, sound_rule

RULE = {"all": [{"field": "name", "metric": "osa", "radius": 1}, {"field": "town", "metric": "equal"}]}
TABLE = "id,name,town\na,Martha,Ulm\nb,Marhta,Ulm\nc,Martha,Hof\n"


class Rules(Cli, ApiTest):
    def test_two_inputs_of_different_formats(self) -> None:
        for seed in range(5):
            dice = random.Random(seed)
            rule, rows = sound_rule(dice), [random_row(dice, number) for number in range(160)]
            files = self.file("a.txt", as_table(rows[:80])), self.file("b.json", json.dumps(rows[80:]))
            wanted = [(x["id"], y["id"]) for y in rows[80:] for x in rows[:80] if meets(rule, x, y)]
            for more in [], ["--explain"]:
                found = rows_in(
                    self.output("join", *files, "--rule", self.file("rule", json.dumps(rule)), *more)
                )
                self.assertEqual([(pair["a"], pair["b"]) for pair in found], wanted)

    def test_explanations_outlive_spilling(self) -> None:
        table = "name,town\n" + "".join(f"ann{row % 2},town{row // 2}\n" for row in range(60_000))
        words = "join", self.file("a.csv", table), "--rule", json.dumps(RULE), "--explain"
        spilled = self.output(*words, "--memory", "16MiB").splitlines()
        self.assertEqual(len(spilled), 30_000)
        self.assertEqual(sorted(spilled), sorted(self.output(*words).splitlines()))

    def step(self, *words: str, data: bytes) -> bytes:
        process = self.start("map-reduce", *words)
        out, complaint = process.communicate(data, PATIENCE)
        self.assertEqual(process.returncode, 0, complaint)
        return bytes(out)

    def test_the_steps_of_map_reduce(self) -> None:
        for seed in range(6):
            dice = random.Random(seed)
            rule, rows = sound_rule(dice), [random_row(dice, number) for number in range(150)]
            table = as_table(rows).encode()
            settings = (
                "--rule",
                self.file("rule", json.dumps(rule)),
                "--algorithm",
                ["auto", "passes"][seed % 2],
            )
            self.assertEqual(
                json.loads(self.step("layout", *settings, data=table)), {"format": "csv", "header": 1}
            )
            sample = self.step("sample", *settings, data=table)
            job = self.file(
                "job", self.step("plan", *settings, "--rows=150", "--least-reducers=3", data=sample)
            )
            mapped = self.step("map", "--job", job, data=table)
            parcels: dict[int, bytes] = defaultdict(bytes)
            while mapped:
                reducer, _, size = struct.unpack_from("<IIQ", mapped)
                parcels[reducer] += mapped[16 : 16 + size]
                mapped = mapped[16 + size :]
            found = b"".join(
                self.step("reduce", "--job", job, f"--reducer={n}", data=data) for n, data in parcels.items()
            )
            self.assertEqual(ends_of(rows_in(found)), brute_force(rule, rows))

    def test_a_collection_and_its_like(self) -> None:
        self.environment["NEARJOIN_URL"] = f"http://127.0.0.1:{self.server.port}"
        self.output("create", "r", "--rule", self.file("rule", json.dumps(RULE)))
        self.output("add", "r", self.file("people.txt", TABLE))
        found = json.loads(self.output("search", "r", '{"name": "Marta", "town": "Hof"}', "--explain"))
        self.assertEqual([field["distance"] for field in found["matches"][0]["fields"]], [1, 0])
        self.assertEqual(
            self.output("dedup", "people.txt", "--like", "r"), TABLE.replace("b,Marhta,Ulm\n", "")
        )
        self.assertIn("absent", self.complaint(1, "dedup", "people.txt", "--like", "absent"))

    def test_a_rule_that_windows_saved(self) -> None:
        for charset in "utf-8-sig", "utf-16":
            rule = self.file("rule", json.dumps(RULE, indent=2).replace("\n", "\r\n").encode(charset))
            pairs = rows_in(self.output("join", self.file("people.csv", TABLE), "--rule", rule))
            self.assertEqual([(pair["a"], pair["b"]) for pair in pairs], [("a", "b")])

    def test_mistakes(self) -> None:
        words = "dedup", self.file("people.csv", TABLE), "--rule"
        self.assertIn("cannot open absent", self.complaint(1, *words, "absent"))
        self.assertIn("--rule is not valid JSON", self.complaint(2, *words, "people.csv"))
        self.assertIn("over 16 MiB", self.complaint(2, *words, self.file("long", " " * (17 << 20))))
        self.assertIn("--rule, at all[0]", self.complaint(2, *words, '{"all": [{"field": "name"}]}'))
        self.assertIn("--value-field", self.complaint(1, *words, json.dumps(RULE), "--value-field", "name"))
