"""What the owner can set in `config.toml`."""

import ipaddress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, HttpUrl, SecretStr, ValidationError

from indwell.documents import Name, Section, Version, Words, explain, fits_header, read_toml
from indwell.errors import BadInput

Port = Annotated[int, Field(ge=0, le=65535)]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _sendable(key: SecretStr) -> SecretStr:
    if not fits_header(key.get_secret_value()):
        raise ValueError("it holds a character that no key has; copy it again")
    return key


class LanguageModelSettings(Section):
    url: HttpUrl | None = None
    """An OpenAI-compatible server that replaces the embedded model."""
    model: str | None = None
    api_key: Annotated[SecretStr, AfterValidator(_sendable)] | None = None
    timeout_s: float = Field(default=30, gt=0, allow_inf_nan=False)
    """The longest wait for any one step of a reply."""


class HearingSettings(Section):
    language: Name = "auto"
    vocabulary: Annotated[Words, AfterValidator(lambda words: tuple(filter(None, words)))] = Field(
        default=(), max_length=40
    )
    """Household names, spelled as they should be written."""
    patience: float = Field(default=1.0, ge=0.5, le=10)
    """Multiplies every wait for the end of a turn."""


class Settings(Section):
    version: Version = 1
    host: Name = "127.0.0.1"
    port: Port = 8765
    robot_port: Port = 8790
    allowed_hosts: Words = ()
    """Names other than this machine's addresses under which the server may be reached."""
    tier: Name = "auto"
    pack: Name = "wren"
    profile: Name = "default"
    """Whom the owner's token stands for."""
    language: Name = "en"
    llm: LanguageModelSettings = LanguageModelSettings()
    hearing: HearingSettings = HearingSettings()


def load_settings(path: Path, *, llm_url: str | None = None, llm_model: str | None = None, **options: Any) -> Settings:
    """The file's settings, if it exists, under the command-line options that were given."""
    stored = (read_toml(path, Settings) if path.exists() else Settings()).model_dump()

    def given(**values: Any) -> dict[str, Any]:
        return {key: value for key, value in values.items() if value is not None}

    if llm_url and llm_url.rstrip("/") != str(stored["llm"]["url"]).rstrip("/"):
        # The stored key and model belong to the stored server.
        stored["llm"] |= {"api_key": None, "model": None}
    if llm_model and not (llm_url or stored["llm"]["url"]):
        raise BadInput("--llm-model names a model on another server. Add --llm-url, or choose a --tier.")
    stored["llm"] |= given(url=llm_url, model=llm_model)
    try:
        return Settings.model_validate(stored | given(**options))
    except ValidationError as error:
        raise BadInput(f"An option is wrong. {explain(error.errors()[0])}") from error
