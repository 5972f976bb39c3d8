"""Errors as HTTP answers, in the shape that OpenAI clients read."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from indwell.documents import explain
from indwell.errors import BadInput, IndwellError

_STATUSES = {
    "guest_mode": 403,
    "owner_only": 403,
    "not_found": 404,
    "conflict": 409,
    "body_exists": 409,
    "too_many": 429,
    "disk_full": 507,
}


def describe(error: IndwellError) -> dict[str, str]:
    kind = "invalid_request_error" if isinstance(error, BadInput) else "server_error"
    message = str(error).encode(errors="replace").decode()  # It may quote half a character.
    return {"type": kind, "code": error.code, "message": message}


def problem(error: IndwellError, status: int | None = None) -> JSONResponse:
    status = status or _STATUSES.get(error.code) or (400 if isinstance(error, BadInput) else 503)
    return JSONResponse({"error": describe(error)}, status)


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(IndwellError)
    async def ours(request: Request, error: IndwellError) -> JSONResponse:
        return problem(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        unread = first["type"] == "json_invalid" or (
            tuple(first["loc"]) == ("body",) and first["type"] != "value_error"
        )
        fault = "The body must be a JSON object, sent as Content-Type: application/json." if unread else explain(first)
        return problem(BadInput(f"The request is not valid. {fault}"), 422)

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        return problem(BadInput(error.detail, code=f"http_{error.status_code}"), error.status_code)
