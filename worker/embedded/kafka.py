"""A private Apache Kafka: one KRaft node on loopback."""

import signal
import socket
import uuid
from pathlib import Path

from worker.embedded import java
from worker.embedded.downloads import fetched, run_program
from worker.embedded.server import Launch, SharedServer

VERSION = "4.2.0"
_POM = Path(__file__).with_name("pom.xml")
# Small and quick to start, not quick to run.
_JAVA_OPTIONS = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]


def free_ports(count: int) -> list[int]:
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


class Kafka(SharedServer):
    name = "Kafka"
    stop_signal = signal.SIGTERM

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        # Chosen once, so that clients find the node again after a restart.
        self.port, self._controller_port = free_ports(2)

    def properties(self) -> dict[str, object]:
        broker, controller = f"127.0.0.1:{self.port}", f"127.0.0.1:{self._controller_port}"
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{broker},CONTROLLER://{controller}",
            "log.dirs": "data",
            # With one copy, a record that is confirmed must be on disk.
            "log.flush.interval.messages": 1,
            "auto.create.topics.enable": "false",
            "group.initial.rebalance.delay.ms": 0,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "log.cleaner.dedupe.buffer.size": 2**22,
        }

    def prepare(self) -> Launch:
        environment = java.environment()
        jars = fetched(f"kafka-{VERSION}", lambda into: java.fetch_jars(_POM, into, VERSION))
        jvm: list[str | Path] = [java.home() / "bin/java", *_JAVA_OPTIONS, "-cp", jars / "*"]
        config = self.folder / "server.properties"
        config.write_text("".join(f"{k}={v}\n" for k, v in self.properties().items()))
        if not (self.folder / "data/meta.properties").exists():
            cluster_id = uuid.uuid4().hex[:22]
            storage = [*jvm, "kafka.tools.StorageTool", "format", "-t", cluster_id, "-c", config]
            run_program("format Kafka's storage", storage, cwd=self.folder, env=environment)
        return Launch([*jvm, "kafka.Kafka", config], environment, f"127.0.0.1:{self.port}")

    def is_ready(self, address: str) -> bool:
        # Its port opens some seconds before it serves requests.
        with (self.folder / "log").open("rb") as log:
            return any(b"Kafka Server started" in line for line in log)

    def tidy(self) -> None:
        (self.folder / "address").unlink(missing_ok=True)
