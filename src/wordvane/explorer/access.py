"""Access control: the secret in the explorer's URL, which other users of the machine lack."""

import os
import re
import secrets
import tempfile
from http import HTTPStatus
from pathlib import Path

import platformdirs
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from wordvane.utils.progress import warn

_SECRET_BYTES = 16
_SECRET_PATTERN = re.compile(f"[0-9a-f]{{{2 * _SECRET_BYTES}}}")
_GROUP_AND_OTHER_PERMISSIONS = 0o077
_FORBIDDEN_MESSAGE = "Open the full address that `wordvane explore` printed, including its secret."


class SecretPathMiddleware:
    """Serve `app` under the path `/<secret>/`, and reject every other request.

    Attributes:
        launch_token: A path that redirects to the secret one, only once. A browser is started with
            it, because other users can read the command line of a process.
    """

    def __init__(self, app: ASGIApp, secret: str) -> None:
        self.launch_token = secrets.token_hex(_SECRET_BYTES)
        self._app = app
        self._secret = secret
        self._is_launch_token_used = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one ASGI request."""
        segment, slash, _ = scope["path"].removeprefix("/").partition("/")
        has_secret = _is_same_token(segment, self._secret)
        if has_secret and slash:
            await self._app({**scope, "root_path": f"/{segment}"}, receive, send)
            return
        response: Response
        if has_secret or self._redeem_launch_token(segment):
            response = RedirectResponse(f"/{self._secret}/")
        else:
            response = PlainTextResponse(_FORBIDDEN_MESSAGE, HTTPStatus.FORBIDDEN)
        await response(scope, receive, send)

    def _redeem_launch_token(self, token: str) -> bool:
        if self._is_launch_token_used or not _is_same_token(token, self.launch_token):
            return False
        self._is_launch_token_used = True
        return True


def get_secret_path() -> Path:
    """Return the path of the file that keeps the secret between runs."""
    return platformdirs.user_state_path("wordvane", appauthor=False) / "explorer-secret"


def load_secret() -> str:
    """Return the user's secret. It is replaced if it is missing, malformed or was not private."""
    path = get_secret_path()
    if secret := _read_private_secret(path):
        return secret
    secret = secrets.token_hex(_SECRET_BYTES)
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        # Unlike `atomic_write`, this creates the file with permissions for its owner only.
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(secret.encode())
        os.replace(file.name, path)
    except OSError as error:
        warn(f"cannot write {path}, so bookmarks will not survive a restart: {error.strerror}")
    return secret


def _read_private_secret(path: Path) -> str | None:
    try:
        status, text = path.stat(), path.read_text("ascii", "replace").strip()
    except OSError:
        return None
    # On Windows, the access control list of the user's profile protects the file.
    is_private = os.name == "nt" or (
        status.st_uid == os.getuid() and not status.st_mode & _GROUP_AND_OTHER_PERMISSIONS
    )
    return text if is_private and _SECRET_PATTERN.fullmatch(text) else None


def _is_same_token(actual: str, expected: str) -> bool:
    return secrets.compare_digest(actual.encode(errors="replace"), expected.encode())
