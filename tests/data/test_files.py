"""Reading and downloading CIFAR-10 and Fashion-MNIST, on small files made in their formats."""

import gzip
import hashlib
import os
import pickle
import struct
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from course_lib import data
from course_lib.data import cifar, downloads

PLANES = np.random.default_rng(0).integers(256, size=(6, 10, 3072), dtype=np.uint8)
LABELS = list(range(10))


def binary(planes):
    return b"".join(bytes([label]) + row.tobytes() for label, row in enumerate(planes))


def python_2_pickle(planes):
    """Opcode by opcode as the published files are, since Python 3 cannot write this form."""
    array = (
        b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R"
        b"(K\x01K\x0aM\x00\x0c\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R"
        b"(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb"
        b"\x89T" + struct.pack("<i", planes.size) + planes.tobytes() + b"tb"
    )
    labels = b"](" + b"".join(b"K" + bytes([label]) for label in LABELS) + b"e"
    return b"\x80\x02}(U\x04data" + array + b"U\x06labels" + labels + b"u."


def python_3_pickle(protocol):
    return lambda planes: pickle.dumps({b"data": planes, b"labels": LABELS}, protocol)


def write_cifar(root, encode=binary):
    folder = root / f"cifar-10-batches-{'bin' if encode is binary else 'py'}"
    folder.mkdir()
    for name, planes in zip(cifar.BATCHES, PLANES, strict=True):
        (folder / (name + ".bin" * (encode is binary))).write_bytes(encode(planes))
    with tarfile.open(root / "cifar.tar.gz", "w:gz") as archive:
        archive.add(folder, folder.name)
    return folder


@pytest.mark.filterwarnings("ignore")
def test_our_python_2_pickle_is_one_that_numpy_reads():
    assert_array_equal(
        pickle.loads(python_2_pickle(PLANES[0]), encoding="latin1")["data"], PLANES[0]
    )


@pytest.mark.parametrize("encode", [binary, python_2_pickle, *map(python_3_pickle, (3, 4, 5))])
def test_cifar_in_every_form(tmp_path, encode):
    folder = write_cifar(tmp_path, encode)
    for path in folder, tmp_path, str(tmp_path / "cifar.tar.gz"):
        dataset = data.cifar10(path, raw=True)
        assert (len(dataset.train), len(dataset.val), dataset.test.y.tolist()) == (40, 10, LABELS)
        pixel = dataset.test.X[3].reshape(dataset.image_shape)[2, 5]
        assert pixel.tolist() == PLANES[5, 3, 2 * 32 + 5 :: 1024].tolist()
    assert data.cifar10(folder).train.X.std() == pytest.approx(1, rel=1e-4)


def test_code_in_a_pickle_is_never_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(ValueError, match="data_batch_1 is not.*mkdir, which was refused"):
        data.cifar10(write_cifar(tmp_path, lambda planes: pickle.dumps({"data": Trap()})))
    assert not (tmp_path / "ran").exists()


def test_damaged_cifar_is_named(tmp_path):
    folder, archive = write_cifar(tmp_path), tmp_path / "cifar.tar.gz"
    archive.write_bytes(archive.read_bytes()[:50_000])
    with pytest.raises(ValueError, match="not a complete"):
        data.cifar10(archive)
    (folder / "test_batch.bin").write_bytes(binary(PLANES[0])[:-1])
    with pytest.raises(ValueError, match="test_batch.bin.*cut off"):
        data.cifar10(folder)
    (folder / "data_batch_2.bin").unlink()
    with pytest.raises(FileNotFoundError, match="data_batch_2"):
        data.cifar10(folder)


def fashion_files():
    images = np.arange(50, dtype=np.uint8).repeat(784)
    contents = {
        "images-idx3": struct.pack(">4i", 2051, 50, 28, 28) + images.tobytes(),
        "labels-idx1": struct.pack(">2i", 2049, 50) + bytes(LABELS * 5),
    }
    return {
        f"{part}-{kind}-ubyte.gz": gzip.compress(content, mtime=0)
        for part in ("train", "t10k")
        for kind, content in contents.items()
    }


def test_fashion_mnist_from_a_folder(tmp_path):
    with pytest.raises(FileNotFoundError, match="train-images"):
        data.fashion_mnist(path=tmp_path)
    for name, content in fashion_files().items():
        (tmp_path / name.removesuffix(".gz")).write_bytes(gzip.decompress(content))
    dataset = data.fashion_mnist(14, raw=True, path=tmp_path)
    assert dataset.train.X.shape == (40, 196)
    assert_array_equal(dataset.val.X[:, 0] % 10, dataset.val.y)
    file = tmp_path / "t10k-images-idx3-ubyte"
    file.write_bytes(file.read_bytes()[:-784])
    with pytest.raises(ValueError, match="t10k-images.*cut off"):
        data.fashion_mnist(path=tmp_path)


@pytest.fixture
def server(tmp_path_factory, monkeypatch):
    """Serves both data sets on loopback. Set `.spoil` to change what it sends."""
    monkeypatch.setattr(downloads, "RETRIES", 0)
    root = tmp_path_factory.mktemp("served")
    write_cifar(root)
    archive = {"cifar-10-binary.tar.gz": (root / "cifar.tar.gz").read_bytes()}
    files = archive | fashion_files()
    for table, names in ("CIFAR_FILES", archive), ("FASHION_FILES", fashion_files()):
        assert getattr(downloads, table).keys() == names.keys()
        sums = {name: hashlib.sha256(files[name]).hexdigest() for name in names}
        monkeypatch.setattr(downloads, table, sums)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = files[self.path[1:]]
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(httpd.spoil(content))

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.url, httpd.spoil = f"http://127.0.0.1:{httpd.server_port}", bytes
        threading.Thread(target=httpd.serve_forever, args=[0.01]).start()
        yield httpd
        httpd.shutdown()


def test_downloads_load_and_are_then_served_from_the_cache(server, tmp_path):
    for _ in range(2):
        assert len(data.cifar10(data.download_cifar10(tmp_path, server.url)).test) == 10
        folder = data.download_fashion_mnist(tmp_path, server.url)
        assert len(data.fashion_mnist(path=folder).test) == 50
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    "spoil, message",
    [(lambda sent: sent[:999], "could not download|SHA256"), (lambda sent: sent[::-1], "SHA256")],
    ids=["cut off", "wrong checksum"],
)
def test_a_bad_download_leaves_nothing_and_can_be_retried(server, tmp_path, spoil, message):
    server.spoil = spoil
    with pytest.raises((OSError, ValueError), match=message):
        data.download_cifar10(tmp_path, server.url)
    assert not list(tmp_path.iterdir())
    server.spoil = bytes
    assert data.download_cifar10(tmp_path, server.url).exists()


def test_no_server(server, tmp_path):
    server.shutdown()
    server.server_close()
    with pytest.raises(OSError, match="could not download cifar-10-binary.tar.gz from http://127"):
        data.download_cifar10(tmp_path, server.url)
