"""Collections and their records."""

from urllib.parse import quote

from harness import ApiTest, C


class Collections(ApiTest):
    def test_life_cycle(self):
        path, settings = "/v1/collections/B-2_", {"bits": 256, "radius": 31}
        self.assertEqual(self.server.call("PUT", path, settings).status, 201)
        self.assertEqual(self.server.call("PUT", path, settings).status, 200)
        self.server.call("PUT", path, settings | {"radius": 30}).error(409, "conflict")
        self.assertEqual(self.server.call("PUT", path, settings | {"algorithm": "naive"}).status, 200)
        described = self.server.get(path).json()
        self.assertEqual(described["settings"], settings | {"metric": "hamming", "algorithm": "naive"})
        listed = self.server.get("/v1/collections").json()["collections"]
        self.assertEqual([collection["name"] for collection in listed], ["B-2_", "c"])
        self.assertEqual(self.server.call("DELETE", path).status, 204)
        self.server.get(path).error(404, "not_found")
        self.server.call("DELETE", path).error(404, "not_found")

    def test_bad_settings_name_their_cause(self):
        for body, cause in (
            ("", "empty"),
            ("radius=3", "JSON"),
            ('{"radius": 1e999}', "JSON"),
            ('{"radius":' + "[" * 100_000, "deep"),
            ({"radius": 1, "raduis": 1}, "raduis"),
            ({"bits": 64}, "radius"),
            ({"radius": 1, "bits": 4097}, "bits"),
        ):
            with self.subTest(cause):
                self.assertIn(cause, self.server.call("PUT", "/v1/collections/d", body).complaint())
        self.assertIn("name", self.server.call("PUT", "/v1/collections/a.b", {"radius": 1}).complaint())


