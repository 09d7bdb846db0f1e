"""Cuts texts into words, as docs/text.md says. Debian's Python runs it, for the same ICU as the server's.

Reads a JSON array of texts. Prints a line for each, with a number for every word: equal words, equal numbers.
"""

import json
import re
import sys
import unicodedata
from collections.abc import Iterator

import icu


def members(pattern: str) -> str:
    """An ICU set, as the inside of a regular expression's brackets."""
    chosen = icu.UnicodeSet(pattern)
    ranges = ((chosen.getRangeStart(i), chosen.getRangeEnd(i)) for i in range(chosen.getRangeCount()))
    return "".join(f"{re.escape(first)}-{re.escape(last)}" for first, last in ranges)


LETTER, ALNUM, MARK = (f"[{members(kind)}]" for kind in ("[:L:]", "[[:L:][:N:]]", "[:M:]"))
EMOJI = f"[{members('[[:Emoji:]-[:ASCII:]-[©®™]]')}\u20e3]"
SPACED = f"[{members('[[:WB=ALetter:][:WB=Hebrew_Letter:][:WB=Numeric:][:M:]]')}]"

INVISIBLE = re.compile(f"(?!(?<={EMOJI})\u200d{EMOJI})[{members('[:DI:]')}]")
APOSTROPHE = re.compile("[`\u00b4\u02b9\u02bb-\u02bf\u02c8\u2018\u2019\u201b\u2032\uff07]")
DIVIDER = re.compile(f"[{members('[[:P:][:White_Space:]]')}]")
INSIDE_A_WORD = re.compile(
    rf"(?<=\d)\.\d|(?<={LETTER})'{LETTER}"
    rf"|(?<=\.{LETTER})\.{LETTER}(?!{ALNUM})|(?<={LETTER})(?<!{ALNUM}{LETTER})\.{LETTER}\."
)
ENDING_SIGNS = re.compile(f"(?<={ALNUM}|{MARK})(?![+#]{SPACED})[+#]+")
WORD_CHARACTER = re.compile(f"{ALNUM}|{EMOJI}")


def pieces(text: str, breaks: icu.BreakIterator) -> Iterator[tuple[int, int]]:
    """The stretches between Unicode's word breaks and dividing punctuation."""
    units = text.encode("utf-16-le")  # which is what ICU's positions count
    breaks.setText(text)
    start = start_unit = 0
    for end_unit in breaks:
        end = start + len(units[2 * start_unit : 2 * end_unit].decode("utf-16-le"))
        for divider in DIVIDER.finditer(text, start, end):
            if not INSIDE_A_WORD.match(text, divider.start()):
                yield start, divider.start()
                start = divider.end()
        yield start, end
        start, start_unit = end, end_unit


def words(text: str, breaks: icu.BreakIterator) -> Iterator[str]:
    text = re.sub("[\u00a0\u2007\u202f]", " ", text)
    text = unicodedata.normalize("NFC", APOSTROPHE.sub("'", INVISIBLE.sub("", text)))
    for start, end in pieces(text, breaks):
        if WORD_CHARACTER.search(text, start, end):
            signs = ENDING_SIGNS.match(text, end)
            yield text[start : signs.end() if signs else end]


def main() -> None:
    numbers: dict[str, int] = {}
    breaks = icu.BreakIterator.createWordInstance(icu.Locale.getRoot())
    for text in json.load(sys.stdin):
        print(" ".join(str(numbers.setdefault(word, len(numbers))) for word in words(text, breaks)))


if __name__ == "__main__":
    main()
