"""Values that follow from the definitions, or from another library."""

import math

import numpy as np
import pytest
import skimage.measure
import skimage.metrics
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import underwater

from photic import metrics
from photic.metrics import planes, tiling

PAIRS = st.tuples(st.integers(11, 24), st.integers(11, 24)).flatmap(
    lambda size: arrays(np.uint8, (2, *size, 3))
)


def test_pixel_errors_are_on_a_scale_of_one():
    image = np.full((4, 4, 3), 100, np.uint8)
    assert metrics.rmse(image, image + 51) == pytest.approx(0.2)
    assert metrics.mse(image + 51, image) == pytest.approx(0.04)
    assert metrics.psnr(image, image + 51) == pytest.approx(20 * math.log10(5))


def test_equal_images_score_perfectly():
    image = underwater()
    assert metrics.psnr(image, image) == math.inf
    assert [f(image, image) for f in (metrics.ssim, metrics.fsim, metrics.fsimc)] == pytest.approx(
        [1, 1, 1]
    )


def test_psnr_and_ssim_of_a_picture_of_many_strips_are_those_of_scikit_image():
    first, second = underwater(701, 403), underwater(701, 403, seed=1)
    assert metrics.psnr(first, second) == pytest.approx(
        skimage.metrics.peak_signal_noise_ratio(second, first), abs=1e-9
    )
    assert metrics.ssim(first, second) == pytest.approx(
        skimage.metrics.structural_similarity(first, second, channel_axis=2), abs=1e-9
    )


@pytest.mark.parametrize("size", [(203, 301), (385, 193)])
def test_no_score_depends_on_the_height_of_the_strips(size, published, monkeypatch):
    pair = underwater(*size), underwater(*size, seed=1)
    whole = metrics.measure(*pair).scores
    monkeypatch.setattr(tiling, "_STRIP_PIXELS", 1)
    assert metrics.measure(*pair).scores == pytest.approx(whole, rel=1e-6)
    assert whole.keys() == metrics.METRICS.keys()


def test_measure_agrees_with_each_function(published):
    image, reference = underwater(200, 200), underwater(200, 200, seed=1)
    assert metrics.measure(image, reference).scores == {
        name: getattr(metrics, name)(*[image, reference][: 1 + metric.needs_reference])
        for name, metric in metrics.METRICS.items()
    }


def test_fsim_averages_a_large_picture_down_first():
    small = underwater(256, 261), underwater(256, 261, seed=1)
    large = [np.pad(p.repeat(2, 0).repeat(2, 1), ((0, 1), (0, 1), (0, 0))) for p in small]
    assert metrics.fsimc(*large) == pytest.approx(metrics.fsimc(*small), abs=1e-6)


def test_entropy_is_that_of_the_grey_levels():
    image = underwater()
    expected = skimage.measure.shannon_entropy(planes.grey(image))
    assert metrics.entropy(image) == pytest.approx(expected)
    assert metrics.entropy(np.arange(256, dtype=np.uint8).reshape(16, 16)) == pytest.approx(8)


def test_ccf_contrast_counts_blocks_with_too_few_edges_as_zero():
    image = np.zeros((64, 192), np.uint8)
    image[:, 32:64] = 200  # a block with one strong edge, and a deviation of 100
    image[0, 128] = 255  # a block with a speck in its corner; the one between is flat
    assert metrics.ccf_contrast(image) == pytest.approx(100 / 3)


def test_haze_lowers_the_scores_that_reward_contrast():
    clear = np.clip((underwater(200, 200) - (40.0, 140, 150)) * 4 + 128, 1, 255) / 255
    hazy = 0.3 * clear + 0.7 * np.array([0.1, 0.5, 0.55])
    for metric in (metrics.uciqe, metrics.ceiq, metrics.entropy, metrics.ccf_contrast):
        assert metric(hazy) < metric(clear)


@given(PAIRS)
def test_comparisons_are_symmetric_and_bounded(pair):
    for metric, lowest in ((metrics.ssim, -1), (metrics.fsimc, 0), (metrics.rmse, 0)):
        value = metric(*pair)
        assert lowest <= value <= 1 + 1e-9
        assert value == pytest.approx(metric(*pair[::-1]))


@given(PAIRS)
def test_any_picture_has_finite_scores(pair):
    names = ["uiqm", "uciqe", "ceiq", "entropy", "fsim"]
    scores = metrics.measure(*pair, metrics=names).scores
    assert list(scores) == names
    assert np.isfinite(list(scores.values())).all()
