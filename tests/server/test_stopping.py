"""Work that nobody waits for stops. Left alone, each of these requests would outlast any test's patience."""

import json
import random
import socket
import struct
from pathlib import Path

from harness import ApiTest, C, Wire, wait_for

JOIN = "/v1/join?metric=levenshtein&radius=9000000"


def far_strings() -> bytes:
    return json.dumps([random.Random(seed).randbytes(2_000_000).hex() for seed in (1, 2)]).encode()


class Stopping(ApiTest):
    flags = ("--memory", "2GiB")

    def setUp(self) -> None:
        super().setUp()
        self.server.call("PUT", f"{C}2", {"metric": "levenshtein", "radius": 9_000_000}).ok()

    def cpu_ticks(self) -> int:
        return sum(map(int, Path(f"/proc/{self.server.process.pid}/stat").read_text().split()[13:15]))

    def start_endless(self, target: str) -> Wire:
        body, before = far_strings(), self.cpu_ticks()
        wire: Wire = self.wire().send_head("POST", target, f"Content-Length: {len(body)}")
        wire.socket.sendall(body)
        wait_for(lambda: self.cpu_ticks() > before + 50)
        return wire

    def test_a_reset_stops_one_comparison(self) -> None:
        wire = self.start_endless(JOIN)
        wire.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        wire.socket.close()
        wait_for(lambda: "the client closed the connection" in self.server.log())

    def test_a_close_stops_a_write_and_the_next_goes_through(self) -> None:
        wire = self.start_endless(f"{C}2/records")
        body = b'["a"]'
        behind = self.wire().send_head("POST", f"{C}2/records", f"Content-Length: {len(body)}")
        behind.socket.sendall(body)
        wire.socket.close()
        self.assertEqual(behind.reply().json()["stored"], 1)
        self.assertLess(self.server.get(f"{C}2").json()["records"], 3)

    def test_a_writer_that_waits_its_turn_may_leave(self) -> None:
        self.start_endless(f"{C}2/records")
        self.wire().send_head("DELETE", f"{C}2/records/a").socket.close()
        wait_for(lambda: "400 bad_request for DELETE" in self.server.log())

    def test_a_signal_stops_them_all(self) -> None:
        wires = [self.start_endless(target) for target in (JOIN, f"{C}2/records")]
        self.server.stop()
        for wire in wires:
            self.assertIn("shutting down", wire.reply().error(503, "overloaded")["message"])
