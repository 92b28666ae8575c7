"""Browser automation: Chromium through Playwright, and the system's Firefox through BiDi."""

import base64
import json
import subprocess
from abc import ABC, abstractmethod
from contextlib import contextmanager
from urllib.parse import parse_qs, urlencode, urlsplit

from tests.explorer.servers import TIMEOUT_SECONDS, wait_until

WEBDRIVER_KEY_CODES = {"Tab": "\ue004", "Enter": "\ue007", "Home": "\ue011", "ArrowDown": "\ue015"}
# Records errors, downloads, the clipboard and the text on canvases, which have no elements.
INSTRUMENTATION_SCRIPT = """() => {
  window.pageErrors = [];
  addEventListener("error", ({ message }) => pageErrors.push(message));
  addEventListener("unhandledrejection", ({ reason }) => pageErrors.push(`${reason}`));
  const { reset, fillText } = CanvasRenderingContext2D.prototype;
  Object.assign(CanvasRenderingContext2D.prototype, {
    reset() { window.frameTexts = []; reset.call(this); },
    fillText(text, x, y) {
      const scale = Math.hypot(this.getTransform().a, this.getTransform().b);
      const size = scale * this.font.match(/([\\d.]+)px/)[1];
      window.frameTexts?.push({ text, size });
      window.fontSizesByText ??= new Map();
      fontSizesByText.set(text, Math.max(size, fontSizesByText.get(text) ?? 0));
      fillText.call(this, text, x, y);
    },
  });
  const writeText = async (text) => (window.copiedText = text);
  Object.defineProperty(navigator, "clipboard", { value: { writeText } });
  const { createObjectURL } = URL;
  URL.createObjectURL = (blob) => createObjectURL((window.lastBlob = blob));
  HTMLAnchorElement.prototype.click = function () {
    const reader = new FileReader();
    reader.onload = () => (window.downloadBase64 = reader.result.split(",")[1]);
    reader.readAsDataURL(lastBlob);
  };
}"""


class BrowserDriver(ABC):
    """User actions and assertions on the explorer's page, independent of the browser."""

    @abstractmethod
    def navigate(self, url):
        """Load `url`."""

    @abstractmethod
    def evaluate(self, expression):
        """Return the JSON value of a JavaScript expression."""

    @abstractmethod
    def resize_viewport(self, width, height):
        """Set the viewport size in CSS pixels."""

    @abstractmethod
    def send_pointer_actions(self, *actions):
        """Perform each action: an (x, y) position to move to, "down" or "up"."""

    @abstractmethod
    def press_keys(self, *keys):
        """Press each key: a character, or a name in `WEBDRIVER_KEY_CODES`."""

    def open_view(self, url, viewport=(1100, 700), **parameters):
        """Load the page with `parameters` in its URL fragment, and wait for the legend."""
        self.navigate("about:blank")
        self.resize_viewport(*viewport)
        self.navigate(f"{url}#{urlencode(parameters, doseq=True)}")
        self.wait_until("document.querySelector('#legend-entries li')")

    def wait_until(self, expression):
        """Wait until `expression` is truthy, and return its value."""
        wait_until(lambda: self.evaluate(f"Boolean({expression})"), expression)
        return self.evaluate(expression)

    def wait_for_map(self, name, value):
        """Wait until the data attribute `name` of the map's canvas equals `value`."""
        self.wait_until(f"document.querySelector('#map').dataset.{name} == {str(value)!r}")

    def wait_for_download(self):
        content = base64.b64decode(self.wait_until("window.downloadBase64"))
        self.evaluate("delete window.downloadBase64")
        return content

    def wait_for_reload(self, trigger_reload):
        """Call `trigger_reload`, and wait until the new page has loaded."""
        self.evaluate("window.isPreviousPage = true")
        trigger_reload()

        def is_reloaded():
            try:
                return self.evaluate("!window.isPreviousPage && document.readyState == 'complete'")
            except Exception:  # Each driver has its own error for a destroyed context.
                return False

        wait_until(is_reloaded, "a reload")

    def choose_file(self, name, content):
        """Give the file input a file, as the browser's file dialog would."""
        self.wait_until("document.querySelector('#file').checkVisibility()")
        self.evaluate(f"""(() => {{
            const transfer = new DataTransfer(), input = document.querySelector('#file');
            const text = atob({base64.b64encode(content).decode()!r});
            const bytes = Uint8Array.from(text, (character) => character.charCodeAt(0));
            transfer.items.add(new File([bytes], {name!r}));
            input.files = transfer.files;
            input.dispatchEvent(new Event('change'));
        }})()""")

    def assert_text(self, selector, text=""):
        """Wait until a visible element that matches `selector` contains `text`."""
        predicate = f"(e) => e.checkVisibility() && e.textContent.includes({json.dumps(text)})"
        self.wait_until(f"[...document.querySelectorAll({selector!r})].some({predicate})")

    def get_texts(self, selector):
        elements = f"[...document.querySelectorAll({selector!r})]"
        return self.evaluate(f"{elements}.map((e) => e.textContent)")

    def get_bounding_box(self, selector):
        element = f"document.querySelector({selector!r})"
        return self.wait_until(f"{element}?.getBoundingClientRect().toJSON()")

    def get_view_parameters(self):
        return parse_qs(urlsplit(self.evaluate("location.href")).fragment)

    def click(self, selector, click_count=1):
        element = f"document.querySelector({selector!r})"
        self.wait_until(f"{element}?.checkVisibility()")
        self.evaluate(f"{element}.scrollIntoView({{block: 'nearest'}})")
        box = self.get_bounding_box(selector)
        center = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        self.send_pointer_actions(center, *["down", "up"] * click_count)

    def submit_text(self, selector, text):
        self.wait_until(f"document.querySelector({selector!r})?.checkVisibility()")
        self.evaluate(f"document.querySelector({selector!r}).focus()")
        self.evaluate(f"document.querySelector({selector!r}).select()")
        self.press_keys(*text, "Enter")

    def select_option(self, selector, value):
        element = f"document.querySelector({selector!r})"
        self.wait_until(f"[...{element}?.options ?? []].some(({{ value }}) => value == {value!r})")
        self.evaluate(
            f"Object.assign({element}, {{value: {value!r}}}).dispatchEvent(new Event('change'))"
        )


