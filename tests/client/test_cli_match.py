"""nearjoin match, on small generated tables: what it finds, each of its outputs, and each form of input."""

import csv
import gzip
import io
import itertools
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable

from harness import PATIENCE
from test_cli import Cli, rows_in

Row = dict[str, str]
Pairs = set[frozenset[str]]


def word(dice: random.Random, syllables: int = 3) -> str:
    return "".join(dice.choice("bdfgklmnprstvz") + dice.choice("aeiou") for _ in range(syllables)).title()


def mistyped(text: str, dice: random.Random) -> str:
    at = dice.choice([at for at, letter in enumerate(text) if letter.islower()])
    return text[:at] + "x" + text[at + 1 :]


def people(count: int, copies: int, seed: int = 1) -> list[Row]:
    """The first few have a copy with a typo and a blank. An id is p or q, and then the person's number."""
    dice = random.Random(seed)
    towns = [word(dice) for _ in range(12)]
    rows = [
        {
            "id": f"p{number}",
            "first": word(dice),
            "last": word(dice, 4),
            "street": f"{dice.randint(1, 99)} {word(dice)} Road",
            "town": dice.choice(towns),
            "phone": f"0{dice.randrange(10**9):09}",
        }
        for number in range(count)
    ]
    for number, row in enumerate(rows[:copies]):
        field = dice.choice(["first", "last"])
        blank = dice.choice(["street", "town", "phone"])
        rows.append(row | {"id": f"q{number}", field: mistyped(row[field], dice), blank: ""})
    return rows


