"""Applies --workload."""

from typing import Protocol, TypeVar

from report import BenchError


class Named(Protocol):
    @property
    def name(self) -> str: ...


Workload = TypeVar("Workload", bound=Named)


def choose(workloads: list[Workload], name: str | None) -> list[Workload]:
    """All of them, if no name is given."""
    chosen = [workload for workload in workloads if name in (None, workload.name)]
    if not chosen:
        raise BenchError(f"--workload must be one of {', '.join(workload.name for workload in workloads)}")
    return chosen
