"""Generated English: the words of the Linux documentation, drawn as often as they occur there."""

import functools
import gzip
import itertools
import random
import re
from collections import Counter

import debian

NEAR_SHARE = 0.1  # of the lines, which are an earlier one with a word changed


@functools.cache
def vocabulary() -> tuple[list[str], list[int]]:
    """The words, and the running sum of their counts."""
    counts: Counter[str] = Counter()
    for file in debian.read_files("linux-doc-6.1", "*/Documentation/*.rst.gz"):
        counts.update(re.findall(r"\b[a-z]{2,}\b", gzip.decompress(file).decode()))
    return list(counts), list(itertools.accumulate(counts.values()))


def sentences(count: int, shortest: int, longest: int) -> list[str]:
    """Lines of so many words."""
    words, sums = vocabulary()
    dice = random.Random(count)
    made: list[str] = []
    while len(made) < count:
        if made and dice.random() < NEAR_SHARE:
            line = dice.choice(made).split()
            line[dice.randrange(len(line))] = dice.choice(words)
        else:
            line = dice.choices(words, cum_weights=sums, k=dice.randint(shortest, longest))
        made.append(" ".join(line))
    return made
