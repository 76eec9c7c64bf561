"""Fixtures that keep the parameter download on this machine."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import pytest
from support import SHARED

from photic.metrics import parameters


@pytest.fixture(scope="session")
def loopback(tmp_path_factory):
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def log_error(self, *_):
            pass

    root = tmp_path_factory.mktemp("host")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield SimpleNamespace(url=url, root=root, requests=requests)
        server.shutdown()


@pytest.fixture(autouse=True)
def host(loopback, tmp_path_factory, monkeypatch):
    """An empty cache, and a host that has none of the published files."""
    loopback.requests.clear()
    monkeypatch.setattr(parameters, "HOST", loopback.url)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PHOTIC_CACHE", str(tmp_path_factory.mktemp("cache")))
    return loopback


@pytest.fixture
def published(host, monkeypatch):
    """A cache that holds the published files."""
    folder = SHARED / "metrics" / "params"
    if not folder.is_dir():
        pytest.skip("the published parameter files are not here")
    monkeypatch.setenv("PHOTIC_CACHE", str(folder))
