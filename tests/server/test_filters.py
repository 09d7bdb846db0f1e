"""filter, across and cohesion, against brute force."""

import json
import operator
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from harness import ENVIRONMENT, PATIENCE, PROGRAMS, ApiTest, C, random_codes

BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
FILTERS = [
    {"shop": "a"},
    {"shop": {"ne": "a"}, "year": {"gte": 2010, "lt": 2020}},
    {"shop": None},
    {"shop": {"in": ["b", "c"]}, "year": {"gt": 2003.5, "lte": 2025}},
    {"tags": {"in": ["x", "y"]}},
    {"tags": {"ne": "x"}},
    {"doc.n": {"in": [7, 123, 399]}},
    {"shop": "none"},
]
SPILLING = "--memory", "16MiB"


def random_rows(count: int, seed: int) -> list[dict]:
    """Hashes in a few clusters, one of them large, with many copies and some large meta."""
    rng, centres = random.Random(seed), random_codes(12, 64)
    rows = []
    for n in range(count):
        code = rng.choice([centres[0], rng.choice(centres)])
        for _ in range(rng.randrange(5)):
            code ^= 1 << rng.randrange(12)
        meta = {"year": rng.choice([int, str])(rng.randrange(2000, 2030)), "doc": {"n": n}}
        meta["tags"] = rng.sample("wxyz", rng.randrange(3))
        meta |= {"shop": rng.choice("aaaabc")} if n % 9 else {"text": "long " * 200}
        rows.append({"id": f"{seed}-{n}", "value": f"{code:016x}", "meta": meta})
    return rows


def field_of(row: dict, path: str) -> object:
    value = row["meta"]
    for name in path.split("."):
        value = value.get(name)
    return int(value) if path == "year" else value


def holds(value: object, name: str, operand: object) -> bool:
    values = value if isinstance(value, list) else [value]
    if name in BOUNDS:
        return any(BOUNDS[name](each, operand) for each in values)
    return any(each in (operand if name == "in" else [operand]) for each in values) != (name == "ne")


def passing(rows: list[dict], where: dict) -> list[dict]:
    conditions = [
        (path, name, operand)
        for path, wanted in where.items()
        for name, operand in (wanted if isinstance(wanted, dict) else {"eq": wanted}).items()
    ]
    return [row for row in rows if all(holds(field_of(row, path), *rest) for path, *rest in conditions)]


def distance(a: dict, b: dict) -> int:
    return (int(a["value"], 16) ^ int(b["value"], 16)).bit_count()


def plain_pairs(left: list[dict], right: list[dict], across: str = "", radius: int = 3) -> list[dict]:
    return [
        {"a": a["id"], "b": b["id"], "distance": distance(a, b)}
        for position, b in enumerate(right)
        for a in (left[:position] if left is right else left)
        if distance(a, b) <= radius and (not across or field_of(a, across) != field_of(b, across))
    ]


def plain_groups(rows: list[dict], cohesion: str, links: Sequence[Sequence[str]] = ()) -> list[list[str]]:
    """Follows the definition on single rows. A linked id that is no row's has no value."""
    ids = list(dict.fromkeys([row["id"] for row in rows] + [end for link in links for end in link]))
    age = {name: position for position, name in enumerate(ids)}
    pairs = sorted(plain_pairs(rows, rows), key=lambda pair: pair["distance"])
    matching = {frozenset((pair["a"], pair["b"])) for pair in pairs}
    part = {name: frozenset([name]) for name in ids}
    forced = [(a, b, 0) for a, b in links]
    for a, b, apart in forced + [tuple(pair.values()) for pair in pairs]:
        if part[a] is part[b]:
            continue
        matches = sum(frozenset((x, y)) in matching for x in part[a] for y in part[b])
        if apart == 0 or Fraction(matches, len(part[a]) * len(part[b])) >= Fraction(cohesion):
            part |= dict.fromkeys(part[a] | part[b], part[a] | part[b])
    groups = [sorted(group, key=age.get) for group in set(part.values()) if len(group) > 1]
    return sorted(groups, key=lambda group: age[group[0]])


def ids_in(groups: list[dict]) -> list[list[str]]:
    return [group["ids"] for group in groups]


