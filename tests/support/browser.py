"""A small WebDriver client: real mouse, touch and key input to a page in headless Chromium.

    with Browser(390, 720, touch=True) as page:
        page.open("report.html#frame")
        page.tap(page.point(".track svg", 0.5))
        assert page.run("return location.hash") == "#frame"

Leaving the block fails if a script of the page threw or a resource did not load.
"""
import http.client
import json
import os
import re
import subprocess
import tempfile

LEFT, RIGHT, ENTER, ESCAPE = "\ue012", "\ue014", "\ue007", "\ue00c"
DOWN, UP = {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}


def _move(point, ms=0):
    return {"type": "pointerMove", "x": round(point[0]), "y": round(point[1]), "duration": ms}


def _pointer(kind, actions, number=0):
    return {"type": "pointer", "id": f"{kind}{number}", "parameters": {"pointerType": kind},
            "actions": actions}


class Browser:
    def __init__(self, width=1280, height=800, touch=False):
        self.metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": touch}
        self.kind = "touch" if touch else "mouse"
        self.session = ""

    def __enter__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE,
                                       stderr=subprocess.DEVNULL, text=True)
        try:
            self._connect()
        except BaseException:
            self._close()
            raise
        return self

    def _connect(self):
        started = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
        self.port = int(next(filter(None, started))[1])
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-sync", "--disable-background-networking",
                 "--disable-component-update", f"--user-data-dir={self.profile.name}"]
        flags += ["--no-sandbox"] if os.getuid() == 0 else []
        wanted = {"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "SEVERE"}}
        reply = self._call("", {"capabilities": {"alwaysMatch": wanted}})
        self.session = "/" + reply["sessionId"]
        self._emulate("setDeviceMetricsOverride", self.metrics)
        self._emulate("setTouchEmulationEnabled", {"enabled": self.kind == "touch"})

    def __exit__(self, failure, *_):
        try:
            errors = [] if failure else self._call("/se/log", {"type": "browser"})
            assert not errors, errors
        finally:
            self._close()

    def _close(self):
        try:
            if self.session:
                self._call("", method="DELETE")
        finally:
            self.driver.terminate()
            self.driver.wait()
            self.profile.cleanup()

    def _call(self, path, body=None, method="POST"):
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        link.request(method, f"/session{self.session}{path}",
                     None if body is None else json.dumps(body))
        reply = link.getresponse()
        value = json.load(reply)["value"]
        link.close()
        assert reply.status == 200, value["message"]
        return value

    def _emulate(self, command, params):
        self._call("/goog/cdp/execute", {"cmd": f"Emulation.{command}", "params": params})

    def _act(self, *sources):
        self._call("/actions", {"actions": sources})
        self.settle()

    def settle(self):
        """Waits until the page has drawn what the last event asked for."""
        self._call("/execute/async", {"args": [], "script":
                   "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"})

    def open(self, path):
        """Loads a local file afresh. `path` may end in a ?query or a #fragment."""
        self._call("/url", {"url": "about:blank"})
        self._call("/url", {"url": f"file://{os.path.join(os.getcwd(), path)}"})

    def run(self, script, *args):
        """What the body of a JavaScript function returns."""
        return self._call("/execute/sync", {"script": script, "args": args})

    def texts(self, selector):
        """The text of each match that is shown."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter((n) => n.checkVisibility()).map((n) => n.textContent)", selector)

    def point(self, selector, across=0.5):
        """Scrolls the first match into view, and gives a point that far across it."""
        return self.run("""const node = document.querySelector(arguments[0]);
            node.scrollIntoView({block: 'center', behavior: 'instant'});
            const box = node.getBoundingClientRect();
            return [box.left + box.width * arguments[1], box.top + box.height / 2]""",
                        selector, across)

    def hover(self, point):
        self._act(_pointer("mouse", [_move(point)]))

    def tap(self, point, times=1):
        """A click, or a touch on a touch screen."""
        self._act(_pointer(self.kind, [_move(point)] + [DOWN, UP] * times))

    def drag(self, *strokes):
        """Each stroke is (from, to). Two at once are a pinch."""
        self._act(*(_pointer(self.kind, [_move(start), DOWN, _move(end, 100), UP], number)
                    for number, (start, end) in enumerate(strokes)))

    def wheel(self, point, down):
        self._act({"type": "wheel", "id": "wheel", "actions": [
            {**_move(point), "type": "scroll", "deltaX": 0, "deltaY": down}]})

    def type(self, keys):
        """Into whatever has the focus."""
        self._act({"type": "key", "id": "keys", "actions": [
            {"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]})

    def screenshot(self):
        """A PNG, in base64."""
        return self._call("/screenshot", method="GET")
