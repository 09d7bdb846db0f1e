"""Links, the metric none, and graph queries against a plain traversal."""

import random
from itertools import combinations, pairwise

from harness import ApiTest, C, random_codes

G = "/v1/collections/g"
CSV = "text/csv"


def hops_from(start, graph):
    hops, queue = {start: 0}, [start]
    for here in queue:
        for there in graph[here] - hops.keys():
            hops[there] = hops[here] + 1
            queue.append(there)
    return hops


def visit_shares(start, graph, restart):
    shares = {start: 1.0}
    for _ in range(60):
        before, shares = shares, {start: restart}
        for here, share in before.items():
            for there in graph[here]:
                shares[there] = shares.get(there, 0) + (1 - restart) * share / len(graph[here])
    return shares


class Links(ApiTest):
    def link(self, body, **parameters):
        return self.server.post(f"{C}/links", body, **parameters).json()["linked"]

    def links(self):
        return sorted((row["a"], row["b"]) for row in self.server.get(f"{C}/links").rows())

    def groups(self):
        return sorted(row["ids"] for row in self.server.get(f"{C}/groups").rows())

    def test_they_count_in_groups_and_not_in_pairs(self):
        self.store("0 a\n1 b\nff00 c\n")
        self.assertEqual(self.link("# known\nc b\nb c\nc new\nalone alone\n"), 2)
        self.assertEqual(self.link({"a": "b", "b": "c"}), 0)
        self.assertEqual(self.links(), [("b", "c"), ("c", "new")])
        self.assertEqual(self.groups(), [["a", "b", "c", "new"]])
        self.assertEqual(self.server.get(f"{C}/pairs").rows(), [{"a": "a", "b": "b", "distance": 1}])
        self.assertIsNone(self.server.get(f"{C}/records/new").json()["value"])
        described = self.server.get(C).json()
        self.assertEqual((described["records"], described["groups"], described["links"]), (4, 1, 2))

    def test_they_outlive_a_replacement_and_a_crash_but_not_a_deletion(self):
        self.link("a b\nb c\nc d\n")
        self.store("ff b\n")
        self.server.kill()
        self.server.start()
        self.assertEqual(self.links(), [("a", "b"), ("c", "b"), ("c", "d")])
        self.server.call("DELETE", f"{C}/records/b").ok()
        self.assertEqual((self.links(), self.groups()), ([("c", "d")], [["c", "d"]]))

    def test_one_is_removed_from_either_end(self):
        self.link("a b\nb c\n")
        self.assertEqual(self.server.call("DELETE", f"{C}/links", a="b", b="a").status, 204)
        for other in ("a", "b", "unknown"):
            self.server.call("DELETE", f"{C}/links", a="b", b=other).error(404, "not_found")
        self.assertIn("'b'", self.server.call("DELETE", f"{C}/links", a="b").complaint())
        self.assertEqual((self.groups(), self.record_count()), ([["b", "c"]], 3))

    def test_an_export_can_be_posted_back(self):
        self.link([{"a": "a", "b": "b"}, {"a": 'x, "y"', "b": 7}, {"a": "#1", "b": "Zoë B"}])
        before = self.links()
        for media_type in (CSV, "application/x-ndjson"):
            export = self.server.get(f"{C}/links", headers={"Accept": media_type}).ok().body
            self.server.call("DELETE", C).ok()
            self.server.call("PUT", C, {"radius": 3}).ok()
            self.assertEqual(self.link(export, headers={"Content-Type": media_type}), 3)
            self.assertEqual(self.links(), before)

    def test_a_bad_row_stores_nothing(self):
        error = self.server.post(f"{C}/links", "a b\nc\nd e f\n").error(400, "bad_value")
        self.assertEqual([row["line"] for row in error["rows"]], [2, 3])
        self.assertEqual((self.links(), self.record_count()), ([], 0))


