"""The inputs as lines of bytes, which Spark neither parses nor changes. Parquet is handed over as JSON."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

from .steps import flags

FORMATS = ["lines", "csv", "tsv", "json", "ndjson", "parquet"]


@dataclass(frozen=True)
class Reading:
    """How an input is read. All but `multiline` are the options of `nearjoin join`."""

    format: str | None = None  # by default, told from each file's name and text
    encoding: str | None = None
    id_field: str | None = None
    value_field: str | None = None
    multiline: bool = False  # no file is cut
    header: int | str | None = None
    missing: str | list[str] | None = None
    escape: str | None = None

    def flags(self) -> list[str]:
        format = "ndjson" if self.format == "parquet" else self.format
        return flags(asdict(self) | {"format": format, "multiline": None})


@dataclass(frozen=True)
class Input:
    path: str  # a file, a folder or a pattern
    reading: Reading
    rule: Mapping[str, Any] | None = None

    def name_for(self, file: str) -> str:
        """The name whose extension tells the format: the file's own, or that of a folder such as x.csv."""
        return file if PurePosixPath(file.removesuffix(".gz")).suffix else self.path.rstrip("/")


def text_of(spark: SparkSession, path: str) -> DataFrame:
    """Only LF ends a line here, so that every CR reaches the binary."""
    return spark.read.text(path, lineSep="\n", recursiveFileLookup=True)


def open_input(spark: SparkSession, path: str, reading: Reading, rule: Mapping[str, Any] | None) -> Input:
    """Tells Parquet from text, and refuses an input in which Spark sees no file."""
    files = text_of(spark, path).inputFiles()
    if not files:
        raise ValueError(f"{path} has no file with rows; Spark passes over names that start with _ or .")
    source = Input(path, reading, rule)
    if reading.format is None and all(source.name_for(file).lower().endswith(".parquet") for file in files):
        return replace(source, reading=replace(reading, format="parquet"))
    return source


def fields_of(rule: Mapping[str, Any]) -> list[str]:
    """Those that a sound rule names."""
    if "score" in rule:
        return fields_of(rule["score"]) + fields_of(rule["among"])
    if "field" in rule:
        named = (rule[name] for name in ("field", "or_swapped") if name in rule)
        return [field for each in named for field in ([each] if isinstance(each, str) else each)]
    return [
        field for name in ("all", "any", "of") for each in rule.get(name, []) for field in fields_of(each)
    ]


def parquet_columns(source: Input, columns: list[str]) -> list[str]:
    """Those that hold the value and the id. A field such as doc.text lies in the column doc."""
    value = source.reading.value_field or "value"
    fields = [value] if value in columns else [name.strip() for name in value.split(",")]
    if source.rule:
        fields = fields_of(source.rule)
    if source.reading.id_field or "id" in columns:
        fields.append(source.reading.id_field or "id")
    needed = [field if field in columns else field.partition(".")[0] for field in fields]
    for column in needed:
        if column not in columns:
            raise ValueError(f"{source.path} has no column '{column}'; it has {', '.join(columns)}")
    return list(dict.fromkeys(needed))


def lines_of(spark: SparkSession, source: Input) -> DataFrame:
    """Each line's `text`, its `file`, the `start` of its piece, and whether that is the first of several."""
    if source.reading.format == "parquet":
        rows = spark.read.parquet(source.path)
        columns = ["`" + name.replace("`", "``") + "`" for name in parquet_columns(source, rows.columns)]
        text = sql.to_json(sql.struct(*columns), {"ignoreNullFields": "false"})
    else:
        rows = text_of(spark, source.path)
        text = sql.col("value")
    start = sql.col("_metadata.file_block_start")
    is_cut = sql.col("_metadata.file_block_length") < sql.col("_metadata.file_size")
    return rows.select(
        sql.col("_metadata.file_path").alias("file"),
        start.alias("start"),
        (is_cut & (start == 0)).alias("opens"),
        text.cast("binary").alias("text"),
    )
