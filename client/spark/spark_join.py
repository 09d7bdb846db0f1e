"""Finds all pairs of near rows in one input, or across two, on a Spark cluster. Run it with spark-submit.

example:
  spark-submit --master spark://HOST:7077 spark_join.py hdfs:///hashes --radius 3 --output hdfs:///pairs
"""

import argparse
import re
import sys
from collections.abc import Sequence

from nearjoin_spark import Join, Reading, StepFailed, join
from nearjoin_spark.inputs import FORMATS
from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import SparkSession

SETTINGS = [
    "metric",
    "radius",
    "similarity",
    "bits",
    "tokens",
    "ignore",
    "synonyms",
    "transforms",
    "rule",
    "algorithm",
]
READING = ["encoding", "id_field", "value_field", "header", "missing", "escape"]


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("input", help="a file, a folder or a pattern")
    parser.add_argument("other", nargs="?", help="a second input: only pairs across the two are found")
    parser.add_argument("--output", required=True, help="a folder for the pairs; it must not exist")
    parser.add_argument("--output-format", choices=["json", "parquet"], default="json")
    parser.add_argument("--format", choices=FORMATS, help="by default, told from each file's name and text")
    parser.add_argument("--other-format", choices=FORMATS, help="of the second input; by default as --format")
    parser.add_argument(
        "--multiline", action="store_true", help="cut no file, which saves a pass if cells hold line ends"
    )
    parser.add_argument("--binary", default="nearjoin", help="the nearjoin command, on every machine")
    parser.add_argument("--reducers", type=int, help="at least so many; by default two for each core")
    parser.add_argument("--hot-rows", type=int, help="a key with up to so many rows is never split")
    shared = parser.add_argument_group("as for `nearjoin join`")
    for name in [*SETTINGS, *READING, *(f"other_{name}" for name in READING)]:
        shared.add_argument(f"--{name.replace('_', '-')}")
    return parser.parse_args(arguments)


def reading_of(options: argparse.Namespace, prefix: str = "") -> Reading:
    """An option with the prefix overrules the one without."""
    chosen = {}
    for name in ["format", *READING]:
        own = getattr(options, prefix + name)
        chosen[name] = getattr(options, name) if own is None else own
    return Reading(multiline=options.multiline, **chosen)


def run(spark: SparkSession, options: argparse.Namespace) -> Join:
    joined = join(
        spark,
        [options.input] if options.other is None else [options.input, options.other],
        {name: getattr(options, name) for name in SETTINGS},
        reading_of(options),
        other_reading=reading_of(options, "other_"),
        binary=options.binary,
        reducers=options.reducers,
        hot_rows=options.hot_rows,
    )
    joined.pairs.write.format(options.output_format).save(options.output)
    return joined


def summary(joined: Join) -> str:
    job = joined.job
    return (
        f"joined {job['rows']:,} lines with {job['plan']['algorithm']} on {job['reducers']:,} reducers "
        f"(hot keys: {len(job['hot_keys']):,}); shuffled {joined.shuffled_rows.value:,} rows "
        f"in {joined.shuffled_bytes.value:,} bytes, for {job['predicted_keys']:,.0f} predicted keys"
    )


def cause_of(failure: Exception) -> str:
    """A step's own words, without the traceback in which a task wraps them."""
    found = re.search(rf"{StepFailed.__name__}: (.*)", str(failure))
    return found[1] if found else str(failure)


def main(arguments: Sequence[str]) -> int:
    options = parse(arguments)
    try:
        joined = run(SparkSession.builder.appName("nearjoin").getOrCreate(), options)
    except (StepFailed, PythonException, AnalysisException, OSError, ValueError) as failure:
        print(f"spark_join: {cause_of(failure)}", file=sys.stderr)
        return 1
    print(summary(joined), file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
