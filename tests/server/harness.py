"""Runs nearjoind on a free loopback port. Each answer read through here is checked against openapi.yaml."""

import http.client
import json
import os
import random
import re
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from urllib.parse import urlencode

import reference

PROGRAMS = Path(os.environ.get("PROGRAMS", reference.ROOT / "build/bin"))
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("NEARJOIN_")}
ENVIRONMENT["NEARJOIN_ASSERTIONS"] = "1"
PATIENCE = 120  # seconds; only a hang should reach it
C = "/v1/collections/c"


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def process_bytes(process, field):
    """Reads a size from /proc. A process that has ended has none."""
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) << 10 if found else 0


def is_sanitized(process):
    """A sanitizer maps terabytes of shadow memory. It replaces the allocator, and keeps what is freed."""
    return process_bytes(process, "VmSize") > 1 << 40


def peak_bytes(process):
    """Gives 0 where a sanitizer makes it meaningless."""
    peak = process_bytes(process, "VmHWM")
    return 0 if is_sanitized(process) or not process_bytes(process, "VmSize") else peak


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def maintain(data, *flags):
    command = [PROGRAMS / "nearjoind", "--data", data, *flags]
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)


def make_certificate(folder, name):
    cert, key = folder / f"{name}.crt", folder / f"{name}.key"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=nearjoin"
    command = [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return cert, key


def random_codes(count, bits, seed=1):
    rng = random.Random(seed)
    return [rng.getrandbits(bits) for _ in range(count)]


def as_lines(codes):
    return "".join(f"{code:016x} {i}\n" for i, code in enumerate(codes))


def pairs_in(rows):
    return sorted((row["a"], row["b"], row["distance"]) for row in rows)


def brute_force(codes, radius):
    every = (
        (str(i), str(j), (x ^ y).bit_count()) for j, y in enumerate(codes) for i, x in enumerate(codes[:j])
    )
    return sorted(pair for pair in every if pair[2] <= radius)


class Reply:
    def __init__(self, response, method, path):
        self.status, self.headers, self.body = response.status, response.headers, response.read()
        reference.validate(
            method, path.partition("?")[0], self.status, self.headers["Content-Type"], self.body
        )

    def ok(self):
        assert self.status < 300, (self.status, self.body)
        return self

    def json(self):
        return json.loads(self.ok().body)

    def rows(self):
        return [json.loads(line) for line in self.ok().body.splitlines()]

    def error(self, status, code):
        assert self.status == status, (self.status, self.body)
        error = json.loads(self.body)["error"]
        assert error["code"] == code, error
        return error

    def complaint(self):
        return self.error(400, "bad_request")["message"]


class Wire:
    """A connection for tests that choose every byte."""

    def __init__(self, port, tls=None):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_hostname="127.0.0.1", suppress_ragged_eofs=False
            )

    def send_head(self, method, path, *headers, version="1.1"):
        self.request = method, path
        lines = [f"{method} {path} HTTP/{version}", "Host: localhost", *headers, "", ""]
        self.socket.sendall("\r\n".join(lines).encode(errors="surrogateescape"))
        return self

    def response(self):
        response = http.client.HTTPResponse(self.socket, method=self.request[0])
        response.begin()
        return response

    def reply(self):
        return Reply(self.response(), *self.request)

    def rest(self):
        return b"".join(iter(lambda: self.socket.recv(1 << 16), b""))


class Server:
    def __init__(self, folder, flags, key=None, tls=None, **process_options):
        self.headers, self.tls = bearer(key) if key else {}, tls
        self.data, self.log_path = folder / "data", folder / "log"
        self.command = [PROGRAMS / "nearjoind", "--data", self.data, "--listen", "127.0.0.1:0", *flags]
        self.process_options = {"env": ENVIRONMENT} | process_options

    def start(self):
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(self.command, stderr=log, **self.process_options)
        self.port = int(wait_for(self.announced_port)[1])

    def announced_port(self):
        assert self.process.poll() is None, self.log()
        return re.search(r"https?://127\.0\.0\.1:(\d+)\n", self.log())

    def log(self):
        return self.log_path.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Shuts down, and checks that it went well."""
        self.process.terminate()
        try:
            assert self.process.wait(PATIENCE) == 0, self.log()
        finally:
            self.kill()

    def call(self, method, path, body=None, headers=None, **parameters):
        if isinstance(body, dict | list):
            body = json.dumps(body)
        if isinstance(body, str):
            body = body.encode()
        target = f"{path}?{urlencode(parameters)}" if parameters else path
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.sock = Wire(self.port, self.tls).socket
        try:
            connection.request(method, target, body, self.headers if headers is None else headers)
            return Reply(connection.getresponse(), method, path)
        finally:
            connection.close()

    def get(self, path, **parameters):
        return self.call("GET", path, **parameters)

    def post(self, path, body, **parameters):
        return self.call("POST", path, body, **parameters)


class ApiTest(unittest.TestCase):
    """Each test has a server of its own, with the collection C of 64 bits and radius 3."""

    flags = ()

    def setUp(self):
        self.server = self.start_server(*self.flags)

    def start_server(self, *flags, **process_options):
        server = Server(Path(self.enterContext(tempfile.TemporaryDirectory())), flags, **process_options)
        self.addCleanup(server.stop)
        server.start()
        server.call("PUT", C, {"radius": 3}).ok()
        return server

    def wire(self):
        wire = Wire(self.server.port, self.server.tls)
        self.addCleanup(wire.socket.close)
        return wire

    def store(self, body, **parameters):
        return self.server.post(f"{C}/records", body, **parameters).json()

    def record_count(self):
        return self.server.get(C).json()["records"]

    def start_endless_stream(self, version="1.1"):
        """Asks for 200 million pairs, and reads no further than the headers."""
        self.store("0\n" * 20_000, results="none")
        wire = self.wire().send_head("GET", f"{C}/pairs", version=version)
        response = self.enterContext(wire.response())
        self.assertEqual(response.status, 200)
        return wire, response
