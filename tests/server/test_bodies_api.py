"""The routes in this process, with no model loaded."""

import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import httpx
import pytest
from fastapi import FastAPI
from support.bodies import PERSON, Puppet, ended

from indwell.app.companion import Companion
from indwell.bodies.actions import Step
from indwell.bodies.service import KINDS
from indwell.home import Home
from indwell.server import bodies_api, work_api
from indwell.server.problems import explain_errors
from indwell.settings import load_settings

REX = {"kind": "ainekio", "id": "rex"}


@asynccontextmanager
async def served(folder):
    """Gives a way to make the owner's requests, and the wardrobe."""
    app, home = FastAPI(), Home(folder)

    async def as_owner(scope, receive, send):
        await app({**scope, "credential": SimpleNamespace(profile=None)}, receive, send)

    async def api(method, path, fields=None):
        async with httpx.AsyncClient(transport=httpx.ASGITransport(as_owner), base_url="http://home/api/") as client:
            return await client.request(
                method, path, content=json.dumps(fields), headers={"Content-Type": "application/json"}
            )

    with home.owned():
        companion = app.state.companion = Companion(load_settings(home.config, robot_port=0), home)
        explain_errors(app)
        for routes in (bodies_api.driving_routes, bodies_api.keeping_routes, work_api.routes):
            app.include_router(routes(companion))
        await companion.wardrobe.start(serving=True)
        try:
            yield api, companion.wardrobe
        finally:
            await companion.wardrobe.aclose()


@pytest.mark.parametrize("word", ["", "\ud800"])
async def test_an_empty_or_broken_word_is_refused(tmp_path, word):
    async with served(tmp_path) as (api, _):
        await api("POST", "bodies", REX)
        for request in [
            ("POST", "bodies", {"kind": word, "id": "bo"}),
            ("POST", "bodies", REX | {"id": "bo", "profile": word}),
            ("PATCH", "bodies/rex", {"profile": word}),
            ("POST", "bodies/rex/actions", {"name": word}),
        ]:
            assert (await api(*request)).status_code == 422, request


async def test_a_damaged_store_is_named_to_whoever_asks_for_a_move(tmp_path):
    async with served(tmp_path) as (api, _):
        await api("POST", "bodies", REX)
    for path in tmp_path.glob("work.db*"):
        path.write_bytes(b"junk" * 999)
    async with served(tmp_path) as (api, _):
        assert "work.db is damaged" in (await api("POST", "bodies/rex/actions", {"name": "sit"})).text


async def test_the_work_of_one_body_is_listed(tmp_path, monkeypatch):
    monkeypatch.setitem(KINDS, "puppet", Puppet)
    async with served(tmp_path) as (api, wardrobe):
        for name in ("rex", "bo"):
            await api("POST", "bodies", {"kind": "puppet", "id": name})
            await ended(await wardrobe.mover.ask(wardrobe.bodies.get(name), [Step("sit")] * 2, PERSON, name))
        for query, ids in [("", ["bo.2", "bo.1"]), ("&body=rex", ["rex.2", "rex.1"]), ("&body=nobody", [])]:
            assert [each["id"] for each in (await api("GET", f"work?limit=2{query}")).json()] == ids