class MetricNone(ApiTest):
    def setUp(self):
        super().setUp()
        self.server.call("PUT", G, {"metric": "none"}).ok()

    def test_values_are_kept_and_match_nothing(self):
        self.server.post(f"{G}/records", {"id": "a", "meta": {"n": 1}}).ok()
        rows = [{"id": id, "value": "Same", "meta": {}} for id in "bc"]
        stored = self.server.post(f"{G}/records", rows).json()
        self.assertEqual((stored["stored"], stored["empty"], stored["matched"]), (2, 2, 0))
        self.server.post(f"{G}/links", "a b\n").ok()
        self.server.stop()
        self.server.start()
        self.assertEqual(
            self.server.get(f"{G}/records").rows(), [{"id": "a", "value": None, "meta": {"n": 1}}, *rows]
        )
        for query in ({"value": "Same"}, {"id": "b"}, {"value": "Same", "k": 2}):
            self.assertEqual(self.server.get(f"{G}/search", **query).json(), {"matches": [], "total": 0})
        self.assertEqual([row["total"] for row in self.server.post(f"{G}/search", rows).rows()], [0, 0])
        self.assertEqual(self.server.get(f"{G}/pairs").rows(), [])
        self.assertEqual(self.server.get(f"{G}/changes").json()["changes"], [])
        self.assertEqual(self.server.get(f"{G}/plan").json()["chosen"], "naive")
        self.assertEqual([row["ids"] for row in self.server.get(f"{G}/groups").rows()], [["a", "b"]])

    def test_it_has_no_threshold_and_no_join(self):
        for name in ("radius", "similarity"):
            self.assertIn(name, self.server.call("PUT", G, {"metric": "none", name: 1}).complaint())
            self.assertIn(name, self.server.get(f"{G}/search", value="x", **{name: 1}).complaint())
            self.assertIn(name, self.server.get(f"{G}/pairs", **{name: 1}).complaint())
        for route in ("/v1/join", "/v1/dedup"):
            self.assertIn("links", self.server.post(route, "x\n", metric="none").complaint())
        self.assertIn("links", self.server.get("/v1/plan", metric="none", records=9).complaint())


