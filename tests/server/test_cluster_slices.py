"""Collections that are spread over the nodes, held against a single server."""

import json
import random
import shutil
import time
from pathlib import Path

from harness import C, Server, Wire, as_lines, maintain, random_codes, wait_for
from nodes import ClusterTest, answered, metric

SMALL = ("--spread-past", "64KiB")


def with_near_copies(count, seed):
    rng = random.Random(seed)
    codes = random_codes(count, 64, seed)
    return [
        rng.choice(codes[:500]) ^ 1 << rng.randrange(64) if rng.random() < 0.1 else code for code in codes
    ]


class SpreadTest(ClusterTest):
    size = 4
    flags = ("--copies", "2", *SMALL)

    def setUp(self):
        super().setUp()
        self.single = Server(self.folder(), ())
        self.single.start()
        self.addCleanup(self.single.kill)
        self.single.call("PUT", C, {"radius": 3}).ok()
        self.codes = with_near_copies(20_000, 1)
        self.both("POST", "records", as_lines(self.codes))
        self.settle()

    def both(self, method, route, body=None, node=None, **parameters):
        """Returns the answer, which must be the single server's."""
        path = f"{C}/{route}"
        reply = answered(lambda: (node or self.nodes[0]).call(method, path, body, **parameters)).ok()
        self.assertTrue(reply.body == self.single.call(method, path, body, **parameters).body, route)
        return reply

    def expect_alike(self, *nodes):
        """The searches wait until all slices can be reached. A stream would be cut instead."""
        for node in nodes or self.nodes:
            self.both("POST", "search", as_lines(self.codes[:300]), node)
            self.both("POST", "search", as_lines(self.codes[:3]), node, k=5)
            for route in "records", "pairs", "groups", "links":
                self.both("GET", route, node=node)

    def ranges(self):
        return answered(lambda: self.nodes[0].get(f"{C}/ranges")).json()["ranges"]

    def shares(self):
        ranges = self.ranges()
        holders = {node for each in ranges for node in each["holders"]}
        return {node: {each["range"] for each in ranges if node in each["holders"]} for node in holders}

    def lose(self, node):
        lost = self.id_of(node)
        self.nodes.remove(node)
        node.kill()
        wait_for(lambda: any(each["state"] == "lost" for each in self.status()["nodes"]))
        return lost


