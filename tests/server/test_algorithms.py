"""Forced algorithms, their costs, and changing from one to another."""

import math
import random
import time

from harness import ApiTest, C, as_lines, brute_force, pairs_in, random_codes, wait_for

ALGORITHMS = ("naive", "ball1", "ball2", "splitting", "anchors", "multi_index")


def by_algorithm(plan):
    return {cost["algorithm"]: cost for cost in plan["algorithms"]}


class Forcing(ApiTest):
    def test_every_algorithm_gives_the_same_pairs(self):
        codes = random_codes(150, 14)
        rows, wanted = "".join(f"{code:x} {i}\n" for i, code in enumerate(codes)), brute_force(codes, 3)
        for algorithm in ALGORITHMS:
            with self.subTest(algorithm):
                path, settings = f"{C}-{algorithm}", {"bits": 14, "radius": 3, "algorithm": algorithm}
                self.assertEqual(pairs_in(self.server.post("/v1/join", rows, **settings).rows()), wanted)
                self.server.call("PUT", path, settings).ok()
                self.server.post(f"{path}/records", rows, results="none").ok()
                self.assertEqual(pairs_in(self.server.get(f"{path}/pairs").rows()), wanted)
                plan = self.server.get(f"{path}/plan").json()
                self.assertEqual((plan["chosen"], set(by_algorithm(plan))), (algorithm, set(ALGORITHMS)))

    def test_the_algorithm_that_takes_the_long_strings_is_named(self):
        rng = random.Random(1)
        texts = ["".join(rng.choices("abcdefgh", k=400)) for _ in range(300)]
        path, settings = f"{C}-long", {"metric": "levenshtein", "radius": 2, "algorithm": "ball2"}
        fallback = {"algorithm": "splitting", "share": 1}
        cost = self.server.post("/v1/join", texts, output="cost", **settings).json()
        self.assertEqual((cost["algorithm"], cost["fallback"]), ("splitting", fallback))
        short = self.server.post("/v1/join", ["ab", "cd"], output="cost", **settings).json()
        self.assertEqual((short["algorithm"], short.get("fallback")), ("ball2", None))

        self.server.call("PUT", path, settings).ok()
        self.server.post(f"{path}/records", texts).ok()
        plan = self.server.get(f"{path}/plan").json()
        self.assertEqual((plan["chosen"], by_algorithm(plan)["ball2"]["fallback"]), ("splitting", fallback))
        found = self.server.get(f"{path}/search", value=texts[0], explain="true").json()
        self.assertEqual(found["explain"]["algorithm"], "splitting")

    def test_a_hopeless_algorithm_is_refused(self):
        settings = {"bits": 256, "radius": 31, "algorithm": "ball1"}
        rows = "".join(f"{code:064x}\n" for code in random_codes(100, 256))
        for reply in (
            self.server.post("/v1/join", rows, **settings),
            self.server.post("/v1/join", rows, output="cost", **settings),
            self.server.post("/v1/dedup", rows, **settings),
            self.server.call("PUT", f"{C}2", settings),
        ):
            self.assertIn("ball1", reply.error(422, "too_costly")["message"])
        self.server.get(f"{C}2").error(404, "not_found")
        self.server.call("PUT", f"{C}2", settings | {"algorithm": "auto"}).ok()
        self.server.call("PUT", f"{C}2", settings).error(422, "too_costly")
        self.assertEqual(self.server.get(f"{C}2").json()["settings"]["algorithm"], "auto")

    def test_a_long_join_stops_when_its_client_leaves(self):
        # No pairs, so no failed write tells the join that nobody listens.
        body = as_lines(random_codes(400_000, 64)).encode()
        for output in ("pairs", "cost"):
            target = f"/v1/join?radius=1&algorithm=naive&output={output}"
            wire = self.wire().send_head("POST", target, f"Content-Length: {len(body)}")
            wire.socket.sendall(body)
            wire.socket.close()
            line = f'{target}": "the client closed the connection'
            wait_for(lambda line=line: line in self.server.log())


