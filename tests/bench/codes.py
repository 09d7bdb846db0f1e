"""Hashes to measure with: generated, or read from a file."""

import itertools
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from report import BenchError

# A row for each hash, its most significant byte first.
Codes = NDArray[np.uint8]


def bits_of(codes: Codes) -> int:
    return 8 * int(codes.shape[1])


def random_codes(random: np.random.Generator, count: int, bits: int) -> Codes:
    return random.integers(0, 256, (count, bits // 8), dtype=np.uint8)


def near_copies(random: np.random.Generator, codes: Codes, count: int, radius: int) -> Codes:
    """Draws some of the codes and flips up to `radius` bits in each."""
    copies: Codes = codes[random.integers(0, len(codes), count)]
    flips = random.integers(min(1, radius), radius + 1, count)
    for done in range(radius):
        rows = np.flatnonzero(flips > done)
        bits = random.integers(0, bits_of(codes), len(rows))
        copies[rows, bits // 8] ^= (1 << bits % 8).astype(np.uint8)
    return copies


def generate(random: np.random.Generator, count: int, bits: int, radius: int) -> Codes:
    """Uniform codes, a tenth of them near-duplicates of others, in random order."""
    originals = random_codes(random, count - count // 10, bits)
    codes = np.concatenate([originals, near_copies(random, originals, count // 10, radius)])
    return random.permutation(codes)


def queries_for(random: np.random.Generator, codes: Codes, count: int, radius: int) -> Codes:
    """Half are near a stored code and half are random, in random order."""
    near = near_copies(random, codes, count // 2, radius)
    queries = np.concatenate([near, random_codes(random, count - len(near), bits_of(codes))])
    return random.permutation(queries)


def read(path: Path, most: int) -> Codes:
    """Reads the hex hash that starts each line. The longest sets the width."""
    hashes = []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = ((number, line.split()[0]) for number, line in enumerate(file, 1) if line.strip())
        for number, word in itertools.islice(lines, most):
            digits = re.fullmatch(r"(?:0x)?([0-9a-f]+)", word, re.IGNORECASE)
            if not digits:
                raise BenchError(
                    f"{path}, line {number}: {word[:40]!r} is not a hash in hex digits, as UTF-8"
                )
            hashes.append(digits[1])
    if not hashes:
        raise BenchError(f"{path} holds no hashes")
    width = (max(map(len, hashes)) + 1) // 2
    packed = bytes.fromhex("".join(text.zfill(2 * width) for text in hashes))
    return np.frombuffer(packed, np.uint8).reshape(-1, width)


def as_lines(codes: Codes) -> bytes:
    """A body in the `lines` format, with each row's index as its id."""
    return "".join(f"{code.tobytes().hex()} {index}\n" for index, code in enumerate(codes)).encode()


def as_words(codes: Codes) -> bytes:
    """The form that nearjoin compares: little-endian, padded to whole 64-bit words."""
    return np.pad(codes[:, ::-1], ((0, 0), (0, -codes.shape[1] % 8))).tobytes()
