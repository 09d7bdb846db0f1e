"""The metrics numeric and date: spellings, conventions, and their index against exact fractions."""

import json
import random
from datetime import date, timedelta
from decimal import Context, Decimal
from fractions import Fraction
from itertools import combinations

from harness import ApiTest, maintain

N = "/v1/collections/n"


def rows_of(values):
    return [{"id": str(i), "value": value} for i, value in enumerate(values)]


def difference(x, y):
    return abs(x - y)


def shortfall(x, y):
    if x * y <= 0:
        return int(x != y)
    return 1 - min(abs(x), abs(y)) / max(abs(x), abs(y))


def crowded_numbers(dice, name, threshold):
    """Numbers of every size, each with others at the threshold, and a last digit to either side of it."""
    digits, threshold = Context(prec=38), Decimal(str(threshold))
    numbers = [Decimal(0), threshold, -threshold, Decimal("1e-300"), Decimal("-9e299")]
    for _ in range(40):
        exponent = dice.choice([0, 0, 0, -1, -2, -9, -19, -30, 12, 19, 30, -250, 250])
        base = Decimal(dice.randint(-(10 ** dice.choice([1, 3, 18])), 1000)).scaleb(exponent)
        edge = digits.add(base, threshold) if name == "radius" else digits.multiply(base, threshold)
        numbers += [base, edge, *([digits.next_plus(edge), digits.next_minus(edge)] if edge else [])]
    return [f"{number:e}" for number in numbers]


