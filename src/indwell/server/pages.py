"""The pages, and signing in to them."""

import mimetypes
from pathlib import Path

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.responses import FileResponse, RedirectResponse, Response

from indwell.errors import BadInput
from indwell.server.face_keys import FACE_PAGE
from indwell.server.keys import Keys
from indwell.server.problems import problem

STATIC = Path(__file__).with_name("static")
PAGES = {
    "/": "index.html",
    "/characters": "characters.html",
    "/memory": "memory.html",
    "/household": "household.html",
    "/bodies": "bodies.html",
}
# Windows takes this from its registry, where it is often wrong, and browsers then refuse the modules.
mimetypes.add_type("text/javascript", ".js")


class Credentials(BaseModel):
    token: str


def routes(keys: Keys) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    async def page(request: Request) -> Response:
        return FileResponse(STATIC / PAGES[request.scope["path"]])

    for path in PAGES:
        router.add_api_route(path, page)

    @router.get("/signin")
    async def signin_page(request: Request, ticket: str = "", overlay: bool = False) -> Response:
        if credential := keys.redeem(ticket) or request.scope["credential"]:
            return keys.sign_in(credential, RedirectResponse(f"{FACE_PAGE}?talk" if overlay else "/", 303))
        return FileResponse(STATIC / "signin.html")

    @router.post("/signin")
    async def sign_in(credentials: Credentials) -> Response:
        if credential := keys.credential_for(credentials.token):
            return keys.sign_in(credential, Response(status_code=204))
        return problem(BadInput("That is not the token. `indwell token` prints it.", code="invalid_api_key"), 401)

    @router.post("/api/signin-links")
    async def signin_link(request: Request) -> dict[str, str]:
        return {"path": keys.signin_path(request.scope["credential"])}

    return router
