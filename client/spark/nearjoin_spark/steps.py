"""Runs the steps of `nearjoin map-reduce`."""

import json
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO

RULE = "--rule="


class StepFailed(Exception):
    """The binary did not exit with 0. In a task, this fails the attempt, and Spark drops its output."""


def spelled(value: object) -> str:
    """As the command line takes it: a mapping as JSON, and a list with commas."""
    if isinstance(value, Mapping):
        return json.dumps(dict(value))
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def flags(options: Mapping[str, object]) -> list[str]:
    """Turns {"value_field": "name"} into ["--value-field=name"], and leaves out what is None."""
    given = {name: spelled(value) for name, value in options.items() if value is not None}
    return [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]


@contextmanager
def spooled(parts: Iterable[bytes]) -> Iterator[IO[bytes]]:
    """A file without a name, so that nothing is left of it when an executor is killed."""
    with TemporaryFile() as file:
        file.writelines(parts)
        file.seek(0)
        yield file


@contextmanager
def step(
    binary: str, arguments: list[str], data: Iterable[bytes], subject: str, job: bytes | None = None
) -> Iterator[IO[bytes]]:
    """Gives the step's output, to be read to its end. Leaving raises StepFailed unless the step succeeded."""
    # A rule may be too long for a command line.
    rules = [word.removeprefix(RULE).encode() for word in arguments if word.startswith(RULE)]
    with (
        spooled(data) as stdin,
        spooled([job or b""]) as job_file,
        spooled(rules) as rule_file,
        TemporaryFile() as stderr,
    ):
        command = [binary, "map-reduce", *(word for word in arguments if not word.startswith(RULE))]
        if rules:
            command.append(f"{RULE}/dev/fd/{rule_file.fileno()}")
        if job is not None:
            command.append(f"--job=/dev/fd/{job_file.fileno()}")
        with subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            pass_fds=[job_file.fileno(), rule_file.fileno()],
        ) as process:
            assert process.stdout is not None
            yield process.stdout
        if process.returncode != 0:
            stderr.seek(0)
            cause = stderr.read().decode(errors="replace").strip() or f"exit status {process.returncode}"
            raise StepFailed(f"the {arguments[0]} step failed on {subject}: {cause}")


def output_of(binary: str, arguments: list[str], data: Iterable[bytes], subject: str) -> bytes:
    with step(binary, arguments, data, subject) as output:
        return output.read()
