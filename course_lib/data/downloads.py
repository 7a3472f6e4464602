"""Fetching the full data sets, on request only. No lesson needs them."""

from pathlib import Path

RETRIES = 2  # after a broken connection or a damaged file
CIFAR_URL = "https://www.cs.toronto.edu/~kriz/"
CIFAR_FILES = {
    "cifar-10-binary.tar.gz": "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
}
FASHION_URL = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"
FASHION_FILES = {
    "train-images-idx3-ubyte.gz": (
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84"
    ),
    "train-labels-idx1-ubyte.gz": (
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845"
    ),
    "t10k-images-idx3-ubyte.gz": (
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073"
    ),
    "t10k-labels-idx1-ubyte.gz": (
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"
    ),
}


def download_cifar10(folder: str | Path | None = None, url: str = CIFAR_URL) -> Path:
    """Fetch CIFAR-10 (170 MB) unless it is cached, and return the path for `cifar10`."""
    (name,) = CIFAR_FILES
    return fetch(CIFAR_FILES, folder, url) / name


def download_fashion_mnist(folder: str | Path | None = None, url: str = FASHION_URL) -> Path:
    """Fetch all of Fashion-MNIST (31 MB) unless it is cached, and return the path to load."""
    return fetch(FASHION_FILES, folder, url)


def fetch(files: dict[str, str], folder: str | Path | None, url: str) -> Path:
    """Each file is checked against its SHA-256. A failed download leaves nothing behind."""
    import pooch  # imported late, to keep `import course_lib` quick

    cache = pooch.os_cache("course_lib") if folder is None else Path(folder).expanduser()
    source = pooch.create(cache, url.rstrip("/") + "/", registry=files, retry_if_failed=RETRIES)
    for name in files:
        try:
            source.fetch(name, progressbar=True)
        except (OSError, ValueError) as error:  # a wrong hash is a ValueError
            raise OSError(
                f"could not download {name} from {url} into {cache}. Try again later, or pass "
                f"a mirror's address as url=. The cause: {error}"
            ) from error
    return Path(cache)
