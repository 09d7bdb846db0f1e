"""The configuration in docs/security.md, with nginx on loopback."""

import copy
import http.client
import re
import socket
import ssl
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import reference
from harness import ApiTest, C, as_lines, bearer, make_certificate, random_codes, wait_for

KEY = "s3cret"
TEMPORARY_PATHS = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"


def documented_site(replacements):
    site = re.search(r"(?s)```nginx\n(.*?)```", (reference.ROOT / "docs/security.md").read_text())[1]
    for documented, local in replacements.items():
        assert documented in site, documented
        site = site.replace(documented, local)
    return site


class Nginx(ApiTest):
    """self.server is the proxy, and self.upstream the server behind it."""

    def setUp(self):
        self.upstream = self.start_server("--api-key", KEY, key=KEY)
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        cert, _ = make_certificate(folder, "server")
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        site = documented_site(
            {
                "listen 443": f"listen 127.0.0.1:{port}",
                ":7411": f":{self.upstream.port}",
                "/etc/ssl/nearjoin": str(folder),
            }
        )
        paths = "".join(f"{name}_temp_path {name};" for name in TEMPORARY_PATHS)
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths} {site} }}"
        )
        nginx = subprocess.Popen(["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "log"])
        self.addCleanup(nginx.wait)
        self.addCleanup(nginx.kill)
        wait_for(lambda: (folder / "pid").exists() or nginx.poll() is not None)
        self.assertIsNone(nginx.poll())
        self.server = copy.copy(self.upstream)
        self.server.port, self.server.tls = port, ssl.create_default_context(cafile=cert)

    def ask(self, path):
        return self.wire().send_head("GET", path, f"Authorization: Bearer {KEY}")

    def test_large_uploads_and_streams(self):
        codes = random_codes(100_000, 64)
        body = as_lines(codes).encode()
        self.assertEqual(self.store(body)["stored"], len(codes))
        self.assertEqual(self.store(iter([body[:999], body[999:]]), results="none")["unchanged"], len(codes))
        table = self.server.get(f"{C}/records", headers=bearer(KEY) | {"Accept": "text/csv"}).body
        self.assertEqual([int(row.split(b",")[1], 16) for row in table.splitlines()[1:]], codes)
        self.server.post(f"{C}/records", body, headers={}).error(401, "unauthorized")

    def test_a_cut_stream_does_not_look_whole(self):
        self.store("0\n" * 20_000, results="none")
        with self.ask(f"{C}/pairs").response() as response:
            self.upstream.kill()
            self.upstream.start()
            with self.assertRaises(http.client.IncompleteRead):
                response.read()

    def test_long_polls_are_answered_or_end_with_their_client(self):
        waiter, leaver = self.ask(f"{C}/changes?wait=1000"), self.ask(f"{C}/changes?wait=1000")
        self.server.get(f"{C}/changes", wait=0.2).ok()
        leaver.socket.close()
        wait_for(lambda: "the client closed the connection" in self.upstream.log())
        self.store("0\n0\n")
        self.assertEqual(len(waiter.reply().json()["changes"]), 1)

    def test_ids_and_queries_arrive_as_they_were_sent(self):
        for id in ("a/b", "a//b", "../../c", "100% é?#"):
            self.store({"id": id, "value": 1})
            path = f"{C}/records/{quote(id, safe='')}"
            self.assertEqual(self.server.get(path).json()["id"], id)
            self.server.call("DELETE", path).ok()
        self.assertEqual(self.record_count(), 0)
        self.server.call("PUT", f"{C}2", {"metric": "levenshtein", "radius": 1}).ok()
        self.assertEqual(self.server.get(f"{C}2/search", value="x" * 30_000).json()["total"], 0)

    def test_the_console_may_call_but_no_other_site(self):
        self.assertIn(b"<script", self.server.get("/", headers={}).ok().body)
        for origin, status in (("https://join.example:8443", 200), ("https://other.example:8443", 403)):
            headers = bearer(KEY) | {"Host": "join.example:8443", "Origin": origin}
            self.assertEqual(self.server.post(f"{C}/records", "ff\n", headers=headers).status, status)
