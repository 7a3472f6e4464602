import pytest
from playwright.sync_api import expect

from scripts.browser import jupyter

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def session():
    with jupyter() as session:
        yield session
