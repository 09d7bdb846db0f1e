"""A date or a number that can be read in two ways keeps its meaning from one call to the next."""

import json
import random

from harness import ApiTest, maintain

A, B = "/v1/collections/a", "/v1/collections/b"
NUMERIC, DATE = {"metric": "numeric", "radius": 0}, {"metric": "date", "radius": 0}
RULE = {
    "rule": {
        "any": [
            {"field": "price", **NUMERIC},
            {"field": "weight", **NUMERIC},
            {"field": ["day", "year"], **DATE},
        ]
    }
}
AS_CSV = {"Accept": "text/csv"}


class Conventions(ApiTest):
    def create(self, path, settings):
        self.server.call("DELETE", path)
        self.server.call("PUT", path, settings).ok()

    def add(self, values, **parameters):
        rows = [{"id": name, "value": value} for name, value in values.items()]
        return self.server.post(f"{A}/records", rows, **parameters)

    def export(self, path=A):
        return self.server.get(f"{path}/records").rows()

    def assert_export_restores(self, settings):
        """Only a record that means the same as before is paired with its copy."""
        ids = {row["id"] for row in self.export()}
        for headers in None, AS_CSV:
            text = self.server.get(f"{A}/records", headers=headers).ok().body
            self.create(B, settings)
            self.server.post(f"{B}/records", text).ok()
            pairs = self.server.get(f"{A}/pairs", **{"with": "b"}).rows()
            self.assertEqual({pair["a"] for pair in pairs if pair["a"] == pair["b"]}, ids, text)
            self.assertEqual([row["meta"] for row in self.export(B)], [{}] * len(ids))
        text = self.server.get(f"{A}/records").body
        self.assertEqual(self.server.post(f"{A}/records", text).json()["unchanged"], len(ids))

    def test_an_export_outlasts_the_value_that_settled_its_column(self):
        for settings, value, witness, read_as in (
            (NUMERIC, "1,234", "2,5", "comma"),
            (NUMERIC, "-1.234", "2,5", "comma"),
            (NUMERIC, "€1.234", "2.5", "point"),
            (DATE, "01/02/2003", "13/02/2003", "dmy"),
            (DATE, "01/02/2003", "02/13/2003", "mdy"),
            (RULE, {"price": "1,234"}, {"price": "2,5"}, {"price": "comma"}),
            (RULE, {"day": "1/2", "year": 2003}, {"day": "2/13", "year": 2003}, {"day": "mdy"}),
        ):
            with self.subTest(value=value):
                self.create(A, settings)
                self.add({"x": value, "witness": witness}).ok()
                self.server.call("DELETE", f"{A}/records/witness").ok()
                self.assertEqual(self.export(), [{"id": "x", "value": value, "meta": {}, "read_as": read_as}])
                self.assert_export_restores(settings)

    def test_an_export_keeps_what_each_call_chose(self):
        dice = random.Random(3)
        numbers = ["1,234", "1.234", "12.345 €", "$7,000", "2,5", "2.5", "1.234,5", "17", 1.234, 1234.5]
        dates = ["01/02/03", "01/02/2003", "13/02/2003", "02/13/2003", "24-MAR-01", "2003-02-01", 20030201]
        for settings, values, name, choices in (
            (NUMERIC, numbers, "decimal", ["point", "comma"]),
            (DATE, dates, "date_order", ["dmy", "mdy", "ymd"]),
        ):
            for own in {}, *({name: choice} for choice in choices):
                for is_rule in False, True:
                    chosen = {"rule": {"field": "f", **settings, **own}} if is_rule else settings | own
                    self.create(A, chosen)
                    for call in range(12):
                        sent = {f"{call}.{i}": dice.choice(values) for i in range(3)}
                        given = dice.choice([{}, *({name: choice} for choice in choices)])
                        sent = {key: {"f": value} for key, value in sent.items()} if is_rule else sent
                        self.add(sent, on_error="skip", **given).ok()
                    with self.subTest(chosen=chosen):
                        self.assertGreater(len(self.export()), 8)
                        self.assert_export_restores(chosen)

    def test_an_export_says_no_more_than_it_must(self):
        for settings, values in (
            (NUMERIC, ["1,234.5", 1234, "2.5", "2,5", ""]),
            (DATE, ["13/02/2003", "02/02/2003", "1 March 2024", "2003-02-01"]),
        ):
            self.create(A, settings)
            self.add({str(i): value for i, value in enumerate(values)}).ok()
            self.assertEqual({tuple(row) for row in self.export()}, {("id", "value", "meta")})
            table = self.server.get(f"{A}/records", headers=AS_CSV).body
            self.assertTrue(table.startswith(b"id,value,meta\r\n"))

    def test_an_export_means_the_same_under_other_settings(self):
        for first, second in ({}, {"decimal": "comma"}), ({"decimal": "comma"}, {}):
            self.create(A, NUMERIC | first)
            self.add({"x": "1,234", "y": 1.234}).ok()
            self.assertIn("read_as", self.server.get(f"{A}/records/x").json())
            self.assert_export_restores(NUMERIC | second)

    def test_a_reading_goes_with_its_own_field_in_any_shape(self):
        def pairs(verb, text, **parameters):
            return [
                (row["a"], row["b"]) for row in self.server.post(f"/v1/{verb}", text, **parameters).rows()
            ]

        def rule_of(field):
            return json.dumps({"field": field, **NUMERIC})

        def rows(doubtful, wrap):
            others = [{"id": name, **wrap(number)} for name, number in (("small", 1.234), ("large", 1234))]
            return [{"id": "x", **wrap("1,234"), "read_as": doubtful}, *others]

        plain = rows("comma", lambda value: {"value": value, "meta": {"w": value}})
        wrapped = rows({"o.p": "comma"}, lambda value: {"value": {"o.p": value}})
        flat = rows({"p": "comma"}, lambda value: {"p": value})
        joined = rows({"p": "comma"}, lambda value: {"value": {"p": str(value), "unit": ""}})
        table = '"id","value","meta","read_as"\nx,"1,234",{},comma\nsmall,1.2340,{},\nlarge,1234,{},\n'
        edited = 'read_as,value,note,id\ncomma,"1,234",,x\n,1.2340,,small\n,1234,,large\n'
        for verb, text, parameters in (
            ("join", wrapped, NUMERIC | {"value_field": "value.o.p"}),
            ("join", edited, NUMERIC | {"format": "csv"}),
            ("join", table, NUMERIC),
            ("join", flat, {"rule": rule_of("p")}),
            ("join", plain, {"rule": rule_of("value")}),
            ("join", flat, NUMERIC | {"value_field": "p"}),
            ("match", flat, {"rule": rule_of("p"), "output": "pairs"}),
            ("join", joined, NUMERIC | {"value_field": "value.p,value.unit"}),
            ("match", joined, {"rule": rule_of(["p", "unit"]), "output": "pairs"}),
            ("match", plain, {"rule": rule_of("value"), "output": "pairs"}),
            ("match", table, {"rule": rule_of("value"), "output": "pairs"}),
            ("match", wrapped, {"rule": rule_of("o.p"), "output": "pairs"}),
        ):
            with self.subTest(verb=verb, text=text):
                self.assertEqual(pairs(verb, text, **parameters), [("x", "small")])
        self.assertEqual(pairs("join", plain, value_field="meta.w", **NUMERIC), [("x", "large")])

    def test_a_merged_row_has_the_reading_of_its_own_value(self):
        for settings, field, value in (
            (DATE, "value", str),
            ({"rule": {"field": "f", **DATE}}, "f", lambda day: {"f": day}),
        ):
            self.create(A, settings)
            self.add({"x": value("2024-02-01")}, ttl=999).ok()
            self.add({"y": value("02/01/2024")}, date_order="mdy").ok()
            for headers in (None, AS_CSV) if settings is DATE else (None,):
                text = self.server.get(f"{A}/records", headers=headers).body
                merged = (
                    self.server.post(
                        "/v1/match", text, rule=json.dumps({"field": field, **DATE}), output="merged"
                    )
                    .ok()
                    .body
                )
                self.assertIn(b"2024-02-01", merged)
                self.assertNotIn(b"02/01", merged)
                self.assertNotIn(b"mdy", merged)

    def test_match_refuses_another_table_without_the_fields_of_its_rule(self):
        self.create(A, {"metric": "equal"})
        self.add({"x": "Lee"}).ok()
        rule = json.dumps({"field": "born", **DATE})
        reply = self.server.post("/v1/match", [{"born": "2024-02-01", "n": 1}], rule=rule, **{"with": "a"})
        self.assertIn("none of the rule's fields", reply.error(400, "bad_value")["message"])

    def test_a_learnt_rule_leaves_out_a_column_of_mixed_conventions(self):
        dice, rows = random.Random(4), []
        for person in range(300):
            first, last, city = ("".join(dice.choices("abcdefghijklmnop", k=6)) for _ in range(3))
            day, month, year = dice.randint(1, 28), dice.randint(1, 12), dice.randint(1950, 2000)
            spellings = {"dmy": f"{day:02}/{month:02}/{year}", "mdy": f"{month:02}/{day:02}/{year}"}
            for order in ("dmy", "mdy") if person < 200 else ("dmy",):
                value = {"name": f"{first} {last}", "city": city, "born": spellings[order]}
                rows.append({"id": f"{person} {order}", "value": value, "read_as": {"born": order}})
        pairs = self.server.post("/v1/match", rows, output="pairs").rows()
        self.assertEqual(
            {(pair["a"], pair["b"]) for pair in pairs}, {(f"{i} dmy", f"{i} mdy") for i in range(200)}
        )

    def test_match_takes_the_conventions_for_a_rule(self):
        rows = [{"id": "a", "born": "01/02/2003"}, {"id": "b", "born": "2003-02-01"}]
        given = {"rule": json.dumps({"field": "born", **DATE}), "output": "pairs"}
        for order, count in ("dmy", 1), ("mdy", 0):
            self.assertEqual(
                len(self.server.post("/v1/match", rows, date_order=order, **given).rows()), count
            )
        self.assertIn("rule", self.server.post("/v1/match", rows, date_order="dmy").complaint())

    def test_doubt_is_no_blank_in_a_field_that_is_only_scored(self):
        scored = [{"field": "born", "metric": "date", "by_distance": [[0, 1], [1, -5]]}]
        among = {"field": "name", "metric": "equal"}
        self.create(A, {"rule": {"among": among, "score": {"at_least": 1, "of": scored}}})
        self.add({"x": {"name": "Ann", "born": "unknown"}}).ok()
        reply = self.add({"x": {"name": "Ann", "born": "01/02/2003"}})
        self.assertIn("set date_order", reply.error(400, "bad_value")["message"])

    def test_a_table_has_both_the_expiry_and_the_reading(self):
        self.create(A, DATE)
        self.add({"x": "01/02/2003", "y": "13/02/2003"}, ttl=999).ok()
        table = self.server.get(f"{A}/records", headers=AS_CSV).body
        self.assertTrue(table.startswith(b"id,value,meta,expires_at,read_as\r\n"))
        self.assert_export_restores(DATE)

    def test_a_reading_that_does_not_fit_is_a_bad_row(self):
        for settings, value, read_as, cause in (
            (NUMERIC, "1,234", "dmy", "read_as must be point or comma"),
            (NUMERIC, "2.5", "comma", "does not fit its read_as"),
            (RULE, {"price": "1,234"}, "comma", "read_as is an object"),
            (RULE, {"price": "1,234"}, {"price": 1}, "read_as is an object"),
        ):
            self.create(A, settings)
            reply = self.server.post(f"{A}/records", [{"value": value, "read_as": read_as}])
            self.assertIn(cause, reply.error(400, "bad_value")["rows"][0]["message"])

    def test_other_metrics_keep_such_a_field_as_meta(self):
        self.create(A, {"metric": "equal"})
        self.server.post(f"{A}/records", [{"value": "Smyth", "meta": {}, "read_as": "Smith"}]).ok()
        self.assertEqual(self.export()[0]["meta"], {"read_as": "Smith"})
        self.create(A, {"rule": {"field": "name", "metric": "equal"}})
        self.server.post(f"{A}/records", [{"value": {"name": "Smyth"}, "read_as": "Smith"}]).ok()
        self.assertEqual(self.export()[0]["meta"], {"read_as": "Smith"})

    def test_no_point_is_presumed_once_a_comma_was_stored(self):
        for values, given in ({"x": "2,5"}, {}), ({"x": "1,234"}, {"decimal": "comma"}):
            self.create(A, NUMERIC)
            self.add({"first": "7,000"}).ok()
            self.server.post(f"{A}/search", ["2,5"]).ok()
            self.assertEqual(self.server.get(f"{A}/search", value="7,000").json()["total"], 1)
            self.assertNotIn("has_decimal_commas", self.server.get(A).json())
            self.add(values, **given).ok()
            self.assertTrue(self.server.get(A).json()["has_decimal_commas"])
            for reply in (
                self.add({"y": "1,234"}),
                self.server.get(f"{A}/search", value="1,234"),
                self.server.post(f"{A}/search", ["1.234"]),
            ):
                self.assertIn("set decimal", reply.error(400, "bad_value")["message"])
            self.add({"told by its column": "1,234", "z": "2.5"}).ok()
            self.add({"told by its call": "1,234"}, decimal="point").ok()
            self.assertEqual(self.server.post(f"{A}/search", [1234]).rows()[0]["total"], 2)

    def test_a_comma_is_remembered_for_its_own_field_through_a_reindex(self):
        self.create(A, RULE)
        self.add({"x": {"price": "2,5", "weight": "1,234"}}).ok()
        self.server.stop()
        self.assertEqual(maintain(self.server.data, "--reindex").returncode, 0)
        self.server.start()
        self.assertEqual(
            self.server.get(f"{A}/search", value=json.dumps({"weight": "1,234"})).json()["total"], 1
        )
        self.server.get(f"{A}/search", value=json.dumps({"price": "1,234"})).error(400, "bad_value")
