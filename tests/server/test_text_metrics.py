"""Every route agrees with a plain reference, for every text metric."""

import random
from fractions import Fraction

from distances import DISTANCES
from harness import ApiTest, C, wait_for

T = f"{C}-text"
EDIT_ALGORITHMS = {"naive", "splitting", "subsequence", "ball1", "ball2", "anchors"}


def near_copies(alphabet, longest, count=40):
    """Sequences of which most are an edit or two from an earlier one."""
    rng, made = random.Random(1), []
    while len(made) < count:
        if len(made) % 5 == 0:
            made.append(rng.choices(alphabet, k=rng.randint(1, longest)))
        copy = list(rng.choice(made))
        for _ in range(rng.randint(0, 2)):
            at, new = rng.randrange(len(copy) + 1), [rng.choice(alphabet)]
            two = copy[at : at + 2]
            copy[at : at + 2] = rng.choice([new + two, two[1:], new + two[1:], two[::-1]])
        made.append(copy)
    return made


def unordered(rows):
    return sorted(sorted(row.items()) for row in rows)


class EveryRoute:
    """`thresholds` has the collection's, a tighter one and a looser one."""

    threshold_name = "radius"

    def setUp(self):
        super().setUp()
        self.threshold = self.thresholds[0]
        self.settings = {"metric": self.metric, **self.option(self.threshold)}
        self.records = {f"r{i}": value for i, value in enumerate(["", *self.values, ""])}
        self.rows = [{"id": id, "value": value} for id, value in self.records.items()]

    def fill(self, path=T, rows=None, **parameters):
        self.server.call("PUT", path, self.settings).ok()
        return self.server.post(f"{path}/records", rows or self.rows, **parameters).json()

    def option(self, threshold):
        return {self.threshold_name: threshold}

    def farthest(self, threshold):
        return threshold

    def fields(self, distance):
        return {"distance": distance}

    def distance(self, a, b):
        return DISTANCES[self.metric](a, b)

    def matches(self, value, among, threshold):
        found = [(self.distance(value, other), id) for id, other in among if value and other]
        return [
            {"id": id, **self.fields(distance)}
            for distance, id in sorted(found, key=lambda match: match[0])
            if threshold is None or distance <= self.farthest(threshold)
        ]

    def pairs(self, threshold):
        records = list(self.records.items())
        return [
            {"a": match.pop("id"), "b": id, **match}
            for age, (id, value) in enumerate(records)
            for match in self.matches(value, records[:age], threshold)
        ]

    def groups(self):
        group_of = {id: {id} for id in self.records}
        for pair in self.pairs(self.threshold):
            merged = group_of[pair["a"]] | group_of[pair["b"]]
            group_of.update(dict.fromkeys(merged, merged))
        groups = {id: [other for other in self.records if other in group] for id, group in group_of.items()}
        return [
            {"group": id, "size": len(ids), "ids": ids}
            for id, ids in groups.items()
            if ids[1:] and ids[0] == id
        ]

    def dropped(self):
        kept, dropped = [], []
        for line, (id, value) in enumerate(self.records.items(), 1):
            if matches := self.matches(value, kept, self.threshold):
                dropped.append({"line": line, "duplicate_of": matches[0]["id"], **matches[0], "id": id})
            else:
                kept.append((id, value))
        return dropped

    def assert_rows(self, reply, wanted):
        self.assertGreater(len(wanted), 0)
        self.assertEqual(unordered(reply.rows()), unordered(wanted))

    def test_storing_and_searching(self):
        records = list(self.records.items())
        stored = self.fill(results="all", limit=1000)
        self.assertEqual(stored["empty"], self.values.count("") + 2)
        self.assertEqual(
            [result["matches"] for result in stored["results"]],
            [self.matches(value, records[:age], self.threshold) for age, (_, value) in enumerate(records)],
        )
        for threshold in (*self.thresholds, self.widest, None):
            option, count = ({"k": 3}, 3) if threshold is None else (self.option(threshold), None)
            answers = self.server.post(f"{T}/search", self.rows[::4], **option).rows()
            self.assertEqual(
                [answer["matches"] for answer in answers],
                [self.matches(value, records, threshold)[:count] for _, value in records[::4]],
                option,
            )
        id, value = records[1]
        wanted = self.matches(value, records, self.threshold)
        self.assertEqual(
            self.server.get(f"{T}/search", value=value, include="value").json()["matches"],
            [match | {"value": self.records[match["id"]]} for match in wanted],
        )
        self.assertEqual(self.server.get(f"{T}/search", id=id).json()["matches"], wanted[1:])

    def test_the_self_join_through_changes_and_a_restart(self):
        self.fill()
        page = self.server.get(f"{T}/changes").json()
        followed = page["changes"]
        for id in ("r1", "r7"):
            self.server.call("DELETE", f"{T}/records/{id}").ok()
            del self.records[id]
        old = self.records.pop("r2")
        self.records["r2"] = next(value for value in self.values[20:] if value != old)
        self.fill(rows={"id": "r2", "value": self.records["r2"]})
        self.server.stop()
        self.server.start()

        for change in self.server.get(f"{T}/changes", after=page["cursor"]).json()["changes"]:
            if change["op"] == "pair":
                followed.append(change)
            else:
                followed = [pair for pair in followed if change["id"] not in (pair["a"], pair["b"])]
        self.assertEqual(
            unordered(followed), unordered(p | {"op": "pair"} for p in self.pairs(self.threshold))
        )
        for threshold in self.thresholds:
            reply = self.server.get(f"{T}/pairs", **self.option(threshold))
            self.assert_rows(reply, self.pairs(threshold))
        self.assert_rows(self.server.get(f"{T}/groups"), self.groups())
        exported = self.server.get(f"{T}/records").rows()
        self.assertEqual([(row["id"], row["value"] or "") for row in exported], list(self.records.items()))

    def test_two_collections_and_skipping(self):
        self.fill(rows=self.rows[::2])
        self.fill(f"{T}2", self.rows[1::2])
        records = list(self.records.items())
        wanted = [
            {"a": match.pop("id"), "b": id, **match}
            for id, value in records[1::2]
            for match in self.matches(value, records[::2], self.threshold)
        ]
        self.assert_rows(self.server.get(f"{T}/pairs", **{"with": "c-text2"}), wanted)
        self.assertIn("metric", self.server.get(f"{T}/pairs", **{"with": "c"}).complaint())
        skipped = self.fill(f"{T}3", on_match="skip")["results"]
        self.assertEqual([row["id"] for row in skipped], [row["id"] for row in self.dropped()])

    def test_dedup(self):
        def dedup(output):
            return self.server.post("/v1/dedup", self.rows, output=output, **self.settings)

        self.assert_rows(dedup("dropped"), self.dropped())
        self.assert_rows(dedup("groups"), self.groups())
        gone = {row["id"] for row in self.dropped()}
        self.assertEqual(dedup("kept").json(), [row for row in self.rows if row["id"] not in gone])

    def test_every_algorithm(self):
        self.fill()
        for plan in (
            self.server.get("/v1/plan", records=10**6, **self.settings),
            self.server.get(f"{T}/plan"),
        ):
            self.assertEqual({cost["algorithm"] for cost in plan.json()["algorithms"]}, self.algorithms)
            self.assertIn(plan.json()["chosen"], self.algorithms)
        refusal = self.server.call("PUT", T, self.settings | {"algorithm": self.misfit}).complaint()
        self.assertEqual(set(refusal.rpartition(": ")[2].split(", ")), self.algorithms | {"auto"})

        wanted = self.pairs(self.threshold)
        for algorithm in sorted(self.algorithms):
            with self.subTest(algorithm):
                settings = self.settings | {"algorithm": algorithm}
                self.assert_rows(self.server.post("/v1/join", self.rows, **settings), wanted)
                cost = self.server.post("/v1/join", self.rows, output="cost", **settings).json()
                self.assertEqual(cost["algorithm"], algorithm)
                self.server.call("PUT", T, settings).ok()
                wait_for(lambda name=algorithm: self.server.get(f"{T}/plan").json()["chosen"] == name)
                self.assert_rows(self.server.get(f"{T}/pairs"), wanted)


