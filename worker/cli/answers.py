"""Commands that take answers in."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from worker.cli.arguments import EventFile, FileOption

if TYPE_CHECKING:
    from collections import Counter

    from worker.settings import Settings


def attribute(file: EventFile) -> None:
    """Print each event's attribution as a line of JSON. Needs no database."""
    from worker.cli.attributing import print_attributions
    from worker.cli.process import execute

    execute(lambda settings: print_attributions(file, settings))


def run(file: FileOption = None) -> None:
    """Judge answers and post them: from Kafka until stopped, or from a file to its end."""
    from worker.app import run_from, run_from_kafka
    from worker.cli.process import execute
    from worker.storage import open_database
    from worker.stream.cluster import client_options
    from worker.stream.files import read_events

    async def from_kafka(settings: Settings) -> None:
        client_options(settings)  # fails at once if Kafka is not set
        async with open_database(settings, patient=True) as database:
            await run_from_kafka(settings, database)

    async def from_file(path: Path, settings: Settings) -> bool:
        events = read_events(path, settings.max_event_bytes)
        async with open_database(settings, patient=True) as database:
            return print_tally(await run_from(events, settings, database))

    execute(partial(from_file, file) if file else from_kafka, until_stopped=not file)


def send(file: EventFile) -> None:
    """Put a file's events on the answers topic."""
    from worker.cli.output import report
    from worker.cli.process import execute
    from worker.stream.cluster import ensure_topics
    from worker.stream.files import read_events
    from worker.stream.producer import open_producer

    async def work(settings: Settings) -> bool:
        await ensure_topics(settings)
        async with open_producer(settings) as producer:
            events = read_events(file, settings.max_event_bytes)
            sent, too_large = await producer.send(events, report)
        print(f"{sent} sent to {settings.kafka_topic}")
        return not too_large

    execute(work)


def print_tally(tally: Counter[str]) -> bool:
    """True if nothing was parked."""
    print(f"{tally['posted']} posted, {tally['duplicate']} duplicates, {tally['parked']} parked")
    return not tally["parked"]
