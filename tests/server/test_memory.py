"""The memory budget, the ranges, the metrics, and joins that outgrow memory."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

from harness import ApiTest, C, as_lines, is_sanitized, peak_bytes, random_codes, wait_for

ROUTE = "/v1/collections/{name}"


class Reports(ApiTest):
    flags = ("--memory", "64MiB")

    def metrics(self):
        lines = self.server.get("/metrics").ok().body.decode().splitlines()
        samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
        return {name: float(value) for name, _, value in samples}

    def test_lookups_heat_ranges_and_are_answered_from_memory(self):
        codes = random_codes(20_000, 64)
        self.store(as_lines(codes), results="none")
        self.server.stop()
        self.server.start()

        def is_served_from_memory():
            answer = self.server.get(f"{C}/search", value=f"{codes[0]:x}", explain="true").json()
            self.assertEqual(answer["matches"], [{"id": "0", "distance": 0}])
            ranges = self.server.get(f"{C}/ranges").json()["ranges"]
            return answer["explain"]["disk_probes"] == 0 and any(
                r["replicated"] and r["heat"] for r in ranges
            )

        wait_for(is_served_from_memory)
        report = self.server.get(f"{C}/ranges").json()
        self.assertEqual(report["memory"]["budget"], 64 << 20)
        self.assertTrue(0 < report["memory"]["used"] <= 64 << 20, report["memory"])
        self.assertEqual(len({each["range"] for each in report["ranges"]}), len(report["ranges"]))
        self.assertGreater(sum(each["bytes"] for each in report["ranges"]), 8 * len(codes))
        metrics = self.metrics()
        for name in ('probes_total{source="memory"}', 'memory_bytes{part="replicas"}', "replicas_made_total"):
            self.assertGreater(metrics[f"nearjoin_{name}"], 0, name)

    def test_an_unknown_collection_has_no_ranges(self):
        self.server.get(f"{C}2/ranges").error(404, "not_found")

    def test_requests_are_counted_by_route_and_status(self):
        self.server.get(C).ok()
        self.server.get(C).ok()
        self.server.get(f"{C}2").error(404, "not_found")
        self.server.get(C, bogus=1).complaint()
        metrics, labels = self.metrics(), f'method="GET",route="{ROUTE}"'
        counts = [metrics[f'nearjoin_requests_total{{{labels},status="{code}"}}'] for code in (200, 400, 404)]
        self.assertEqual(counts, [2, 1, 1])
        self.assertEqual(metrics[f"nearjoin_request_seconds_count{{{labels}}}"], 4)
        self.assertGreater(metrics[f"nearjoin_request_seconds_sum{{{labels}}}"], 0)

    def test_labels_hold_no_text_from_requests(self):
        self.server.get("/secret").error(404, "not_found")
        self.server.call("SECRET", C).error(405, "bad_method")
        self.server.get(f"{C}/records/secret").error(404, "not_found")
        metrics = self.metrics()
        self.assertEqual(
            [name for name in metrics if not re.match("nearjoin_(?!.*secret)", name.lower())], []
        )
        self.assertEqual(metrics['nearjoin_requests_total{method="other",route="other",status="404"}'], 1)

    def test_collections_are_reported_while_they_exist(self):
        self.store("0 a\n1 b\nffff c\n")
        metrics = self.metrics()
        self.assertEqual(metrics['nearjoin_records{collection="c"}'], 3)
        self.assertEqual(metrics['nearjoin_groups{collection="c"}'], 1)
        self.assertEqual(metrics["nearjoin_memory_budget_bytes"], 64 << 20)
        self.server.call("DELETE", C).ok()
        self.assertNotIn('nearjoin_records{collection="c"}', self.metrics())


class LargeRecords(ApiTest):
    flags = ("--memory", "16MiB")

    def test_a_search_holds_one_large_match_at_a_time(self):
        meta = {"text": "x" * 500_000}
        for first in range(0, 200, 10):
            rows = [{"id": str(i), "value": "0", "meta": meta} for i in range(first, first + 10)]
            self.store(rows, results="none")
        before = peak_bytes(self.server.process)
        answer = self.server.get(f"{C}/search", value="0", include="meta", limit=200).json()
        self.assertTrue(
            answer["matches"] == [{"id": str(i), "meta": meta, "distance": 0} for i in range(200)]
        )
        self.assertLess(peak_bytes(self.server.process) - before, 30 << 20)


class ManyCollections(ApiTest):
    flags = ("--memory", "16MiB")

    def test_collections_with_large_tables_stay_within_the_budget(self):
        paths = [f"{C}{number}" for number in range(80)]
        for path in paths:  # each has 256 KiB of tables that rearrange its bits
            self.server.call("PUT", path, {"bits": 256, "radius": 3, "algorithm": "multi_index"}).ok()
            self.server.post(f"{path}/records", f"{1:064x} {path}\n").ok()
        used = re.search(r'"range_tables"} (\S+)', self.server.get("/metrics").body.decode())
        self.assertTrue(is_sanitized(self.server.process) or 2 << 20 < float(used[1]) < 8 << 20, used[1])
        self.server.kill()
        self.server.start()
        listed = self.server.get("/v1/collections").json()["collections"]
        self.assertEqual([each["records"] for each in listed], [0] + [1] * len(paths))
        for path in paths:
            matches = self.server.get(f"{path}/search", value=f"{3:064x}").json()["matches"]
            self.assertEqual(matches, [{"id": path, "distance": 1}])


class Spilling(ApiTest):
    flags = ("--memory", "16MiB")

    def test_a_small_budget_changes_no_answer(self):
        rng, codes = random.Random(2), random_codes(396_000, 64)
        for _ in range(4_000):  # copies of recent copies make chains, and no flips make equal values
            flips = sum(1 << bit for bit in rng.sample(range(64), rng.randrange(4)))
            codes.append(rng.choice(codes[-2_000:]) ^ flips)
        rng.shuffle(codes)
        body = "".join(f"{code:016x} {i % 300_000}\n" for i, code in enumerate(codes))  # some ids repeat
        roomy = self.start_server("--memory", "2GiB")
        for path, output in (
            ("/v1/join", "pairs"),
            ("/v1/join", "cost"),
            ("/v1/dedup", "kept"),
            ("/v1/dedup", "dropped"),
            ("/v1/dedup", "groups"),
        ):
            with self.subTest(output):
                spilled, in_memory = (
                    server.post(path, body, radius=3, output=output).ok().body.splitlines()
                    for server in (self.server, roomy)
                )
                self.assertGreater(len(in_memory), 0 if output == "cost" else 500)
                self.assertEqual(len(spilled), len(in_memory))
                self.assertEqual(
                    [two for two in zip(spilled, in_memory, strict=True) if two[0] != two[1]][:3], []
                )

    def test_joins_at_once_take_turns_at_the_memory(self):
        codes = random_codes(150_000, 64)
        body = as_lines(codes + codes[:100])
        with ThreadPoolExecutor(6) as pool:
            answers = pool.map(lambda _: self.server.post("/v1/join", body, radius=1).ok().body, range(6))
        self.assertEqual([answer.count(b"\n") for answer in answers], [100] * 6)
