import sys

import huggingface_hub
import numpy as np
import pytest
import safetensors.torch
import torch
from skimage.metrics import structural_similarity
from torch.nn import functional

from photic.errors import ModelError
from photic.training import losses
from photic.training.losses import Objective
from photic.training.recipe import Loss

close = torch.testing.assert_close
# The places of the convolutions in the published files, by stage.
LAYERS = {"vgg19": [[0, 2], [5, 7], [10, 12, 14, 16]], "vgg16": [[0, 2], [5, 7], [10, 12, 14]]}


@pytest.fixture
def pictures():
    return torch.rand(2, 2, 3, 16, 16, generator=torch.Generator().manual_seed(0)).unbind()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """Serves random weights under the published names, and keeps what it served."""
    served = {}

    def download(repository, filename):
        weights, channels = served.setdefault(repository, {}), 3
        torch.manual_seed(0)
        for stage, indices in enumerate(LAYERS[repository[5:10]]):
            for index in indices:
                kernel = torch.randn(64 << stage, channels, 3, 3) * (2 / 9 / channels) ** 0.5
                weights[f"features.{index}.weight"], channels = kernel, 64 << stage
                weights[f"features.{index}.bias"] = torch.randn(channels) / 10
        safetensors.torch.save_file(weights | {"head.fc.bias": torch.ones(1)}, tmp_path / filename)
        return str(tmp_path / filename)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return served


def stages(weights, name, images):
    """Each stage's last activation."""
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    x = (images - mean) / deviation
    for indices in LAYERS[name]:
        for index in indices:
            kernel, bias = (weights[f"features.{index}.{part}"] for part in ("weight", "bias"))
            x = functional.conv2d(x, kernel, bias, padding=1).relu()
        yield x
        x = functional.max_pool2d(x, 2)


def test_rsfdm_loss_follows_equations_5_to_8_with_vgg_19_by_default(hub, pictures):
    objective = Objective(Loss(charbonnier=1, vgg_l1=0.2))
    ours, theirs = (list(stages(hub["timm/vgg19.tv_in1k"], "vgg19", p)) for p in pictures)
    perceptual = sum((ours[j] - theirs[j]).abs().sum() / ours[j].numel() for j in range(2))
    reconstruction = torch.sqrt((pictures[0] - pictures[1]) ** 2 + 1e-3**2).mean()
    close(objective(*pictures), reconstruction + 0.2 * perceptual)
    assert "torchvision" not in sys.modules


@pytest.mark.parametrize("name", LAYERS)
def test_mien_loss_follows_equations_14_to_16(name, hub, pictures):
    objective = Objective(Loss(l1=1, vgg_mse=0.2, vgg=name))
    weights = hub[f"timm/{name}.tv_in1k"]
    pool_3 = [functional.max_pool2d(list(stages(weights, name, p))[2], 2) for p in pictures]
    close(objective(*pictures), functional.l1_loss(*pictures) + 0.2 * functional.mse_loss(*pool_3))


def test_vgg_16_is_offered_but_never_taken_unasked(monkeypatch):
    asked = []

    def refuse(repository, filename):
        asked.append(repository)
        raise OSError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    with pytest.raises(ModelError, match=r"--set loss\.vgg=vgg16"):
        Objective(Loss(vgg_l1=1))
    Objective(Loss(l1=1))
    assert asked == ["timm/vgg19.tv_in1k"]


def test_charbonnier_is_epsilon_for_an_exact_result(pictures):
    assert losses.charbonnier(pictures[0], pictures[0]) == pytest.approx(1e-3)


def test_log_mse_is_taken_picture_by_picture():
    errors = torch.tensor([0.1, 0.4]).view(2, 1, 1, 1).expand(2, 3, 4, 4)
    expected = np.log([0.011, 0.161]).mean()
    assert losses.log_mse(errors, torch.zeros_like(errors), 0.001) == pytest.approx(expected)


@pytest.mark.parametrize("window", [7, 0])
def test_dissimilarity_of_one_window_is_scikit_images(window, pictures):
    first, second = (picture[0, :, :7, :7] for picture in pictures)
    second = (first + second) / 2
    expected = structural_similarity(
        first.numpy(), second.numpy(), data_range=1, channel_axis=0, use_sample_covariance=False
    )
    assert 1 - losses.dissimilarity(first, second, window) == pytest.approx(expected, abs=1e-4)


def test_an_ensembles_loss_is_the_mean_of_its_members(hub, pictures):
    objective = Objective(Loss(l1=1, charbonnier=1, log_mse=1, ssim=1, vgg_l1=1, vgg_mse=1))
    result, reference = pictures
    members = torch.stack([result, result.flip(-1), result / 2])
    close(objective(members, reference), sum(objective(m, reference) for m in members) / 3)
