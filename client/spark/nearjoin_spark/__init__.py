"""nearjoin's one-shot join on Apache Spark: one map, one shuffle and one reduce. See docs/spark.md."""

import sys

from pyspark import cloudpickle

from .inputs import Reading
from .map_reduce import Join, join
from .steps import StepFailed

__all__ = ["Join", "Reading", "StepFailed", "join"]

# Tasks carry this code with them, so only the driver needs the package.
cloudpickle.register_pickle_by_value(sys.modules[__name__])
