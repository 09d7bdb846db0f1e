"""/v1/match, forms, and collections with a learnt rule."""

import csv
import gzip
import io
import json
import random
import string
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import PROGRAMS, ApiTest, pairs_in

MATCH = "/v1/match"
PEOPLE = "/v1/collections/people"
FORM = {"Content-Type": 'multipart/form-data; boundary="cut here"'}


def people(count, seed=1):
    rng = random.Random(seed)

    def word():
        return "".join(rng.choices(string.ascii_lowercase, k=8))

    return [[f"p{i}", word(), word(), f"{word()} {word()}"] for i in range(count)]


def twins_of(rows):
    """The same people, each with a slip in the street."""
    return [[f"t{name[1:]}", first, last, street + "s"] for name, first, last, street in rows]


def table(rows, header="id,first,last,street"):
    return "".join(f"{line}\n" for line in [header, *map(",".join, rows)])


def form(**parts):
    """A part is its content, or a file's name and its content."""
    body = b""
    for name, part in parts.items():
        file_name, content = part if isinstance(part, tuple) else (None, part)
        head = f'Content-Disposition: form-data; name="{name}"'
        head += f'; filename="{file_name}"' if file_name else ""
        body += f"--cut here\r\n{head}\r\n\r\n".encode()
        body += (content if isinstance(content, bytes) else content.encode()) + b"\r\n"
    return body + b"--cut here--\r\n"


def ids_in(pairs):
    return {(pair["a"], pair["b"]) for pair in pairs}


OURS = people(200)
TWINS = twins_of(OURS[:40])
BOTH = table(OURS + TWINS)
THEIRS = TWINS + [[f"s{name[1:]}", *cells] for name, *cells in people(100, seed=2)]
SAME = {(f"p{i}", f"t{i}") for i in range(40)}


class MatchTest(ApiTest):
    def send(self, path=MATCH, **parts):
        return self.server.post(path, form(**parts), headers=FORM)


class Outputs(MatchTest):
    def test_each_is_what_the_command_gives(self):
        for output in "marked", "pairs", "merged", "rule", "review":
            command = [PROGRAMS / "nearjoin", "match", "-", "--output", output]
            printed = subprocess.check_output(command, input=BOTH.encode())
            self.assertEqual(self.server.post(MATCH, BOTH, output=output).ok().body, printed, output)
            self.assertEqual(self.send(file=BOTH, output=output).ok().body, printed, output)

    def test_labels_are_obeyed_and_the_truth_is_measured(self):
        truth = table(SAME, "a,b")
        self.assertEqual(self.send(file=BOTH, truth=truth, output="accuracy").json()["f1"], 1)
        labels = ("review.csv", "a,b,same\np3,t3,no\n".encode("utf-16"))
        accuracy = self.send(file=BOTH, truth=truth, labels=labels, output="accuracy").json()
        self.assertIn(("p3", "t3"), ids_in(accuracy["missed"]))


class TwoTables(MatchTest):
    def test_the_other_is_a_part_with_its_own_reading(self):
        theirs = table(THEIRS, "nº,given,family,road").replace(",", "\t").encode("windows-1252")
        parts = {"file": ("ours.csv", table(OURS)), "other": ("a;b.TSV.gz", gzip.compress(theirs))}
        pairs = self.send(**parts, other_id_field="nº", other_charset="windows-1252", output="pairs").rows()
        self.assertEqual(ids_in(pairs), SAME)
        message = self.send(**parts).error(400, "bad_value")["message"]
        self.assertRegex(message, "^other: .*other_charset")

    def test_the_other_is_a_collection(self):
        rule = {"field": ["family", "given"], "metric": "osa", "radius": 1}
        ours = table(OURS, "number,first,last,street")
        for settings, reading in (
            ({"metric": "osa", "radius": 1, "ttl": 1000}, {"value_field": "family"}),
            ({"rule": rule}, {}),
        ):
            self.server.call("PUT", PEOPLE, settings).ok()
            theirs = table(THEIRS, "id,given,family,road")
            self.server.post(f"{PEOPLE}/records", theirs, format="csv", **reading).ok()
            options = {"with": "people", "format": "csv", "id_field": "number"}
            marked = self.server.post(MATCH, ours, headers={"Accept": "text/csv"}, **options).ok().body
            rows = list(csv.DictReader(io.StringIO(marked.decode())))
            self.assertEqual({(row["number"], row["match"]) for row in rows if row["match"]}, SAME)
            self.assertEqual(rows[0]["other_road"], TWINS[0][3])
            pair = self.server.post(MATCH, ours, output="pairs", explain="true", **options).rows()[0]
            same = [each["field"] for each in pair["fields"] if each.get("similarity") == 1]
            self.assertEqual(same[:2], ["first", "last"])
            self.server.call("DELETE", PEOPLE).ok()

    def test_mistakes(self):
        self.server.post(MATCH, BOTH, **{"with": "absent"}).error(404, "not_found")
        empty = self.server.post(MATCH, BOTH, **{"with": "c"}).error(400, "bad_value")
        self.assertIn("no rows", empty["message"])
        self.assertIn("either", self.send(file=BOTH, other=BOTH, **{"with": "c"}).complaint())
        self.assertIn("there is none", self.server.post(MATCH, BOTH, other_format="csv").complaint())


