"""Servers that the user runs or rents."""

from typing import Annotated

from pydantic import AfterValidator, HttpUrl, SecretStr

from indwell.documents import Section, fits_header


def _sendable(key: SecretStr) -> SecretStr:
    if not fits_header(key.get_secret_value()):
        raise ValueError("it holds a character that no key has; copy it again")
    return key


class ServerSettings(Section):
    url: HttpUrl | None = None
    model: str | None = None
    api_key: Annotated[SecretStr, AfterValidator(_sendable)] | None = None
