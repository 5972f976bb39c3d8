"""Commands reach the companion through its API, whether a server runs it or they do."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any

import httpx

from indwell.cli.terminal import run
from indwell.errors import BadInput, IndwellError, Unavailable
from indwell.home import Home

if TYPE_CHECKING:
    from indwell.app.companion import Role

TIMEOUT_S = 600
LOADING_POLL_S = 0.25


async def _raise_problem(response: httpx.Response) -> None:
    if response.is_error:
        await response.aread()
        problem = response.json()["error"] if "json" in response.headers.get("content-type", "") else {}
        message = problem.get("message", f"The server answered HTTP {response.status_code}. See its terminal.")
        if response.status_code == httpx.codes.UNAUTHORIZED:
            message = "The running server has another token. Set INDWELL_TOKEN as it was set for the server."
        raise IndwellError(message, code=problem.get("code"))


@asynccontextmanager
async def client_for(url: str, token: str) -> AsyncIterator[httpx.AsyncClient]:
    """Answers that are errors raise `IndwellError`."""
    try:
        async with httpx.AsyncClient(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            event_hooks={"response": [_raise_problem]},
            timeout=TIMEOUT_S,
            trust_env=False,
            verify=False,  # Plain HTTP on this machine: loading certificates would only cost time.
        ) as client:
            yield client
    except httpx.TransportError as error:
        raise Unavailable(f"The server at {url} stopped answering. Start it again with `indwell`.") from error


def token_of(home: Home, profile: str | None) -> str:
    if not profile:
        return home.token()
    from indwell.profiles import Profiles

    return Profiles(home).get(profile).token(home.token())


@asynccontextmanager
async def connect(
    roles: Collection["Role"], profile: str | None = None, **options: Any
) -> AsyncIterator[httpx.AsyncClient]:
    """The running server or, without one, a companion of this command's own that has only the `roles` loaded."""
    home = Home()
    async with AsyncExitStack() as stack:
        if url := home.server_url():
            client = await stack.enter_async_context(client_for(url, token_of(home, profile)))
            if roles:  # A stop must not wait for a model.
                await _await_loading(client)
            await _check_options(client, options)
        else:
            from indwell.cli.running import running
            from indwell.settings import load_settings

            own = await stack.enter_async_context(
                running(load_settings(home.config, profile=profile, **options), home, roles, public=False)
            )
            client = await stack.enter_async_context(client_for(own.url, own.token))
        yield client


def call(profile: str | None, method: str, path: str, roles: Collection["Role"], **request: Any) -> httpx.Response:
    """A command that is one request."""

    async def ask() -> httpx.Response:
        async with connect(roles, profile) as client:
            return await client.request(method, path, **request)

    return run(ask())


async def _await_loading(client: httpx.AsyncClient) -> None:
    while (await client.get("/api/status")).json()["loading"]:
        await asyncio.sleep(LOADING_POLL_S)


async def _check_options(client: httpx.AsyncClient, options: dict[str, Any]) -> None:
    """A running server keeps its own settings, and answering as someone else would be a surprise."""
    given = {key: value for key, value in options.items() if value}
    if given:
        status = (await client.get("/api/status")).json()
        if differing := [key for key, value in given.items() if str(status.get(key)).lower() != value.lower()]:
            flag = "--" + differing[0].replace("_", "-")
            raise BadInput(f"A server is running with its own settings. Stop it, or leave out {flag}.")