class Forms(MatchTest):
    flags = ("--max-body", "1MiB")

    def test_dedup_and_join_take_them(self):
        rule = json.dumps({"field": "street", "metric": "osa", "radius": 1}) + " " * 100_000
        self.assertEqual(self.send("/v1/dedup", file=BOTH, rule=rule).ok().body.decode(), table(OURS))
        packed = gzip.compress(rule.encode("utf-16"))
        pairs = self.send("/v1/join", file=table(OURS), other=table(THEIRS), rule=packed).rows()
        self.assertEqual(ids_in(pairs), SAME)

    def test_a_boundary_is_found_wherever_it_falls(self):
        for size in range(65_515, 65_540):
            rows = "a" * size
            kept = self.send("/v1/dedup", file=("rows.txt", rows), metric="equal").ok().body
            self.assertEqual(kept.decode().strip(), rows)

    def test_curl_makes_one(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "people.csv.gz"
        path.write_bytes(gzip.compress(BOTH.encode()))
        url = f"http://127.0.0.1:{self.server.port}{MATCH}?output=pairs"
        printed = subprocess.check_output(["curl", "-sS", "--noproxy", "*", "-F", f"file=@{path}", url])
        self.assertEqual(ids_in(map(json.loads, printed.splitlines())), SAME)

    def test_wrong_ones_are_refused(self):
        for body, cause in (
            (b"", "ends before"),
            (form(file=BOTH)[:-20], "ends before"),
            (form(file=BOTH)[:-4], "no head"),
            (form(other=BOTH), "named file"),
            (form(file=BOTH, lables=""), "lables"),
            (form(file=BOTH, fill=BOTH).replace(b'"fill"', b'"file"'), "two parts"),
            (form(file=BOTH).replace(b"name=", b"nome="), "no name"),
            (form(file=BOTH, output="all"), "must be one of"),
            (form(file=BOTH, fields="x" * 20_000), "16 KiB"),
            (form(file=BOTH, rule="{"), "not valid JSON"),
            (form(**{f"p{i}": "" for i in range(65)}), "64 parts"),
        ):
            self.assertIn(cause, self.server.post(MATCH, body, headers=FORM).complaint())
        twice = self.server.post(MATCH, form(file=BOTH, output="rule"), headers=FORM, output="pairs")
        self.assertIn("give it once", twice.complaint())
        self.assertIn("other", self.send("/v1/dedup", file=BOTH, other=BOTH).complaint())
        self.send(file=gzip.compress(b"a\n" * 1_000_000)).error(413, "too_large")

    def test_another_sites_page_cannot_post_one(self):
        headers = FORM | {"Origin": "https://example.com"}
        self.server.post(MATCH, form(file=BOTH), headers=headers).error(403, "forbidden")


class LearntRule(MatchTest):
    def test_it_makes_a_collection(self):
        rule = self.server.post(MATCH, BOTH, output="rule").json()
        self.server.call("PUT", PEOPLE, {"rule": rule}).ok()
        self.server.post(f"{PEOPLE}/records", BOTH, format="csv").ok()
        joined = self.send("/v1/join", file=BOTH, rule=json.dumps(rule)).rows()
        self.assertEqual(ids_in(joined), SAME)
        query = json.dumps(dict(zip(("first", "last", "street"), TWINS[0][1:], strict=True)))
        for _ in range(2):
            self.assertEqual(pairs_in(self.server.get(f"{PEOPLE}/pairs").rows()), pairs_in(joined))
            matches = self.server.get(f"{PEOPLE}/search", value=query, explain="true").json()["matches"]
            self.assertEqual([match["id"] for match in matches], ["t0", "p0"])
            earned = sum(field["weight"] for field in matches[1]["fields"])
            self.assertGreaterEqual(earned, rule["score"]["at_least"])
            lent = self.server.post(MATCH, BOTH, like="people", output="pairs").rows()
            self.assertEqual(pairs_in(lent), pairs_in(joined))
            self.server.stop()
            self.server.start()
        self.assertEqual(self.server.call("PUT", PEOPLE, {"rule": rule}).status, 200)


class LeastMemory(MatchTest):
    flags = ("--memory", "16MiB")

    def test_a_table_that_fits_alone_fits_among_others(self):
        rows = people(4000)
        body = table(rows + twins_of(rows[:400]))
        with ThreadPoolExecutor(4) as pool:
            answers = pool.map(lambda _: self.server.post(MATCH, body, output="merged").ok().body, range(4))
        self.assertEqual([answer.count(b"\n") for answer in answers], [4001] * 4)

    def test_a_table_that_does_not_fit_is_refused(self):
        body = table(OURS * 1000)
        for answer in self.server.post(MATCH, body), self.send(file=BOTH, other=body):
            self.assertIn("--memory", answer.error(422, "too_costly")["message"])