class Costs(ApiTest):
    def plan(self, **parameters):
        return self.server.get("/v1/plan", **parameters)

    def test_a_plan(self):
        costs = by_algorithm(self.plan(bits=20, radius=4, records=100_000, reducers=10_000).json())
        self.assertEqual(set(costs), set(ALGORITHMS))
        self.assertEqual(
            repr((costs["splitting"]["map"], costs["splitting"]["communication"])), "(5, 500000)"
        )
        self.assertEqual(costs["ball2"]["map"], 1 + 20 + math.comb(20, 2))
        self.assertAlmostEqual(costs["naive"]["reducers"], 10_000, delta=200)
        self.assertFalse(costs["naive"]["skyline"])

    def test_a_plan_has_64_bits_and_one_reducer_by_default(self):
        costs = by_algorithm(self.plan(radius=2, records=1000).json())
        self.assertEqual((costs["ball2"]["map"], costs["naive"]["reducers"]), (65, 1))

    def test_a_plan_refuses_nothing_and_stays_finite(self):
        for bits, radius, records in ((4096, 2000, 10**30), (1, 5, 0), (64, 0, 1), (256, 31, 10**6)):
            plan = self.plan(bits=bits, radius=radius, records=records, algorithm="ball1").json()
            self.assertEqual(plan["chosen"], "ball1")
            for cost in plan["algorithms"]:
                self.assertTrue(math.isfinite(cost["communication"]) and math.isfinite(cost["comparisons"]))

    def test_a_count_is_over_distinct_values(self):
        def count(rows, **parameters):
            return self.server.post("/v1/join", rows, bits=8, radius=1, output="cost", **parameters).json()

        rows = "00\n00\n01\nff\n"
        self.assertEqual(
            count(rows, algorithm="naive"),
            {"algorithm": "naive", "map": 1, "communication": 3, "comparisons": 6, "reducers": 1, "pairs": 1},
        )
        self.assertEqual(count(rows, algorithm="splitting")["communication"], 6)
        self.assertGreater(count(rows, algorithm="naive", reducers=10)["map"], 1)
        self.assertEqual(count("\n")["communication"], 0)

    def test_mistakes(self):
        self.assertIn("records", self.plan(radius=1).complaint())
        self.assertIn("radius", self.plan(records=1).complaint())
        self.assertIn("reducers", self.plan(radius=1, records=1, reducers=0).complaint())
        self.assertIn("reducers", self.server.post("/v1/join", "0\n", radius=1, reducers=0).complaint())
        self.assertIn("output", self.server.post("/v1/join", "0\n", radius=1, output="x").complaint())
        self.server.get(f"{C}2/plan").error(404, "not_found")


class Switching(ApiTest):
    """The collection is large enough for an index to be built in several steps."""

    codes = random_codes(200_000, 64)

    def setUp(self):
        super().setUp()
        self.store(as_lines(self.codes), results="none")
        self.pairs = []

    def ask_for(self, algorithm):
        self.assertEqual(self.server.call("PUT", C, {"radius": 3, "algorithm": algorithm}).status, 200)

    def write_and_explain(self):
        """Stores a near-duplicate, finds it again, and returns the algorithm that did."""
        original = len(self.pairs) * 7919 % len(self.codes)
        copy = f"copy{original}"
        stored = self.store({"id": copy, "value": self.codes[original] ^ 1})
        self.assertEqual(stored["results"][0]["matches"], [{"id": str(original), "distance": 1}])
        self.pairs.append((str(original), copy, 1))
        found = self.server.get(f"{C}/search", id=str(original), explain="true").json()
        self.assertEqual(found["matches"], [{"id": copy, "distance": 1}])
        return found["explain"]["algorithm"]

    def write_until_in_use(self, algorithm):
        wait_for(lambda: self.write_and_explain() == algorithm)
        self.assertEqual(self.server.get(f"{C}/plan").json()["chosen"], algorithm)
        self.assertEqual(self.record_count(), len(self.codes) + len(self.pairs))
        self.assertEqual(pairs_in(self.server.get(f"{C}/pairs").rows()), sorted(self.pairs))

    def test_reads_and_writes_go_on(self):
        for algorithm in ("anchors", "splitting"):
            self.ask_for(algorithm)
            self.write_until_in_use(algorithm)

    def test_a_kill_on_the_way_loses_nothing(self):
        self.ask_for("anchors")
        for seconds in (0, 0.05, 0.1, 0.2, 0.4):
            deadline = time.monotonic() + seconds
            while self.write_and_explain() != "anchors" and time.monotonic() < deadline:
                pass
            self.server.kill()
            self.server.start()
        self.write_until_in_use("anchors")
