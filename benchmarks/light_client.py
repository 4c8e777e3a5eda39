"""A visitor without a browser: it speaks Streamlit's protocol to a server on loopback, and keeps what a page drew."""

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

_PATIENCE_SECONDS = 900


class LightClient:
    """`elements` are those of the last run, and `progress` has every text that a progress bar showed."""

    def __init__(self, url: str, socket: ClientConnection, page: str, link: dict[str, str]) -> None:
        self.url, self.socket, self.page, self.link = url, socket, page, urlencode(link)
        self.elements: list[Any] = []
        self.progress: set[str] = set()
        self.session = ""

    def _receive(self) -> Any:
        return ForwardMsg.FromString(self.socket.recv(_PATIENCE_SECONDS, decode=False))

    def of_kind(self, kind: str) -> list[Any]:
        return [
            getattr(element, kind)
            for element in self.elements
            if element.WhichOneof("type") == kind
        ]

    def run(self, *changed: WidgetState) -> None:
        """Returns once the page has come to rest."""
        request = BackMsg()
        request.rerun_script.page_name, request.rerun_script.query_string = self.page, self.link
        request.rerun_script.widget_states.widgets.extend(changed)
        self.socket.send(request.SerializeToString())
        while (
            kind := (message := self._receive()).WhichOneof("type")
        ) != "script_finished" or message.script_finished:
            if kind == "new_session":
                self.session, self.elements = message.new_session.initialize.session_id, []
            elif message.delta.new_element.HasField("progress"):
                self.progress.add(message.delta.new_element.progress.text)
            elif message.delta.HasField("new_element"):
                self.elements.append(message.delta.new_element)

    def click(self, label: str) -> bool:
        """Says whether there was such a button."""
        buttons = [button for button in self.of_kind("button") if button.label == label]
        if buttons:
            self.run(WidgetState(id=buttons[0].id, trigger_value=True))
        return bool(buttons)

    def upload(self, label: str, path: Path) -> None:
        request = BackMsg()
        request.file_urls_request.session_id = self.session
        request.file_urls_request.file_names.append(path.name)
        self.socket.send(request.SerializeToString())
        while not (answer := self._receive()).HasField("file_urls_response"):
            pass
        place = answer.file_urls_response.file_urls[0]
        with requests.Session() as http:
            http.trust_env = False
            token = str(http.get(f"{self.url}/_stcore/health").cookies["_streamlit_xsrf"])
            files = {"file": (path.name, path.read_bytes())}
            http.put(
                urljoin(self.url, place.upload_url), files=files, headers={"X-Xsrftoken": token}
            ).raise_for_status()
        state = WidgetState(
            id=next(
                each.id for each in self.of_kind("file_uploader") if each.label.startswith(label)
            )
        )
        state.file_uploader_state_value.uploaded_file_info.add(
            name=path.name, file_id=place.file_id, file_urls=place
        )
        self.run(state)


@contextmanager
def visiting(url: str, page: str, link: dict[str, str]) -> Iterator[LightClient]:
    address = f"{url.replace('http', 'ws', 1)}/_stcore/stream"
    with connect(
        address, proxy=None, max_size=None, ping_interval=None, open_timeout=_PATIENCE_SECONDS
    ) as socket:
        client = LightClient(url, socket, page, link)
        client.run()
        yield client
