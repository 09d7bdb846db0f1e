"""Waits for the work that a server does after it has answered."""

import time

from programs import Server
from report import progress

IDLE_CPU_SHARE = 0.1
IDLE_SECONDS = 6  # longer than the server waits before it compacts
MOST_SETTLE_SECONDS = 90


def settle(server: Server) -> None:
    """Waits until the server's use of the processor shows that its background work is over."""
    used = [server.cpu_seconds()]
    while len(used) <= IDLE_SECONDS or used[-1] - used[-1 - IDLE_SECONDS] > IDLE_CPU_SHARE * IDLE_SECONDS:
        if len(used) > MOST_SETTLE_SECONDS:
            progress(f"Background work was still running after {MOST_SETTLE_SECONDS} s")
            return
        time.sleep(1)
        used.append(server.cpu_seconds())
    progress(f"background work ended within {len(used) - IDLE_SECONDS} s")
