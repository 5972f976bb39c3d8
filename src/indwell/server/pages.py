"""The pages, and signing in to them."""

import mimetypes
from pathlib import Path

from fastapi import APIRouter, Request
from pydantic import BaseModel
from starlette.responses import FileResponse, RedirectResponse, Response

from indwell.errors import BadInput
from indwell.server.guard import Keys
from indwell.server.problems import problem

STATIC = Path(__file__).with_name("static")
# Windows takes this from its registry, where it is often wrong, and browsers then refuse the modules.
mimetypes.add_type("text/javascript", ".js")


class Credentials(BaseModel):
    token: str


def routes(keys: Keys) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/")
    async def talk_page() -> Response:
        return FileResponse(STATIC / "index.html")

    @router.get("/signin")
    async def signin_page(request: Request, ticket: str = "") -> Response:
        if keys.redeem(ticket) or keys.admits(request):
            return keys.sign_in(RedirectResponse("/", 303))
        return FileResponse(STATIC / "signin.html")

    @router.post("/signin")
    async def sign_in(credentials: Credentials) -> Response:
        if keys.is_token(credentials.token):
            return keys.sign_in(Response(status_code=204))
        return problem(BadInput("That is not the token. `indwell token` prints it.", code="invalid_api_key"), 401)

    @router.post("/api/signin-links")
    async def signin_link() -> dict[str, str]:
        return {"path": keys.signin_path()}

    return router
