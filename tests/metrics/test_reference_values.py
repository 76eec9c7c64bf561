"""Agreement with the reference implementations, on real pictures."""

import csv
from functools import partial

import numpy as np
import pytest
from PIL import Image
from support import DATA, SHARED, needs_shared

from photic import metrics

pytestmark = [needs_shared, pytest.mark.usefixtures("published")]

NO_REFERENCE = {
    "uiqm": (metrics.uiqm, 1e-4),
    "uicm": (metrics.uicm, 1e-4),
    "uism": (metrics.uism, 1e-4),
    "uiconm": (metrics.uiconm, 1e-4),
    "uciqe_matlab": (metrics.uciqe, 2e-4),
    "uciqe_py": (partial(metrics.uciqe, variant="opencv"), 1e-4),
    "niqe_y": (metrics.niqe, 0.01),
    "niqe": (partial(metrics.niqe, variant="grey"), 0.01),
    "ceiq": (metrics.ceiq, 1e-4),
    "ccf": (metrics.ccf, 0.002),
    "ccf_colourfulness": (metrics.ccf_colourfulness, 0.002),
    "ccf_contrast": (metrics.ccf_contrast, 0.002),
    "fade": (metrics.fade, 1e-4),
}
FULL_REFERENCE = {
    "psnr": metrics.psnr,
    "ssim_uniform7": metrics.ssim,
    "ssim_gauss11": partial(metrics.ssim, variant="gauss11"),
    "fsim": metrics.fsim,
    "fsimc": metrics.fsimc,
}


def published_column(table, column):
    with (SHARED / "metrics" / table).open() as file:
        values = {row["file"]: float(row[column]) for row in csv.DictReader(file)}
    assert len(values) > 20
    return values


def read(path):
    with Image.open(path) as picture:
        return np.asarray(picture.convert("RGB"))


@pytest.mark.parametrize("column", NO_REFERENCE)
def test_no_reference_metric_matches_its_reference_implementation(column):
    metric, tolerance = NO_REFERENCE[column]
    expected = published_column("u45.csv", column)
    found = {name: metric(read(DATA / "u45" / name)) for name in expected}
    assert found == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("column", FULL_REFERENCE)
def test_full_reference_metric_matches_its_reference_implementation(column):
    expected = published_column("euvp.csv", column)
    found = {
        name: FULL_REFERENCE[column](
            read(DATA / "euvp" / "raw" / name), read(DATA / "euvp" / "reference" / name)
        )
        for name in expected
    }
    assert found == pytest.approx(expected, abs=1e-4)


def test_ccf_without_colour_is_ccf_less_its_colour_term():
    total, colour = (published_column("u45.csv", c)["21.png"] for c in ("ccf", "ccf_colourfulness"))
    found = metrics.ccf_no_colour(read(DATA / "u45" / "21.png"))
    assert found == pytest.approx(total - 0.17593 * colour, abs=0.002)
