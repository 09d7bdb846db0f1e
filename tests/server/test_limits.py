"""The limits in docs/reference.md that concern rows and load. test_http.py has those of a single request."""

import gzip
import json
import os
import resource
import select

from harness import PATIENCE, ApiTest, C, as_lines, random_codes, wait_for

MIB = 1 << 20


class Rows(ApiTest):
    def refusal(self, body, **parameters):
        return self.server.post(f"{C}/records", body, **parameters).error(400, "bad_value")["message"]

    def test_id(self):
        self.assertEqual(self.store({"id": "x" * 512, "value": 1})["stored"], 1)
        self.assertIn("512", self.refusal({"id": "x" * 513, "value": 1}))

    def test_depth(self):
        def row(depth):
            return '{"value":1,"meta":' + '{"a":' * depth + "0" + "}" * (depth + 1)

        self.assertEqual(self.store(row(64))["stored"], 1)
        for depth in (65, 100_000):
            self.assertIn("64 levels", self.refusal(row(depth)))

    def test_a_row_in_each_format(self):
        text = "x" * 16 * MIB
        for format, body in (
            ("lines", f"ff {text}\n"),
            ("csv", f"value,note\nff,{text}\n"),
            ("json", json.dumps([{"value": 1, "meta": {"note": text}}])),
            ("ndjson", json.dumps({"value": 1, "note": text})),
        ):
            self.assertIn("16 MiB", self.refusal(body, format=format), format)

    def test_meta_that_grows_out_of_a_table(self):
        self.assertIn("16 MiB", self.refusal("value,note\nff," + "\x01" * 3 * MIB + "\n", format="csv"))
        self.assertIn(
            "column names", self.refusal("value," + "n" * 60_000 + "\n" + "ff,\n" * 100_000, format="csv")
        )
        self.assertEqual(self.record_count(), 0)

    def test_gzip_counts_at_its_full_size(self):
        server = self.start_server("--max-body", "2MiB")
        body = gzip.compress(b"\n" * 3 * MIB)
        server.post(f"{C}/records", body, headers={"Content-Encoding": "gzip"}).error(413, "too_large")


class Load(ApiTest):
    def setUp(self):
        """Each test starts the server that it needs."""

    def assert_overloaded(self, reply, cause):
        self.assertIn(cause, reply.error(503, "overloaded")["message"])
        self.assertEqual(reply.headers["Retry-After"], "1")

    def answered(self, wires, seconds=PATIENCE):
        ready, _, _ = select.select([wire.socket for wire in wires], [], [], seconds)
        return [wire for wire in wires if wire.socket in ready]

    def seated(self):
        """A connection that is being served. A closed one may keep its seat for a moment."""
        while (wire := self.wire()).send_head("GET", "/v1/health").reply().status != 200:
            wire.socket.close()
        return wire

    def start_with_descriptors(self, count):
        self.server = self.start_server(
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))
        )

    def test_connections(self):
        self.server = self.start_server("--max-connections", "4")
        held = [self.seated() for _ in range(4)]
        self.assert_overloaded(self.server.get("/v1/health"), "4 connections")
        held[0].send_head("GET", C).reply().ok()
        held[0].socket.close()
        wait_for(lambda: self.server.get("/v1/health").status == 200)

    def test_a_crowd_leaves_descriptors_for_the_database(self):
        self.start_with_descriptors(256)
        first, *_ = [self.seated() for _ in range(128)]
        self.assert_overloaded(self.server.get(C), "128 connections")
        for _ in range(200):
            self.wire()
        body = as_lines(random_codes(100_000, 64)).encode()
        first.send_head("POST", f"{C}/records", f"Content-Length: {len(body)}").socket.sendall(body)
        self.assertEqual(first.reply().json()["stored"], 100_000)
        self.assertLess(len(os.listdir(f"/proc/{self.server.process.pid}/fd")), 192)
        self.assertNotIn("cannot accept", self.server.log())

    def test_temporary_files(self):
        self.start_with_descriptors(128)
        uploads = [
            self.wire().send_head("POST", f"{C}/records", f"Content-Length: {2 * MIB}") for _ in range(17)
        ]
        for upload in uploads:
            upload.socket.sendall(b"\n" * (2 * MIB - 1))
        (refused,) = self.answered(uploads)
        self.assert_overloaded(refused.reply(), "temporary files")
        uploads.remove(refused)
        for upload in uploads:
            upload.socket.sendall(b"\n")
            upload.reply().ok()

    def test_long_polls_get_half_of_the_requests(self):
        self.server = self.start_server("--max-requests", "16")
        polls = [self.wire().send_head("GET", f"{C}/changes?wait=1000") for _ in range(9)]
        (refused,) = self.answered(polls)
        self.assert_overloaded(refused.reply(), "waiting for changes")
        self.assertEqual(self.server.get(f"{C}/changes").json()["changes"], [])
        self.store("0\n0\n")
        polls.remove(refused)
        self.assertEqual([len(poll.reply().json()["changes"]) for poll in polls], [1] * 8)

    def test_requests(self):
        self.server = self.start_server("--max-requests", "8")
        self.store("0\n" * 20_000, results="none")
        streams = []
        while len(streams) < 8:
            wire = self.wire().send_head("GET", f"{C}/pairs")
            with wire.response() as response:
                streams += [wire] if response.status == 200 else []
        self.assert_overloaded(self.server.get(C), "--max-requests")
        streams[0].socket.close()
        wait_for(lambda: self.server.get(C).status == 200)

    def test_a_trickle_is_dropped_but_not_a_slow_upload(self):
        self.server = self.start_server("--timeout", "2")
        head = self.wire()
        head.socket.sendall(b"GET /")
        body = self.wire().send_head("POST", f"{C}/records", f"Content-Length: {MIB}")
        steady = self.wire().send_head("POST", f"{C}/records", "Transfer-Encoding: chunked")
        trickling = [head, body]
        for _ in range(PATIENCE * 10):
            steady.socket.sendall(b"10000\r\n" + b"\n" * 0x10000 + b"\r\n")
            dropped = self.answered(trickling, 0.1)
            trickling = [wire for wire in trickling if wire not in dropped]
            if not trickling:
                break
            for wire in trickling:
                wire.socket.sendall(b"f")
        self.assertEqual(trickling, [])
        steady.socket.sendall(b"3\r\nff\n\r\n0\r\n\r\n")
        self.assertEqual(steady.reply().json()["stored"], 1)