class Equal(EveryRoute, ApiTest):
    metric = "equal"
    values = tuple("".join(letters) for letters in near_copies("aéж😀", 4))
    thresholds, widest = (0,), 0
    algorithms, misfit = {"naive", "hash"}, "splitting"

    def option(self, threshold):
        return {}

    def matches(self, value, among, threshold):
        return super().matches(value, among, 0)

    def test_a_search_is_one_probe_even_for_the_nearest(self):
        self.settings |= {"ignore": ["case"], "synonyms": {"bob": "robert"}}
        self.fill(rows=[f"Bob {number}" for number in range(5000)], results="none")
        self.server.stop()
        self.server.start()
        for value, total in ("ROBERT 7", 1), ("Rob 7", 0):
            for option in {}, {"k": 3}:
                answer = self.server.get(f"{T}/search", value=value, explain="true", **option).json()
                cost = answer["explain"]
                self.assertEqual((answer["total"], cost["algorithm"], cost["probes"]), (total, "hash", 1))

    def test_a_threshold_is_refused(self):
        self.fill()
        for name in "radius", "similarity":
            self.assertIn(
                name, self.server.post("/v1/join", self.rows, metric="equal", **{name: 1}).complaint()
            )
            self.assertIn("no threshold", self.server.get(f"{T}/search", value="a", **{name: 1}).complaint())


