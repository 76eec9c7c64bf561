import json

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import psnr, run_photic, underwater

from photic.errors import InputError
from photic.jobs.simulate import Settings, simulate
from photic.media.photos import read_rgb
from photic.simulation import WATER_TYPES, Water, degrade, random_depth, random_water

WATER = Water(attenuation=(0.4, 0.1, 0.05), background=(0.1, 0.5, 0.6))
RAMP = np.tile(np.arange(1, 41), (30, 1))


@pytest.fixture
def clear(tmp_path):
    folder = tmp_path / "clear"
    (folder / "day 2").mkdir(parents=True)
    Image.fromarray(underwater(30, 40)).save(folder / "a.png")
    Image.fromarray(underwater(30, 40, seed=1)).save(folder / "day 2" / "b.v1.jpg")
    return folder


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.png")}


def assert_follows_the_model(folder, pair, metres):
    transmission = np.exp(-np.multiply.outer(metres, pair["attenuation"]))
    raw, reference = (read_rgb(folder / side / pair["name"]) for side in ("raw", "reference"))
    expected = reference * transmission + 255 * np.array(pair["background"]) * (1 - transmission)
    assert np.abs(raw - expected).max() < 0.51


@pytest.mark.parametrize(("dtype", "peak"), [(np.uint8, 255), (np.uint16, 65535), (np.float32, 1)])
def test_degrading_follows_the_two_equations(dtype, peak):
    image = (underwater(700, 100) * (peak / 255)).astype(dtype)
    metres = np.linspace(0, 20, 70000).reshape(700, 100)
    transmission = np.exp(-metres[..., None] * WATER.attenuation)
    expected = image * transmission + peak * np.array(WATER.background) * (1 - transmission)
    seen = degrade(image, metres, WATER)
    assert seen.dtype == dtype
    assert np.abs(seen - expected).max() < (0.52 if peak > 1 else 1e-6)


def test_no_water_changes_nothing_and_open_water_hides_everything():
    image = underwater()
    assert np.array_equal(degrade(image, 0, WATER), image)
    assert np.allclose(degrade(image / 255, np.inf, WATER), WATER.background)


@pytest.mark.parametrize("distance", [-1, np.nan, np.ones((2, 2))])
def test_impossible_distances_are_refused(distance):
    with pytest.raises(InputError, match="istances"):
        degrade(underwater(), distance, WATER)


@given(st.sampled_from(list(WATER_TYPES)), st.integers(0, 2**32))
def test_open_water_has_the_colour_that_travels_farthest(kind, seed):
    rng = np.random.default_rng(seed)
    water, depth = random_water(kind, rng), random_depth(9, 13, rng)
    assert np.argmax(water.background) == np.argmin(water.attenuation)
    assert 0 < min(water.background) <= max(water.background) < 1
    assert 0 < water.near < water.far
    assert depth.shape == (9, 13)
    assert 0 <= depth.min() < depth.max() <= 1


def test_the_command_writes_a_folder_that_training_can_read(clear, tmp_path):
    out = tmp_path / "out"
    result = run_photic("simulate", clear, "-o", out, "--water", "ib,3c", "--count", 2)
    assert result.returncode == 0, result.stderr
    names = {"a_1.png", "a_2.png", "day 2/b.v1_1.png", "day 2/b.v1_2.png"}
    assert contents(out / "raw").keys() == contents(out / "reference").keys() == names
    assert np.array_equal(read_rgb(out / "reference/a_2.png"), read_rgb(clear / "a.png"))
    record = json.loads((out / "simulation.json").read_text())
    assert record["format_version"] == 1
    assert sorted(pair["water"] for pair in record["pairs"]) == ["3C", "3C", "IB", "IB"]


def test_a_pair_depends_only_on_the_seed_and_its_own_photo(clear, tmp_path):
    def raw(source, name, seed):
        simulate(source, tmp_path / name, Settings(seed=seed))
        return contents(tmp_path / name)["raw/a.png"]

    assert raw(clear, "all", 1) == raw(clear / "a.png", "alone", 1) != raw(clear, "other", 2)


