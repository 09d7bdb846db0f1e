"""Rules over several fields, through every route."""

import csv
import io
import json
import random
from itertools import combinations
from typing import Any

from distances import DISTANCES
from harness import ApiTest

Row = dict[str, str]
Rule = dict[str, Any]

R = "/v1/collections/r"
FIELDS = ["name", "town", "age", "tags"]
EMAIL = {"field": "email", "metric": "equal", "ignore": ["case"]}
NAME = {"field": ["doc.first", "doc.last"], "metric": "osa", "radius": 1}
PERSON = {"any": [EMAIL, {"all": [NAME, {"field": "born", "metric": "date", "radius": 1, "blank": "match"}]}]}
PEOPLE = [
    {"id": "a", "email": "x@a", "doc": {"first": "Ann", "last": "Lee", "n": 1}, "born": "2000-01-01"},
    {"id": "b", "email": "y@b", "doc": {"first": "Anne", "last": "Lee"}, "born": None, "plan": "gold"},
    {"id": "c", "email": 'q"@c', "born": 19990101},
    {"id": "d"},
]
A_AND_B = [
    {"path": "any[0]", "field": "email", "metric": "equal", "distance": 1, "blank": False, "held": False},
    {
        "path": "any[1].all[0]",
        "field": NAME["field"],
        "metric": "osa",
        "distance": 1,
        "blank": False,
        "held": True,
    },
    {"path": "any[1].all[1]", "field": "born", "metric": "date", "blank": True, "held": True},
]


def random_row(dice: random.Random, name: object) -> Row:
    """One town has most of the rows, and a fifth of the cells are blank."""
    cells = {
        "name": "".join(dice.choices("abc", k=dice.randint(3, 6))),
        "town": "Bonn" if dice.random() < 0.7 else dice.choice(["Ulm", "Hof", "Kiel"]),
        "age": str(int(dice.expovariate(0.02))),
        "tags": " ".join(dice.sample("pqrstuvw", dice.randint(1, 4))),
    }
    return {"id": str(name)} | {field: "" if dice.random() < 0.2 else cell for field, cell in cells.items()}


def random_rule(dice: random.Random, depth: int = 2) -> Rule:
    if depth == 0 or (depth == 1 and dice.random() < 0.4):
        clauses: list[Rule] = [
            {"field": "name", "metric": dice.choice(["osa", "levenshtein", "indel"]), "radius": 1},
            {"field": dice.choice(FIELDS), "metric": "equal"},
            {"field": "age", "metric": "numeric", "radius": dice.randrange(3)},
            {"field": dice.choice(["tags", ["town", "tags"]]), "metric": "jaccard", "similarity": 0.75},
        ]
        return dice.choice(clauses) | ({"blank": "match"} if dice.random() < 0.2 else {})
    children = [random_rule(dice, depth - 1) for _ in range(dice.randint(2, 3))]
    kind = dice.choice(["all", "any", "at_least"])
    if kind != "at_least":
        return {kind: children}
    weights = [3, *dice.choices([-1, 1, 2], k=len(children) - 1)]
    return {"at_least": 3, "of": [child | {"weight": w} for child, w in zip(children, weights, strict=True)]}


def meets(rule: Rule, x: Row, y: Row) -> bool:
    if "at_least" in rule:
        return bool(sum(each["weight"] for each in rule["of"] if meets(each, x, y)) >= rule["at_least"])
    if "field" not in rule:
        return (all if "all" in rule else any)(meets(each, x, y) for each in rule.get("all") or rule["any"])
    fields = rule["field"] if isinstance(rule["field"], list) else [rule["field"]]
    a, b = (" ".join(row[field] for field in fields).strip() for row in (x, y))
    if not a or not b:
        return rule.get("blank") == "match"
    distance = abs(int(a) - int(b)) if rule["metric"] == "numeric" else DISTANCES[rule["metric"]](a, b)
    return bool(distance <= (1 - rule["similarity"] if "similarity" in rule else rule.get("radius", 0)))


