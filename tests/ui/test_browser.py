import io
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image
from support import psnr
from ui.page_support import (
    held_files,
    photo_at,
    spatial_model,
    wait_until,
    written_by_command,
)

import photic
from photic.models.catalogue import SHIPPED

expect = pytest.importorskip("playwright.sync_api").expect


def add(page, *paths):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="files").click()
    chooser.value.set_files(paths)


def shown(page, name, model="photic"):
    expect(page.get_by_alt_text(f"{name}, after {model}")).to_be_visible()


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.suggested_filename, started.value.path().read_bytes()


def halves(page, like):
    """What the screen shows on each side of the divider, clear of the labels and the handle."""
    screen = Image.open(io.BytesIO(page.locator("#frame").screenshot())).convert("RGB")
    return sides(screen.resize(like.size, Image.Resampling.BOX))


def sides(picture):
    pixels = np.asarray(picture)[30:-10]
    return pixels[:, 10:140], pixels[:, 180:-10]


def test_from_upload_to_download(page, photo, tmp_path):
    add(page, photo)
    shown(page, "reef.jpg")
    page.get_by_label("Strength").fill("57")
    assert download(page, "Download photo") == (
        "reef_photic.jpg",
        written_by_command("enhance", photo, tmp_path / "out.jpg", "--strength", 0.57),
    )
    assert download(page, ".cube") == (
        "reef_photic.cube",
        written_by_command("lut", photo, tmp_path / "out.cube", "--strength", 0.57),
    )


def test_the_screen_shows_the_result_of_each_model_and_strength(page, photo):
    add(page, photo)
    original = Image.open(photo)
    for model in SHIPPED:
        page.get_by_role("radio", name=model).check()
        shown(page, "reef.jpg", model)
        for percent in (100, 40):
            page.get_by_label("Strength").fill(str(percent))
            result = photic.enhance(original, model=model, strength=percent / 100)
            before, after = halves(page, original)
            assert psnr(before, sides(original)[0]) > 35
            assert psnr(after, sides(result)[1]) > max(32, psnr(after, sides(original)[1]))


def test_the_divider_follows_the_pointer_and_the_keys(page, photo):
    add(page, photo)
    shown(page, "reef.jpg")
    original, box = Image.open(photo), page.locator("#frame").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] - 5, box["y"] + 100)
    page.mouse.up()
    assert psnr(halves(page, original)[0], sides(photic.enhance(original))[0]) > 32
    page.keyboard.press("End")
    assert psnr(halves(page, original)[1], sides(original)[1]) > 35
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_label("Divider")).to_have_attribute("aria-valuetext", "95% before, 5% after")


def test_a_model_without_a_grade_offers_no_cube(page, photo):
    add(page, photo)
    page.get_by_role("radio", name=spatial_model()).check()
    expect(page.get_by_role("button", name="Download photo")).to_be_enabled()
    expect(page.get_by_role("button", name=".cube")).to_be_disabled()
    expect(page.locator("#cube-hint")).to_contain_text("has no LUT")


def test_a_bad_file_shows_its_cause_and_the_rest_go_on(page, photo, short_clip, tmp_path):
    (bad := tmp_path / "bad.jpg").write_bytes(photo.read_bytes()[:900])
    add(page, bad, photo, short_clip)
    expect(page.get_by_role("alert")).to_contain_text("bad.jpg: the file is truncated")
    shown(page, "reef.jpg")
    page.get_by_title("dive.mp4").click()
    shown(page, "dive.mp4")
    name, content = download(page, "Download all 2")
    assert name == "photic.zip"
    assert zipfile.ZipFile(io.BytesIO(content)).namelist() == ["reef_photic.jpg", "dive_photic.mp4"]


def test_a_dropped_folder_brings_its_photos_but_not_its_sidecars(page, tmp_path):
    (inner := tmp_path / "DCIM" / "100GOPRO").mkdir(parents=True)
    photo = photo_at(inner / "GOPR1.JPG")
    shutil.copy(photo, inner / "GOPR1.THM")
    (inner / "notes.txt").write_text("slack water")
    (thumbnails := inner.parent / "THMBNL").mkdir()
    shutil.copy(photo, thumbnails / "C0001T01.JPG")
    data = {"items": [], "files": [str(inner.parent)], "dragOperationsMask": 1}
    mouse = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        mouse.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 400, "data": data})
    shown(page, "GOPR1.JPG")
    expect(page.get_by_role("alert")).to_contain_text("GOPR1.THM, notes.txt, C0001T01.JPG")
    expect(page.locator("#files li")).to_have_count(1)


def test_a_clip_shows_progress_through_a_reload_and_can_be_cancelled(page, long_clip, temporary):
    add(page, long_clip)
    shown(page, "long.mp4")
    before = held_files(temporary)
    page.get_by_label("Strength").fill("80")
    page.get_by_role("button", name="Download clip").click()
    expect(page.get_by_text("of 30000")).to_be_visible()
    page.reload()
    shown(page, "long.mp4")
    expect(page.get_by_label("Strength")).to_have_value("80")
    page.get_by_role("button", name="Cancel long_photic.mp4").click()
    expect(page.get_by_label("Downloads", exact=True)).to_contain_text("Cancelled")
    wait_until(lambda: held_files(temporary) == before)
    assert download(page, ".cube")[0] == "long_photic.cube"


def test_removing_the_last_file_frees_its_space_and_starts_afresh(page, photo, temporary):
    add(page, photo)
    shown(page, "reef.jpg")
    page.get_by_role("button", name="Remove reef.jpg").click()
    expect(page.get_by_role("button", name="Choose files")).to_be_focused()
    wait_until(lambda: not held_files(temporary))
    add(page, photo)
    shown(page, "reef.jpg")


def test_file_names_stay_text(page, tmp_path):
    name = "<marquee title='x'>&amp;"
    (bad := tmp_path / f"{name}.png").write_bytes(b"")
    add(page, photo_at(tmp_path / f"{name}.jpg"), bad)
    expect(page.get_by_role("alert")).to_contain_text(f"{name}.png: the file is empty")
    download(page, "Download photo")
    expect(page.locator("#name")).to_have_text(f"{name}.jpg")
    expect(page.locator("#downloads")).to_contain_text(f"{name}_photic.jpg")
    assert page.locator("marquee").count() == 0


def test_it_says_when_the_server_has_gone(page, server, photo, temporary):
    add(page, photo)
    shown(page, "reef.jpg")
    server.stop()
    wait_until(lambda: not list(temporary.glob("photic-ui-*")))
    page.get_by_role("button", name="Download photo").click()
    expect(page.get_by_role("alert")).to_contain_text("Photic is not running")


def test_every_width_shows_the_whole_picture_without_scrolling_sideways(page, tmp_path):
    tall = photo_at(tmp_path / f"{'long_name_' * 12}.jpg", 320, 160)
    add(page, tall, *(photo_at(tmp_path / f"{index}.jpg") for index in range(4)))
    shown(page, tall.name)
    download(page, "Download photo")
    for width, height in [(320, 640), (844, 390), (1024, 600), (1920, 1080)]:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        picture, stage = (page.locator(part).bounding_box() for part in ("#frame", "#stage"))
        assert picture["height"] == pytest.approx(2 * picture["width"], abs=2)
        assert 200 <= picture["height"] <= stage["height"] + 1 <= height
