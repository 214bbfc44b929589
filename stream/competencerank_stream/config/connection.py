"""Where Kafka and Redis are, and how to log in."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from competencerank.errors import BadInput, CompetenceRankError
from competencerank_stream.config.options import HOST, Secret, option, section

if TYPE_CHECKING:
    import ssl

MECHANISMS = ("SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN")
SHORTEST_PSEUDONYM_KEY = 16
_BROKER = re.compile(rf"(?:{HOST})(?:(?<!\])\.)?:(?P<port>\d{{1,5}})", re.ASCII)


class ServiceError(CompetenceRankError):
    """Kafka or Redis is down, or refused us. The message is one line and holds no secret."""


class Unreachable(ServiceError):
    """A service does not take connections, which waiting may cure."""


@dataclass
class _Topic:
    suffix: str

    def __get__(self, connection: "Connection", _: object) -> str:
        return f"{connection.namespace}.{self.suffix}"


@dataclass(frozen=True, kw_only=True)
class Connection:
    """Each field is the option of the same name."""

    kafka: str = option("127.0.0.1:9092", "Kafka brokers, separated by commas", "HOST:PORT")
    redis: str = option("redis://127.0.0.1:6379", "Redis; rediss:// turns on TLS", "URL")
    namespace: str = option("competencerank", "start of every topic's and Redis key's name", "NAME")
    kafka_tls: bool = option(False, "use TLS with Kafka; --kafka-ca and --kafka-cert imply it")
    kafka_ca: str | None = option(None, "authorities to trust instead of the system's (PEM)", "FILE")
    kafka_cert: str | None = option(None, "client certificate for Kafka (PEM)", "FILE")
    kafka_key: str | None = option(None, "its private key, unless it is in the same file", "FILE")
    kafka_user: str | None = option(None, "log in to Kafka with SASL as this user", "NAME")
    kafka_password: str | None = option(None, "that user's password", "SECRET")
    kafka_mechanism: str = option(MECHANISMS[0], f"SASL mechanism: {', '.join(MECHANISMS)}", "NAME")
    redis_password: str | None = option(None, "Redis's password, unless it is in the URL", "SECRET")
    redis_ca: str | None = option(None, "authorities to trust besides the system's (PEM)", "FILE")
    redis_cert: str | None = option(None, "client certificate for Redis (PEM)", "FILE")
    redis_key: str | None = option(None, "its private key, unless it is in the same file", "FILE")
    pseudonym_key: str | None = option(
        None, "replace accounts and ids by pseudonyms under this key, and drop names", "SECRET"
    )

    events_topic = _Topic("events")
    boards_topic = _Topic("leaderboards")
    alerts_topic = _Topic("alerts")
    signals_topic = _Topic("signals")
    rejected_topic = _Topic("rejected")
    erasures_topic = _Topic("erasures")
    metadata_topic = _Topic("metadata")

    def __post_init__(self) -> None:
        for name in ("redis", "kafka_password", "redis_password", "pseudonym_key"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, Secret(value))
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,199}", self.namespace):
            raise BadInput(f"--namespace takes up to 200 letters, digits, '.', '_' and '-', not {self.namespace!r}")
        check_pseudonym_key(self.pseudonym_key)
        self._check_kafka()
        self._check_redis()

    def _check_kafka(self) -> None:
        # The value is not repeated: someone may have put a password into it.
        if not all((match := _BROKER.fullmatch(broker)) and int(match["port"]) < 1 << 16 for broker in self.brokers):
            raise BadInput("--kafka takes HOST:PORT, or several separated by commas")
        if bool(self.kafka_user) != bool(self.kafka_password):
            raise BadInput("--kafka-user and --kafka-password go together")
        if self.kafka_mechanism.upper() not in MECHANISMS:
            raise BadInput(f"--kafka-mechanism must be one of {', '.join(MECHANISMS)}")
        if self.kafka_key and not self.kafka_cert:
            raise BadInput("--kafka-key needs --kafka-cert")
        self.kafka_tls_context()

    def _check_redis(self) -> None:
        try:
            url = urlsplit(self.redis)
            over_tcp = url.scheme in ("redis", "rediss") and url.hostname and url.port != 0
            valid = re.fullmatch(r"(/\d*)?", url.path) if over_tcp else url.scheme == "unix" and url.path
        except ValueError:
            valid = False
        # An unescaped / ? or # in a password moves its start to where the address is, and so into messages.
        if not valid or "@" in url.path + url.query + url.fragment:
            raise BadInput("--redis takes redis[s]://[USER:PASSWORD@]HOST[:PORT][/DB], the password percent-encoded")
        if self.redis_key and not self.redis_cert:
            raise BadInput("--redis-key needs --redis-cert")
        if self.redis_ca or self.redis_cert:
            if url.scheme != "rediss":
                raise BadInput("--redis-ca and --redis-cert need a URL that starts with rediss://")
            tls_context("redis", self.redis_ca, self.redis_cert, self.redis_key)

    @property
    def brokers(self) -> list[str]:
        return [broker.strip() for broker in self.kafka.split(",")]

    @property
    def redis_address(self) -> str:
        """The URL without credentials, for messages."""
        url = urlsplit(self.redis)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"

    def kafka_tls_context(self) -> "ssl.SSLContext | None":
        if not (self.kafka_tls or self.kafka_ca or self.kafka_cert):
            return None
        return tls_context("kafka", self.kafka_ca, self.kafka_cert, self.kafka_key)


def connection_section(hide: tuple[str, ...] = ()) -> Any:
    """A service that a command does not use is hidden yet accepted, so that one set of flags serves every command."""
    return section(Connection, "Services (give a SECRET as a variable: others can see flags)", hide=hide)


def check_pseudonym_key(key: str | None) -> None:
    if key is not None and len(key) < SHORTEST_PSEUDONYM_KEY:
        raise BadInput(f"--pseudonym-key needs at least {SHORTEST_PSEUDONYM_KEY} characters, or it can be guessed")


def tls_context(
    service: str, authorities: str | None, certificate: str | None = None, key: str | None = None
) -> "ssl.SSLContext":
    import ssl  # Commands on files would wait for it.

    try:
        context = ssl.create_default_context(cafile=authorities)
    except OSError as error:
        raise BadInput(f"--{service}-ca is not a readable PEM file: {error.strerror}") from None
    try:
        if certificate:
            # Without a password OpenSSL would stop to ask for one.
            context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        problem = f"--{service}-cert and --{service}-key are not a PEM certificate and its unencrypted key"
        raise BadInput(f"{problem}: {error.strerror}") from None
    return context
