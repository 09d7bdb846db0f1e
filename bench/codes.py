"""Hashes to measure with: generated, or read from a file."""

from pathlib import Path

import hash_files
import numpy as np
from numpy.typing import NDArray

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


def read(path: Path, most: int) -> dict[str, Codes]:
    """By name: a CSV has several columns."""
    if path.suffix == ".csv":
        return {
            f"{path.stem}-{name}": from_hex(column)
            for name, column in hash_files.read_columns(path, most).items()
        }
    return {path.name: from_hex(hash_files.read_lines(path, most))}


def from_hex(hashes: list[str]) -> Codes:
    width = (max(map(len, hashes)) + 1) // 2
    packed = bytes.fromhex("".join(text.zfill(2 * width) for text in hashes))
    return np.frombuffer(packed, np.uint8).reshape(-1, width)


def as_lines(codes: Codes, first_id: int = 0) -> bytes:
    """A body in the `lines` format, with ids that count up."""
    return "".join(f"{code.tobytes().hex()} {index}\n" for index, code in enumerate(codes, first_id)).encode()


def as_words(codes: Codes) -> bytes:
    """The form that nearjoin compares: little-endian, padded to whole 64-bit words."""
    return np.pad(codes[:, ::-1], ((0, 0), (0, -codes.shape[1] % 8))).tobytes()
