"""Spark cuts the files into pieces, and each reaches the binary as a small file of its own.

The binary parses the rows, so they mean what they mean to `nearjoin join`. Parquet is handed over as JSON.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import reduce
from itertools import groupby
from operator import itemgetter
from pathlib import PurePosixPath

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from .steps import flags

FORMATS = ["lines", "csv", "tsv", "ndjson", "parquet"]
FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".ndjson": "ndjson",
    ".jsonl": "ndjson",
    ".json": "ndjson",
    ".parquet": "parquet",
}


@dataclass(frozen=True)
class Reading:
    """How the inputs are read. The first four are the options of `nearjoin join`."""

    format: str | None = None  # by default, told from each input's name
    encoding: str | None = None
    id_field: str | None = None
    value_field: str | None = None
    multiline: bool = False  # cells may hold line ends, so a file cannot be cut

    def format_of(self, path: str) -> str:
        suffix = PurePosixPath(path.lower().removesuffix(".gz")).suffix
        return self.format or FORMAT_OF_SUFFIX.get(suffix, "csv" if self.value_field else "lines")

    def flags_for(self, path: str) -> list[str]:
        format = self.format_of(path)
        options = asdict(replace(self, format="ndjson" if format == "parquet" else format))
        del options["multiline"]
        return flags(options)


@dataclass(frozen=True)
class Piece:
    file: str
    input: int  # 0 or 1
    header: bytes  # to be put in front: a table's first line, if that lies in an earlier piece
    lines: int
    size: int
    # What to add to a line's number in the piece, with its header, to get that in the file, and in the input.
    offset_in_file: int
    offset_in_input: int


def session_for(spark: SparkSession, reading: Reading) -> SparkSession:
    """A copy of the session, in which every pass cuts the files alike, even as executors come and go."""
    session = spark.newSession()
    for name, value in spark.conf.getAll.items():
        if spark.conf.isModifiable(name):
            session.conf.set(name, value)
    session.conf.set("spark.sql.files.minPartitionNum", spark.sparkContext.defaultParallelism)
    if reading.multiline:
        session.conf.set("spark.sql.files.maxPartitionBytes", "1t")
        session.conf.set("spark.sql.files.openCostInBytes", "1t")
    return session


def parquet_fields(path: str, columns: list[str], reading: Reading) -> list[str]:
    value = reading.value_field or "value"
    fields = [value] if value in columns else [name.strip() for name in value.split(",")]
    if reading.id_field or "id" in columns:
        fields.append(reading.id_field or "id")
    for field in fields:
        if field not in columns:
            raise ValueError(f"{path} has no column '{field}'; it has {', '.join(columns)}")
    return list(dict.fromkeys(fields))


def read_input(spark: SparkSession, number: int, path: str, reading: Reading) -> DataFrame:
    format = reading.format_of(path)
    if format == "parquet":
        rows = spark.read.parquet(path)
        fields = ["`" + name.replace("`", "``") + "`" for name in parquet_fields(path, rows.columns, reading)]
        text = sql.to_json(sql.struct(*fields), {"ignoreNullFields": "false"})
    else:
        rows = spark.read.text(path, lineSep="\n" if reading.multiline else None)
        text = sql.col("value")
    where = [
        sql.lit(number).alias("input"),
        sql.col("_metadata.file_path").alias("file"),
        sql.col("_metadata.file_block_start").alias("start"),
    ]
    return rows.select(*where, text.cast("binary").alias("text"))


class Pieces:
    """The lines of all inputs, and where each piece of them lies. Making it takes one pass, to count."""

    def __init__(self, spark: SparkSession, paths: Sequence[str], reading: Reading) -> None:
        session = session_for(spark, reading)
        inputs = [read_input(session, number, path, reading) for number, path in enumerate(paths)]
        lines = reduce(DataFrame.union, inputs).withColumn("piece", sql.xxhash64("input", "file", "start"))
        self.lines = lines.select("piece", "text")
        self.by_key = survey(lines, [reading.format_of(path) in ("csv", "tsv") for path in paths])


def survey(lines: DataFrame, is_table: list[bool]) -> dict[int, Piece]:
    totals = [sql.count("*").alias("lines"), sql.sum(sql.length("text")).alias("size")]
    if any(is_table):
        lines = lines.withColumn("order", sql.monotonically_increasing_id())
        totals.append(sql.min_by("text", "order").alias("first_line"))
    counted = lines.groupBy("input", "file", "start", "piece").agg(*totals).collect()

    pieces = {}
    in_input = [0] * len(is_table)
    for (input, file), rows in groupby(sorted(counted), itemgetter("input", "file")):
        in_file, header = 0, b""
        for row in rows:
            added = 1 if header else 0
            pieces[row.piece] = Piece(
                file, input, header, row.lines, row.size, in_file - added, in_input[input] - added
            )
            if is_table[input] and not header:
                header = bytes(row.first_line) + b"\n"
            in_file += row.lines
            in_input[input] += row.lines
    return pieces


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
