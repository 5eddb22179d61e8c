"""Every setting, read from MAXSHAPLEY_* variables and `.env`, and checked at start."""

import math
import os
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

import platformdirs
from dotenv import dotenv_values
from pydantic import (
    BeforeValidator,
    Field,
    FilePath,
    HttpUrl,
    Json,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from worker.errors import Halt
from worker.events.decode import Limits
from worker.records import DECIMALS, Policy

PREFIX = "MAXSHAPLEY_"
_FILE, _ENCODING = ".env", "utf-8-sig"
_WEIGHT_DECIMALS = 4

Lower = BeforeValidator(lambda value: value.strip().lower())
Upper = BeforeValidator(lambda value: value.strip().upper())
Topic = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,249}$")]
Replicas = Annotated[int, Field(gt=0, lt=2**15)]
Weight = Annotated[Decimal, Field(gt=0, le=1000, decimal_places=_WEIGHT_DECIMALS)]
Price = Annotated[Decimal, Field(ge=0, le=10**9, decimal_places=DECIMALS)]
_DEFAULT_LIMITS = Limits()


def cache_folder() -> Path:
    """Where downloads go."""
    return platformdirs.user_cache_path("maxshapley")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=_FILE,
        env_file_encoding=_ENCODING,
        env_ignore_empty=True,
        enable_decoding=False,
        extra="ignore",
        frozen=True,
    )

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("maxshapley"))
    database_url: SecretStr | None = None
    time_zone: ZoneInfo = ZoneInfo("UTC")
    unsupported: Annotated[Literal["keep", "redistribute"], Lower] = "keep"
    corroboration: tuple[Weight, ...] = (Decimal(1),)

    text_retention_days: Annotated[float, Field(gt=0, le=100_000)] | None = None
    signing_key_file: FilePath | None = None
    payer_name: str | None = None
    payer_iban: str | None = None
    payer_account_number: str | None = None
    payer_bic: str | None = None

    max_event_bytes: PositiveInt = _DEFAULT_LIMITS.event_bytes
    max_sources: PositiveInt = _DEFAULT_LIMITS.sources
    max_id_chars: PositiveInt = _DEFAULT_LIMITS.id_chars
    max_answer_chars: PositiveInt = _DEFAULT_LIMITS.answer_chars

    max_in_flight: PositiveInt | None = None
    max_in_flight_bytes: PositiveInt = 64 * 2**20
    max_failures_in_a_row: PositiveInt = 10
    drain_s: PositiveFloat = 20

    kafka_bootstrap_servers: str | None = None
    kafka_topic: Topic = "maxshapley.answers"
    kafka_results_topic: Topic = "maxshapley.attributions"
    kafka_alerts_topic: Topic = "maxshapley.alerts"
    kafka_group: str = "maxshapley"
    kafka_partitions: PositiveInt = 12
    kafka_replicas: Replicas | None = None
    kafka_min_insync_replicas: Replicas | None = None
    kafka_session_timeout_s: PositiveFloat = 15
    kafka_max_poll_interval_s: PositiveFloat = 300
    kafka_security_protocol: Annotated[
        Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"], Upper
    ] = "PLAINTEXT"
    kafka_sasl_mechanism: Annotated[Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"], Upper] = (
        "PLAIN"
    )
    kafka_sasl_username: str | None = None
    kafka_sasl_password: SecretStr | None = None
    kafka_ssl_ca_file: FilePath | None = None
    kafka_ssl_cert_file: FilePath | None = None
    kafka_ssl_key_file: FilePath | None = None

    llm_base_url: HttpUrl | None = None
    llm_model: str | None = None
    llm_api_key: SecretStr | None = None
    llm_api: Annotated[Literal["openai", "anthropic"], Lower] | None = None
    llm_temperature: Annotated[float, Field(ge=0, le=2)] | Literal["none"] = 0.0
    llm_max_tokens_field: str = "max_tokens"
    llm_max_output_tokens: PositiveInt = 1024
    llm_context_tokens: PositiveInt = 4096
    llm_extra_body: Json[dict[str, Any]] | None = None
    llm_timeout_s: PositiveFloat = 120
    llm_max_concurrency: PositiveInt = 256
    llm_max_requests_per_answer: PositiveInt = 5000
    llm_screen: bool = True
    llm_cache_bytes: NonNegativeInt = 16 * 2**20
    llm_requests_per_minute: PositiveFloat | None = None
    llm_tokens_per_minute: PositiveFloat | None = None
    # For a million tokens.
    llm_input_price: Price | None = None
    llm_output_price: Price | None = None
    llm_price_currency: Annotated[str, Field(pattern="^[A-Z]{3}$"), Upper] = "USD"

    http_timeout_s: PositiveFloat = 30
    http_max_batch_events: PositiveInt = 1000

    live_window_s: PositiveFloat = 300
    live_baseline_windows: PositiveInt = 12
    live_min_answers: PositiveInt = 100
    live_share_jump: Annotated[float, Field(gt=0, lt=1)] = 0.05
    live_unsupported_drift: Annotated[float, Field(gt=0, lt=1)] = 0.1

    log_level: Annotated[Literal["debug", "info", "warning", "error"], Lower] = "info"
    metrics_host: str = "127.0.0.1"
    metrics_port: Annotated[int, Field(gt=0, lt=65536)] | None = None
    stuck_after_s: PositiveFloat = 60

    @cached_property
    def limits(self) -> Limits:
        return Limits(
            self.max_event_bytes, self.max_sources, self.max_id_chars, self.max_answer_chars
        )

    @cached_property
    def policy(self) -> Policy:
        weights = [int(weight.scaleb(_WEIGHT_DECIMALS)) for weight in self.corroboration]
        return Policy(self.unsupported, tuple(w // math.gcd(*weights) for w in weights))

    @property
    def signing_key(self) -> Path:
        return self.signing_key_file or self.home / "signing-key.pem"

    def made_private(self, home: Path, kafka_address: str | None) -> Self:
        """The same judge and rules, with no tie to the configured database or cluster."""
        kafka = {
            name: field.default
            for name, field in type(self).model_fields.items()
            if name.startswith("kafka_")
        }
        own = {"home": home, "database_url": None, "kafka_bootstrap_servers": kafka_address}
        return self.model_copy(update=kafka | own)

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @field_validator("corroboration", mode="before")
    @classmethod
    def _listed(cls, weights: object) -> object:
        return weights.strip("[]").split(",") if isinstance(weights, str) else weights

    @field_validator("corroboration")
    @classmethod
    def _falling(cls, weights: tuple[Decimal, ...]) -> tuple[Decimal, ...]:
        if list(weights) != sorted(weights, reverse=True):
            raise ValueError("no weight may be larger than the one before it")
        return weights

    @field_validator("database_url")
    @classmethod
    def _postgres(cls, url: SecretStr | None) -> SecretStr | None:
        if url is None:
            return None
        scheme, _, rest = url.get_secret_value().strip().partition("://")
        if scheme.partition("+")[0] not in ("postgres", "postgresql"):
            raise ValueError("must start with postgresql://")
        return SecretStr(f"postgresql://{rest}")

    @field_validator("llm_api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        text = key.get_secret_value().strip()
        if not (text.isascii() and text.isprintable()):
            raise ValueError("must be printable ASCII on one line")
        return SecretStr(text)

    @model_validator(mode="after")
    def _whole_llm(self) -> Self:
        # The local judge must never stand in for an LLM that is half configured.
        if self.llm_base_url or self.llm_model or self.llm_api_key or self.llm_api:
            self._need("an LLM judge", "llm_base_url", "llm_model")
        if (self.llm_input_price is None) != (self.llm_output_price is None):
            raise ValueError(f"set both {PREFIX}LLM_INPUT_PRICE and {PREFIX}LLM_OUTPUT_PRICE")
        if self.llm_base_url and (self.llm_base_url.username or self.llm_base_url.password):
            raise ValueError(f"{PREFIX}LLM_BASE_URL must hold no login; use {PREFIX}LLM_API_KEY")
        if self.llm_context_tokens < self.llm_max_output_tokens + 1024:
            raise ValueError(
                f"{PREFIX}LLM_CONTEXT_TOKENS must exceed {PREFIX}LLM_MAX_OUTPUT_TOKENS"
                " by 1024 or more"
            )
        return self

    @model_validator(mode="after")
    def _whole_kafka(self) -> Self:
        protocol = self.kafka_security_protocol
        if "SASL" in protocol:
            self._need(protocol, "kafka_sasl_username", "kafka_sasl_password")
        elif self.kafka_sasl_username or self.kafka_sasl_password:
            raise ValueError(f"a SASL login needs {PREFIX}KAFKA_SECURITY_PROTOCOL=SASL_SSL")
        if "SSL" not in protocol and (self.kafka_ssl_ca_file or self.kafka_ssl_cert_file):
            raise ValueError(f"TLS files need {PREFIX}KAFKA_SECURITY_PROTOCOL=SSL or SASL_SSL")
        if self.kafka_topic == self.kafka_results_topic:
            raise ValueError(f"{PREFIX}KAFKA_RESULTS_TOPIC must differ from {PREFIX}KAFKA_TOPIC")
        # Kafka would create such a topic, though it could never have that many in sync.
        if (self.kafka_min_insync_replicas or 1) > (self.kafka_replicas or 1):
            raise ValueError(
                f"{PREFIX}KAFKA_MIN_INSYNC_REPLICAS needs as many {PREFIX}KAFKA_REPLICAS or more"
            )
        return self

    def _need(self, what: str, *names: str) -> None:
        if missing := [PREFIX + name.upper() for name in names if not getattr(self, name)]:
            raise ValueError(f"{what} also needs {' and '.join(missing)}")


def unknown_names() -> list[str]:
    """Probably misspelt. Not an error, for Kubernetes sets such names of its own."""
    given = {name.upper() for name in (*os.environ, *dotenv_values(_FILE, encoding=_ENCODING))}
    known = {PREFIX + name.upper() for name in Settings.model_fields}
    return sorted(name for name in given - known if name.startswith(PREFIX))


def load_settings() -> Settings:
    """Raises Halt, naming each bad setting but never its value."""
    try:
        return Settings()
    except ValidationError as error:
        faults = [
            "".join(f"{PREFIX}{str(name).upper()}: " for name in fault["loc"][:1])
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        ]
        raise Halt("; ".join(faults)) from None
