"""Cameras and the vision model."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from indwell.settings.servers import ServerSettings


class SeeingSettings(ServerSettings):
    """With a `url`, stills go to an OpenAI-compatible server in place of the embedded vision model."""

    webcam: Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)] = ""
    """Its number or its path. Empty for none."""
    body: str | None = None
    """The body that the webcam is mounted on."""
    timeout_s: float = Field(default=120, gt=0, allow_inf_nan=False)
    """The longest wait for any one step of an answer."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.body and not self.webcam:
            raise ValueError("body says where the webcam is mounted; set webcam too, such as webcam = 0")
        if (self.model or self.api_key) and not self.url:
            raise ValueError("model and api_key belong to another server; set url too")
        return self
