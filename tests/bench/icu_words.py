"""Cuts texts at Unicode word breaks. Debian's Python runs it, for the same version of ICU as the server's.

Reads a JSON array of texts. Prints a line for each, with a number for every word: equal words, equal numbers.
"""

import json
import re
import sys
import unicodedata

import icu

LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def main() -> None:
    numbers: dict[str, int] = {}
    breaks = icu.BreakIterator.createWordInstance(icu.Locale.getRoot())
    for text in json.load(sys.stdin):
        composed = unicodedata.normalize("NFC", text)
        units = composed.encode("utf-16-le")  # which is what ICU's positions count
        breaks.setText(composed)
        words, start = [], 0
        for end in breaks:
            segment = units[2 * start : 2 * end].decode("utf-16-le")
            if LETTER_OR_DIGIT.search(segment):
                words.append(numbers.setdefault(segment, len(numbers)))
            start = end
        print(" ".join(map(str, words)))


if __name__ == "__main__":
    main()
