"""Options that several commands share."""

from typing import Annotated

from typer import Option

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Tier = Annotated[str | None, Option(help="auto, tiny, small, standard or large.")]
Profile = Annotated[str | None, Option("--profile", envvar="INDWELL_PROFILE", help="Whose data to use.")]
Pack = Annotated[str | None, Option(help="The character's folder name.")]
LlmUrl = Annotated[str | None, Option(help="An OpenAI-compatible server to use in place of the embedded model.")]
LlmModel = Annotated[str | None, Option(help="The model to ask that server for.")]
