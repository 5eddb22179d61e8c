"""Reaching the Kafka cluster, and whose fault it is when that fails."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts, create_conn

from worker.errors import Halt, Retry
from worker.settings import Settings

STOP_TIMEOUT_S = 5
# Room for the event's key and the batch's framing.
RECORD_OVERHEAD_BYTES = 2**20
_LOGIN_REFUSED = (
    errors.SaslAuthenticationFailed,
    errors.UnsupportedSaslMechanismError,
    errors.AuthenticationFailedError,
    ssl.SSLCertVerificationError,
)
_PASSING = (errors.KafkaTimeoutError, errors.KafkaConnectionError, errors.KafkaUnavailableError)


def client_options(settings: Settings) -> dict[str, Any]:
    if not settings.kafka_bootstrap_servers:
        raise Halt(
            "this needs Kafka: set MAXSHAPLEY_KAFKA_BOOTSTRAP_SERVERS"
            " (`maxshapley dev` starts a private one; `run --file` needs none)"
        )
    password = settings.kafka_sasl_password
    return {
        "bootstrap_servers": settings.kafka_bootstrap_servers,
        "client_id": "maxshapley",
        "security_protocol": settings.kafka_security_protocol,
        "ssl_context": _tls(settings) if "SSL" in settings.kafka_security_protocol else None,
        "sasl_mechanism": settings.kafka_sasl_mechanism,
        "sasl_plain_username": settings.kafka_sasl_username,
        "sasl_plain_password": password and password.get_secret_value(),
    }


@asynccontextmanager
async def open_admin(settings: Settings) -> AsyncIterator[AIOKafkaAdminClient]:
    options = client_options(settings)
    admin = AIOKafkaAdminClient(**options)
    try:
        with sorted_errors():
            await _start(admin, options)
            yield admin
    finally:
        await admin.close()


async def stop(client: Any) -> None:
    # A client's stop can hang while the broker is down.
    with suppress(TimeoutError, errors.KafkaError):
        await asyncio.wait_for(client.stop(), STOP_TIMEOUT_S)


@contextmanager
def sorted_errors() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise Retry("Kafka did not answer in time") from None
    except errors.KafkaError as error:
        if error.retriable or isinstance(error, _PASSING):
            raise Retry(f"cannot reach Kafka ({type(error).__name__})") from None
        raise Halt(f"Kafka said: {error}") from None


async def _start(admin: AIOKafkaAdminClient, options: dict[str, Any]) -> None:
    try:
        await admin.start()
    except errors.KafkaConnectionError:
        # aiokafka reports a refused login as a broker that is down. One connection tells which.
        login = dict(options)
        host, port, _ = collect_hosts(login.pop("bootstrap_servers"))[0]
        try:
            (await create_conn(host, port, **login)).close()
        except _LOGIN_REFUSED as error:
            raise Halt(f"the login to Kafka at {host}:{port} failed: {error}") from None
        except OSError as error:
            raise Retry(f"cannot reach Kafka at {host}:{port} ({type(error).__name__})") from None
        raise
    except ValueError:
        raise Halt("MAXSHAPLEY_KAFKA_BOOTSTRAP_SERVERS must be host:port,host:port") from None


def _tls(settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ssl_ca_file)
        if settings.kafka_ssl_cert_file:
            context.load_cert_chain(settings.kafka_ssl_cert_file, settings.kafka_ssl_key_file)
    except ssl.SSLError as error:
        raise Halt(f"a MAXSHAPLEY_KAFKA_SSL_* file cannot be used: {error}") from None
    return context