class Answers(SpreadTest):
    def test_every_node_has_a_share_and_answers_as_a_single_server(self):
        ranges = self.ranges()
        self.assertEqual({len(each["holders"]) for each in ranges}, {2})
        for share in self.shares().values():
            held = sum(each["bytes"] for each in ranges if each["range"] in share)
            self.assertLess(held / sum(each["bytes"] for each in ranges), 0.6)
        self.both("POST", "links", "".join(f"{i} {i * 7 + 1}\n" for i in range(0, 2000, 5)), self.nodes[1])
        self.both("POST", "deletions", "".join(f"{i}\n" for i in range(0, 9000, 3)), self.nodes[2])
        self.both("POST", "records", as_lines(with_near_copies(60_000, 2)), self.nodes[3])
        self.expect_alike()

    def test_pictures_numbers_and_dates(self):
        rng = random.Random(1)
        hashes = [f"{code:064x}" for code in random_codes(8000, 256)]
        values = {
            "pdq": [":".join(rng.choices(hashes, k=8)) for _ in range(1200)],
            "numeric": [rng.randrange(30_000) for _ in range(1200)],
            "date": [
                f"{rng.randrange(1900, 2000)}-0{rng.randrange(1, 10)}-1{rng.randrange(10)}"
                for _ in range(1200)
            ],
        }
        for name, some in values.items():
            rows = "".join(
                json.dumps({"id": i, "value": value, "pad": "x" * 50}) + "\n" for i, value in enumerate(some)
            )
            for server in self.nodes[0], self.single:
                server.call("DELETE", C).ok()
                server.call("PUT", C, {"metric": name, "radius": 2}).ok()
            self.both("POST", "records", rows)
            self.settle()
            self.assertEqual(len(self.shares()), 4)
            self.assertTrue(self.both("GET", "pairs", node=self.nodes[1]).body)
            self.both("POST", "search", rows, self.nodes[2])

    def test_a_new_index_is_built_over_the_slices(self):
        for server in self.nodes[1], self.single:
            server.call("PUT", C, {"radius": 3, "algorithm": "splitting"}).ok()
        self.both("POST", "deletions", "1\n2\n3\n")
        for node in self.nodes:
            wait_for(lambda node=node: node.get(f"{C}/plan").json()["chosen"] == "splitting")
        self.expect_alike()

    def test_a_slow_export_keeps_its_version(self):
        rows = "".join(
            json.dumps({"id": f"m{i}", "value": f"{i:016x}", "pad": "x" * 600}) + "\n"
            for i in range(0, 1 << 21, 67)
        )
        self.both("POST", "records", rows, results="none")
        self.settle()
        expected = self.single.get(f"{C}/records").body
        wire = Wire(self.nodes[1].port)
        self.addCleanup(wire.socket.close)
        response = wire.send_head("GET", f"{C}/records").response()
        start = response.read(100)
        for back in range(5):
            self.nodes[0].post(f"{C}/deletions", f"m{(1 << 21) // 67 * 67 - 67 * back}\n").ok()
            time.sleep(1)  # Holders forget a version after three seconds, unless it is in use.
        self.assertTrue(start + response.read() == expected)

    def test_graph_queries_go_to_the_partition_of_their_start(self):
        self.both("POST", "links", "".join(f"{i} {i + 1}\n" for i in range(500, 12_000)))
        self.nodes[1].post(f"{C}/graph/partitions", {"partitions": 16}).ok()
        touched = []
        for start in range(600, 12_000, 191):
            node = self.nodes[start % 4]
            self.both("GET", "graph/neighbors", node=node, id=start, hops=3)
            self.both("GET", "graph/walk", node=node, id=start, steps=20, seed=1)
            touched.append(
                node.get(f"{C}/graph/neighbors", id=start, hops=2, explain="true").json()["explain"]
            )
        self.assertNotIn("index", [each["kind"] for each in touched])
        self.assertGreater([each["nodes"] for each in touched].count(1), 0.8 * len(touched))
        self.both("POST", "records", f"{self.codes[700] ^ 1:016x} new\n")
        self.both("POST", "deletions", "702\n")
        for node in self.nodes:
            self.both("GET", "graph/neighbors", node=node, id=699, hops=5)
            self.both("GET", "graph/path", node=node, **{"from": 710, "to": 11_000})


class Moves(SpreadTest):
    def test_a_new_node_takes_its_share_while_writes_go_on(self):
        before = self.shares()
        self.nodes.append(self.start_node(*self.flags, "--move-rate", "256KiB"))
        for seed in range(3, 1000):
            self.both("POST", "records", as_lines(with_near_copies(600, seed)))
            if metric(self.nodes[-1], "slices_taken_total") > 0:
                break
        self.nodes[-1].kill()
        self.nodes[-1].start()
        self.settle()
        after = self.shares()
        self.assertEqual(len(after), 5)
        self.assertLess(sum(len(after[node] - share) for node, share in before.items()), 10)
        self.nodes.pop(0).kill()
        self.expect_alike()

    def test_a_removed_node_leaves_once_others_have_its_slices(self):
        leaving = self.nodes.pop()
        self.nodes[0].call("DELETE", f"/v1/cluster/nodes/{self.id_of(leaving)}").ok()
        self.assertEqual(leaving.process.wait(120), 0)
        self.nodes.pop().kill()
        self.expect_alike()


