"""A visitor who takes random actions, and never waits for the page to finish its work."""

import random
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import Error as BrowserError
from playwright.sync_api import TimeoutError as BrowserTimeout

from tests.browser.driver import Tab
from tests.browser.impatient.files import Files

PAGE_SCRIPT = Path(__file__).with_name("page.js")
# The pauses between two actions, in milliseconds. Most are shorter than a run of the page.
_PAUSES = 0, 0, 30, 100, 200, 400
# How long to look out for a control that an action should have brought up, in milliseconds.
_GLANCE = 2000
_TYPED = "", "lamp", "toy story", "12", "0.3", "2024-10-01", "no such thing"


class Visitor:
    """Acts in a tab. `home` is the data set to which it keeps returning.

    `diary` lists its actions, and `errors` the error screens that appeared.
    """

    def __init__(self, tab: Tab, seed: str, files: Files, home: str) -> None:
        self.tab = tab
        self.page = tab.page
        self.random = random.Random(seed)
        self.files = files
        self.home = home
        self.diary: list[str] = []
        self.errors: list[str] = []
        self._address = ""
        self.page.on("console", self._note_error)
        self.page.on("pageerror", lambda error: self.diary.append(f"    uncaught: {error.stack}"))

    def _note_error(self, message) -> None:
        if message.text.startswith("Error screen"):
            self.errors.append(message.text)
        elif message.type == "error" and "Failed to load resource" not in message.text:
            self.diary.append(f"    console: {message.text[:300]}")

    def act(self) -> None:
        """Take one action. An action that the page does not offer at present does not count."""
        weights = {
            self.press_button: 24,
            self.choose_option: 12,
            self.move_slider: 10,
            self.drag_live_slider: 12,
            self.flip_toggle: 6,
            self.unfold: 7,
            self.type_text: 4,
            self.change_cart: 10,
            self.click_picture: 3,
            self.follow_link: 6,
            self.change_page: 12,
            self.go_back: 5,
            self.go_forward: 1,
            self.return_home: 3,
            self.upload: 4,
            self.cancel: 6,
            self.drop_connection: 3,
            self.reload: 2,
        }
        outcome = None
        while outcome is None:
            [action] = self.random.choices(list(weights), list(weights.values()))
            try:
                outcome = action()
            except BrowserError as error:
                # Back to an entry from before a reload may load the whole page anew.
                if "Execution context was destroyed" not in error.message:
                    raise
                self._await_controls()
        self.diary.append(f"{action.__name__}: {outcome!r}")
        if self.page.url != self._address:
            self._address = self.page.url
            self.diary.append(f"    now at {self._address}")
        self.page.wait_for_timeout(self.random.choice(_PAUSES))

    def _pick(self, kind: str) -> dict | None:
        script = "([kind, draw]) => pickControl(kind, draw)"
        return self.page.evaluate(script, [kind, self.random.random()])

    def _click(self, kind: str, across: float = 0.5, down: float = 0.5) -> str | None:
        """Click a random control of a kind, and return its label, or None if there is none."""
        box = self._pick(kind)
        if box is None:
            return None
        x = box["left"] + across * box["width"]
        y = box["top"] + down * box["height"]
        self.page.mouse.click(x, y)
        return box["label"]

    def press_button(self) -> str | None:
        return self._click("button")

    def choose_option(self) -> str | None:
        label = self._click("dropdown")
        return label and f"{label} = {self._click('option')}"

    def move_slider(self) -> str | None:
        box = self._pick("slider")
        if box is None:
            return None
        key = self.random.choice(["ArrowLeft", "ArrowRight"])
        self.page.keyboard.press(key)
        return f"{box['label']} {key}"

    def drag_live_slider(self) -> str | None:
        """Drag Playground's slider between two random places, whether they are ready or not."""
        box = self._pick("liveSlider")
        if box is None:
            return None
        y = box["top"] + box["height"] / 2
        start, end = (box["left"] + self.random.random() * box["width"] for _ in range(2))
        self.page.mouse.move(start, y)
        self.page.mouse.down()
        self.page.mouse.move(end, y, steps=4)
        self.page.mouse.up()
        return box["label"]

    def flip_toggle(self) -> str | None:
        return self._click("toggle", across=0.1)

    def unfold(self) -> str | None:
        return self._click("fold")

    def type_text(self) -> str | None:
        label = self._click("text")
        if label is None:
            return None
        text = self.random.choice(_TYPED)
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(text)
        self.page.keyboard.press("Enter")
        return f"{label} = {text}"

    def change_cart(self) -> str | None:
        """Add an offered item to the cart, or a typed one, or take the last one out."""
        if self._click("cart", across=0.95) is None:
            return None
        step = self.random.choice(["pick", "pick", "type", "remove"])
        if step == "pick":
            return self._click("option") or "nothing"
        if step == "type":
            self.page.keyboard.insert_text(self.random.choice(_TYPED))
        self.page.keyboard.press("Enter" if step == "type" else "Backspace")
        return step

    def click_picture(self) -> str | None:
        return self._click("picture", self.random.random(), self.random.random())

    def follow_link(self) -> str | None:
        return self._click("link")

    def change_page(self) -> str | None:
        return self._click("page")

    def go_back(self) -> str | None:
        """Go back, but never out of the app."""
        return self.page.evaluate("navigation.canGoBack ? (history.back(), '') : null")

    def go_forward(self) -> str | None:
        return self.page.evaluate("navigation.canGoForward ? (history.forward(), '') : null")

    def return_home(self) -> str | None:
        """Follow a link to this page with the visitor's usual data, and for any kind of person."""
        link = f"?data={self.home}&for={self.random.choice(['me', 'user', 'cart'])}"
        script = "link => window.followLink ? (followLink(location.pathname + link), link) : null"
        return self.page.evaluate(script, link)

    def upload(self) -> str | None:
        """Give any uploader a file, which need not suit it. Sometimes cancel the reading."""
        uploaders = self.page.get_by_test_id("stFileUploader")
        labels = uploaders.all_text_contents()
        if not labels:
            return None
        label = self.random.choice(labels)
        path = self.random.choice([self.files.log, *self.files.harmless])
        if label.startswith("Lists"):
            path = self.random.choice([path, self.files.lists])
        field = uploaders.filter(has_text=label[:15]).locator("input").first
        try:
            field.set_input_files(path, timeout=_GLANCE)
        except BrowserTimeout:  # The page has moved on.
            return None
        outcome = self._cancel_reading() if self.random.random() < 0.3 else None
        return f"{path.name} to {label[:15]}, then {outcome}"

    def cancel(self) -> str | None:
        return self._click("cancel")

    def _cancel_reading(self) -> str | None:
        with suppress(BrowserTimeout):  # The file was read before a button appeared.
            self.page.wait_for_function("pickControl('cancel', 0)", polling=100, timeout=_GLANCE)
        return self.cancel()

    def drop_connection(self) -> str:
        is_long = self.random.random() < 0.5
        self.tab.drop_connection(is_long)
        return "long" if is_long else "short"

    def reload(self) -> str:
        """Reload, and wait only until there is a first control to act on."""
        self.page.reload()
        self._await_controls()
        return ""

    def _await_controls(self) -> None:
        dropdowns = self.tab.sidebar.get_by_role("combobox")
        dropdowns.or_(self.tab.main.get_by_role("button")).first.wait_for()
