"""A Spark cluster on this machine: a driver and two executors, each a process, all bound to loopback."""

import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession

LOOPBACK = "127.0.0.1"
# These JVMs live too briefly for the optimising compiler to pay.
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def start(folder: Path) -> SparkSession:
    os.environ.update(
        SPARK_LOCAL_IP=LOOPBACK,
        SPARK_LOCAL_HOSTNAME=LOOPBACK,
        SPARK_LOCAL_DIRS=str(folder / "spark"),
        PYSPARK_PYTHON=sys.executable,
    )
    # The executors must do without the package, as on a real cluster.
    os.environ.pop("PYTHONPATH", None)
    settings: dict[str, str | int | bool | float] = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.log.level": "OFF",
        "spark.default.parallelism": 2,
        "spark.sql.shuffle.partitions": 2,
        "spark.sql.codegen.wholeStage": False,  # compiling would take longer than these queries
        "spark.task.maxFailures": 2,
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.driver.extraJavaOptions": JAVA_OPTIONS,
        "spark.executor.extraJavaOptions": JAVA_OPTIONS,
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


def executor_above(process: int) -> int:
    """The id of the executor that started a process. Fails unless this process started that executor."""
    executors = []
    while process != os.getpid():
        if process <= 1:
            raise LookupError("the process is not of this cluster")
        if b"CoarseGrainedExecutorBackend" in Path(f"/proc/{process}/cmdline").read_bytes():
            executors.append(process)
        process = int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])
    return executors[0]
