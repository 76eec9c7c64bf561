"""The pictures that the shipped RSFDM-Net and MIEN give."""

import numpy as np
import pytest
import torch
from support import DATA, needs_shared, psnr, underwater

import photic
from photic.media.pairs import match_by_stem
from photic.media.photos import read_rgb
from photic.models.model import load_model
from photic.networks.onnx_files import saved_in

both = pytest.mark.parametrize("model", ["rsfdm", "mien"])


@needs_shared
@pytest.mark.parametrize(("model", "least"), [("rsfdm", 22.7), ("mien", 22.3)])
def test_the_score_on_uieb(model, least):
    pairs = match_by_stem(DATA / "uieb/val/raw", DATA / "uieb/val/reference").pairs
    scores = [psnr(photic.enhance(read_rgb(a), model=model), read_rgb(b)) for a, b in pairs]
    assert np.mean(scores) >= least


@pytest.mark.parametrize(("exposure", "least"), [(1, 45), (0.25, 35)])
@torch.no_grad()
def test_rsfdms_table_is_close_to_the_network_on_every_pixel(exposure, least):
    picture = np.rint(underwater() * exposure).astype(np.uint8)
    batch = torch.tensor(picture).permute(2, 0, 1)[None] / 255
    plain = saved_in(load_model("rsfdm")).build().layer_by_layer(batch, batch)
    expected = plain[0].permute(1, 2, 0).clamp(0, 1) * 255
    assert psnr(photic.enhance(picture, model="rsfdm"), expected) > least


@both
def test_the_colours_do_not_depend_on_the_resolution(model):
    picture = underwater(128, 128)
    large = photic.enhance(picture.repeat(3, 0).repeat(3, 1), model=model)
    assert psnr(large[1::3, 1::3], photic.enhance(picture, model=model)) > 35


@both
def test_black_stays_black(model):
    lamp_lit = underwater() * np.linspace(-0.5, 0.7, 128).clip(0)[:, None]
    for picture in (lamp_lit.astype(np.uint8), np.zeros((40, 40, 3), np.uint8)):
        assert photic.enhance(picture, model=model)[:, :30].max() <= 6


@both
def test_noise_in_a_nearly_black_frame_is_not_blown_up(model):
    frame = np.random.default_rng(0).normal(5, 1.5, (96, 96, 3)).clip(0).astype(np.uint8)
    result = photic.enhance(frame, model=model)
    assert result.mean() < 20
    assert result.std() < 3 * frame.std()
