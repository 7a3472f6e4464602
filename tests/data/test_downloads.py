import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from course_lib.data import downloads

CONTENT = b"all of the file"
FILES = {"file.bin": hashlib.sha256(CONTENT).hexdigest()}
FAULTS = {"busy": (503, b""), "cut off": (200, CONTENT[:4]), "damaged": (200, CONTENT[::-1])}


@pytest.fixture
def server(monkeypatch):
    """Gives each of `.answers` in turn, on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = httpd.answers.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.url = f"http://127.0.0.1:{httpd.server_port}"
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield httpd
        httpd.shutdown()


@pytest.mark.parametrize("fault", FAULTS)
def test_a_passing_fault_is_tried_again(server, tmp_path, fault):
    server.answers = [FAULTS[fault], FAULTS[fault], (200, CONTENT)]
    assert (downloads.fetch(FILES, tmp_path, server.url) / "file.bin").read_bytes() == CONTENT


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lasting_fault_gets_our_message_and_leaves_nothing(server, tmp_path, fault):
    server.answers = [FAULTS[fault]] * 3
    with pytest.raises(OSError, match="could not download file.bin from http://127.*mirror"):
        downloads.fetch(FILES, tmp_path, server.url)
    assert not server.answers and not list(tmp_path.iterdir())
