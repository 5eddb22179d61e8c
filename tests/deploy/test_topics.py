import json

import pytest
from aiokafka.admin import NewTopic
from pydantic import ValidationError

from tests.deploy.commands import run_all
from tests.support.topics import admin_of
from worker.stream.cluster.topics import all_topics


async def test_topics_are_created_once_and_one_that_falls_short_is_named(
    topics, variables, settings
):
    group = variables["kafka_group"]
    variables.update(kafka_alerts_topic=f"{group}.alerts", kafka_replicas=1)
    other = {"kafka_topic": f"{group}.compacted", "kafka_partitions": 5}
    async with admin_of(settings()) as admin:
        compacted = {"cleanup.policy": "compact"}
        await admin.create_topics([NewTopic(other["kafka_topic"], 6, 1, topic_configs=compacted)])

    too_many, first, second, short = run_all(
        variables,
        [
            ("topics create", {"kafka_replicas": 3}),
            "topics create --json",
            "topics create --json",
            ("topics create", other | {"kafka_replicas": 3}),
        ],
        exits=[3, 0, 0, 1],
    )

    assert "only 1 broker" in too_many
    assert [list(topic.values()) for topic in json.loads(first)] == [
        [f"{group}.answers", "created", 4, 1, 1, "7 days"],
        [f"{group}.results", "created", 4, 1, 1, "7 days"],
        [f"{group}.alerts", "created", 1, 1, 1, "7 days"],
        [f"{group}-live-windows-changelog", "created", 1, 1, 1, None],
    ]
    assert second == first.replace("created", "found")
    for fault in (
        ".compacted: cleanup.policy is compact, and must be delete",
        ".compacted: max.message.bytes is 1048588, and the settings ask for 9437184",
        ".results: partitions is 4, and the settings ask for 5",
        ".alerts: replicas is 1, and the settings ask for 3",
        ".alerts: min.insync.replicas is 1, and the settings ask for 2",
    ):
        assert fault in short
    assert ".compacted: partitions" not in short


def test_no_more_replicas_can_be_in_sync_than_there_are(settings):
    topics = all_topics(settings(kafka_replicas=5, kafka_min_insync_replicas=3))
    assert {(t.replicas, t.config["min.insync.replicas"]) for t in topics} == {(5, "3")}
    with pytest.raises(ValidationError, match="needs as many MAXSHAPLEY_KAFKA_REPLICAS"):
        settings(kafka_replicas=2, kafka_min_insync_replicas=3)
