"""Fetching the published parameter files, from a loopback server."""

import hashlib
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.io import savemat
from support import SHARED, needs_shared, underwater

from photic import metrics
from photic.metrics import parameters
from photic.metrics.parameters import MissingParametersError


@pytest.fixture
def served(host):
    path = host.root / "lab" / "commit" / "model.mat"
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"mu_test": [[1.0, 2.0]], "cov_test": np.eye(2)})
    sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    return parameters.ParameterFile("TEST", "lab/commit", "model.mat", sha256, "test")


def test_a_file_is_downloaded_once_and_straight_into_the_named_folder(served, host):
    with ThreadPoolExecutor(4) as pool:
        loaded = list(pool.map(parameters.load, [served] * 4))
    assert [mean.tolist() for mean, _ in loaded] == [[1, 2]] * 4
    assert host.requests == ["/lab/commit/model.mat"]
    assert [path.name for path in parameters.cache_folder().iterdir()] == ["model.mat"]


def test_the_cache_is_the_users_own_by_default(monkeypatch):
    monkeypatch.delenv("PHOTIC_CACHE")
    assert "photic" in parameters.cache_folder().parts


def test_a_damaged_copy_is_replaced(served):
    (parameters.cache_folder() / served.name).write_text("half a file")
    assert parameters.load(served)[0].tolist() == [1, 2]


def test_a_download_with_the_wrong_hash_is_not_kept(served):
    with pytest.raises(MissingParametersError, match="downloaded is not the published file"):
        parameters.load(served._replace(sha256="0" * 64))
    assert not any(parameters.cache_folder().iterdir())


def test_offline_the_error_says_which_file_to_put_where(monkeypatch):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setattr(parameters, "HOST", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(MissingParametersError, match="could not be downloaded") as raised:
            metrics.niqe(underwater(200, 200))
    assert "modelparameters.mat" in str(raised.value)
    assert str(parameters.cache_folder()) in str(raised.value)


def test_offline_the_other_scores_are_still_given():
    scores, missing = metrics.measure(underwater(200, 200))
    assert missing.keys() == {name for names in parameters.NEEDED_BY.values() for name in names}
    assert {"uiqm", "ccf_contrast", "ceiq"} <= scores.keys()


@needs_shared
@pytest.mark.parametrize("file", parameters.NEEDED_BY, ids=lambda file: file.name)
def test_the_pins_are_those_of_the_published_files(file, host, published):
    sources = (SHARED / "metrics" / "params" / "SOURCES.md").read_text()
    section = sources.split(f"## {file.name}")[1].split("##")[0]
    assert all(fact in section for fact in (*file.source.rsplit("/", 1), file.sha256))
    mean, covariance = parameters.load(file)
    assert covariance.shape == (len(mean), len(mean))
    assert not host.requests
