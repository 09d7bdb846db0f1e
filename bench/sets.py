"""Texts as sets of tokens, and their exact Jaccard join, by counting every overlap."""

import json
import re
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
from report import BenchError
from scipy import sparse

# The distance of each pair of rows. They count from 0, and the earlier comes first.
Pairs = dict[tuple[int, int], float]

SHINGLE = 5
BLOCK_ROWS = 500
WORD = re.compile(r"\w+")


def shingles(words: Sequence[str]) -> set[str]:
    if len(words) < SHINGLE:
        return {" ".join(words)} if words else set()
    return set(map(" ".join, zip(*(words[start:] for start in range(SHINGLE)), strict=False)))


def split_at_whitespace(texts: list[str]) -> Iterator[set[str]]:
    return (set(text.split()) for text in texts)


def cut_into_trigrams(texts: list[str]) -> Iterator[set[str]]:
    return ({text[start : start + 3] for start in range(max(len(text) - 2, 1))} for text in texts)


def shingle_by_pattern(texts: list[str]) -> Iterator[set[str]]:
    """The usual way in Python, and quicker there than Unicode's word breaks."""
    return (shingles(WORD.findall(text)) for text in texts)


def shingle_by_word_breaks(texts: list[str]) -> Iterator[set[str]]:
    command = ["/usr/bin/python3", str(Path(__file__).with_name("icu_words.py"))]
    done = subprocess.run(command, input=json.dumps(texts), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"icu_words.py ended with status {done.returncode}: {done.stderr}")
    return (shingles(line.split()) for line in done.stdout.splitlines())


def incidence_matrix(sets: Iterable[set[str]]) -> sparse.csr_array:
    """A row for each set and a column for each token."""
    numbers: dict[str, int] = {}
    columns: list[int] = []
    bounds = [0]
    for tokens in sets:
        columns += [numbers.setdefault(token, len(numbers)) for token in tokens]
        bounds.append(len(columns))
    ones = np.ones(len(columns), np.int32)
    return sparse.csr_array((ones, columns, bounds), shape=(len(bounds) - 1, len(numbers)))


def exact_pairs(sets: Iterable[set[str]], similarity: Fraction) -> Pairs:
    """Multiplies each block of sets, in order of size, by all the earlier ones that are large enough."""
    matrix = incidence_matrix(sets)
    rows = np.argsort(np.diff(matrix.indptr))
    matrix = matrix[rows]
    sizes = np.diff(matrix.indptr).astype(np.int64)
    pairs: Pairs = {}
    for start in range(0, len(rows), BLOCK_ROWS):
        end = start + BLOCK_ROWS
        least = int(similarity * int(sizes[start]))
        first = np.searchsorted(sizes, least)
        overlaps = (matrix[first:end] @ matrix[start:end].T).tocoo()
        enough = overlaps.data >= least
        a, b, shared = overlaps.row[enough] + first, overlaps.col[enough] + start, overlaps.data[enough]
        union = sizes[a] + sizes[b] - shared
        near = (a < b) & (shared * similarity.denominator >= union * similarity.numerator)
        ends = np.sort([rows[a[near]], rows[b[near]]], axis=0).tolist()
        pairs.update(zip(zip(*ends, strict=True), (1 - shared[near] / union[near]).tolist(), strict=True))
    return pairs
