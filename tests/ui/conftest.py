import json
import re
from html import unescape
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from streamlit.testing.v1 import AppTest

APP = Path(__file__).parent / "entry.py"


class Visit:
    """One browser tab, without the browser."""

    def __init__(self, page, **link):
        self.app = AppTest.from_file(str(APP), default_timeout=300)
        self.app.query_params.update(link)
        self.go(page)

    def go(self, page):
        self.app.switch_page(f"../../pages/{page}.py")
        return self.run()

    def run(self):
        for name in "setup", "line-up", "filters", "star settings", "more settings":
            self.app.session_state[name] = True  # Their controls exist only while they are open.
        self.app.run()
        assert not self.app.exception, self.app.exception[0].message
        sent_on = re.search(
            r'<script>followLink\("(\w+)', self.html
        )  # What a browser would now do.
        return self.go(sent_on[1]) if sent_on else self

    def set(self, key, value):
        self.control(key).set_value(value)
        return self.run()

    def click(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.run()

    def open(self, label):
        self.app.session_state[f"detail {label}"] = True
        return self.run()

    def upload(self, label, *files):
        uploader = next(each for each in self.app.file_uploader if each.label.startswith(label))
        for file in files:
            uploader.upload(*((file.name, file.read_bytes()) if isinstance(file, Path) else file))
        return self.run()

    def control(self, name):
        """A widget's key gains a suffix when it is renewed."""
        return next(
            (
                each
                for each in self.app._tree
                if str(getattr(each, "key", "")).partition("--")[0] == name
            ),
            None,
        )

    def has(self, name):
        return self.control(name) is not None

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
    def lists(self):
        return [
            element.proto.body
            for element in self.app.get("html")
            if 'class="ranked"' in element.proto.body
        ]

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
    def scenes(self):
        return self.components("scene")

    @property
    def pictures(self):
        return [each["svg"] for each in self.components("picture")]

    @property
    def charts(self):
        return self.app.get("plotly_chart")

    @property
    def metrics(self):
        return {metric.label: metric.value for metric in self.app.metric}

    def table(self, column):
        return next(frame.value for frame in self.app.dataframe if column in frame.value)


@pytest.fixture
def visit():
    return Visit
