import json
import re
from html import unescape
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest

APP = Path(__file__).parent / "entry.py"

# The keys of the popovers and expanders that hold controls, which exist only while they are open.
POPOVERS = {"setup", "line-up", "export"}
PANELS = POPOVERS | {"filters", "advanced settings"}


def name_of(element):
    """A widget's key, without the suffix that it gains when it is renewed."""
    return str(getattr(element, "key", "")).partition("--")[0]


def _plain(markdowns):
    return [markdown.replace("\\", "") for markdown in markdowns]


def _offers(radio, value):
    try:
        radio.format_func(value)
    except KeyError:
        return False
    return True


class Visit:
    """One browser tab, without the browser.

    A page is first drawn with everything closed. Asked for a control that is not in view, this
    looks into the page's panels one by one, as a user would, and leaves the right one open.
    """

    def __init__(self, page, **link):
        self.opened = set()
        self.app = AppTest.from_file(str(APP), default_timeout=300)
        self.app.query_params.update(link)
        self.go(page)

    def go(self, page):
        self.opened &= PANELS - POPOVERS  # Only the sidebar stays as it is.
        self.app.switch_page(f"../../pages/{page}.py")
        return self.run()

    def run(self):
        # A browser reports what is open at every run, which `AppTest` does not.
        for key in PANELS | self.opened:
            self.app.session_state[key] = key in self.opened
        self.app.run()
        self._names_in_panels = None
        assert not self.app.exception, self.app.exception[0].message
        # A browser would now follow a link that the page has sent it.
        if redirected := re.search(r'<script>openInPlace\("(\w+)\?([^"]*)', self.html):
            self.app.session_state["session"].choices = dict(parse_qsl(redirected[2]))
            return self.go(redirected[1])
        sent_on = re.search(r'<script>followLink\("(\w+)', self.html)
        return self.go(sent_on[1]) if sent_on else self

    def set(self, key, value):
        if not self._has_menu(key):
            control = self.control(key)
            if control.type == "selectbox" and control.proto.accept_new_options:
                control.options.append(value)  # A browser sends whatever is typed.
            control.set_value(value)
            return self.run()
        groups = self._open_menu(key)
        next(group for group in groups if _offers(group, value)).set_value(value)
        self.opened.discard(f"menu {key}")
        self.app.run()
        return self.run()

    def menu(self, key):
        """The titles of a menu's options, by the heading of their group."""
        groups = self._open_menu(key)
        options = {group.label.strip("*"): _plain(group.options) for group in groups}
        self.opened.discard(f"menu {key}")
        self.run()
        return options

    def _has_menu(self, key):
        return f"menu {key}" in self._control_names()

    def _open_menu(self, key):
        self.opened.add(f"menu {key}")
        return [group for group in self.run().app.radio if group.key.startswith(f"{key} in ")]

    def click(self, label):
        self._find(lambda each: each.type == "button" and each.label == label).click()
        return self.run()

    def open(self, label):
        self.opened.add(label.lower() if label.lower() in POPOVERS else f"detail {label}")
        return self.run()

    def upload(self, label, *files):
        uploader = self._find(
            lambda each: each.type == "file_uploader" and each.label.startswith(label)
        )
        for file in files:
            uploader.upload(*((file.name, file.read_bytes()) if isinstance(file, Path) else file))
        return self.run()

    def control(self, name):
        return self._find(lambda each: name_of(each) == name)

    def shows(self, name):
        """Whether a control is in view, without opening anything."""
        return name in self._control_names() or self._has_menu(name)

    def has(self, name):
        """Whether the page has a control, in view or in a panel. It is left as it was."""
        if self.shows(name):
            return True
        if self._names_in_panels is None:
            # One look into all panels at once answers every question until the page changes.
            before = self.opened
            self.opened = before | PANELS
            names = self.run()._control_names()
            self.opened = before
            self.run()._names_in_panels = names
        return name in self._names_in_panels

    def _control_names(self):
        return set(map(name_of, self.app._tree))

    def _find(self, matches):
        """The first element that matches, in view or else in a panel. None if there is none."""
        element = next(filter(matches, self.app._tree), None)
        if element is not None:
            for key, panel in self._panels().items():
                if key in POPOVERS and not any(map(matches, panel)):
                    self.opened.discard(key)  # A click outside a popover closes it.
            return element
        for _ in self.each_panel_opened():
            element = next(filter(matches, self.app._tree), None)
            if element is not None:
                return element
        return None

    def _panels(self):
        keyed = ((getattr(each, "key", None), each) for each in self.app._tree)
        return {key: panel for key, panel in keyed if key in PANELS}

    def each_panel_opened(self):
        """Open each closed panel in turn. Unless the caller stops at one, all close again."""
        before = self.opened
        closed = [key for key in self._panels() if key not in before]
        for key in closed:
            self.opened = (before - POPOVERS) | {key}
            self.run()
            yield key
        self.opened = before
        if closed:
            self.run()

    @property
    def link(self):
        return {
            name: value[0] if isinstance(value, list) else value
            for name, value in self.app.query_params.items()
        }

    @property
    def text(self):
        """All the prose, without Markdown's escapes."""
        app = self.app
        prose = (
            *app.markdown,
            *app.caption,
            *app.error,
            *app.warning,
            *app.info,
            *app.latex,
            *app.text,
        )
        return "\n".join(element.value for element in prose).replace("\\", "")

    @property
    def headline(self):
        """The page's finding."""
        headings = (each.value for each in self.app.markdown if each.value.startswith("# "))
        return next(headings).removeprefix("# ").replace("\\", "")

    @property
    def lists(self):
        return [
            element.proto.body
            for element in self.app.get("html")
            if 'class="ranked"' in element.proto.body
        ]

    @property
    def listed(self):
        """The titles in each of the `lists`."""
        titles = (re.findall('class="title">([^<]*)', each) for each in self.lists)
        return [list(map(unescape, each)) for each in titles]

    @property
    def neighbors(self):
        """The rows of the table of neighbors, each with the text of its cells by their heading."""
        table = re.search('<div class="neighbors">.*?</table>', self.html)
        headings, *rows = [
            [
                unescape(re.sub("<.*?>", "", cell))
                for cell in re.findall("<t[hd]>(.*?)</t[hd]>", row)
            ]
            for row in re.findall("<tr>.*?</tr>", table[0] if table else "<tr></tr>")
        ]
        return [dict(zip(headings, row, strict=True)) for row in rows]

    @property
    def html(self):
        return "".join(element.proto.body for element in self.app.get("html"))

    @property
    def leads(self):
        """Each link's text with its page and choices."""
        found = re.findall(r'<a class="lead" href="(\w+)\?([^"]*)">([^<]*)</a>', self.html)
        return [
            (unescape(text), page, dict(parse_qsl(unescape(query)))) for page, query, text in found
        ]

    def follow(self, text):
        """Open the first link with this text in a new tab."""
        page, link = next(lead[1:] for lead in self.leads if lead[0] == text)
        return Visit(page, **link)

    def components(self, name):
        drawn = (element.proto for element in self.app.get("bidi_component"))
        return [json.loads(each.json) for each in drawn if each.component_name == name]

    @property
    def live(self):
        """What Playground has sent to its script."""
        (state,) = self.components("live_slider")
        return state

    @property
    def scenes(self):
        return self.components("scene")

    @property
    def pictures(self):
        """The markup of each SVG picture, and the names and labels of each `plot`, in order."""
        markups = []
        for element in self.app.get("bidi_component"):
            data = json.loads(element.proto.json or "{}")
            if element.proto.component_name == "picture":
                markups.append(data["svg"])
            elif element.proto.component_name == "plot":
                figure = json.loads(data["json"])
                names = [trace.get("name", "") for trace in figure["data"]]
                markups.append("\n".join(names + figure["layout"]["yaxis"].get("ticktext", [])))
        return markups

    @property
    def charts(self):
        """The Plotly figures."""
        return [json.loads(data["json"]) for data in self.components("plot")]

    @property
    def metrics(self):
        return {metric.label: metric.value for metric in self.app.metric}

    def table(self, column):
        return next(frame.value for frame in self.app.dataframe if column in frame.value)


@pytest.fixture
def visit():
    return Visit
