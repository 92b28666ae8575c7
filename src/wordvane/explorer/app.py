"""The ASGI application: the routes of the JSON API, and the checks of each request."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Literal

from anyio import CapacityLimiter
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

import wordvane
from wordvane.exceptions import SettingError, WordvaneError
from wordvane.explorer.jobs import ExplorerStoppedError, JobKey, JobRegistry
from wordvane.explorer.protocol import Download, JsonObject, call_with_arguments
from wordvane.explorer.responses import (
    create_error_response,
    create_json_response,
    create_result_response,
    create_static_routes,
)
from wordvane.explorer.workspace import Workspace
from wordvane.utils.progress import collect_warnings

if TYPE_CHECKING:
    from wordvane.explorer.upload_api import UploadApi

_Method = Literal["GET", "POST"]
_Handler = Callable[..., JsonObject | Download]

# Rejecting other Host headers prevents DNS rebinding attacks.
_ALLOWED_HOSTS = ("127.0.0.1", "localhost")
# One search uses every core and a second fills its idle time. More would raise the tail latency.
_MAX_CONCURRENT_SEARCHES = 2
_MAX_CONCURRENT_JOBS = 4
_MAX_INTEGER_DIGITS = 19
_MAX_OPTIONS_BYTES = 1 << 20
# The page echoes this header, so that the server can reject a page that shows other data.
_RUN_ID_HEADER = "Wordvane-Run"
# The page names each request, so that it can poll and cancel only its own.
_REQUEST_ID_HEADER = "Wordvane-Request"


class ExplorerApp:
    """The ASGI application.

    Args:
        workspace: The data to serve, or None until the page opens a file.
        upload_api: The handlers with which the page opens a file, if it may.
    """

    def __init__(self, workspace: Workspace | None, upload_api: UploadApi | None) -> None:
        self.jobs = JobRegistry[Response]()
        self._upload_api = upload_api
        # Each class of request has its own thread limit, so that long jobs cannot block the others.
        self._search_limiter = CapacityLimiter(_MAX_CONCURRENT_SEARCHES)
        self._map_limiter = CapacityLimiter(_MAX_CONCURRENT_JOBS)
        self._analysis_limiter = CapacityLimiter(_MAX_CONCURRENT_JOBS)
        self._static_routes = create_static_routes()
        self._set_workspace(workspace)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one ASGI request."""
        # This precedes routing, because an earlier run may have had other endpoints.
        if (Request(scope).headers.get(_RUN_ID_HEADER) or self._run_id) != self._run_id:
            content: JsonObject = {"error": "the explorer has been restarted; reload the page"}
            await create_json_response(content, HTTPStatus.PRECONDITION_FAILED)(
                scope, receive, send
            )
        else:
            await self._router(scope, receive, send)

    def start_warm_up(self) -> None:
        """Start the `info` job, which trains the model if there is none. The page joins it."""
        compute = partial(_call_handler, self._get_info, {})
        self.jobs.submit_job(JobKey("info", (self._run_id, "", b"")), compute, self._map_limiter)

    def _set_workspace(self, workspace: Workspace | None) -> None:
        self._workspace = workspace
        self._run_id = secrets.token_hex(8)
        routes = [
            self._create_job_route("GET", "info", self._get_info, self._map_limiter),
            self._create_control_route("GET", "progress", self.jobs.get_progress),
            self._create_control_route("POST", "cancel", self.jobs.cancel_jobs),
        ]
        if workspace is not None:
            routes += self._create_workspace_routes(workspace)
        if self._upload_api is not None:
            routes += self._create_upload_routes(self._upload_api)
        self._router = Starlette(
            routes=routes + self._static_routes,
            middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=_ALLOWED_HOSTS)],
            exception_handlers=dict.fromkeys((HTTPException, WordvaneError), create_error_response),
        )

    def _get_info(self) -> JsonObject:
        info: JsonObject = {"version": wordvane.__version__, "models": []}
        if self._workspace is not None:
            info |= self._workspace.model_api.get_info()
        if self._upload_api is not None:
            info["max_upload_bytes"] = self._upload_api.max_bytes
        return info

    def _create_workspace_routes(self, workspace: Workspace) -> list[Route]:
        create_route = partial(
            self._create_job_route, max_bytes=workspace.session.compute_max_request_bytes()
        )
        model_api, text_api, analysis_api = (
            workspace.model_api,
            workspace.text_api,
            workspace.analysis_api,
        )
        routes = [
            create_route("GET", "complete", model_api.get_completions, self._search_limiter),
            create_route("GET", "neighbors", model_api.get_neighbors, self._search_limiter),
            create_route("GET", "shifts", model_api.get_shifts, self._map_limiter),
            create_route("POST", "map", model_api.get_map, self._map_limiter),
            create_route("POST", "clusters", model_api.get_clusters, self._map_limiter),
            create_route("POST", "export", model_api.export_selection, self._map_limiter),
        ]
        if text_api is None or analysis_api is None:
            return routes
        return [
            *routes,
            create_route("POST", "sentences", text_api.get_sentences, self._map_limiter),
            create_route("POST", "document", text_api.get_document, self._map_limiter),
            create_route("POST", "documents", text_api.find_documents, self._map_limiter),
            *(
                create_route("POST", name, handler, self._analysis_limiter)
                for name, handler in analysis_api.list_handlers().items()
            ),
        ]

    def _create_upload_routes(self, upload_api: UploadApi) -> list[Route]:
        async def upload_file(request: Request) -> Response:
            _check_content_type(request, "application/octet-stream")
            name, content = request.query_params.get("name", ""), await request.body()
            return create_json_response(upload_api.store_file(name, content))

        def open_file(
            upload: object, column: object = None, sheet: object = None, field_types: object = None
        ) -> JsonObject:
            self._set_workspace(upload_api.open_file(upload, column, sheet, field_types))
            return {}

        return [
            self._create_route("POST", "upload", upload_file, upload_api.max_bytes),
            self._create_job_route("POST", "preview", upload_api.preview_file, self._map_limiter),
            self._create_job_route("POST", "open", open_file, self._map_limiter),
        ]

    def _create_job_route(
        self,
        method: _Method,
        name: str,
        handler: _Handler,
        limiter: CapacityLimiter,
        max_bytes: int = _MAX_OPTIONS_BYTES,
    ) -> Route:
        """Create a route whose handler runs in a thread, as a cancelable job."""

        async def run_job(request: Request) -> Response:
            compute = partial(_call_handler, handler, await _read_arguments(request))
            identity: Hashable = self._run_id, request.url.query, await request.body()
            job = self.jobs.submit_job(JobKey(name, identity), compute, limiter)
            request_id = request.headers.get(_REQUEST_ID_HEADER) or secrets.token_hex(8)
            return await self.jobs.wait_for_job(job, request_id, request.is_disconnected)

        return self._create_route(method, name, run_job, max_bytes)

    def _create_control_route(self, method: _Method, name: str, handler: _Handler) -> Route:
        """Create a route whose handler runs in the event loop, so that no job can delay it."""

        async def run_handler(request: Request) -> Response:
            return _call_handler(handler, await _read_arguments(request))

        return self._create_route(method, name, run_handler, _MAX_OPTIONS_BYTES)

    def _create_route(
        self,
        method: _Method,
        name: str,
        respond: Callable[[Request], Awaitable[Response]],
        max_bytes: int,
    ) -> Route:
        run_id = self._run_id

        async def handle_request(request: Request) -> Response:
            try:
                response = await respond(request)
            except asyncio.CancelledError, ClientDisconnect:
                raise ExplorerStoppedError from None
            response.headers[_RUN_ID_HEADER] = run_id
            return response

        return Route(f"/api/{name}", handle_request, methods=[method], max_body_size=max_bytes)


def _call_handler(handler: _Handler, arguments: object) -> Response:
    with collect_warnings() as warnings:
        result = call_with_arguments(handler, arguments)
    return create_result_response(result, warnings)


async def _read_arguments(request: Request) -> object:
    if request.method != "POST":
        return _parse_query(request)
    _check_content_type(request, "application/json")
    try:
        return await request.json()
    except (ValueError, RecursionError) as error:
        raise SettingError(f"the request body is not valid JSON: {error}") from None


def _parse_query(request: Request) -> JsonObject:
    """Return the query parameters, with digits as integers except in the search text `q`."""
    arguments: JsonObject = {}
    for name, text in request.query_params.items():
        is_integer = name != "q" and text.isdecimal() and len(text) <= _MAX_INTEGER_DIGITS
        arguments[name] = int(text) if is_integer else text
    return arguments


def _check_content_type(request: Request, expected: str) -> None:
    # Browsers allow cross-origin posts only of forms and plain text, so this check prevents CSRF.
    content_type = request.headers.get("content-type", "").partition(";")[0].lower()
    if content_type != expected:
        message = f"Content-Type must be {expected}, not {content_type!r}"
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, message)
