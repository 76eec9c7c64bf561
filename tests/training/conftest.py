import numpy as np
import pytest
import torch
from PIL import Image
from support import underwater


@pytest.fixture(autouse=True)
def one_thread():
    """These networks are too small to share, and tests run side by side."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def write_pairs():
    """Writes pairs in which the reference has a warm look, and returns their folder."""

    def write(folder, count=6, names=("raw", "reference"), reference_scale=1, suffix=".png"):
        for index in range(count):
            raw = underwater(32, 40, seed=index)
            look = np.clip(raw * (2.2, 1.0, 0.8), 0, 255).astype(np.uint8)
            look = look.repeat(reference_scale, 0).repeat(reference_scale, 1)
            for name, picture in zip(names, (raw, look), strict=True):
                (folder / name).mkdir(parents=True, exist_ok=True)
                Image.fromarray(picture).save(folder / name / f"{index}{suffix}")
        return folder

    return write


@pytest.fixture(scope="session")
def pairs_folder(tmp_path_factory, write_pairs):
    return write_pairs(tmp_path_factory.mktemp("pairs"), 8)


@pytest.fixture(scope="session")
def small_recipe(tmp_path_factory):
    """CSRNet on 16x16 samples, with everything that has state or draws at random switched on."""
    path = tmp_path_factory.mktemp("recipe") / "small.toml"
    path.write_text(
        """
        arch = "rsfdm"
        steps = 12
        batch = 4
        validations = 3
        precision = "float32"
        network = { normalisation = "none", afgm = false, attention = "none", thumbnail_size = 16 }
        data = { holdout = 0.25 }
        sampling = { size = 16, rotate = true }
        variation = { gain = 0.02 }
        optimiser = { average = 0.5, clip = 5 }
        """
    )
    return path
