"""The public interface for starting and stopping the explorer."""

import os
import socket
import sys
import threading
import webbrowser
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Unpack

from wordvane.exceptions import Option, ResourceError, SettingError
from wordvane.options.corpus import CorpusSource, ReadCorpusOptions, ResourceOptions
from wordvane.options.schema import select_options
from wordvane.utils.types import PathLike
from wordvane.utils.validation import check_integer, import_extra
from wordvane.vectors.vectors import Vectors

if TYPE_CHECKING:
    from wordvane.explorer.app import ExplorerApp

# An alias is evaluated lazily, so inspecting `Explorer` does not require the optional Starlette.
type _App = ExplorerApp

# A fixed port keeps bookmarked views valid across runs.
DEFAULT_PORT = 8765
_MAX_PORT = 65535
_LOOPBACK_ADDRESS = "127.0.0.1"
_JOIN_TIMEOUT_SECONDS = 0.2


class Explorer(AbstractContextManager["Explorer"]):
    """A running explorer server, as returned by `explore`.

    Stop it with `close`, or use it as a context manager.

    Attributes:
        url: The address of the explorer's page. Its path is the secret that grants access.
    """

    def __init__(self, app: _App, listener: socket.socket, *, browser: bool) -> None:
        import asyncio

        import uvicorn

        from wordvane.explorer.access import SecretPathMiddleware, load_secret

        origin, secret = f"http://{_LOOPBACK_ADDRESS}:{listener.getsockname()[1]}", load_secret()
        self.url = f"{origin}/{secret}/"
        guarded_app = SecretPathMiddleware(app, secret)
        config = uvicorn.Config(
            guarded_app,
            # h11 limits the size of the request line and headers.
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
        )
        self._jobs = app.jobs
        self._server = uvicorn.Server(config)

        async def serve() -> None:
            app.start_warm_up()
            await self._server.serve([listener])

        self._thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
        self._thread.start()
        if browser:
            # With some browsers, `webbrowser.open` blocks until they are closed.
            launch_url = f"{origin}/{guarded_app.launch_token}"
            threading.Thread(target=webbrowser.open, args=(launch_url,), daemon=True).start()

    def wait(self) -> None:
        """Block until Ctrl-C stops the server, or until another thread calls `close`."""
        try:
            while self._thread.is_alive():
                # On Windows, Ctrl-C cannot interrupt a join that has no timeout.
                self._thread.join(_JOIN_TIMEOUT_SECONDS)
        except KeyboardInterrupt:
            self.close()

    def close(self) -> None:
        """Stop the server and release its port, without waiting for a map that is in progress."""
        self._jobs.stop()
        self._server.should_exit = self._server.force_exit = True
        self._thread.join()

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Explorer at {self.url}>" if self._thread.is_alive() else "<Explorer, closed>"


def explore(
    model: Vectors | PathLike | None = None,
    other: Vectors | PathLike | None = None,
    *,
    corpus: CorpusSource | None = None,
    port: int | None = None,
    browser: bool = True,
    block: bool | None = None,
    **options: Unpack[ReadCorpusOptions],
) -> Explorer:
    """Serve an interactive map of word embeddings on localhost, and open it in the browser.

    The server listens on the loopback interface, and requires the secret in `Explorer.url`, so
    only this user of this machine can connect to it.

    Args:
        model: A `Vectors`, or anything that `load` accepts. If it is omitted, a model is trained
            on `corpus` while the page shows the progress. Without either, the page offers to open
            a file.
        other: A second model. The page then lists the nearest neighbors in both.
        corpus: A `Corpus`, or a source for `read_corpus`. The page then also shows each word's
            sentences and senses, compares groups of documents, and maps the documents.
        port: The TCP port, or 0 for any free port. The default is 8765, or any free port if that
            is in use.
        browser: Whether to open the page in the default browser.
        block: Whether to print the address and serve until Ctrl-C, instead of returning at once
            and serving in the background. By default a script blocks, and a notebook or an
            interactive prompt does not.
        **options: The options of `read_corpus`, which apply to `corpus`.

    Returns:
        The explorer: running, or already closed if the call blocked.

    Raises:
        SettingError: If `other` is given without `model`, an option of the text is given without
            `corpus`, or an argument is out of range.
        FileError: If a model or the corpus cannot be read.
        ResourceError: If `port` cannot be bound.
        MissingExtraError: If the `explorer` extra is not installed.
    """
    if model is None and other is not None:
        raise SettingError("other requires model, but model=None")
    opens_file = model is None and corpus is None
    resources = select_options(ResourceOptions, options) if opens_file else {}
    if corpus is None and (names := [name for name in options if name not in resources]):
        raise SettingError(Option(names[0]), " requires ", Option("corpus"))
    for module in ("starlette", "uvicorn", "platformdirs"):
        import_extra(module, "explorer")
    from wordvane.explorer.app import ExplorerApp
    from wordvane.explorer.workspace import load_workspace

    # Bind first, so that a port conflict is reported before a long load.
    listener = _bind_listener(port)
    try:
        if opens_file:
            from wordvane.explorer.upload_api import UploadApi

            app = ExplorerApp(None, UploadApi(options))
        else:
            model_sources = [source for source in (model, other) if source is not None]
            workspace = load_workspace(model_sources, corpus, options)
            if model_sources:
                threading.Thread(target=workspace.model_api.warm_up, daemon=True).start()
            app = ExplorerApp(workspace, None)
        explorer = Explorer(app, listener, browser=browser)
    except BaseException:
        listener.close()
        raise
    if block is None:
        is_interactive = hasattr(sys, "ps1") or "ipykernel" in sys.modules
        block = not is_interactive
    if block:
        print(f"The explorer is at {explorer.url} (Ctrl-C stops it)", flush=True)
        explorer.wait()
    return explorer


def _bind_listener(port: int | None) -> socket.socket:
    if port is not None:
        check_integer("port", port, 0, _MAX_PORT)
    try:
        listener = socket.create_server((_LOOPBACK_ADDRESS, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _bind_listener(0)
        reason = os.strerror(error.errno) if error.errno else error
        raise ResourceError("cannot listen on ", Option("port", port), f": {reason}") from error
    # Connections inherit this option. Without it, Nagle's algorithm delays each body by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
