"""Reads hashes from files, as hex digits. The longest sets the width."""

import argparse
import csv
import itertools
import re
from pathlib import Path

from report import BenchError

HEX = re.compile(r"(?:0x)?([0-9a-f]+)", re.IGNORECASE)


def add_radius_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--radius", type=int, help="for the files (3 up to 64 bits, else bits / 8 - 1)")


def radius_for(path: Path, bits: int, given: int | None) -> int:
    usual = 3 if bits <= 64 else bits // 8 - 1
    radius = usual if given is None else given
    if not 0 <= radius <= bits:
        raise BenchError(f"--radius must be from 0 to {bits} for {path}")
    return radius


def read_lines(path: Path, most: int) -> list[str]:
    """Reads the hash that starts each line."""
    hashes = []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = ((number, line.split()[0]) for number, line in enumerate(file, 1) if line.strip())
        for number, word in itertools.islice(lines, most):
            digits = HEX.fullmatch(word)
            if not digits:
                raise BenchError(
                    f"{path}, line {number}: {word[:40]!r} is not a hash in hex digits, as UTF-8"
                )
            hashes.append(digits[1])
    if not hashes:
        raise BenchError(f"{path} holds no hashes")
    return hashes


def read_columns(path: Path, most: int) -> dict[str, list[str]]:
    """Reads each column of a CSV that is all hex, blanks aside. One of digits alone is taken for numbers."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.reader(file)
        header = next(rows, [])
        cells = itertools.zip_longest(*itertools.islice(rows, most), fillvalue="")
    columns = {}
    for name, column in zip(header, cells, strict=False):
        words = [cell.strip() for cell in column if cell.strip()]
        hashes = [digits[1] for digits in map(HEX.fullmatch, words) if digits]
        if len(hashes) == len(words) and not all(map(str.isdigit, words)):
            columns[name.strip()] = hashes
    if not columns:
        raise BenchError(f"{path} has no comma-separated column of hashes in hex digits, under a header")
    return columns
