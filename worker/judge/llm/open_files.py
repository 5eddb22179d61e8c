"""Room for a connection to each request in flight, under the limit on open files."""

import resource

from worker.errors import Halt

# For the ledger, Kafka and imports; and, where the system allows it, for a server's callers.
_NEEDED_BESIDE, _WANTED_BESIDE = 128, 4096


def make_room_for(connections: int) -> None:
    """A process starts with only 256 on macOS, and 1,024 under systemd, but may take more."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = connections + _WANTED_BESIDE
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if allowed < (needed := connections + _NEEDED_BESIDE):
        raise Halt(
            f"{needed} open files are needed and {hard} allowed; "
            "lower MAXSHAPLEY_LLM_MAX_CONCURRENCY, or raise the hard limit (ulimit -Hn)"
        )
    if soft != resource.RLIM_INFINITY and soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
