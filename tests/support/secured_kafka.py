"""The private Kafka, with a second listener that asks for TLS and a SASL login."""

import trustme
from cryptography.hazmat.primitives import serialization

from worker.embedded.kafka import Kafka, free_ports

USER, PASSWORD = "worker", "open-sesame"


class SecuredKafka(Kafka):
    def __init__(self, folder):
        super().__init__(folder)
        # Drawn together, or the system may hand out one port twice.
        self.port, self._controller_port, self.secure_port = free_ports(3)
        self.ca_file = folder / "ca.pem"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        certificate = authority.issue_cert("127.0.0.1")
        key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
        (folder / "broker.pem").write_bytes(
            key.private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.PKCS8,  # the only form that Kafka reads
                serialization.NoEncryption(),
            )
            + certificate.cert_chain_pems[0].bytes()
        )

    def login(self, user=USER):
        """The settings that reach the second listener."""
        return {
            "kafka_bootstrap_servers": f"127.0.0.1:{self.secure_port}",
            "kafka_security_protocol": "sasl_ssl",
            "kafka_ssl_ca_file": self.ca_file,
            "kafka_sasl_username": user,
            "kafka_sasl_password": PASSWORD,
        }

    def properties(self):
        plain = super().properties()
        module = "org.apache.kafka.common.security.plain.PlainLoginModule"
        login = f'{module} required user_{USER}="{PASSWORD}";'
        protocols = "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL"
        return plain | {
            "listeners": f"{plain['listeners']},SASL_SSL://127.0.0.1:{self.secure_port}",
            "listener.security.protocol.map": protocols,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": "broker.pem",
            "sasl.enabled.mechanisms": "PLAIN",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
            "group.min.session.timeout.ms": 1000,
        }