@pytest.mark.parametrize("name", ["A.png", "a.tif", "a.npy"])
def test_a_depth_map_in_millimetres_gives_the_distances(clear, tmp_path, name):
    millimetres = (RAMP * 200).astype(np.uint16)
    millimetres[0, 0] = 0
    (depth := tmp_path / "depth").mkdir()
    if name.endswith("npy"):
        np.save(depth / name, millimetres)
    else:
        Image.fromarray(millimetres).save(depth / name)
    (pair,), (failure,) = simulate(clear, tmp_path, Settings(depth=depth, depth_scale=0.001))
    assert_follows_the_model(tmp_path, pair, np.where(millimetres, RAMP / 5, 8))
    assert "b.v1.jpg: no depth map" in failure


@pytest.mark.parametrize("inverse", [False, True])
def test_a_relative_map_is_spread_from_near_to_far(clear, tmp_path, inverse):
    Image.fromarray(RAMP.astype(np.uint8)).convert("RGB").save(tmp_path / "map.png")
    settings = Settings(depth=tmp_path / "map.png", inverse_depth=inverse)
    (pair,), _ = simulate(clear / "a.png", tmp_path, settings)
    ramp = np.linspace(pair["near"], pair["far"], 40)
    assert_follows_the_model(tmp_path, pair, ramp[::-1] if inverse else ramp)


def test_a_false_colour_depth_map_is_refused(clear, tmp_path):
    _, (failure,) = simulate(clear / "a.png", tmp_path, Settings(depth=clear / "a.png"))
    assert "is in colour" in failure


def test_sixteen_bits_are_kept(tmp_path):
    deep = underwater(20, 20) * np.uint16(256) + 7
    tifffile.imwrite(tmp_path / "deep.tif", deep)
    simulate(tmp_path / "deep.tif", tmp_path, Settings())
    assert np.array_equal(read_rgb(tmp_path / "reference/deep.png"), deep)
    assert read_rgb(tmp_path / "raw/deep.png").dtype == np.uint16


def test_earlier_pairs_are_replaced_only_on_request_and_never_taken_as_photos(clear):
    simulate(clear, clear / "out", Settings())
    before = contents(clear)
    with pytest.raises(InputError, match="--overwrite"):
        simulate(clear, clear / "out", Settings(seed=1))
    assert contents(clear) == before
    simulate(clear, clear / "out", Settings(seed=1), overwrite=True)
    assert contents(clear).keys() == before.keys()
    assert contents(clear) != before


def test_the_clear_photos_are_never_written_over(clear, tmp_path):
    with pytest.raises(InputError, match="written over"):
        simulate(clear.rename(tmp_path / "reference"), tmp_path, Settings(), overwrite=True)


def test_a_broken_photo_is_named_and_the_rest_are_made(clear, tmp_path):
    (clear / "broken.jpg").write_text("not a photo")
    pairs, (failure,) = simulate(clear, tmp_path / "out", Settings())
    assert len(pairs) == 2
    assert "broken.jpg" in failure


@pytest.mark.parametrize(
    "options", [{"water": ["tap"]}, {"count": 0}, {"seed": -1}, {"inverse_depth": True}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(InputError):
        Settings(**options)


def test_pairs_are_in_srgb_and_floats_on_another_scale_are_refused(tmp_path):
    scene, folder = underwater(), tmp_path / "clear"
    folder.mkdir()
    profile = imagecodecs.cms_profile("adobergb")
    wide = imagecodecs.cms_transform(
        scene, imagecodecs.cms_profile("srgb"), profile, colorspace="rgb", outcolorspace="rgb"
    )
    Image.fromarray(wide).save(folder / "wide.png", icc_profile=profile)
    tifffile.imwrite(folder / "floats.tif", scene.astype(np.float32), photometric="rgb")
    (failure,) = simulate(folder, tmp_path / "pairs", Settings()).failures
    assert "floats.tif" in failure and "0..1" in failure
    assert psnr(read_rgb(tmp_path / "pairs/reference/wide.png"), scene) > 40 > psnr(wide, scene)
