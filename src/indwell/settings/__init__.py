"""What the owner can set in `config.toml`."""

import ipaddress
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints, ValidationError

from indwell.documents import Name, Section, Version, Words, explain, read_text, read_toml
from indwell.errors import BadInput
from indwell.home import write_private
from indwell.settings.audio import AudioSettings
from indwell.settings.seeing import SeeingSettings
from indwell.settings.servers import ServerSettings as ServerSettings
from indwell.settings.wake import WakeSettings

Port = Annotated[int, Field(ge=0, le=65535)]
LanguageCode = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^[A-Za-z]{2,3}$")]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class VoiceChoice(Section):
    backend: Name = "piper"
    voice: str = ""
    """Empty for the engine's first voice in the language."""


class LanguageModelSettings(ServerSettings):
    """With a `url`, an OpenAI-compatible server replaces the embedded model."""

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
    lan_port: Port = 8766
    """For the conversation tokens of robots and satellites on the network. It opens once one is paired."""
    allowed_hosts: Words = ()
    """Names other than this machine's addresses under which the server may be reached."""
    tier: Name = "auto"
    pack: Name = "wren"
    profile: Name = "default"
    """Whom the owner's token stands for."""
    language: Name = "en"
    llm: LanguageModelSettings = LanguageModelSettings()
    hearing: HearingSettings = HearingSettings()
    audio: AudioSettings = AudioSettings()
    wake: WakeSettings = WakeSettings()
    seeing: SeeingSettings = SeeingSettings()
    voice: dict[LanguageCode, VoiceChoice] = Field(default_factory=dict)
    """The user's own choice for each language, which wins over a pack's."""
    engines: dict[Name, ServerSettings] = Field(default_factory=dict)
    """Where each voice engine that is already running can be reached."""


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


def save_setting(path: Path, keys: Sequence[str], value: str | float | dict[str, str] | None) -> None:
    """Set one value, or remove it with None. Comments and the spelling of other keys stay as they are."""
    import tomlkit  # Slow to import, and seldom needed.

    load_settings(path)  # A file that is broken is explained, and left alone.
    table: Any = (document := tomlkit.parse(read_text(path) if path.exists() else ""))

    def as_written(key: str) -> str:
        return next((written for written in table if written.lower().replace("-", "_") == key), key)

    for key in keys[:-1]:
        table = table.setdefault(as_written(key), {})
    last = as_written(keys[-1])
    if value is None:
        table.pop(last, None)
    elif not isinstance(value, dict):
        table[last] = value
    else:
        inline = tomlkit.inline_table()
        inline.update(value)
        table[last] = inline
    write_private(path.resolve(), tomlkit.dumps(document))
