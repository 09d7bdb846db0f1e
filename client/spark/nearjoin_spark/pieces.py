"""Spark cuts the files into pieces, and each reaches the binary as a small file of its own.

The binary parses the rows, so they mean what they mean to `nearjoin join`. If a file's pieces could be read
otherwise than the whole, no file is cut.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby
from operator import itemgetter

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Row, SparkSession
from pyspark.sql import functions as sql

from .inputs import Input, lines_of
from .steps import flags, output_of

FIRST_LINES = 100  # of a file, from which the binary tells how to read its pieces
# Matches every line of a table whose last cell goes on below it, whatever the delimiter, and a few others.
OPEN_QUOTE = r'(?:^|[,;\t|\r\uFEFF]) *+"[^"]*+(?:""[^"]*+)*+\z'
LONE_CR = r"\r(?!\z)"


@dataclass(frozen=True)
class Piece:
    file: str
    input: int  # 0 or 1
    flags: list[str]  # with which the binary reads it
    header: bytes  # to be put in front: a table's lines up to its header, if they lie in an earlier piece
    lines: int
    size: int
    # What to add to a line's number in the piece, with its header, to get that in the file, and in the input.
    offset_in_file: int
    offset_in_input: int


@dataclass(frozen=True)
class Pieces:
    """The lines of all inputs, and where each piece of them lies."""

    lines: DataFrame  # `piece`, a key of `by_key`, and `text`
    by_key: dict[int, Piece]


class CannotCut(Exception):
    """A file's pieces might be read otherwise than the whole."""


def pieces_of(spark: SparkSession, inputs: Sequence[Input], binary: str, settings: list[str]) -> Pieces:
    """Takes one pass, to count, and another if a file turns out not to bear cutting."""
    try:
        uncut = any(source.reading.multiline for source in inputs)
        return survey(session_for(spark, uncut=uncut), inputs, binary, settings)
    except CannotCut:
        return survey(session_for(spark, uncut=True), inputs, binary, settings)


def session_for(spark: SparkSession, *, uncut: bool) -> SparkSession:
    """A copy of the session, in which every pass cuts the files alike, even as executors come and go."""
    session = spark.newSession()
    for name, value in spark.conf.getAll.items():
        if spark.conf.isModifiable(name):
            session.conf.set(name, value)
    session.conf.set("spark.sql.files.minPartitionNum", spark.sparkContext.defaultParallelism)
    session.conf.set("spark.sql.files.ignoreCorruptFiles", "false")
    session.conf.set("spark.sql.files.ignoreMissingFiles", "false")
    if uncut:
        session.conf.set("spark.sql.files.maxPartitionBytes", "1t")
        session.conf.set("spark.sql.files.openCostInBytes", "1t")
    return session


def count_pieces(lines: DataFrame) -> list[Row]:
    """A row of totals for each piece, in order."""
    text = sql.col("text").cast("string")
    # The low bits of this number count the rows of a task.
    ordered = lines.withColumn("order", sql.monotonically_increasing_id() % (1 << 33))
    is_early = sql.col("opens") & (sql.col("order") < FIRST_LINES)
    totals = ordered.groupBy("input", "file", "start", "piece").agg(
        sql.count("*").alias("lines"),
        sql.sum(sql.length("text")).alias("size"),
        sql.sum(sql.regexp_count(text, sql.lit(LONE_CR))).alias("lone_crs"),
        sql.bool_or(text.contains('"') & text.rlike(OPEN_QUOTE)).alias("has_open_quote"),
        sql.collect_list(sql.when(is_early, sql.struct("order", "text"))).alias("first_lines"),
    )
    return sorted(totals.collect(), key=itemgetter("input", "file", "start"))


def layout_of(source: Input, parts: list[Row], binary: str, settings: list[str]) -> tuple[list[str], bytes]:
    """The flags with which each piece of one file is read, and the header that the later ones need."""
    whole = source.reading.flags() + flags({"name": source.name_for(parts[0].file)})
    if len(parts) == 1 or source.reading.format == "parquet":
        return whole, b""
    start = b"".join(bytes(line.text) + b"\n" for line in sorted(parts[0].first_lines))
    layout = json.loads(output_of(binary, ["layout", *settings, *whole], [start], parts[0].file))
    if layout is None or (layout["header"] and any(part.has_open_quote for part in parts)):
        raise CannotCut
    header = b"".join(line + b"\n" for line in start.splitlines()[: layout["header"] or 0])
    return replace(source.reading, **layout).flags(), header


def survey(session: SparkSession, inputs: Sequence[Input], binary: str, settings: list[str]) -> Pieces:
    numbered = [lines_of(session, source).withColumn("input", sql.lit(i)) for i, source in enumerate(inputs)]
    lines = reduce(DataFrame.union, numbered).withColumn("piece", sql.xxhash64("input", "file", "start"))
    counted = count_pieces(lines)
    pieces_in = Counter(part.input for part in counted)

    pieces = {}
    in_input = [0] * len(inputs)
    for (input, file), of_file in groupby(counted, itemgetter("input", "file")):
        parts = list(of_file)
        reading, header = layout_of(inputs[input], parts, binary, settings)
        if pieces_in[input] > 1:
            reading.append("--part")
        in_file = 0
        for part in parts:
            in_front = header if in_file > 0 else b""
            added = in_front.count(b"\n")
            offsets = in_file - added, in_input[input] - added
            pieces[part.piece] = Piece(file, input, reading, in_front, part.lines, part.size, *offsets)
            in_file += part.lines + part.lone_crs
            in_input[input] += part.lines + part.lone_crs
    return Pieces(lines.select("piece", "text"), pieces)


def each_piece(
    batches: Iterable[pa.RecordBatch], by_key: dict[int, Piece]
) -> Iterator[tuple[Piece, Iterator[bytes]]]:
    """In a task: the pieces among its lines, each with its text."""

    def runs() -> Iterator[tuple[int, pa.Array]]:
        for batch in batches:
            encoded = pc.run_end_encode(batch["piece"])
            ends = encoded.run_ends.to_pylist()
            for key, begin, end in zip(encoded.values.to_pylist(), [0, *ends], ends, strict=False):
                yield key, batch["text"][begin:end]

    def text_of(piece: Piece, parts: Iterable[tuple[int, pa.Array]]) -> Iterator[bytes]:
        yield piece.header
        count = 0
        for _, lines in parts:
            count += len(lines)
            yield pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), b"\n")[0].as_py()
            yield b"\n"
        if count != piece.lines:
            raise RuntimeError(f"{piece.file} has changed since its lines were counted")

    for key, parts in groupby(runs(), itemgetter(0)):
        yield by_key[key], text_of(by_key[key], parts)
