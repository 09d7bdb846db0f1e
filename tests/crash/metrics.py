"""The collections under test. Their values are drawn from few enough that many match and some are equal."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Metric:
    settings: dict[str, object]
    algorithms: tuple[str, ...]
    draw: Callable[[random.Random], str]
    distance: Callable[[str, str], float]
    threshold: float


def draw_hash(rng: random.Random) -> str:
    code = rng.randrange(1, 13) * 0x9E3779B97F4A7C15 % 2**64
    for _ in range(rng.randrange(4)):
        code ^= 1 << rng.randrange(64)
    return f"{code:016x}"


def hamming(a: str, b: str) -> float:
    return (int(a, 16) ^ int(b, 16)).bit_count()


def draw_string(rng: random.Random) -> str:
    return "".join(rng.choices("abc", k=rng.randint(3, 5)))


@cache
def levenshtein(a: str, b: str) -> float:
    if not a or not b:
        return len(a + b)
    return min(
        levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1, levenshtein(a[1:], b[1:]) + (a[0] != b[0])
    )


def draw_words(rng: random.Random) -> str:
    return " ".join(rng.sample("abcdefghi", rng.randint(2, 5)))


def jaccard(a: str, b: str) -> float:
    one, other = set(a.split()), set(b.split())
    return round(len(one ^ other) / len(one | other), 6)


# Each is also the name of its collection.
METRICS = {
    "hamming": Metric({"radius": 3}, ("auto", "naive", "splitting", "multi_index"), draw_hash, hamming, 3),
    "levenshtein": Metric({"radius": 1}, ("auto", "splitting", "subsequence"), draw_string, levenshtein, 1),
    "jaccard": Metric(
        {"similarity": 0.75}, ("auto", "prefix", "splitting", "bitmap"), draw_words, jaccard, 0.25
    ),
}
