"""The text metrics, computed the plain way."""

import ctypes
from fractions import Fraction
from functools import cache
from os.path import commonprefix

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


@cache
def jaro_winkler(a, b):
    window, taken = max(len(a) // 2, len(b) // 2, 1) - 1, []
    for i, x in enumerate(a):
        taken += [j for j, y in enumerate(b) if x == y and abs(i - j) <= window and j not in taken][:1]
    if not taken:
        return Fraction(1)
    m = len(taken)
    transpositions = sum(b[i] != b[j] for i, j in zip(taken, sorted(taken), strict=True)) // 2
    jaro = (Fraction(m, len(a)) + Fraction(m, len(b)) + Fraction(m - transpositions, m)) / 3
    prefix = len(commonprefix([a[:4], b[:4]])) if jaro > Fraction(7, 10) else 0
    return (1 - jaro) * (1 - Fraction(prefix, 10))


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
    "jaro_winkler": jaro_winkler,
    "jaccard": jaccard,
    "simhash": lambda a, b: (simhash(a) ^ simhash(b)).bit_count(),
}
