"""HTTP as clients speak it, well and badly."""

import http.client
import os
import resource
import socket
import unittest

from harness import ApiTest, C, as_lines, random_codes, wait_for


class Protocol(ApiTest):
    def test_keep_alive_outlasts_errors_and_streams(self):
        self.store(as_lines(random_codes(4000, 64)))
        wire = self.wire()
        small = wire.send_head("GET", "/v1/health").reply()
        self.assertEqual(int(small.headers["Content-Length"]), len(small.body))
        wire.send_head("GET", "/nowhere").reply().error(404, "not_found")
        self.assertEqual(wire.send_head("HEAD", "/v1/health").response().read(), b"")
        stream = wire.send_head("GET", f"{C}/records").reply()
        self.assertEqual((stream.headers["Transfer-Encoding"], len(stream.rows())), ("chunked", 4000))
        self.assertEqual(wire.send_head("DELETE", C).reply().status, 204)
        wire.send_head("GET", "/v1/health", "Connection: close").reply().ok()
        self.assertEqual(wire.rest(), b"")

    def test_pipelined_requests_from_a_client_that_has_finished_sending(self):
        wire = self.wire().send_head("GET", f"{C}/search?value=0").send_head("GET", f"{C}/pairs")
        wire.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(wire.rest().count(b"HTTP/1.1 200 OK"), 2)

    def test_http_1_0_gets_a_stream_without_chunks(self):
        self.store(as_lines(random_codes(4000, 64)))
        reply = self.wire().send_head("GET", f"{C}/records", "Connection: keep-alive", version="1.0").reply()
        self.assertEqual((reply.headers["Transfer-Encoding"], len(reply.rows())), (None, 4000))

    def test_a_chunked_upload_too_large_for_memory(self):
        codes = random_codes(150_000, 64)
        body = as_lines(codes).encode()
        chunks = (body[at : at + 70_001] for at in range(0, len(body), 70_001))
        self.assertEqual(self.store(chunks)["stored"], len(codes))
        for i in range(0, len(codes), 9973):
            self.assertEqual(self.server.get(f"{C}/records/{i}").json()["value"], f"{codes[i]:016x}")

    def test_100_continue(self):
        wire = self.wire().send_head("POST", f"{C}/records", "Content-Length: 3", "Expect: 100-continue")
        self.assertEqual(wire.socket.recv(100), b"HTTP/1.1 100 Continue\r\n\r\n")
        wire.socket.sendall(b"ff\n")
        self.assertEqual(wire.reply().json()["stored"], 1)

    def test_a_doomed_upload_is_not_invited(self):
        wire = self.wire().send_head("POST", f"{C}x/records", "Content-Length: 3", "Expect: 100-continue")
        self.assertTrue(wire.rest().startswith(b"HTTP/1.1 404"))

    def test_an_early_error_reaches_a_client_that_sends_everything_first(self):
        self.assertIn("typo", self.server.post(f"{C}/records", b"ff\n" * 10_000_000, typo=1).complaint())

    def test_a_body_cut_short_stores_nothing(self):
        wire = self.wire().send_head("POST", f"{C}/records", "Content-Length: 100")
        wire.socket.sendall(b"ff\n")
        wire.socket.shutdown(socket.SHUT_WR)
        self.assertIn("body", wire.reply().complaint())
        self.assertEqual(self.record_count(), 0)

    def test_malformed_requests(self):
        self.assertIn("HTTP", self.wire().send_head("GET", "/a b").reply().complaint())
        self.assertIn(
            "HTTP", self.wire().send_head("GET", "/v1/health", "X: " + "x" * 200_000).reply().complaint()
        )
        wire = self.wire().send_head("POST", f"{C}/records", "Transfer-Encoding: chunked")
        wire.socket.sendall(b"1;" + b"x" * 1_000_000)
        self.assertIn("body", wire.reply().complaint())