class WithCommand(ApiTest):
    def file(self, rows: list[dict], unmatched: int = 0) -> Path:
        """The unmatched rows make a join spill."""
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "rows.jsonl"
        codes = random_codes(unmatched, 64, seed=len(rows))
        path.write_text(
            "".join(json.dumps(row) + "\n" for row in rows + [{"value": f"{x:016x}"} for x in codes])
        )
        return path

    def command(self, *words: object) -> list[dict]:
        environment = ENVIRONMENT | {"NEARJOIN_URL": f"http://127.0.0.1:{self.server.port}"}
        output = subprocess.check_output([PROGRAMS / "nearjoin", *words], env=environment, timeout=PATIENCE)
        return [json.loads(line) for line in output.splitlines()]


class Filters(WithCommand):
    def setUp(self) -> None:
        super().setUp()
        self.rows = random_rows(400, seed=1)
        self.store(self.rows, results="none")

    def test_a_filter_comes_before_k_limit_and_total(self) -> None:
        queries = random_rows(12, seed=2)
        for where in FILTERS:
            chosen = passing(self.rows, where)
            for options in (
                {},
                {"k": 3},
                {"k": 40, "limit": 2},
                {"k": 9, "radius": 5},
                {"limit": 0},
                {"radius": 1},
            ):
                answers = self.server.post(f"{C}/search", queries, filter=json.dumps(where), **options).rows()
                by_id = self.server.get(f"{C}/search", id="1-7", filter=json.dumps(where), **options).json()
                for query, answer in zip([*queries, self.rows[7]], [*answers, by_id], strict=True):
                    radius = options.get("radius", 64 if "k" in options else 3)
                    found = [
                        {"id": row["id"], "distance": distance(row, query)}
                        for row in chosen
                        if row is not query
                    ]
                    found = sorted((m for m in found if m["distance"] <= radius), key=lambda m: m["distance"])
                    found = found[: options.get("k")]
                    self.assertEqual(answer["total"], len(found), (where, options))
                    self.assertEqual(answer["matches"], found[: options.get("limit", 100)], (where, options))

    def test_a_crowd_is_filtered_in_pages_and_deleted_in_batches(self) -> None:
        self.store(
            "id,value,n\n" + "".join(f"{n},ff,{n}\n" for n in range(40_000)), format="csv", results="none"
        )
        where = '{"n": {"gte": 5000}}'
        found = self.server.get(f"{C}/search", value="ff", filter=where, limit=9000).json()
        self.assertEqual([match["id"] for match in found["matches"]], [str(n) for n in range(5000, 14_000)])
        self.assertEqual(found["total"], 35_000)
        self.assertEqual(self.server.post(f"{C}/deletions", None, filter=where).json()["deleted"], 35_000)
        self.assertEqual(self.record_count(), 5400)

    def test_both_ends_of_a_pair_pass(self) -> None:
        for where, across, radius in zip(
            [*FILTERS, {}], ["", "shop", "year"] * 3, [3, 1, 5, 3, 3, 0, 64, 3, 1], strict=True
        ):
            chosen = passing(self.rows, where)
            options = {"filter": json.dumps(where), "radius": radius} | ({"across": across} if across else {})
            self.assertEqual(
                self.server.get(f"{C}/pairs", **options).rows(), plain_pairs(chosen, chosen, across, radius)
            )

    def test_pairs_with_another_collection(self) -> None:
        others, where = random_rows(100, seed=2), FILTERS[1]
        self.server.call("PUT", "/v1/collections/d", {"radius": 1}).ok()
        self.server.post("/v1/collections/d/records", others).ok()
        pairs = plain_pairs(passing(others, where), passing(self.rows, where), "shop")
        self.assertEqual(
            self.command("pairs", "c", "--with", "d", "--across", "shop", "--filter", json.dumps(where)),
            [pair | {"a": pair["b"], "b": pair["a"]} for pair in pairs],
        )
        self.server.call("PUT", "/v1/collections/e", {"radius": 1, "bits": 8}).ok()
        self.assertIn("bits", self.server.get(f"{C}/pairs", across="shop", **{"with": "e"}).complaint())

    def test_other_metrics_give_the_pairs_that_they_give_unfiltered(self) -> None:
        rng = random.Random(3)
        rows = [{"id": str(n), "value": " ".join(rng.choices("1234", k=4)), "n": n % 3} for n in range(90)]
        clauses = [{"field": "value", "metric": "osa", "radius": 1}]
        for number, (settings, wider) in enumerate([
            ({"metric": "osa", "radius": 1}, {"radius": 2}),
            ({"metric": "jaccard", "similarity": 0.9}, {"similarity": 0.5}),
            ({"metric": "equal"}, {}),
            ({"rule": {"any": clauses}}, {"similarity": 0.1, "explain": "true"}),
        ]):  # fmt: skip
            path = f"/v1/collections/m{number}"
            self.server.call("PUT", path, settings).ok()
            self.server.post(f"{path}/records", rows).ok()
            for options in {}, wider:
                pairs = self.server.get(f"{path}/pairs", **options).rows()
                wanted = [pair for pair in pairs if {int(pair["a"]) % 3, int(pair["b"]) % 3} == {1, 2}]
                self.assertTrue(wanted)
                found = self.server.get(f"{path}/pairs", filter='{"n": {"ne": 0}}', across="n", **options)
                self.assertEqual(found.rows(), wanted, settings)

    def test_across_goes_with_explain(self) -> None:
        rule = json.dumps({"any": [{"field": "name", "metric": "osa", "radius": 1}]})
        table = "id,name,shop\n1,Ann,a\n2,Ann,a\n3,Anne,b\n"
        pairs = self.server.post(
            "/v1/join", table, format="csv", rule=rule, explain="true", across="shop"
        ).rows()
        found = [(pair["a"], pair["b"], pair["fields"][0]["distance"]) for pair in pairs]
        self.assertEqual(found, [("1", "3", 1), ("2", "3", 1)])

    def test_across_in_joins(self) -> None:
        rows, others = self.rows[:250], random_rows(60, seed=2)
        answer = self.server.post("/v1/join", rows, radius=3, across="year")
        self.assertEqual(answer.rows(), plain_pairs(rows, rows, "year"))
        for unmatched in 0, 90_000:
            join = "join", "--radius", "3", "--across", "shop", *SPILLING, self.file(rows, unmatched)
            self.assertEqual(self.command(*join), plain_pairs(rows, rows, "shop"))
            self.assertEqual(self.command(*join, self.file(others)), plain_pairs(rows, others, "shop"))

    def test_across_spends_no_time_on_copies_of_one_side(self) -> None:
        rows = self.file([{"value": "ff", "shop": "a"}] * 200_000)
        for memory in "16MiB", "1GiB":
            self.assertEqual(
                self.command("join", rows, "--radius", "1", "--across", "shop", "--memory", memory), []
            )

    def test_export_and_delete(self) -> None:
        for where in FILTERS:
            chosen = passing(self.rows, where)
            self.assertEqual(self.command("export", "c", "--filter", json.dumps(where)), chosen)
        for where in FILTERS[1:4]:
            chosen = passing(self.rows, where)
            answer = self.command("remove", "c", "--filter", json.dumps(where))
            self.assertEqual(answer, [{"deleted": len(chosen), "missing": 0}])
            self.rows = [row for row in self.rows if row not in chosen]
            self.assertEqual(self.server.get(f"{C}/records").rows(), self.rows)

    def test_mistakes_are_named_and_delete_nothing(self) -> None:
        for where, cause in [
            ("{}", "every record"),
            ('{"shpo": {"ne": "a"}}', '"shpo": no record has this field'),
            ('{"year": {"gt": 0}, "Shop": null}', '"shop"'),
            ('{"id": {"in": ["1-1"]}}', "sees only meta"),
            ("", "must be a JSON object"),
            ("[1]", "it is a JSON array"),
            ('{"a": 1} x', "column 10"),
            (b'{"a": "\xff"}', "UTF-8"),
            ('{"year": {"gtee": 1}}', '"year.gtee": there is no operator'),
            ('{"year": {}}', '"year": it needs an operator'),
            ('{"year": {"gt": null}}', '"year.gt": it must be a number or a string'),
            ('{"year": 1e99999999999}', "exponent"),
            ('{"tag": ["x"]}', '"tag": it must be a string'),
            ('{"tag": {"in": "x"}}', '"tag.in": it must be a list'),
            ('{"tag": {"in": [1, {}]}}', '"tag.in.1"'),
            ('{"a":' + "[" * 5000 + "]" * 5000 + "}", "nests too deeply"),
            (json.dumps(dict.fromkeys(range(101), 1)), "at most 100 conditions"),
            (json.dumps({"a": "x" * 33_000}), "32 KiB"),
        ]:
            self.assertIn(cause, self.server.post(f"{C}/deletions", None, filter=where).complaint())
        self.assertIn(
            "not both", self.server.post(f"{C}/deletions", "1-1\n", filter='{"shop": "a"}').complaint()
        )
        self.assertEqual(self.record_count(), len(self.rows))
        self.assertIn('"shop"', self.server.post("/v1/join", self.rows, radius=1, across="Shop").complaint())
        self.assertIn('"shop"', self.server.get(f"{C}/pairs", across="Shop").complaint())
        self.assertEqual(
            self.server.post(f"{C}/deletions", None, filter='{"spam": true}').json()["deleted"], 0
        )
        self.assertIn("across", self.server.get(f"{C}/pairs", across="").complaint())
        self.assertIn(
            "across",
            self.server.post("/v1/join", self.rows, radius=1, across="shop", output="cost").complaint(),
        )


