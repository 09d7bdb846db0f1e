"""Keys, Origin and Host."""

import re

import reference
from harness import ApiTest, C, bearer

API_KEY, READ_KEY = "s3cret-to-write", "s3cret-to-read"


class Keys(ApiTest):
    def setUp(self):
        self.server = self.start_server("--api-key", API_KEY, "--read-key", READ_KEY, key=API_KEY)

    def test_every_route_takes_the_keys_that_the_reference_lists(self):
        for method, pattern, operation, _ in reference.operations():
            path, keys = re.sub(r"\{\w+\}", "absent", pattern), reference.keys_for(operation)
            with self.subTest(f"{method} {path}"):
                statuses = [
                    self.server.call(method, path, headers=headers).status
                    for headers in ({}, bearer(READ_KEY), bearer(API_KEY))
                ]
                self.assertEqual(
                    [status if status in (401, 403) else None for status in statuses],
                    [401 if keys else None, 403 if keys == {"apiKey"} else None, None],
                )

    def test_only_the_whole_key_will_do(self):
        for key in ("", API_KEY[:-1], API_KEY + "x", API_KEY.upper()):
            reply = self.server.get(C, headers=bearer(key))
            self.assertNotIn("s3cret", reply.error(401, "unauthorized")["message"])
            self.assertRegex(reply.headers["WWW-Authenticate"], "^Bearer ")
        for header in (API_KEY, f"Basic {API_KEY}"):
            self.server.get(C, headers={"Authorization": header}).error(401, "unauthorized")
        self.server.get(C, headers={"Authorization": f"bearer  {API_KEY}"}).ok()

    def test_nothing_is_told_without_a_key(self):
        for method, path in (
            ("GET", "/nowhere"),
            ("PATCH", C),
            ("POST", f"{C}x/records"),
            ("GET", f"{C}?x=1"),
        ):
            self.server.call(method, path, headers={}).error(401, "unauthorized")

    def test_a_refusal_does_not_wait_for_the_body(self):
        upload = "POST", f"{C}/records", "Content-Length: 1000"
        self.wire().send_head(*upload).reply().error(401, "unauthorized")
        self.wire().send_head(*upload, f"Authorization: Bearer {READ_KEY}").reply().error(403, "forbidden")
        self.server.post(f"{C}/records", b"ff\n" * 3_000_000, headers={}).error(401, "unauthorized")
        self.assertEqual(self.record_count(), 0)

    def test_no_key_is_logged(self):
        self.server.get(C, headers=bearer(API_KEY + "x")).error(401, "unauthorized")
        self.server.get(C, headers={}, api_key=API_KEY).error(401, "unauthorized")
        self.server.call("DELETE", C, headers=bearer(READ_KEY)).error(403, "forbidden")
        self.server.get("/nowhere").error(404, "not_found")
        self.assertEqual(self.server.log().count("401 unauthorized"), 2)
        self.assertNotIn("s3cret", self.server.log())

    def test_a_key_allows_any_host_but_no_other_origin(self):
        headers = bearer(API_KEY) | {"Host": "join.example"}
        self.server.get(C, headers=headers | {"Origin": "https://join.example"}).ok()
        self.server.get(C, headers=headers | {"Origin": "https://other.example"}).error(403, "forbidden")

    def test_a_read_key_alone_makes_the_server_read_only(self):
        self.server.stop()
        self.server.command = [part for part in self.server.command if part not in ("--api-key", API_KEY)]
        self.server.start()
        self.server.get(C, headers=bearer(READ_KEY)).ok()
        self.server.call("DELETE", C, headers=bearer(READ_KEY)).error(403, "forbidden")
        for headers in ({}, bearer(""), bearer(API_KEY)):
            self.server.call("DELETE", C, headers=headers).error(401, "unauthorized")


class WithoutKeys(ApiTest):
    def status(self, **headers):
        return self.server.post(f"{C}/records", "ff\n", headers=headers).status

    def test_origin(self):
        for origin, host, status in (
            ("http://localhost:7411", "localhost:7411", 200),
            ("http://localhost", "LOCALHOST:80", 200),
            ("https://localhost", "localhost:443", 200),
            ("http://[::1]:7411", "[::1]:7411", 200),
            ("http://localhost:8080", "localhost:7411", 403),
            ("http://localhost", "localhost:7411", 403),
            ("http://localhost", "localhost:443", 403),
            ("http://localhost.example", "localhost", 403),
            ("null", "localhost", 403),
        ):
            self.assertEqual(self.status(Origin=origin, Host=host), status, (origin, host))
        self.assertEqual(self.record_count(), 4)

    def test_host(self):
        for host in (
            "localhost",
            "LocalHost:1",
            "app.localhost",
            "127.0.0.1",
            "127.1.2.3:7411",
            "[::1]:7411",
        ):
            self.assertEqual(self.status(Host=host), 200, host)
        for host in (
            "other.example",
            "127.0.0.1.example",
            "localhost.example",
            "192.0.2.1",
            "[2001:db8::1]",
        ):
            self.assertEqual(self.status(Host=host, Origin=f"http://{host}"), 403, host)

    def test_a_key_that_is_not_needed_is_ignored(self):
        self.assertEqual(self.status(**bearer("any")), 200)

    def test_a_header_cannot_forge_a_log_line(self):
        before = self.server.log().count("\n")
        self.wire().send_head("GET", C, "Origin: http://a\u2028\x85\udcff{}%n").reply().error(
            403, "forbidden"
        )
        self.server.get(f"{C}/records/a%0D%0A%1B[2J").error(404, "not_found")
        self.server.post(f"{C}/records", {"value": "x\ny\x1b"}).error(400, "bad_value")
        lines = self.server.log().split("\n")[before:-1]
        self.assertEqual([line.isprintable() for line in lines], [True] * 3, lines)
