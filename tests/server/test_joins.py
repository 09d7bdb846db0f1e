"""Searches, the self-join and its feed, and joins that store nothing."""

import select

from harness import ApiTest, C, as_lines, brute_force, pairs_in, random_codes


class Search(ApiTest):
    def setUp(self):
        super().setUp()
        self.store([{"id": "a", "value": 7, "n": 1}, {"id": "b", "value": 1}, {"id": "c", "value": 255}])

    def found(self, **parameters):
        answer = self.server.get(f"{C}/search", **parameters).json()
        return "".join(match["id"] for match in answer["matches"]), answer["total"]

    def test_one(self):
        self.assertEqual(self.found(value="0"), ("ba", 2))
        self.assertEqual(self.found(value="0", limit=1), ("b", 2))
        self.assertEqual(self.found(value="0", radius=1), ("b", 1))
        self.assertEqual(self.found(value="0", radius=10**30, limit=10**30), ("bac", 3))
        self.assertEqual(self.found(value="255", encoding="decimal"), ("c", 1))
        self.assertEqual(self.found(value=""), ("", 0))
        self.assertEqual(self.found(id="a"), ("b", 1))

    def test_nearest(self):
        self.assertEqual(self.found(value="0", k=1), ("b", 1))
        self.assertEqual(self.found(value="0", k=10**30), ("bac", 3))
        self.assertEqual(self.found(value="0", k=3, radius=3), ("ba", 2))
        self.assertEqual(self.found(value="0", k=3, limit=1), ("b", 3))
        self.assertEqual(self.found(id="c", k=1), ("a", 1))

    def test_the_default_limit_does_not_cut_the_nearest(self):
        self.store(as_lines(random_codes(200, 64)))
        one = self.server.get(f"{C}/search", value="0", k=150).json()
        (many,) = self.server.post(f"{C}/search", "0\n", k=150).rows()
        self.assertEqual((len(one["matches"]), one["total"], many["matches"]), (150, 150, one["matches"]))

    def test_include_and_explain(self):
        answer = self.server.get(
            f"{C}/search", value="7", radius=0, include="value,meta", explain="true"
        ).json()
        self.assertEqual(
            answer["matches"], [{"id": "a", "distance": 0, "value": f"{7:016x}", "meta": {"n": 1}}]
        )
        self.assertGreater(answer["explain"]["candidates"], 0)

    def test_many(self):
        answers = self.server.post(f"{C}/search", "0 first\n\nffff\n", limit=1).rows()
        self.assertEqual(
            answers,
            [
                {"line": 1, "id": "first", "matches": [{"id": "b", "distance": 1}], "total": 2},
                {"line": 3, "id": "3", "matches": [], "total": 0},
            ],
        )

    def test_mistakes(self):
        self.assertIn("either", self.server.get(f"{C}/search").complaint())
        self.assertIn("either", self.server.get(f"{C}/search", value="0", id="a").complaint())
        self.server.get(f"{C}/search", value="xyz").error(400, "bad_value")
        self.server.get(f"{C}/search", id="x").error(404, "not_found")
        for name, value in (
            ("limit", "-1"),
            ("limit", ""),
            ("k", "0"),
            ("radius", "1.5"),
            ("explain", "2"),
            ("include", "x"),
        ):
            self.assertIn(name, self.server.get(f"{C}/search", value="0", **{name: value}).complaint())


