"""Loading and running an exported model. The file format is described in docs/models.md."""

import hashlib
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
import onnxruntime

from photic.errors import ModelError
from photic.grade.grade import Grade
from photic.models.catalogue import model_path

FORMAT_VERSION = 1


class GradeModel:
    """A network that turns a thumbnail into a Grade. Safe across threads."""

    def __init__(self, session: onnxruntime.InferenceSession, sha256: str) -> None:
        self._session = session
        self.sha256 = sha256
        self.thumbnail_size: int = session.get_inputs()[0].shape[-1]

    def estimate(self, thumbnail: np.ndarray) -> Grade:
        """The grade for a `photic.grade.thumbnail.thumbnail` of `thumbnail_size`."""
        batch = np.ascontiguousarray(thumbnail.transpose(2, 0, 1)[None], np.float32)
        return Grade(self._session.run(["table"], {"thumbnail": batch})[0])


def load_model(model: str | PathLike[str]) -> GradeModel:
    """Load a shipped model by name, or an exported one by path. Recent ones stay loaded."""
    path = model_path(model)
    status = path.stat()
    return _load(path.absolute(), (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=8)
def _load(path: Path, _revision: tuple[int, ...]) -> GradeModel:
    content = path.read_bytes()
    options = onnxruntime.SessionOptions()
    # A thumbnail is too small to share, and idle threads would spin against the pixel kernels.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ModelError(f"{path} is not an ONNX model that can be run: {error}") from error
    version = session.get_modelmeta().custom_metadata_map.get("photic_format", "")
    if not version.isdecimal():
        raise ModelError(f"{path} is an ONNX model, but not one that `photic train` wrote")
    if int(version) > FORMAT_VERSION:
        raise ModelError(f"{path} has model format {version}, which needs a newer Photic")
    return GradeModel(session, hashlib.sha256(content).hexdigest())
