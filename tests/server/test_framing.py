"""Where requests and answers begin and end, by RFC 9110 and RFC 9112."""

import email.utils
import json
import re
import socket

from harness import ApiTest, C, bearer

UPLOAD = "POST", f"{C}/records"
CHUNKED = "Transfer-Encoding: chunked"
ONE_ROW = b"3\r\nff\n\r\n0\r\n"
DROP = f"DELETE {C} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


class Framing(ApiTest):
    def exchange(self, *pieces):
        """Sends the bytes, and returns all that comes back."""
        wire = self.wire()
        for piece in pieces:
            wire.socket.sendall(piece.encode() if isinstance(piece, str) else piece)
        wire.socket.shutdown(socket.SHUT_WR)
        return wire.rest()

    def statuses(self, *pieces):
        return [int(status) for status in re.findall(rb"HTTP/1\.[01] (\d+)", self.exchange(*pieces))]

    def assert_refused(self, wire, cause, status=400):
        reply = wire.reply()
        self.assertIn(cause, reply.error(status, "bad_request")["message"])
        self.assertEqual((reply.headers["Connection"], wire.rest()), ("close", b""))
        self.assertEqual(self.record_count(), 0)


class Bodies(Framing):
    def upload(self, body, *headers, **options):
        wire = self.wire().send_head(*UPLOAD, *headers, **options)
        wire.socket.sendall(body)
        return wire

    def test_trailers_and_extensions_have_limits(self):
        for body in (
            ONE_ROW + b"X: " + b"a" * 70_000 + b"\r\n\r\n",
            ONE_ROW + b"X" * 70_000 + b": a\r\n\r\n",
            ONE_ROW + b"X: " + b"a" * 1_000_000,
            ONE_ROW + b"X: a\r\n" * 20_000 + b"\r\n",
            b"1;" + b"x" * 70_000 + b"\r\n\n\r\n" + ONE_ROW + b"\r\n",
            (b"1;" + b"x" * 1000 + b"\r\n\n\r\n") * 100 + ONE_ROW + b"\r\n",
            b"0" * 1_000_000,
        ):
            with self.subTest(body[:20]):
                self.assert_refused(self.upload(body, CHUNKED), "64 KiB")

    def test_broken_chunks(self):
        for body in (b"-1\r\n", b"0x3\r\n", b"1" * 17 + b"\r\n", b"2\r\nff\n\r\n", b'3;a="\n"\r\nff\n\r\n'):
            with self.subTest(body):
                self.assert_refused(self.upload(body + b"0\r\n\r\n", CHUNKED), "body")

    def test_a_trailer_is_no_header(self):
        for count, trailer in enumerate(
            (
                b"Content-Encoding: gzip",
                b"Content-Type: application/json",
                b"Host: other.example",
                b"Origin: http://other.example",
                b"Connection: close",
                b"X: " + b"a" * 60_000,
            )
        ):
            wire = self.upload(b'3;a=b;c="d"\r\nff\n\r\n0\r\n' + trailer + b"\r\n\r\n", CHUNKED)
            self.assertEqual(wire.reply().json()["stored"], 1)
            self.assertEqual(wire.send_head("GET", C).reply().json()["records"], count + 1)

    def test_a_key_in_a_trailer_is_no_key(self):
        self.server = self.start_server("--api-key", "k", key="k")
        self.upload(ONE_ROW + b"Authorization: Bearer k\r\n\r\n", CHUNKED).reply().error(401, "unauthorized")
        self.assertEqual(self.server.get(C, headers=bearer("k")).json()["records"], 0)

    def test_a_body_of_doubtful_length_is_never_the_next_request(self):
        for status, cause, *headers in (
            (400, "Transfer-Encoding", "Transfer-Encoding: identity"),
            (400, "Transfer-Encoding", "Transfer-Encoding:"),
            (400, "Transfer-Encoding", "Transfer-Encoding: xchunked"),
            (400, "Transfer-Encoding", "Transfer-Encoding: chunked, gzip"),
            (400, "Transfer-Encoding", "Transfer-Encoding: chunked, chunked"),
            (400, "Transfer-Encoding", "Transfer-Encoding: chunked;q=1"),
            (400, "Transfer-Encoding", CHUNKED, CHUNKED),
            (501, "Transfer-Encoding", "Transfer-Encoding: gzip, chunked"),
            (501, "Transfer-Encoding", "Transfer-Encoding: identity", CHUNKED),
            (400, "Transfer-Encoding", "Content-Length: 0", CHUNKED),
            (400, "Content-Length", CHUNKED, "Content-Length: 0"),
            (400, "Content-Length", "Transfer-Encoding: identity", "Content-Length: 0"),
            (400, "Content-Length", "Content-Length: 0", "Content-Length: 5"),
            (400, "Content-Length", "Content-Length: 0, 5"),
            (400, "Content-Length", "Content-Length: +0"),
            (400, "field", "Transfer-Encoding : chunked"),
        ):
            with self.subTest(headers):
                self.assert_refused(self.upload(DROP, *headers), cause, status)
        self.assert_refused(self.upload(ONE_ROW + b"\r\n", CHUNKED, version="1.0"), "HTTP/1.0")

    def test_lengths_that_leave_no_doubt(self):
        self.upload(ONE_ROW + b"\r\n", "Transfer-Encoding: Chunked").reply().ok()
        self.upload(b"ff\n", "Content-Length: 3", "Content-Length: 3").reply().ok()
        self.assertEqual(self.record_count(), 2)

    def test_a_body_that_nobody_wants_is_never_the_next_request(self):
        for line, statuses in (
            ("GET /v1/health", [200, 200]),
            ("HEAD /v1/health", [200, 200]),
            ("GET /nowhere", [404]),
            ("OPTIONS *", [204]),
        ):
            head = f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(DROP)}\r\n\r\n"
            following = f"\r\nGET {C} HTTP/1.1\r\nHost: localhost\r\n\r\n"
            self.assertEqual(self.statuses(head, DROP, following), statuses, line)
        self.server.get(C).ok()

    def test_a_request_that_comes_a_byte_at_a_time(self):
        request = f"\r\nPOST {C}/records HTTP/1.1\r\nHost: localhost\r\n{CHUNKED}\r\n\r\n".encode()
        wire = self.wire()
        wire.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in request + b"1;a=b\r\nf\r\n" + ONE_ROW + b"X: y\r\n\r\n":
            wire.socket.sendall(bytes([byte]))
            self.server.get("/v1/health")  # gives the server a turn to read it
        wire.request = UPLOAD
        wire.reply().ok()
        self.assertEqual(self.server.get(f"{C}/search", value="fff").json()["total"], 1)


