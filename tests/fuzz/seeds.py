"""Usage: seeds.py FUZZER FOLDER. Writes a fuzzer's first inputs: its choices, then a good example."""

import bz2
import gzip
import io
import lzma
import struct
import sys
import tarfile
import zipfile
from pathlib import Path


def body(text: str | bytes, **given: int) -> bytes:
    names = ("reader", "settings", "format", "encoding", "fields", "flags", "charset", "packing", "place")
    choices = bytes((ord("0") + given.get(name, 0)) % 256 for name in names)
    return choices + (text.encode() if isinstance(text, str) else text)


def rows() -> list[bytes]:
    hashes = "00ff00ff00ff00ff a\n0x1f b c\r\n"
    objects = '{"id": "a", "value": "1f", "meta": {"n": [1.5e3, null]}}\n{"id": 7, "value": 12}\n'
    array = '[{"k": "\\u00e9\\ud83d\\ude00", "a": "Bob\'s café", "b": "x"},\n {"k": 2, "a": ["x", 1]}]'
    table = 'id,value,note\r\na,1f,"say ""hi""\nthere"\r\nb,0e,\r\n'
    texts = "Bob's  café, 12.5\n東京 ｶﾞ İß\n"
    return [
        *(body(text, settings=settings) for text in (hashes, objects, texts) for settings in range(12)),
        *(body(array, settings=settings, fields=3) for settings in (4, 5, 8, 9)),
        body("1,234.50\n(12)\n-3e2\n€ 7\n", settings=12),
        body("2024-02-29\n13/01/1999\n4 July 1776\n19991231T23:59Z\n", settings=13),
        *(body(texts, settings=settings) for settings in (14, 15)),
        body('a,b,c\nBob Lee,01/02/2003,"1.234,5"\nRob,13/02/2003,7\n', settings=16, format=3),
        body('{"a": "Bob", "b": "2003-02-01", "c": 1.5}\n', settings=16),
        body(objects, format=2, flags=2),
        body('["1f", 3, null]', format=1, flags=4),
        body(table, format=3, flags=2),
        body(table, format=3, place=252),
        body(objects, place=252),
        body("sep=;\nk;a;b\n1;x y;z\n", settings=6, format=3, fields=5),
        body(table.replace(",", "\t"), format=4),
        body("18446744073709551615\n-5\n", encoding=2),
        body("0101100111010\n", settings=1, encoding=3),
        body("AP8A/wD/AP8=\n", encoding=4),
        body(hashes, flags=25),
        body("café\n".encode("cp1252"), settings=3, charset=1),
        body(texts.encode("utf-16-le"), settings=3, charset=2),
        body(table.encode("utf-16"), format=3),
        body("東京\n".encode("shift_jis"), settings=5, charset=4),
        body(gzip.compress(hashes.encode(), mtime=0), packing=1),
        body(hashes, packing=2, place=5),
        body("a\n{b}\n", reader=1),
        body('["a", 2, {"id": "c"}]', reader=1),
        body(table, reader=1, format=3),
        body("# links\na b\nc d\te\n", reader=2),
        body('{"a": "x", "b": 2}\n', reader=2),
        body("a,b\nx,y\n", reader=2, format=3),
    ]


def tables() -> list[bytes]:
    docs = Path(__file__).parents[2] / "docs"
    people, others = ((docs / f"sample-{name}.csv").read_bytes() for name in ("people", "newsletter"))
    products = b"name;price;since\nAcme X-200 drill;1.234,50;01/02/2003\nACME X200 Drill;1234,5;13/02/2003\n"
    objects = b'{"name": "Bob Lee", "tags": ["a", 1]}\n{"name": "Rob Lee", "at": {"city": "York"}}\n'
    lines = b"Acme Ltd\nACME Limited\nHolt-Marsh GmbH\n"
    return [people, people + b"\f" + others, products, objects, lines, products + b"\f" + objects]


def sample_rules() -> list[bytes]:
    docs = Path(__file__).parents[2] / "docs"
    return [(docs / f"sample-{name}.json").read_bytes().replace(b"\n", b"") for name in ("rule", "score")]


