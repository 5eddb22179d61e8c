"""What the broker says of the workers' group. None, or False, while it cannot say."""

import asyncio
from contextlib import asynccontextmanager, suppress

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.coordinator.protocol import ConsumerProtocol
from aiokafka.errors import KafkaError

PARTITIONS = 6
_TIMEOUT_S = 10


class Group:
    def __init__(self, address, name, topic):
        self._address = address
        self._name = name
        self._partitions = [TopicPartition(topic, number) for number in range(PARTITIONS)]

    async def members(self):
        """Each member's partitions, by its id. They are empty during a rebalance."""
        with suppress(KafkaError, TimeoutError):
            async with self._admin() as admin:
                [response] = await admin.describe_consumer_groups([self._name])
            [(error, *_, members)] = response.groups
            if not error:
                return {member[0]: _numbers(member[4]) for member in members}
        return None

    async def ends(self):
        async with AIOKafkaConsumer(bootstrap_servers=self._address) as reader:
            return await reader.end_offsets(self._partitions)

    async def has_committed(self, ends):
        with suppress(KafkaError, TimeoutError):
            async with self._admin() as admin:
                offsets = await admin.list_consumer_group_offsets(self._name)
            return all(end <= (offsets[p].offset if p in offsets else 0) for p, end in ends.items())
        return False

    @asynccontextmanager
    async def _admin(self):
        admin = AIOKafkaAdminClient(bootstrap_servers=self._address)
        try:
            async with asyncio.timeout(_TIMEOUT_S):
                await admin.start()
                yield admin
        finally:
            await admin.close()


def _numbers(assignment):
    partitions = ConsumerProtocol.ASSIGNMENT.decode(assignment).partitions() if assignment else []
    return sorted(partition.partition for partition in partitions)
