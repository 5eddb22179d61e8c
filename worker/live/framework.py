"""Faust, set up to reach our cluster and to do nothing that was not asked of it."""

import logging
from typing import Any

import faust
from aiokafka.coordinator.protocol import ConsumerProtocolMemberMetadata
from faust.assignor import PartitionAssignor
from faust.assignor.client_assignment import ClientMetadata
from faust.types.auth import CredentialsT

from worker.settings import Settings
from worker.stream.cluster import client_options
from worker.stream.cluster.topics import live_group


class _App(faust.App):
    async def on_first_start(self) -> None:
        """Faust would make a data folder here, which tables in memory do not use."""

    async def _on_agent_error(self, agent: faust.types.AgentT[Any], exc: BaseException) -> None:
        """Faust would restart the agent, and go on without the records that it held."""
        await self.crash(exc)


class _OnePartitionTable(faust.Table[bytes, bytes]):
    def partition_for_key(self, key: bytes) -> int:
        """Faust would write to the partition that the result came from."""
        return 0


class _AllToOne(PartitionAssignor):
    """A share is of all answers, so one process reads every partition and the rest are spares."""

    def assign(self, cluster: Any, member_metadata: Any) -> Any:
        def is_reading(member: str) -> bool:
            return bool(ClientMetadata.loads(member_metadata[member].user_data).assignment.actives)

        reader = max(member_metadata, key=is_reading)
        unsubscribed = {
            member: ConsumerProtocolMemberMetadata(self.version, [], metadata.user_data)
            for member, metadata in member_metadata.items()
        }
        return super().assign(cluster, unsubscribed | {reader: member_metadata[reader]})


def faust_app(settings: Settings) -> faust.App:
    # Their warnings quote whole records. A subclass logs under the name of its own module.
    for library in ("faust", "mode", __name__):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    options = client_options(settings)
    session_s = settings.kafka_session_timeout_s
    return _App(
        live_group(settings),
        # Or variables such as BROKER_URL, meant for another program, would win over ours.
        env={},
        broker=[f"kafka://{host.strip()}" for host in options["bootstrap_servers"].split(",")],
        broker_client_id=options["client_id"],
        broker_credentials=_credentials(options),
        broker_session_timeout=session_s,
        broker_heartbeat_interval=min(session_s / 3, 1),
        broker_request_timeout=max(session_s, 90),
        broker_commit_interval=1,
        consumer_auto_offset_reset="earliest",
        key_serializer="raw",
        value_serializer="raw",
        store="memory://",
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
        PartitionAssignor=_AllToOne,
        Table=_OnePartitionTable,
    )


def _credentials(options: dict[str, Any]) -> CredentialsT | None:
    tls = options["ssl_context"]
    if "SASL" not in options["security_protocol"]:
        return tls and faust.SSLCredentials(tls)
    return faust.SASLCredentials(
        username=options["sasl_plain_username"],
        password=options["sasl_plain_password"],
        mechanism=options["sasl_mechanism"],
        ssl_context=tls,
    )
