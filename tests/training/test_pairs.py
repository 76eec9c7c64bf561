import shutil

import numpy as np
import pytest
from PIL import Image
from support import psnr

from photic.errors import InputError
from photic.grade.spaces import space_of_cicp
from photic.media.photos import Frame, Metadata, Photo, write_photo
from photic.training.layouts import find_sources
from photic.training.pairs import hold_out, read_pairs


def read(folder, sets=None, max_side=512, **options):
    return read_pairs(find_sources(folder, sets), max_side, **options)


@pytest.mark.parametrize(
    "names", [("raw", "reference"), ("raw-890", "reference-890"), ("input", "GT")]
)
def test_plain_uieb_and_lsui_folders_are_read(names, tmp_path, write_pairs):
    pairs = read(write_pairs(tmp_path, 2, names))
    assert [pair.path for pair in pairs] == [tmp_path / names[0] / f"{i}.png" for i in range(2)]
    assert pairs[0].reference[..., 0].mean() > 2 * pairs[0].raw[..., 0].mean()


def test_euvp_gives_its_paired_training_sets_only(tmp_path, write_pairs):
    for part in ("dark", "imagenet", "scenes"):
        write_pairs(tmp_path / f"Paired/underwater_{part}", 2, ("trainA", "trainB"), suffix=".jpg")
    write_pairs(tmp_path / "Unpaired", 1, ("trainA", "trainB"))
    write_pairs(tmp_path / "test_samples", 1, ("Inp", "GTr"))
    assert len(read(tmp_path)) == len(read(tmp_path / "Paired")) == 6
    assert len(read(tmp_path / "test_samples")) == 1


def test_ufo_120_gives_its_training_set_with_references_reduced(tmp_path, write_pairs):
    write_pairs(tmp_path / "train_val", 2, ("lrd", "hr"), reference_scale=2)
    write_pairs(tmp_path / "TEST", 1, ("lrd", "hr"), reference_scale=2)
    assert [pair.reference.shape for pair in read(tmp_path)] == [(32, 40, 3)] * 2


def test_a_recipes_sets_are_found_with_their_weights_and_nothing_else(tmp_path, write_pairs):
    for part in ("a/train", "a/val", "b/train", "c"):
        write_pairs(tmp_path / part, 1)
    pairs = read(tmp_path, {"a/train": 1, "b/train": 0.5})
    found = [(pair.path.parents[1], pair.weight) for pair in pairs]
    assert found == [(tmp_path / "a/train", 1), (tmp_path / "b/train", 0.5)]
    assert len(read(tmp_path / "c", {"a/train": 1})) == len(read(tmp_path / "a")) == 1
    with pytest.raises(InputError, match="holds no pairs"):
        read(tmp_path)
    with pytest.raises(InputError, match="is not a folder"):
        read(tmp_path, {"a/train": 1, "missing": 1})


def test_every_faulty_pair_is_named_at_once(tmp_path, write_pairs):
    write_pairs(tmp_path, 6)
    (tmp_path / "reference/0.png").unlink()
    (tmp_path / "raw/1.png").unlink()
    (tmp_path / "raw/2.png").write_bytes((tmp_path / "raw/2.png").read_bytes()[:200])
    Image.new("RGB", (32, 40)).save(tmp_path / "reference/3.png")
    for name in ("raw", "reference"):
        Image.new("RGB", (40, 6)).save(tmp_path / name / "4.png")
    (tmp_path / "raw/.DS_Store").write_bytes(b"\0")
    with pytest.raises(InputError) as error:
        read(tmp_path)
    lines = str(error.value).splitlines()[1:]
    causes = ["0.png has no match", "1.png has no match", "2.png: ", "3.png is 40x32 but"]
    causes += ["4.png would be trained on at 40x6"]
    assert all(cause in line for cause, line in zip(causes, lines, strict=True))


def test_a_reference_of_another_scene_is_pointed_out(tmp_path, write_pairs):
    shutil.copy(write_pairs(tmp_path, 3) / "reference/0.png", tmp_path / "reference/1.png")
    notes = []
    read(tmp_path, note=notes.append)
    assert notes[0].splitlines()[1:] == [f"  {tmp_path / 'raw/1.png'}"]


def test_an_edit_saved_upright_matches_a_raw_photo_with_an_orientation_tag(tmp_path, write_pairs):
    clean = read(write_pairs(tmp_path, 1))[0]
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(clean.raw)).save(tmp_path / "raw/0.png", exif=exif)
    assert np.array_equal(read(tmp_path)[0].raw, clean.raw)


def test_a_wide_gamut_edit_is_read_as_the_colours_it_means(tmp_path, write_pairs):
    clean = read(write_pairs(tmp_path, 1))[0].reference
    coded = space_of_cicp(12, 13).from_srgb(clean.reshape(-1, 3) / 255).reshape(clean.shape)
    frame = Frame(np.rint(coded * 65535).astype(np.uint16), Metadata(cicp=(12, 13)))
    write_photo(Photo("png", [frame]), tmp_path / "reference/0.png", "png")
    assert psnr(read(tmp_path)[0].reference, clean) > 48 > psnr(coded * 255, clean)


def test_large_pairs_are_reduced(pairs_folder):
    pair = read(pairs_folder, max_side=20)[0]
    assert pair.raw.shape == pair.reference.shape == (16, 20, 3)


@pytest.mark.parametrize(("count", "fraction", "held"), [(20, 0.1, 2), (20, 0, 0), (1, 0.9, 0)])
def test_held_out_pairs_are_never_trained_on(count, fraction, held):
    training, validation = hold_out(range(count), fraction)
    assert len(validation) == held
    assert sorted(training + validation) == list(range(count))
