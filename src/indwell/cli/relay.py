"""`indwell relay`."""

from typing import Annotated

from typer import Argument, Option

from indwell.relay.orders import ABOUT, HELP, Orders


def relay(
    url: Annotated[str, Argument(help=HELP["url"])],
    token_file: Annotated[str, Option(help=HELP["token_file"])] = "",
    body: Annotated[str, Option(help=HELP["body"])] = "",
    microphone: Annotated[str, Option(help=HELP["microphone"])] = "",
    speaker: Annotated[str, Option(help=HELP["speaker"])] = "",
    camera: Annotated[str, Option(help=HELP["camera"])] = "",
    camera_name: Annotated[str, Option(help=HELP["camera_name"])] = Orders.camera_name,
    far_field: Annotated[bool, Option(help=HELP["far_field"])] = False,
    echo_cancellation: Annotated[bool | None, Option(help=HELP["echo_cancellation"])] = None,
    as_json: Annotated[bool, Option("--json", help=HELP["json"])] = False,
) -> None:
    from indwell.relay.running import run_relay

    run_relay(
        Orders(url, token_file, body, microphone, speaker, camera, camera_name, far_field, echo_cancellation, as_json)
    )


relay.__doc__ = ABOUT
