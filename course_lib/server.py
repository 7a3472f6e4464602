"""A connection for the Jupyter server that gets a lab's frames to the screen sooner."""

import asyncio
from functools import partial
from typing import Any

from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

QUIET_SECONDS = 0.2  # a widget that answers within this time never shows the kernel as busy


class PromptConnection(ZMQChannelsWebsocketConnection):
    """Two changes to how kernel messages reach the browser.

    They go at once: by default TCP holds back the end of each frame for 40 ms. And a widget's
    "busy" waits until it matters: JupyterLab takes longer to show it than a lab takes to draw.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._held: dict[str, asyncio.TimerHandle] = {}

    def connect(self) -> Any:
        self.websocket_handler.set_nodelay(True)
        return super().connect()

    def disconnect(self) -> Any:
        for timer in self._held.values():
            timer.cancel()
        return super().disconnect()

    def handle_outgoing_message(self, stream: Any, outgoing_msg: list[Any]) -> None:
        send = partial(super().handle_outgoing_message, stream, outgoing_msg)
        _, (_, header, parent, _, content, *_) = self.session.feed_identities(outgoing_msg)
        if self.session.unpack(header)["msg_type"] == "status":
            request = self.session.unpack(parent)
            if request.get("msg_type") == "comm_msg":  # that is, from a widget
                if self.session.unpack(content)["execution_state"] == "busy":
                    timer = asyncio.get_running_loop().call_later(QUIET_SECONDS, send)
                    self._held[request["msg_id"]] = timer
                    return
                if request["msg_id"] in self._held:
                    self._held.pop(request["msg_id"]).cancel()
        send()
