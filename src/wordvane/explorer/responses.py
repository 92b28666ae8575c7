"""HTTP responses: JSON, downloads, errors and the page's files."""

import json
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from wordvane.exceptions import Option, UnknownWordError, WordvaneError
from wordvane.explorer.jobs import ExplorerStoppedError, JobCancelledError
from wordvane.explorer.protocol import Download, JsonObject

_PACKAGE_DIRECTORY = Path(__file__).parent.parent
# On Windows, `mimetypes` reads the registry, which may map .js to text/plain.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".csv": "text/csv",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_RESPONSE_HEADERS = {
    # The next run may serve another model on the same port.
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    # The URL holds the secret.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# A download has no JSON body for its warnings.
_WARNINGS_HEADER = "Wordvane-Warnings"
_CONTROL_LABELS = {
    "bins": "Period",
    "cluster": "Count as one source",
    "controls": "Hold fixed",
    "group": "A line for each",
}


def create_static_routes() -> list[Route]:
    """Create one route per file of the page, so that no request is resolved to a file path."""
    page_directory = _PACKAGE_DIRECTORY / "explorer" / "page"
    paths = {
        path.relative_to(page_directory).as_posix(): path for path in page_directory.rglob("*")
    }
    paths["map/placement.js"] = _PACKAGE_DIRECTORY / "plotting" / "web" / "placement.js"
    routes = []
    for name, path in paths.items():
        if media_type := _MEDIA_TYPES.get(path.suffix):
            response = Response(path.read_bytes(), headers=_RESPONSE_HEADERS, media_type=media_type)
            routes.append(Route("/" + name.removesuffix("index.html"), response))
    return routes


def create_result_response(result: JsonObject | Download, warnings: Sequence[str]) -> Response:
    """Encode a handler's result, with the `warnings` that it raised."""
    if isinstance(result, Download):
        headers = {
            "Content-Disposition": f'attachment; filename="{result.file_name}"',
            _WARNINGS_HEADER: json.dumps(list(dict.fromkeys(warnings))),
        }
        media_type = _MEDIA_TYPES.get(Path(result.file_name).suffix, "application/octet-stream")
        return Response(result.content, headers=_RESPONSE_HEADERS | headers, media_type=media_type)
    if warnings:
        stored_warnings = result.get("warnings", [])
        assert isinstance(stored_warnings, list)
        result = result | {"warnings": list(dict.fromkeys([*stored_warnings, *warnings]))}
    return create_json_response(result)


def create_json_response(content: JsonObject, status: int = HTTPStatus.OK) -> Response:
    """Encode `content` as ASCII JSON."""
    # Starlette's JSONResponse writes UTF-8, which cannot encode the lone surrogates that stand for
    # a word's undecodable bytes. ASCII escapes can.
    text = json.dumps(content, allow_nan=False, separators=(",", ":"))
    return Response(
        text, status_code=int(status), headers=_RESPONSE_HEADERS, media_type="application/json"
    )


async def create_error_response(request: Request, error: Exception) -> Response:
    """Encode an `HTTPException` or a `WordvaneError`."""
    content: JsonObject = {"error": str(error)}
    status: int = HTTPStatus.BAD_REQUEST
    if isinstance(error, HTTPException):
        path = request.scope["path"].removeprefix(request.scope["root_path"])
        content["error"] = f"{request.method} {path}: {error.detail}"
        status = error.status_code
    elif isinstance(error, UnknownWordError):
        content |= {"word": error.word, "suggestions": error.suggestions}
        status = HTTPStatus.NOT_FOUND
    elif isinstance(error, JobCancelledError):
        content["cancelled"] = True
        status = HTTPStatus.CONFLICT
    elif isinstance(error, ExplorerStoppedError):
        status = HTTPStatus.SERVICE_UNAVAILABLE
    elif isinstance(error, WordvaneError):
        content["page_error"] = error.render_message(_format_control)
    return create_json_response(content, status)


def _format_control(option: Option) -> str:
    """Name an option as the page labels its control."""
    if option.name not in _CONTROL_LABELS:
        return str(option)
    value = "each document alone" if option.value is False else option.value
    label = _CONTROL_LABELS[option.name]
    return f"“{label}”" if value is None else f"“{label}: {value}”"
