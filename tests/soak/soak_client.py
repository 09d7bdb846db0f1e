"""One connection of the soak. It alone writes its ids, so it knows what reading them must give."""

import asyncio
import json
import random
import string
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlencode

PATIENCE = 120  # seconds for one answer
IDS_EACH = 32  # for each client and collection
FAMILIES = 2000  # of values that are near each other
COLLECTIONS: dict[str, dict[str, Any]] = {
    "hashes": {"radius": 3},
    "names": {"metric": "levenshtein", "radius": 1},
    "sets": {"metric": "jaccard", "similarity": 0.7},
}


class Failure(Exception):
    pass


def expect(holds: bool, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer
        self.requests = 0

    @classmethod
    async def open(cls, port: int) -> "Connection":
        return cls(*await asyncio.open_connection("127.0.0.1", port))

    async def call(self, method: str, path: str, body: Any = None, status: int = 200, **query: Any) -> bytes:
        sent = b"" if body is None else json.dumps(body).encode()
        request = f"{method} {path}?{urlencode(query)}"
        self.writer.write(
            f"{request} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(sent)}\r\n\r\n".encode() + sent
        )
        async with asyncio.timeout(PATIENCE):
            head = (await self.reader.readuntil(b"\r\n\r\n")).lower()
            answer = await self.read_body(head)
        expect(int(head[9:12]) == status, f"{request} gave {int(head[9:12])}: {answer[:300]!r}")
        self.requests += 1
        return answer

    async def read_body(self, head: bytes) -> bytes:
        if b"transfer-encoding: chunked" not in head:
            length = head.partition(b"content-length:")[2].partition(b"\r")[0]
            return await self.reader.readexactly(int(length or 0))
        chunks: list[bytes] = []
        while not chunks or chunks[-1]:
            size = int(await self.reader.readline(), 16)
            chunks.append((await self.reader.readexactly(size + 2))[:-2])
        return b"".join(chunks)


def draw_value(name: str, rng: random.Random) -> str:
    family = random.Random(rng.randrange(FAMILIES))
    if name == "hashes":
        return f"{family.getrandbits(64) ^ 1 << rng.randrange(64) ^ 1 << rng.randrange(8):016x}"
    if name == "names":
        return "".join(family.choices(string.ascii_lowercase, k=12) + rng.choices("abc", k=2))
    return " ".join(f"w{word}" for word in rng.sample(family.sample(range(50_000), 12), 10))


class Client:
    """Works on one collection."""

    def __init__(self, number: int, connection: Connection) -> None:
        self.name = list(COLLECTIONS)[number % len(COLLECTIONS)]
        self.path = f"/v1/collections/{self.name}"
        self.call = connection.call
        self.rng = random.Random(number)
        self.ids = [f"{number}-{i}" for i in range(IDS_EACH)]
        self.stored: dict[str, str] = {}
        self.follows = number < 4 * len(COLLECTIONS)
        self.cursor = ""

    async def run(self, stop: asyncio.Event) -> None:
        mix: dict[Callable[[], Awaitable[None]], float] = {
            self.store: 25,
            self.delete: 5,
            self.link: 2,
            self.get: 25,
            self.search: 30,
            self.search_many: 4,
            self.neighbours: 4,
            self.join: 1,
            self.stream: 0.05,
            self.follow: 200 if self.follows else 0,
        }
        while not stop.is_set():
            (step,) = self.rng.choices(list(mix), list(mix.values()))
            await (step() if self.stored else self.store())

    def values(self, count: int) -> list[str]:
        return [draw_value(self.name, self.rng) for _ in range(count)]

    def stored_id(self) -> str:
        return self.rng.choice(list(self.stored))

    async def store(self) -> None:
        ids = self.rng.sample(self.ids, self.rng.randint(1, 8))
        fresh = dict(zip(ids, self.values(len(ids)), strict=True))
        rows = [{"id": id, "value": value, "meta": {"of": id}} for id, value in fresh.items()]
        counts = json.loads(await self.call("POST", f"{self.path}/records", rows))
        expect(counts["stored"] + counts["unchanged"] == len(rows), f"{len(rows)} rows gave {counts}")
        self.stored |= fresh

    async def delete(self) -> None:
        id = self.stored_id()
        await self.call("DELETE", f"{self.path}/records/{id}", status=204)
        del self.stored[id]

    async def link(self) -> None:
        await self.call("POST", f"{self.path}/links", {"a": self.stored_id(), "b": self.stored_id()})

    async def get(self) -> None:
        id = self.stored_id()
        record = json.loads(await self.call("GET", f"{self.path}/records/{id}"))
        expect(record["value"] == self.stored[id], f"stored {self.stored[id]}, but got {record}")

    async def search(self) -> None:
        id = self.stored_id()
        found = json.loads(await self.call("GET", f"{self.path}/search", value=self.stored[id], limit=10_000))
        expect(any(match["id"] == id for match in found["matches"]), f"a search for {id} gave {found}")

    async def search_many(self) -> None:
        answers = (await self.call("POST", f"{self.path}/search", self.values(16))).splitlines()
        expect(len(answers) == 16, f"16 queries got {len(answers)} answers")

    async def neighbours(self) -> None:
        await self.call("GET", f"{self.path}/graph/neighbors", id=self.stored_id(), hops=2)

    async def join(self) -> None:
        pairs = await self.call("POST", "/v1/join", self.values(10) * 2, **COLLECTIONS[self.name])
        expect(len(pairs.splitlines()) >= 10, f"a join of 10 doubled values gave {pairs!r}")

    async def stream(self) -> None:
        await self.call("GET", f"{self.path}/{self.rng.choice(['records', 'pairs', 'groups', 'links'])}")

    async def follow(self) -> None:
        page = await self.call("GET", f"{self.path}/changes", after=self.cursor, wait=0.2)
        self.cursor = json.loads(page)["cursor"]
