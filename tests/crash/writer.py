"""A client that writes at random, and knows what the server may hold after a crash."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from metrics import METRICS
from process import Connection

IDS = 20  # of one writer in one collection


@dataclass(frozen=True)
class Holdings:
    """Records, as the export writes them, and the links among them."""

    records: dict[str, Any] = field(default_factory=dict)
    links: frozenset[frozenset[str]] = frozenset()

    def store(self, row: dict[str, Any]) -> "Holdings":
        return Holdings(self.records | {row["id"]: row}, self.links)

    def delete(self, name: str) -> "Holdings":
        records = {other: row for other, row in self.records.items() if other != name}
        return Holdings(records, frozenset(link for link in self.links if name not in link))

    def link(self, row: dict[str, str]) -> "Holdings":
        blanks: dict[str, Any] = {name: {"id": name, "value": None, "meta": {}} for name in row.values()}
        return Holdings(blanks | self.records, self.links | {frozenset(row.values())})

    def among(self, ids: list[str]) -> "Holdings":
        records = {name: self.records[name] for name in ids if name in self.records}
        return Holdings(records, frozenset(link for link in self.links if not link.isdisjoint(ids)))


class Writer:
    """No other writes its ids, though their values match its own. It sends one request at a time."""

    def __init__(self, collection: str, name: str, seed: int) -> None:
        self.collection = collection
        self.ids = [f"{name}-{number}" for number in range(IDS)]
        self.rng = random.Random(f"{seed} {collection} {name}")
        # What is acknowledged; then, while a request is unanswered, what each of its rows makes of that.
        self.states = [Holdings()]
        self.counts = Counter[str]()

    def write(self, connection: Connection) -> None:
        method, path, body = self.next_request()
        connection.call(method, f"{self.collection}/{path}", body)
        self.counts["acknowledged requests"] += 1
        self.counts["acknowledged rows"] += len(self.states) - 1
        del self.states[:-1]

    def next_request(self) -> tuple[str, str, object]:
        rng, states = self.rng, self.states
        held, size, kind = states[0], rng.choice((1, 1, 2, 8)), rng.random()
        if kind < 0.1 and held.records:
            name = rng.choice(sorted(held.records))
            states.append(held.delete(name))
            return "DELETE", f"records/{name}", None
        if kind < 0.2 and held.links:
            a, b = rng.choice(sorted(map(sorted, held.links)))
            states.append(Holdings(held.records, held.links - {frozenset((a, b))}))
            return "DELETE", f"links?a={a}&b={b}", None

        body: list[Any]
        apply: Callable[[Holdings, Any], Holdings]
        if kind < 0.35:
            path, apply = "deletions", Holdings.delete
            body = rng.sample(self.ids, size)
        elif kind < 0.45:
            path, apply = "links", Holdings.link
            body = [dict(zip("ab", rng.sample(self.ids, 2), strict=True)) for _ in range(size)]
        else:
            path, apply = "records", Holdings.store
            body = [self.draw_row() for _ in range(size)]
        for row in body:
            states.append(apply(states[-1], row))
        return "POST", path, body

    def draw_row(self) -> dict[str, Any]:
        """Each differs from all others, and some are too large for a record page."""
        meta = {"mark": self.rng.randbytes(self.rng.choice((8, 8, 8, 600))).hex()}
        return {
            "id": self.rng.choice(self.ids),
            "value": METRICS[self.collection].draw(self.rng),
            "meta": meta,
        }

    def settle(self, everything: Holdings) -> None:
        """All that was acknowledged must be there, and of the last request the first rows, each whole."""
        found = everything.among(self.ids)
        assert found in self.states, f"{self.collection} holds\n{found}\nand not one of\n{self.states}"
        if self.states[0] != self.states[-1]:
            fate = (
                "absent" if found == self.states[0] else "whole" if found == self.states[-1] else "a prefix"
            )
            self.counts[f"unanswered requests found {fate}"] += 1
        self.states = [found]