class Heads(Framing):
    def test_host(self):
        for headers in (
            "",
            "Host:\r\n",
            "Host: localhost\r\nhost: localhost\r\n",
            "Host: localhost other\r\n",
            "Host: localhost:80x\r\n",
            "Host: localhost:80@other.example\r\n",
            "Host: other.example/.localhost\r\n",
            "Host: [::1]x\r\n",
            "Host: [\r\n",
        ):
            for target in ("/v1/health", "http://localhost/v1/health"):
                self.assertEqual(self.statuses(f"GET {target} HTTP/1.1\r\n{headers}\r\n"), [400], headers)
        self.assertEqual(self.statuses("GET /v1/health HTTP/1.0\r\n\r\n"), [200])
        self.assertEqual(self.statuses("GET /v1/health HTTP/1.0\r\nHost: a\r\nHost: a\r\n\r\n"), [400])

    def test_targets(self):
        for line, host, status in (
            (f"GET http://localhost:1{C}/search?value=0", "other.example", 200),
            (f"GET HTTPS://[::1]{C}", "other.example", 200),
            ("GET http://localhost", "localhost", 200),
            ("GET http://localhost?", "localhost", 200),
            (f"GET http://other.example{C}", "localhost", 403),
            (f"GET http://me:s3cret@localhost{C}", "localhost", 400),
            (f"GET http://{C}", "localhost", 400),
            (f"GET ftp://localhost{C}", "localhost", 400),
            ("GET v1/health", "localhost", 400),
            ("GET *", "localhost", 400),
            ("CONNECT localhost:80", "localhost", 400),
            ("OPTIONS *", "localhost", 204),
        ):
            self.assertEqual(self.statuses(f"{line} HTTP/1.1\r\nHost: {host}\r\n\r\n"), [status], line)
        self.assertNotIn("s3cret", self.server.log())
        wire = self.wire().send_head("GET", f"http://127.0.0.1{C}", "Origin: http://localhost")
        self.assertEqual(wire.response().status, 403)

    def test_repeated_headers(self):
        reply = self.wire().send_head("GET", f"{C}/records", "Accept: text/html", "Accept: text/csv").reply()
        self.assertEqual(reply.headers.get_content_type(), "text/csv")
        for name in ("Content-Type", "Authorization"):
            self.assert_refused(self.wire().send_head(*UPLOAD, f"{name}: a", f"{name}: b"), name)

    def test_many_small_headers_count_together(self):
        self.assert_refused(self.wire().send_head("GET", C, *["X: a"] * 11_000), "64 KiB")

    def test_every_answer_has_a_date(self):
        stream = self.start_endless_stream()[1]
        others = [("GET", C), ("HEAD", C), ("GET", "/nowhere"), ("GET", "/a b"), ("DELETE", C)]
        for response in (stream, *(self.wire().send_head(*request).response() for request in others)):
            date = response.headers["Date"]
            self.assertEqual(email.utils.format_datetime(email.utils.parsedate_to_datetime(date), True), date)

    def test_head_is_get_without_the_body(self):
        self.store("0 a\n")
        wire = self.wire()
        for path in (
            "/",
            "/v1/health",
            f"{C}/records/a",
            f"{C}/records/b",
            f"{C}/pairs?with=x",
            f"{C}/graph/path?from=a&to=b",
            f"{C}/graph/neighbors?id=b",
        ):
            head = wire.send_head("HEAD", path).response()
            get = wire.send_head("GET", path).reply()
            del head.headers["Date"], get.headers["Date"]
            self.assertEqual((head.status, head.headers.items()), (get.status, get.headers.items()), path)

    def test_head_neither_streams_nor_waits(self):
        self.store("0\n" * 20_000, results="none")
        self.server.call("PUT", f"{C}2", {"radius": 0}).ok()
        for version in ("1.0", "1.1"):
            for path, status, media_type in (
                (f"{C}/pairs", 200, "application/x-ndjson"),
                (f"{C}/records", 200, "application/x-ndjson"),
                (f"{C}2/changes?wait=10000", 200, "application/json"),
                (f"{C}2/changes?wait=10000&after=x", 400, "application/json"),
            ):
                rest = f"HTTP/{version}\r\nHost: localhost\r\nConnection: keep-alive\r\n\r\n"
                head, following, body = self.exchange(f"HEAD {path} {rest}GET {C} {rest}").split(b"\r\n\r\n")
                self.assertRegex(head.decode(), rf"(?s)^HTTP/{version} {status} .*Content-Type: {media_type}")
                self.assertEqual(b"Content-Length" in head, status != 200)
                self.assertRegex(following, b"^HTTP/1.. 200")
                self.assertEqual(json.loads(body)["records"], 20_000)