class Cohesion(WithCommand):
    flags = "--memory", "64MiB"

    def test_stored_and_one_shot_groups_follow_the_definition(self) -> None:
        rows = random_rows(300, seed=4)
        self.store(rows, results="none")
        self.server.post(f"{C}/deletions", [row["id"] for row in rows[:100:2]]).ok()
        rows = rows[1:100:2] + rows[100:]
        counts = set()
        for cohesion in "0", "0.3", "0.5", "1":
            wanted = plain_groups(rows, cohesion)
            counts.add(len(wanted))
            self.assertEqual(ids_in(self.command("groups", "c", "--cohesion", cohesion)), wanted)
            one_shot = self.server.post("/v1/dedup", rows, radius=3, output="groups", cohesion=cohesion)
            self.assertEqual(ids_in(one_shot.rows()), wanted)
        self.assertEqual(len(counts), 4)
        dedup = "dedup", self.file(rows, unmatched=60_000), "--radius", "3", "--output", "groups", *SPILLING
        self.assertEqual(ids_in(self.command(*dedup, "--cohesion", "0.5")), plain_groups(rows, "0.5"))

    def test_linked_records_stay_together(self) -> None:
        rows, rng = random_rows(200, seed=5), random.Random(5)
        links = [[row["id"] for row in rng.sample(rows, 2)] for _ in range(12)] + [["5-3", "x"], ["y", "z"]]
        self.store(rows, results="none")
        self.server.post(f"{C}/links", [{"a": a, "b": b} for a, b in links]).ok()
        for cohesion in "0.2", "1":
            groups = self.server.get(f"{C}/groups", cohesion=cohesion).rows()
            self.assertEqual(ids_in(groups), plain_groups(rows, cohesion, links))

    def test_many_groups_and_many_copies(self) -> None:
        chains = [code ^ flip for flip in (0, 0x7, 0x3F, 0x1FF) for code in random_codes(6000, 64)]
        lines = "".join(f"{code:016x} {n}\n" for n, code in enumerate(chains + [0, 0x7, 0x3F] * 20_000))
        self.store(lines, results="none")
        groups = self.server.get(f"{C}/groups", cohesion=0.6).rows()
        self.assertEqual(Counter(group["size"] for group in groups), {2: 12_000, 40_000: 1, 20_000: 1})
        self.assertEqual(
            self.server.post("/v1/dedup", lines, radius=3, output="groups", cohesion=0.6).rows(), groups
        )

    def test_too_many_pairs_and_wrong_shares_are_refused(self) -> None:
        lines = "".join(f"{code:04x}\n" for code in range(2000))
        refusal = self.server.post("/v1/dedup", lines, radius=16, output="groups", cohesion=0.5)
        self.assertIn("--memory", refusal.error(422, "too_costly")["message"])
        for wrong in "1.01", "-1", "inf", "1e-30", "half":
            self.assertIn("cohesion", self.server.get(f"{C}/groups", cohesion=wrong).complaint())
        self.assertIn(
            "output=groups", self.server.post("/v1/dedup", lines, radius=1, cohesion=0.5).complaint()
        )
