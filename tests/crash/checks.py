"""Compares what a collection derives from its records and links with brute force."""

from itertools import combinations
from typing import Any

from metrics import METRICS
from process import Connection
from writer import Holdings

Pair = tuple[str, str, float]  # the older id, the newer, and their distance


def pair_in(row: dict[str, Any]) -> Pair:
    return row["a"], row["b"], round(row["distance"], 6)


def expect_same(what: str, found: list[Any], expected: list[Any]) -> None:
    missing, extra = set(expected) - set(found), set(found) - set(expected)
    assert sorted(found) == sorted(expected), f"{what}: missing {missing}, extra {extra}, or else repeats"


class Follower:
    """A client of the feed. It keeps its cursor and its pairs through crashes."""

    def __init__(self, collection: str) -> None:
        self.collection = collection
        self.after = ""
        self.pairs: list[Pair] = []

    def read_page(self, connection: Connection) -> bool:
        """Returns whether more is waiting."""
        (page,) = connection.rows(f"{self.collection}/changes{self.after}")
        for change in page["changes"]:
            if change["op"] == "pair":
                self.pairs.append(pair_in(change))
            else:
                gone = change["id"]
                self.pairs = [pair for pair in self.pairs if pair[0] != gone and pair[1] != gone]
        self.after = f"?after={page['cursor']}"
        return page["more"]


def read_holdings(connection: Connection, collection: str) -> Holdings:
    """The records come oldest first."""
    records, links = connection.rows(f"{collection}/records"), connection.rows(f"{collection}/links")
    held = Holdings({row["id"]: row for row in records}, frozenset(frozenset(row.values()) for row in links))
    assert (len(held.records), len(held.links)) == (len(records), len(links)), f"{collection} has repeats"
    return held


def all_pairs(collection: str, held: Holdings) -> list[Pair]:
    metric = METRICS[collection]
    values = [(name, row["value"]) for name, row in held.records.items() if row["value"] is not None]
    every = ((a, b, metric.distance(x, y)) for (a, x), (b, y) in combinations(values, 2))
    return [pair for pair in every if pair[2] <= metric.threshold]


def all_groups(held: Holdings, pairs: list[Pair]) -> list[tuple[str, ...]]:
    group_of = {name: {name} for name in held.records}
    for a, b in [pair[:2] for pair in pairs] + [tuple(link) for link in held.links]:
        merged = group_of[a] | group_of[b]
        group_of.update(dict.fromkeys(merged, merged))
    return list({tuple(sorted(group)) for group in group_of.values() if len(group) > 1})


def check_derived(connection: Connection, collection: str, held: Holdings, followers: list[Follower]) -> None:
    pairs = all_pairs(collection, held)
    expect_same(
        f"{collection}/pairs", [pair_in(row) for row in connection.rows(f"{collection}/pairs")], pairs
    )
    for follower in followers:
        while follower.read_page(connection):
            pass
        expect_same(f"{collection}/changes", follower.pairs, pairs)

    groups = all_groups(held, pairs)
    listed = [tuple(sorted(row["ids"])) for row in connection.rows(f"{collection}/groups")]
    expect_same(f"{collection}/groups", listed, groups)
    (described,) = connection.rows(collection)
    counts = [described[name] for name in ("records", "links", "groups")]
    assert counts == [len(held.records), len(held.links), len(groups)], f"{collection} miscounts: {described}"