class Records(ApiTest):
    def test_storing_reports_older_matches(self):
        self.assertEqual(
            self.store("0 a\n7 b\n"),
            {"stored": 2, "replaced": 0, "unchanged": 0, "skipped": 0, "empty": 0, "matched": 1, "failed": 0}
            | {
                "errors": [],
                "results": [
                    {
                        "line": 2,
                        "id": "b",
                        "stored": True,
                        "total": 1,
                        "matches": [{"id": "a", "distance": 3}],
                    }
                ],
            },
        )
        again = self.store("0 a\n1 c\n", results="all", limit=1, include="value")
        self.assertEqual((again["stored"], again["unchanged"]), (1, 1))
        self.assertEqual([(r["stored"], r["total"]) for r in again["results"]], [(False, 0), (True, 2)])
        self.assertEqual(again["results"][1]["matches"], [{"id": "a", "distance": 1, "value": "0" * 16}])
        self.assertEqual(self.store("3 d\n", results="none")["results"], [])

    def test_skipping_rows_that_match(self):
        answer = self.store("0 a\n1\nff b\n", on_match="skip")
        self.assertEqual((answer["stored"], answer["skipped"]), (2, 1))
        self.assertEqual([(r["line"], r["id"], r["stored"]) for r in answer["results"]], [(2, None, False)])

    def test_a_bad_row(self):
        error = self.server.post(f"{C}/records", "0 a\nxyz b\n").error(400, "bad_value")
        self.assertEqual(([row["line"] for row in error["rows"]], self.record_count()), ([2], 0))
        answer = self.store("0 a\nxyz b\n", on_error="skip")
        self.assertEqual((answer["stored"], answer["failed"], answer["errors"]), (1, 1, error["rows"]))

    def test_results_too_large_for_memory(self):
        ids = [f"{i:0500}" for i in range(3000)]
        answer = self.store(
            [{"id": name} | {"value": i} for i, name in enumerate(ids)], results="all", limit=0
        )
        self.assertEqual([result["id"] for result in answer["results"]], ids)

    def test_any_text_is_an_id(self):
        for name in ("a/b", "a+b c", "100%", 'q"\\\n\t\x01', "naïve 猫 🐈", "?x=1&y#z", "{id}"):
            with self.subTest(name):
                self.store({"id": name, "value": "1"})
                path = f"{C}/records/{quote(name, safe='+')}"
                self.assertEqual(self.server.get(path).json()["id"], name)
                self.assertEqual(self.server.get(f"{C}/search", id=name).json()["total"], 0)
                self.assertEqual(self.server.call("DELETE", path).status, 204)
                self.server.get(path).error(404, "not_found")
                self.server.call("DELETE", path).error(404, "not_found")

    def test_an_id_may_travel_in_the_query(self):
        for name in ("../../other", "..", "a+b &id=%2F#"):
            with self.subTest(name):
                self.store({"id": name, "value": "1"})
                self.assertEqual(self.server.get(f"{C}/record", id=name).json()["id"], name)
                self.assertEqual(self.server.call("DELETE", f"{C}/record", id=name).status, 204)
        for method in ("GET", "DELETE"):
            self.assertIn("'id'", self.server.call(method, f"{C}/record").complaint())
            for name in ("..", ""):
                self.server.call(method, f"{C}/record", id=name).error(404, "not_found")

    def test_replaced_counts_the_rows_that_took_anothers_place(self):
        for rows, counts in (("00 a\nf0 b\nff a\n", (3, 1)), ("ff a\n0f b\nf00 c\n", (2, 1))):
            stored = self.store(rows)
            self.assertEqual((stored["stored"], stored["replaced"]), counts)
        self.assertEqual(self.store("f01 a\n", on_match="skip")["replaced"], 0)

    def test_a_record_has_meta_and_a_group(self):
        self.store([{"id": "a", "value": 0}, {"id": "b", "value": 1, "size": 5}, {"id": "c", "value": -1}])
        self.assertEqual(
            [self.server.get(f"{C}/records/{name}").json() for name in "bc"],
            [
                {"id": "b", "value": "0000000000000001", "meta": {"size": 5}, "group": "a"},
                {"id": "c", "value": "ffffffffffffffff", "meta": {}, "group": None},
            ],
        )

    def test_an_export_restores_the_records(self):
        self.store(
            '{"id": "a", "value": 9, "meta": {"tags": [1,\n"x"]}} {"id": "blank"} {"id": 3, "value": "f"}'
        )
        exported = self.server.get(f"{C}/records")
        self.assertEqual([record["id"] for record in exported.rows()], ["a", "blank", "3"])
        self.server.call("PUT", "/v1/collections/copy", {"radius": 3}).ok()
        headers = {"Content-Type": exported.headers["Content-Type"]}
        self.server.post("/v1/collections/copy/records", exported.body, headers=headers).ok()
        self.assertEqual(self.server.get("/v1/collections/copy/records").rows(), exported.rows())

    def test_deletions(self):
        self.store("0 a\n1 b\n2 c\n3 4\n")
        self.assertEqual(self.server.post(f"{C}/deletions", "a\nx\na\n").json(), {"deleted": 1, "missing": 2})
        self.assertEqual(self.server.post(f"{C}/deletions", ["b", 4]).json(), {"deleted": 2, "missing": 0})
        self.assertEqual(self.record_count(), 1)

    def test_parameters_and_headers_describe_the_rows(self):
        self.store({"key": "a", "hash": "255"}, id_field="key", value_field="hash", encoding="decimal")
        self.assertEqual(self.server.get(f"{C}/records/a").json()["value"], "00000000000000ff")
        as_json = {"Content-Type": "Application/JSON; charset=utf-8"}
        self.server.post(f"{C}/records", "ff b\n", headers=as_json).error(400, "bad_value")
        self.assertEqual(self.store("ff b\n", headers=as_json, format="lines")["stored"], 1)
        for headers, advice in (
            ({"Content-Type": "multipart/form-data; boundary=x"}, "--data-binary"),
            ({"Content-Encoding": "br"}, "uncompressed"),
        ):
            self.assertIn(advice, self.server.post(f"{C}/records", "ff\n", headers=headers).complaint())
