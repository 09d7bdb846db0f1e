"""The memory that the command takes for documents, with and without --memory, and their size when stored."""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import english
from choice import choose
from programs import COLLECTION, folder_bytes, run_command, running_server, work_folder
from report import BenchError, duration, figure, markdown_table, progress
from settling import settle

SETTINGS = {"metric": "jaccard", "tokens": "words:5", "similarity": 0.8}
JOBS = {"dedup": ("dedup",), "groups": ("dedup", "--output", "groups"), "join": ("join",)}
WORDS = (300, 1300)  # in a document
MIB = 1 << 20


@dataclass(frozen=True)
class Workload:
    name: str
    documents: int = 0  # to generate
    file: Path | None = None


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--memory", default="128MiB", metavar="SIZE", help="for the bounded runs (%(default)s)"
    )


def beside(size: int, text_size: int) -> str:
    return f"{figure(size / MIB)} MiB ({figure(size / text_size)}x)"


def measure_job(folder: Path, text: Path, job: str, memory: str) -> dict[str, str]:
    progress(f"  {job}")
    roomy = run_command(folder, SETTINGS, *JOBS[job], text)
    tight = run_command(folder, SETTINGS, *JOBS[job], text, "--memory", memory)
    if tight.answer != roomy.answer:
        raise BenchError(f"{job} gave another answer within {memory}")
    return {
        "job": job,
        "peak memory": beside(roomy.peak, text.stat().st_size),
        "CPU time": duration(roomy.seconds),
        f"peak within {memory}": f"{figure(tight.peak / MIB)} MiB",
        f"CPU time within {memory}": duration(tight.seconds),
    }


def stored_size(folder: Path, text: Path) -> int:
    """That of the data folder, once the server has settled and been started again."""
    progress("  storing")
    with running_server(folder / "data") as server:
        server.request("PUT", COLLECTION, json.dumps(SETTINGS).encode())
        server.request("POST", f"{COLLECTION}/records?format=lines&results=none", text.read_bytes())
        settle(server)
    with running_server(folder / "data"):
        pass
    return folder_bytes(folder / "data")


def run(options: argparse.Namespace) -> str:
    workloads = [Workload("small", 4_000), Workload("large", 40_000)]
    workloads += [Workload(path.name, file=path) for path in options.files]
    jobs, sizes = [], []
    for workload in choose(workloads, options.workload):
        progress(workload.name)
        with work_folder() as folder:
            text = workload.file or folder / "documents.txt"
            if not workload.file:
                documents = english.sentences(min(workload.documents, options.records), *WORDS)
                text.write_text("".join(f"{document}\n" for document in documents))
            size = text.stat().st_size
            label = {"text": f"{workload.name}: {figure(size / MIB)} MiB"}
            jobs += [label | measure_job(folder, text, job, options.memory) for job in JOBS]
            sizes.append(label | {"on disk": beside(stored_size(folder, text), size)})
    return "\n\n".join(
        (
            "The command on one thread, on a document a line, at a Jaccard similarity of "
            f"{SETTINGS['similarity']} on `{SETTINGS['tokens']}`. Both runs of a job gave the same bytes:",
            markdown_table(jobs),
            "The same documents, stored in a collection:",
            markdown_table(sizes),
        )
    )
