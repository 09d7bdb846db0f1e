"""Faiss as a peer: exact range search on one thread."""

import math
from dataclasses import dataclass
from typing import Any

import faiss
from codes import Codes, bits_of
from report import BenchError, duration, progress, timed

# For each query, the (distance, record) of its matches: nearest first, then oldest.
Answers = list[list[tuple[int, int]]]

MAX_TABLE_BITS = 32
FIRST_QUERIES = 50
TRIAL_SECONDS = 0.5  # so many different queries that a large index does not stay in cache


@dataclass(frozen=True)
class MultiHash:
    """A setting of IndexBinaryMultiHash. It is exact at a radius below tables * (flips + 1)."""

    tables: int
    bits: int
    flips: int


def version() -> str:
    if "AVX2" not in faiss.get_compile_options():
        raise BenchError("this Faiss runs without AVX2, so it is no fair peer")
    return f"Faiss {faiss.__version__} with AVX2"


class FaissIndex:
    """IndexBinaryMultiHash over the codes or, without a setting, IndexBinaryFlat."""

    def __init__(self, codes: Codes, radius: int, setting: MultiHash | None, runs: int = 1) -> None:
        faiss.omp_set_num_threads(1)
        self._radius = radius
        self.name = (
            f"{setting.tables} tables of {setting.bits} bits, nflip {setting.flips}" if setting else "flat"
        )

        def filled() -> Any:
            if setting:
                index = faiss.IndexBinaryMultiHash(bits_of(codes), setting.tables, setting.bits)
                index.nflip = setting.flips
            else:
                index = faiss.IndexBinaryFlat(bits_of(codes))
            index.add(codes)
            return index

        self.add_seconds, self._index = timed(filled, runs)

    def search(self, queries: Codes, runs: int = 1) -> tuple[float, Answers]:
        """Returns the seconds for each query in the fastest run, and the answers."""
        # Faiss's radius is exclusive.
        found: Any
        seconds, found = timed(lambda: self._index.range_search(queries, self._radius + 1), runs)
        bounds, distances, records = (array.astype(int).tolist() for array in found)
        spans = map(slice, bounds, bounds[1:])
        answers = [sorted(zip(distances[span], records[span], strict=True)) for span in spans]
        return seconds / len(queries), answers


def fastest_setting(codes: Codes, radius: int, queries: Codes) -> MultiHash | None:
    """Tries the flat index and, for up to two flips, the exact setting with the fewest tables."""

    def trial(setting: MultiHash | None) -> float:
        index = FaissIndex(codes, radius, setting)
        guess, _ = index.search(queries[:FIRST_QUERIES])
        seconds, _ = index.search(queries[: math.ceil(TRIAL_SECONDS / guess)], runs=2)
        progress(f"  Faiss, {index.name}: {duration(seconds)} a lookup")
        return seconds

    settings: list[MultiHash | None] = [None]
    for flips in range(min(radius, 2) + 1):
        tables = math.ceil((radius + 1) / (flips + 1))
        bits = min(bits_of(codes) // tables, MAX_TABLE_BITS)
        if 2**bits > tables * math.comb(bits, flips):  # else it visits more records than a scan
            settings.append(MultiHash(tables, bits, flips))
    return min(settings, key=trial)
