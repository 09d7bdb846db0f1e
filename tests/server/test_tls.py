"""HTTPS, with a certificate made for the test."""

import http.client
import signal
import ssl
import subprocess
import tempfile
from pathlib import Path

from harness import (
    ENVIRONMENT,
    PATIENCE,
    PROGRAMS,
    ApiTest,
    C,
    Wire,
    as_lines,
    make_certificate,
    random_codes,
    wait_for,
)


class Tls(ApiTest):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cert, self.key = make_certificate(self.folder, "server")
        self.flags = "--tls-cert", self.cert, "--tls-key", self.key
        self.tls = ssl.create_default_context(cafile=self.cert)
        self.tls.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
        self.server = self.start_server(*self.flags, tls=self.tls)

    def test_large_bodies_both_ways_on_each_version(self):
        codes = random_codes(60_000, 64)
        for version in (ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3):
            self.tls.minimum_version = self.tls.maximum_version = version
            self.store(as_lines(codes), results="none")
            wire = self.wire()
            wire.send_head("GET", "/nowhere").reply().error(404, "not_found")
            table = wire.send_head("GET", f"{C}/records", "Accept: text/csv").reply().body.splitlines()
            self.assertEqual([int(row.split(b",")[1], 16) for row in table[1:]], codes)

    def test_an_early_error_reaches_a_client_that_sends_everything_first(self):
        self.assertIn("typo", self.server.post(f"{C}/records", b"ff\n" * 5_000_000, typo=1).complaint())

    def test_a_whole_answer_ends_with_a_closing_alert(self):
        self.store(as_lines(random_codes(4000, 64)))
        self.assertEqual(
            self.wire().send_head("GET", f"{C}/records", version="1.0").rest().count(b'"id"'), 4000
        )

    def test_shutting_down_cuts_a_stream(self):
        _, unread = self.start_endless_stream()
        self.server.stop()
        with self.assertRaises((http.client.IncompleteRead, ssl.SSLError)):
            unread.read()

    def test_plain_and_silent_clients_are_dropped(self):
        server = self.start_server(*self.flags, "--timeout", "1", tls=self.tls)
        silent, plain = Wire(server.port), Wire(server.port)
        with silent.socket, plain.socket:
            plain.send_head("GET", "/v1/health")
            self.assertEqual(silent.rest(), b"")
        wait_for(lambda: "TLS handshake failed" in server.log())
        server.get("/v1/health").ok()

    def test_sighup_reads_a_new_certificate_but_not_a_bad_one(self):
        earlier = self.wire()
        new_cert, new_key = make_certificate(self.folder, "new")
        self.cert.write_bytes(new_cert.read_bytes())
        self.server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "the old certificate stays in use" in self.server.log())
        self.server.get(C).ok()

        new_key.replace(self.key)
        self.server.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "read the certificate again" in self.server.log())
        self.server.tls = ssl.create_default_context(cafile=new_cert)
        self.server.get(C).ok()
        earlier.send_head("GET", C).reply().ok()

    def test_the_key_must_be_the_certificates(self):
        _, other_key = make_certificate(self.folder, "other")
        command = [
            PROGRAMS / "nearjoind",
            "--listen",
            "127.0.0.1:0",
            "--tls-cert",
            self.cert,
            "--tls-key",
            other_key,
        ]
        done = subprocess.run(
            command, capture_output=True, timeout=PATIENCE, env=ENVIRONMENT, cwd=self.folder
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"not the certificate's private key", done.stderr)