class Losses(SpreadTest):
    flags = (*SpreadTest.flags, "--replace-after", "2", "--max-log", "1MiB")

    def test_a_lost_node_is_replaced_and_may_return(self):
        node = self.nodes[2]
        lost = self.lose(node)
        wait_for(
            lambda: lost not in self.shares() and {len(each["holders"]) for each in self.ranges()} == {2}
        )
        self.both("POST", "records", as_lines(with_near_copies(50_000, 4)))
        wait_for(lambda: metric(self.nodes[0], "log_bytes") < 500_000)
        node.start()
        self.nodes.append(node)
        self.settle()
        self.assertEqual(metric(node, "checkpoints_total"), 1)
        self.nodes.pop(0).kill()
        self.expect_alike()


class TwoLosses(SpreadTest):
    def test_the_last_holder_of_a_slice_cannot_be_removed(self):
        ids = [self.id_of(node) for node in self.nodes[2:]]
        for node in self.nodes[2:]:
            node.kill()
        wait_for(lambda: [each["state"] for each in self.status()["nodes"]].count("lost") == 2)
        self.nodes[0].call("DELETE", f"/v1/cluster/nodes/{ids[0]}").ok()
        self.nodes[0].call("DELETE", f"/v1/cluster/nodes/{ids[1]}").error(409, "conflict")


class OneCopy(SpreadTest):
    size = 3
    flags = ("--copies", "1", *SMALL)

    def test_without_a_holder_no_part_looks_whole(self):
        node = self.nodes[2]
        lost = self.lose(node)
        for route in "search", "records":
            self.nodes[0].post(f"{C}/{route}", as_lines(self.codes[:300])).error(503, "unavailable")
        self.assertIn(
            "only copy",
            self.nodes[0].call("DELETE", f"/v1/cluster/nodes/{lost}").error(409, "conflict")["message"],
        )
        node.start()
        self.nodes.append(node)
        self.expect_alike()

    def test_hot_slices_are_lent_and_kept_fresh(self):
        hot = as_lines([self.codes[5]] * 500)

        def is_lent():
            for node in self.nodes:
                self.both("POST", "search", hot, node)
            hottest = max(self.ranges(), key=lambda each: each["heat"])
            return len(hottest["holders"]) == 1 and len(hottest["replicas"]) == 3

        wait_for(is_lent)
        self.both("POST", "records", f"{self.codes[5]:016x} new\n")
        for node in self.nodes:
            self.both("POST", "search", hot, node)


class Recovery(SpreadTest):
    def serve_alone(self, data):
        self.assertEqual(maintain(data, "--check").stdout.splitlines()[0], "c: 20000 records, 1 links: ok")
        server = Server(self.folder(), ())
        shutil.copytree(data, server.data)
        server.start()
        self.addCleanup(server.kill)
        self.expect_alike(server)

    def test_a_backup_is_whole(self):
        self.both("POST", "links", "1 2\n")
        self.serve_alone(Path(self.nodes[1].post("/v1/backups", None).json()["path"]))

    def test_the_folders_together_make_a_single_server(self):
        stale = self.nodes.pop(0)
        stale.stop()
        self.both("POST", "records", as_lines(self.codes[::-1]))
        self.both("POST", "links", "1 2\n")
        self.expect_alike()
        for node in self.nodes:
            node.stop()
        own, others = stale.data, [node.data for node in self.nodes]
        self.assertIn("only its checksums", maintain(own, "--check").stdout)
        self.assertIn("slices are missing", maintain(own, "--leave-cluster").stderr)
        self.assertIn("--accept-loss", maintain(own, "--leave-cluster", "--with", *others[:2]).stderr)
        mixed = maintain(
            shutil.copytree(own, self.folder() / "data"),
            "--leave-cluster",
            "--accept-loss",
            "--with",
            *others[:2],
        )
        self.assertIn("merged", mixed.stdout)
        left = maintain(own, "--leave-cluster", "--with", *others)
        self.assertEqual(left.returncode, 0, left.stderr)
        self.serve_alone(own)