class Queries(ApiTest):
    """G has hashes that chain and repeat, and random links. `codes` and `links` mirror it, oldest first."""

    def setUp(self):
        super().setUp()
        self.rng, self.codes, self.links = random.Random(1), {}, set()
        self.server.call("PUT", G, {"radius": 1, "bits": 10}).ok()
        self.put({str(i): code for i, code in enumerate(random_codes(150, 10))})
        self.link_some(25)

    def put(self, codes):
        self.server.post(f"{G}/records", [{"id": id, "value": code} for id, code in codes.items()]).ok()
        changed = {id: code for id, code in codes.items() if self.codes.get(id) != code}
        self.codes = {id: code for id, code in self.codes.items() if id not in changed} | changed

    def link_some(self, count):
        links = [self.rng.sample(list(self.codes), 2) for _ in range(count)]
        self.server.post(f"{G}/links", [{"a": a, "b": b} for a, b in links]).ok()
        self.links |= {tuple(sorted(link)) for link in links}

    def change(self):
        self.put({str(self.rng.randrange(200)): self.rng.getrandbits(10) for _ in range(10)})
        self.link_some(5)
        a, b = link = min(self.links)
        self.server.call("DELETE", f"{G}/links", a=a, b=b).ok()
        gone = {*max(self.links), self.rng.choice(list(self.codes))}
        self.server.post(f"{G}/deletions", sorted(gone)).ok()
        self.codes = {id: code for id, code in self.codes.items() if id not in gone}
        self.links = {kept for kept in self.links - {link} if gone.isdisjoint(kept)}

    def graph(self):
        graph = {id: set() for id in self.codes}
        pairs = {(a, b) for (a, x), (b, y) in combinations(self.codes.items(), 2) if (x ^ y).bit_count() <= 1}
        for a, b in pairs | self.links:
            graph[a].add(b)
            graph[b].add(a)
        return graph

    def hub(self):
        graph = self.graph()
        return max(graph, key=lambda id: len(graph[id]))

    def ask(self, query, **parameters):
        return self.server.get(f"{G}/graph/{query}", **parameters)

    def partition(self, body):
        return self.server.post(f"{G}/graph/partitions", body).json()["partitions"]

    def assert_as_traversed(self):
        graph = self.graph()
        for start in [self.hub(), *self.rng.sample(list(graph), 6)]:
            hops, most, goal = hops_from(start, graph), self.rng.randrange(7), self.rng.choice(list(graph))
            near = [{"id": id, "hops": hops[id]} for id in graph if 0 < hops.get(id, 0) <= most]
            near.sort(key=lambda record: record["hops"])
            self.assertEqual(
                self.ask("neighbors", id=start, hops=most).json(), {"records": near, "total": len(near)}
            )
            path = self.ask("path", to=goal, **{"from": start}).json()["path"]
            self.assertEqual(
                path and (path[0], path[-1], len(path) - 1),
                (start, goal, hops[goal]) if goal in hops else None,
            )
            walk = self.ask("walk", id=start).json()["path"]
            self.assertEqual((walk[0], len(walk)), (start, 11 if graph[start] else 1))
            for a, b in [*pairwise(path or []), *pairwise(walk)]:
                self.assertIn(b, graph[a])

    def test_answers_hold_while_records_links_and_partitions_change(self):
        self.assert_as_traversed()
        for sets in (1, 3):
            self.partition({"sets": sets, "partitions": 6})
            self.assert_as_traversed()
            self.change()
            self.assert_as_traversed()
        self.server.stop()
        self.server.start()
        self.assert_as_traversed()

    def test_a_seed_gives_the_same_walk_however_the_graph_is_partitioned(self):
        start = self.hub()

        def answers(seed):
            return [self.ask(query, id=start, steps=200, seed=seed).json() for query in ("walk", "related")]

        before = answers(7)
        self.partition({"partitions": 9})
        self.assertEqual(answers(7), before)
        self.assertNotEqual(answers(8), before)

    def test_related_approaches_power_iteration(self):
        start = self.hub()
        scores = {
            row["id"]: row["score"] for row in self.ask("related", id=start, limit=200).json()["records"]
        }
        self.assertEqual(list(scores.values()), sorted(scores.values(), reverse=True))
        self.assertAlmostEqual(sum(scores.values()), 1)
        for id, share in visit_shares(start, self.graph(), 0.15).items():
            self.assertAlmostEqual(scores.get(id, 0), share, delta=0.01)
        self.assertEqual(
            self.ask("related", id=start, restart=1).json(),
            {"records": [{"id": start, "score": 1}], "total": 1},
        )

    def test_a_limit_cuts_the_list_and_not_the_total(self):
        for query in ("neighbors", "related"):
            whole = self.ask(query, id=self.hub()).json()
            for limit in (0, 2):
                self.assertEqual(
                    self.ask(query, id=self.hub(), limit=limit).json(),
                    whole | {"records": whole["records"][:limit]},
                )

    def test_the_table_shows_partitions_and_their_work(self):
        start = self.hub()
        self.assertEqual(self.ask("partitions").json(), {"partitions": []})
        table = self.partition({"sets": 3, "partitions": 4})
        self.assertEqual([row["set"] for row in table], sorted([0, 1, 2] * 4))
        explained = self.ask("neighbors", id=start, explain="true").json()["explain"]
        self.assertEqual(explained, {"partitions": 1, "kind": "primary"})
        self.assertEqual(
            sum(row["internal_queries"] for row in self.ask("partitions").json()["partitions"]), 1
        )
        ranges = {row["range"] for row in self.server.get(f"{G}/ranges").json()["ranges"]}
        self.assertLessEqual({f"graph/{row['partition']}" for row in table}, ranges)
        self.assertEqual([(row["set"], row["cut_edges"]) for row in self.partition(None)], [(0, 0), (1, 0)])

    def test_errors_and_limits(self):
        for query, name, most in (
            ("neighbors", "hops", 1000),
            ("walk", "steps", 1_000_000),
            ("related", "steps", 10_000_000),
        ):
            self.ask(query, id="unknown").error(404, "not_found")
            self.assertIn("'id'", self.ask(query).complaint())
            self.assertIn(name, self.ask(query, id="0", **{name: -1}).complaint())
            self.assertIn(
                name, self.ask(query, id="0", **{name: most + 1}).error(422, "too_costly")["message"]
            )
        self.ask("neighbors", id="0", hops=1000).ok()
        for ends in ({"from": "0", "to": "unknown"}, {"from": "unknown", "to": "0"}):
            self.ask("path", **ends).error(404, "not_found")
        self.assertEqual(self.ask("path", to="0", **{"from": "0"}).json(), {"path": ["0"]})
        for restart in (-0.1, 1.1, "nan"):
            self.assertIn("restart", self.ask("related", id="0", restart=restart).complaint())
        for name, value in (("sets", 0), ("sets", 9), ("partitions", 0), ("partitions", 65_537), ("size", 1)):
            self.assertIn(name, self.server.post(f"{G}/graph/partitions", {name: value}).complaint())
