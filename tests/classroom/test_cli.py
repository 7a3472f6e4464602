import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest
from jupyter_server.serverapp import ServerApp
from jupyterlab.labapp import LabApp

from course_lib.cli import main
from scripts.build_notebooks import SOURCES


def test_copying_again_keeps_the_learners_work_and_says_so(tmp_path, capsys):
    folder = tmp_path / "我的 课程"
    main(["copy", str(folder)])
    first, second, *_ = sorted(folder.iterdir())
    first.write_bytes(b"my work")
    second.unlink()
    main(["copy", str(folder)])
    assert first.read_bytes() == b"my work" and len(list(folder.iterdir())) == len(SOURCES)
    said = capsys.readouterr().out
    assert f"Kept your {first.name}" in said and "Copied 1 lessons" in said


def test_an_assignment_and_its_configuration_are_kept_too(tmp_path):
    main(["assignment", "5", str(tmp_path)])
    files = [tmp_path / "nbgrader_config.py", *tmp_path.glob("source/05_optimizers/*.ipynb")]
    for file in files:
        file.write_bytes(b"edited")
    main(["assignment", "optimizers", str(tmp_path)])
    assert [file.read_bytes() for file in files] == [b"edited"] * 2


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["assignment", "99", "course"], "there is no lesson '99'; choose from 01_activations"),
        (["assignment", "05", "course", "--points=0"], "--points must be"),
        (["copy", "a file"], "a file"),
        (["copy", "course", "--port=1"], "unrecognized"),
        (["start", "my", "course"], "unrecognized"),
        (["start", "--port"], "--port is not one of JupyterLab's switches, and has no value"),
        (["start", "--port", "--no-browser"], "has no value"),
    ],
)
def test_mistakes_get_a_message_and_write_nothing(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a file").touch()
    with pytest.raises(SystemExit):
        main(arguments)
    assert message in capsys.readouterr().err and len(list(tmp_path.iterdir())) == 1


@pytest.fixture
def started(tmp_path, monkeypatch):
    """Runs `course-lib start` up to the launch, and gives the settings as Jupyter reads them."""
    launches = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(LabApp, "launch_instance", launches.append)

    def start(*words):
        main(["start", *words])
        server = ServerApp()
        server.aliases = server.aliases | LabApp.aliases
        server.parse_command_line(launches.pop())
        return server

    return start


@pytest.mark.parametrize(
    "words, folder",
    [
        (["--port", "39425"], "my_lessons"),
        (["--port=39425"], "my_lessons"),
        (["--ServerApp.port", "39425", "mine"], "mine"),
        (["mine", "--port", "39425"], "mine"),
        (["--no-browser", "mine", "--port", "39425"], "mine"),
        (["--browser=a b", "--port", "39425", "--", "-mine"], "-mine"),
    ],
)
def test_an_options_value_is_never_taken_for_the_folder(started, tmp_path, words, folder):
    server = started(*words)
    assert (server.port, server.ip) == (39425, "127.0.0.1")
    assert list(tmp_path.iterdir()) == [tmp_path / folder] == [Path(server.root_dir)]


@pytest.mark.parametrize(
    "words", [["--ip=0.0.0.0"], ["--ip", "0.0.0.0"], ["--ServerApp.ip=0.0.0.0", "--allow-root"]]
)
def test_the_users_option_replaces_our_default(started, words):
    server = started(*words)
    assert server.ip == "0.0.0.0" and server.allow_root


def test_kernels_inherit_a_thread_limit_for_accelerate(started):
    started()
    assert os.environ["VECLIB_MAXIMUM_THREADS"] == "1"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_first_start_offers_no_news_and_one_ctrl_c_stops_it(tmp_path):
    homes = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-m", "course_lib.cli", "start", tmp_path / "work", "--no-browser"]
    with socket.create_server(("127.0.0.1", 0)) as free:
        command += ["--port", str(free.getsockname()[1])]
    keyboard, terminal = os.openpty()  # only at a terminal does Jupyter ask before it stops
    with subprocess.Popen(
        command, env=os.environ | homes, stdin=terminal, stderr=subprocess.PIPE, encoding="utf-8"
    ) as server:
        try:
            found = (re.search(r"127.0.0.1:(\d+)/lab\?token=(\w+)", line) for line in server.stderr)
            port, token = next(filter(None, found)).groups()
            connection = HTTPConnection("127.0.0.1", int(port))
            while not connection.sock and server.poll() is None:  # it speaks before it listens
                with suppress(ConnectionRefusedError):
                    connection.connect()
                time.sleep(0.05)
            plugin = "@jupyterlab/apputils-extension:notification"
            connection.request("GET", f"/lab/api/settings/{plugin}?token={token}")
            schema = json.load(connection.getresponse())["schema"]
            connection.close()
            assert schema["properties"]["fetchNews"]["default"] == "false"
            server.send_signal(signal.SIGINT)
            assert server.wait(timeout=60) == 0
        finally:
            server.kill()
            os.close(keyboard)
            os.close(terminal)
