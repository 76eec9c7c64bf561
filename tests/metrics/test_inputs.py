"""Every kind of image gets a number or a clear error."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from support import underwater

from photic import metrics
from photic.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

IMAGE, REFERENCE = underwater(100, 200), underwater(100, 200, seed=1)
FORMS = {
    "16-bit": lambda rgb: rgb * np.uint16(257),
    "big-endian": lambda rgb: (rgb * np.uint16(257)).astype(">u2"),
    "float32": lambda rgb: rgb / np.float32(255),
    "float64": lambda rgb: rgb / 255,
    "alpha": lambda rgb: np.dstack([rgb, rgb[..., 0]]),
    "PIL": Image.fromarray,
    "Fortran order": np.asfortranarray,
    "reversed view": lambda rgb: rgb[..., ::-1].copy()[..., ::-1],
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_picture_scores_the_same_in_any_form(form, published):
    expected = metrics.measure(IMAGE, REFERENCE).scores
    found = metrics.measure(FORMS[form](IMAGE), REFERENCE).scores
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("form", [np.asarray, np.atleast_3d, Image.fromarray, FORMS["16-bit"]])
def test_grey_scores_as_three_equal_channels(form, published):
    plane = IMAGE[..., 1]
    assert metrics.measure(form(plane)) == metrics.measure(np.dstack([plane] * 3))


def test_a_pil_image_of_32_bit_integers_is_scored_as_enhance_reads_it():
    deep = IMAGE[..., 1] * np.uint16(257)
    assert metrics.mse(Image.fromarray(deep.astype(np.int32)), deep) == 0


def test_comparisons_keep_all_sixteen_bits():
    deep = IMAGE * np.uint16(257)
    assert metrics.psnr(deep + 1, deep) == pytest.approx(20 * np.log10(65535))


@pytest.mark.parametrize("colour", [0, 1, 128, 255, (10, 120, 140)])
@pytest.mark.parametrize(
    "size", [(1, 1), (1, 300), (7, 7), (10, 16), (17, 16), (96, 96), (200, 200)]
)
def test_flat_and_tiny_pictures_have_a_value_or_a_reason(colour, size, published):
    flat = np.full((*size, 3), colour, np.uint8)
    scores, missing = metrics.measure(flat, flat ^ 3)
    assert np.isfinite(list(scores.values())).all()
    assert scores.keys() | missing.keys() == metrics.METRICS.keys()
    assert all("needs at least" in why or "black" in why for why in missing.values())
    assert "niqe" in missing


def test_a_flat_picture_has_no_colourfulness_sharpness_or_information():
    flat = np.full((64, 64), 90, np.uint8)
    names = ["uiqm", "entropy", "ccf_contrast", "ccf_colourfulness"]
    assert metrics.measure(flat, metrics=names).scores == dict.fromkeys(names, 0)


def test_black_borders_leave_every_score_finite(published):
    scores, missing = metrics.measure(np.pad(IMAGE, ((192, 0), (0, 0), (0, 0))))
    assert not missing
    assert np.isfinite(list(scores.values())).all()


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (IMAGE.astype(float), "from 0 to 1"),
        (np.full((20, 20, 3), np.nan), "nan"),
        (IMAGE.astype(np.int64), "int64"),
        (IMAGE.transpose(2, 0, 1), "1 to 4 channels"),
        (IMAGE[:0], r"not \(0, 200, 3\)"),
        ("reef.jpg", "uint8, uint16 or float pixels"),
    ],
)
def test_what_is_not_an_image_is_refused(image, message):
    with pytest.raises(InputError, match=message):
        metrics.uiqm(image)


def test_mismatched_sizes_are_named():
    with pytest.raises(InputError, match="200x100 but its reference is 199x100"):
        metrics.ssim(IMAGE, REFERENCE[:, 1:])


def test_unknown_names_list_the_choices():
    with pytest.raises(InputError, match="matlab or opencv"):
        metrics.uciqe(IMAGE, variant="py")
    with pytest.raises(InputError, match="Choose from psnr"):
        metrics.measure(IMAGE, metrics=["lpips"])
    with pytest.raises(InputError, match="PSNR needs a reference"):
        metrics.measure(IMAGE, metrics=["psnr"])


def test_each_metric_asks_only_for_the_libraries_that_it_needs():
    script = """
import sys
sys.modules.update(cv2=None, pooch=None)
import photic.metrics
print("numpy" in sys.modules)
import numpy
image = numpy.zeros((8, 8, 3))
print(photic.metrics.psnr(image, image + 0.1).__round__(3), photic.metrics.ssim(image, image))
try:
    photic.metrics.uiqm
except ImportError as error:
    print(error)
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    eager, scores, advice = result.stdout.splitlines()
    assert (eager, scores) == ("False", "20.0 1.0")
    assert "'evaluate' extra" in advice
