"""The job. Python only carries packed bytes between Spark and the binary, and never looks at a row."""

import json
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.json
from pyspark import Accumulator
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

from .inputs import Reading, open_input
from .pieces import Pieces, each_piece, pieces_of
from .steps import flags, output_of, step

SAMPLE_ROWS = 1 << 15
SAMPLE_BYTES = 16 << 20
BATCH_BYTES = 4 << 20

PARCEL_HEAD = "<IIQ"  # the reducer, how many rows, how many bytes
PARCELS = pa.schema([("reducer", pa.int32()), ("parcel", pa.binary())])

Batches = Iterable[pa.RecordBatch]


@dataclass(frozen=True)
class Join:
    pairs: DataFrame  # a, b, distance, perhaps similarity; each action on it runs the map and reduce
    job: dict[str, Any]  # as the plan step wrote it
    # What the map tasks have sent so far, before compression. A task that is repeated may count twice.
    shuffled_rows: Accumulator
    shuffled_bytes: Accumulator


def join(
    spark: SparkSession,
    paths: Sequence[str],
    settings: Mapping[str, object],
    reading: Reading | None = None,
    *,
    other_reading: Reading | None = None,
    binary: str = "nearjoin",
    reducers: int | None = None,
    hot_rows: int | None = None,
) -> Join:
    """Plans the join of one input with itself, or of two with each other. Each is a file, folder or pattern.

    `settings` are the options of `nearjoin join`, such as {"radius": 3}; a `rule` is a mapping, or a file
    on the driver. The second input is read as the first, unless `other_reading` is given. `binary` must be
    found on the driver and on every executor. There are at least `reducers` reducers, by default two for each
    core. A key with up to `hot_rows` rows is never split.
    """
    if len(paths) not in (1, 2):
        raise ValueError(f"a join takes one input or two, not {len(paths)}")
    reading = reading or Reading()
    readings = [reading, other_reading or reading]
    rule = rule_of(settings.get("rule"))
    settings = {**settings, "rule": rule}
    inputs = [open_input(spark, path, each, rule) for path, each in zip(paths, readings, strict=False)]
    # A wrong option is reported before the cluster does any work.
    for source in inputs:
        output_of(binary, ["layout", *flags(settings), *source.reading.flags()], [], "its options")

    pieces = pieces_of(spark, inputs, binary, flags(settings))
    options = {
        "rows": sum(piece.lines for piece in pieces.by_key.values()),
        "inputs": len(paths),
        "least_reducers": 2 * spark.sparkContext.defaultParallelism if reducers is None else reducers,
        "hot_rows": hot_rows,
    }
    samples = sample(pieces, binary, flags(settings))
    job = output_of(binary, ["plan", *flags(settings), *flags(options)], samples, "the sample")

    rows, size = spark.sparkContext.accumulator(0), spark.sparkContext.accumulator(0)
    parcels = map_pieces(pieces, binary, job, rows, size)
    return Join(reduce_parcels(parcels, binary, job), json.loads(job), rows, size)


def rule_of(given: object) -> Mapping[str, Any] | None:
    """Reads a rule's file here, since the executors lack it."""
    if given is None or isinstance(given, Mapping):
        return given
    text = str(given)
    rule = json.loads(text if text.lstrip().startswith("{") else Path(text).read_bytes())
    if not isinstance(rule, dict):
        raise ValueError(f"the rule in {text} is not a JSON object")
    return rule


def sample(pieces: Pieces, binary: str, settings: list[str]) -> list[bytes]:
    """Also checks every row, so that a bad one stops the job before the shuffle."""
    by_key = pieces.by_key
    lines = sum(piece.lines for piece in by_key.values())
    size = sum(piece.size for piece in by_key.values())
    every = max(1, lines // SAMPLE_ROWS, size // SAMPLE_BYTES)

    def task(batches: Batches) -> Iterator[pa.RecordBatch]:
        for piece, text in each_piece(batches, by_key):
            own = flags({"every": every, "lines_before": piece.offset_in_file})
            packed = output_of(binary, ["sample", *settings, *piece.flags, *own], text, piece.file)
            yield pa.record_batch({"sample": [packed]})

    return [bytes(row.sample) for row in pieces.lines.mapInArrow(task, "sample binary").collect()]


def read_parcels(output: IO[bytes]) -> Iterator[tuple[int, int, bytes]]:
    """Stops at a head that is cut short: the step has then failed, and its exit status says why."""
    head_size = struct.calcsize(PARCEL_HEAD)
    while len(head := output.read(head_size)) == head_size:
        reducer, rows, size = struct.unpack(PARCEL_HEAD, head)
        yield reducer, rows, output.read(size)


def map_pieces(pieces: Pieces, binary: str, job: bytes, rows: Accumulator, size: Accumulator) -> DataFrame:
    by_key = pieces.by_key

    def batched(output: IO[bytes]) -> Iterator[pa.RecordBatch]:
        reducers, parcels, held = [], [], 0
        for reducer, count, parcel in read_parcels(output):
            rows.add(count)
            size.add(len(parcel))
            reducers.append(reducer)
            parcels.append(parcel)
            held += len(parcel)
            if held >= BATCH_BYTES:
                yield pa.record_batch([reducers, parcels], PARCELS)
                reducers, parcels, held = [], [], 0
        if parcels:
            yield pa.record_batch([reducers, parcels], PARCELS)

    def task(batches: Batches) -> Iterator[pa.RecordBatch]:
        for piece, text in each_piece(batches, by_key):
            own = flags({"input": piece.input + 1, "lines_before": piece.offset_in_input})
            with step(binary, ["map", *piece.flags, *own], text, piece.file, job) as output:
                yield from batched(output)

    return pieces.lines.mapInArrow(task, from_arrow_schema(PARCELS))


def pair_schema(has_similarity: bool) -> pa.Schema:
    ids = [("a", pa.string()), ("b", pa.string())]
    if has_similarity:
        return pa.schema([*ids, ("distance", pa.float64()), ("similarity", pa.float64())])
    return pa.schema([*ids, ("distance", pa.int64())])


def reduce_parcels(parcels: DataFrame, binary: str, job: bytes) -> DataFrame:
    """The shuffle, in which each reducer is one partition, and the reduce step."""
    planned = json.loads(job)
    schema = pair_schema("similarity" in planned["settings"] or "rule" in planned["settings"])

    def task(batches: Batches) -> Iterator[pa.RecordBatch]:
        rest = iter(batches)
        if (first := next(rest, None)) is None:
            return
        reducer = first["reducer"][0].as_py()
        data = (parcel.as_py() for batch in chain([first], rest) for parcel in batch["parcel"])
        parsing = pyarrow.json.ParseOptions(explicit_schema=schema)
        with step(binary, ["reduce", f"--reducer={reducer}"], data, f"reducer {reducer}", job) as output:
            # A last line without its end is from a step that has failed.
            while (text := output.read(BATCH_BYTES) + output.readline()).endswith(b"\n"):
                yield from pyarrow.json.read_json(pa.BufferReader(text), parse_options=parsing).to_batches()

    return parcels.repartitionById(planned["reducers"], "reducer").mapInArrow(task, from_arrow_schema(schema))
