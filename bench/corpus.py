"""Dedup of documents in .jsonl.zst shards, within a bound on memory, beside datasketch on a sample."""

import argparse
import json
import random
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import english
import numpy as np
from programs import folder_bytes, run_command, work_folder
from report import BenchError, duration, duration_beside, figure, markdown_table, progress
from text_peers import DATASKETCH, minhash_candidates

SIMILARITY = Fraction(4, 5)
SHINGLE = 5  # words
SETTINGS = {
    "metric": "jaccard",
    "tokens": f"words:{SHINGLE}",
    "similarity": float(SIMILARITY),
    "value-field": "text",
}
WORDS = (300, 1300)  # in a document
MOST_CHANGED = 0.04  # of a copy's words, which puts copies on both sides of the threshold
ORIGINALS = 20_000  # that are remembered, for later documents to copy
MB = 10**6
MIB = 1 << 20


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--megabytes", type=int, default=2000, help="of documents (%(default)s)")
    parser.add_argument("--shards", type=int, default=100, help="to spread them over (%(default)s)")
    parser.add_argument("--memory", default="1GiB", metavar="SIZE", help="for the command (%(default)s)")
    parser.add_argument("--sample", type=int, default=4000, help="documents for datasketch (%(default)s)")


def shingles(text: str) -> set[str]:
    words = text.split()
    return {" ".join(words[at : at + SHINGLE]) for at in range(len(words) - SHINGLE + 1)}


def are_alike(a: str, b: str) -> bool:
    left, right = shingles(a), shingles(b)
    return Fraction(len(left & right), len(left | right)) >= SIMILARITY


def documents() -> Iterator[tuple[str, str | None]]:
    """Each comes with the earlier one of which it is an edited copy, if it is one."""
    words, sums = english.vocabulary()
    dice = random.Random(1)
    numbers = np.random.default_rng(1)
    vocabulary, ends = np.array(words, dtype=object), np.array(sums)
    originals: list[str] = []
    while True:
        if originals and dice.random() < english.NEAR_SHARE:
            original = dice.choice(originals)
            copy = original.split()
            for _ in range(int(len(copy) * dice.uniform(0, MOST_CHANGED))):
                copy[dice.randrange(len(copy))] = dice.choice(words)
            yield " ".join(copy), original
            continue
        draws = numbers.integers(sums[-1], size=dice.randint(*WORDS))
        text = " ".join(vocabulary[np.searchsorted(ends, draws, side="right")].tolist())
        originals.append(text)
        if len(originals) > ORIGINALS:
            originals.pop(dice.randrange(ORIGINALS))
        yield text, None


def line_of(number: int, text: str) -> str:
    return json.dumps({"id": number, "text": text}) + "\n"


@dataclass
class Corpus:
    shards: list[Path] = field(default_factory=list)
    size: int = 0
    count: int = 0
    copies: set[int] = field(default_factory=set)  # all of them
    near_copies: set[int] = field(default_factory=set)  # those that must go
    sample: list[str] = field(default_factory=list)


def generate(folder: Path, options: argparse.Namespace) -> Corpus:
    folder.mkdir()
    corpus, source = Corpus(), documents()
    for shard in range(1, options.shards + 1):
        lines = []
        while corpus.size < options.megabytes * MB * shard / options.shards:
            text, original = next(source)
            if original:
                corpus.copies.add(corpus.count)
            if original and are_alike(text, original):
                corpus.near_copies.add(corpus.count)
            if len(corpus.sample) < options.sample:
                corpus.sample.append(text)
            lines.append(line_of(corpus.count, text))
            corpus.size += len(lines[-1])
            corpus.count += 1
        corpus.shards.append(folder / f"{shard:05}.jsonl.zst")
        subprocess.run(
            ["zstd", "-q", "-1", "-o", corpus.shards[-1]], input="".join(lines).encode(), check=True
        )
    return corpus


def dropped_from(corpus: Corpus, clean: Path) -> set[int]:
    dropped = set(range(corpus.count))
    for shard in corpus.shards:
        lines = subprocess.check_output(["zstd", "-dc", clean / shard.name]).splitlines()
        dropped.difference_update(json.loads(line)["id"] for line in lines)
    if not corpus.near_copies <= dropped <= corpus.copies:
        raise BenchError("dedup kept a near copy, or dropped a document that is no copy")
    return dropped


def measure_whole(folder: Path, corpus: Corpus, memory: str) -> dict[str, str]:
    progress("  all shards")
    clean = folder / "clean"
    usage = run_command(folder, SETTINGS, "dedup", *corpus.shards, "--output-dir", clean, "--memory", memory)
    return {
        "documents": f"{corpus.count:,}",
        "text": f"{figure(corpus.size / MB)} MB",
        f"in {len(corpus.shards)} shards": f"{figure(folder_bytes(folder / 'shards') / MB)} MB",
        "dropped": f"{len(dropped_from(corpus, clean)):,}",
        "CPU time": duration(usage.seconds),
        f"peak within {memory}": f"{figure(usage.peak / MIB)} MiB",
    }


def measure_sample(folder: Path, sample: list[str]) -> list[dict[str, str]]:
    progress("  the sample")
    path = folder / "sample.jsonl"
    path.write_text("".join(line_of(number, text) for number, text in enumerate(sample)))
    usage = run_command(folder, SETTINGS, "join", path)
    rows = map(json.loads, (folder / "answer").read_text().splitlines())
    pairs = {(int(row["a"]), int(row["b"])) for row in rows}
    seconds, proposed = minhash_candidates(map(shingles, sample), SIMILARITY)
    if {(a, b) for a, b in proposed | pairs if are_alike(sample[a], sample[b])} != pairs:
        raise BenchError("join missed a pair, or gave a wrong one")
    return [
        {
            "tool": tool,
            "time": time,
            "pairs found": f"{len(found & pairs):,}",
            "false pairs": f"{len(found - pairs):,}",
        }
        for tool, time, found in (
            (DATASKETCH, duration(seconds), proposed),
            ("nearjoin", duration_beside(usage.seconds, seconds), pairs),
        )
    ]


def run(options: argparse.Namespace) -> str:
    with work_folder() as folder:
        progress("generating")
        corpus = generate(folder / "shards", options)
        return "\n\n".join(
            (
                "`dedup --output-dir` on one thread, from shards to shards, at a Jaccard similarity of "
                f"{SETTINGS['similarity']} on `{SETTINGS['tokens']}`:",
                markdown_table([measure_whole(folder, corpus, options.memory)]),
                f"The pairs among the first {len(corpus.sample):,} documents:",
                markdown_table(measure_sample(folder, corpus.sample)),
            )
        )