class Targets(ApiTest):
    def test_wrong_method(self):
        reply = self.server.call("PUT", f"{C}/records")
        reply.error(405, "bad_method")
        self.assertEqual(reply.headers["Allow"], "POST, GET, HEAD")

    def test_wrong_parameters(self):
        self.assertIn("'raduis'", self.server.get(f"{C}/pairs?raduis=1").complaint())
        self.assertIn("'radius' is repeated", self.server.get(f"{C}/pairs?radius=1&radius=1").complaint())
        self.assertIn("%25", self.server.get(f"{C}/search?id=100%").complaint())

    def test_characters_that_curl_leaves_unescaped(self):
        self.store({"id": '{é} [1]|"x"', "value": 0})
        self.assertEqual(
            self.wire().send_head("GET", f'{C}/search?id={{é}}+[1]|"x"&').reply().json()["total"], 0
        )

    def test_stray_bytes_spoil_neither_the_answer_nor_the_log(self):
        complaint = (
            self.wire().send_head("GET", f"{C}/pairs?%0Aforged%1B%FF\udcfe%E2%82=1").reply().complaint()
        )
        self.assertIn("\nforged\x1b\ufffd", complaint)
        line = self.server.log().splitlines()[-1]
        self.assertIn("400 bad_request for GET", line)
        self.assertIn(r"\nforged\x1b\xff", line)


class Limits(ApiTest):
    flags = ("--max-body", "2MiB", "--timeout", "2")

    def test_max_body(self):
        body = b"ff\n".ljust(2 << 20, b"\n")
        self.server.post(f"{C}/records", body + b"\n").error(413, "too_large")
        self.server.post(f"{C}/records", iter([body] * 10)).error(413, "too_large")
        self.assertEqual(self.record_count(), 0)
        self.assertEqual(self.store(body)["stored"], 1)

    def test_idle_and_stalled_clients_are_dropped_but_not_waiting_ones(self):
        _, unread = self.start_endless_stream()
        idle = self.wire()
        stalled = self.wire().send_head("POST", f"{C}/records", "Content-Length: 3")
        self.server.call("PUT", f"{C}2", {"radius": 0}).ok()
        self.assertEqual(self.server.get(f"{C}2/changes", wait=2.5).json()["changes"], [])
        self.assertEqual((idle.rest(), stalled.rest()), (b"", b""))
        wait_for(lambda: "cannot send the answer: the client stalled" in self.server.log())
        with self.assertRaises(http.client.IncompleteRead):
            unread.read()

    def test_no_room_for_an_upload(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (16 << 20, 16 << 20))

        # The server inherits Python's disregard of SIGXFSZ, so that its write fails instead.
        server = self.start_server(preexec_fn=limit_file_size, restore_signals=False)
        server.post(f"{C}/records", b"ff\n" * 8_000_000).error(507, "disk_full")
        self.assertEqual(server.post(f"{C}/records", "ff\n").json()["stored"], 1)


class Concurrency(ApiTest):
    def test_lookups_and_writes_pass_a_long_join_and_long_polls(self):
        self.start_endless_stream()
        self.server.call("PUT", f"{C}2", {"radius": 0}).ok()
        waiters = [self.wire().send_head("GET", f"{C}2/changes?wait=100") for _ in range(100)]
        self.assertEqual(self.store("1 late\n", limit=0)["results"][0]["total"], 20_000)
        self.assertEqual(self.server.get(f"{C}/search", value="0", limit=0).json()["total"], 20_001)
        self.server.post(f"{C}2/records", "0\n0\n").ok()
        self.assertEqual([len(waiter.reply().json()["changes"]) for waiter in waiters], [1] * 100)

    def test_a_stream_ends_when_its_client_leaves(self):
        wire, response = self.start_endless_stream()
        response.close()
        wire.socket.close()
        wait_for(lambda: f'"{C}/pairs"' in self.server.log())

    def test_a_wait_ends_when_its_client_leaves(self):
        self.wire().send_head("GET", f"{C}/changes?wait=1000").socket.close()
        wait_for(lambda: "the client closed the connection" in self.server.log())

    @unittest.skipIf("UBSAN_OPTIONS" in os.environ, "UBSan needs descriptors itself, to test pointers")
    def test_running_out_of_descriptors_does_not_stop_the_server(self):
        resource.prlimit(self.server.process.pid, resource.RLIMIT_NOFILE, (64, 64))
        crowd = [self.wire() for _ in range(64)]
        wait_for(lambda: "cannot accept" in self.server.log())
        for wire in crowd:
            wire.socket.close()
        self.server.get("/v1/health").ok()
