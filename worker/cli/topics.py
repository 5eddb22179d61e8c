"""Commands for Kafka's topics, and for the workers' place in them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from worker.cli.arguments import AsJson

if TYPE_CHECKING:
    from worker.settings import Settings
    from worker.stream.cluster.topics import Topic

app = typer.Typer(help="Kafka's topics, and the workers' offsets.", no_args_is_help=True)

_COLUMNS = ("topic", "state", "partitions", "replicas", "min_insync_replicas", "retention")
_SPREAD_S = 30
_DAY_MS = 86_400_000


@app.command()
def create(as_json: AsJson = False) -> None:
    """Create the topics that are missing, and print them all. It changes none that exists."""
    import asyncio

    from worker.cli.output import print_records, report
    from worker.cli.process import execute
    from worker.retry import until_done
    from worker.stream.cluster import sorted_errors
    from worker.stream.cluster.topics import all_topics, create_missing, describe, shortfalls

    async def work(settings: Settings) -> bool:
        wanted = all_topics(settings)
        created = await create_missing(settings, wanted)
        names = [topic.name for topic in wanted]
        # A new topic takes a moment to reach every broker.
        with sorted_errors():
            async with asyncio.timeout(_SPREAD_S):
                found = await until_done("kafka", lambda: describe(settings, names))
        print_records([_record(t, t.name in created) for t in found], _COLUMNS, as_json)
        pairs = zip(found, wanted, strict=True)
        faults = [(has.name, fault) for has, needs in pairs for fault in shortfalls(has, needs)]
        for name, fault in faults:
            report(name, fault)
        return not faults

    execute(work)


@app.command()
def offsets() -> None:
    """Print where the workers stand, as JSON. Save it just before each backup."""
    from worker.cli.output import print_json
    from worker.cli.process import execute
    from worker.stream.cluster.offsets import read_offsets

    async def work(settings: Settings) -> None:
        print_json(await read_offsets(settings))

    execute(work)


@app.command()
def rewind(
    file: Annotated[
        typer.FileBinaryRead | None,
        typer.Argument(
            metavar="[FILE]", help="What `topics offsets` printed (- for standard input)."
        ),
    ] = None,
    to_start: Annotated[
        bool, typer.Option("--to-start", help="To the oldest records that Kafka has.")
    ] = False,
) -> None:
    """Have the workers read answers again, after a restore. They must be stopped."""
    from pydantic import ValidationError

    from worker.cli.output import complain
    from worker.cli.process import execute
    from worker.stream.cluster import offsets

    if bool(file) == to_start:
        raise typer.BadParameter("give either a file or --to-start")
    try:
        saved = offsets.Offsets.model_validate_json(file.read()) if file else None
    except ValidationError:
        raise typer.BadParameter("the file is not what `topics offsets` prints") from None

    async def work(settings: Settings) -> bool:
        again, deleted = await offsets.rewind(settings, saved)
        print(f"The workers will read {again} records again.")
        if deleted:
            complain(
                f"Kafka has deleted {deleted} records that the ledger may lack; send them again"
            )
        return not deleted

    execute(work)


def _record(topic: Topic, is_new: bool) -> dict[str, object]:
    retention_ms = int(topic.config["retention.ms"])
    expires = retention_ms >= 0 and "delete" in topic.config["cleanup.policy"]
    values = (
        topic.name,
        "created" if is_new else "found",
        topic.partitions,
        topic.replicas,
        int(topic.config["min.insync.replicas"]),
        f"{retention_ms / _DAY_MS:g} days" if expires else None,
    )
    return dict(zip(_COLUMNS, values, strict=True))