class Edits(EveryRoute):
    values = tuple("".join(letters) for letters in near_copies("aéж😀", 9))
    thresholds, widest = (2, 1, 4), 10**30
    algorithms, misfit = EDIT_ALGORITHMS, "multi_index"


class Levenshtein(Edits, ApiTest):
    metric = "levenshtein"


class Osa(Edits, ApiTest):
    metric = "osa"


class Indel(Edits, ApiTest):
    metric = "indel"


class Simhash(EveryRoute, ApiTest):
    metric = "simhash"
    values = tuple(" ".join(words) for words in near_copies([f"wört{i}" for i in range(1000)], 300))
    thresholds, widest = (2, 0, 9), 10**30
    algorithms, misfit = {"naive", "ball1", "ball2", "splitting", "anchors", "multi_index"}, "prefix"


class BySimilarity(EveryRoute):
    threshold_name = "similarity"

    def farthest(self, threshold):
        return 1 - Fraction(str(threshold))

    def fields(self, distance):
        return {"distance": float(distance), "similarity": float(1 - distance)}


class SimilarEdits(BySimilarity, Edits):
    thresholds, widest = (0.8, 1, 0.5), 1e-30

    def distance(self, a, b):
        length = len(a) + len(b) if self.metric == "indel" else max(len(a), len(b))
        return Fraction(super().distance(a, b), length)

    def test_the_two_kinds_of_threshold_do_not_mix(self):
        self.fill()
        self.assertIn("give 'similarity'", self.server.get(f"{T}/search", value="a", radius=1).complaint())
        self.assertIn(
            "not both", self.server.post("/v1/join", self.rows, radius=1, **self.settings).complaint()
        )
        self.server.call("PUT", f"{T}2", {"metric": self.metric, "radius": 1}).ok()
        self.assertIn("give 'radius'", self.server.get(f"{T}2/search", value="a", similarity=1).complaint())
        self.assertIn("similarity", self.server.get(f"{T}/pairs", **{"with": "c-text2"}).complaint())


class SimilarLevenshtein(SimilarEdits, ApiTest):
    metric = "levenshtein"


class SimilarOsa(SimilarEdits, ApiTest):
    metric = "osa"


class SimilarIndel(SimilarEdits, ApiTest):
    metric = "indel"


class JaroWinkler(BySimilarity, ApiTest):
    metric, values = "jaro_winkler", Edits.values
    thresholds, widest = (0.9, 1, 0.7), 1e-30
    algorithms, misfit = {"naive", "overlap"}, "splitting"


class Jaccard(BySimilarity, ApiTest):
    metric = "jaccard"
    values = tuple(" ".join(words) for words in near_copies([f"wört{i}" for i in range(40)], 12))
    thresholds, widest = (0.8, 1, 0.3), 1e-30
    algorithms, misfit = {"naive", "prefix", "splitting", "bitmap"}, "ball1"


class JaccardOfLongTexts(Jaccard):
    """Storage keeps only the text of these, in a record's cell or apart from it."""

    values = tuple("\n".join(words) for words in near_copies([f"wört{i}" for i in range(4000)], 200))
    thresholds = (0.98, 1, 0.3)

    def test_documents_take_little_more_disk_than_their_text(self):
        rng = random.Random(1)
        words = ["".join(rng.choices("etaoinshr", k=rng.randint(2, 8))) for _ in range(5000)]
        text = "\n".join(" ".join(rng.choices(words, k=800)) for _ in range(500))
        settings = {"metric": "jaccard", "similarity": 0.8, "tokens": "words:5", "algorithm": "prefix"}
        self.server.call("PUT", T, settings).ok()
        self.server.post(f"{T}/records", text, results="none").ok()
        self.server.stop()
        files = (path for path in self.server.data.rglob("*") if path.is_file() and path.name != "RESERVE")
        self.assertLess(sum(path.stat().st_size for path in files), 2.5 * len(text))