def sound_rule(dice: random.Random) -> Rule:
    empty = dict.fromkeys(FIELDS, "")
    while meets(rule := random_rule(dice), empty, empty):
        pass
    return rule


def brute_force(rule: Rule, rows: list[Row]) -> list[tuple[str, ...]]:
    return sorted(tuple(sorted((x["id"], y["id"]))) for x, y in combinations(rows, 2) if meets(rule, x, y))


def ends_of(pairs: list[Row]) -> list[tuple[str, ...]]:
    return sorted(tuple(sorted((pair["a"], pair["b"]))) for pair in pairs)


def as_table(rows: list[Row]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([["id", *FIELDS], *([cell or "N/A" for cell in row.values()] for row in rows)])
    return text.getvalue()


class RandomRules(ApiTest):
    def test_once(self) -> None:
        for seed in range(20):
            dice = random.Random(seed)
            rule, rows = sound_rule(dice), [random_row(dice, number) for number in range(120)]
            wanted = brute_force(rule, rows)
            with self.subTest(rule=rule):
                for body, algorithm in (rows, "auto"), (as_table(rows), "passes"):
                    pairs = self.server.post("/v1/join", body, rule=json.dumps(rule), algorithm=algorithm)
                    self.assertEqual(ends_of(pairs.rows()), wanted)
                kept: list[Row] = []
                for row in rows:
                    kept += [] if any(meets(rule, row, other) for other in kept) else [row]
                self.assertEqual(self.server.post("/v1/dedup", rows, rule=json.dumps(rule)).json(), kept)

    def test_through_stores_replaces_deletes_and_a_crash(self) -> None:
        for seed in range(100, 108):
            dice, path = random.Random(seed), f"{R}{seed}"
            rule = sound_rule(dice)
            self.server.call("PUT", path, {"rule": rule, "algorithm": ["auto", "passes"][seed % 2]}).ok()
            live: dict[str, Row] = {}
            for turn in range(4):
                rows = [random_row(dice, dice.randrange(130)) for _ in range(50)]
                self.server.post(f"{path}/records", as_table(rows) if turn % 2 else rows, results="none").ok()
                live |= {row["id"]: row for row in rows}
                gone = dice.sample(sorted(live), 8)
                self.server.post(f"{path}/deletions", gone).ok()
                live = {name: row for name, row in live.items() if name not in gone}
                if turn == 2:
                    self.server.kill()
                    self.server.start()
            with self.subTest(rule=rule):
                self.check_collection(path, rule, list(live.values()))
                self.check_newcomers(path, rule, list(live.values()), dice)

    def check_collection(self, path: str, rule: Rule, rows: list[Row]) -> None:
        wanted = brute_force(rule, rows)
        self.assertEqual(ends_of(self.server.get(f"{path}/pairs").rows()), wanted)
        followed: list[Row] = []
        for change in self.server.get(f"{path}/changes", limit=100_000).json()["changes"]:
            if change["op"] == "pair":
                followed.append(change)
            else:
                followed = [pair for pair in followed if change["id"] not in (pair["a"], pair["b"])]
        self.assertEqual(ends_of(followed), wanted)

        group_of = {row["id"]: frozenset([row["id"]]) for row in rows}
        for a, b in wanted:
            group_of |= dict.fromkeys(merged := group_of[a] | group_of[b], merged)
        groups = {frozenset(group["ids"]) for group in self.server.get(f"{path}/groups").rows()}
        self.assertEqual(groups, {group for group in group_of.values() if len(group) > 1})
        for name in [row["id"] for row in rows[:10]]:
            found = self.server.get(f"{path}/graph/neighbors", id=name).json()["records"]
            self.assertEqual(
                ends_of([{"a": name, "b": each["id"]} for each in found]), [p for p in wanted if name in p]
            )

    def check_newcomers(self, path: str, rule: Rule, rows: list[Row], dice: random.Random) -> None:
        newcomers = [random_row(dice, f"new{number}") for number in range(30)]
        answers = self.server.post(f"{path}/search", newcomers, limit=1000).rows()
        for query, answer in zip(newcomers, answers, strict=True):
            wanted = [row["id"] for row in rows if meets(rule, query, row)]
            self.assertCountEqual([match["id"] for match in answer["matches"]], wanted)
        results = self.server.post(f"{path}/records", newcomers, on_match="skip", results="all").json()[
            "results"
        ]
        for query, result in zip(newcomers, results, strict=True):
            self.assertEqual(result["stored"], not any(meets(rule, query, row) for row in rows))
            rows = [*rows, query] if result["stored"] else rows


class People(ApiTest):
    def setUp(self) -> None:
        super().setUp()
        self.server.call("PUT", R, {"rule": PERSON}).ok()
        self.server.post(f"{R}/records", PEOPLE).ok()

    def refusal(self, path: str, body: object, **parameters: str) -> str:
        return str(self.server.post(path, body, **parameters).error(400, "bad_value")["message"])

    def test_the_fields_are_the_value_and_an_export_comes_back_the_same(self) -> None:
        records = self.server.get(f"{R}/records").rows()
        value = {"email": "x@a", "doc.first": "Ann", "doc.last": "Lee", "born": "2000-01-01"}
        self.assertEqual(records[0], {"id": "a", "value": value, "meta": {"doc": {"n": 1}}})
        self.assertEqual(records[3], {"id": "d", "value": {}, "meta": {}})
        settings = self.server.get(R).json()["settings"]
        for number, kind in enumerate(["application/x-ndjson", "text/csv"]):
            export = self.server.get(f"{R}/records", headers={"Accept": kind}).ok().body
            self.server.call("PUT", f"{R}{number}", settings).ok()
            self.server.post(f"{R}{number}/records", export).ok()
            self.assertEqual(self.server.get(f"{R}{number}/records").rows(), records)
            self.assertEqual(self.server.post(f"{R}/records", export).json()["unchanged"], len(PEOPLE))
            self.assertEqual(ends_of(self.server.post("/v1/join", export, like="r").rows()), [("a", "b")])

    def test_every_route_explains(self) -> None:
        query = json.dumps({"email": "z", "doc": {"first": "Ann", "last": "Lee"}})
        self.server.call("PUT", f"{R}2", {"rule": PERSON}).ok()
        self.server.post(f"{R}2/records", PEOPLE[1]).ok()
        for found in (
            self.server.post("/v1/join", PEOPLE, rule=json.dumps(PERSON), explain="true").rows()[0],
            self.server.get(f"{R}/pairs", explain="true").rows()[0],
            self.server.get(f"{R}/pairs", explain="true", **{"with": "r2"}).rows()[0],
            self.server.get(f"{R}/search", id="a", explain="true").json()["matches"][0],
            self.server.get(f"{R}/search", value=query, explain="true").json()["matches"][1],
            self.server.post(f"{R}/search", PEOPLE, explain="true").rows()[0]["matches"][1],
            self.server.post(f"{R}2/records", PEOPLE[0], explain="true").json()["results"][0]["matches"][0],
        ):
            self.assertEqual(found["fields"], A_AND_B)
        self.assertNotIn("fields", self.server.get(f"{R}/pairs").rows()[0])
        table = self.server.get(f"{R}/pairs", explain="true", headers={"Accept": "text/csv"}).ok().body
        self.assertEqual(json.loads(next(csv.DictReader(io.StringIO(table.decode())))["fields"]), A_AND_B)

    def test_a_long_record_is_explained(self) -> None:
        self.server.post(f"{R}/records", PEOPLE[1] | {"plan": "x" * 5000}).ok()
        self.assertEqual(self.server.get(f"{R}/pairs", explain="true").rows()[0]["fields"], A_AND_B)
        self.assertEqual(
            self.server.get(f"{R}/search", id="a", explain="true").json()["matches"][0]["fields"], A_AND_B
        )

    def test_unknown_fields_are_refused_with_those_that_exist(self) -> None:
        self.assertRegex(
            self.refusal(f"{R}/records", "id,mail\n1,x\n"), r'no column "email".*\["id", "mail"\]'
        )
        rows = [{"mail": "x", "doc": {"first": "A", "last": "B"}, "born": None}] * 2
        self.assertRegex(self.refusal(f"{R}/records", rows), r'the field "email".*"mail", "doc.first"')
        self.assertIn("no row has", self.refusal("/v1/join", [{"email": "x"}] * 2, like="r"))
        self.assertIn("no row has", self.refusal(f"{R}/records", {"Email": "x", "born": None}))
        self.server.get(f"{R}/search", value='{"mail": "x"}').error(400, "bad_value")
        self.assertIn(
            "JSON object", self.server.get(f"{R}/search", value="x").error(400, "bad_value")["message"]
        )
        self.assertRegex(
            self.refusal(f"{R}/records", [{"born": None}, {"born": "soon"}]), 'line 2: in "born"'
        )
        self.assertEqual(self.server.get(R).json()["records"], len(PEOPLE))

    def test_a_filter_on_a_field_of_the_rule_is_refused(self) -> None:
        for route, more in ("records", {}), ("pairs", {}), ("search", {"id": "a"}):
            answer = self.server.get(f"{R}/{route}", filter='{"email": "x@a"}', **more)
            self.assertIn("sees only meta", answer.complaint())

    def test_a_form_may_leave_out_fields(self) -> None:
        stored = self.server.post(f"{R}/records", {"email": "X@A", "plan": "trial"}, on_match="skip").json()
        self.assertEqual((stored["skipped"], stored["results"][0]["matches"][0]["id"]), (1, "a"))

    def test_wrong_rules_are_refused_with_the_path(self) -> None:
        deep: Rule = EMAIL
        for _ in range(9):
            deep = {"all": [deep]}
        for rule, cause in [
            (
                {"any": [EMAIL, {"all": [{"field": "a", "metric": "osa"}]}]},
                r"at any\[1\]\.all\[0\]: .*radius",
            ),
            ({"any": [EMAIL | {"weight": 2}]}, r"at any\[0\]: a weight"),
            (EMAIL | {"blank": "match"}, "two empty rows"),
            ({"any": [EMAIL] * 257}, "at most 256"),
            (deep, "at most 8 deep"),
        ]:
            self.assertRegex(self.server.call("PUT", f"{R}2", {"rule": rule}).complaint(), cause)
            self.assertRegex(self.server.post("/v1/join", PEOPLE, rule=json.dumps(rule)).complaint(), cause)
        self.server.call("PUT", f"{R}2", {"rule": deep["all"][0]}).ok()
        for parameters, cause in [
            ({"rule": "{"}, "not valid JSON"),
            ({"rule": "[" * 10_000}, "too deeply"),
            ({"like": "r", "value_field": "email"}, "leave out value_field"),
            ({"like": "r", "metric": "equal"}, "only one"),
        ]:
            self.assertIn(cause, self.server.post("/v1/dedup", PEOPLE, **parameters).complaint())
        self.server.post("/v1/join", PEOPLE, like="absent").error(404, "not_found")

    def test_a_rule_may_take_16_mib(self) -> None:
        body = json.dumps({"rule": EMAIL})
        self.server.call("PUT", f"{R}2", body.ljust(2 << 20)).ok()
        self.assertIn("16 MiB", self.server.call("PUT", f"{R}3", body.ljust((16 << 20) + 1)).complaint())
        self.assertIn("1 MiB", self.server.call("PUT", f"{R}3", '{"radius": 1}'.ljust(2 << 20)).complaint())

    def test_like_borrows_a_metric_and_its_width(self) -> None:
        self.assertEqual(ends_of(self.server.post("/v1/join", "00\n07\nff\n", like="c").rows()), [("1", "2")])
        self.assertEqual(len(self.server.post("/v1/join", "00\n07\nff\n", like="c", radius=8).rows()), 3)
        self.assertIn("64", self.refusal("/v1/join", "f" * 32 + "\n", like="c"))
