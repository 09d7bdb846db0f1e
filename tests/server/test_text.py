"""The settings of the text metrics, in a body and as parameters."""

import json

from harness import ApiTest, C

T = f"{C}-text"


class TextSettings(ApiTest):
    def joined(self, values, **settings):
        return [(row["a"], row["b"]) for row in self.server.post("/v1/join", values, **settings).rows()]

    def test_as_parameters(self):
        names, exact = ["Bob  Núñez", "robert nunez."], {"metric": "osa", "radius": 0}
        ignore, synonyms = "case, accents,punctuation,spaces", json.dumps({"bob": "robert"})
        self.assertEqual(self.joined(names, ignore=ignore, synonyms=synonyms, **exact), [("1", "2")])
        self.assertEqual(self.joined(names, ignore=ignore, **exact), [])
        self.assertEqual(self.joined(names, ignore="", synonyms=synonyms, **exact), [])
        for tokens, pairs in (("words", [("1", "2")]), ("words:2", []), ("chars:1", [("1", "2")])):
            self.assertEqual(
                self.joined(["a b", "b a"], metric="jaccard", similarity=1, tokens=tokens), pairs
            )

    def test_text_that_people_call_the_same(self):
        words, letters = {"metric": "jaccard", "similarity": 1}, {"metric": "osa", "radius": 0}
        for values, settings in (
            (["Anna-Lena O\u2019Neil", "ONeil Anna Lena"], words | {"ignore": "punctuation"}),
            (["12;57,301 a_b", "b a 301 57 12"], words),
            (["\uff2b\uff38 Cœ\u00adur", "kx coeur"], letters | {"ignore": "case,accents"}),
            (["R&D", "R and D"], letters | {"ignore": "punctuation", "synonyms": '{"&": "and"}'}),
        ):
            self.assertEqual(self.joined(values, **settings), [("1", "2")], values)
        self.assertEqual(self.joined(["C#", "C++", "C", "C 😀"], ignore="punctuation", **words), [])

    def test_another_spelling_is_the_same_collection(self):
        settings = {"metric": "jaccard", "similarity": 0.7, "ignore": ["spaces", "case"], "tokens": "words:1"}
        shown = self.server.call("PUT", T, settings).json()["settings"]
        self.assertEqual(
            (shown["similarity"], shown["ignore"], shown["tokens"]), (0.7, ["case", "spaces"], "words")
        )
        self.assertEqual(self.server.call("PUT", T, shown).status, 200)
        self.server.call("PUT", T, shown | {"synonyms": {"a": "b"}}).error(409, "conflict")

    def test_a_similarity_met_exactly(self):
        sets = [{"value": list(range(size))} for size in (28, 35)]
        reply = self.server.post("/v1/join", sets, metric="jaccard", similarity=0.8)
        self.assertEqual(reply.ok().body, b'{"a":"1","b":"2","distance":0.2,"similarity":0.8}\n')
        self.assertEqual(self.joined(sets, metric="jaccard", similarity=0.8000000000000002), [])

    def test_a_radius_may_pass_64_edits(self):
        self.server.call("PUT", T, {"metric": "levenshtein", "radius": 1}).ok()
        self.server.post(f"{T}/records", "a" * 100).ok()
        totals = [self.server.get(f"{T}/search", value="b", radius=r).json()["total"] for r in (99, 100)]
        self.assertEqual(totals, [0, 1])

    def test_a_mistake_is_named(self):
        sets, edits = {"metric": "jaccard", "similarity": 0.5}, {"metric": "indel", "radius": 1}
        for settings, name, value in (
            (sets, "radius", 1),
            (sets, "similarity", "0,8"),
            (sets, "similarity", 80),
            (sets, "similarity", "nan"),
            (sets, "tokens", "shingles"),
            (edits, "similarity", 0.5),
            (edits, "bits", 64),
            (edits, "tokens", "words"),
            (edits, "ignore", "case,digits"),
            (edits, "synonyms", "bob=robert"),
            (edits, "synonyms", "[" * 1000 + "]" * 1000),
            (edits, "synonyms", '{"": "robert"}'),
            ({"radius": 1}, "ignore", "case"),
        ):
            self.assertIn(
                name, self.server.get("/v1/plan", records=9, **settings | {name: value}).complaint()
            )

    def test_encoding_is_not_the_charset(self):
        self.assertIn("charset", self.server.post(f"{C}/records", "0\n", encoding="latin1").complaint())

    def test_the_other_kind_of_threshold_is_refused(self):
        self.server.call("PUT", T, {"metric": "jaccard", "similarity": 0.5}).ok()
        for route, query in (("pairs", {}), ("search", {"value": "0"})):
            self.assertIn("give 'similarity'", self.server.get(f"{T}/{route}", radius=1, **query).complaint())
            self.assertIn("give 'radius'", self.server.get(f"{C}/{route}", similarity=1, **query).complaint())
            self.assertIn("at most 1", self.server.get(f"{T}/{route}", similarity=2, **query).complaint())
