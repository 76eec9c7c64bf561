"""The fitted models that NIQE and FADE compare with, fetched from their authors on first use."""

import os
import threading
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pooch
from scipy.io import loadmat

from photic.errors import PhoticError

HOST = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 10
_lock = threading.Lock()


class MissingParametersError(PhoticError):
    """A published parameter file is not in the cache and cannot be downloaded."""


class ParameterFile(NamedTuple):
    metric: str
    source: str  # the repository and commit
    name: str
    sha256: str
    variable: str  # the file holds mu_<variable> and cov_<variable>


_CCF_SOURCE = "zhenglab/CCF/89cb93187d68dcb82ed65b8f8ad50b8184bfb9e0"
PRISTINE = ParameterFile(
    "NIQE",
    "utlive/niqe/d80aead297ff48b0254c39806f3a277b3ecbfc8d",
    "modelparameters.mat",
    "fa2aa4d12dd9595c3fb6bf8b4e1a15c79d5d1469238d0901c88dead195be578d",
    "prisparam",
)
FOG_FREE = ParameterFile(
    "CCF",
    _CCF_SOURCE,
    "natural_fogfree_image_features_ps8.mat",
    "9a1812bcb2318908d864a53163e32cb430e92dddb88579ea02ee944f020d69cb",
    "fogfreeparam",
)
FOGGY = ParameterFile(
    "CCF",
    _CCF_SOURCE,
    "natural_foggy_image_features_ps8.mat",
    "1de98cec133b367f6d2d9cfa039a2d53892a1606ea9f4b216d5b08f73b346afd",
    "foggyparam",
)
NEEDED_BY = {
    PRISTINE: ("niqe",),
    FOG_FREE: ("ccf", "ccf_no_colour", "fade"),
    FOGGY: ("ccf", "ccf_no_colour", "fade"),
}


def cache_folder() -> Path:
    return Path(os.environ.get("PHOTIC_CACHE") or pooch.os_cache("photic")).expanduser()


def load(file: ParameterFile) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance in `file`, which is downloaded unless the cache has it intact."""
    with _lock:
        return _load(file, cache_folder())


@cache
def _load(file: ParameterFile, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    url = f"{HOST}/{file.source}/{file.name}"
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    try:
        path = pooch.retrieve(url, f"sha256:{file.sha256}", file.name, folder, None, downloader)
    except (OSError, ValueError) as error:  # the errors of requests, and a wrong hash
        if (folder / file.name).exists():
            cause = "the copy in the cache is not the published file"
        elif isinstance(error, ValueError):
            cause = "what was downloaded is not the published file"
        elif error.strerror:
            cause = f"it could not be saved ({error.strerror})"
        else:
            cause = "it could not be downloaded"
        raise MissingParametersError(
            f"{file.metric} needs {file.name}, and {cause}. Get it from {url} and put it in "
            f"{folder}, or set PHOTIC_CACHE to a folder that holds it."
        ) from error
    contents = loadmat(path)
    return contents[f"mu_{file.variable}"].ravel(), contents[f"cov_{file.variable}"]
