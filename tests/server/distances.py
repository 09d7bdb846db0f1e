"""The text metrics, computed the plain way."""

import ctypes
from fractions import Fraction
from functools import cache

XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
XXH3.argtypes, XXH3.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64


@cache
def edits(a, b, substitution=1, swaps=False):
    table = [[i + j for j in range(len(b) + 1)] for i in range(len(a) + 1)]
    for i, x in enumerate(a, 1):
        for j, y in enumerate(b, 1):
            ways = [table[i - 1][j] + 1, table[i][j - 1] + 1, table[i - 1][j - 1] + substitution * (x != y)]
            if swaps and i > 1 and j > 1 and (a[i - 2], x) == (y, b[j - 2]):
                ways.append(table[i - 2][j - 2] + 1)
            table[i][j] = min(ways)
    return table[-1][-1]


def jaccard(a, b):
    ours, theirs = set(a.split()), set(b.split())
    return Fraction(len(ours ^ theirs), len(ours | theirs))


@cache
def simhash(text):
    hashes = [XXH3(token, len(token)) for token in set(text.encode().split())]
    return sum((2 * sum(h >> bit & 1 for h in hashes) > len(hashes)) << bit for bit in range(64))


DISTANCES = {
    "equal": lambda a, b: int(a != b),
    "levenshtein": edits,
    "osa": lambda a, b: edits(a, b, swaps=True),
    "indel": lambda a, b: edits(a, b, substitution=2),
    "jaccard": jaccard,
    "simhash": lambda a, b: (simhash(a) ^ simhash(b)).bit_count(),
}