class SelfJoin(ApiTest):
    def test_pairs_and_changes_are_exact(self):
        codes = random_codes(300, 12)
        self.store(as_lines(codes), results="none")
        self.assertEqual(pairs_in(self.server.get(f"{C}/pairs").rows()), brute_force(codes, 3))
        self.assertEqual(pairs_in(self.server.get(f"{C}/pairs", radius=1).rows()), brute_force(codes, 1))
        changes, page = [], {"cursor": "", "more": True}
        while page["more"]:
            page = self.server.get(f"{C}/changes", after=page["cursor"]).json()
            self.assertLessEqual(len(page["changes"]), 1000)
            changes += page["changes"]
        self.assertEqual(pairs_in(changes), brute_force(codes, 3))

    def test_pairs_with_another_collection(self):
        def pairs_with(other, **parameters):
            return self.server.get(f"{C}/pairs", **{"with": other}, **parameters)

        self.store("0 a\n1 b\nff00 x\n")
        self.server.call("PUT", f"{C}2", {"radius": 0, "algorithm": "splitting"}).ok()
        self.server.post(f"{C}2/records", "0 a\nf y\n").ok()
        self.assertEqual(pairs_in(pairs_with("c2").rows()), [("a", "a", 0), ("b", "a", 1), ("b", "y", 3)])
        self.assertEqual(pairs_in(pairs_with("c2", radius=0).rows()), [("a", "a", 0)])
        pairs_with("wide").error(404, "not_found")
        self.server.call("PUT", "/v1/collections/wide", {"radius": 3, "bits": 256}).ok()
        self.assertIn("bits", pairs_with("wide").complaint())

    def test_groups(self):
        self.store("0 a\nff00 x\n7 b\n3f c\n")
        self.assertEqual(
            self.server.get(f"{C}/groups").rows(), [{"group": "a", "size": 3, "ids": ["a", "b", "c"]}]
        )
        self.assertEqual(self.server.get(C).json()["groups"], 1)

    def test_waiting_outlasts_rows_that_match_nothing(self):
        waiter = self.wire().send_head("GET", f"{C}/changes?wait=100")
        self.store("0 a\n")
        self.assertEqual(select.select([waiter.socket], [], [], 0.3)[0], [])
        self.store("1 b\n")
        page = waiter.reply().json()
        self.assertEqual(page["changes"], [{"op": "pair", "a": "a", "b": "b", "distance": 1}])
        self.assertEqual(
            self.server.get(f"{C}/changes", after=page["cursor"], wait=0.05).json()["changes"], []
        )
        self.server.call("DELETE", f"{C}/records/a").ok()
        removal = self.server.get(f"{C}/changes", after=page["cursor"]).json()["changes"]
        self.assertEqual(removal, [{"op": "remove", "id": "a"}])

    def test_the_feed_ends_with_its_collection(self):
        cursor = self.server.get(f"{C}/changes").json()["cursor"]
        waiter = self.wire().send_head("GET", f"{C}/changes?wait=100")
        self.server.call("DELETE", C).ok()
        waiter.reply().error(404, "not_found")
        self.server.call("PUT", C, {"radius": 3}).ok()
        self.server.get(f"{C}/changes", after=cursor).error(410, "cursor_expired")
        self.assertIn("cursor", self.server.get(f"{C}/changes", after="?").complaint())
        self.assertIn("wait", self.server.get(f"{C}/changes", wait="nan").complaint())


class OneShot(ApiTest):
    def test_join(self):
        codes = random_codes(200, 12)
        self.assertEqual(
            pairs_in(self.server.post("/v1/join", as_lines(codes), radius=2).rows()), brute_force(codes, 2)
        )

    def test_the_width_comes_from_the_rows(self):
        rows = f"{'0' * 64}\n{'f' * 20}{'0' * 44}\n"
        self.assertEqual(pairs_in(self.server.post("/v1/join", rows, radius=80).rows()), [("1", "2", 80)])
        self.server.post("/v1/join", rows, radius=3, bits=64).error(400, "bad_value")

    def test_dedup(self):
        def dedup(body, **parameters):
            return self.server.post("/v1/dedup", body, radius=3, **parameters)

        rows = "00 a\n07 b\n3F c\n"
        self.assertEqual(dedup(rows).ok().body, b"00 a\n3F c\n")
        self.assertEqual(dedup([0, 7, {"value": 63, "x": 1}]).json(), [0, {"value": 63, "x": 1}])
        self.assertEqual(dedup('{"value":0}\n{"value":7}\n').ok().body, b'{"value":0}\n')
        self.assertEqual(
            dedup(rows, output="dropped").rows(), [{"line": 2, "id": "b", "duplicate_of": "a", "distance": 3}]
        )
        self.assertEqual([group["ids"] for group in dedup(rows, output="groups").rows()], [["a", "b", "c"]])

    def test_mistakes(self):
        self.assertIn("radius", self.server.post("/v1/join", "0\n").complaint())
        self.assertIn("algorithm", self.server.post("/v1/join", "0\n", radius=1, algorithm="x").complaint())
        self.assertIn("output", self.server.post("/v1/dedup", "0\n", radius=1, output="x").complaint())
        as_form = {"Content-Type": "application/x-www-form-urlencoded"}
        flattened = self.server.post("/v1/dedup", "00 a07 b", headers=as_form, radius=1)
        self.assertEqual(flattened.status, 400)
        self.assertIn(b"--data-binary", flattened.body)
