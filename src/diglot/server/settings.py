"""How a server is set up. This module is quick to import."""

from dataclasses import dataclass, field, fields
from pathlib import Path

from diglot.errors import OptionError

MAX_CHANNELS = 8  # each takes a passage's memory
MAX_FIELD_BYTES, MAX_FIELDS = 16_384, 1_100  # of a form
MAX_MESSAGE_BYTES = 1 << 20  # of a WebSocket, and of any body but an upload


@dataclass(frozen=True, slots=True)
class Limits:
    upload_mb: float = 2048
    duration_s: float = 4 * 3600  # of an upload
    stream_s: float = 12 * 3600
    requests: int = 32  # under way or waiting
    streams: int = 8
    jobs: int = 100  # of the page, not yet finished
    idle_s: float = 60  # that an upload or a stream may send nothing

    def __post_init__(self) -> None:
        for limit in fields(self):
            if not 0 < (value := getattr(self, limit.name)) < float("inf"):
                raise OptionError(f"the limit {limit.name} must be a number above zero, not {value}")

    @property
    def upload_bytes(self) -> int:
        return round(self.upload_mb * 1e6)


@dataclass(frozen=True, slots=True)
class Settings:
    """`data_dir` holds the page's jobs and, unless `profile` names another, the profile that it teaches."""

    data_dir: Path
    host: str = "127.0.0.1"
    port: int = 8000
    api_key: str | None = field(default=None, repr=False)
    allowed_hosts: tuple[str, ...] = ()  # names under which a proxy passes requests on
    model: str | None = None
    live_model: str | None = None
    profile: Path | None = None
    device: str = "cpu"
    limits: Limits = Limits()

    def __post_init__(self) -> None:
        key = self.api_key
        if key is not None and not (key and key.isascii() and key.isprintable() and " " not in key):
            raise OptionError("an API key is ASCII letters, digits and punctuation, with no space")
        if not key and (self.allowed_hosts or not is_loopback(self.host)):
            reached = self.allowed_hosts[0] if self.allowed_hosts else self.host
            raise OptionError(
                f"other machines may reach {reached or 'that address'}, so it needs a key: set DIGLOT_API_KEY"
            )


def is_loopback(host: str) -> bool:
    """By the name alone: what another name resolves to is up to whoever owns it."""
    from ipaddress import ip_address

    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