class Numbers(ApiTest):
    def create(self, **settings):
        self.server.call("DELETE", N)
        return self.server.call("PUT", N, settings).json()["settings"]

    def join(self, values, **settings):
        rows = self.server.post("/v1/join", rows_of(values), **settings).rows()
        return {(int(row["a"]), int(row["b"])): row["distance"] for row in rows}

    def faults(self, values, **settings):
        error = self.server.post("/v1/join", rows_of(values), radius=0, **settings).error(400, "bad_value")
        return {row["line"]: row["message"] for row in error["rows"]}

    def same(self, *values, **settings):
        self.assertEqual(len(self.join(values, radius=0, **settings)), len(list(combinations(values, 2))))

    def test_numbers_are_read_as_they_are_written(self):
        for plain, *spellings in (
            (1234.5, "1,234.50", "1.234,50", "1 234,50", "1\u202f234,5", "1'234.5", "12345e-1", "1,2345E3"),
            (
                1234.5,
                "١٢٣٤٫٥",
                "١٬٢٣٤٫٥",
                "१२३४.५",
                "１２３４.５",
                " +01234.500 ",
                "US$1,234.50",
                "1.234,5 EUR",
            ),
            (12, "$12", "12 €", "12.", "R$ 12,00", "CHF 12"),
            (12, "12,- €", "Fr. 12.-", "12 kr.", "12,00 zł", "Rs.12", "$12 USD", "12円", "12 руб."),
            (0.5, "US$.50", "USD .5"),
            (1234, "1.234,-", "Rs. 1,234"),
            (-5, "(5)", "−5", "-$5", "$-5", "($5.00)", "5-", "-5,0"),
            (1234567, "1,234,567", "1.234.567", "12,34,567", "1 234 567"),
            (0.125, "0,125", "0.125", ".125", ",125"),
            (1.234, "1.234", "١٫٢٣٤", "+1.234"),
            (1234, "1,234", "$1,234"),
            (0, "-0", "0e999", "(0,00)"),
        ):
            for spelling in spellings:
                with self.subTest(spelling):
                    self.same(plain, spelling, metric="numeric")

    def test_what_is_no_number_is_a_bad_row(self):
        causes = dict.fromkeys(
            [
                "abc",
                "12 kg",
                "1,2,3",
                "1.2.3",
                "1 2",
                "--5",
                "(5",
                "(-5)",
                "5%",
                "1e",
                "∞",
                "1-2",
                "$",
                "12 XYZ",
                "5K",
                "$5k",
                "$5M",
                "5 M€",
                "5 k€",
                "$1.5 bn",
            ],
            "not a number",
        )
        causes |= {"1" * 39: "38 significant", "1e301": "range", "1e-301": "range", "1,5e400": "range"}
        causes |= {"1e99999999999": "range", "1" + "0" * 1000: "bytes", True: "a string or a number"}
        faults = self.faults(causes, metric="numeric")
        for line, (value, cause) in enumerate(causes.items(), 1):
            self.assertIn(cause, faults.get(line, ""), value)

    def test_a_column_or_the_setting_tells_the_decimal_mark(self):
        self.assertEqual(self.join(["1.234", 1234, "2,5"], metric="numeric", radius=0), {(0, 1): 0})
        self.assertEqual(self.join(["1,234", 1.234, "2,5"], metric="numeric", radius=0), {(0, 1): 0})
        self.same("1.234", 1234, metric="numeric", decimal="comma")
        for values, line in (["2.5", "1,234", "2,5"], 2), (["1.234 €", "5 €"], 1), (["€5", "€1.234"], 2):
            faults = self.faults(values, metric="numeric")
            self.assertEqual(list(faults), [line])
            self.assertIn("set decimal", faults[line])
        self.assertIn("decimal=comma", self.faults(["2,5", "2.5"], metric="numeric", decimal="comma")[2])

    def test_dates_are_read_as_they_are_written(self):
        for spelling in (
            *("2024/3/1", "20240301", 20240301, "2024年3月1日", "٢٠٢٤-٠٣-٠١", "2024-Mar-01", "01-MAR-24"),
            *(
                "1 March 2024",
                "Mar 1st, 2024",
                "Friday, the 1st of March 2024",
                "1. März 2024",
                "1er mars 2024",
            ),
            *("1 de marzo de 2024", "1 марта 2024 г.", "2024-03-01T23:59:59.5-08:00", "2024-03-01 7:05 PM"),
            *("20240301T101500Z", "Fri, 01 Mar 2024 10:00:00 GMT", "Fri Mar  1 10:00:00 CET 2024"),
            *("March 1, 2024 at 3pm", "2024-03-01 10:00:00 +0100", "mar. 1 mars 2024"),
            *("2024-03-01 10:00:00 +0000 UTC", "2024-03-01T10:00+01:00[Europe/Paris]", "20240301101500"),
            *("01/Mar/2024:10:15:00 +0000", "01MAR2024:10:15:00", "01-MAR-24 10.15.00.000000 AM"),
            *("March 1, 2024 at 10:15 AM GMT+1", "1. März 2024 um 10:15 Uhr", "2024-03-01 10:15 Asia/Tokyo"),
        ):
            with self.subTest(spelling):
                self.same("2024-03-01", spelling, metric="date")
        self.same("2024-02-29", "29.02.2024", "02/29/2024", "29022024", metric="date")
        self.same("1950-12-31", "31/12/50", metric="date")

    def test_what_is_no_date_is_a_bad_row(self):
        causes = dict.fromkeys(
            ["2023-02-29", "31/04/2024", "2024-13-01", "0000-00-00", "1.2.3"], "no such day"
        )
        causes |= dict.fromkeys(["12", "soon", "March 2024", "2024-03-01 25:00", "1/2/2024/5"], "such as")
        faults = self.faults(causes, metric="date")
        for line, (value, cause) in enumerate(causes.items(), 1):
            self.assertIn(cause, faults.get(line, ""), value)

    def test_a_column_or_the_setting_tells_the_order(self):
        for witness, meant in ("13/02/2024", "2024-02-01"), ("02/13/2024", "2024-01-02"):
            self.assertEqual(self.join(["01/02/2024", meant, witness], metric="date", radius=0), {(0, 1): 0})
        for order, meant in ("dmy", "2024-02-01"), ("mdy", "2024-01-02"), ("ymd", "2001-02-24"):
            self.same("01/02/24", meant, metric="date", date_order=order)
        for values, lines in (
            (["01/02/2024", "02/02/2024", "2024-02-13", "03/02/2024"], [1, 4]),
            (["13/02/2024", "01/02/2024", "02/13/2024"], [2]),
        ):
            faults = self.faults(values, metric="date")
            self.assertEqual(list(faults), lines)
            self.assertIn("set date_order", faults[lines[0]])
        self.assertIn("date_order=dmy", self.faults(["02/13/2024"], metric="date", date_order="dmy")[1])

    def test_a_join_under_a_rule_may_give_the_order(self):
        clauses = [{"field": field, "metric": "date", "radius": 0} for field in ("born", "seen")]
        rule = {"all": [clauses[0], clauses[1] | {"date_order": "mdy"}]}
        self.create(rule=rule)
        rows = [{"born": "01/02/2024", "seen": "01/02/2024"}, {"born": "2024-02-01", "seen": "2024-01-02"}]
        for source in {"rule": json.dumps(rule)}, {"like": "n"}:
            for order, pairs in ("dmy", 1), ("mdy", 0):
                self.assertEqual(
                    len(self.server.post("/v1/join", rows, date_order=order, **source).rows()), pairs
                )

    def test_a_call_may_give_the_order(self):
        clause = {"metric": "date", "radius": 0}
        for settings, value in (
            (clause, str),
            ({"rule": {"field": "born", **clause}}, lambda day: {"born": day}),
        ):
            self.create(**settings)
            row = {"value": value("01/02/2024")} if settings is clause else value("01/02/2024")
            self.server.post(f"{N}/records", [row]).error(400, "bad_value")
            self.server.post(f"{N}/records", [row], date_order="dmy").ok()
            query = "02/01/2024" if settings is clause else json.dumps(value("02/01/2024"))
            for order, total in ("mdy", 1), ("dmy", 0):
                self.assertEqual(
                    self.server.get(f"{N}/search", value=query, date_order=order).json()["total"], total
                )

    def test_the_order_and_the_mark_do_not_stand_in_for_each_other(self):
        clauses = [{"field": name, "metric": name, "radius": 0} for name in ("date", "numeric")]
        self.create(rule={"any": clauses})
        self.server.post(f"{N}/records", [{"date": "01/02/2024"}], decimal="comma").error(400, "bad_value")
        self.server.post(f"{N}/records", [{"date": "01/02/2024", "numeric": "1,5"}], date_order="dmy").ok()

    def test_a_reading_outlasts_a_reindex(self):
        self.create(metric="date", radius=1)
        values = ["01/02/2024", "31/01/2024", 20240202, " "]
        self.server.post(f"{N}/records", rows_of(values)).ok()
        self.server.stop()
        self.assertEqual(maintain(self.server.data, "--reindex").returncode, 0)
        self.server.start()
        self.assertEqual([row["value"] for row in self.server.get(f"{N}/records").rows()], values)
        self.assertEqual(
            [(row["a"], row["b"]) for row in self.server.get(f"{N}/pairs").rows()], [("0", "1"), ("0", "2")]
        )

    def test_collections_of_different_orders_are_joined(self):
        self.create(metric="date", radius=0)
        self.server.call("PUT", f"{N}2", {"metric": "date", "radius": 0, "date_order": "dmy"}).ok()
        self.server.post(f"{N}/records", ["2024-02-01"]).ok()
        self.server.post(f"{N}2/records", ["01/02/2024"]).ok()
        self.assertEqual(len(self.server.get(f"{N}/pairs", **{"with": "n2"}).rows()), 1)

    def holds_against_brute_force(self, values, numbers, distance, limit, **settings):
        every = {(i, j): distance(x, y) for (i, x), (j, y) in combinations(enumerate(numbers), 2)}
        wanted = {pair for pair, apart in every.items() if apart <= limit}
        self.assertTrue(0 < len(wanted) < len(every))
        for algorithm in "cells", "naive":
            found = self.join(values, algorithm=algorithm, **settings)
            self.assertEqual(found.keys(), wanted)
            for pair, apart in found.items():
                self.assertAlmostEqual(apart, every[pair], delta=1e-19 + apart * 1e-15)
        self.assertLessEqual(settings.items(), self.create(algorithm="cells", **settings).items())
        stored = self.server.post(f"{N}/records", rows_of(values), limit=len(values)).json()["results"]
        self.assertEqual({(int(m["id"]), int(row["id"])) for row in stored for m in row["matches"]}, wanted)
        nearest = self.server.get(f"{N}/search", id="0", k=60).json()["matches"]
        for match, apart in zip(
            nearest, sorted(every[0, j] for j in range(1, len(values)))[:60], strict=True
        ):
            if apart <= 10**19:
                self.assertAlmostEqual(match["distance"], apart, delta=1e-19 + apart * 1e-15)

    def test_numbers_equal_brute_force(self):
        dice = random.Random(1)
        for name, thresholds in (
            ("radius", [0, 0.3, 7, 1e-19, 123456.789, 10**19]),
            ("similarity", [1, 0.9, 0.5, 0.3, 0.999999999999999, 0.123456789012, 1e-9]),
        ):
            for threshold in thresholds:
                with self.subTest(name=name, threshold=threshold):
                    values, exact = crowded_numbers(dice, name, threshold), Fraction(str(threshold))
                    measure = (difference, exact) if name == "radius" else (shortfall, 1 - exact)
                    self.holds_against_brute_force(
                        values,
                        [Fraction(value) for value in values],
                        *measure,
                        metric="numeric",
                        **{name: threshold},
                    )

    def test_dates_equal_brute_force(self):
        dice = random.Random(2)
        days = [dice.choice([0, 11016, -25508]) + dice.randint(-40, 40) for _ in range(150)]
        spellings = ["%Y-%m-%d", "%d/%m/%Y", "%d %B %Y", "%Y%m%d"]
        values = [(date(1970, 1, 1) + timedelta(day)).strftime(dice.choice(spellings)) for day in days]
        for radius in 0, 1, 30:
            self.holds_against_brute_force(values, days, difference, radius, metric="date", radius=radius)

    def test_a_search_reads_few_entries(self):
        for settings, values in (
            ({"radius": 0.5}, [f"{i}e200" for i in range(1, 3000)]),
            ({"radius": 0.5}, list(range(3000))),
            ({"similarity": 0.9999}, list(range(3000))),
        ):
            self.create(metric="numeric", algorithm="cells", **settings)
            self.server.post(f"{N}/records", rows_of(values), results="none").ok()
            found = self.server.get(f"{N}/search", value=values[1000], explain="true").json()
            self.assertEqual(found["total"], 1)
            self.assertLess(found["explain"]["candidates"], 10)

    def test_a_search_takes_the_collections_kind_of_threshold(self):
        for own, other, wider in ("radius", "similarity", 2.5), ("similarity", "radius", 0.8):
            self.create(metric="numeric", **{own: 1})
            self.server.post(f"{N}/records", rows_of([10, 12.5, 12.51])).ok()
            self.assertEqual(self.server.get(f"{N}/search", value=10, **{own: wider}).json()["total"], 2)
            self.assertIn(f"give '{own}'", self.server.get(f"{N}/pairs", **{other: 1}).complaint())
        for metric, radius in ("numeric", 1e20), ("numeric", 1e-20), ("date", 1.5), ("osa", 1.5):
            self.assertIn(
                "radius", self.server.post("/v1/join", "1\n", metric=metric, radius=radius).complaint()
            )
