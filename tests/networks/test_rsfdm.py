import numpy as np
import pytest
import torch
from scipy import ndimage
from torch.nn import functional

from photic.networks.architectures import build_network
from photic.networks.rsfdm import RSFDMNet
from photic.networks.rsfdm_conditional import AFGM, CA, MCAM, MCAMScale
from photic.networks.rsfdm_primary import GSM, TFE
from photic.networks.stretch import stretched
from photic.training.variants import variants

close = torch.testing.assert_close


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def size_of(network):
    return sum(weights.numel() for weights in network.parameters())


def test_it_is_within_a_tenth_of_the_papers_size():
    assert size_of(RSFDMNet()) == pytest.approx(110_950, rel=0.1)


def test_setting_s1_has_the_size_of_csrnet():
    assert size_of(build_network("rsfdm", variants("rsfdm")["s1"].network)) == 36_489


def test_gsm_follows_equation_3():
    gsm, x, condition = GSM(4, 6), torch.randn(2, 4, 9), torch.randn(2, 6)
    gamma = 1 + condition @ gsm.scale.weight.T + gsm.scale.bias
    beta = condition @ gsm.shift.weight.T + gsm.shift.bias
    close(gsm(x, condition), gamma[..., None] * x + beta[..., None])


@pytest.mark.parametrize("shape", [(8, 8), (5, 7)])
@torch.no_grad()
def test_afgm_gates_the_fourier_magnitude_and_keeps_the_phase(shape):
    afgm, x = AFGM(4), torch.randn(2, 4, *shape)
    spectrum = np.fft.fft2(x.numpy()) / np.prod(shape)
    magnitude, phase = np.abs(spectrum), np.angle(spectrum)
    gate = afgm.gate(torch.tensor(magnitude).float()).numpy()
    restored = np.fft.ifft2(gate * magnitude * np.exp(1j * phase)).real * np.prod(shape)
    close(afgm(x), afgm.project(torch.tensor(restored).float()))


@pytest.mark.parametrize(("index", "dilation", "dilated_kernel"), [(0, 2, 5), (1, 3, 7)])
@torch.no_grad()
def test_mcam_scales_follow_equation_4(index, dilation, dilated_kernel):
    scale, x = MCAM(4).scales[index], torch.randn(1, 2, 24, 24)

    def depthwise(layer, planes, side, step=1):
        assert layer.weight.shape == (2, 1, side, side)
        kernels = np.zeros((2, (side - 1) * step + 1, (side - 1) * step + 1))
        kernels[:, ::step, ::step] = layer.weight[:, 0]
        filtered = [ndimage.correlate(planes[c], kernels[c], mode="constant") for c in range(2)]
        return np.array(filtered) + layer.bias.numpy()[:, None, None]

    local = depthwise(scale.dw, x[0].numpy(), 2 * dilation - 1)
    wide = depthwise(scale.dwd, local, dilated_kernel, dilation)
    x_g1 = scale.pw(torch.tensor(wide).float()[None])
    x_g2 = torch.tensor(depthwise(scale.gate, x[0].numpy(), 2 * dilation - 1)).float()
    assert isinstance(scale, MCAMScale)
    close(scale(x), x_g1 * x_g2)


def test_mcam_weights_its_values_by_both_scales():
    mcam, x = MCAM(4), torch.randn(2, 4, 6, 6)
    normalised = (x - x.mean(1, True)) / (x.var(1, False, True) + 1e-5).sqrt()
    first, second, values = mcam.expand(normalised).split([2, 2, 4], 1)
    attention = torch.cat([mcam.scales[0](first), mcam.scales[1](second)], 1)
    close(mcam(x), mcam.project(attention * values))


def test_channel_attention_scales_each_channel_by_one_factor():
    x = torch.rand(1, 8, 5, 5) + 0.5
    factors = (CA(8)(x) / x).flatten(2)
    close(factors, factors[..., :1].expand_as(factors))
    assert ((factors > 0) & (factors < 1)).all()


def test_tfe_normalises_three_unshared_branches_each_as_a_group():
    tfe, x = TFE(6), torch.randn(2, 6, 50)
    expected = []
    for branch, part in zip(tfe.branches, x.chunk(3, 1), strict=True):
        wide = functional.conv1d(part, branch.expand.weight[..., None], branch.expand.bias)
        wide = (wide - wide.mean((1, 2), True)) / (wide.var((1, 2), False, True) + 1e-5).sqrt()
        expected.append(
            functional.conv1d(wide, branch.project.weight[..., None], branch.project.bias)
        )
    close(tfe(x), torch.cat(expected, 1))
    assert not torch.equal(tfe.branches[0].expand.weight, tfe.branches[1].expand.weight)


def test_tfe_takes_its_statistics_from_the_thumbnail_alone():
    tfe, known = TFE(6), torch.randn(1, 6, 40)
    joined = torch.cat([known, 9 * torch.randn(1, 6, 30)], 2)
    close(tfe(joined, known=40)[..., :40], tfe(known))


def test_the_primary_net_maps_each_pixel_on_its_own():
    network, thumbnail, pixels = RSFDMNet(), torch.rand(1, 3, 64, 64), torch.rand(1, 3, 60)
    order = torch.randperm(60)[:20]
    close(network(thumbnail, pixels[..., order]), network(thumbnail, pixels)[..., order])


def test_conditioning_has_one_size_whatever_the_resolution():
    network, picture = RSFDMNet(thumbnail_size=16), torch.rand(1, 3, 16, 16)
    large = picture.repeat_interleave(5, 2).repeat_interleave(3, 3)
    close(network.predict(large)[..., ::5, ::3], network.predict(picture))


@pytest.mark.parametrize("name", variants("rsfdm"))
def test_the_folded_network_has_the_values_and_gradients_of_the_plain_one(name):
    network = build_network(
        "rsfdm", variants("rsfdm")[name].network | {"thumbnail_size": 16, "stretch": name == "full"}
    )
    for weights in network.parameters():
        weights.data += 0.05 * torch.randn_like(weights)
    thumbnail, pixels = torch.rand(2, 3, 16, 16), torch.rand(2, 3, 5, 7)
    results = [run(thumbnail, pixels) for run in (network, network.layer_by_layer)]
    close(*results)
    weights = list(network.parameters())
    close(*(torch.autograd.grad(r.square().mean(), weights) for r in results), atol=1e-4, rtol=1e-3)


def test_stretching_takes_each_channel_most_of_the_way_to_its_full_range():
    ramp = torch.linspace(0, 1, 256).view(1, 1, 16, 16)
    picture = torch.cat([0.2 + 0.3 * ramp, ramp, 0.5 + 0.01 * ramp], 1)
    full = torch.cat([ramp, ramp, 0.01 * ramp / 0.15], 1)
    close(stretched(picture, picture), picture.lerp(full, 0.8))


def test_the_seven_settings_of_table_3_differ():
    sizes = {size_of(build_network("rsfdm", row.network)) for row in variants("rsfdm").values()}
    assert len(sizes) == 7
