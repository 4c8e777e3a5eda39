"""A visitor without a browser.

It speaks Streamlit's protocol to a server on loopback, and keeps what a page drew.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urljoin

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import ClientConnection, connect

_TIMEOUT_SECONDS = 900  # The longest wait for a connection or a message.


class LightClient:
    """One tab of the dashboard, driven through its WebSocket.

    Attributes:
        url: The server's address.
        socket: The open connection to it.
        page: The name of the page that the tab shows.
        query_string: The choices in the tab's address.
        elements: What the page's last run drew, as Streamlit's protocol buffers.
        progress: Every text that a progress bar has shown.
        session_id: The server's id for this tab.
    """

    def __init__(self, url: str, socket: ClientConnection, page: str, link: dict[str, str]) -> None:
        self.url = url
        self.socket = socket
        self.page = page
        self.query_string = urlencode(link)
        self.elements: list[Any] = []
        self.progress: set[str] = set()
        self.session_id = ""

    def _receive(self) -> Any:
        """Wait for the server's next message, and return it as a `ForwardMsg`."""
        return ForwardMsg.FromString(self.socket.recv(_TIMEOUT_SECONDS, decode=False))

    def of_kind(self, kind: str) -> list[Any]:
        """Return the page's elements of one kind, such as "button" or "markdown", in order."""
        return [
            getattr(element, kind)
            for element in self.elements
            if element.WhichOneof("type") == kind
        ]

    def run(self, *changed: WidgetState) -> None:
        """Run the page with some widgets changed, and collect what it draws until it is at rest."""
        request = BackMsg()
        request.rerun_script.page_name = self.page
        request.rerun_script.query_string = self.query_string
        request.rerun_script.widget_states.widgets.extend(changed)
        self.socket.send(request.SerializeToString())
        while True:
            message = self._receive()
            kind = message.WhichOneof("type")
            if kind == "script_finished":
                # A run that ends early, to be run again, has another status.
                if message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                    return
            elif kind == "new_session":  # Every run starts with this message.
                self.session_id = message.new_session.initialize.session_id
                self.elements = []
            elif message.delta.new_element.HasField("progress"):
                self.progress.add(message.delta.new_element.progress.text)
            elif message.delta.HasField("new_element"):
                self.elements.append(message.delta.new_element)

    def click(self, label: str) -> bool:
        """Click the first button with this label, and return whether there was one."""
        for button in self.of_kind("button"):
            if button.label == label:
                self.run(WidgetState(id=button.id, trigger_value=True))
                return True
        return False

    def upload(self, label: str, path: Path) -> None:
        """Upload a file to the first uploader whose label starts with `label`, and run the page."""
        file_urls = self._request_file_urls(path.name)
        with requests.Session() as http:
            http.trust_env = False  # A proxy from the environment must not get the requests.
            # The server takes an upload only with the token that it hands out in a cookie.
            token = str(http.get(f"{self.url}/_stcore/health").cookies["_streamlit_xsrf"])
            response = http.put(
                urljoin(self.url, file_urls.upload_url),
                files={"file": (path.name, path.read_bytes())},
                headers={"X-Xsrftoken": token},
            )
            response.raise_for_status()
        uploaders = self.of_kind("file_uploader")
        uploader = next(uploader for uploader in uploaders if uploader.label.startswith(label))
        state = WidgetState(id=uploader.id)
        state.file_uploader_state_value.uploaded_file_info.add(
            name=path.name, file_id=file_urls.file_id, file_urls=file_urls
        )
        self.run(state)

    def _request_file_urls(self, file_name: str) -> Any:
        """Ask the server where to upload a file, and return its answer: an id and the addresses."""
        request = BackMsg()
        request.file_urls_request.session_id = self.session_id
        request.file_urls_request.file_names.append(file_name)
        self.socket.send(request.SerializeToString())
        while True:
            message = self._receive()
            if message.HasField("file_urls_response"):
                return message.file_urls_response.file_urls[0]


@contextmanager
def visiting(url: str, page: str, link: dict[str, str]) -> Iterator[LightClient]:
    """Open a page of the server at `url`, and yield its client once the page is drawn.

    `link` has the choices in the page's address. The connection closes with the context.
    """
    address = f"{url.replace('http', 'ws', 1)}/_stcore/stream"
    with connect(
        address, proxy=None, max_size=None, ping_interval=None, open_timeout=_TIMEOUT_SECONDS
    ) as socket:
        client = LightClient(url, socket, page, link)
        client.run()
        yield client
