"""A Jupyter kernel that outlasts the code that it is given."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty
from typing import Any

import psutil
from jupyter_client.manager import KernelManager
from nbformat import NotebookNode
from nbformat.v4 import new_output, output_from_msg

TICK = 0.5  # seconds between two looks at a busy kernel
KEPT_OUTPUTS = 100  # for each piece of code
KEPT_CHARACTERS = 10_000  # for each output of text
# Idle BLAS threads spin, and would use up the processor time that an answer is allowed.
ONE_THREAD = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


class Stopped(Exception):
    """The code ended the kernel or would not end itself, and the kernel has forgotten it."""


class Kernel:
    """After code is `Stopped`, a new process runs the earlier code again and carries on."""

    def __init__(self, name: str, folder: str, seconds: float) -> None:
        self.name, self.folder, self.seconds = name, folder, seconds
        self.history: list[tuple[str, float]] = []
        self.manager: KernelManager | None = None

    def run(
        self, code: str, *, show: bool = False, remember: bool = True, patience: float = 1
    ) -> list[NotebookNode]:
        """The outputs of `code`, with its value if `show`. An error is the last output.

        It may compute for `patience` times as long as usual.
        """
        while self.manager is None:
            self._start()
        try:
            outputs = self._execute(code, show, patience)
        except Stopped:
            self._kill()
            raise
        if remember:
            self.history.append((code, patience))
        return outputs

    def clear(self) -> None:
        """End the process and forget all that it ran."""
        self._kill()
        self.history = []

    def _start(self) -> None:
        self.manager = KernelManager(kernel_name=self.name)
        self.manager.start_kernel(
            cwd=self.folder,
            env=os.environ | ONE_THREAD,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            extra_arguments=["--HistoryManager.enabled=False"],
        )
        self.process = psutil.Process(self.manager.provisioner.pid)  # type: ignore[union-attr]
        self.client = self.manager.blocking_client()
        self.client.start_channels(hb=False)
        self.client.wait_for_ready()
        for index, (code, patience) in enumerate(self.history):
            try:
                self._execute(code, show=False, patience=2 * patience)
            except Stopped:
                del self.history[index]
                return self._kill()

    def _kill(self) -> None:
        if self.manager is not None:
            self.client.stop_channels()
            self.manager.shutdown_kernel(now=True)
            self.manager = None

    def _execute(self, code: str, show: bool, patience: float) -> list[NotebookNode]:
        request = self.client.execute(code, silent=not show, allow_stdin=False, stop_on_error=False)
        outputs: list[NotebookNode] = []
        for message in self._messages(request, patience):
            kind = message["msg_type"]
            if kind in ("stream", "display_data"):
                if len(outputs) < KEPT_OUTPUTS:
                    with suppress(Exception):  # code can display what no notebook can hold
                        outputs.append(shortened(output_from_msg(message)))
            elif kind == "execute_result":
                outputs.append(output_from_msg(message))
            elif kind == "execute_reply":
                reply = message["content"]
                if any(each["source"] == "ask_exit" for each in reply.get("payload", ())):
                    raise Stopped("it ended the kernel")
                if reply["status"] != "ok":
                    outputs.append(error(reply["ename"], reply["evalue"], reply["traceback"]))
        return outputs

    def _messages(self, request: str, patience: float) -> Iterator[dict[str, Any]]:
        """What the kernel says about `request`. Its reply comes last."""
        look = self._watch(patience)
        channel = self.client.iopub_channel
        while True:
            next(look)
            try:
                message = channel.get_msg(timeout=TICK)
            except Empty:
                if self.client.shell_channel.msg_ready():  # a flood of output can lose "idle"
                    channel = self.client.shell_channel
                continue
            if message["parent_header"].get("msg_id") == request:
                yield message
                if message["msg_type"] == "execute_reply":
                    return
                if message["content"].get("execution_state") == "idle":
                    channel = self.client.shell_channel

    def _watch(self, patience: float) -> Iterator[None]:
        """Raise Stopped once the code has computed, or slept, for too long.

        Time spent waiting for a busy computer counts as neither.
        """
        looked, started = time.monotonic(), self._processor_seconds()
        used, slept = started, 0.0
        while True:
            yield
            if time.monotonic() < looked + TICK:
                continue
            looked, before, used = time.monotonic(), used, self._processor_seconds()
            slept += TICK * (used == before)
            if used - started > patience * self.seconds:
                raise Stopped(f"it computed for over {patience * self.seconds:g} seconds")
            if slept > self.seconds:
                raise Stopped(f"it waited for over {self.seconds:g} seconds")

    def _processor_seconds(self) -> float:
        """The time used by the kernel and by any workers that it has started."""
        if self.manager is None or not self.manager.is_alive():
            raise Stopped("it ended the kernel")
        seconds = 0.0
        with suppress(psutil.NoSuchProcess):
            for process in self.process, *self.process.children(recursive=True):
                seconds += sum(process.cpu_times()[:4])
        return seconds


def shortened(output: NotebookNode) -> NotebookNode:
    if len(output.get("text", "")) > KEPT_CHARACTERS:
        output.text = f"{output.text[:KEPT_CHARACTERS]}\n[The rest is left out.]\n"
    return output


def error(name: str, message: str, traceback: list[str] | None = None) -> NotebookNode:
    lines = traceback or [f"{name}: {message}"]
    return new_output("error", ename=name, evalue=message, traceback=lines)


def failed(outputs: list[NotebookNode]) -> bool:
    return any(output.output_type == "error" for output in outputs)
