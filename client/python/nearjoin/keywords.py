"""Each function's keywords. write_keywords.py makes this from the engine's table."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

Names = str | Iterable[str]
Json = Mapping[str, Any] | str | os.PathLike[str]


class Join(TypedDict, total=False):
    metric: str | None
    radius: float | None
    similarity: float | None
    bits: int | None
    tokens: str | None
    ignore: Names | None
    synonyms: Json | None
    transforms: bool | None
    rule: Json | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal["point", "comma"] | None
    algorithm: str | None
    format: Literal["json", "ndjson", "csv", "tsv", "lines"] | None
    charset: str | None
    header: int | str | None
    escape: Literal["quote", "backslash", "none"] | None
    missing: Names | None
    encoding: Literal["hex", "decimal", "binary", "base64"] | None
    id_field: str | None
    value_field: Names | None
    explain: bool | None
    across: str | None
    output: Literal["pairs", "cost"] | None
    reducers: int | None
    other_format: Literal["json", "ndjson", "csv", "tsv", "lines"] | None
    other_charset: str | None
    other_header: int | str | None
    other_escape: Literal["quote", "backslash", "none"] | None
    other_missing: Names | None
    other_encoding: Literal["hex", "decimal", "binary", "base64"] | None
    other_id_field: str | None
    other_value_field: Names | None
    memory: int | None


class Dedup(TypedDict, total=False):
    metric: str | None
    radius: float | None
    similarity: float | None
    bits: int | None
    tokens: str | None
    ignore: Names | None
    synonyms: Json | None
    transforms: bool | None
    rule: Json | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal["point", "comma"] | None
    algorithm: str | None
    format: Literal["json", "ndjson", "csv", "tsv", "lines"] | None
    charset: str | None
    header: int | str | None
    escape: Literal["quote", "backslash", "none"] | None
    missing: Names | None
    encoding: Literal["hex", "decimal", "binary", "base64"] | None
    id_field: str | None
    value_field: Names | None
    output: Literal["kept", "dropped", "groups", "report"] | None
    cohesion: float | None
    include: Names | None
    other_format: Literal["json", "ndjson", "csv", "tsv", "lines"] | None
    other_charset: str | None
    other_header: int | str | None
    other_escape: Literal["quote", "backslash", "none"] | None
    other_missing: Names | None
    other_encoding: Literal["hex", "decimal", "binary", "base64"] | None
    other_id_field: str | None
    other_value_field: Names | None
    memory: int | None


class Match(TypedDict, total=False):
    output: Literal["marked", "pairs", "merged", "kept", "rule", "review", "accuracy"] | None
    fields: Names | None
    map: Names | None
    many: bool | None
    rule: Json | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal["point", "comma"] | None
    labels_charset: str | None
    truth_charset: str | None
    limit: int | None
    cohesion: float | None
    explain: bool | None
    value_field: Names | None
    format: Literal["json", "ndjson", "csv", "tsv", "lines"] | None
    charset: str | None
    header: int | str | None
    escape: Literal["quote", "backslash", "none"] | None
    missing: Names | None
    id_field: str | None
    other_format: Literal["json", "ndjson", "csv", "tsv", "lines"] | None
    other_charset: str | None
    other_header: int | str | None
    other_escape: Literal["quote", "backslash", "none"] | None
    other_missing: Names | None
    other_id_field: str | None
    other_value_field: Names | None
    memory: int | None


class Inspect(TypedDict, total=False):
    format: Literal["json", "ndjson", "csv", "tsv", "lines"] | None
    charset: str | None
    header: int | str | None
    escape: Literal["quote", "backslash", "none"] | None
    missing: Names | None
    encoding: Literal["hex", "decimal", "binary", "base64"] | None
    id_field: str | None
    value_field: Names | None


class Plan(TypedDict, total=False):
    metric: str | None
    radius: float | None
    similarity: float | None
    bits: int | None
    tokens: str | None
    ignore: Names | None
    synonyms: Json | None
    transforms: bool | None
    rule: Json | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal["point", "comma"] | None
    algorithm: str | None
    records: int | None
    reducers: int | None


class Settings(TypedDict, total=False):
    metric: str | None
    radius: float | None
    similarity: float | None
    bits: int | None
    tokens: str | None
    ignore: Names | None
    synonyms: Json | None
    transforms: bool | None
    rule: Json | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal["point", "comma"] | None
    algorithm: str | None
    ttl: int | None


class Read(TypedDict, total=False):
    consistency: Literal["latest", "local"] | None


class Add(TypedDict, total=False):
    on_match: Literal["store", "skip"] | None
    on_error: Literal["reject", "skip"] | None
    results: Literal["matched", "all", "none"] | None
    ttl: int | None
    limit: int | None
    include: Names | None
    explain: bool | None
    format: Literal["json", "ndjson", "csv", "tsv", "lines"] | None
    charset: str | None
    header: int | str | None
    escape: Literal["quote", "backslash", "none"] | None
    missing: Names | None
    encoding: Literal["hex", "decimal", "binary", "base64"] | None
    id_field: str | None
    value_field: Names | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal["point", "comma"] | None


class Records(TypedDict, total=False):
    filter: Json | None
    consistency: Literal["latest", "local"] | None


class Search(TypedDict, total=False):
    id: int | str | None
    encoding: Literal["hex", "decimal", "binary", "base64"] | None
    radius: float | None
    similarity: float | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal["point", "comma"] | None
    k: int | None
    limit: int | None
    filter: Json | None
    include: Names | None
    explain: bool | None
    consistency: Literal["latest", "local"] | None


class SearchMany(TypedDict, total=False):
    radius: float | None
    similarity: float | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal["point", "comma"] | None
    k: int | None
    limit: int | None
    filter: Json | None
    include: Names | None
    explain: bool | None
    format: Literal["json", "ndjson", "csv", "tsv", "lines"] | None
    charset: str | None
    header: int | str | None
    escape: Literal["quote", "backslash", "none"] | None
    missing: Names | None
    encoding: Literal["hex", "decimal", "binary", "base64"] | None
    id_field: str | None
    value_field: Names | None
    consistency: Literal["latest", "local"] | None


class Pairs(TypedDict, total=False):
    radius: float | None
    similarity: float | None
    filter: Json | None
    across: str | None
    explain: bool | None
    consistency: Literal["latest", "local"] | None


class Groups(TypedDict, total=False):
    cohesion: float | None
    consistency: Literal["latest", "local"] | None


class Changes(TypedDict, total=False):
    after: str | None
    limit: int | None
    wait: float | None
    consistency: Literal["latest", "local"] | None


class Neighbors(TypedDict, total=False):
    hops: int | None
    limit: int | None
    explain: bool | None
    consistency: Literal["latest", "local"] | None


class Walk(TypedDict, total=False):
    steps: int | None
    seed: int | None
    consistency: Literal["latest", "local"] | None


class Related(TypedDict, total=False):
    restart: float | None
    steps: int | None
    seed: int | None
    limit: int | None
    explain: bool | None
    consistency: Literal["latest", "local"] | None
