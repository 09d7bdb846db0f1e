"""Connections that one side ends early, plain and in TLS."""

import json
import os
import signal
import socket
import ssl
import struct
import tempfile
from pathlib import Path

from harness import ApiTest, C, as_lines, make_certificate, random_codes, wait_for


def shut_sending_side(wire):
    """Goes beneath TLS, which Python's own shutdown would switch off."""
    socket.socket.shutdown(wire.socket, socket.SHUT_WR)


class Plain(ApiTest):
    def assert_reset(self, wire):
        """Reads beneath TLS, which would report any end without its closing alert alike."""
        with self.assertRaises(ConnectionResetError):
            while os.read(wire.socket.fileno(), 1 << 20):
                pass

    def start_stream_without_chunks(self):
        wire, _ = self.start_endless_stream(version="1.0")
        wire.socket.settimeout(None)
        return wire

    def outwait_patience(self):
        """Returns once earlier requests are past the second in which nothing interrupts them."""
        self.server.call("PUT", f"{C}-quiet", {"radius": 0}).ok()
        self.server.get(f"{C}-quiet/changes", wait=1.3).ok()

    def test_a_kill_resets_a_stream_without_chunks(self):
        wire = self.start_stream_without_chunks()
        self.server.kill()
        self.server.start()
        self.assert_reset(wire)

    def test_shutting_down_resets_it_whether_or_not_the_client_reads(self):
        stalled = self.start_stream_without_chunks()
        reading = self.start_stream_without_chunks()
        self.server.process.terminate()
        self.assert_reset(reading)
        self.server.stop()
        self.assert_reset(stalled)

    def test_a_timeout_resets_it(self):
        self.server = self.start_server(*self.flags, "--timeout", "1", tls=self.server.tls)
        wire = self.start_stream_without_chunks()
        wait_for(lambda: "the client stalled" in self.server.log())
        self.assert_reset(wire)

    def test_a_whole_stream_waits_for_a_slow_reader(self):
        self.store(as_lines(random_codes(5000, 64)))
        wire = self.wire().send_head("GET", f"{C}/records", version="1.0")
        first = wire.socket.recv(1)
        wire.socket.sendall(b"\r\n")  # left unread, it would turn the close into a reset
        self.server.stop()
        self.assertEqual((first + wire.rest()).count(b'"id"'), 5000)

    def start_long_upload(self):
        """The server is paused within the work, so that this lasts over a second on any machine."""
        body = as_lines(random_codes(200_000, 64)).encode()
        wire = self.wire().send_head("POST", f"{C}/records?results=none", f"Content-Length: {len(body)}")
        wire.socket.sendall(body)
        clock = self.start_server()
        wait_for(self.record_count)
        self.server.process.send_signal(signal.SIGSTOP)
        clock.get(f"{C}/changes", wait=1.1).ok()
        return wire

    def test_a_whole_upload_is_stored_after_a_half_close(self):
        wire = self.start_long_upload()
        shut_sending_side(wire)
        self.server.process.send_signal(signal.SIGCONT)
        self.assertEqual((wire.reply().json()["stored"], self.record_count()), (200_000, 200_000))

    def test_a_half_close_ends_neither_a_wait_nor_a_stream(self):
        self.server.call("PUT", f"{C}2", {"radius": 0}).ok()
        self.store("0\n" * 700, results="none")
        waiter = self.wire().send_head("GET", f"{C}2/changes?wait=1000")
        stream = self.wire().send_head("GET", f"{C}/pairs")
        for wire in (waiter, stream):
            shut_sending_side(wire)
        self.outwait_patience()
        self.server.post(f"{C}2/records", "0\n0\n").ok()
        self.assertEqual(len(waiter.reply().json()["changes"]), 1)
        pairs = json.loads(b"[" + stream.response().read().strip().replace(b"\n", b",") + b"]")
        self.assertEqual(len(pairs), 700 * 699 // 2)

    def test_the_status_line_arrives_whole_after_a_half_close(self):
        waiter = self.wire().send_head("GET", f"{C}/changes?wait=1.5")
        shut_sending_side(waiter)
        self.assertEqual(waiter.socket.recv(12), b"HTTP/1.1 200")

    def test_a_close_and_a_reset_each_end_a_wait(self):
        for linger in (0, 1):
            wire = self.wire()
            wire.send_head("GET", C).reply().ok()
            wire.send_head("GET", f"{C}/changes?wait=1000")
            self.server.get(C).ok()
            wire.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", linger, 0))
            wire.socket.close()
        wait_for(lambda: self.server.log().count("the client closed the connection") == 2)


class InTls(Plain):
    def setUp(self):
        cert, key = make_certificate(Path(self.enterContext(tempfile.TemporaryDirectory())), "server")
        self.flags = "--tls-cert", cert, "--tls-key", key
        self.server = self.start_server(*self.flags, tls=ssl.create_default_context(cafile=cert))
