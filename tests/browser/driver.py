"""A real server and real Chromium, for the browser tests, the screenshots and the benchmarks."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, BrowserContext, Locator, Request, expect, sync_playwright

CHROMIUM = (
    os.environ.get("CFCORE_CHROMIUM")
    or shutil.which("chromium")
    or shutil.which("chromium-browser")
)
SERVE = sys.executable, "-m", "cfcore", "serve", "--no-browser"
_IS_IDLE = """() => {
    const finished = '[data-test-script-state=notRunning] [data-testid=stElementContainer]';
    const idle = document.querySelector(finished)
        && !document.querySelector('[data-testid=stSkeleton], [data-stale=true]')
        && !document.querySelector('.plot[aria-busy=true]')
        && !(performance.now() < window.sockets.at(-1)?.awaitedUntil);
    window.idlePolls = idle ? (window.idlePolls || 0) + 1 : 0;
    return window.idlePolls > 9 && !(window.idlePolls = 0);
}"""
# Streamlit names the session to resume in the third subprotocol. Without that, it starts a new one.
_DROPPABLE_SOCKETS = """
window.sockets = [];
window.WebSocket = class extends WebSocket {
    constructor(url, protocols) {
        super(url, window.isSessionForgotten ? protocols.slice(0, 2) : protocols);
        sockets.push(this);
        this.addEventListener("message", () => this.awaitedUntil = 0);
        this.addEventListener("message", event => {
            if (!window.answerDelay || !event.isTrusted) return;
            event.stopImmediatePropagation();
            const late = new MessageEvent("message", {data: event.data});
            setTimeout(() => this.dispatchEvent(late), window.answerDelay);
        });
    }
    // On a busy machine, a run can take a while to begin, and until then the page looks idle.
    send(message) {
        this.awaitedUntil = performance.now() + 10000;
        super.send(message);
    }
};
"""
expect.set_options(timeout=120_000)


@dataclass(frozen=True)
class Server:
    url: str
    process: "subprocess.Popen[bytes]"

    @property
    def port(self) -> int:
        return int(self.url.rpartition(":")[2])


def serve_with(stand_ins: str, *options: object) -> list[object]:
    """Return the command of a server that first runs some Python, which sets up stand-ins."""
    script = f"{stand_ins}\nfrom cfcore.cli import main\nmain()"
    return [sys.executable, "-c", script, "serve", "--no-browser", *options]


@contextmanager
def server(
    command: Sequence[object] = SERVE,
    port_option: str = "--port",
    port: int | None = None,
    **popen: Any,
) -> Iterator[Server]:
    """Run a server on this port, or else on a free one."""
    if port is None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
    popen.setdefault("stdout", subprocess.DEVNULL)
    process = subprocess.Popen([*map(str, command), port_option, str(port)], **popen)
    try:
        for _ in range(600):
            with socket.socket() as probe:
                if process.poll() is not None or probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield Server(f"http://127.0.0.1:{port}", process)
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    """Run a browser that can reach nothing but loopback."""
    # Blocking by Playwright's routes would switch off the browser's cache, which slows each reload.
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=[only_loopback, *flags])


class Tab:
    """One visitor. Each action returns once the page is at rest. Outside requests are noted."""

    def __init__(
        self,
        browser: Browser | BrowserContext,
        url: str,
        height: int = 720,
        width: int = 1280,
        wait: bool = True,
        patience: int = 240,
        session_storage: dict[str, str] | None = None,
        **options: Any,
    ) -> None:
        self.page = browser.new_page(**options)
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.set_default_timeout(1000 * patience)
        self.outside_requests: list[str] = []
        self.page.on("request", self._note_request)
        self.page.add_init_script(_DROPPABLE_SOCKETS)
        if session_storage:  # As the browser's "Duplicate" copies it.
            copied = json.dumps(session_storage)
            self.page.add_init_script(f"Object.assign(sessionStorage, {copied})")
        self.main = self.page.get_by_test_id("stMain")
        self.sidebar = self.page.get_by_test_id("stSidebar")
        self.popover = self.page.get_by_test_id("stPopoverBody")
        self.page.goto(url)
        if wait:
            self.rest()

    def _note_request(self, request: Request) -> None:
        if re.match(r"https?://(?!127\.0\.0\.1[:/])", request.url):
            self.outside_requests.append(request.url)

    def rest(self) -> "Tab":
        self.page.wait_for_function(_IS_IDLE, polling=50)
        assert not self.page.get_by_test_id("stException").count(), "The page raised an exception."
        return self

    @property
    def text(self) -> str:
        return self.main.inner_text()

    @property
    def session_storage(self) -> dict[str, str]:
        return dict(self.page.evaluate("({...sessionStorage})"))

    def control(self, key: str) -> Locator:
        """A widget's key gains a suffix when it is renewed."""
        name = f"st-key-{re.sub(r'[^a-zA-Z0-9_-]', '-', key)}"
        return self.page.locator(f".{name}, [class*='{name}--']")

    def go(self, page: str) -> "Tab":
        self.control("navigation").get_by_role("link", name=page).click()
        return self.rest()

    def click(self, text: str) -> "Tab":
        self.page.get_by_text(text, exact=True).filter(visible=True).first.click()
        return self.rest()

    def close_popover(self) -> "Tab":
        self.page.keyboard.press("Escape")
        return self.rest()

    def find_option(self, key: str, text: str) -> Locator:
        """Open a drop-down or a menu, and return its option with this text."""
        if self.control(f"menu {key}").count():
            self.control(f"menu {key}").get_by_role("button").first.click()
            self.rest()
            return self.control(f"options of {key}").get_by_text(text, exact=True)
        box = self.control(key).locator("input")
        shown = box.input_value()
        box.click()
        box.fill("")
        box.fill(text[:-1] if text == shown else text)
        # A picker offers to search for what it does not list.
        search = self.page.locator("[data-key=__creatable__]").filter(has_text=text)
        return self.page.get_by_role("option", name=text, exact=True).or_(search).first

    def select(self, key: str, text: str) -> "Tab":
        self.find_option(key, text).click()
        return self.rest()

    def search(self, key: str, text: str) -> "Tab":
        box = self.control(key).locator("input")
        box.fill("")
        box.fill(text)
        self.page.keyboard.press("Enter")
        return self.rest()

    def slide(self, key: str, steps: int) -> "Tab":
        for _ in range(abs(steps)):
            self.control(key).get_by_role("slider").press(
                "ArrowRight" if steps > 0 else "ArrowLeft"
            )
        return self.rest()

    @property
    def live_slider(self) -> Locator:
        """Playground's slider."""
        return self.main.locator(".live-slider input")

    def await_steps(self) -> "Tab":
        """Wait until every step of Playground's slider is ready."""
        expect(self.live_slider).to_be_visible()
        expect(self.main.locator(".live-slider .ticks span:not(.ready)")).to_have_count(0)
        return self.rest()

    def point_on_slider(self, caption: str) -> tuple[float, float]:
        """Where on the page Playground's slider has the step with this caption."""
        tick = self.main.locator(".live-slider .ticks").get_by_text(caption, exact=True)
        box = tick.bounding_box()
        track = self.live_slider.bounding_box()
        assert box and track
        return box["x"] + box["width"] / 2, track["y"] + track["height"] / 2

    def drag_to(self, caption: str) -> "Tab":
        """Press Playground's slider and move it to a step, without letting go."""
        self.page.mouse.move(
            *self.point_on_slider(self.live_slider.get_attribute("aria-valuetext") or "")
        )
        self.page.mouse.down()
        self.page.mouse.move(*self.point_on_slider(caption), steps=3)
        return self.rest()

    def release(self) -> "Tab":
        self.page.mouse.up()
        return self.rest()

    def upload(self, label: str, *paths: Path) -> "Tab":
        uploader = self.page.get_by_test_id("stFileUploader").filter(has_text=label)
        key = uploader.locator("..").get_attribute("class") or ""
        uploader.locator("input").set_input_files(paths)
        # The uploader is replaced by an empty one when its files have arrived.
        expect(
            self.page.locator(
                "." + next(name for name in key.split() if name.startswith("st-key-"))
            )
        ).to_have_count(0)
        return self.rest()

    def download(self, label: str, folder: Path) -> Path:
        with self.page.expect_download() as started:
            self.page.get_by_test_id("stDownloadButton").filter(has_text=label).get_by_role(
                "button"
            ).first.click()
        path = folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def back(self, steps: int = 1) -> "Tab":
        self.page.evaluate(f"history.go({-steps})")
        return self.rest()

    def delay_answers(self, milliseconds: int) -> None:
        """From here on, let every message from the server arrive so much later."""
        self.page.evaluate("delay => { window.answerDelay = delay; }", milliseconds)

    def drop_connection(self, is_long: bool = False) -> None:
        """Close the WebSocket, and do not wait. After a long drop, the session is not resumed."""
        script = "isLong => { window.isSessionForgotten = isLong; sockets.at(-1)?.close(); }"
        self.page.evaluate(script, is_long)

    def reconnect(self, is_long: bool = False) -> "Tab":
        """Drop the connection, and wait until it is back."""
        count = self.page.evaluate("sockets.length")
        self.drop_connection(is_long)
        return self.await_socket_after(count)

    def await_socket_after(self, count: int) -> "Tab":
        """Wait until the page has opened more than `count` WebSockets, and is connected."""
        is_connected = "count => sockets[count] && sockets.at(-1).readyState == WebSocket.OPEN"
        self.page.wait_for_function(is_connected, arg=count)
        return self.rest()

    def point_in_scene(self, id: str) -> tuple[float, float]:
        """Where on the page the map or the graph has drawn a user or an item."""
        script = """(frame, id) => {
            const dot = frame.picture.dots.find(dot => dot.layer.ids[dot.at] === id);
            const box = frame.getBoundingClientRect();
            return [box.left + dot.left, box.top + dot.top];
        }"""
        x, y = self.main.locator(".scene").evaluate(script, id)
        return x, y

    def click_in_scene(self, id: str) -> "Tab":
        self.page.mouse.click(*self.point_in_scene(id))
        return self.rest()

    @property
    def headline(self) -> str:
        return self.main.locator("h1").first.inner_text()

    def chart(self, name: str) -> Locator:
        """The element that Plotly has drawn a chart into. It has the `data` and the `layout`."""
        return self.control(f"chart {name}").locator(".js-plotly-plot")

    @property
    def curves(self) -> list[dict[str, list[float]]]:
        """For each panel on Evaluate, the values of its lines by name."""
        script = """charts => charts.flatMap(chart => {
            const lines = chart.data.filter(trace => trace.name);
            const panels = Object.values(Object.groupBy(lines, line => line.xaxis));
            return panels.map(panel => Object.fromEntries(panel.map(line => [line.name, line.y])));
        })"""
        return list(self.chart("curves").evaluate_all(script))