class ChromiumDriver(BrowserDriver):
    def __init__(self, browser):
        self._page = browser.new_page(reduced_motion="reduce")
        self._page.add_init_script(f"({INSTRUMENTATION_SCRIPT})()")

    def navigate(self, url):
        self._page.goto(url)

    def evaluate(self, expression):
        return json.loads(self._page.evaluate(f"JSON.stringify(({expression}) ?? null)"))

    def resize_viewport(self, width, height):
        self._page.set_viewport_size({"width": width, "height": height})

    def send_pointer_actions(self, *actions):
        click_count = 0
        for action in actions:
            if action == "down":
                click_count += 1
                self._page.mouse.down(click_count=click_count)
            elif action == "up":
                self._page.mouse.up(click_count=click_count)
            else:
                self._page.mouse.move(*action)

    def press_keys(self, *keys):
        for key in keys:
            if key in WEBDRIVER_KEY_CODES:
                self._page.keyboard.press(key)
            else:
                self._page.keyboard.type(key)


class FirefoxDriver(BrowserDriver):
    def __init__(self, websocket):
        self._websocket = websocket
        self._send_command("session.new", capabilities={})
        self._context = self._send_command("browsingContext.create", type="tab")["context"]
        self._send_command("script.addPreloadScript", functionDeclaration=INSTRUMENTATION_SCRIPT)

    def navigate(self, url):
        self._send_command(
            "browsingContext.navigate", context=self._context, url=url, wait="complete"
        )

    def evaluate(self, expression):
        evaluation = self._send_command(
            "script.evaluate",
            expression=f"JSON.stringify(({expression}) ?? null)",
            target={"context": self._context},
            awaitPromise=False,
        )
        assert evaluation["type"] == "success", evaluation
        return json.loads(evaluation["result"]["value"])

    def resize_viewport(self, width, height):
        viewport = {"width": width, "height": height}
        self._send_command("browsingContext.setViewport", context=self._context, viewport=viewport)

    def send_pointer_actions(self, *actions):
        bidi_actions = [
            {"type": f"pointer{action.title()}", "button": 0}
            if isinstance(action, str)
            else {"type": "pointerMove", "x": round(action[0]), "y": round(action[1])}
            for action in actions
        ]
        self._perform_actions("pointer", bidi_actions)

    def press_keys(self, *keys):
        actions = [
            {"type": action_type, "value": WEBDRIVER_KEY_CODES.get(key, key)}
            for key in keys
            for action_type in ("keyDown", "keyUp")
        ]
        self._perform_actions("key", actions)

    def _perform_actions(self, source_type, actions):
        source = {"type": source_type, "id": source_type, "actions": actions}
        self._send_command("input.performActions", context=self._context, actions=[source])

    def _send_command(self, method, **params):
        self._websocket.send(json.dumps({"id": 1, "method": method, "params": params}))
        response = json.loads(self._websocket.recv(TIMEOUT_SECONDS))
        assert response["type"] == "success", response
        return response["result"]


@contextmanager
def launch_firefox(executable, profile_directory):
    from websockets.sync.client import connect

    # Disabling DNS keeps the browser's background services off the network.
    preferences = (
        'user_pref("ui.prefersReducedMotion", 1); user_pref("network.dns.disabled", true);'
    )
    (profile_directory / "user.js").write_text(preferences, encoding="utf-8")
    flags = ["--headless", "--profile", profile_directory, "--remote-debugging-port", "0"]
    with subprocess.Popen(
        [executable, *flags], stderr=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            address = next(line.split()[-1] for line in process.stderr if "ws://" in line)
            with connect(f"{address}/session", proxy=None, max_size=None) as websocket:
                yield FirefoxDriver(websocket)
        finally:
            process.terminate()