def as_table(rows: list[Row], delimiter: str = ",", line_end: str = "\n") -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, lineterminator=line_end)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_ndjson(rows: Iterable[object]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def cells_in(text: str, delimiter: str = ",") -> list[Row]:
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


def pairs_marked(rows: list[Row], entity: str = "entity") -> Pairs:
    members = defaultdict(list)
    for row in rows:
        members[row[entity]].append(row["id"])
    return {frozenset(pair) for ids in members.values() for pair in itertools.combinations(ids, 2)}


def copies(count: int) -> Pairs:
    return {frozenset((f"p{number}", f"q{number}")) for number in range(count)}


def without_marks(rows: list[Row]) -> list[Row]:
    return [dict(list(row.items())[3:]) for row in rows]


PEOPLE = people(150, 40)
TRUE_PAIRS = copies(40)
BY_NAME = json.dumps({"field": "name", "metric": "equal"})


class Matching(Cli):
    def match(self, rows: list[Row], *words: str) -> str:
        return str(self.output("match", self.file("rows.csv", as_table(rows)), *words))

    def pairs(self, rows: list[Row], *words: str) -> Pairs:
        return pairs_marked(cells_in(self.match(rows, *words)))


class Finding(Matching):
    def test_the_order_of_rows_and_their_ids_are_no_evidence(self) -> None:
        def answer(rows: list[Row], names: dict[str, str]) -> dict[frozenset[str], float]:
            pairs = rows_in(self.match(rows, "--output", "pairs"))
            return {frozenset((names[pair["a"]], names[pair["b"]])): pair["similarity"] for pair in pairs}

        wanted = answer(PEOPLE, {row["id"]: row["id"] for row in PEOPLE})
        self.assertEqual(set(wanted), TRUE_PAIRS)
        for seed in range(3):
            rows = random.Random(seed).sample(PEOPLE, len(PEOPLE))
            renamed = [row | {"id": str(number)} for number, row in enumerate(rows)]
            self.assertEqual(answer(renamed, {str(n): row["id"] for n, row in enumerate(rows)}), wanted)

    def test_the_number_of_threads_changes_nothing(self) -> None:
        rows = people(4000, 1000)
        for output in "rule", "marked":
            one, three = (self.match(rows, "--output", output, "--threads", count) for count in "13")
            self.assertEqual(one, three)

    def test_the_first_bad_row_is_named_on_any_thread(self) -> None:
        rows = [{"name": f"n{number}", "size": "1.5"} for number in range(9000)]
        for number in 4000, 4700, 6200:
            rows[number]["size"] = "large"
        rule = json.dumps({"field": "size", "metric": "numeric", "radius": 0})
        table = self.file("rows.csv", as_table(rows))
        self.assertIn("line 4002", self.complaint(1, "match", table, "--rule", rule, "--threads", "4"))

    def test_a_table_without_duplicates(self) -> None:
        self.assertEqual(self.pairs(people(400, 0)), set())

    def test_a_household_is_several_people(self) -> None:
        dice = random.Random(2)
        siblings = [row | {"id": "s" + row["id"], "first": word(dice)} for row in PEOPLE[100:130]]
        self.assertEqual(self.pairs(PEOPLE + siblings), TRUE_PAIRS)

    def test_neighbours_are_other_addresses(self) -> None:
        dice = random.Random(3)
        streets = [(word(dice, 4), word(dice)) for _ in range(60)]
        rows = [
            {"id": f"p{number}", "address": f"{house} {street} Street", "town": town}
            for number, ((street, town), house) in enumerate(
                (place, house) for place in streets for house in dice.sample(range(1, 99), 4)
            )
        ]
        rows += [
            row | {"id": f"q{number}", "address": row["address"].replace("Street", "St")}
            for number, row in enumerate(rows[:30])
        ]
        self.assertEqual(self.pairs(rows), copies(30))

    def test_another_model_is_another_product(self) -> None:
        dice = random.Random(4)
        lines = [f"{word(dice)} {word(dice)} {dice.choice(['Camera', 'Kettle', 'Drill'])}" for _ in range(80)]
        titles = [f"{line} KX{model}" for line in lines for model in dice.sample(range(100, 999), 3)]
        rows = [{"id": f"p{number}", "title": title} for number, title in enumerate(titles)]
        rows += [
            {"id": f"q{n}", "title": title.upper().replace("KX", "KX-")}
            for n, title in enumerate(titles[:30])
        ]
        self.assertEqual(self.pairs(rows), copies(30))

    def test_one_column(self) -> None:
        rows = [{"id": row["id"], "name": f"{row['first']} {row['last']}"} for row in PEOPLE]
        self.assertEqual(self.pairs(rows), TRUE_PAIRS)

    def test_two_rows(self) -> None:
        self.assertEqual(self.pairs([PEOPLE[0], PEOPLE[150]]), copies(1))
        self.assertEqual(self.pairs(PEOPLE[:2]), set())

    def test_one_row(self) -> None:
        self.assertEqual(
            cells_in(self.match(PEOPLE[:1])), [{"entity": "p0", "entity_size": "1", "score": ""} | PEOPLE[0]]
        )

    def test_no_rows(self) -> None:
        for text in "", "id,name\n":
            self.assertIn("no rows", self.complaint(1, "match", self.file("a.csv", text)))

    def test_500_columns(self) -> None:
        dice = random.Random(5)
        rows = [{"id": f"p{n}"} | {f"field {c}": word(dice) for c in range(500)} for n in range(40)]
        rows += [
            {name: mistyped(cell, dice) if dice.random() < 0.1 else cell for name, cell in row.items()}
            | {"id": f"q{number}"}
            for number, row in enumerate(rows[:8])
        ]
        self.assertEqual(self.pairs(rows), copies(8))

    def test_nothing_to_match_on(self) -> None:
        table = as_table([{"id": str(number), "note": ""} for number in range(50)])
        self.assertIn("nothing to match", self.complaint(1, "match", self.file("a.csv", table)))

    def test_fields_names_the_columns_to_use(self) -> None:
        rule = json.loads(self.match(PEOPLE, "--fields", "last,phone", "--output", "rule"))
        self.assertEqual({item["field"] for item in rule["score"]["of"]}, {"last", "phone"})
        self.assertIn('"phone"', self.complaint(1, "match", "rows.csv", "--fields", "fone"))

    def test_an_earlier_answer_is_no_evidence(self) -> None:
        marked = cells_in(self.match(PEOPLE))
        again = cells_in(self.match(marked))
        self.assertEqual(without_marks(again), marked)
        self.assertEqual([row["score_2"] for row in again], [row["score"] for row in marked])

    def test_only_the_leading_columns_of_an_answer_are_its_marks(self) -> None:
        def fields_used(rows: list[Row]) -> set[str]:
            return {item["field"] for item in json.loads(self.match(rows, "--output", "rule"))["score"]["of"]}

        renamed = [
            {name.replace("last", "entity_name"): cell for name, cell in row.items()} for row in PEOPLE
        ]
        self.assertIn("entity_name", fields_used(cells_in(self.match(renamed))))
        of_two = [{"match": row["last"], "score": row["phone"]} | row for row in PEOPLE]
        self.assertFalse(fields_used(of_two) & {"match", "score"})


class Outputs(Matching):
    def test_marked_keeps_every_row(self) -> None:
        marked = cells_in(self.match(PEOPLE))
        self.assertEqual(without_marks(marked), PEOPLE)
        for row in marked:
            has_copy = int(row["id"][1:]) < 40
            self.assertEqual(
                (row["entity"], row["entity_size"]), ("p" + row["id"][1:], "2" if has_copy else "1")
            )
            self.assertTrue(0.5 <= float(row["score"]) <= 1 if has_copy else row["score"] == "")

    def test_a_column_that_is_named_score_stays(self) -> None:
        marked = cells_in(self.match([row | {"score": "7"} for row in PEOPLE]))
        self.assertEqual(list(marked[0])[:3], ["entity", "entity_size", "score_2"])
        self.assertEqual({row["score"] for row in marked}, {"7"})

    def test_pairs_as_a_table_and_explained(self) -> None:
        pairs = cells_in(self.match(PEOPLE, "--output", "pairs", "--csv"))
        self.assertEqual({frozenset((pair["a"], pair["b"])) for pair in pairs}, TRUE_PAIRS)
        for pair, explained in zip(
            pairs, rows_in(self.match(PEOPLE, "--output", "pairs", "--explain")), strict=True
        ):
            self.assertEqual(
                (explained["a"], explained["similarity"]), (pair["a"], float(pair["similarity"]))
            )
            self.assertGreater(sum(field.get("weight", 0) for field in explained["fields"]), 0)

    def test_merged_fills_the_fullest_row(self) -> None:
        table = 'id;name;town;phone;note\n1;Ann;N/A;;x\n2;Ann;Ulm;;"a;b"\n3;Bob;;;\n4;Ann;;555;\n'
        self.assertEqual(
            self.output("match", self.file("a.csv", table), "--rule", BY_NAME, "--output", "merged"),
            'entity;entity_size;id;name;town;phone;note\n1;3;2;Ann;Ulm;555;"a;b"\n3;1;3;Bob;;;\n',
        )

    def test_kept_has_the_first_row_of_each_entity_and_obeys_labels(self) -> None:
        words = "--rule", BY_NAME, "--output", "kept"
        table = self.file("a.csv", 'id;name\n1;Ann\n2;"Ann"\n3;Bob\n')
        self.assertEqual(self.output("match", table, *words), "id;name\n1;Ann\n3;Bob\n")
        labels = "--labels", self.file("labels.csv", "a,b,same\n1,2,no\n1,3,yes\n")
        self.assertEqual(self.output("match", table, *words, *labels), 'id;name\n1;Ann\n2;"Ann"\n')
        rows = [{"id": 1, "name": "Ann"}, {"id": 2, "name": "Ann"}, {}]
        kept = self.output("match", self.file("a.json", json.dumps(rows)), *words)
        self.assertEqual(json.loads(kept), rows[::2])

    def test_merged_json_loses_nothing(self) -> None:
        rows = (
            '{"id": 1, "name": "Ann", "n": 123456789012345678901234567890,'
            ' "home": {"town": "-", "zip": 1.10}, "tags": [ ], "work": null, "age": NaN,'
            ' "x": 1, "y": 1, "z": false}\n'
            '{"id": 2, "name": "Ann", "home": {"town": "Ulm"}, "tags": [1e999],'
            ' "work": {"a\\"": 2}, "age": 3}\n'
            '{"id": 3, "name": "Ann", "more": [], "z": true}\n'
        )
        words = "--rule", BY_NAME, "--output", "merged", "--missing=-"
        self.assertEqual(
            self.output("match", self.file("a.ndjson", rows), *words),
            '{"entity":"1","entity_size":3,"id":1,"name":"Ann","n":123456789012345678901234567890,'
            '"home":{"town":"Ulm","zip":1.10},"tags":[1e999],"work":{"a\\"":2},"age":3,"x":1,"y":1,"z":false,'
            '"more":[]}\n',
        )

    def test_a_saved_rule_gives_the_same_and_can_be_edited(self) -> None:
        saved = self.match(PEOPLE, "--output", "rule")
        self.assertEqual(self.match(PEOPLE, "--rule", self.file("rule.json", saved)), self.match(PEOPLE))
        joined = rows_in(self.output("join", "rows.csv", "--rule", "rule.json"))
        self.assertEqual({frozenset((pair["a"], pair["b"])) for pair in joined}, TRUE_PAIRS)
        strict = json.loads(saved)
        strict["score"]["at_least"] = 1000
        self.assertEqual(self.pairs(PEOPLE, "--rule", self.file("rule.json", json.dumps(strict))), set())

    def test_accuracy_counts_pairs(self) -> None:
        pairs = [{"a": f"p{number}", "b": f"q{number}"} for number in range(30)] + [{"a": "p98", "b": "p99"}]
        entities = {pair["b"]: pair["a"] for pair in pairs}
        for truth in (
            pairs,
            [{"id": row["id"], "entity": entities.get(row["id"], row["id"])} for row in PEOPLE],
        ):
            words = "--output", "accuracy", "--truth", self.file("truth.csv", as_table(truth))
            answer = json.loads(self.match(PEOPLE, *words))
            for name, share in ("precision", 30 / 40), ("recall", 30 / 31), ("f1", 60 / 71):
                self.assertAlmostEqual(answer[name], share, 5)
            self.assertEqual([(pair["a"], pair["b"]) for pair in answer["missed"]], [("p98", "p99")])
            self.assertEqual(
                {pair["a"] for pair in answer["false_matches"]}, {f"p{n}" for n in range(30, 40)}
            )

    def test_a_terminal_gets_a_summary(self) -> None:
        terminal, watch = self.terminal()
        process = self.start("match", self.file("a.csv", as_table(PEOPLE)), stderr=terminal)
        process.communicate(timeout=PATIENCE)
        watch(rb"(?s)phone +by .*190 rows: 150 entities")


class Labels(Matching):
    def labels(self, *lines: str) -> tuple[str, str]:
        return "--labels", self.file("labels.csv", "\n".join(["a,b,same", *lines, ""]))

    def test_they_are_obeyed(self) -> None:
        rows = [*PEOPLE, PEOPLE[70] | {"id": "twin"}]
        rule = self.file("rule.json", self.match(rows, "--output", "rule"))
        for more in (), ("--rule", rule):
            found = self.pairs(rows, *self.labels("p0,q0,no", "p98,p99,yes", "p70,twin,No", "p1,q1,"), *more)
            self.assertLessEqual({frozenset(("p98", "p99")), frozenset(("p1", "q1"))}, found)
            self.assertFalse({frozenset(("p0", "q0")), frozenset(("p70", "twin"))} & found)

    def test_they_tune_the_rule(self) -> None:
        dice = random.Random(6)
        moved = [
            row
            | {"id": "m" + row["id"], "street": f"7 {word(dice)} Way", "town": "Ulm", "phone": f"1{number}"}
            for number, row in enumerate(PEOPLE[100:120])
        ]
        unlabelled = {frozenset((f"p{n}", f"mp{n}")) for n in range(110, 120)}
        for answer, wanted in ("yes", unlabelled), ("no", set()):
            labels = self.labels(*(f"p{n},mp{n},{answer}" for n in range(100, 110)))
            self.assertEqual(self.pairs(PEOPLE + moved, *labels) & unlabelled, wanted)

    def test_wrong_ones_are_refused_with_their_line(self) -> None:
        table = self.file("a.csv", as_table(PEOPLE))
        for lines, cause in [
            (["p1,p2,yes", "p2,p1,no"], "line 3.*other answer on line 2"),
            (["p1,p2,yes", "p2,p3,yes", "p1,p3,no"], "line 4.*other answers join"),
            (["p1,p2,maybe"], 'line 2.*"maybe"'),
            (["p1,nobody,yes"], 'line 2.*"nobody"'),
        ]:
            self.assertRegex(self.complaint(1, "match", table, *self.labels(*lines)), cause)

    def review(self, rows: list[Row], *words: str) -> list[Row]:
        review = cells_in(self.match(rows, "--output", "review", "--limit", "5", *words))
        self.assertEqual([pair["same"] for pair in review], [""] * 5)
        return review

    def test_a_review_comes_back_from_a_spreadsheet(self) -> None:
        rows = [row | {"id": f"{number:05}"} for number, row in enumerate(PEOPLE)]
        review = self.review(rows)
        self.assertEqual(review[0]["b_last"], rows[int(review[0]["b"])]["last"])
        before = self.pairs(rows)
        asked = [frozenset((pair["a"], pair["b"])) for pair in review]
        saved = [
            pair
            | {"a": str(int(pair["a"])), "b": str(int(pair["b"])), "same": str(ids not in before).upper()}
            for pair, ids in zip(review, asked, strict=True)
        ]
        labels = self.file("labels.csv", "\ufeff" + as_table(saved, ";", "\r\n"))
        self.assertEqual(self.pairs(rows, "--labels", labels) & set(asked), set(asked) - before)

    def test_a_review_suits_the_spreadsheet_that_wrote_the_table(self) -> None:
        table = self.file("a.csv", "\ufeff" + as_table(PEOPLE, ";"))
        review = self.output("match", table, "--output", "review")
        self.assertTrue(review.startswith("\ufeffa;b;same;"))
        labels = self.file("labels.csv", review + review)
        self.assertEqual(self.output("match", table, "--labels", labels), self.output("match", table))

    def test_a_second_review_asks_anew_and_can_be_appended(self) -> None:
        answers = ""
        asked: Pairs = set()
        for _ in range(3):
            review = self.review(PEOPLE, "--labels", self.file("labels.csv", answers))
            asked |= {frozenset((pair["a"], pair["b"])) for pair in review}
            answers += as_table(
                [pair | {"same": "yes" if pair["a"][1:] == pair["b"][1:] else "no"} for pair in review]
            )
        self.assertEqual(len(asked), 15)

    def test_rows_that_share_an_id_can_be_labelled(self) -> None:
        rows = [row | {"id": "x"} for row in PEOPLE]
        pair = self.review(rows)[0]
        a, b = (int(pair[side].removeprefix("x#")) - 2 for side in "ab")
        for answer in "yes", "no":
            marked = cells_in(self.match(rows, *self.labels(f"{pair['a']},{pair['b']},{answer}")))
            self.assertEqual(marked[a]["entity"] == marked[b]["entity"], answer == "yes")

    def test_a_review_runs_no_formula(self) -> None:
        rows = [row | {"id": "=" + row["id"], "last": "@" + row["last"]} for row in PEOPLE]
        pair = self.review(rows)[0]
        self.assertEqual((pair["a"][:2], pair["a_last"][:2]), ("'=", "'@"))
        found = self.pairs(rows, *self.labels(f"{pair['a']},{pair['b']},yes"))
        self.assertIn(frozenset((pair["a"][1:], pair["b"][1:])), found)


class TwoTables(Matching):
    def other(self, rows: list[Row]) -> str:
        return str(self.file("other.csv", as_table(rows)))

    def test_columns_are_paired_by_their_content(self) -> None:
        names = {
            "phone": "tel",
            "last": "family",
            "first": "given",
            "street": "road",
            "town": "place",
            "id": "id",
        }
        theirs = [{new: row[old] for old, new in names.items()} for row in PEOPLE[150:]]
        for more in (), ("--map", "first:given,last:family"):
            marked = cells_in(self.match(PEOPLE[:150], self.other(theirs), *more))
            self.assertEqual([row["match"] for row in marked], [f"q{n}" for n in range(40)] + [""] * 110)
            self.assertEqual([row["other_tel"] for row in marked[:40]], [row["tel"] for row in theirs])

    def test_one_to_one_unless_many(self) -> None:
        other = self.other([*PEOPLE[150:], PEOPLE[0] | {"id": "again"}])
        for more, wanted in ((), ["again"]), (("--many",), ["again", "q0"]):
            marked = cells_in(self.match(PEOPLE[:150], other, *more))
            self.assertEqual([row["match"] for row in marked if row["id"] == "p0"], wanted)

    def test_labels_are_obeyed(self) -> None:
        labels = self.file("labels.csv", "a,b,same\np0,q0,no\np99,q1,yes\n")
        marked = cells_in(self.match(PEOPLE[:150], self.other(PEOPLE[150:]), "--labels", labels))
        self.assertEqual([marked[number]["match"] for number in (0, 1, 2, 99)], ["", "", "q2", "q1"])

    def test_a_saved_rule_gives_the_same(self) -> None:
        other = self.other(PEOPLE[150:])
        rule = self.file("rule.json", self.match(PEOPLE[:150], other, "--output", "rule"))
        self.assertEqual(self.match(PEOPLE[:150], other, "--rule", rule), self.match(PEOPLE[:150], other))

    def test_each_is_read_in_its_own_way(self) -> None:
        theirs = [{"key": "k" + row["id"]} | row for row in PEOPLE[150:]]
        other = self.file("other", as_table(theirs, "\t").encode("utf-16-le"))
        words = "--other-format", "tsv", "--other-charset", "utf-16le", "--other-id-field", "key"
        marked = rows_in(self.output("match", self.file("a.ndjson", as_ndjson(PEOPLE[:150])), other, *words))
        self.assertEqual((marked[0]["match"], marked[0]["other"]), ("kq0", theirs[0]))
        self.assertEqual((marked[99]["match"], marked[99]["other"]), (None, None))


class Inputs(Matching):
    def test_a_table_comes_back_in_its_own_dialect(self) -> None:
        rows = [row | {"street": row["street"].replace("Road", "Straße")} for row in PEOPLE]
        wanted = cells_in(self.match(rows))
        for delimiter, line_end, opening, kept, charset in [
            (";", "\r\n", "\ufeff", "\ufeff", "utf-8"),
            ("\t", "\n", "", "", "utf-8"),
            ("|", "\r\n", "sep=|\r\n", "sep=|\r\n", "utf-8"),
            (";", "\n", "Customers, March\n\n", "", "utf-8"),
            (",", "\r\n", "", "", "windows-1252"),
            ("\t", "\r\n", "\ufeff", "\ufeff", "utf-16le"),
        ]:
            with self.subTest(opening=opening, delimiter=delimiter, charset=charset):
                table = self.file("a.csv", (opening + as_table(rows, delimiter, line_end)).encode(charset))
                out, _ = self.start("match", table, "--charset", charset).communicate(timeout=PATIENCE)
                self.assertEqual(out.decode(charset), kept + as_table(wanted, delimiter, line_end))

    def test_gzip_on_standard_input(self) -> None:
        out, _ = self.start("match", "-").communicate(gzip.compress(as_table(PEOPLE).encode()), PATIENCE)
        self.assertEqual(out.decode(), self.match(PEOPLE))

    def test_a_table_without_a_header_loses_no_row(self) -> None:
        lines = [line.partition(",")[2] for line in as_table(PEOPLE).splitlines()[1:]]
        marked = self.output("match", self.file("a.csv", "\n".join(lines))).splitlines()
        self.assertEqual([line.split(",", 3)[3] for line in marked], lines)
        self.assertTrue(marked[150].startswith("1,2,"))

    def test_names_among_the_values_may_still_be_a_header(self) -> None:
        for table in "name,red,blue\nAnn,red,blue\nBob,,blue\n", "name,town\nAnn,Ulm\nname,town\nBob,Hof\n":
            self.assertRegex(
                self.output("match", self.file("a.csv", table)), "^entity,entity_size,score,name,"
            )

    def test_json_comes_back_as_json(self) -> None:
        rows = [
            {"id": row["id"], "who": {name: row[name] or None for name in list(row)[1:]}} for row in PEOPLE
        ]
        for text, read in (as_ndjson(rows), rows_in), (json.dumps(rows, indent=2), json.loads):
            marked = read(self.output("match", self.file("rows", text)))
            self.assertEqual(without_marks(marked), rows)
            self.assertEqual(pairs_marked(marked), TRUE_PAIRS)
            self.assertEqual(len(read(self.output("match", "rows", "--output", "merged"))), 150)

    def test_plain_lines_become_a_table(self) -> None:
        names = [f"{row['first']} {row['last']}" for row in PEOPLE[:150]]
        names += [name.upper() for name in names[:40]]
        marked = cells_in(self.output("match", self.file("names.txt", "\n".join(names))))
        self.assertEqual([row["value"] for row in marked], names)
        self.assertEqual([int(row["entity"]) for row in marked], [*range(1, 151), *range(1, 41)])

    def test_repeated_and_missing_ids_keep_entities_apart(self) -> None:
        table = self.file("a.csv", "id,name\n,Ann\n2,Bob\n2,Cy\n7,Ann\n,Di\n")
        marked = self.output("match", table, "--rule", BY_NAME)
        self.assertEqual(re.findall(r"(?m)^[^,]*(?=,)", marked)[1:], ["#2", "2", "2#4", "#2", "6"])
