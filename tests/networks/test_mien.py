import math

import pytest
import torch
from torch.nn import functional

from photic.errors import InputError
from photic.networks.architectures import build_network
from photic.networks.base import centres
from photic.networks.mien import MIEN, SFRG, ORSnet, placed
from photic.networks.mien_modules import ACSM, AFSM, ASSM, EFSM, SFRM
from photic.training.variants import variants

close = torch.testing.assert_close
SMALL = {"fenet_widths": (4, 6), "orsnet_width": 4, "thumbnail_size": 16, "fenet_size": 8}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def x():
    return torch.randn(2, 4, 6, 7)


def gelu(values):
    return values * (1 + torch.erf(values / math.sqrt(2))) / 2


def shaken(module):
    """With α, β and the last layer moved off 0, so that every branch shows in the result."""
    torch.manual_seed(1)
    for weights in module.parameters():
        weights.data += 0.1 * torch.randn_like(weights)
    return module


def test_assm_follows_equations_1_to_3(x):
    assm = shaken(ASSM(4))
    scores = torch.einsum("c,bchw->bhw", assm.w_k.weight.flatten(), x).exp()
    omega = scores / scores.sum((1, 2), keepdim=True)
    context = torch.einsum("bhw,bchw->bc", omega, x)[..., None, None]
    assert assm(x).shape == (2, 4, 1, 1)
    close(assm(x), assm.alpha * assm.w_s2(gelu(assm.w_s1(context))))


def test_acsm_follows_equations_4_to_6(x):
    acsm = shaken(ACSM())
    scores = x.mean((2, 3)).exp()
    context = torch.einsum("bc,bchw->bhw", scores / scores.sum(1, keepdim=True), x)[:, None]
    assert acsm(x).shape == (2, 1, 6, 7)
    assert acsm.w_c1.kernel_size == acsm.w_c2.kernel_size == (3, 3)
    close(acsm(x), acsm.beta * acsm.w_c2(gelu(acsm.w_c1(context))))


def test_efsm_follows_equations_7_and_8(x):
    efsm = EFSM(4)
    close(efsm(x), x / (1 + torch.exp(-efsm.w_p2(efsm.w_p1(gelu(x))))))


def test_afsm_follows_equation_9(x):
    afsm = shaken(AFSM(4))
    close(afsm(x), afsm.assm(x) + afsm.acsm(x) + afsm.efsm(x))


def test_alpha_and_beta_start_at_0_and_learn(x):
    afsm = AFSM(4)
    assert torch.equal(afsm(x), afsm.efsm(x))
    afsm(x).sum().backward()
    assert afsm.assm.alpha.grad != 0
    assert afsm.acsm.beta.grad != 0


def test_sfrm_follows_equations_10_to_13(x):
    sfrm, fused = SFRM(4), x
    assert len(sfrm.multi_scale) == 2
    for layer in sfrm.multi_scale:
        assert [w.kernel_size for w in layer.w_k] == [(3, 3), (5, 5)]
        f_3, f_5 = (w(gelu(fused)) for w in layer.w_k)
        fused = layer.fuse(gelu(torch.cat([f_3, f_5], 1)))
    close(sfrm(x), torch.sigmoid(sfrm.w_3(gelu(fused))) * x)


def test_an_sfrg_feeds_sfrm_into_afsm(x):
    group = shaken(SFRG(4, 0, ()))
    close(group(x, None)[0], x + group.mix(group.afsm(group.sfrm(x))))


def test_without_sam_and_cam_the_weights_are_uniform(x):
    assm, acsm = ASSM(4, ["sam", "alpha"]), ACSM(["cam", "beta"])
    close(assm(x), assm.w_s2(gelu(assm.w_s1(x.mean((2, 3), keepdim=True)))))
    close(acsm(x), acsm.w_c2(gelu(acsm.w_c1(x.mean(1, keepdim=True)))))


def test_orsnet_never_resamples(x):
    orsnet, sizes = ORSnet(4, 4, 0, 2, ()), set()
    for module in orsnet.modules():
        if isinstance(module, torch.nn.Conv2d):
            module.register_forward_hook(lambda _, __, result: sizes.add(result.shape[-2:]))
    orsnet(x, None)
    assert sizes == {(6, 7), (1, 1)}  # the second is ASSM's context


def test_fenet_features_are_placed_bilinearly():
    features = torch.randn(1, 2, 8, 8)
    expected = functional.interpolate(features, (21, 30), mode="bilinear")
    close(placed(features, centres(21), centres(30)), expected)
    close(placed(features, centres(8), centres(8)), features)


def test_training_and_use_agree_on_a_picture_that_is_its_own_thumbnail():
    network, picture = shaken(MIEN(**SMALL, stretch=True)), torch.rand(2, 3, 16, 16)
    close(network(picture, picture.clone(), centres(16), centres(16)), network.predict(picture))


@pytest.mark.parametrize("name", variants("mien"))
def test_a_window_with_its_margin_gives_the_pixels_of_the_whole(name):
    network = shaken(build_network("mien", SMALL | variants("mien")[name].network)).double()
    thumbnail, picture = torch.rand(1, 3, 16, 16).double(), torch.rand(1, 3, 48, 5).double()
    rows, columns, margin = centres(48).double(), centres(5).double(), network.margin
    window = slice(24 - margin, 25 + margin)
    part = network(thumbnail, picture[:, :, window], rows[window], columns)
    whole = network(thumbnail, picture, rows, columns)
    close(part[:, :, margin], whole[:, :, 24], atol=1e-13, rtol=0)


def test_the_18_settings_of_tables_2_to_4_differ_and_use_all_their_weights():
    results, picture = set(), torch.rand(1, 3, 16, 16)
    for row in variants("mien").values():
        torch.manual_seed(0)
        network = shaken(build_network("mien", SMALL | row.network))
        result = network.predict(picture)
        result.sum().backward()
        assert all(weights.grad is not None for weights in network.parameters()), row.name
        results.add(result.detach().numpy().tobytes())
    assert len(results) == 18


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"without": ["fenet", "orsnet"]}, "FEnet, ORSnet or both"), ({"fenet_size": 48}, "divide")],
)
def test_impossible_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        build_network("mien", options)
