"""Put the routes, the guards and the error messages together."""

from http import HTTPStatus
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from registry_lakehouse.errors import LakehouseError, NotFoundError, UnavailableError
from registry_lakehouse.lake.locks import LockError
from registry_lakehouse.server import companies, limits, lists, pages, reconcile
from registry_lakehouse.server.access import AccessControl, is_reconciliation
from registry_lakehouse.server.indexer import Indexer
from registry_lakehouse.server.live_lake import LiveLake
from registry_lakehouse.settings import Settings

_STATUSES = {
    NotFoundError: HTTPStatus.NOT_FOUND,
    LockError: HTTPStatus.SERVICE_UNAVAILABLE,
    UnavailableError: HTTPStatus.SERVICE_UNAVAILABLE,
}
_TOO_LARGE = JSONResponse(
    {"error": f"A request may have {limits.UPLOAD_BYTES:,} bytes. Split the list, or use `check`."},
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
)


class Refusal(BaseModel):
    error: str


def lookup_app(settings: Settings, token: str | None, indexer: Indexer | None = None) -> ASGIApp:
    app = FastAPI(
        title="Registry Lakehouse",
        description="With a token, send it as `Authorization: Bearer TOKEN`.",
        responses={"4XX": {"model": Refusal, "description": "A refusal"}},
        version=version("registry-lakehouse"),
        # Those pages would load scripts from another host.
        docs_url=None,
        redoc_url=None,
        # What people look up must not follow an OpenTelemetry setting that was meant for others.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.lake = LiveLake(settings, indexer)
    for routes in (companies, lists, reconcile, pages):
        app.include_router(routes.router)
    for kind in (LakehouseError, HTTPException, RequestValidationError, ValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    guarded = AccessControl(RequestBodyLimitMiddleware(app, limits.UPLOAD_BYTES), token)
    shared = CORSMiddleware(guarded, ["*"], ["GET", "POST"], ["Authorization"])

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_uncached(message: Message) -> None:
            # A browser's copy would outlive an erasure.
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).setdefault("Cache-Control", "no-store")
            await send(message)

        handler: ASGIApp = shared if is_reconciliation(scope["path"]) else guarded
        # The middleware's own refusal names no limit.
        if int(Headers(scope=scope).get("content-length", 0)) > limits.UPLOAD_BYTES:
            handler = _TOO_LARGE
        await handler(scope, receive, send_uncached)

    return serve


def _explain(_: Request, error: Exception) -> Response:
    status: int
    if isinstance(error, LakehouseError):
        status, message = _STATUSES.get(type(error), HTTPStatus.BAD_REQUEST), str(error)
    elif isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        place = ".".join(str(part) for part in first["loc"] if part not in ("query", "path"))
        status, message = HTTPStatus.BAD_REQUEST, f"{place or 'The request'}: {first['msg']}."
    else:
        status, message = HTTPStatus.INTERNAL_SERVER_ERROR, "A fault. The server's log has more."
    return JSONResponse({"error": message}, status)
