"""Which topics there must be, creating those that are missing, and how they stand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from aiokafka import errors
from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from worker.errors import Halt, Retry
from worker.settings import Settings
from worker.stream.cluster.clients import RECORD_OVERHEAD_BYTES, open_admin
from worker.telemetry import log

_BROKERS_DEFAULT = -1
_HOUR_MS = "3600000"
# Only a closed segment is compacted, and a restart reads all that is left.
_CHANGELOG = {"cleanup.policy": "compact", "segment.ms": _HOUR_MS, "delete.retention.ms": _HOUR_MS}
# A compacted topic keeps one record for each key, and would drop events that nobody has read.
_EVENTS = {"cleanup.policy": "delete"}


@dataclass(frozen=True, slots=True)
class Topic:
    name: str
    partitions: int
    replicas: int
    config: dict[str, str]


def live_group(settings: Settings) -> str:
    return f"{settings.kafka_group}-live"


def changelog_name(settings: Settings) -> str:
    return re.sub(r"[^A-Za-z0-9._-]", "_", f"{live_group(settings)}-windows-changelog")


def all_topics(settings: Settings) -> list[Topic]:
    if settings.kafka_alerts_topic in (settings.kafka_topic, settings.kafka_results_topic):
        raise Halt("MAXSHAPLEY_KAFKA_ALERTS_TOPIC must differ from the other two topics")
    return [
        *_workers_topics(settings),
        _topic(settings, settings.kafka_alerts_topic, 1, {}),
        _topic(settings, changelog_name(settings), 1, _CHANGELOG),
    ]


async def ensure_topics(settings: Settings) -> None:
    """The answers and the results."""
    await create_missing(settings, _workers_topics(settings))


async def create_missing(settings: Settings, topics: list[Topic]) -> list[str]:
    """The names of those that it created. If all exist, it needs no right to create one."""
    created = []
    async with open_admin(settings) as admin:
        existing = set(await admin.list_topics())
        for topic in [topic for topic in topics if topic.name not in existing]:
            new = NewTopic(topic.name, topic.partitions, 1, topic_configs=topic.config)
            new.replication_factor = topic.replicas  # its constructor refuses -1
            _, code, why = (await admin.create_topics([new])).topic_errors[0]
            outcome = errors.for_code(code)
            if outcome is errors.NoError:
                log.info("created topic", topic=topic.name)
                created.append(topic.name)
            elif outcome is not errors.TopicAlreadyExistsError:
                raise outcome(
                    f"topic {topic.name} is missing or hidden, and cannot be created: {why}"
                )
    return created


async def describe(settings: Settings, names: list[str]) -> list[Topic]:
    """As the cluster has them. Raises Retry while a broker has yet to learn of one."""
    async with open_admin(settings) as admin:
        # Asked for by name, a missing topic would be created by a broker that allows it.
        layouts = {topic["topic"]: topic["partitions"] for topic in await admin.describe_topics()}
        resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
        [reply] = await admin.describe_configs(resources)
        found = {}
        for code, _, _, name, entries in reply.resources:
            if code:
                raise errors.for_code(code)(f"cannot read the configuration of topic {name}")
            if not (partitions := layouts.get(name)):
                raise Retry(f"topic {name} has no partitions yet")
            replicas = min(len(partition["replicas"]) for partition in partitions)
            config = {key: value for key, value, *_ in entries}
            found[name] = Topic(name, len(partitions), replicas, config)
    return [found[name] for name in names]


def shortfalls(found: Topic, wanted: Topic) -> Iterator[str]:
    """More of anything than was asked for is no fault."""
    amounts = {
        "partitions": (found.partitions, wanted.partitions),
        "replicas": (found.replicas, wanted.replicas),
    }
    for key in ("min.insync.replicas", "max.message.bytes"):
        if key in wanted.config:
            amounts[key] = int(found.config[key]), int(wanted.config[key])
    for what, (has, needs) in amounts.items():
        if has < needs:
            yield f"{what} is {has}, and the settings ask for {needs}"
    policy = wanted.config.get("cleanup.policy")
    if policy and policy != found.config["cleanup.policy"]:
        yield f"cleanup.policy is {found.config['cleanup.policy']}, and must be {policy}"


def _workers_topics(settings: Settings) -> list[Topic]:
    # Left to the broker, a topic has one partition and 1 MB records.
    size = {"max.message.bytes": str(settings.max_event_bytes + RECORD_OVERHEAD_BYTES)}
    return [
        _topic(settings, settings.kafka_topic, settings.kafka_partitions, size | _EVENTS),
        _topic(settings, settings.kafka_results_topic, settings.kafka_partitions, size),
    ]


def _topic(settings: Settings, name: str, partitions: int, config: dict[str, str]) -> Topic:
    replicas = settings.kafka_replicas or _BROKERS_DEFAULT
    # With one copy in sync, the loss of a disk loses events that were confirmed.
    if in_sync := settings.kafka_min_insync_replicas or (2 if replicas > 1 else None):
        config = config | {"min.insync.replicas": str(in_sync)}
    return Topic(name, partitions, replicas, config)