def packages() -> list[bytes]:
    text, zipped, tarred = b"id,value\na,1f\n", io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/b.csv", text)
    with tarfile.open(fileobj=tarred, mode="w") as archive:
        member = tarfile.TarInfo("b.csv")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    files = [text, zipped.getvalue(), tarred.getvalue()[:2048]]
    packed = [pack(file) for file in files for pack in (bytes, gzip.compress, bz2.compress, lzma.compress)]
    return [*(b"0" + file for file in packed), *(b"1%d0" % kind + text for kind in range(4)), b"20" + text]


def parameters() -> list[bytes]:
    return [
        b"0/v1/collections/c/records/a%2Fb?id=x+y,%20z&k=5&limit=0.5",
        b"0/?k=true",
        b"1application/json, text/csv; q=0.5, */*;q=0.1",
        b'2{"radius": 3, "bits": 70, "algorithm": "ball2"}\n0x3f00ff',
        b'2{"radius": 0}\nAP8A/wD/AP8=',
        b'2{"metric": "osa", "radius": 1, "ignore": ["case"], "synonyms": {"bob": "robert"}}\nBob \xc3\xa9',
        b'2{"metric": "jaccard", "similarity": 0.8, "tokens": "chars:3"}\n["a", 1]',
        b'2{"metric": "simhash", "radius": 3, "tokens": "words:2", "ignore": ["accents", "spaces"]}\na b c',
        b'2{"metric": "none"}\nx',
        b'2{"metric": "numeric", "radius": 0.02, "decimal": ","}\n-1.234,5',
        b'2{"metric": "date", "radius": 1, "date_order": "dmy"}\n1 Feb 2003',
        *(b'2{"rule": %b}\n{"name": "Bob", "born": "2003-02-01"}' % rule for rule in sample_rules()),
        b"3abc-1f-0-20",
        b'5multipart/form-data; boundary="x"\n--x\r\nContent-Disposition: form-data; name="file"; '
        b'filename="a.csv"\r\nContent-Type: text/csv\r\n\r\na,b\r\n--x--\r\n',
        b'4{"shop": "a", "year": {"gte": 2020, "ne": 2021}, "tag": {"in": [1, "x"]}}\n{"tag": [1]}',
    ]


def blocks() -> list[bytes]:
    def run(width: int, count: int) -> bytes:
        words = b"".join(struct.pack("<Q", i << 58) * width for i in range(count))
        return words + b"".join(i.to_bytes(5, "little") for i in range(count)) + struct.pack("<H", width)

    cell = b"\x00\x01a\x02xy\x00{}"
    entry = b"\x08" + bytes(8) + b"\x05" + bytes(5)
    return [
        b"00" + run(1, 40),
        b"0@" + run(2, 3),
        b"1" + struct.pack("<64H", len(cell), *[len(cell) + 3] * 63) + cell + b"\x03\x01b",
        b"2\x06" + entry * 2 + bytes(8) + b"\x01\x07\x01x" + b"\x01\x09\x02yz",
        b'3{"algorithm": "multi_index", "bit_order": [1, 0], "pieces": [{"bits": 2, "entropy": 1.5}],'
        b' "longest_short": 9, "common_tokens": [7]}',
        b"4" + struct.pack("<5Q", 2, 1 << 9 | 3, 5 << 9, 1, 7 << 32 | 3) + b"\x05\x01\x08",
        b"5\x02\x04\x09\x64" + b"\x01\x20\x80\x01\x03\x00" + bytes(range(32)),
        b"6\x01\x02\x00\x09\x03\x00\x00\x00\x00\x01\x02\x02\x00\x01a\x01x\x00\x00" + bytes(9),
        b"7" + (b"\x20" + bytes(range(32))) * 2,
    ]


if __name__ == "__main__":
    fuzzer, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(
        {each.__name__: each for each in (rows, tables, packages, parameters, blocks)}[fuzzer]()
    ):
        (folder / f"seed-{number}").write_bytes(seed)
